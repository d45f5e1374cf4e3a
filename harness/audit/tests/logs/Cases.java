import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.io.CompressionCodec$;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.util.AccumulatorV2;
import org.apache.spark.util.CollectionAccumulator;
import org.apache.spark.util.DoubleAccumulator;
import org.apache.spark.util.LongAccumulator;
import scala.Tuple2;

/** One application with an accumulator for each case. A step sees 8 partitions of 1000 records. */
public final class Cases {
  private static final List<AccumulatorV2<?, ?>> ALL = new ArrayList<>();
  private static JavaSparkContext spark;

  private Cases() {}

  /** With no arguments runs the cases. With FILE CODEC OUT, compresses a file as Spark does. */
  public static void main(String[] arguments) throws Exception {
    if (arguments.length > 0) {
      var codec = CompressionCodec$.MODULE$.createCodec(new SparkConf(), arguments[1]);
      try (OutputStream out =
          codec.compressedOutputStream(Files.newOutputStream(Path.of(arguments[2])))) {
        Files.copy(Path.of(arguments[0]), out);
      }
      return;
    }
    SparkSession session = SparkSession.builder().appName("cases").getOrCreate();
    spark = JavaSparkContext.fromSparkContext(session.sparkContext());
    evaluatedAgain();
    onPurpose();
    otherKinds();
    unclear(session);
    broadcasts();
    retried();
    lost();
    ALL.forEach(one -> System.out.println(one.name().get() + " = " + one.value()));
    session.stop();
  }

  private static void evaluatedAgain() {
    twice(counted(source(), named("two_actions")));
    twice(counted(source().map(x -> x).cache(), named("parent_cached")));
    JavaRDD<Integer> taken = counted(source(), named("take_then_count"));
    taken.take(1);
    taken.count();
    pairs(counted(source(), named("sorted"))).sortByKey().count();
    JavaRDD<Integer> coalesced = counted(source(), named("coalesced"));
    coalesced.count();
    coalesced.coalesce(2).count();
    JavaRDD<Integer> parent = counted(source(), named("parent_then_child"));
    parent.count();
    parent.filter(x -> x > 5).foreach(x -> {});
    LongAccumulator wrapped = named("wrapped");
    source().foreach(x -> wrapped.add(x % 1000 == 0 ? Long.MAX_VALUE / 4 : 0));
  }

  private static void onPurpose() {
    twice(counted(source(), named("cached")).cache());
    JavaRDD<Integer> source = source();
    LongAccumulator twoSteps = named("two_steps");
    counted(source, twoSteps).count();
    counted(source, twoSteps).count();
    LongAccumulator foreachTwice = named("foreach_twice");
    source.foreach(x -> foreachTwice.add(1));
    source.foreach(x -> foreachTwice.add(1));
    LongAccumulator aroundCache = named("around_cache");
    JavaRDD<Integer> cached = counted(source, aroundCache).cache();
    cached.count();
    counted(cached, aroundCache).count();
    LongAccumulator siblings = named("siblings");
    JavaRDD<Integer> parsed = source.map(x -> x);
    parsed.count();
    counted(parsed, siblings).count();
    counted(parsed, siblings).count();
    LongAccumulator reset = named("reset");
    JavaRDD<Integer> again = counted(source, reset);
    again.count();
    reset.reset();
    again.count();
  }

  private static void otherKinds() {
    DoubleAccumulator floats = spark.sc().doubleAccumulator("floats");
    CollectionAccumulator<Integer> list = spark.sc().collectionAccumulator("list");
    Max max = new Max();
    spark.sc().register(max, "max");
    ALL.addAll(List.of(floats, list, max));
    twice(
        source()
            .filter(
                x -> {
                  floats.add(0.1);
                  max.add(x.longValue());
                  if (x % 1000 == 0) {
                    list.add(x);
                  }
                  return true;
                }));
  }

  private static void unclear(SparkSession session) {
    JavaRDD<Integer> parent = counted(source(), named("two_children"));
    parent.map(x -> x + 1).count();
    parent.filter(x -> x > 5).count();
    LongAccumulator rows = named("dataset_twice");
    MapFunction<Long, Long> add =
        x -> {
          rows.add(1);
          return x;
        };
    Dataset<Long> dataset = session.range(0, 8000, 1, 8).map(add, Encoders.LONG());
    dataset.count();
    dataset.count();
  }

