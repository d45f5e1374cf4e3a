import java.io.Serializable;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.util.LongAccumulator;

/** What one function of a job adds. */
final class Adder implements Serializable {
  private static final long serialVersionUID = 1;
  /** The keys for which each function added. Tasks run in the driver's JVM, so it sees them. */
  private static final Map<String, Set<Long>> ADDED = new ConcurrentHashMap<>();

  enum Rule {
    ALL,
    SOME,
    FIRST,
    LAST,
    NEVER
  }

  private final LongAccumulator accumulator;
  private final Rule rule;
  private final String id;

  Adder(LongAccumulator accumulator, Rule rule, String id) {
    this.accumulator = accumulator;
    this.rule = rule;
    this.id = id;
  }

  boolean addsFor(long key) {
    return rule == Rule.ALL
        || (rule == Rule.SOME && key % 7 == 3)
        || (rule == Rule.FIRST && key < 5)
        || (rule == Rule.LAST && key > 50);
  }

  /** Called by the function for each record. */
  long see(long key) {
    Faults.failIfArmed();
    if (addsFor(key)) {
      accumulator.add(1);
      ADDED.computeIfAbsent(id, unused -> ConcurrentHashMap.newKeySet()).add(key);
    }
    return key;
  }

  /** How many different pairs of function and key added in a job. */
  static long distinctAdds(String job) {
    return ADDED.entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(job + " "))
        .mapToLong(entry -> entry.getValue().size())
        .sum();
  }
}
