import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.TreeSet;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.LongAccumulator;

/** A random graph of steps over data of type D, with actions and faults along the way. */
abstract class Job<D> {
  final SparkSession session;
  final SplittableRandom random;
  final Path folder;
  final String name;
  final LongAccumulator accumulator;
  private final List<D> nodes = new ArrayList<>();
  /** The nodes that neither a step nor a complete action has read yet. */
  private final TreeSet<Integer> unread = new TreeSet<>();
  private final StringBuilder story = new StringBuilder();

  Job(SparkSession session, String name, SplittableRandom random, Path folder) {
    this.session = session;
    this.name = name;
    this.random = random;
    this.folder = folder;
    accumulator = session.sparkContext().longAccumulator(name);
  }

  abstract D source();

  /** A step that runs the job's own code. */
  abstract D function(D input, Adder adder);

  /** A step that rearranges one input. */
  abstract D rearrange(D input);

  abstract D combine(D left, D right);

  abstract void cache(D data);

  abstract void readAll(D data);

  abstract void readSome(D data);

  abstract long trueCount();

  /** Runs the job, and gives its line of truth.tsv. */
  final String run() {
    add(source());
    int steps = random.nextInt(2, 7);
    int adding = random.nextInt(steps);
    for (int step = 0; step < steps; step++) {
      int kind = random.nextInt(10);
      D input = read();
      if (step == adding || kind < 4) {
        add(function(input, adder(step == adding || chance(15))));
      } else if (kind < 8) {
        add(rearrange(input));
      } else {
        add(combine(input, chance(50) ? source() : read()));
      }
      if (chance(20)) {
        tell("cache");
        cache(nodes.get(nodes.size() - 1));
      }
      if (chance(25)) {
        act(nodes.size() - 1, chance(65));
      }
    }
    while (!unread.isEmpty()) {
      act(unread.first(), true);
    }
    if (chance(25)) {
      act(nodes.size() - 1, chance(65));
    }
    session.catalog().clearCache();
    Faults.forgetCaches(session);
    return String.join("\t", name, "" + accumulator.value(), "" + trueCount(), story);
  }

  /** Adds for every record, for some, for the first few or for the last few, or else never. */
  final Adder adder(boolean adds) {
    Adder.Rule rule = adds ? Adder.Rule.values()[random.nextInt(4)] : Adder.Rule.NEVER;
    if (adds) {
      tell("add " + rule);
    }
    return new Adder(adds ? accumulator : null, rule, name + " " + story.length());
  }

  final boolean chance(int percent) {
    return random.nextInt(100) < percent;
  }

  /** Picks one of the words, and notes it in the story. */
  final String pick(String... words) {
    String word = words[random.nextInt(words.length)];
    tell(word);
    return word;
  }

  private void tell(String words) {
    story.append(words).append(' ');
  }

  private void add(D data) {
    tell("-> " + nodes.size() + ";");
    unread.add(nodes.size());
    nodes.add(data);
  }

  private D read() {
    int node = chance(75) ? nodes.size() - 1 : random.nextInt(nodes.size());
    tell("(" + node + ")");
    unread.remove(node);
    return nodes.get(node);
  }

  private void act(int node, boolean isComplete) {
    if (chance(35)) {
      Faults.inject(pick("FAIL", "EVICT", "LOSE"), random.nextInt(2), session);
    }
    if (isComplete) {
      unread.remove(node);
      readAll(nodes.get(node));
    } else {
      readSome(nodes.get(node));
    }
    tell("on " + node + ";");
    Faults.disarm();
  }
}
