package castally.probe;

import java.io.IOException;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.Dependency;
import org.apache.spark.FetchFailed;
import org.apache.spark.Resubmitted$;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.Success$;
import org.apache.spark.TaskFailedReason;
import org.apache.spark.rdd.RDD;
import org.apache.spark.rdd.RDDOperationScope;
import org.apache.spark.scheduler.ActiveJob;
import org.apache.spark.scheduler.CompletionEvent;
import org.apache.spark.scheduler.DAGScheduler;
import org.apache.spark.scheduler.ResultStage;
import org.apache.spark.scheduler.ShuffleMapStage;
import org.apache.spark.scheduler.Stage;
import org.apache.spark.scheduler.TaskInfo;
import org.apache.spark.util.AccumulatorV2;

/** Records jobs, stages, their RDDs and the ends of their tasks, on the scheduler's thread. */
public final class Stages {
  /** Smaller functions are not worth measuring one by one. */
  private static final int NOTABLE_CLOSURE = 100 << 10;

  private static final Set<Integer> JOBS = new HashSet<>();
  private static final Set<Integer> RDDS = new HashSet<>();
  private static final Set<Integer> SAMPLED = ConcurrentHashMap.newKeySet();
  private static final Map<String, String> KEYS = new HashMap<>();
  private static final Map<Integer, Integer> ALIKE = new HashMap<>();

  private static Stage submitting;
  private static CompletionEvent merged;

  /** The RDDs of a stage, its own first, and the stored data that it can read. */
  static final class Contents {
    final Set<RDD<?>> rdds = new LinkedHashSet<>();
    final List<Integer> caches = new ArrayList<>();
    final List<Integer> shuffles = new ArrayList<>();

    Contents(Stage stage) {
      List<RDD<?>> waiting = new ArrayList<>(List.of(stage.rdd()));
      while (!waiting.isEmpty()) {
        RDD<?> rdd = waiting.remove(waiting.size() - 1);
        if (rdds.add(rdd)) {
          if (rdd.getStorageLevel().isValid()) {
            caches.add(rdd.id());
          }
          for (Dependency<?> dependency : Scala.list(rdd.dependencies())) {
            if (dependency instanceof ShuffleDependency) {
              shuffles.add(((ShuffleDependency<?, ?, ?>) dependency).shuffleId());
            } else {
              waiting.add(dependency.rdd());
            }
          }
        }
      }
    }
  }

  private Stages() {}

  static void clear() {
    List.of(JOBS, RDDS, SAMPLED).forEach(Set::clear);
    List.of(KEYS, ALIKE).forEach(Map::clear);
  }

  /** Spark is about to write files under this path. */
  public static void writing(Object path) {
    Events.write("wrote", "path", path);
  }

  /** A sort is about to sample this RDD. */
  public static void sampling(Object rdd) {
    SAMPLED.add(((RDD<?>) rdd).id());
  }

  /** A stage is about to launch tasks, for the first time or after a loss. */
  public static void submitting(Object scheduler, Object stage, Object job) {
    ActiveJob active = ((DAGScheduler) scheduler).jobIdToActiveJob().apply(job);
    Events.guard(() -> submitting((DAGScheduler) scheduler, (Stage) stage, active));
  }

  private static void submitting(DAGScheduler scheduler, Stage stage, ActiveJob job) {
    submitting = stage;
    Properties properties = job.properties();
    properties.setProperty(TaskWatch.CONTEXT, Integer.toString(Contexts.current));
    if (JOBS.add(job.jobId())) {
      describe(job);
    }
    var contents = new Contents(stage);
    contents.rdds.stream().filter(rdd -> RDDS.add(rdd.id())).forEach(Stages::describe);
    Integer shuffle = stage instanceof ShuffleMapStage
        ? ((ShuffleMapStage) stage).shuffleDep().shuffleId()
        : null;
    // A shuffle that is lost later runs again as a new stage, and keeps its key.
    String identity = shuffle != null ? "shuffle " + shuffle : "stage " + stage.id();
    String key = KEYS.computeIfAbsent(identity, it -> key(contents, shuffle != null));
    Events.write(
        "stage",
        "context", Contexts.current,
        "id", stage.id(),
        "job", job.jobId(),
        "key", key,
        "rdd", stage.rdd().id(),
        "shuffle", shuffle,
        "caches", contents.caches,
        "reads", contents.shuffles,
        "is_barrier", stage.rdd().isBarrier());
    Faults.arm(scheduler, stage, key, contents, properties);
  }

  /** A name that the stage has in every run. Ids differ when queries run side by side. */
  private static String key(Contents contents, boolean isMap) {
    Set<String> kinds = new TreeSet<>();
    for (RDD<?> rdd : contents.rdds) {
      kinds.add(rdd.getClass().getSimpleName() + operation(rdd).split(" ")[0]);
    }
    int shape = (kinds.toString() + isMap).hashCode() & 0xffffff;
    return String.format(
        "%d.%06x.%d", Contexts.current, shape, ALIKE.merge(shape, 1, Integer::sum));
  }

