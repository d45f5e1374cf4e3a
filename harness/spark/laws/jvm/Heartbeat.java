package castally.laws;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.apache.spark.util.AccumulatorV2;

/**
 * One interleaving of a task with its executor's heartbeat, which serializes the task's
 * accumulators on another thread and takes no lock (SPARK-37301).
 */
final class Heartbeat {
  private final Subject subject;
  private final AccumulatorV2<Object, Object> state;
  /** How many objects the heartbeat writes before the task's thread runs. */
  private final int pause;
  private final Map<String, Object> seen = new HashMap<>();

  Heartbeat(Subject subject, AccumulatorV2<Object, Object> state, int pause) {
    this.subject = subject;
    this.state = state;
    this.pause = pause;
  }

  /** What was being written at the pause and what then failed, or null if it ended sooner. */
  Map<String, Object> during(List<Object> arguments) throws Exception {
    if (excluded()) {
      return null;
    }
    FutureTask<Void> adds = new FutureTask<>(() -> OnSpark.inTask(0, 0, () -> {
      for (Object argument : arguments) {
        subject.add(state, argument);
      }
      return null;
    }));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    OnSpark.place(state, false);
    String step = "serialization on the executor";
    try {
      try (ObjectOutputStream out = new PausingStream(bytes, new Thread(adds, "task"))) {
        out.writeObject(state);
      }
      step = "deserialization on the driver";
      OnSpark.receive(bytes.toByteArray());
    } catch (IOException | RuntimeException error) {
      seen.put("failure", step + " threw " + Adapter.describe(error));
    }
    if (!seen.containsKey("writing")) {
      return null;
    }
    adds.get();
    return seen;
  }

  /** Since Spark 4 a class can keep out of heartbeats. */
  private boolean excluded() throws ReflectiveOperationException {
    var method = Stream.of(AccumulatorV2.class.getMethods())
        .filter(each -> each.getName().equals("excludeFromHeartbeat"))
        .findAny();
    return method.isPresent() && (Boolean) method.get().invoke(state);
  }

  private final class PausingStream extends ObjectOutputStream {
    private final Thread task;
    private int written;

    PausingStream(ByteArrayOutputStream bytes, Thread task) throws IOException {
      super(bytes);
      this.task = task;
      enableReplaceObject(true);
    }

    /** Lets the task run until it ends, or waits for a lock that this thread holds. */
    @Override
    protected Object replaceObject(Object object) {
      if (written++ == pause) {
        seen.put("writing", object.getClass().getTypeName());
        task.start();
        while (task.isAlive() && !waitsForThisThread()) {
          Thread.yield();
        }
      }
      return object;
    }

    private boolean waitsForThisThread() {
      ThreadInfo info = ManagementFactory.getThreadMXBean().getThreadInfo(task.getId());
      // A read lock has no owner, so any parked task counts.
      return info != null && (info.getLockOwnerId() == Thread.currentThread().getId()
          || info.getThreadState() == Thread.State.WAITING);
    }
  }
}
