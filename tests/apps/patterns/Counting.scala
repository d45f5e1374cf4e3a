// Many ways to count 100 rows, in one application. Each name ends with the verdict that it should get.
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.functions.{broadcast, udf}
import org.apache.spark.util.LongAccumulator

object Counting {
  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().master("local[2]").config("spark.sql.shuffle.partitions", 2).getOrCreate()
    import spark.implicits._
    val sc = spark.sparkContext
    def rows = spark.range(0, 100, 1, 2).as[Long]
    def counted(counter: LongAccumulator) = sc.parallelize(1 to 100, 2).map { n => counter.add(1); n }
    def same(counter: LongAccumulator) = udf { (n: Long) => counter.add(1); n }

    val zipped = counted(sc.longAccumulator("zipped_200"))
    zipped.zip(zipped).count()

    val keyed = counted(sc.longAccumulator("two_shuffles_200")).map(n => (n % 3, n))
    keyed.reduceByKey(_ + _).join(keyed.groupByKey()).count()

    val reused = counted(sc.longAccumulator("shuffle_reused_right")).repartition(2)
    reused.count()
    reused.count()

    val acted = sc.longAccumulator("foreach_right")
    Seq(1 to 50, 51 to 100).foreach(half => sc.parallelize(half, 2).foreach(_ => acted.add(1)))

    val typed = sc.longAccumulator("typed_map_200")
    val mapped = rows.map { n => typed.add(1); n }
    mapped.collect()
    mapped.reduce(_ + _)

    val whole = sc.longAccumulator("partitions_200")
    val partitions = rows.mapPartitions(_.map { n => whole.add(1); n })
    partitions.collect()
    partitions.count()

    val local = (1L to 100L).toDF("id").select(same(sc.longAccumulator("local_rows_200"))($"id"))
    local.collect()
    local.toDF("other").collect()

    val columns = same(sc.longAccumulator("two_columns_right"))
    spark.range(0, 50, 1, 2).select(columns($"id"), columns($"id" + 50)).collect()

    val filtered = rows.select(same(sc.longAccumulator("filtered_any"))($"id").as("same"))
    filtered.where($"same" >= 0).join(broadcast(spark.range(10)), $"same" === $"id", "left").collect()

    val large = sc.longAccumulator("wrapped_wrong")
    sc.parallelize(1 to 2, 2).foreach(_ => large.add(Long.MaxValue))
    spark.stop()
  }
}
