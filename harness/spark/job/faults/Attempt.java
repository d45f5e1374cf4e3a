package castally;

import java.io.Serializable;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.apache.spark.TaskContext;
import org.apache.spark.util.AccumulatorV2;
import org.apache.spark.util.TaskCompletionListener;

/**
 * What every function of a sample captures. Each attempt of a task deserializes its own, which
 * then holds that attempt's state and injects the faults that alter it.
 */
final class Attempt implements Serializable {
  private static final long serialVersionUID = 1;
  /** The local property that tells tasks and the tracer which job they belong to. */
  static final String JOB = "castally.job";

  final PointData.Handle handle;
  final AccumulatorV2<?, ?>[] accumulators;
  final AttemptLog trace;

  transient PointData data;
  transient Point.Action action;
  private transient Point.Fault failsPartWay;

  Attempt(PointData.Handle handle, AccumulatorV2<?, ?>[] accumulators, AttemptLog trace) {
    this.handle = handle;
    this.accumulators = accumulators;
    this.trace = trace;
  }

  /** Called by every function of a stage, as caching decides which of them runs first. */
  void begin(int stage) {
    if (data != null) {
      return;
    }
    TaskContext task = TaskContext.get();
    int job = Integer.parseInt(task.getLocalProperty(JOB));
    data = handle.get();
    action = data.point.actions.get(job % data.point.actions.size());
    // Attempt numbers start again in a resubmitted stage, where a fault would fire for ever.
    if (task.stageAttemptNumber() == 0) {
      data.faultsAt(job, stage, task.partitionId(), task.attemptNumber()).forEach(this::inject);
    }
  }

  boolean takes() {
    return action.kind.equals("take");
  }

  /** Called from inside the last step of the stage. */
  void partWay() {
    if (failsPartWay != null) {
      throw failure(failsPartWay);
    }
  }

  /** Whether the attempt itself, and not the driver, brings a fault about. */
  static boolean injects(Point.Fault fault) {
    boolean here = fault.executor == null && fault.partition == null;
    return fault.kind.equals("executor-kill")
        ? here
        : !List.of("cache-eviction", "shuffle-loss").contains(fault.kind);
  }

  private void inject(Point.Fault fault) {
    if (!injects(fault)) {
      return;
    }
    switch (fault.kind) {
      case "executor-kill":
        Runtime.getRuntime().halt(137);
        break;
      case "task-failure-before":
        throw failure(fault);
      case "straggler":
        atEnd(task -> stall(task, fault.millis));
        break;
      case "task-failure-after":
        atEnd(task -> { throw failure(fault); });
        break;
      default:
        failsPartWay = fault;
        // In case the last step has no records, or is read from a cache.
        atEnd(task -> partWay());
    }
  }

  private static void atEnd(TaskCompletionListener work) {
    TaskCompletionListener unlessFailed =
        task -> {
          if (!task.isFailed()) {
            work.onTaskCompletion(task);
          }
        };
    TaskContext.get().addTaskCompletionListener(unlessFailed);
  }

  private static void stall(TaskContext task, long millis) {
    long end = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(millis);
    while (!task.isInterrupted() && System.nanoTime() < end) {
      LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(2));
    }
  }

  private static RuntimeException failure(Point.Fault fault) {
    return new IllegalStateException("injected " + fault.kind);
  }
}
