# The merge overwrites counts instead of adding them, so the task that finishes last wins.
from collections import Counter

from pyspark import AccumulatorParam, SparkContext


class CountsParam(AccumulatorParam):
    def zero(self, value):
        return {}

    def addInPlace(self, counts, more):
        counts.update(more)
        return counts


def status_of(parcel):
    if parcel % 97 == 0:
        return "lost"
    return "late" if parcel % 7 == 0 and parcel > 1500 else "delivered"


sc = SparkContext(master="local[2]", appName="status-counts")
by_status = sc.accumulator({}, CountsParam())  # hazard: broken-merge


def tally(statuses):
    by_status.add(dict(Counter(statuses)))


sc.parallelize(range(4000), 4).map(status_of).foreachPartition(tally)
print(sorted(by_status.value.items()), "total:", sum(by_status.value.values()))
sc.stop()
