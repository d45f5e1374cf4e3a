"""Has Spark write the Parquet folder beside this file: `python3 make.py`, with pyspark installed."""

from pathlib import Path

from pyspark.sql import SparkSession

ROWS = """
SELECT ip, country, int(ms) AS ms, CAST(price AS DECIMAL(24, 2)) AS price,
       date(day) AS day, timestamp(day) AS seen, ms > 10 AS slow,
       named_struct('city', city, 'latitude', double(price) / 8) AS geo, array(ip) AS tags
FROM VALUES ('10.0.0.1', 'NZ', 12, '1.50', '2024-02-29', 'Ōtaki'),
            ('10.0.0.2', 'NZ', NULL, '-20.25', '1969-12-31', NULL),
            ('10.0.0.3', 'a/b', 7, '3.00', '2030-01-01', 'Lyon, Rhône'),
            ('10.0.0.4', NULL, 0, NULL, NULL, '')
     AS given(ip, country, ms, price, day, city)
"""

spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .config("spark.sql.session.timeZone", "UTC")
    .getOrCreate()
)
rows = spark.sql(ROWS).coalesce(1)
rows.write.mode("overwrite").partitionBy("country").parquet(str(Path(__file__).with_name("visits")))
