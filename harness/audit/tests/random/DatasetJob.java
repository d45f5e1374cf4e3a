import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.udf;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.api.java.function.ForeachFunction;
import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;

/**
 * A job on Datasets. The optimizer may skip rows, so no list can say what a function will see.
 * Every step keeps the column `id` unique, and the true count is that of the distinct adds.
 */
final class DatasetJob extends Job<Dataset<Row>> {
  DatasetJob(SparkSession session, String name, SplittableRandom random, Path folder) {
    super(session, name, random, folder);
  }

  @Override
  Dataset<Row> source() {
    Dataset<Row> ids = session.range(0, random.nextInt(60, 90), 1, random.nextInt(2, 5)).toDF();
    if (pick("range", "range", "parquet").equals("range")) {
      return ids;
    }
    String path = folder.resolve(name + "-" + random.nextLong()).toString();
    ids.write().parquet(path);
    return session.read().schema(ids.schema()).parquet(path);
  }

  @Override
  Dataset<Row> function(Dataset<Row> input, Adder adder) {
    Dataset<Long> ids = input.as(Encoders.LONG());
    Column seen = udf((UDF1<Long, Long>) adder::see, DataTypes.LongType).apply(col("id"));
    switch (pick("map", "map", "filter", "mapPartitions", "udf", "udfFilter", "rddMap")) {
      case "map":
        return ids.map((MapFunction<Long, Long>) adder::see, Encoders.LONG()).toDF("id");
      case "filter":
        return ids.filter((FilterFunction<Long>) id -> adder.see(id) % 5 != 4).toDF("id");
      case "mapPartitions":
        MapPartitionsFunction<Long, Long> seeAll =
            rows -> {
              List<Long> output = new ArrayList<>();
              rows.forEachRemaining(id -> output.add(adder.see(id)));
              return output.iterator();
            };
        return ids.mapPartitions(seeAll, Encoders.LONG()).toDF("id");
      case "udf":
        return input.select(seen.as("id"));
      case "udfFilter":
        return input.filter(seen.mod(5).notEqual(4));
      default:
        return session.createDataset(ids.javaRDD().map(adder::see).rdd(), Encoders.LONG()).toDF("id");
    }
  }

  @Override
  Dataset<Row> rearrange(Dataset<Row> input) {
    switch (pick("where", "groupBy", "orderBy", "repartition", "coalesce", "limit")) {
      case "where":
        return input.where(col("id").mod(11).notEqual(2));
      case "groupBy":
        return input.groupBy("id").count().select("id");
      case "orderBy":
        return input.orderBy("id");
      case "repartition":
        return input.repartition(2);
      case "coalesce":
        return input.coalesce(1);
      default:
        return input.limit(40);
    }
  }

  @Override
  Dataset<Row> combine(Dataset<Row> left, Dataset<Row> right) {
    String how = pick("union", "union", "merge", "broadcast");
    if (how.equals("union")) {
      Column even = col("id").multiply(2);
      return left.select(even.as("id")).union(right.select(even.plus(1).as("id")));
    }
    return left.join(right.hint(how), "id");
  }

  @Override
  void cache(Dataset<Row> data) {
    data.cache();
  }

  @Override
  void readAll(Dataset<Row> data) {
    switch (pick("count", "collect", "write", "foreach")) {
      case "count":
        data.count();
        break;
      case "collect":
        data.collectAsList();
        break;
      case "write":
        Faults.disarm();
        data.write().parquet(folder.resolve(name + "-" + random.nextLong()).toString());
        break;
      default:
        Adder adder = adder(chance(40));
        data.foreach((ForeachFunction<Row>) row -> adder.see(row.getLong(0)));
    }
  }

  @Override
  void readSome(Dataset<Row> data) {
    if (pick("show", "isEmpty").equals("show")) {
      data.show(3);
    } else {
      data.isEmpty();
    }
  }

  @Override
  long trueCount() {
    return Adder.distinctAdds(name);
  }
}
