package castally.probe;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.Partition;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.TaskContext;
import org.apache.spark.rdd.RDD;
import org.apache.spark.util.TaskCompletionListener;
import scala.collection.Iterator;

/** What one task evaluates and adds. The optimizer's work on local rows is watched as one too. */
public final class TaskWatch {
  /** The local property that tells a task, and its Python worker, whose it is. */
  static final String CONTEXT = "castally.context";

  private static final Map<TaskContext, TaskWatch> RUNNING = new ConcurrentHashMap<>();
  private static final ThreadLocal<TaskWatch> LAST = new ThreadLocal<>();

  /** Null for the optimizer. */
  private final TaskContext task;

  final int context;
  private final List<Evaluation> evaluations = new ArrayList<>();
  private boolean isReported;

  /** Whose adds are being made. */
  public Evaluation current;

  final List<Adds> accumulators = new ArrayList<>();
  final List<Broadcasts.Read> broadcasts = new ArrayList<>();

  private TaskWatch(TaskContext task, int context, int partition) {
    this.task = task;
    this.context = context;
    begin(Evaluation.NONE, partition);
  }

  /** That of this thread, or null. A task may have several threads. */
  public static TaskWatch get() {
    TaskContext task = TaskContext.get();
    TaskWatch watch = LAST.get();
    if (watch == null || watch.task != task) {
      watch = task == null ? null : RUNNING.get(task);
      LAST.set(watch);
    }
    return watch;
  }

  /** Whether a user's accumulator came with the task. */
  public boolean hasAccumulators() {
    return !accumulators.isEmpty();
  }

  boolean isOptimizer() {
    return task == null;
  }

  private synchronized void begin(int rdd, int partition) {
    current = new Evaluation(rdd, partition, Evaluation.NONE, 0, current);
    evaluations.add(current);
  }

  /** The task is about to deserialize its code. */
  public static void started(Object given) throws Exception {
    var task = (TaskContext) given;
    var watch =
        new TaskWatch(task, Integer.parseInt(task.getLocalProperty(CONTEXT)), task.partitionId());
    RUNNING.put(task, watch);
    TaskCompletionListener atEnd = it -> RUNNING.remove(task).report();
    task.addTaskCompletionListener(atEnd);
    Faults.strike(task, watch.context, false);
  }

  /** The task has done its work. */
  public static Object worked(Object result, Object task) throws Exception {
    TaskWatch watch = RUNNING.get(task);
    watch.report();
    Faults.strike(watch.task, watch.context, true);
    return result;
  }

  /** The task computes a partition, which it did not find in a cache. */
  public static void computing(Object rdd, Object partition) {
    TaskWatch watch = get();
    if (watch != null) {
      watch.begin(((RDD<?>) rdd).id(), ((Partition) partition).index());
    }
  }

  /** The partition's records are made as they are read, so its adds are yet to come. */
  public static Object computed(Object records, Object rdd) {
    TaskWatch watch = get();
    if (watch == null) {
      return records;
    }
    Evaluation evaluation = watch.current;
    watch.current = evaluation.outer;
    boolean mayAdd = watch.hasAccumulators() && !isSource((RDD<?>) rdd);
    return mayAdd ? evaluation.new Records(watch, (Iterator<?>) records) : records;
  }

  private static boolean isSource(RDD<?> rdd) {
    return Caller.isLibrary(rdd.getClass().getName())
        && Scala.list(rdd.dependencies()).stream().allMatch(it -> it instanceof ShuffleDependency);
  }

  /** Generated code calls this before a function of the user's, and {@link #leave} after it. */
  public static void enter(int function, int copy) {
    TaskWatch watch = get();
    if (watch != null) {
      watch.current = watch.current.of(function, copy);
    }
  }

  /** See {@link #enter}. */
  public static void leave() {
    TaskWatch watch = get();
    if (watch != null && watch.current.function != Evaluation.NONE) {
      watch.current = watch.current.outer;
    }
  }

  /** The optimizer may now run UDFs on the driver, over rows that the driver holds. */
  public static void optimizing() {
    if (TaskContext.get() == null && Accumulators.any()) {
      LAST.set(new TaskWatch(null, Contexts.current, 0));
    }
  }

  /** See {@link #optimizing}. */
  public static Object optimized(Object plan) {
    TaskWatch watch = get();
    if (watch != null && watch.isOptimizer()) {
      LAST.remove();
      List<Object> evaluated = watch.described();
      if (evaluated.size() > 1 || !watch.evaluations.get(0).slots.isEmpty()) {
        Caller.note();
        Events.write("optimized", "context", watch.context, "evaluations", evaluated);
      }
    }
    return plan;
  }

  private List<Object> described() {
    List<Object> described = new ArrayList<>();
    accumulators.forEach(it -> it.creditUnseen(evaluations.get(0)));
    evaluations.forEach(it -> it.describe(described, it.isWhole));
    return described;
  }

  private synchronized void report() {
    if (isReported) {
      return;
    }
    isReported = true;
    Events.guard(
        () ->
            Events.write(
                "worked",
                "context", context,
                "task", task.taskAttemptId(),
                "stage", task.stageId(),
                "partition", task.partitionId(),
                "attempt", task.attemptNumber(),
                "process", Events.PROCESS,
                "evaluations", described(),
                "broadcasts", broadcasts.stream().map(Broadcasts.Read::afterTask).toArray()));
    // The thread remembers this object until its next task.
    broadcasts.clear();
    accumulators.clear();
  }
}
