# Each task appends to a file, so a task that is retried after its work writes its rows twice.
import sys
from collections import namedtuple
from pathlib import Path

from pyspark import TaskContext
from pyspark.sql import SparkSession

Invoice = namedtuple("Invoice", "number customer cents")


def as_line(invoice):
    return f"INV-{invoice.number:05},{invoice.customer},{invoice.cents}"


def export(invoices, folder):
    folder.mkdir(parents=True)

    def append_lines(partition):
        with open(folder / f"invoices-{TaskContext.get().partitionId()}.csv", "a") as file:
            file.writelines(as_line(invoice) + "\n" for invoice in partition)

    invoices.foreachPartition(append_lines)  # hazard: wrong-answer


def main(folder):
    spark = SparkSession.builder.master("local[2]").appName("export-invoices").getOrCreate()
    rows = [Invoice(n, f"c{n % 120}", 500 + n * 13 % 9000) for n in range(4000)]
    export(spark.sparkContext.parallelize(rows, 4), folder)
    spark.stop()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
