package castally.probe;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Properties;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.SparkEnv;
import org.apache.spark.Success$;
import org.apache.spark.TaskContext;
import org.apache.spark.scheduler.CompletionEvent;
import org.apache.spark.scheduler.DAGScheduler;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.scheduler.Stage;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import org.apache.spark.scheduler.TaskSetManager;
import org.apache.spark.storage.BlockManagerMaster;
import org.apache.spark.storage.RDDBlockId;

/** Fires the faults that castally listed, each at most once, and records each that fired. */
public final class Faults {
  /** How long a task waits for others. Then it goes on, and its fault has not fired. */
  private static final long PATIENCE_NANOS = 120_000_000_000L;

  private static final String PROPERTY = "castally.faults.";
  private static final List<Fault> ALL = read();
  private static volatile TaskSchedulerImpl tasks;

  /** A line of the list: KIND/STAGE/PARTITION, and for a loss /STORE/PARTITION. */
  private static final class Fault {
    final int number;
    final String kind;
    final String stageKey;
    final int partition;

    /** Which of the stage's caches or shuffles loses which partition. */
    final int store;

    final int storedPartition;

    /** The rest is known once the driver has armed it. */
    int stage = -1;

    int shuffle;
    Set<Integer> earlierTasks;
    volatile boolean copyEnded;

    Fault(int number, String line) {
      String[] words = (line + "/0/0").split("/");
      this.number = number;
      kind = words[0];
      stageKey = words[1];
      partition = Integer.parseInt(words[2]);
      store = Integer.parseInt(words[3]);
      storedPartition = Integer.parseInt(words[4]);
    }

    /** Such a fault strikes when the tasks before its own have ended. */
    boolean waits() {
      return kind.equals("shuffle-loss") || kind.equals("executor-kill");
    }

    /** Files carry these two facts, since a task may run in another process. */
    Path mark(String fact) {
      return Events.FOLDER.resolve("fault-" + number + "-" + fact);
    }

    void fired(int context, int stage) {
      Events.write("fired", "context", context, "fault", number, "stage", stage);
    }
  }

  private Faults() {}

