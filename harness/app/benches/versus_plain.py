"""Times applications under castally beside their plain commands, and prints Markdown tables.

Usage: versus_plain.py CASTALLY [overhead] [search] [random]
"""

from __future__ import annotations

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import pyspark

REPOSITORY = Path(__file__).resolve().parents[3]
SPARK = Path(pyspark.__file__).parent
ORDERS = ["python3", str(REPOSITORY / "scenarios/apps/orders.py")]
SEARCHED = [
    ORDERS,
    ["python3", str(REPOSITORY / "tests/apps/python/spread_events_safe.py")],
    ["python3", str(REPOSITORY / "tests/apps/python/clean_prices_safe.py")],
]
KINDS = ["task_failure_after", "straggler", "cache_eviction", "shuffle_loss", "executor_kill"]

# Each parses a line and adds for every record, for about a minute on two cores.
PYTHON_JOB = """
from pyspark import SparkContext
sc = SparkContext("local[2]")
total = sc.accumulator(0)
def parse(n):
    fields = f"{n},{n % 50},{n * 37 % 9000}".split(",")
    total.add(1)
    return int(fields[2])
sc.range(0, 150_000_000, numSlices=8).map(parse).sum()
"""
JAVA_JOB = """
import org.apache.spark.api.java.JavaSparkContext;
public class Job {
  public static void main(String[] args) {
    var sc = new JavaSparkContext("local[2]", "job");
    var total = sc.sc().longAccumulator();
    sc.sc().range(0, 1_200_000_000L, 1, 8).toJavaRDD().map(boxed -> {
      long n = (Long) boxed;
      String[] fields = (n + "," + n % 50 + "," + n * 37 % 9000).split(",");
      total.add(1);
      return Long.parseLong(fields[2]);
    }).reduce(Long::sum);
    sc.stop();
  }
}
"""


def timed(command: list[str], folder: str) -> tuple[float, str]:
    start = time.perf_counter()
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if ran.returncode not in (0, 1) or (ran.returncode and "--json" not in command):
        sys.exit(f"{command} failed:\n{ran.stderr}")
    return time.perf_counter() - start, ran.stdout


def under(castally: str, options: list[str], command: list[str], folder: str) -> tuple[float, Any]:
    seconds, printed = timed([castally, *options, "--json", "--out", "out", "--", *command], folder)
    return seconds, json.loads(printed)


def overhead(castally: str, folder: str) -> None:
    Path(folder, "job.py").write_text(PYTHON_JOB)
    Path(folder, "Job.java").write_text(JAVA_JOB)
    timed(["javac", "-proc:none", "-cp", f"{SPARK}/jars/*", "-d", "classes", "Job.java"], folder)
    timed(["jar", "cf", "job.jar", "-C", "classes", "."], folder)
    submit = [f"{SPARK}/bin/spark-submit", "--class", "Job", "job.jar"]
    print("| Job | Plain | `castally run` | Added |\n|---|--:|--:|--:|")
    for name, command in (("PySpark", ["python3", "job.py"]), ("Java", submit)):
        plain, probed = timed(command, folder)[0], under(castally, ["run"], command, folder)[0]
        print(
            f"| {name} | {plain:.1f} s | {probed:.1f} s | {probed / plain - 1:+.0%} |", flush=True
        )


def search(castally: str, folder: str) -> None:
    print("| Job | Plain | Search | Ratio | Runs | Findings |\n|---|--:|--:|--:|--:|--:|")
    for number, command in enumerate(SEARCHED):
        plain = statistics.mean(
            timed([*command, f"plain-{number}-{n}"], folder)[0] for n in range(2)
        )
        seconds, found = under(castally, ["chaos"], [*command, "{out}"], folder)
        figures = f"{plain:.1f} s | {seconds:.1f} s | {seconds / plain:.1f}x | {found['trials']}"
        print(f"| {Path(command[1]).name} | {figures} | {len(found['findings'])} |", flush=True)


def by_chance(castally: str, folder: str) -> None:
    """Each task has a 2% chance of each kind of fault, which is about one fault in a run."""
    wanted = {
        finding["symptom"] for finding in under(castally, ["chaos"], ORDERS, folder)[1]["findings"]
    }
    rates = [word for kind in KINDS for word in ("--set", f"faults.{kind}=0.02")]
    seeds = random.Random(1)
    for _ in range(3):
        seen: set[str] = set()
        runs = 0
        while not wanted <= seen:
            options = ["run", *rates, "--seed", str(seeds.getrandbits(31))]
            point = under(castally, options, ORDERS, folder)[1]["points"][0]
            seen.update(finding["symptom"] for finding in point["findings"])
            runs += 1
        print(f"Random faults showed {sorted(wanted)} after {runs} runs", flush=True)


def main() -> None:
    castally = str(Path(sys.argv[1]).resolve())
    parts = {"overhead": overhead, "search": search, "random": by_chance}
    with tempfile.TemporaryDirectory() as folder:
        # The probe is compiled on first use, which is no part of any figure.
        under(castally, ["run"], ORDERS, folder)
        for name in sys.argv[2:] or parts:
            parts[name](castally, folder)


if __name__ == "__main__":
    main()
