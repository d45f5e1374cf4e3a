"""The file of JSON lines to which every process of a run appends what it sees."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import time
from collections.abc import Iterator
from typing import Any

FOLDER = os.environ["CASTALLY_PROBE"]
_numbers = itertools.count()


def _append(name: str, line: str) -> None:
    # Opened each time, since a worker's daemon closes and forks as it likes.
    with open(os.path.join(FOLDER, name), "ab", buffering=0) as file:
        file.write(line.encode(errors="replace") + b"\n")


def write(event: str, **fields: Any) -> None:
    _append("events", json.dumps([time.time_ns() // 1000, {event: fields}], ensure_ascii=False))


def new_id() -> str:
    """Unique among all processes of the run."""
    return f"python-{os.getpid()}-{next(_numbers)}"


@contextlib.contextmanager
def guard() -> Iterator[None]:
    """A failure of the probe must not fail the job, nor pass for a clean run."""
    try:
        yield
    except Exception as error:  # noqa: BLE001
        _append("blind", repr(error))


def refuse(reason: str) -> None:
    _append("refused", reason)
    os._exit(3)
