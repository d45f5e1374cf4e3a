package castally;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkException;
import org.apache.spark.util.AccumulatorV2;

/** One sample: broadcast every table, run every action on every segment, release everything. */
final class Sample {
  private static final long EVENTS_MILLIS = 60_000;

  private final Cluster cluster;
  private final SparkContext spark;
  private final Point point;
  private final Tables tables;
  private final Attempt attempt;
  private final DriverFaults driverFaults;
  private final Tracer tracer;
  private final boolean usageKnown;

  private final List<Object> jobs = new ArrayList<>();
  private final List<Object> windows = new ArrayList<>();
  private long firstBegan;
  private long jobTime;
  /** Time spent on the harness's behalf since the first action began. */
  private long reading;

  Sample(Cluster cluster, OpenPoint visit) throws InterruptedException {
    this.cluster = cluster;
    spark = cluster.spark.sc();
    point = visit.data.point;
    visit.prepare();
    usageKnown = !cluster.everywhere(Usage::reset).containsValue(false) && Usage.reset();
    var trace = new AttemptLog(point.steps.size() + 1);
    spark.register(trace);
    AccumulatorV2<?, ?>[] accumulators =
        point.accumulators.stream()
            .map(wanted -> Kinds.create(spark, wanted))
            .toArray(AccumulatorV2<?, ?>[]::new);
    attempt = new Attempt(visit.handle, accumulators, trace);
    driverFaults = new DriverFaults(cluster, visit.data);
    tracer = new Tracer(cluster, driverFaults);
    tables = new Tables(cluster, visit, tracer);
  }

  /** The harness's Observation. */
  Object take() throws Exception {
    spark.addSparkListener(tracer);
    int segment = 0;
    while (segment < point.segments.size() && run(segment)) {
      segment++;
    }
    awaitAttempts();
    spark.removeSparkListener(tracer);
    Object faults = driverFaults.finish();
    Object processes = usageKnown ? processes() : List.of();
    tables.checkCopies();
    tables.release();
    Object leftovers = Leftovers.find(cluster, tables.made());
    tables.made().forEach(Pieces::destroy);
    return Json.object(
        "broadcasts", tables.seen(),
        "jobs", jobs,
        "job_time", Json.duration(jobTime),
        "windows", windows,
        "trace", Json.object("attempts", tracer.attempts(), "faults", faults),
        "processes", processes,
        "leftovers", leftovers);
  }

  /** Runs every action on a segment, and says whether all succeeded. */
  private boolean run(int index) throws Exception {
    Point.Segment segment = point.segments.get(index);
    tables.advance(index);
    var lineage = new Lineage(cluster, attempt, tracer, tables, index);
    tables.joinTheRest(attempt);
    driverFaults.aimAt(lineage);
    if (index == 0) {
      firstBegan = System.nanoTime();
    }
    while (segment.dueNanos != null && elapsed() < segment.dueNanos) {
      LockSupport.parkNanos(segment.dueNanos - elapsed());
    }
    boolean succeeded = true;
    for (int action = 0; succeeded && action < point.actions.size(); action++) {
      succeeded = act(lineage, index, action);
    }
    if (succeeded && point.stream) {
      closeWindow(index);
    }
    if (!succeeded || !point.faults.isEmpty()) {
      // A cancelled attempt may yet store a block.
      awaitAttempts();
    }
    lineage.release();
    long checking = elapsed();
    tables.releaseJoins();
    tables.checkCopiesAfter(index);
    reading += segment.dueNanos == null ? elapsed() - checking : 0;
    return succeeded;
  }

  private boolean act(Lineage lineage, int segment, int action) throws Exception {
    int job = segment * point.actions.size() + action;
    Map<String, Object> seen = Json.object("segment", segment, "action", action);
    jobs.add(seen);
    spark.setLocalProperty(Attempt.JOB, Integer.toString(job));
    // An event log then shows the action's own RDDs as such, and not as steps that may add.
    spark.setCallSite(point.actions.get(action).kind + " at Actions.java");
    long submitted = elapsed();
    Supplier<Object> answer = null;
    try {
      answer = Actions.run(point.actions.get(action), lineage.records(action), attempt, tables.joined());
    } catch (Exception error) {
      // Java cannot catch SparkException by name, as Scala declares no exceptions.
      if (!(error instanceof SparkException) || spark.isStopped()) {
        throw error;
      }
      seen.put("result", Json.error(Json.describe(error)));
    }
    long finished = elapsed();
    spark.clearCallSite();
    jobTime = finished - reading;
    seen.put("submitted", Json.duration(submitted));
    seen.put("finished", Json.duration(finished));
    if (answer == null) {
      return false;
    }
    seen.put("result", Json.ok(answer.get()));
    boolean paced = point.segments.get(segment).dueNanos != null;
    if (!point.stream && (!paced || segment == point.segments.size() - 1)) {
      seen.put("readings", read());
    }
    reading += paced ? 0 : elapsed() - finished;
    driverFaults.afterJob(job);
    return true;
  }

  private void closeWindow(int index) {
    long start = elapsed();
    Point.Segment segment = point.segments.get(index);
    Map<String, Integer> versions = new TreeMap<>();
    for (int table = 0; table < point.tables.size(); table++) {
      versions.put(point.tables.get(table).name, tables.current(table).version);
    }
    windows.add(
        Map.of(
            "window", index,
            "records", Map.of("start", segment.start, "end", segment.end),
            "versions", versions,
            "totals", read()));
    for (AccumulatorV2<?, ?> accumulator : attempt.accumulators) {
      accumulator.reset();
    }
    reading += elapsed() - start;
  }

  private List<Object> read() {
    List<Object> readings = new ArrayList<>();
    for (int index = 0; index < attempt.accumulators.length; index++) {
      readings.add(Kinds.read(point.accumulators.get(index), attempt.accumulators[index]));
    }
    return readings;
  }

  private void awaitAttempts() throws InterruptedException, TimeoutException {
    spark.listenerBus().waitUntilEmpty(EVENTS_MILLIS);
    cluster.await(tracer::idle);
  }

  private List<Object> processes() throws IOException {
    List<Object> processes = new ArrayList<>(List.of(process(null, Usage.read())));
    cluster.everywhere(Usage::read).forEach((n, usage) -> processes.add(process(n, usage)));
    return processes;
  }

  private static Object process(Integer executor, long[] usage) {
    return Json.object(
        "executor", executor, "cpu", Json.duration(usage[0]), "peak_memory", usage[1]);
  }

  private long elapsed() {
    return System.nanoTime() - firstBegan;
  }
}
