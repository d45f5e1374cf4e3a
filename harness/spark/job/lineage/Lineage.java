package castally;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;

/** The RDDs of one segment, and what they have stored. */
final class Lineage {
  /** In the order of the steps. */
  final List<Store> stores = new ArrayList<>();

  private final int partitions;
  private final Attempt attempt;
  private final Point point;
  private final Tracer tracer;
  /** What each action runs on. */
  private final List<JavaRDD<Batch>> outputs = new ArrayList<>();

  /** The route that is being built, and its records so far. */
  private int[] route;
  private JavaRDD<Batch> records;

  Lineage(Cluster cluster, Attempt attempt, Tracer tracer, Tables tables, int segment)
      throws Exception {
    this.attempt = attempt;
    this.tracer = tracer;
    point = attempt.handle.get().point;
    partitions = point.segments.get(segment).partitions;
    route = IntStream.range(0, point.trunk).toArray();
    extend(Rows.of(cluster.spark.sc(), attempt, segment), 0);
    follow(0, tables);
    JavaRDD<Batch> trunk = records;
    for (Point.Action action : point.actions) {
      // The actions of one branch stand together, and share its RDDs.
      if (!Arrays.equals(action.route, route)) {
        route = action.route;
        records = trunk;
        follow(point.trunk, tables);
      }
      outputs.add(records);
    }
  }

  JavaRDD<Batch> records(int action) {
    return outputs.get(action);
  }

  private void follow(int first, Tables tables) throws Exception {
    int place = first;
    while (place < route.length) {
      place = fuses(step(place)) ? fuse(place, tables) : append(place, tables);
    }
  }

  private Point.Step step(int place) {
    return point.steps.get(route[place]);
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
        IntStream.range(first, route.length)
            .mapToObj(this::step)
            .takeWhile(this::fuses)
            .map(step -> step.kind.equals("lookup") ? tables.current(step.table) : null)
            .toArray(Source[]::new);
    int next = first + sources.length;
    var position = new Position(point, route, next);
    var chain = new Chain(attempt, position, route[first], sources, tables.joined());
    extend(records.mapPartitions(chain), next);
    return next;
  }

  /** Adds one step that does not fuse, and returns the index after it. */
  private int append(int index, Tables tables) throws Exception {
    Point.Step step = step(index);
    var position = new Position(point, route, index);
    if (step.kind.equals("cache")) {
      if (records.getStorageLevel().isValid() || index == point.trunk) {
        // Its own RDD, so that two caches in a row are two, and a branch caches only for itself.
        extend(records.mapPartitions(batches -> batches), index + 1);
      }
      stores.add(new Store.Cache(records));
    } else if (step.kind.equals("shuffle")) {
      shuffle(Shuffles.reduce(records, attempt, position.stage), index + 1);
    } else if (point.lookup.equals("shuffle-join")) {
      JavaRDD<Object[]> table = tables.rows(step.table, partitions);
      shuffle(Shuffles.join(records, table, step.table, attempt, position.stage), index + 1);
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
    tracer.expect(rdd.id(), new Position(point, route, next).stage);
  }
}
