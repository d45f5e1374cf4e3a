"""Times castally's commands on an input and on a larger one: `scaling.py CASTALLY [FILTER]...`.

Prints a Markdown table of each whole command's time, and the peak memory of its largest process.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

ONCE = "measure = { rounds = 1, warmup = 0, samples = 1 }\n"
KINDS = {
    "count": "",
    "sum": 'of = "bytes"',
    "float-sum": 'of = "bytes"',
    "stats": 'of = "bytes"',
    "histogram": 'of = "bytes", bounds = [100, 1000, 10000]',
    "list": 'of = "ip"',
    "set": 'of = "ip"',
    "count-by-key": 'of = "session"',
    "top-k": 'of = "ip"',
    "distinct": 'of = "ip"',
    "heavy-hitters": 'of = "ip"',
}


@dataclass
class Case:
    name: str
    sizes: tuple[str, str]
    # Makes the input of a size in the current folder, and returns castally's arguments.
    prepare: Callable[[str], list[str]]


def castally(arguments: list[str]) -> tuple[float, float]:
    """Seconds, and peak MiB."""
    with Path("log").open("w+", encoding="utf-8") as log:
        start = time.perf_counter()
        child = subprocess.Popen([BINARY, *arguments], stdout=log, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            log.seek(0)
            sys.exit(f"castally {' '.join(arguments)} failed:\n{log.read()[-2000:]}")
    return seconds, usage.ru_maxrss / 1024


def scenario(text: str, *options: str, command: str = "run") -> Callable[[str], list[str]]:
    def prepare(size: str) -> list[str]:
        Path("case.toml").write_text(ONCE + text.replace("SIZE", size), encoding="utf-8")
        out = [] if command == "check" else ["--out", "out"]
        return [command, "case.toml", *out, *(one.replace("SIZE", size) for one in options)]

    return prepare


def own_file(megabytes: str) -> list[str]:
    chance = random.Random(1)
    lines = "".join(
        f"10.{chance.randrange(4)}.{chance.randrange(256)}.{chance.randrange(256)},"
        f'/page/{chance.randrange(9999)},{chance.randrange(50000)},"Agent, of kind {row % 97:50}"\n'
        for row in range(100_000)
    )
    with Path("rows.csv").open("w", encoding="utf-8") as rows:
        rows.write("ip,path,bytes,agent\n")
        while rows.tell() < int(megabytes) * 1e6:
            rows.write(lines)
    os.sync()
    return scenario(
        'input.file = "rows.csv"\naccumulator = [{ name = "a", kind = "sum", of = "bytes" },'
        '{ name = "b", kind = "top-k", of = "ip" }]'
    )("")


def sweep_of(points: str) -> str:
    return (
        'input.records = 1000\naccumulator = [{ name = "a" }]\n[sweep]\n'
        f'"input.partitions" = {list(range(1, 21))}\n"seed" = {list(range(int(points) // 20))}'
    )


def stored(points: str) -> str:
    castally(scenario(sweep_of(points), "--backend", "sim")(""))
    return "out/results.json"


def runs(count: str) -> list[str]:
    results = json.loads(Path(stored("20")).read_text(encoding="utf-8"))
    for run in range(int(count)):
        Path(f"{run}.json").write_text(json.dumps({**results, "id": str(run)}), encoding="utf-8")
    return ["history", "add", "--commit", "a", *(f"{run}.json" for run in range(int(count)))]


def history(count: str) -> list[str]:
    castally(runs(count))
    return ["history", "show", "--html", "trends.html"]


def cases() -> Iterator[Case]:
    def table(settings: str) -> str:
        return f"input.records = 1000\nbroadcast = {{ {settings} }}\n"

    def broadcast(name: str, sizes: tuple[str, str], settings: str, rest: str = "") -> Case:
        return Case(f"run: {name}", sizes, scenario(table(settings) + rest))

    sized = 'size = "SIZE"'
    yield broadcast("bytes", ("1KiB", "10KiB"), f'shape = "bytes", {sized}')
    yield broadcast("bytes", ("300MiB", "3GiB"), f'shape = "bytes", {sized}')
    for shape in ["map", "records", "floats"]:
        for serializer in ["bincode", "postcard", "json", "rkyv"]:
            settings = f'shape = "{shape}", serializer = "{serializer}", {sized}'
            yield broadcast(f"{shape}, {serializer}", ("10MiB", "100MiB"), settings)
    for codec in ["lz4", "zstd"]:
        yield broadcast(f"map, {codec}", ("10MiB", "100MiB"), f'compression = "{codec}", {sized}')
    for strategy in ["pipeline", "torrent", "direct"]:
        flat = f'shape = "bytes", strategy = "{strategy}"'
        blocks = f'{flat}, size = "256MiB", block_size = "SIZE"'
        yield broadcast(f"256 MiB by {strategy}, block size", ("64MiB", "4KiB"), blocks)
        many = (f'{flat}, size = "16MiB"', "cluster.executors = SIZE")
        yield broadcast(f"16 MiB by {strategy}, executors", ("6", "64"), *many)
    millions = ("1000000", "10000000")
    for kind, settings in KINDS.items():
        one = ", ".join(filter(None, ['name = "a"', f'kind = "{kind}"', settings]))
        text = f"input.records = SIZE\naccumulator = [{{ {one} }}]"
        yield Case(f"run: {kind}, records", millions, scenario(text))
    counted = 'accumulator = [{ name = "a" }]\n'
    for lookup in ["broadcast", "shuffle-join"]:
        text = f'{counted}input.records = SIZE\nbroadcast = {{}}\njob.lookup = "{lookup}"'
        yield Case(f"run: lookup by {lookup}, records", millions, scenario(text))
    shuffle = f'{counted}job.steps = ["shuffle", "add"]\n'
    yield Case("run: shuffle, records", millions, scenario(shuffle + "input.records = SIZE"))
    yield Case("run: shuffle, partitions", ("100", "1000"), scenario(shuffle + "input.partitions = SIZE"))
    yield Case("run: partitions", ("10000", "100000"), scenario(counted + "input.partitions = SIZE"))
    yield Case("run: CSV, MB", ("100", "1000"), own_file)
    huge = table('shape = "bytes", size = "1GiB", block_size = "4MiB"') + "cluster.executors = SIZE"
    yield Case("sim: 1 GiB, executors", ("1000", "10000"), scenario(huge, "--backend", "sim"))
    points = ("200", "2000")
    yield Case("sim: points", points, lambda n: scenario(sweep_of(n), "--backend", "sim")(""))
    yield Case("check: points", points, lambda n: scenario(sweep_of(n), command="check")(""))
    yield Case("report: points", points, lambda n: ["report", stored(n), "--format", "html"])
    yield Case("compare: points", points, lambda n: ["compare", *[stored(n)] * 2])
    yield Case("history add: runs", ("100", "1000"), runs)
    yield Case("history show: runs", ("100", "1000"), history)
    yield Case("chaos: trials", ("1000", "10000"), scenario(shuffle, "--trials", "SIZE", command="chaos"))


def measure(case: Case, size: str) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        return castally(case.prepare(size))


def main() -> None:
    print("| Command | Inputs | Seconds | Growth | Peak MiB |\n|---|--:|--:|--:|--:|")
    for case in cases():
        if not sys.argv[2:] or any(word in case.name for word in sys.argv[2:]):
            (short, light), (long, heavy) = (measure(case, size) for size in case.sizes)
            cells = f"{short:.2f}, {long:.2f} | {long / short:.1f}x | {light:.0f}, {heavy:.0f}"
            print(f"| {case.name} | {', '.join(case.sizes)} | {cells} |", flush=True)


if __name__ == "__main__":
    BINARY = Path(sys.argv[1]).resolve()
    main()
