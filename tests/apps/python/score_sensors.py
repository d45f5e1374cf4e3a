# The write and the total each run the pandas UDF, so missing readings are counted twice.
import argparse

import pandas as pd
from pyspark.sql import SparkSession
from pyspark.sql import functions as F


def load_readings(spark):
    return spark.range(0, 4000, numPartitions=4).selectExpr(
        "id", "if(id % 16 = 3, null, 60 + 25 * sin(id)) as fahrenheit"
    )


def run(spark, output):
    missing = spark.sparkContext.accumulator(0)

    @F.pandas_udf("double")
    def to_celsius(fahrenheit: pd.Series) -> pd.Series:
        missing.add(int(fahrenheit.isna().sum()))  # hazard: overcount
        return (fahrenheit.fillna(60.0) - 32) / 1.8

    readings = load_readings(spark).withColumn("celsius", to_celsius("fahrenheit"))
    readings.write.parquet(output)
    summary = readings.agg(F.sum("celsius").alias("total")).first()
    print(f"degree total: {summary.total}, missing readings: {missing.value}")


if __name__ == "__main__":
    arguments = argparse.ArgumentParser()
    arguments.add_argument("output")
    session = SparkSession.builder.master("local[2]").appName("score-sensors").getOrCreate()
    try:
        run(session, arguments.parse_args().output)
    finally:
        session.stop()