  private static List<Fault> read() {
    List<Fault> all = new ArrayList<>();
    try {
      Files.readAllLines(Events.FOLDER.resolve("faults"))
          .forEach(line -> all.add(new Fault(all.size(), line)));
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
    return all;
  }

  static boolean any() {
    return !ALL.isEmpty();
  }

  static boolean killsExecutor(int context) {
    return ALL.stream()
        .anyMatch(it -> it.kind.equals("executor-kill") && it.stageKey.startsWith(context + "."));
  }

  static void arm(
      DAGScheduler scheduler, Stage stage, String key, Stages.Contents contents, Properties sent) {
    tasks = (TaskSchedulerImpl) scheduler.taskScheduler();
    for (Fault fault : ALL) {
      if (!fault.stageKey.equals(key) || fault.stage >= 0) {
        continue;
      }
      fault.stage = stage.id();
      if (fault.kind.equals("cache-eviction")) {
        evict(fault, contents.caches);
      } else if (!fault.kind.equals("shuffle-loss") || fault.store < contents.shuffles.size()) {
        sent.setProperty(PROPERTY + fault.number, Integer.toString(stage.id()));
        if (fault.waits()) {
          fault.shuffle =
              fault.kind.equals("shuffle-loss") ? contents.shuffles.get(fault.store) : -1;
          fault.earlierTasks = new HashSet<>();
          Scala.list(stage.findMissingPartitions())
              .forEach(it -> fault.earlierTasks.add((Integer) it));
          fault.earlierTasks.removeIf(partition -> partition >= fault.partition);
        }
      }
    }
  }

  private static void evict(Fault fault, List<Integer> caches) {
    if (fault.store >= caches.size()) {
      return;
    }
    BlockManagerMaster master = SparkEnv.get().blockManager().master();
    var block = new RDDBlockId(caches.get(fault.store), fault.storedPartition);
    if (master.contains(block)) {
      master.removeBlock(block);
      if (await(() -> !master.contains(block))) {
        fault.fired(Contexts.current, fault.stage);
      }
    }
  }

  /** The stage's tasks are on their way. */
  public static void submitted(Object stage) {
    Events.guard(Faults::releaseWaiting);
  }

  static void ended(CompletionEvent event) throws IOException {
    for (Fault fault : ALL) {
      if (fault.stage == event.task().stageId()
          && fault.stageKey.startsWith(Contexts.current + ".")) {
        int partition = event.task().partitionId();
        fault.copyEnded |= partition == fault.partition;
        // A lost input ends the stage's attempt, so its other tasks may never succeed.
        boolean isOver =
            event.reason() == Success$.MODULE$
                || event.reason() instanceof org.apache.spark.FetchFailed;
        if (fault.earlierTasks != null && isOver) {
          fault.earlierTasks.remove(partition);
        }
      }
    }
    releaseWaiting();
  }

  private static void releaseWaiting() throws IOException {
    for (Fault fault : ALL) {
      if (fault.earlierTasks != null && fault.earlierTasks.isEmpty()) {
        fault.earlierTasks = null;
        if (fault.shuffle >= 0) {
          loseMapOutput(fault);
        }
        Files.createFile(fault.mark("due"));
      }
    }
  }

  /** Unlike a deleted file, this does not make Spark drop all else that the executor holds. */
  private static void loseMapOutput(Fault fault) {
    var tracker = (MapOutputTrackerMaster) SparkEnv.get().mapOutputTracker();
    MapStatus[] outputs = tracker.shuffleStatuses().apply(fault.shuffle).mapStatuses();
    if (fault.storedPartition < outputs.length && outputs[fault.storedPartition] != null) {
      var holder = outputs[fault.storedPartition].location();
      tracker.unregisterMapOutput(fault.shuffle, fault.storedPartition, holder);
      fault.fired(Contexts.current, fault.stage);
    }
  }

  /** Runs in a task, before its work or after it. */
  static void strike(TaskContext task, int context, boolean afterWork) throws Exception {
    for (Fault fault : ALL) {
      boolean isMine = fault.partition == task.partitionId()
          && Integer.toString(task.stageId()).equals(task.getLocalProperty(PROPERTY + fault.number))
          && afterWork != (fault.waits() || fault.kind.equals("task-failure-before"));
      if (!isMine || !fault.mark("taken").toFile().createNewFile()) {
        continue;
      }
      if (fault.waits()) {
        boolean isDue = await(() -> Files.exists(fault.mark("due")) || task.isInterrupted());
        if (fault.kind.equals("shuffle-loss")) {
          forgetMapOutputs();
        } else if (isDue && !isDriver()) {
          fault.fired(context, task.stageId());
          Runtime.getRuntime().halt(137);
        }
      } else if (fault.kind.equals("straggler")) {
        straggle(fault, task, context);
      } else {
        fault.fired(context, task.stageId());
        throw new IllegalStateException("castally failed this attempt on purpose");
      }
    }
  }

  private static boolean isDriver() {
    return SparkEnv.get().executorId().equals("driver");
  }

  /** An executor process remembers where map outputs were. */
  private static void forgetMapOutputs() {
    if (!isDriver()) {
      ((org.apache.spark.MapOutputTrackerWorker) SparkEnv.get().mapOutputTracker())
          .mapStatuses()
          .clear();
    }
  }

  /** Has Spark launch a speculative copy, and stalls until that has ended. */
  private static void straggle(Fault fault, TaskContext task, int context) throws Exception {
    TaskSetManager set =
        isDriver() ? tasks.taskIdToTaskSetManager().get(task.taskAttemptId()) : null;
    if (set == null) {
      return;
    }
    synchronized (tasks) {
      int index = set.taskInfos().apply(task.taskAttemptId()).index();
      set.addPendingTask(index, true, true);
      set.speculatableTasks().add(index);
    }
    tasks.backend().reviveOffers();
    if (await(() -> fault.copyEnded || task.isInterrupted())) {
      fault.fired(context, task.stageId());
    }
    task.killTaskIfInterrupted();
  }

  /** Spark puts a speculative copy on another host, and here there is only one. */
  public static Object hasAttemptOnHost(Object answer) {
    return ALL.stream().anyMatch(it -> it.kind.equals("straggler")) ? false : answer;
  }

  private static boolean await(BooleanSupplier condition) {
    for (long start = System.nanoTime(); !condition.getAsBoolean(); ) {
      if (System.nanoTime() - start > PATIENCE_NANOS) {
        return false;
      }
      java.util.concurrent.locks.LockSupport.parkNanos(2_000_000);
    }
    return true;
  }
}
