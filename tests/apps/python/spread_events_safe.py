# Safe: the key comes from the row, and only the row ids and load times differ from run to run.
import json
import sys
import time
import uuid

from pyspark import SparkContext

BUCKETS = 4


def make_event(n):
    return {"event": n, "tenant": "big" if n % 10 else f"small-{n % 70}"}


def bucket_of(event):
    return event["event"] % BUCKETS


def to_record(event):
    return json.dumps({**event, "row_id": str(uuid.uuid4()), "loaded_at": time.time()})


sc = SparkContext("local[2]", "spread-events")
events = sc.parallelize(range(4000), 4).map(make_event)

# One tenant has most of the events, so the tenant is no good as a key.
keyed = events.keyBy(bucket_of)
spread = keyed.partitionBy(BUCKETS)
spread.values().map(to_record).saveAsTextFile(sys.argv[1])
sc.stop()
