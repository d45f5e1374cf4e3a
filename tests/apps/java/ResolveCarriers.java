// Tasks put defaults into the broadcast map, so its contents depend on which tasks ran where.
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;

public class ResolveCarriers {
  private static Map<Long, String> loadCarriers() {
    Map<Long, String> carriers = new ConcurrentHashMap<>();
    for (long code = 0; code < 50; code++) {
      carriers.put(code, code % 2 == 0 ? "road" : "air");
    }
    return carriers;
  }

  private static String modeOf(Map<Long, String> carriers, long code) {
    return carriers.computeIfAbsent(code, absent -> "unknown");
  }

  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().master("local[2]").appName("carriers").getOrCreate();
    JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    Broadcast<Map<Long, String>> carriers = context.broadcast(loadCarriers()); // hazard: broadcast-mutated

    JavaRDD<Long> codes = spark.range(0, 3000, 1, 4).javaRDD().map(shipment -> shipment % 60);
    Map<String, Long> shipments = codes.map(code -> modeOf(carriers.value(), code)).countByValue();

    System.out.println("shipments: " + new TreeMap<>(shipments));
    System.out.println("carriers on file: " + carriers.value().size());
    spark.stop();
  }
}
