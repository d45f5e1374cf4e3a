# Many ways to count 100 rows, in one application. Each name ends with the verdict that it should get.
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.master("local[2]").config("spark.sql.shuffle.partitions", 2).getOrCreate()
sc = spark.sparkContext


def counted(counter):
    return sc.parallelize(range(100), 2).map(lambda n: counter.add(1) or n)


def frame(counter):
    same = F.udf(lambda n: counter.add(1) or n, "long")
    return spark.range(0, 100, numPartitions=2).withColumn("same", same("id"))


union_200 = sc.accumulator(0)
rows = counted(union_200)
rows.union(rows).count()

indexed_200 = sc.accumulator(0)
counted(indexed_200).zipWithIndex().count()

coalesced_right = sc.accumulator(0)
counted(coalesced_right).coalesce(1).count()

cached_right = sc.accumulator(0)
rows = counted(cached_right).cache()
rows.first(), rows.count(), rows.sum()

reset_right = sc.accumulator(0)
rows = counted(reset_right)
rows.count()
reset_right.value = 0
rows.count()


class Counters:
    """Both of its methods carry both accumulators to the tasks."""

    def __init__(self, context):
        self.early_200 = context.accumulator(0)
        self.late_right = context.accumulator(0)

    def early(self, n):
        self.early_200.add(1)
        return n

    def late(self, n):
        self.late_right.add(1)
        return n


both = Counters(sc)
rows = sc.parallelize(range(100), 2).map(both.early)
rows.count(), rows.map(both.late).count()

sorted_frame_200 = sc.accumulator(0)
frame(sorted_frame_200).orderBy("same").collect()

cached_frame_right = sc.accumulator(0)
table = frame(cached_frame_right).cache()
table.collect(), table.where("same > 5").count()

two_frames_right = sc.accumulator(0)
column = F.udf(lambda n: two_frames_right.add(1) or n, "long")(F.col("id"))
spark.range(0, 50, numPartitions=2).select(column).collect()
spark.range(50, 100, numPartitions=2).select(column).collect()

halves_unknown = sc.accumulator(0)
table = frame(halves_unknown)
table.where("id < 50").collect(), table.where("id >= 50").collect()

batches_200 = sc.accumulator(0)


def count_batches(batches):
    for batch in batches:
        batches_200.add(len(batch))
        yield batch


table = spark.range(0, 100, numPartitions=2).mapInPandas(count_batches, "id long")
table.collect(), table.count()
