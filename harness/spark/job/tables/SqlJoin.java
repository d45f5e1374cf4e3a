package castally;

import java.util.ArrayDeque;
import java.util.Deque;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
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

  /** {@code fields} is the schema of the table's rows, as DDL, starting with {@code key}. */
  SqlJoin(
      JavaRDD<Batch> records,
      JavaRDD<Object[]> table,
      String fields,
      Attempt attempt,
      Position at) {
    this.attempt = attempt;
    position = at;
    SparkSession session = SparkSession.builder().getOrCreate();
    Dataset<Row> left =
        session.createDataFrame(
            rows(records, attempt, at), StructType.fromDDL("wanted STRING, record BIGINT"));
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

  private static JavaRDD<Row> rows(JavaRDD<Batch> records, Attempt attempt, Position at) {
    return records.mapPartitions(
        batches -> {
          attempt.begin(at.stage);
          PointData data = attempt.data;
          return Batch.scatter(
              batches,
              record -> {
                int row = Packed.row(record);
                // A null key matches nothing.
                String key = data.input.isMalformed(row) ? null : data.keys[row];
                return RowFactory.create(key, record);
              });
        });
  }
}
