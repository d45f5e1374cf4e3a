package castally;

import java.util.Collection;
import java.util.Map;
import java.util.stream.IntStream;

/** A batch's own rows, with the columns that their keys find in this executor's copy of a table. */
final class Joined {
  /** Ends each cell that a table's values begin with. */
  private static final String END = "\u001f";

  private Joined() {}

  /** Row i of the result belongs to record i. */
  static Input of(Batch batch, Collection<String> columns, Source[] tables, PointData data) {
    int[] rows = IntStream.range(0, batch.size).map(batch::row).toArray();
    Input joined = data.input.select(rows, columns);
    for (Map.Entry<String, Point.Found> entry : data.point.found.entrySet()) {
      if (columns.contains(entry.getKey())) {
        Point.Found found = entry.getValue();
        String[] cells = new String[rows.length];
        for (int i = 0; i < rows.length; i++) {
          String value = tables[found.table].value(rows[i], data);
          cells[i] = value == null ? null : value.split(END, found.position + 2)[found.position];
        }
        joined.columns.put(entry.getKey(), new Input.Column(cells, found));
      }
    }
    return joined;
  }
}
