"""Revenue by country. Its count of bad lines is right until a task fails or a block is lost."""

import sys

from pyspark import SparkContext

sc = SparkContext("local[2]", "orders")
bad_lines = sc.accumulator(0)
countries = sc.broadcast({store: ("DE", "FR", "JP", "US")[store % 4] for store in range(50)})


def parse(line: str) -> list[tuple[str, int]]:
    try:
        _order, store, cents = line.split(",")
        return [(countries.value[int(store)], int(cents))]
    except ValueError:
        bad_lines.add(1)
        return []


# Stands in for sc.textFile(...). One line in 20 has no amount.
lines = sc.parallelize([f"{n},{n % 50},{n * 37 % 9000 if n % 20 else ''}" for n in range(4000)], 4)
orders = lines.flatMap(parse).cache()
print("orders:", orders.count())

revenue = orders.reduceByKey(lambda a, b: a + b, 2).map(lambda row: f"{row[0]},{row[1]}")
if len(sys.argv) > 1:
    revenue.saveAsTextFile(sys.argv[1])
else:
    print("revenue:", sorted(revenue.collect()))
print("bad lines:", bad_lines.value)
sc.stop()
