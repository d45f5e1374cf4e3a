package castally;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.api.java.JavaRDD;

/** The RDDs of one segment, and what they have stored. */
final class Lineage {
  /** In the order of the steps. */
  final List<Store> stores = new ArrayList<>();

  private final int partitions;
  private final Attempt attempt;
  private final Point point;
  private final Tracer tracer;
  private JavaRDD<Batch> records;

  Lineage(Cluster cluster, Attempt attempt, Tracer tracer, Tables tables, int segment)
      throws Exception {
    this.attempt = attempt;
    this.tracer = tracer;
    point = attempt.handle.get().point;
    partitions = point.segments.get(segment).partitions;
    extend(Rows.of(cluster.spark.sc(), attempt, segment), 0);
    int step = 0;
    while (step < point.steps.size()) {
      step = fuses(point.steps.get(step)) ? fuse(step, tables) : append(step, tables);
    }
  }

  JavaRDD<Batch> records() {
    return records;
  }

  void release() {
    stores.forEach(Store::release);
  }

  private boolean fuses(Point.Step step) {
    return step.kind.equals("lookup")
        ? point.lookup.equals("broadcast") || point.lookup.equals("reread")
        : step.kind.equals("add") || step.kind.equals("filter");
  }

  /** Adds the steps from {@code first} that fuse, and returns the index after them. */
  private int fuse(int first, Tables tables) {
    Source[] sources =
        point.steps.stream()
            .skip(first)
            .takeWhile(this::fuses)
            .map(step -> step.kind.equals("lookup") ? tables.current(step.table) : null)
            .toArray(Source[]::new);
    int next = first + sources.length;
    var chain = new Chain(attempt, new Position(point, next), first, sources);
    extend(records.mapPartitions(chain), next);
    return next;
  }

  /** Adds one step that does not fuse, and returns the index after it. */
  private int append(int index, Tables tables) throws Exception {
    Point.Step step = point.steps.get(index);
    var position = new Position(point, index);
    if (step.kind.equals("cache")) {
      if (records.getStorageLevel().isValid()) {
        // Its own RDD, so that two caches in a row are two.
        extend(records.mapPartitions(batches -> batches), index + 1);
      }
      stores.add(new Store.Cache(records));
    } else if (step.kind.equals("shuffle")) {
      shuffle(Shuffles.reduce(records, attempt, position.stage), index + 1);
    } else if (point.lookup.equals("shuffle-join")) {
      JavaRDD<Object[]> table = tables.rows(step.table, partitions);
      shuffle(Shuffles.join(records, table, attempt, position.stage), index + 1);
    } else {
      extend(tables.joinInSql(step.table, records, attempt, position), index + 1);
    }
    return index + 1;
  }

  private void shuffle(JavaRDD<Batch> shuffled, int next) {
    stores.add(new Store.MapOutputs(shuffled));
    extend(shuffled, next);
  }

  private void extend(JavaRDD<Batch> rdd, int next) {
    records = rdd;
    tracer.expect(rdd.id(), new Position(point, next).stage);
  }
}
