# The catalogue never changes, yet every micro-batch broadcasts it again.
import tempfile
from pathlib import Path

from pyspark.sql import SparkSession

CATALOGUE = {f"sku-{n:06}": 100 + n * 7919 % 5000 for n in range(60_000)}


class Revenue:
    def __init__(self, sc):
        self.sc = sc
        self.by_batch = {}

    def process(self, batch, batch_id):
        prices = self.sc.broadcast(CATALOGUE)  # hazard: broadcast-repeated
        self.by_batch[batch_id] = batch.rdd.map(lambda sale: prices.value[sale.value]).sum()
        prices.destroy()


def drop_sales_files(inbox):
    inbox.mkdir()
    for hour in range(5):
        skus = (f"sku-{(hour * 800 + n) * 13:06}" for n in range(800))
        (inbox / f"sales-{hour}.txt").write_text("\n".join(skus))


spark = SparkSession.builder.master("local[2]").appName("enrich-stream").getOrCreate()
revenue = Revenue(spark.sparkContext)

with tempfile.TemporaryDirectory() as work:
    drop_sales_files(Path(work, "inbox"))
    sales = spark.readStream.option("maxFilesPerTrigger", 1).text(f"{work}/inbox")
    query = (
        sales.writeStream.foreachBatch(revenue.process)
        .option("checkpointLocation", f"{work}/checkpoint")
        .trigger(availableNow=True)
        .start()
    )
    query.awaitTermination()

print(len(revenue.by_batch), "batches, revenue in cents:", sum(revenue.by_batch.values()))
spark.stop()
