// Safe: the rejects are counted in foreach, and the cached filter adds to nothing.
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.util.LongAccumulator;

public class ValidateAccountsSafe {
  private static List<String> addresses() {
    List<String> addresses = new ArrayList<>();
    for (int n = 0; n < 4000; n++) {
      addresses.add("user" + n + (n % 8 == 0 ? "." : "@") + "example." + (n % 3 == 0 ? "org" : "com"));
    }
    return addresses;
  }

  private static boolean isValid(String address) {
    return address.indexOf('@') > 0;
  }

  public static void main(String[] args) {
    SparkConf conf = new SparkConf().setMaster("local[2]").setAppName("validate-accounts");
    try (JavaSparkContext context = new JavaSparkContext(conf)) {
      LongAccumulator rejected = context.sc().longAccumulator("rejected");
      JavaRDD<String> all = context.parallelize(addresses(), 4);
      all.foreach(address -> {
        if (!isValid(address)) {
          rejected.add(1);
        }
      });
      JavaRDD<String> valid = all.filter(ValidateAccountsSafe::isValid).cache();

      System.out.println("valid: " + valid.count());
      System.out.println("in .org: " + valid.filter(address -> address.endsWith(".org")).count());
      System.out.println("rejected: " + rejected.value());
    }
  }
}