  private static void broadcasts() {
    byte[] noise = new byte[9 << 20];
    new java.util.Random(1).nextBytes(noise);
    Broadcast<byte[]> kept = spark.broadcast(noise);
    Broadcast<byte[]> destroyed = spark.broadcast(java.util.Arrays.copyOf(noise, 2 << 20));
    source().map(x -> kept.value()[x] + destroyed.value()[x]).count();
    destroyed.destroy(true);
    Runtime.getRuntime().addShutdownHook(new Thread(kept::id));
  }

  private static void retried() {
    failing(counted(source(), named("retried_result"))).count();
    pairs(failing(counted(source(), named("retried_map")))).reduceByKey(Integer::sum, 2).count();
    failing(counted(source(), named("cached_then_failed")).cache()).count();
    slow(counted(source(), named("speculated_result"))).count();
    pairs(slow(counted(source(), named("speculated_map")))).reduceByKey(Integer::sum, 2).count();
    slow(counted(source(), named("cached_then_speculated")).cache()).count();
  }

  private static void lost() {
    JavaRDD<Integer> evicted = counted(source(), named("evicted")).cache();
    evicted.map(x -> x + 1).count();
    for (int partition : List.of(2, 5)) {
      SparkEnv.get().blockManager().master().removeBlock(new RDDBlockId(evicted.id(), partition));
    }
    evicted.map(x -> x + 2).count();

    JavaRDD<Integer> killed = counted(source(), named("killed")).cache();
    JavaRDD<Integer> shuffled = shuffled(counted(source(), named("shuffle_lost_later")));
    killed.count();
    shuffled.count();
    counted(shuffled(counted(source(), named("shuffle_lost"))), named("reduce_side"))
        .foreachPartition(
            records -> {
              if (isVictim() && TaskContext.get().stageAttemptNumber() == 0) {
                Runtime.getRuntime().halt(1);
              }
              records.forEachRemaining(x -> {});
            });
    killed.count();
    shuffled.count();
  }

  private static LongAccumulator named(String name) {
    LongAccumulator accumulator = spark.sc().longAccumulator(name);
    ALL.add(accumulator);
    return accumulator;
  }

  private static JavaRDD<Integer> source() {
    return spark.parallelize(IntStream.range(0, 8000).boxed().collect(Collectors.toList()), 8);
  }

  private static JavaRDD<Integer> counted(JavaRDD<Integer> records, LongAccumulator accumulator) {
    return records.map(
        x -> {
          accumulator.add(1);
          return x;
        });
  }

  private static void twice(JavaRDD<Integer> records) {
    records.count();
    records.count();
  }

  private static JavaPairRDD<Integer, Integer> pairs(JavaRDD<Integer> records) {
    return records.mapToPair(x -> new Tuple2<>(x, 1));
  }

  private static JavaRDD<Integer> shuffled(JavaRDD<Integer> records) {
    return pairs(records).reduceByKey(Integer::sum).keys();
  }

  private static boolean isVictim() {
    return TaskContext.get().partitionId() == 3 && TaskContext.get().attemptNumber() == 0;
  }

  private static JavaRDD<Integer> failing(JavaRDD<Integer> records) {
    return records.map(
        x -> {
          if (x == 3500 && isVictim()) {
            throw new IllegalStateException("injected");
          }
          return x;
        });
  }

  private static JavaRDD<Integer> slow(JavaRDD<Integer> records) {
    return records.map(
        x -> {
          // Speculation needs a second host to be free, and takes a few seconds to begin.
          if (x == 3500 && isVictim()) {
            Thread.sleep(30_000);
          }
          return x;
        });
  }

  /** A number that is not a sum. */
  private static final class Max extends AccumulatorV2<Long, Long> {
    private static final long serialVersionUID = 1;
    private long max;

    @Override
    public boolean isZero() {
      return max == 0;
    }

    @Override
    public Max copy() {
      Max copy = new Max();
      copy.max = max;
      return copy;
    }

    @Override
    public void reset() {
      max = 0;
    }

    @Override
    public void add(Long value) {
      max = Math.max(max, value);
    }

    @Override
    public void merge(AccumulatorV2<Long, Long> other) {
      add(other.value());
    }

    @Override
    public Long value() {
      return max;
    }
  }
}
