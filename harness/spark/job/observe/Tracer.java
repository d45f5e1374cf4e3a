package castally;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.spark.ExceptionFailure;
import org.apache.spark.Success$;
import org.apache.spark.TaskKilled;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerJobEnd;
import org.apache.spark.scheduler.SparkListenerStageSubmitted;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.SparkListenerTaskStart;
import org.apache.spark.scheduler.TaskInfo;
import org.apache.spark.storage.RDDInfo;
import org.apache.spark.util.AccumulatorV2;

/** Turns the scheduler's events into the attempts of a sample. */
final class Tracer extends SparkListener {
  private final Cluster cluster;
  private final DriverFaults driverFaults;
  private final long startMillis = System.currentTimeMillis();

  private final Map<Integer, Integer> stageOfRdd = new ConcurrentHashMap<>();
  /** By Spark's stage id. */
  private final Map<Integer, Stage> stages = new HashMap<>();
  private final List<Stage> unfinished = new ArrayList<>();
  /** How often each job, stage and partition has been launched. */
  private final Map<List<Integer>, Integer> launches = new HashMap<>();
  /** By Spark's task id. */
  private final Map<Long, Map<String, Object>> running = new HashMap<>();
  private final List<Object> attempts = new ArrayList<>();

  private final Map<Integer, AtomicLong> resultBytesByRdd = new HashMap<>();
  private final Map<Integer, AtomicLong> resultBytesByStage = new HashMap<>();

  private static final class Stage {
    int job;
    int index;
    boolean jobEnded;
    final Set<Integer> answered = new HashSet<>();
  }

  Tracer(Cluster cluster, DriverFaults driverFaults) {
    this.cluster = cluster;
    this.driverFaults = driverFaults;
  }

  /** Spark's stages that hold none of the expected RDDs, such as probes, are not traced. */
  void expect(int rdd, int stage) {
    stageOfRdd.put(rdd, stage);
  }

  /** How many bytes the tasks over an RDD send to the driver, once every event is in. */
  synchronized AtomicLong resultBytes(int rdd) {
    return resultBytesByRdd.computeIfAbsent(rdd, id -> new AtomicLong());
  }

  synchronized boolean idle() {
    return running.isEmpty();
  }

  synchronized List<Object> attempts() {
    return attempts;
  }

  @Override
  public synchronized void onStageSubmitted(SparkListenerStageSubmitted event) {
    for (RDDInfo rdd : Cluster.list(event.stageInfo().rddInfos())) {
      if (resultBytesByRdd.containsKey(rdd.id())) {
        resultBytesByStage.put(event.stageInfo().stageId(), resultBytesByRdd.get(rdd.id()));
      }
      if (stageOfRdd.containsKey(rdd.id()) && !stages.containsKey(event.stageInfo().stageId())) {
        var stage = new Stage();
        stage.job = Integer.parseInt(event.properties().getProperty(Attempt.JOB));
        stage.index = stageOfRdd.get(rdd.id());
        stages.put(event.stageInfo().stageId(), stage);
        unfinished.add(stage);
      }
    }
  }

  /** Jobs run one at a time. */
  @Override
  public synchronized void onJobEnd(SparkListenerJobEnd event) {
    unfinished.forEach(stage -> stage.jobEnded = true);
    unfinished.clear();
  }

  @Override
  public synchronized void onTaskStart(SparkListenerTaskStart event) {
    Stage stage = stages.get(event.stageId());
    if (stage == null) {
      return;
    }
    TaskInfo task = event.taskInfo();
    List<Integer> place = List.of(stage.job, stage.index, task.partitionId());
    running.put(
        task.taskId(),
        Json.object(
            "job", stage.job,
            "stage", stage.index,
            "partition", task.partitionId(),
            "attempt", launches.merge(place, 1, Integer::sum) - 1,
            "executor", cluster.number(task.executorId()),
            "start", since(task.launchTime())));
    if (event.stageAttemptId() == 0) {
      driverFaults.launched(stage.job, stage.index, task);
    }
  }

  @Override
  public synchronized void onTaskEnd(SparkListenerTaskEnd event) {
    if (resultBytesByStage.containsKey(event.stageId()) && event.reason() == Success$.MODULE$) {
      resultBytesByStage.get(event.stageId()).addAndGet(event.taskMetrics().resultSize());
    }
    // A task whose shuffle output is lost ends a second time.
    Map<String, Object> attempt = running.remove(event.taskInfo().taskId());
    if (attempt == null) {
      return;
    }
    String outcome = outcome(event);
    attempt.put("outcome", outcome);
    attempt.put("end", since(event.taskInfo().finishTime()));
    attempt.put("evaluated", new int[0]);
    if (outcome.equals("succeeded")) {
      for (AccumulatorV2<?, ?> update : Cluster.list(event.taskMetrics().accumulators())) {
        if (update instanceof AttemptLog) {
          var trace = (AttemptLog) update;
          IntStream steps = IntStream.range(0, trace.evaluated.length);
          Object partition = attempt.get("partition");
          Object extent =
              trace.stoppedAfter < 0 ? "Whole" : Json.object("Stopped", trace.stoppedAfter);
          IntFunction<Object> evaluation =
              step -> Json.object("step", step, "partition", partition, "extent", extent);
          steps = steps.filter(step -> trace.evaluated[step]);
          attempt.put("evaluated", steps.mapToObj(evaluation).toArray());
        }
      }
    }
    attempts.add(attempt);
  }

  private String outcome(SparkListenerTaskEnd event) {
    if (event.reason() == Success$.MODULE$) {
      // Spark accepts every map output, but one result for each partition.
      Stage stage = stages.get(event.stageId());
      boolean map = event.taskType().equals("ShuffleMapTask");
      boolean needed = map || stage.answered.add(event.taskInfo().partitionId());
      return needed && !stage.jobEnded ? "succeeded" : "discarded";
    }
    if (event.reason() instanceof ExceptionFailure) {
      return "failed";
    }
    return event.reason() instanceof TaskKilled ? "discarded" : "lost";
  }

  private Object since(long millis) {
    return Json.duration((millis - startMillis) * 1_000_000);
  }
}
