package castally;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.zip.CRC32;

/** The twin of the scenario crate's Digest. */
final class Digest {
  private Digest() {}

  /** The CRC-32 of one entry, whose cells are texts and doubles. A table's is the sum of them. */
  static long of(Object... cells) {
    var crc = new CRC32();
    for (Object cell : cells) {
      if (cell instanceof Double) {
        update(crc, new double[] {(Double) cell});
      } else {
        crc.update(String.valueOf(cell).getBytes(StandardCharsets.UTF_8));
        crc.update(0xff);
      }
    }
    return crc.getValue();
  }

  static void update(CRC32 crc, double[] numbers) {
    var bytes = ByteBuffer.allocate(8 * Math.min(numbers.length, 8192));
    bytes.order(ByteOrder.LITTLE_ENDIAN);
    for (double number : numbers) {
      if (!bytes.putDouble(number).hasRemaining()) {
        crc.update(bytes.flip());
        bytes.clear();
      }
    }
    crc.update(bytes.flip());
  }
}
