import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** A job on RDDs. Its true count comes from the same steps on plain lists of keys. */
final class RddJob extends Job<RddJob.Data> {
  private long trueCount;

  static final class Data {
    final JavaPairRDD<Long, Long> rdd;
    final List<Long> keys;

    Data(JavaPairRDD<Long, Long> rdd, Stream<Long> keys) {
      this.rdd = rdd;
      this.keys = keys.collect(Collectors.toList());
    }
  }

  RddJob(SparkSession session, String name, SplittableRandom random, Path folder) {
    super(session, name, random, folder);
  }

  @Override
  Data source() {
    List<Long> keys = LongStream.range(0, random.nextInt(60, 90)).boxed().collect(Collectors.toList());
    int partitions = random.nextInt(2, 5);
    var spark = Faults.context(session);
    if (pick("parallelize", "textFile").equals("parallelize")) {
      var pairs = keys.stream().map(RddJob::pair).collect(Collectors.toList());
      return new Data(spark.parallelizePairs(pairs, partitions), keys.stream());
    }
    try {
      Path file = Files.createTempFile(folder, "keys", ".txt");
      Files.write(file, keys.stream().map(String::valueOf).collect(Collectors.toList()));
      var lines = spark.textFile(file.toString(), partitions);
      return new Data(lines.mapToPair(line -> pair(Long.parseLong(line))), keys.stream());
    } catch (IOException error) {
      throw new UncheckedIOException(error);
    }
  }

  @Override
  Data function(Data input, Adder adder) {
    expect(input, adder);
    Stream<Long> keys = input.keys.stream();
    switch (pick("map", "map", "filter", "flatMap", "mapPartitions")) {
      case "map":
        return new Data(input.rdd.mapToPair(row -> pair(adder.see(row._1))), keys);
      case "filter":
        return new Data(input.rdd.filter(row -> adder.see(row._1) % 5 != 4), keys.filter(key -> key % 5 != 4));
      case "flatMap":
        return new Data(
            input.rdd.flatMapToPair(row -> List.of(row, pair(adder.see(row._1) + 1)).iterator()),
            keys.flatMap(key -> Stream.of(key, key + 1)));
      default:
        return new Data(
            input.rdd.mapPartitionsToPair(
                rows -> {
                  List<Tuple2<Long, Long>> output = new ArrayList<>();
                  rows.forEachRemaining(row -> output.add(pair(adder.see(row._1))));
                  return output.iterator();
                }),
            keys);
    }
  }

  @Override
  Data rearrange(Data input) {
    int partitions = random.nextInt(1, 5);
    Stream<Long> keys = input.keys.stream();
    switch (pick("reduceByKey", "reduceByKey", "distinct", "sortByKey", "repartition", "coalesce", "checkpoint")) {
      case "reduceByKey":
        return new Data(input.rdd.reduceByKey((one, other) -> one, partitions), keys.distinct());
      case "distinct":
        return new Data(input.rdd.distinct(partitions), keys.distinct());
      case "sortByKey":
        return new Data(input.rdd.sortByKey(true, partitions), keys);
      case "repartition":
        return new Data(input.rdd.repartition(partitions), keys);
      case "coalesce":
        return new Data(input.rdd.coalesce(partitions), keys);
      default:
        JavaPairRDD<Long, Long> copy = input.rdd.mapValues(value -> value);
        copy.checkpoint();
        return new Data(copy, keys);
    }
  }

  @Override
  Data combine(Data left, Data right) {
    if (pick("union", "join").equals("union")) {
      return new Data(left.rdd.union(right.rdd), Stream.concat(left.keys.stream(), right.keys.stream()));
    }
    return new Data(
        left.rdd.join(right.rdd).mapValues(both -> both._1),
        left.keys.stream().flatMap(key -> right.keys.stream().filter(key::equals)));
  }

  @Override
  void cache(Data data) {
    data.rdd.cache();
  }

  @Override
  void readAll(Data data) {
    String action = pick("count", "count", "collect", "foreach", "foreachPartition", "saveAsTextFile");
    Adder adder = adder(action.startsWith("foreach") && chance(40));
    expect(data, adder);
    switch (action) {
      case "count":
        data.rdd.count();
        break;
      case "collect":
        data.rdd.collect();
        break;
      case "foreach":
        data.rdd.foreach(row -> adder.see(row._1));
        break;
      case "foreachPartition":
        data.rdd.foreachPartition(rows -> rows.forEachRemaining(row -> adder.see(row._1)));
        break;
      default:
        // Spark aborts the job if a task fails after it has committed its file.
        Faults.disarm();
        data.rdd.saveAsTextFile(folder.resolve(name + "-" + random.nextLong()).toString());
    }
  }

  @Override
  void readSome(Data data) {
    switch (pick("take", "take", "isEmpty", "firstOfEach")) {
      case "take":
        data.rdd.take(random.nextInt(1, 40));
        break;
      case "isEmpty":
        data.rdd.isEmpty();
        break;
      default:
        data.rdd.mapPartitions(rows -> List.of(rows.hasNext()).iterator()).collect();
    }
  }

  @Override
  long trueCount() {
    return trueCount;
  }

  private void expect(Data input, Adder adder) {
    trueCount += input.keys.stream().filter(adder::addsFor).count();
  }

  private static Tuple2<Long, Long> pair(long key) {
    return new Tuple2<>(key, 0L);
  }
}
