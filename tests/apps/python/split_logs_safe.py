# Safe: both branches add each malformed line, but to a set, where a repeat changes nothing.
import re

from pyspark import AccumulatorParam, SparkConf, SparkContext

REQUEST = re.compile(r"(?P<id>\d+) GET \S+ (?P<status>\d{3}) (?P<millis>\d+)ms")


def sample_line(n):
    if n % 40 == 7:
        return f"{n} <truncated>"
    return f"{n} GET /p/{n % 90} {500 if n % 25 == 0 else 200} {n * 37 % 1200}ms"


class SetParam(AccumulatorParam):
    def zero(self, value):
        return set()

    def addInPlace(self, lines, more):
        lines |= more
        return lines


class LogParser:
    def __init__(self, sc):
        self.malformed = sc.accumulator(set(), SetParam())

    def parse(self, line):
        match = REQUEST.fullmatch(line)
        if match is None:
            self.malformed += {line}
            return []
        return [(int(match["status"]), int(match["millis"]))]


def main():
    conf = SparkConf().setMaster("local[2]").setAppName("split-logs")
    with SparkContext(conf=conf) as sc:
        parser = LogParser(sc)
        requests = sc.range(4000, numSlices=4).map(sample_line).flatMap(parser.parse)
        failed = requests.filter(lambda request: request[0] >= 500)
        slow = requests.filter(lambda request: request[1] > 1000)
        print("failed:", failed.count(), "slow:", slow.count())
        print("malformed:", len(parser.malformed.value))


if __name__ == "__main__":
    main()
