# Safe: Spark's own writer commits one attempt of each task and discards the others.
import sys
from collections import namedtuple
from pathlib import Path

from pyspark.sql import SparkSession

Invoice = namedtuple("Invoice", "number customer cents")


def as_line(invoice):
    return f"INV-{invoice.number:05},{invoice.customer},{invoice.cents}"


def export(invoices, folder):
    invoices.map(as_line).saveAsTextFile(str(folder))


def main(folder):
    spark = SparkSession.builder.master("local[2]").appName("export-invoices").getOrCreate()
    rows = [Invoice(n, f"c{n % 120}", 500 + n * 13 % 9000) for n in range(4000)]
    export(spark.sparkContext.parallelize(rows, 4), folder)
    spark.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
