"""Writes one random table in each format, with pyarrow and with Spark, into the current folder.

Prints the counts and sums that each writer finds when it reads its own file back, how many rows
Spark's joins match, and how Spark casts each key to text.
"""

import datetime
import json
import os
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from pyspark.sql import SparkSession
from pyspark.sql import functions as f

KEYS = ["id", "text", "price", "day", "moment", "ratio"]
MIDDLE = 2**62 + 1
draw = random.Random(int(os.environ.get("SEED", "1")))


def text():
    # Spark's CSV writer trims values, so spaces stay inside.
    return "<" + "".join(draw.choices(['"', "\\", ",", ";", " ", "'", "é", "猫", "a", "\n"], k=4)) + ">"


def moment():
    millis = draw.choice([0, 120, 999]) + 1000 * draw.randrange(-(10**8), 4 * 10**9)
    return datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc) + datetime.timedelta(milliseconds=millis)


COLUMNS = {
    "id": (pa.int64(), lambda: MIDDLE + draw.randrange(-40, 40)),
    "text": (pa.string(), text),
    "price": (pa.decimal128(20, 4), lambda: Decimal(draw.randrange(-500, 5000)) / draw.choice([1, 10, 100])),
    "day": (pa.date32(), lambda: datetime.date(1969, 12, 1) + datetime.timedelta(draw.randrange(25000))),
    "moment": (pa.timestamp("us", "UTC"), moment),
    "ratio": (pa.float64(), lambda: draw.randrange(-99, 99) * 10.0 ** draw.randrange(-6, 10)),
    "amount": (pa.int64(), lambda: draw.randrange(2**53)),
}
pools = {name: [make() for _ in range(40)] + [None] * 4 for name, (_, make) in COLUMNS.items()}
table = pa.table({name: pa.array(draw.choices(pools[name], k=300), kind) for name, (kind, _) in COLUMNS.items()})


def by_pyarrow(rows):
    texts = rows.filter(pc.is_valid(rows["text"]))
    days = rows.filter(pc.and_(pc.is_valid(rows["day"]), pc.is_valid(rows["price"])))
    sums = days.group_by("day").aggregate([("price", "sum")]).to_pylist()
    return {
        "rows": rows.num_rows,
        "amounts": pc.sum(rows["amount"]).as_py(),
        "prices": pc.sum(rows["price"]).as_py(),
        "greatest": pc.max(rows["id"]).as_py(),
        "upper": pc.sum(pc.greater(rows["id"], MIDDLE)).as_py(),
        "texts": {it["values"]: it["counts"] for it in pc.value_counts(texts["text"]).to_pylist()},
        "by_day": {str(it["day"]): it["price_sum"] for it in sums},
    }


def by_spark(rows):
    totals = [f.count("*"), f.sum("amount"), f.sum("price"), f.max("id"), f.count_if(f.col("id") > MIDDLE)]
    days = rows.dropna(subset=["day", "price"]).groupBy("day").sum("price").collect()
    return dict(
        zip(["rows", "amounts", "prices", "greatest", "upper"], rows.agg(*totals).first()),
        texts=dict(rows.dropna(subset="text").groupBy("text").count().collect()),
        by_day={str(day): total for day, total in days},
    )


pa.parquet.write_table(table, "arrow.parquet", row_group_size=64)
pa.csv.write_csv(table, "arrow.csv")
with open("arrow.jsonl", "w") as lines:
    lines.writelines(json.dumps(row, default=str) + "\n" for row in table.to_pylist())
read_csv = pa.csv.read_csv(
    "arrow.csv",
    parse_options=pa.csv.ParseOptions(newlines_in_values=True),
    convert_options=pa.csv.ConvertOptions(column_types=table.schema, strings_can_be_null=True),
)
files = {
    "arrow.parquet": by_pyarrow(pa.parquet.read_table("arrow.parquet")),
    "arrow.csv": by_pyarrow(read_csv),
    # pyarrow writes no JSON, so Python wrote its rows.
    "arrow.jsonl": by_pyarrow(table),
}

spark = SparkSession.builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
rows = spark.read.parquet("arrow.parquet").repartition(2).cache()
for form, options in [("csv", {"header": True}), ("json", {}), ("parquet", {})]:
    rows.write.format(form).options(**options).save(f"spark-{form}")
    reader = spark.read.format(form).options(**options, multiLine=form == "csv").schema(rows.schema)
    files[f"spark-{form}"] = by_spark(reader.load(f"spark-{form}"))

matches = []
for key in KEYS:
    known = pc.unique(table[key].drop_null())[::2]
    pa.parquet.write_table(pa.table({key: known}), f"{key}.parquet")
    matches.append(rows.join(spark.read.parquet(f"{key}.parquet"), key).count())
casts = rows.agg(*(f.collect_set(f.col(key).cast("string")) for key in KEYS)).first()

said = {"files": files, "hits": dict(zip(KEYS, matches)), "casts": dict(zip(KEYS, map(sorted, casts)))}
print(json.dumps(said, default=float))
