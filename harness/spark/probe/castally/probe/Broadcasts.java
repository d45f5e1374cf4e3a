package castally.probe;

import java.lang.StackWalker.StackFrame;
import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.ConcurrentModificationException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.SparkEnv;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.broadcast.TorrentBroadcast;
import org.apache.spark.storage.BlockStatus;
import org.apache.spark.storage.BroadcastBlockId;

/** Records each broadcast, who reads it, and whether its value changes. */
public final class Broadcasts {
  private static final Field FIELD = Scala.field(Broadcast.class, Patch.WATCH);

  /** Looking for changes takes at most one part in this many of the time. */
  private static final int TIME_SHARE = 50;

  private static final ThreadLocal<Long> BEGAN = new ThreadLocal<>();
  private static final Map<String, Copy> COPIES = new ConcurrentHashMap<>();

  /** This JVM's copy of a value that the user's code has read. */
  private static final class Copy {
    final int context;
    final long id;
    final String line;
    final WeakReference<Object> value;
    final long digest;
    long nextCheck;
    boolean isChanged;

    Copy(int context, long id, String line, Object value) {
      this.context = context;
      this.id = id;
      this.line = line;
      this.value = new WeakReference<>(value);
      digest = Values.digest(value);
    }

    synchronized void check(boolean isLastChance) {
      Object held = value.get();
      long start = System.nanoTime();
      if (held == null || isChanged || (nextCheck != 0 && start < nextCheck && !isLastChance)) {
        return;
      }
      try {
        isChanged = Values.digest(held) != digest;
      } catch (ConcurrentModificationException changing) {
        isChanged = true;
      }
      nextCheck = start + TIME_SHARE * (System.nanoTime() - start);
      if (isChanged) {
        Events.write("mutated", "context", context, "broadcast", id, "location", line);
      }
    }
  }

  /** A task's use of a broadcast. */
  static final class Read {
    private final long id;
    private final int rdd;
    private final Copy copy;

    private Read(long id, int rdd, Copy copy) {
      this.id = id;
      this.rdd = rdd;
      this.copy = copy;
    }

    Object afterTask() {
      if (copy != null) {
        copy.check(false);
      }
      return Events.object("id", id, "rdd", rdd == Evaluation.NONE ? null : rdd);
    }
  }

  private Broadcasts() {}

  /** The driver begins to encode a value. */
  public static void making() {
    BEGAN.set(System.nanoTime());
  }

  /** The driver has stored a value's pieces. */
  public static Object made(Object broadcast, Object value) {
    Events.guard(() -> made((Broadcast<?>) broadcast, value, System.nanoTime() - BEGAN.get()));
    return broadcast;
  }

  private static void made(Broadcast<?> broadcast, Object value, long nanos) throws Exception {
    StackFrame asker =
        Caller.nearest(
            type ->
                !type.startsWith("castally.probe.")
                    && !type.startsWith("org.apache.spark.broadcast.")
                    && !type.endsWith("SparkContext"));
    String type = asker.getClassName();
    boolean isSql = type.contains("BroadcastExchange");
    if (type.endsWith(".DAGScheduler")) {
      Stages.serialized(((byte[]) value).length);
    } else if (isSql || !Caller.isLibrary(type) || !type.startsWith("org.apache.spark.")) {
      int[] checksums = (int[]) Scala.field(TorrentBroadcast.class, "checksums").get(broadcast);
      Events.write(
          "broadcast",
          "context", Contexts.current,
          "id", broadcast.id(),
          "is_sql", isSql,
          "location", Caller.isLibrary(type) ? null : Caller.line(asker),
          "bytes", bytes(broadcast.id()),
          "seconds", nanos / 1e9,
          "digest", checksums == null ? null : Arrays.hashCode(checksums));
    }
  }

  private static long bytes(long id) {
    long bytes = 0;
    for (int piece = 0; ; piece++) {
      var block = new BroadcastBlockId(id, "piece" + piece);
      BlockStatus status = Scala.orNull(SparkEnv.get().blockManager().getStatus(block));
      if (status == null) {
        return bytes;
      }
      bytes += Math.max(status.memSize(), status.diskSize());
    }
  }

  /** The job itself lets go of a broadcast. Spark's cleaner takes another way. */
  public static void released(Object broadcast) {
    long id = ((Broadcast<?>) broadcast).id();
    Copy copy = COPIES.remove(Contexts.current + "-" + id);
    if (copy != null) {
      Events.guard(() -> copy.check(true));
    }
    Events.write("released", "context", Contexts.current, "broadcast", id);
  }

  /** Called last in every read. Each task has a handle of its own, which is marked at its first. */
  public static Object read(Object value, Object broadcast, Object mark) {
    if (mark == null) {
      Events.guard(() -> readFirst(value, (Broadcast<?>) broadcast));
    }
    return value;
  }

  private static void readFirst(Object value, Broadcast<?> broadcast) throws IllegalAccessException {
    FIELD.set(broadcast, Boolean.TRUE);
    TaskWatch task = TaskWatch.get();
    if (task == null || task.isOptimizer()) {
      return;
    }
    StackFrame reader =
        Caller.nearest(
            type -> !type.startsWith("castally.probe.") && !type.equals(Broadcast.class.getName()));
    Copy copy = null;
    if (!Caller.isLibrary(reader.getClassName())) {
      // Other tasks wait here, so that none changes the value before its digest is taken.
      copy =
          COPIES.computeIfAbsent(
              task.context + "-" + broadcast.id(),
              key -> new Copy(task.context, broadcast.id(), Caller.line(reader), value));
    }
    synchronized (task) {
      task.broadcasts.add(new Read(broadcast.id(), task.current.rdd, copy));
    }
  }

  static void checkAll() {
    COPIES.values().forEach(copy -> copy.check(true));
    COPIES.clear();
  }
}
