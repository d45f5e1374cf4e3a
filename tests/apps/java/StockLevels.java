// The count is made before a shuffle, so a lost map output has its movements counted again.
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.PairFunction;
import org.apache.spark.util.LongAccumulator;
import scala.Tuple2;

public class StockLevels {
  static class ParseMovement implements PairFunction<String, String, Integer> {
    private static final long serialVersionUID = 1L;
    private final LongAccumulator returns;

    ParseMovement(LongAccumulator returns) {
      this.returns = returns;
    }

    @Override
    public Tuple2<String, Integer> call(String line) {
      String[] fields = line.split(";");
      int quantity = Integer.parseInt(fields[1]);
      if (quantity < 0) {
        returns.add(1); // hazard: overcount
      }
      return new Tuple2<>(fields[0], quantity);
    }
  }

  public static void main(String[] args) {
    JavaSparkContext context = new JavaSparkContext("local[2]", "stock-levels");
    List<String> movements = IntStream.range(0, 4000)
        .mapToObj(n -> "item-" + n % 61 + ";" + (n % 5 == 0 ? -1 : 1 + n % 9))
        .collect(Collectors.toList());
    LongAccumulator returns = context.sc().longAccumulator();

    JavaRDD<String> lines = context.parallelize(movements, 4);
    lines.mapToPair(new ParseMovement(returns))
        .reduceByKey(Integer::sum)
        .map(level -> level._1() + "," + level._2())
        .saveAsTextFile(args[0]);

    System.out.println("returns: " + returns.value());
    context.stop();
  }
}
