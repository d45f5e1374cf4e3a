package castally;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.execution.joins.HashedRelation;

/** The tables of one sample: broadcasts them, times that, reloads them and releases them. */
final class Tables {
  private final Cluster cluster;
  private final OpenPoint visit;
  private final Tracer tracer;
  private final Point point;
  private final Source[] current;
  /** Every broadcast so far, released or not. */
  private final List<Pieces> made = new ArrayList<>();
  private final List<Pieces> joins = new ArrayList<>();
  /** By version and then table, which is the order that the harness expects. */
  private final Map<Long, Map<String, Object>> seen = new TreeMap<>();
  /** The relation of each version whose first join has yet to be checked. */
  private final Map<Long, Broadcast<HashedRelation>> unchecked = new TreeMap<>();

  Tables(Cluster cluster, OpenPoint visit, Tracer tracer) {
    this.tracer = tracer;
    this.cluster = cluster;
    this.visit = visit;
    point = visit.data.point;
    current = new Source[point.tables.size()];
  }

  Source current(int table) {
    return current[table];
  }

  /** By table, the current version of each whose columns the scenario uses. */
  Source[] joined() {
    Source[] joined = new Source[current.length];
    point.found.values().forEach(found -> joined[found.table] = current[found.table]);
    return joined;
  }

  Collection<Map<String, Object>> seen() {
    return seen.values();
  }

  List<Pieces> made() {
    return made;
  }

  /** Brings each table to the version that this segment reads. */
  void advance(int segment) throws Exception {
    for (int index = 0; index < current.length; index++) {
      Point.Table table = point.tables.get(index);
      int version = version(table, segment);
      Source old = current[index];
      if (old == null || old.version != version) {
        current[index] = new Source(point, index, version);
        if (point.lookup.equals("broadcast")) {
          publish(index);
        }
        if (old != null && !table.keepOld) {
          release(old);
        }
      }
    }
  }

  private int version(Point.Table table, int segment) {
    return point.stream && table.reloadEvery > 0 ? segment / table.reloadEvery : 0;
  }

  /** Records what executors hold of the tables that are let go after a segment, before the last. */
  void checkCopiesAfter(int segment) {
    for (int index = 0; index < current.length; index++) {
      if (version(point.tables.get(index), segment + 1) != current[index].version) {
        checkCopies(index);
      }
    }
  }

  /** Records what executors hold of each table's current version. */
  void checkCopies() {
    IntStream.range(0, current.length).forEach(this::checkCopies);
  }

  private void checkCopies(int index) {
    Source source = current[index];
    if (point.lookup.equals("broadcast")) {
      recordCopies(order(index), cluster.everywhere(source::digests));
    }
  }

  private void recordCopies(long order, Map<Integer, Map<Integer, Long>> byExecutor) {
    List<Object> copies = new ArrayList<>();
    byExecutor.forEach(
        (executor, digests) ->
            digests.forEach(
                (shard, digest) ->
                    copies.add(Map.of("executor", executor, "shard", shard, "digest", digest))));
    seen.get(order).put("copies", copies);
  }

  private void publish(int index) throws Exception {
    Point.Table table = point.tables.get(index);
    Source source = current[index];
    List<Contents> shards = visit.shards(table.version(source.version));
    List<Pieces> pieces = new ArrayList<>();
    long start = System.nanoTime();
    for (Contents shard : shards) {
      if (table.captured) {
        source.captured.add(shard);
      } else {
        var broadcast = Pieces.cut(table, () -> cluster.spark.broadcast(shard));
        source.broadcasts.add(broadcast);
        pieces.add(new Pieces(table, source.version, broadcast));
      }
    }
    long encode = System.nanoTime() - start;
    Collection<Long> entries = table.eager() ? entries(source) : List.of();
    record(index, System.nanoTime() - start, encode, pieces, entries);
    made.addAll(pieces);
  }

  private Collection<Long> entries(Source source) {
    return cluster.everywhere(() -> source.shard(0, null).entries()).values();
  }

