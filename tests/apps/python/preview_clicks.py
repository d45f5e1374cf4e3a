# take() runs the counting map on the first rows, and the real action then counts them again.
from pyspark import SparkContext

sc = SparkContext("local[2]", "preview-clicks")
clicks_read = sc.accumulator(0)


def to_click(line):
    clicks_read.add(1)  # hazard: overcount
    user, page = line.split("\t")
    return {"user": int(user), "page": page}


web = sc.parallelize([f"{n % 311}\t/item/{n % 47}" for n in range(3000)], 4)
mobile = sc.parallelize([f"{n % 97}\t/app/{n % 13}" for n in range(1000)], 2)

for source, lines in (("web", web), ("mobile", mobile)):
    clicks = lines.map(to_click)
    print(source, "starts with", clicks.take(3))
    print(source, "highest user:", clicks.map(lambda click: click["user"]).max())

print("clicks read:", clicks_read.value)
sc.stop()
