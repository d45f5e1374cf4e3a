package castally;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.HealthTracker;
import org.apache.spark.scheduler.TaskSchedulerImpl;
import scala.Tuple2;
import scala.collection.mutable.HashMap;

/**
 * With `spark.excludeOnFailure.enabled`, Spark gives no task to an executor on which tasks have
 * failed, for an hour. That holds for the scenario's jobs, within one sample.
 */
final class Exclusions {
  private Exclusions() {}

  /** Lifts every exclusion, and returns what puts them back. */
  static Runnable lift(SparkContext spark) {
    var scheduler = (TaskSchedulerImpl) spark.taskScheduler();
    if (scheduler.healthTrackerOpt().isEmpty()) {
      return () -> {};
    }
    HealthTracker tracker = scheduler.healthTrackerOpt().get();
    List<Runnable> undo = new ArrayList<>();
    // The scheduler's lock guards its tracker.
    synchronized (scheduler) {
      undo.add(empty(tracker.executorIdToExcludedStatus()));
      undo.add(empty(tracker.nodeIdToExcludedExpiryTime()));
      undo.add(empty(tracker.nodeToExcludedExecs()));
    }
    return () -> {
      synchronized (scheduler) {
        undo.forEach(Runnable::run);
      }
    };
  }

  private static <T> Runnable empty(HashMap<String, T> map) {
    List<Tuple2<String, T>> entries = Cluster.list(map);
    map.clear();
    return () -> entries.forEach(entry -> map.put(entry._1(), entry._2()));
  }
}
