package castally.probe;

import java.lang.StackWalker.StackFrame;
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

  /** A value that is this quick to look at is checked after every task. */
  private static final long CHEAP_NANOS = 5_000_000;

  private static final ThreadLocal<Long> BEGAN = new ThreadLocal<>();
  private static final Map<String, Copy> COPIES = new ConcurrentHashMap<>();

  /**
   * This JVM's copy of a value that the user's code reads. With a local master it is the driver's
   * own object, which the driver may change between jobs, so it is compared only while tasks read.
   */
  private static final class Copy {
    private int readers;
    private Long digest;
    private long nextLook = System.nanoTime();
    private boolean isChanged;

    /** Other tasks wait here, so that none changes the value before its digest is taken. */
    synchronized void begin(Object value) {
      if (readers++ == 0 && !isChanged && System.nanoTime() - nextLook >= 0) {
        digest = Values.digest(value);
      }
    }

    /** Whether this is the first sign of a change. */
    synchronized boolean end(Object value) {
      long start = System.nanoTime();
      boolean isLast = --readers == 0;
      if (digest == null || isChanged || (!isLast && start - nextLook < 0)) {
        return false;
      }
      try {
        isChanged = Values.digest(value) != digest;
      } catch (ConcurrentModificationException changing) {
        isChanged = true;
      }
      long cost = System.nanoTime() - start;
      nextLook = start + (cost > CHEAP_NANOS ? TIME_SHARE * cost : 0);
      digest = isLast ? null : digest;
      return isChanged;
    }
  }

  /** A task's use of a broadcast. */
  static final class Read {
    private final int context;
    private final long id;
    private final int rdd;
    private final Object value;

    /** Null if only Spark read it. */
    private final String line;

    private final Copy copy;

    private Read(TaskWatch task, long id, Object value, String line) {
      context = task.context;
      rdd = task.current.rdd;
      this.id = id;
      this.value = value;
      this.line = line;
      copy = line == null ? null : COPIES.computeIfAbsent(context + "-" + id, it -> new Copy());
      if (copy != null) {
        copy.begin(value);
      }
    }

    Object afterTask() {
      if (copy != null && copy.end(value)) {
        Events.write("mutated", "context", context, "broadcast", id, "location", line);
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
    COPIES.remove(Contexts.current + "-" + id);
    Events.write("released", "context", Contexts.current, "broadcast", id);
  }

  /** Called last in every read. Each task has a handle of its own, which is marked at its first. */
  public static Object read(Object value, Object broadcast, Object mark) {
    if (mark == null) {
      Events.guard(() -> readFirst(value, (Broadcast<?>) broadcast));
    }
    return value;
  }

  private static void readFirst(Object value, Broadcast<?> broadcast)
      throws IllegalAccessException {
    FIELD.set(broadcast, Boolean.TRUE);
    TaskWatch task = TaskWatch.get();
    if (task == null || task.isOptimizer()) {
      return;
    }
    StackFrame reader =
        Caller.nearest(
            type -> !type.startsWith("castally.probe.") && !type.equals(Broadcast.class.getName()));
    String line = Caller.isLibrary(reader.getClassName()) ? null : Caller.line(reader);
    var read = new Read(task, broadcast.id(), value, line);
    synchronized (task) {
      task.broadcasts.add(read);
    }
  }
}
