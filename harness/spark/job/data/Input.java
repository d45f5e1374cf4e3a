package castally;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;

/** The rows of the input, by column. Each array has one item a row, or none. */
final class Input {
  /** Every blank cell is this very string, so that telling one needs no look at its text. */
  static final String BLANK = "";

  final int rows;
  final Map<String, Column> columns = new HashMap<>();
  private final byte[] malformed;

  Input(InputStream stream) throws IOException {
    var wire = new Wire(stream, "CTBL");
    rows = wire.length();
    malformed = wire.bytes(wire.length());
    for (int left = wire.length(); left > 0; left--) {
      columns.put(wire.string(), new Column(wire));
    }
  }

  boolean isMalformed(int row) {
    return malformed.length > 0 && malformed[row] != 0;
  }

  static final class Column {
    final String[] texts;
    final long[] ints;
    final double[] floats;
    private final byte[] missing;

    private Column(Wire wire) throws IOException {
      // Equal cells share one string, so that the input weighs little in the executors' memory.
      Map<String, String> shared = new HashMap<>(Map.of(BLANK, BLANK));
      texts = wire.texts(cell -> shared.computeIfAbsent(cell, text -> text));
      ints = wire.longs(wire.length());
      floats = wire.doubles(wire.length());
      missing = wire.bytes(wire.length());
    }

    boolean hasNumber(int row) {
      return missing.length == 0 || missing[row] == 0;
    }

    double number(int row) {
      return floats.length > 0 ? floats[row] : ints[row];
    }
  }
}
