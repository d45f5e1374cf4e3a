package castally;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.util.StatCounter;

/** The states of min, max, stats and histogram. */
final class Summaries {
  private Summaries() {}

  static final class Extreme extends StateAccumulator.OfNumbers {
    private static final long serialVersionUID = 1;
    /** 1 for the greatest, -1 for the least. */
    private final int sign;
    private Long whole;
    private Double fraction;

    Extreme(int sign) {
      this.sign = sign;
    }

    @Override
    Extreme zero() {
      return new Extreme(sign);
    }

    @Override
    boolean isZero() {
      return whole == null && fraction == null;
    }

    @Override
    void add(long number) {
      if (whole == null || sign * Long.compare(number, whole) > 0) {
        whole = number;
      }
    }

    @Override
    void add(double number) {
      if (fraction == null || sign * Double.compare(number, fraction) > 0) {
        fraction = number;
      }
    }

    @Override
    void merge(StateAccumulator.State other) {
      var extreme = (Extreme) other;
      if (extreme.whole != null) {
        add(extreme.whole.longValue());
      }
      if (extreme.fraction != null) {
        add(extreme.fraction.doubleValue());
      }
    }

    @Override
    Object reading() {
      return whole != null ? Json.ok(whole) : Json.ok(fraction);
    }
  }

  static final class Stats extends StateAccumulator.OfNumbers {
    private static final long serialVersionUID = 1;
    private final StatCounter counter = new StatCounter();

    @Override
    Stats zero() {
      return new Stats();
    }

    @Override
    boolean isZero() {
      return counter.count() == 0;
    }

    @Override
    void add(double number) {
      counter.merge(number);
    }

    @Override
    void merge(StateAccumulator.State other) {
      counter.merge(((Stats) other).counter);
    }

    @Override
    Object reading() {
      if (isZero()) {
        return Json.ok(Json.object("count", 0, "mean", null, "variance", null));
      }
      double mean = counter.mean();
      double variance = counter.popVariance();
      return Double.isFinite(mean) && Double.isFinite(variance)
          ? Json.ok(Json.object("count", counter.count(), "mean", mean, "variance", variance))
          : Json.error("the mean or the variance is not a finite number");
    }
  }

  static final class Histogram extends StateAccumulator.OfNumbers {
    private static final long serialVersionUID = 1;
    private final double[] bounds;
    private final long[] counts;

    Histogram(double[] bounds) {
      this.bounds = bounds;
      counts = new long[bounds.length + 1];
    }

    @Override
    Histogram zero() {
      return new Histogram(bounds);
    }

    @Override
    boolean isZero() {
      return Arrays.stream(counts).allMatch(count -> count == 0);
    }

    @Override
    void add(double number) {
      int found = Arrays.binarySearch(bounds, number);
      counts[found < 0 ? -found - 1 : found]++;
    }

    /** Rounds up, so that no number moves into a lower bucket. */
    @Override
    void add(long number) {
      double nearest = number;
      add((long) nearest < number ? Math.nextUp(nearest) : nearest);
    }

    @Override
    void merge(StateAccumulator.State other) {
      Arrays.setAll(counts, bucket -> counts[bucket] + ((Histogram) other).counts[bucket]);
    }

    @Override
    Object reading() {
      List<Object> buckets = new ArrayList<>();
      for (int i = 0; i < counts.length; i++) {
        buckets.add(Json.object("up_to", i < bounds.length ? bounds[i] : null, "count", counts[i]));
      }
      return Json.ok(buckets);
    }
  }
}
