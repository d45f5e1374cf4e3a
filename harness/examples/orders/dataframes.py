"""The job of orders.toml, written with DataFrames. Prints what each accumulator should hold."""

import json
from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as f

here = Path(__file__).resolve().parent
spark = SparkSession.builder.getOrCreate()
orders = spark.read.csv(
    str(here / "orders.csv"),
    header=True,
    schema="order INT, customer STRING, country STRING, item STRING, qty INT, "
    "amount DECIMAL(10, 2), status STRING",
)
customers = spark.read.json(str(here / "customers.jsonl"), schema="id STRING, region STRING, tier STRING")
prices = spark.read.csv(
    str(here / "prices.csv"),
    header=True,
    schema="country STRING, item STRING, price DECIMAL(10, 2), limit INT",
)

joined = (
    orders.join(f.broadcast(customers), orders.customer == customers.id, "left")
    .join(f.broadcast(prices), ["country", "item"], "left")
    .cache()
)
sold = joined.where("status IN ('paid', 'shipped') AND (qty <= `limit` OR tier = 'gold')")
to_review = joined.where("status = 'refunded' OR NOT (amount < 200 OR tier = 'gold')")
revenue = sold.where("region IS NOT NULL").groupBy("region").sum("amount")

values = {
    "orders": joined.count(),
    "unknown_customer": joined.where("id IS NULL").count(),
    "unpriced": joined.where("price IS NULL").count(),
    "revenue": {row[0]: row[1] for row in revenue.collect()},
    "list_prices": sold.agg(f.sum("price")).collect()[0][0],
    "to_review": {row[0]: row[1] for row in to_review.groupBy("country").count().collect()},
}
print(json.dumps(values, default=float))