  /** The table as an RDD, which executors read from their own memory. */
  JavaRDD<Object[]> rows(int table, int shares) {
    PointData.Handle handle = visit.handle;
    String file = current[table].file;
    return cluster
        .partitions(shares)
        .mapPartitionsWithIndex(
            (share, none) -> handle.get().rows(file, share, shares).iterator(), false);
  }

  /** Each join broadcasts for itself, as in any query. The first of a version is timed. */
  JavaRDD<Batch> joinInSql(int index, JavaRDD<Batch> records, Attempt attempt, Position at)
      throws Exception {
    Point.Table table = point.tables.get(index);
    JavaRDD<Object[]> rows = rows(index, cluster.spark.defaultParallelism());
    AtomicLong collected = tracer.resultBytes(rows.id());
    var join = new SqlJoin(records, rows, index, attempt, at);
    long start = System.nanoTime();
    Broadcast<HashedRelation> relation = Pieces.cut(table, join::broadcast);
    long encode = System.nanoTime() - start;
    var pieces = new Pieces(table, current[index].version, relation);
    made.add(pieces);
    joins.add(pieces);
    if (!seen.containsKey(order(index))) {
      Collection<Long> sizes =
          table.eager()
              ? cluster.everywhere(() -> relation.value().estimatedSize()).values()
              : List.of();
      long ready = System.nanoTime() - start;
      Collection<Long> entries =
          table.eager()
              ? cluster.everywhere(() -> SqlJoin.entries(relation.value())).values()
              : List.of();
      Map<String, Object> broadcast = record(index, ready, encode, List.of(pieces), entries);
      sizes.forEach(size -> broadcast.put("decoded_bytes", size));
      broadcast.put("collected_bytes", collected);
      unchecked.put(order(index), relation);
    }
    return join.joined();
  }

  /** Measures the tables that no step has joined, by joining them with nothing. */
  void joinTheRest(Attempt attempt) throws Exception {
    for (int index = 0; index < current.length; index++) {
      if (point.lookup.equals("sql") && !seen.containsKey(order(index))) {
        joinInSql(index, cluster.spark.emptyRDD(), attempt, new Position(point, new int[0], 0));
      }
    }
  }

  /** Records what executors hold of the joins of a segment, and frees that. */
  void releaseJoins() {
    unchecked.forEach(
        (order, relation) -> recordCopies(order, cluster.everywhere(() -> digests(relation))));
    unchecked.clear();
    joins.forEach(Pieces::destroy);
    joins.clear();
  }

  /** In a HashMap, since Kryo cannot read the immutable maps of Map.of. */
  private static Map<Integer, Long> digests(Broadcast<HashedRelation> relation) {
    Map<Integer, Long> digests = new HashMap<>();
    if (Pieces.isHeld(relation)) {
      digests.put(0, SqlJoin.digest(relation.value()));
    }
    return digests;
  }

  /** Frees the current version of each table. */
  void release() {
    for (Source source : current) {
      if (source != null) {
        release(source);
      }
    }
    if (point.tables.stream().anyMatch(table -> table.captured)) {
      // Spark frees a closure only once the driver has collected it.
      Usage.collectGarbage();
    }
  }

  private static void release(Source source) {
    source.broadcasts.forEach(broadcast -> broadcast.destroy(true));
  }

  private long order(int index) {
    return (long) current[index].version << 32 | index;
  }

  private Map<String, Object> record(
      int index, long ready, long encode, List<Pieces> pieces, Collection<Long> entries) {
    Map<String, Object> broadcast =
        Json.object(
            "table", point.tables.get(index).name,
            "version", current[index].version,
            "ready", Json.duration(ready),
            "entries", entries,
            "copies", List.of());
    if (!pieces.isEmpty()) {
      broadcast.put("encode", Json.duration(encode));
      broadcast.put("encoded_bytes", pieces.stream().mapToLong(shard -> shard.bytes).sum());
      broadcast.put("block_size", pieces.get(0).blockSize);
      if (pieces.stream().allMatch(shard -> shard.decodedBytes > 0)) {
        broadcast.put("decoded_bytes", pieces.stream().mapToLong(one -> one.decodedBytes).sum());
      }
    }
    seen.put(order(index), broadcast);
    return broadcast;
  }
}
