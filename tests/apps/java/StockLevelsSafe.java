// Safe: the returns are counted in a foreach of their own, and nothing is added before the shuffle.
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.PairFunction;
import org.apache.spark.util.LongAccumulator;
import scala.Tuple2;

public class StockLevelsSafe {
  static class ParseMovement implements PairFunction<String, String, Integer> {
    private static final long serialVersionUID = 1L;

    @Override
    public Tuple2<String, Integer> call(String line) {
      String[] fields = line.split(";");
      int quantity = Integer.parseInt(fields[1]);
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
    JavaPairRDD<String, Integer> parsed = lines.mapToPair(new ParseMovement());
    parsed.filter(movement -> movement._2() < 0).foreach(movement -> returns.add(1));
    parsed.reduceByKey(Integer::sum)
        .map(level -> level._1() + "," + level._2())
        .saveAsTextFile(args[0]);

    System.out.println("returns: " + returns.value());
    context.stop();
  }
}
