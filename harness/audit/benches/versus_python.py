"""Times `castally audit` beside a Python loop of `json.loads`: `versus_python.py CASTALLY [GB]...`.

Each log is one long application: the test log's jobs again and again, under new ids. Needs `zstd`.
Logs over 1 GB are there for the memory, and Python is spared them.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SEED = Path(__file__).resolve().parent.parent / "tests/logs/spark-4.3.zst"
IDS = re.compile(
    r'"(?:Job ID|Stage IDs?|RDD ID|Parent IDs)":\[?\d+(?:,\d+)*|"broadcast_\d+'
    r'|"ID":\d+(?=,"Name":"[a-z_]+")'
)


def write_log(path: Path, size: float) -> None:
    lines = subprocess.check_output(["zstd", "-dc", str(SEED)], text=True).splitlines(True)
    first_job = next(index for index, line in enumerate(lines) if "ListenerJobStart" in line)
    jobs = "".join(lines[first_job:-1])
    pieces = IDS.sub(lambda found: re.sub(r"\d+", "\0\\g<0>\0", found[0]), jobs).split("\0")
    ids = [int(piece) for piece in pieces[1::2]] + [0]
    with path.open("w", encoding="utf-8") as log:
        log.writelines(lines[:first_job])
        offset = 0
        while log.tell() < size:
            text = "".join(f"{piece}{old + offset}" for piece, old in zip(pieces[::2], ids))
            log.write(text.removesuffix(str(offset)))
            offset += 10_000
        log.write(lines[-1])


def time_audit(castally: str, log: Path) -> tuple[float, float]:
    """Seconds, and peak MiB as the kernel last showed them."""
    start, peak = time.perf_counter(), 0.0
    audit = subprocess.Popen([castally, "audit", str(log)], stdout=subprocess.DEVNULL)
    while audit.poll() is None:
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{audit.pid}/status").read_text())
        peak = int(found[1]) / 1024 if found else peak
        time.sleep(0.005)
    assert audit.returncode == 1, "the log has overcounts"
    return time.perf_counter() - start, peak


def time_python(log: Path) -> float:
    start = time.perf_counter()
    with log.open(encoding="utf-8") as lines:
        for line in lines:
            json.loads(line)
    return time.perf_counter() - start


def main() -> None:
    for gigabytes in map(float, sys.argv[2:] or ["1"]):
        with tempfile.TemporaryDirectory() as scratch:
            log = Path(scratch) / "log"
            write_log(log, gigabytes * 1e9)
            os.sync()
            audit, peak = sorted(time_audit(sys.argv[1], log) for _ in range(3))[1]
            print(f"{gigabytes:g} GB: audit {audit:.2f} s in {peak:.0f} MiB", flush=True)
            if gigabytes <= 1:
                python = time_python(log)
                print(f"  json.loads {python:.2f} s, {python / audit:.1f}x")


if __name__ == "__main__":
    main()
