// The merge averages two means without their weights, so the result depends on the order of tasks.
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.AccumulatorV2;

public class MeanLatency {
  public static class Mean extends AccumulatorV2<Double, Double> {
    private static final long serialVersionUID = 1L;
    private double mean;
    private long count;

    @Override
    public boolean isZero() {
      return count == 0;
    }

    @Override
    public Mean copy() {
      Mean copy = new Mean();
      copy.mean = mean;
      copy.count = count;
      return copy;
    }

    @Override
    public void reset() {
      mean = 0;
      count = 0;
    }

    @Override
    public void add(Double millis) {
      count++;
      mean += (millis - mean) / count;
    }

    @Override
    public void merge(AccumulatorV2<Double, Double> other) {
      Mean that = (Mean) other;
      if (that.isZero()) {
        return;
      }
      mean = isZero() ? that.mean : (mean + that.mean) / 2;
      count += that.count;
    }

    @Override
    public Double value() {
      return mean;
    }
  }

  private static List<Double> latencies(double base) {
    List<Double> millis = new ArrayList<>();
    for (int n = 0; n < 2000; n++) {
      millis.add(base + n * 0.1);
    }
    return millis;
  }

  public static void main(String[] args) {
    try (JavaSparkContext context = new JavaSparkContext("local[2]", "mean-latency")) {
      Mean latency = new Mean();
      context.sc().register(latency, "latency"); // hazard: broken-merge

      context.parallelize(latencies(20), 4).foreach(latency::add);
      System.out.println("east: " + latency.value());

      latency.reset();
      context.parallelize(latencies(80), 4).foreach(latency::add);
      System.out.println("west: " + latency.value());
    }
  }
}
