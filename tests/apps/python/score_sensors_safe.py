# Safe: missing readings are counted by an aggregation, beside a sum of floats.
import argparse

import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as F


def load_readings(spark):
    return spark.range(0, 4000, numPartitions=4).selectExpr(
        "id", "if(id % 16 = 3, null, 60 + 25 * sin(id)) as fahrenheit"
    )


def run(spark, output):
    @F.pandas_udf("double")
    def to_celsius(fahrenheit: pd.Series) -> pd.Series:
        return (fahrenheit.fillna(60.0) - 32) / 1.8

    readings = load_readings(spark).withColumn("celsius", to_celsius("fahrenheit"))
    readings.write.parquet(output)
    summary = readings.agg(
        F.sum("celsius").alias("total"),
        F.count_if(F.isnull("fahrenheit")).alias("missing"),
    ).first()
    print(f"degree total: {summary.total}, missing readings: {summary.missing}")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser()
    arguments.add_argument("output")
    session = SparkSession.builder.master("local[2]").appName("score-sensors").getOrCreate()
    try:
        run(session, arguments.parse_args().output)
    finally:
        session.stop()
