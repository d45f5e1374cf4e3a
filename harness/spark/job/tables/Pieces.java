package castally;

import java.util.function.Supplier;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.storage.BlockStatus;
import org.apache.spark.storage.BroadcastBlockId;
import scala.Option;

/** One broadcast, as the driver's block manager has stored it. */
final class Pieces {
  private static final String BLOCK_SIZE = "spark.broadcast.blockSize";

  final Point.Table table;
  final int version;
  final Broadcast<?> broadcast;
  final long bytes;
  final long blockSize;
  /** The value on the heap by Spark's estimate, or 0 if the driver does not hold it there. */
  final long decodedBytes;

  Pieces(Point.Table table, int version, Broadcast<?> broadcast) {
    this.table = table;
    this.version = version;
    this.broadcast = broadcast;
    long total = 0;
    int count = 0;
    for (long size; (size = size(count)) > 0; count++) {
      total += size;
    }
    bytes = total;
    blockSize = count > 1 ? size(0) : table.blockSize != null ? table.blockSize : configured();
    decodedBytes = status("").memSize();
  }

  /**
   * Makes a broadcast with the table's block size. Only the driver reads that setting, and it
   * does so for each broadcast, so one application can serve every size.
   */
  static <T> Broadcast<T> cut(Point.Table table, Supplier<Broadcast<T>> make) {
    SparkConf conf = SparkEnv.get().conf();
    long before = configured();
    conf.set(BLOCK_SIZE, (table.blockSize != null ? table.blockSize : before) + "b");
    try {
      return make.get();
    } finally {
      conf.set(BLOCK_SIZE, before + "b");
    }
  }

  /** Whether this JVM has fetched a broadcast. */
  static boolean isHeld(Broadcast<?> broadcast) {
    var first = new BroadcastBlockId(broadcast.id(), "piece0");
    return SparkEnv.get().blockManager().getStatus(first).isDefined();
  }

  void destroy() {
    if (broadcast.isValid()) {
      broadcast.destroy(true);
    }
  }

  private static long configured() {
    return 1024 * SparkEnv.get().conf().getSizeAsKb(BLOCK_SIZE, "4m");
  }

  private long size(int piece) {
    BlockStatus status = status("piece" + piece);
    return Math.max(status.memSize(), status.diskSize());
  }

  private BlockStatus status(String field) {
    var id = new BroadcastBlockId(broadcast.id(), field);
    Option<BlockStatus> status = SparkEnv.get().blockManager().getStatus(id);
    return status.isEmpty() ? BlockStatus.empty() : status.get();
  }
}
