package castally;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import scala.Tuple2;

/** The steps that end a stage. Each takes the number of the stage that it ends. */
final class Shuffles {
  private Shuffles() {}

  static JavaRDD<Batch> reduce(JavaRDD<Batch> records, Attempt attempt, int stage) {
    JavaPairRDD<String, Long> keyed =
        records.mapPartitionsToPair(
            batches -> {
              attempt.begin(stage);
              String[] keys = attempt.data.keys;
              return Batch.scatter(batches, one -> new Tuple2<>(keys[Packed.row(one)], one));
            });
    return keyed
        .reduceByKey(new Keys(records.getNumPartitions()), Packed::merge)
        .mapPartitions(
            reduced -> {
              attempt.begin(stage + 1);
              return Batch.gather(byKey(reduced).iterator(), Tuple2::_2, Batch.RECORDS);
            });
  }

  static JavaRDD<Batch> join(
      JavaRDD<Batch> records, JavaRDD<Object[]> table, int index, Attempt attempt, int stage) {
    // Each record travels with its place in the stage, as blocks are fetched in any order.
    JavaPairRDD<String, long[]> keyed =
        records.mapPartitionsToPair(
            batches -> {
              attempt.begin(stage);
              String[] keys = attempt.data.keys(index);
              long[] place = {(long) TaskContext.getPartitionId() << 32};
              return Batch.scatter(
                  batches,
                  one -> new Tuple2<>(keys[Packed.row(one)], new long[] {place[0]++, one}));
            });
    JavaPairRDD<String, Object> entries =
        table.mapToPair(
            row ->
                new Tuple2<>(
                    (String) row[0],
                    row.length == 2 ? row[1] : Arrays.copyOfRange(row, 1, row.length)));
    return keyed
        .cogroup(entries, new Keys(records.getNumPartitions()))
        .filter(group -> group._2()._1().iterator().hasNext())
        .mapPartitions(
            groups -> {
              attempt.begin(stage + 1);
              List<long[]> joined = new ArrayList<>();
              for (var group : byKey(groups)) {
                boolean found = group._2()._2().iterator().hasNext();
                int start = joined.size();
                for (long[] placed : group._2()._1()) {
                  boolean hit = found && !attempt.data.input.isMalformed(Packed.row(placed[1]));
                  joined.add(new long[] {placed[0], Packed.withHit(placed[1], hit)});
                }
                joined.subList(start, joined.size()).sort(Comparator.comparingLong(p -> p[0]));
              }
              return Batch.gather(joined.iterator(), placed -> placed[1], Batch.RECORDS);
            });
  }

  private static <V> List<Tuple2<String, V>> byKey(Iterator<Tuple2<String, V>> pairs) {
    List<Tuple2<String, V>> sorted = new ArrayList<>();
    pairs.forEachRemaining(sorted::add);
    sorted.sort((a, b) -> Keys.compare(a._1(), b._1()));
    return sorted;
  }
}
