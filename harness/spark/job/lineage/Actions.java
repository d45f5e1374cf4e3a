package castally;

import java.io.Serializable;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import scala.reflect.ClassTag;
import scala.reflect.ClassTag$;
import scala.runtime.AbstractFunction1;

/** Runs an action on a lineage. */
final class Actions {
  private Actions() {}

  /** Returns when the job is done. Putting its answer in the harness's form is left for later. */
  static Supplier<Object> run(
      Point.Action action, JavaRDD<Batch> records, Attempt attempt, Source[] joined) {
    Point point = attempt.handle.get().point;
    int step = point.steps.size();
    var end = new Position(point, action.route, action.route.length);
    switch (action.kind) {
      case "count":
        long count = count(records, attempt, end.stage);
        return () -> Map.of("Count", count);
      case "foreach":
        records.foreachPartition(
            batches -> {
              attempt.begin(end.stage);
              attempt.trace.add(step);
              var work = new Work(attempt, attempt.action.accumulators, null, end, joined);
              while (batches.hasNext()) {
                work.apply(batches.next());
                attempt.partWay();
              }
            });
        return () -> "Done";
      case "collect":
        List<Batch> batches =
            records
                .mapPartitions(
                    all -> {
                      attempt.begin(end.stage);
                      return all;
                    })
                .collect();
        return () -> {
          Stream.Builder<Long> all = Stream.builder();
          Batch.scatter(batches.iterator(), record -> record).forEachRemaining(all);
          return answer(all.build());
        };
      default:
        JavaRDD<Long> singly = records.mapPartitions(all -> singly(all, attempt, end.stage));
        List<Long> some =
            action.kind.equals("take")
                ? singly.take(action.limit)
                : singly.takeOrdered(action.limit, new Rank(attempt.handle));
        return () -> answer(some.stream());
    }
  }

  /** As in Spark's own count, the job adds no RDD to the lineage. */
  private static long count(JavaRDD<Batch> records, Attempt attempt, int stage) {
    ClassTag<Long> tag = ClassTag$.MODULE$.apply(Long.class);
    Long[] sizes = (Long[]) records.context().runJob(records.rdd(), new Size(attempt, stage), tag);
    return Stream.of(sizes).mapToLong(Long::longValue).sum();
  }

  private static final class Size extends AbstractFunction1<scala.collection.Iterator<Batch>, Long>
      implements Serializable {
    private static final long serialVersionUID = 1;
    private final Attempt attempt;
    private final int stage;

    Size(Attempt attempt, int stage) {
      this.attempt = attempt;
      this.stage = stage;
    }

    @Override
    public Long apply(scala.collection.Iterator<Batch> batches) {
      attempt.begin(stage);
      long size = 0;
      while (batches.hasNext()) {
        size += batches.next().size;
      }
      return size;
    }
  }

  /** The records one by one, tracing how far the action reads. */
  private static Iterator<Long> singly(Iterator<Batch> batches, Attempt attempt, int stage) {
    attempt.begin(stage);
    Iterator<Long> records = Batch.scatter(batches, record -> record);
    return new Iterator<>() {
      private long yielded;

      @Override
      public boolean hasNext() {
        if (records.hasNext()) {
          return true;
        }
        attempt.trace.stoppedAfter = -1;
        return false;
      }

      @Override
      public Long next() {
        attempt.trace.stoppedAfter = ++yielded;
        return records.next();
      }
    };
  }

  private static Object answer(Stream<Long> records) {
    return Map.of("Records", records.map(Actions::unpack).collect(Collectors.toList()));
  }

  private static Object unpack(long one) {
    return Map.of("row", Packed.row(one), "count", Packed.count(one), "hit", Packed.hit(one));
  }

  /** The highest count first, then by key, then by row. */
  private static final class Rank implements Comparator<Long>, Serializable {
    private static final long serialVersionUID = 1;
    private final PointData.Handle handle;
    private transient String[] keys;

    Rank(PointData.Handle handle) {
      this.handle = handle;
    }

    @Override
    public int compare(Long a, Long b) {
      if (Packed.count(a) != Packed.count(b)) {
        return Integer.compare(Packed.count(b), Packed.count(a));
      }
      if (keys == null) {
        keys = handle.get().keys;
      }
      int byKey = Keys.compare(keys[Packed.row(a)], keys[Packed.row(b)]);
      return byKey != 0 ? byKey : Integer.compare(Packed.row(a), Packed.row(b));
    }
  }
}
