package castally;

import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.spark.scheduler.TaskInfo;
import org.apache.spark.storage.BlockManagerId;

/** Brings about the faults that the driver must, and keeps the list of all that fired. */
final class DriverFaults {
  private final Cluster cluster;
  private final PointData data;
  private final long start = System.nanoTime();
  private final Queue<Object> fired = new LinkedBlockingQueue<>();
  /** A kill takes too long for the thread that delivers the scheduler's events. */
  private final ExecutorService worker = Executors.newSingleThreadExecutor();
  private final Queue<Future<?>> pending = new LinkedBlockingQueue<>();
  /** Who last worked on each partition. */
  private final Map<Integer, String> lastWorker = new ConcurrentHashMap<>();
  private volatile Lineage lineage;

  DriverFaults(Cluster cluster, PointData data) {
    this.cluster = cluster;
    this.data = data;
  }

  void aimAt(Lineage lineage) {
    this.lineage = lineage;
  }

  void launched(int job, int stage, TaskInfo task) {
    lastWorker.put(task.partitionId(), task.executorId());
    for (Point.Fault fault : data.faultsAt(job, stage, task.partitionId(), task.attemptNumber())) {
      if (Attempt.injects(fault)) {
        record(fault, task.executorId());
      } else {
        pending.add(worker.submit(() -> strike(fault, task.partitionId())));
      }
    }
  }

  void afterJob(int job) throws InterruptedException, ExecutionException {
    settle();
    for (Point.Fault fault : data.faultsAt(job)) {
      strike(fault, null);
    }
  }

  Queue<Object> finish() throws InterruptedException, ExecutionException {
    settle();
    worker.shutdown();
    return fired;
  }

  private void settle() throws InterruptedException, ExecutionException {
    for (Future<?> strike; (strike = pending.poll()) != null; ) {
      strike.get();
    }
  }

  /** A fault that finds nothing to hit does not fire. {@code own} is null after a job. */
  private Void strike(Point.Fault fault, Integer own) throws InterruptedException {
    Integer partition = fault.partition != null ? fault.partition : own;
    if (fault.kind.equals("executor-kill")) {
      String victim = fault.executor != null ? cluster.id(fault.executor) : holder(partition);
      if (cluster.live().contains(victim)) {
        record(fault, victim);
        cluster.kill(victim);
      }
    } else if (partition != null && fault.executor == null) {
      String lastHolder = null;
      for (Store store : lineage.stores) {
        BlockManagerId holder = store.holder(partition);
        if (holder != null && fault.kind.equals(store.lostBy())) {
          store.drop(partition, holder);
          // During a job, a task may store the partition again before it is seen to be gone.
          cluster.await(() -> own != null || store.holder(partition) == null);
          lastHolder = holder.executorId();
        }
      }
      if (lastHolder != null) {
        record(fault, lastHolder);
      }
    }
    return null;
  }

  /** Who holds the latest stored form of a partition, or else who last worked on it. */
  private String holder(Integer partition) {
    if (partition == null) {
      return null;
    }
    String latest = lastWorker.get(partition);
    for (Store store : lineage.stores) {
      BlockManagerId holder = store.holder(partition);
      latest = holder != null ? holder.executorId() : latest;
    }
    return latest;
  }

  private void record(Point.Fault fault, String executor) {
    fired.add(
        Map.of(
            "fault", fault.original,
            "executor", cluster.number(executor),
            "at", Json.duration(System.nanoTime() - start)));
  }
}