  private static String operation(RDD<?> rdd) {
    RDDOperationScope scope = Scala.orNull(rdd.scope());
    return scope != null ? scope.name() : rdd.getClass().getSimpleName();
  }

  private static void describe(ActiveJob job) {
    Properties properties = job.properties();
    String batch = properties.getProperty("streaming.sql.batchId");
    var parents = Scala.list(job.finalStage().rdd().dependencies());
    Events.write(
        "job",
        "context", Contexts.current,
        "id", job.jobId(),
        "site", job.callSite().shortForm(),
        "batch", batch == null ? null : properties.getProperty("sql.streaming.queryId") + batch,
        "samples", parents.stream().anyMatch(parent -> SAMPLED.remove(parent.rdd().id())));
  }

  private static void describe(RDD<?> rdd) {
    List<Integer> parents = new ArrayList<>();
    List<Integer> shuffled = new ArrayList<>();
    for (Dependency<?> dependency : Scala.list(rdd.dependencies())) {
      (dependency instanceof ShuffleDependency ? shuffled : parents).add(dependency.rdd().id());
    }
    Events.write(
        "rdd",
        "context", Contexts.current,
        "id", rdd.id(),
        "operation", operation(rdd),
        "site", rdd.creationSite().shortForm(),
        "parents", parents,
        "shuffled_parents", shuffled,
        "partitions", rdd.getNumPartitions(),
        "is_local_checkpoint", rdd.isLocallyCheckpointed() || isToBeLocalCheckpoint(rdd));
  }

  private static boolean isToBeLocalCheckpoint(RDD<?> rdd) {
    return Scala.orNull(rdd.checkpointData())
               instanceof org.apache.spark.rdd.LocalRDDCheckpointData;
  }

  /** The stage's code is this large. If that is much, says which functions carry it. */
  static void serialized(int bytes) throws IOException, IllegalAccessException {
    if (bytes < NOTABLE_CLOSURE) {
      return;
    }
    for (RDD<?> rdd : new Contents(submitting).rdds) {
      for (Field field : rdd.getClass().getDeclaredFields()) {
        if (field.getType().getName().startsWith("scala.Function") && field.trySetAccessible()) {
          measure(field.get(rdd), "rdd", rdd.id());
        }
      }
    }
    if (submitting instanceof ResultStage) {
      measure(((ResultStage) submitting).func(), "stage", submitting.id());
    }
  }

  private static void measure(Object function, String holder, int id) throws IOException {
    long[] bytes = {0};
    var counter =
        new OutputStream() {
          @Override
          public void write(int one) {
            bytes[0]++;
          }

          @Override
          public void write(byte[] some, int from, int length) {
            bytes[0] += length;
          }
        };
    try (var out = new WithoutRdds(counter)) {
      out.writeObject(function);
    }
    if (bytes[0] >= NOTABLE_CLOSURE) {
      Events.write("closure", "context", Contexts.current, holder, id, "bytes", bytes[0]);
    }
  }

  /** A function of Spark's may refer to its RDD, and so to every function before it. */
  private static final class WithoutRdds extends ObjectOutputStream {
    WithoutRdds(OutputStream out) throws IOException {
      super(out);
      enableReplaceObject(true);
    }

    @Override
    protected Object replaceObject(Object object) {
      return object instanceof RDD ? null : object;
    }
  }

  /** The scheduler is merging this task's updates. */
  public static void merging(Object event) {
    merged = (CompletionEvent) event;
  }

  /** The scheduler has dealt with the end of a task. */
  public static void ended(Object event) {
    Events.guard(() -> ended((CompletionEvent) event));
  }

  private static void ended(CompletionEvent event) throws IOException {
    TaskInfo info = event.taskInfo();
    if (event.reason() == Resubmitted$.MODULE$) {
      return;
    }
    Map<String, Object> metrics = new HashMap<>();
    for (AccumulatorV2<?, ?> update : Scala.list(event.accumUpdates())) {
      String name = update.metadata() == null ? null : Scala.orNull(update.name());
      if (name != null && name.startsWith("internal.metrics.")) {
        metrics.put(name.substring("internal.metrics.".length()), update.value());
      }
    }
    Events.write(
        "ended",
        "context", Contexts.current,
        "task", info.taskId(),
        "stage", event.task().stageId(),
        "partition", event.task().partitionId(),
        "attempt", info.attemptNumber(),
        "executor", info.executorId(),
        "millis", Math.max(0, info.finishTime() - info.launchTime()),
        "outcome", outcome(event),
        "input_records", metrics.getOrDefault("input.recordsRead", 0),
        "shuffle_records_read", metrics.getOrDefault("shuffle.read.recordsRead", 0),
        "shuffle_records_written", metrics.getOrDefault("shuffle.write.recordsWritten", 0));
    Faults.ended(event);
  }

  private static String outcome(CompletionEvent event) {
    Object reason = event.reason();
    if (reason == Success$.MODULE$) {
      return merged == event ? "succeeded" : "discarded";
    }
    if (reason instanceof FetchFailed || reason instanceof org.apache.spark.ExecutorLostFailure) {
      return "lost";
    }
    return ((TaskFailedReason) reason).countTowardsTaskFailures() ? "failed" : "discarded";
  }
}
