package castally;

import java.math.BigDecimal;
import java.util.function.Consumer;
import org.apache.spark.SparkContext;
import org.apache.spark.util.AccumulatorV2;
import org.apache.spark.util.CollectionAccumulator;
import org.apache.spark.util.DoubleAccumulator;
import org.apache.spark.util.LongAccumulator;

/** Creates, adds to and reads each kind of accumulator: Spark's own where it has one. */
final class Kinds {
  private Kinds() {}

  static AccumulatorV2<?, ?> create(SparkContext spark, Point.Accumulator wanted) {
    switch (wanted.kind) {
      case "count":
      case "sum":
        return spark.longAccumulator(wanted.name);
      case "float-sum":
        return spark.doubleAccumulator(wanted.name);
      case "list":
        // Spark would copy the value of a named one after every task.
        return spark.<String>collectionAccumulator();
      default:
        var tally = new StateAccumulator(zero(wanted));
        spark.register(tally);
        return tally;
    }
  }

  private static StateAccumulator.State zero(Point.Accumulator wanted) {
    switch (wanted.kind) {
      case "min":
        return new Summaries.Extreme(-1);
      case "max":
        return new Summaries.Extreme(1);
      case "stats":
        return new Summaries.Stats();
      case "histogram":
        return new Summaries.Histogram(wanted.bounds);
      default:
        return new KeyCounts(wanted.kind, wanted.k, wanted.by == null ? 0 : wanted.scale);
    }
  }

  /** A sum of units of the last of {@code scale} decimal places, as a Long if it is whole. */
  static Object total(long units, int scale) {
    BigDecimal total = BigDecimal.valueOf(units, scale);
    return total.stripTrailingZeros().scale() > 0 ? total.doubleValue() : (Object) total.longValue();
  }

  static Object read(Point.Accumulator wanted, AccumulatorV2<?, ?> accumulator) {
    Object value = accumulator.value();
    if (wanted.kind.equals("sum")) {
      return Json.ok(total((Long) value, wanted.scale));
    }
    if (value instanceof StateAccumulator.State) {
      return ((StateAccumulator.State) value).reading();
    }
    boolean finite = !(value instanceof Double) || Double.isFinite((Double) value);
    return finite ? Json.ok(value) : Json.error("the sum is not a finite number");
  }

  /** Adds the cells of a batch. A null column stands for the records' counts. */
  static void add(
      Point.Accumulator wanted,
      AccumulatorV2<?, ?> to,
      Batch batch,
      Input.Column column,
      Input.Column by) {
    String kind = wanted.kind;
    long one = (long) Math.pow(10, wanted.scale);
    if (kind.equals("count")) {
      count((LongAccumulator) to, batch);
    } else if (kind.equals("sum")) {
      sum((LongAccumulator) to, batch, column, one);
    } else if (kind.equals("float-sum")) {
      sum((DoubleAccumulator) to, batch, column);
    } else if (kind.equals("list")) {
      @SuppressWarnings("unchecked")
      var list = (CollectionAccumulator<String>) to;
      texts(list::add, batch, column);
    } else {
      synchronized (to) {
        if (by != null) {
          sumByKey((KeyCounts) to.value(), batch, column, by, one);
        } else if (to.value() instanceof StateAccumulator.OfTexts) {
          texts(((StateAccumulator.OfTexts) to.value())::add, batch, column);
        } else {
          numbers((StateAccumulator.OfNumbers) to.value(), batch, column);
        }
      }
    }
  }

  private static void count(LongAccumulator to, Batch batch) {
    for (int i = 0; i < batch.size; i++) {
      to.add(1L);
    }
  }

  private static void sum(LongAccumulator to, Batch batch, Input.Column column, long one) {
    for (int i = 0; i < batch.size; i++) {
      // A missing cell is 0.
      to.add(column == null ? batch.count(i) * one : column.ints[batch.row(i)]);
    }
  }

  private static void sum(DoubleAccumulator to, Batch batch, Input.Column column) {
    for (int i = 0; i < batch.size; i++) {
      to.add(column == null ? batch.count(i) : column.number(batch.row(i)));
    }
  }

  private static void sumByKey(
      KeyCounts to, Batch batch, Input.Column column, Input.Column by, long one) {
    for (int i = 0; i < batch.size; i++) {
      int row = batch.row(i);
      if (by.texts[row] != Input.BLANK && (column == null || column.hasNumber(row))) {
        to.add(by.texts[row], column == null ? batch.count(i) * one : column.ints[row]);
      }
    }
  }

  private static void texts(Consumer<String> to, Batch batch, Input.Column column) {
    for (int i = 0; i < batch.size; i++) {
      String text = column == null ? Integer.toString(batch.count(i)) : column.texts[batch.row(i)];
      if (text != Input.BLANK) {
        to.accept(text);
      }
    }
  }

  private static void numbers(StateAccumulator.OfNumbers to, Batch batch, Input.Column column) {
    for (int i = 0; i < batch.size; i++) {
      int row = batch.row(i);
      if (column == null) {
        to.add((long) batch.count(i));
      } else if (column.hasNumber(row) && column.floats.length > 0) {
        to.add(column.floats[row]);
      } else if (column.hasNumber(row)) {
        to.add(column.ints[row]);
      }
    }
  }
}
