package castally;

import org.apache.spark.Dependency;
import org.apache.spark.MapOutputTrackerMaster;
import org.apache.spark.ShuffleDependency;
import org.apache.spark.ShuffleStatus;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.scheduler.MapStatus;
import org.apache.spark.storage.BlockManagerId;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.storage.StorageLevel;
import scala.Option;

/** A step whose partitions executors keep, and can lose. */
interface Store {
  /** The kind of fault that drops its partitions. */
  String lostBy();

  /** Null if nobody holds the partition. */
  BlockManagerId holder(int partition);

  void drop(int partition, BlockManagerId holder);

  void release();

  final class Cache implements Store {
    private final JavaRDD<Batch> rdd;

    Cache(JavaRDD<Batch> rdd) {
      this.rdd = rdd.persist(StorageLevel.MEMORY_ONLY());
    }

    @Override
    public String lostBy() {
      return "cache-eviction";
    }

    @Override
    public BlockManagerId holder(int partition) {
      var holders = Cluster.blocks().getLocations(new RDDBlockId(rdd.id(), partition));
      return holders.isEmpty() ? null : holders.head();
    }

    @Override
    public void drop(int partition, BlockManagerId holder) {
      Cluster.blocks().removeBlock(new RDDBlockId(rdd.id(), partition));
    }

    @Override
    public void release() {
      rdd.unpersist(true);
    }
  }

  final class MapOutputs implements Store {
    private final MapOutputTrackerMaster tracker =
        (MapOutputTrackerMaster) SparkEnv.get().mapOutputTracker();
    private final SparkContext spark;
    private final int shuffle;

    /** Of the shuffle that brought these records. */
    MapOutputs(JavaRDD<Batch> shuffled) {
      spark = shuffled.context();
      Dependency<?> parent = shuffled.rdd().dependencies().head();
      while (!(parent instanceof ShuffleDependency)) {
        parent = parent.rdd().dependencies().head();
      }
      shuffle = ((ShuffleDependency<?, ?, ?>) parent).shuffleId();
    }

    @Override
    public String lostBy() {
      return "shuffle-loss";
    }

    @Override
    public BlockManagerId holder(int partition) {
      Option<ShuffleStatus> status = tracker.shuffleStatuses().get(shuffle);
      MapStatus[] outputs = status.isEmpty() ? new MapStatus[0] : status.get().mapStatuses();
      MapStatus output = partition < outputs.length ? outputs[partition] : null;
      return output == null ? null : output.location();
    }

    @Override
    public void drop(int partition, BlockManagerId holder) {
      tracker.unregisterMapOutput(shuffle, partition, holder);
    }

    @Override
    public void release() {
      spark.cleaner().get().doCleanupShuffle(shuffle, true);
    }
  }
}
