# Safe: the merge adds the counts, and the adds are made in foreachPartition.
from collections import Counter

from pyspark import AccumulatorParam, SparkContext


class CountsParam(AccumulatorParam):
    def zero(self, value):
        return {}

    def addInPlace(self, counts, more):
        for status, count in more.items():
            counts[status] = counts.get(status, 0) + count
        return counts


def status_of(parcel):
    if parcel % 97 == 0:
        return "lost"
    return "late" if parcel % 7 == 0 and parcel > 1500 else "delivered"


sc = SparkContext(master="local[2]", appName="status-counts")
by_status = sc.accumulator({}, CountsParam())


def tally(statuses):
    by_status.add(dict(Counter(statuses)))


sc.parallelize(range(4000), 4).map(status_of).foreachPartition(tally)
print(sorted(by_status.value.items()), "total:", sum(by_status.value.values()))
sc.stop()
