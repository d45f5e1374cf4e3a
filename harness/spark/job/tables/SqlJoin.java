package castally;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec;
import org.apache.spark.sql.execution.joins.HashedRelation;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;

/** A lookup as a broadcast hash join, planned but not yet run. */
final class SqlJoin {
  private final SparkPlan plan;
  private final Attempt attempt;
  private final Position position;

  SqlJoin(
      JavaRDD<Batch> records,
      JavaRDD<Object[]> table,
      int index,
      Attempt attempt,
      Position at) {
    this.attempt = attempt;
    position = at;
    String fields = attempt.handle.get().point.tables.get(index).fields;
    SparkSession session = SparkSession.builder().getOrCreate();
    Dataset<Row> left =
        session.createDataFrame(
            rows(records, index, attempt, at), StructType.fromDDL("wanted STRING, record BIGINT"));
    Dataset<Row> right =
        session.createDataFrame(table.map(RowFactory::create), StructType.fromDDL(fields));
    // Every column is used, or the optimizer would broadcast the keys alone.
    Column hit = functions.lit(true);
    for (String column : right.columns()) {
      hit = hit.and(right.col(column).isNotNull());
    }
    plan =
        left.join(functions.broadcast(right), left.col("wanted").equalTo(right.col("key")), "left")
            .select(left.col("record"), hit)
            .queryExecution()
            .executedPlan();
  }

  /** Collects the table to the driver, hashes it there and broadcasts it, as the join would. */
  Broadcast<HashedRelation> broadcast() {
    Deque<SparkPlan> unseen = new ArrayDeque<>();
    for (SparkPlan node = plan; node != null; node = unseen.poll()) {
      if (node instanceof BroadcastExchangeExec) {
        return node.executeBroadcast();
      }
      unseen.addAll(Cluster.list(node.children()));
    }
    throw new IllegalStateException("Spark did not plan a broadcast join: " + plan);
  }

  JavaRDD<Batch> joined() {
    Attempt captured = attempt;
    Position at = position;
    return plan.execute()
        .toJavaRDD()
        .mapPartitions(
            rows ->
                Batch.gather(
                    rows,
                    row -> Packed.withHit(row.getLong(0), row.getBoolean(1)),
                    at.batchSize(captured)));
  }

  static long entries(HashedRelation relation) {
    return relation.asReadOnlyCopy().keys().size();
  }

  /** Of the rows that the relation holds: two texts each, then any doubles. */
  static long digest(HashedRelation shared) {
    HashedRelation relation = shared.asReadOnlyCopy();
    long sum = 0;
    for (var keys = relation.keys(); keys.hasNext(); ) {
      InternalRow row = relation.getValue(keys.next());
      Object[] cells = new Object[row.numFields()];
      Arrays.setAll(cells, i -> i < 2 ? row.getUTF8String(i) : (Object) row.getDouble(i));
      sum += Digest.of(cells);
    }
    return sum;
  }

  private static JavaRDD<Row> rows(
      JavaRDD<Batch> records, int table, Attempt attempt, Position at) {
    return records.mapPartitions(
        batches -> {
          attempt.begin(at.stage);
          PointData data = attempt.data;
          String[] keys = data.keys(table);
          return Batch.scatter(
              batches,
              record -> {
                int row = Packed.row(record);
                // A null key matches nothing.
                String key = data.input.isMalformed(row) ? null : keys[row];
                return RowFactory.create(key, record);
              });
        });
  }
}
