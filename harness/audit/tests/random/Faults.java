import java.io.File;
import java.util.Comparator;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.util.TaskCompletionListener;
import scala.collection.JavaConverters;

/** Faults for an application whose tasks run in the driver's JVM. */
final class Faults {
  private static final int NONE = -1;
  private static final AtomicInteger DOOMED_PARTITION = new AtomicInteger(NONE);

  private Faults() {}

  @SuppressWarnings("deprecation") // Scala 2.12 has no other converters.
  static void inject(String fault, int partition, SparkSession session) {
    var blocks = SparkEnv.get().blockManager();
    if (fault.equals("FAIL")) {
      DOOMED_PARTITION.set(partition);
    } else if (fault.equals("EVICT")) {
      for (int rdd : context(session).getPersistentRDDs().keySet()) {
        blocks.removeBlock(new RDDBlockId(rdd, partition), true);
      }
    } else {
      JavaConverters.seqAsJavaList(blocks.diskBlockManager().getAllFiles()).stream()
          .filter(file -> file.getName().matches("shuffle_.*data"))
          .max(Comparator.comparing(file -> Long.parseLong(file.getName().split("_")[2])))
          .ifPresent(File::delete);
    }
  }

  /** Makes the running task fail after its work, if it is the first at the doomed partition. */
  static void failIfArmed() {
    TaskContext task = TaskContext.get();
    if (task != null && DOOMED_PARTITION.compareAndSet(task.partitionId(), NONE)) {
      TaskCompletionListener fail =
          unused -> {
            throw new IllegalStateException("injected");
          };
      task.addTaskCompletionListener(fail);
    }
  }

  static void disarm() {
    DOOMED_PARTITION.set(NONE);
  }

  static void forgetCaches(SparkSession session) {
    context(session).getPersistentRDDs().values().forEach(rdd -> rdd.unpersist(true));
  }

  static JavaSparkContext context(SparkSession session) {
    return JavaSparkContext.fromSparkContext(session.sparkContext());
  }
}
