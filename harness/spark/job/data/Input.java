package castally;

import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Collection;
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

  private Input(int rows, byte[] malformed) {
    this.rows = rows;
    this.malformed = malformed;
  }

  /** A table of just these rows, with those of {@code names} that this one holds. */
  Input select(int[] chosen, Collection<String> names) {
    var selected = new Input(chosen.length, select(malformed, chosen));
    for (String name : names) {
      if (columns.containsKey(name)) {
        selected.columns.put(name, new Column(columns.get(name), chosen));
      }
    }
    return selected;
  }

  private static byte[] select(byte[] flags, int[] chosen) {
    byte[] selected = new byte[flags.length == 0 ? 0 : chosen.length];
    for (int i = 0; i < selected.length; i++) {
      selected[i] = flags[chosen[i]];
    }
    return selected;
  }

  boolean isMalformed(int row) {
    return malformed.length > 0 && malformed[row] != 0;
  }

  static final class Column {
    final String[] texts;
    final long[] ints;
    final double[] floats;
    private final byte[] missing;
    /** In a column that lookups find, the rows that found nothing. */
    private boolean[] unmatched;

    private Column(Wire wire) throws IOException {
      // Equal cells share one string, so that the input weighs little in the executors' memory.
      Map<String, String> shared = new HashMap<>(Map.of(BLANK, BLANK));
      texts = wire.texts(cell -> shared.computeIfAbsent(cell, text -> text));
      ints = wire.longs(wire.length());
      floats = wire.doubles(wire.length());
      missing = wire.bytes(wire.length());
    }

    private Column(Column all, int[] chosen) {
      texts = new String[all.texts.length == 0 ? 0 : chosen.length];
      ints = new long[all.ints.length == 0 ? 0 : chosen.length];
      floats = new double[all.floats.length == 0 ? 0 : chosen.length];
      missing = select(all.missing, chosen);
      Arrays.setAll(texts, i -> all.texts[chosen[i]]);
      Arrays.setAll(ints, i -> all.ints[chosen[i]]);
      Arrays.setAll(floats, i -> all.floats[chosen[i]]);
    }

    /** Of the cells that lookups found, each null after a miss. The harness has checked them. */
    Column(String[] cells, Point.Found found) {
      texts = new String[cells.length];
      ints = new long[cells.length];
      floats = new double[found.fractions ? cells.length : 0];
      missing = new byte[cells.length];
      unmatched = new boolean[cells.length];
      for (int i = 0; i < cells.length; i++) {
        unmatched[i] = cells[i] == null;
        texts[i] = unmatched[i] || cells[i].isEmpty() ? BLANK : cells[i];
        if (texts[i].isBlank()) {
          missing[i] = 1;
        } else if (found.numeric) {
          var number = new BigDecimal(texts[i].strip());
          ints[i] = number.scaleByPowerOfTen(found.scale).longValue();
          if (found.fractions) {
            floats[i] = number.doubleValue();
          }
        }
      }
    }

    boolean isUnmatched(int row) {
      return unmatched != null && unmatched[row];
    }

    boolean hasNumber(int row) {
      return missing.length == 0 || missing[row] == 0;
    }

    double number(int row) {
      return floats.length > 0 ? floats[row] : ints[row];
    }
  }
}
