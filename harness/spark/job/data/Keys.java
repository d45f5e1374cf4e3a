package castally;

import java.nio.charset.StandardCharsets;
import java.util.zip.CRC32;
import org.apache.spark.Partitioner;

/** Partitions and orders keys as every backend does: by their UTF-8 bytes. */
final class Keys extends Partitioner {
  private static final long serialVersionUID = 1;

  private final int partitions;

  Keys(int partitions) {
    this.partitions = partitions;
  }

  @Override
  public int numPartitions() {
    return partitions;
  }

  @Override
  public int getPartition(Object key) {
    return partition((String) key, partitions);
  }

  static int partition(String key, int partitions) {
    var crc = new CRC32();
    crc.update(key.getBytes(StandardCharsets.UTF_8));
    return (int) (crc.getValue() % partitions);
  }

  /** Unlike {@link String#compareTo}, puts surrogate pairs after all other characters. */
  static int compare(String a, String b) {
    int shared = Math.min(a.length(), b.length());
    for (int i = 0; i < shared; i++) {
      if (a.charAt(i) != b.charAt(i)) {
        return a.codePointAt(i) - b.codePointAt(i);
      }
    }
    return a.length() - b.length();
  }
}
