package castally;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.function.UnaryOperator;

/** Reads the parts of the format in the scenario crate's data/wire/. */
final class Wire {
  private static final int VERSION = 1;
  private static final int NUMBERS_AT_ONCE = 8192;

  private final DataInputStream input;

  Wire(InputStream input, String magic) throws IOException {
    this.input = new DataInputStream(input);
    if (!magic.equals(new String(bytes(4), StandardCharsets.UTF_8)) || word() != VERSION) {
      throw new IOException("the data is damaged, or of another version");
    }
  }

  int word() throws IOException {
    return Integer.reverseBytes(input.readInt());
  }

  long count() throws IOException {
    return Long.reverseBytes(input.readLong());
  }

  /** A count that must fit a Java array. */
  int length() throws IOException {
    long count = count();
    if (count > Integer.MAX_VALUE - 8) {
      throw new IOException(count + " items are more than a Java array holds");
    }
    return (int) count;
  }

  byte[] bytes(int count) throws IOException {
    byte[] bytes = new byte[count];
    input.readFully(bytes);
    return bytes;
  }

  String string() throws IOException {
    return new String(bytes(length()), StandardCharsets.UTF_8);
  }

  long[] longs(int count) throws IOException {
    long[] longs = new long[count];
    for (int done = 0; done < count; done += NUMBERS_AT_ONCE) {
      int some = Math.min(NUMBERS_AT_ONCE, count - done);
      numbers(some).asLongBuffer().get(longs, done, some);
    }
    return longs;
  }

  double[] doubles(int count) throws IOException {
    double[] doubles = new double[count];
    for (int done = 0; done < count; done += NUMBERS_AT_ONCE) {
      int some = Math.min(NUMBERS_AT_ONCE, count - done);
      numbers(some).asDoubleBuffer().get(doubles, done, some);
    }
    return doubles;
  }

  String[] texts() throws IOException {
    return texts(UnaryOperator.identity());
  }

  /** Holds only what {@code kept} makes of each. */
  String[] texts(UnaryOperator<String> kept) throws IOException {
    long[] ends = longs(length());
    count();
    String[] texts = new String[ends.length];
    for (int i = 0; i < ends.length; i++) {
      int length = Math.toIntExact(ends[i] - (i == 0 ? 0 : ends[i - 1]));
      texts[i] = kept.apply(new String(bytes(length), StandardCharsets.UTF_8));
    }
    return texts;
  }

  private ByteBuffer numbers(int count) throws IOException {
    return ByteBuffer.wrap(bytes(8 * count)).order(ByteOrder.LITTLE_ENDIAN);
  }
}
