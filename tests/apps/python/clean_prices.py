# The optimizer copies the UDF into the filter on its result, so one action runs it twice on a row.
import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = SparkSession.builder.master("local[2]").appName("clean-prices").getOrCreate()
repaired = spark.sparkContext.accumulator(0)


def parse_price(text):
    if "," in text:
        repaired.add(1)  # hazard: overcount
        text = text.replace(",", ".")
    try:
        return float(text)
    except ValueError:
        return None


price_of = F.udf(parse_price, "double")

listings = spark.range(0, 4000, numPartitions=4).withColumn(
    "raw_price",
    F.when(F.col("id") % 50 == 1, "call us")
    .when(F.col("id") % 10 == 0, F.format_string("%d,50", F.col("id") % 300))
    .otherwise(F.format_string("%d.99", F.col("id") % 300)),
)

(
    listings.withColumn("price", price_of("raw_price"))
    .where(F.col("price").isNotNull())
    .drop("raw_price")
    .write.csv(sys.argv[1], header=True)
)

print(f"repaired prices: {repaired.value}")
spark.stop()
