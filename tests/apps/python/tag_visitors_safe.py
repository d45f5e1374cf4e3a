# Safe: the table is broadcast once in each of two contexts, which cannot share a broadcast.
import hashlib

from pyspark import SparkContext


def visitor_id(n):
    return hashlib.sha256(str(n).encode()).hexdigest()


def report(day, segments):
    sc = SparkContext("local[2]", f"tag-visitors-{day}")
    lookup = sc.broadcast(segments)
    visits = sc.range(day * 3000, (day + 1) * 3000, numSlices=4).map(lambda n: visitor_id(n * 11))
    tagged = visits.map(lambda visitor: lookup.value.get(visitor, "new"))
    print(f"day {day}:", sorted(tagged.countByValue().items()))
    print(f"day {day}: returning", tagged.filter(lambda segment: segment != "new").count())
    sc.stop()


if __name__ == "__main__":
    known = {visitor_id(n): ("casual", "regular", "loyal")[n % 3] for n in range(60_000)}
    # Each day has its own context, so that it is its own application in the history server.
    for day in (0, 1):
        report(day, known)
