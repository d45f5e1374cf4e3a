"""Where the driver makes each broadcast, and whether a worker's copy changes."""

from __future__ import annotations

import functools
import sys
import time
import zlib
from types import ModuleType
from typing import Any

from . import calls, events, steps, worker


def _digest(path: str) -> int:
    """The JVM's own checksums differ for equal values, since it sends more than the pickle."""
    digest = 0
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            digest = zlib.crc32(block, digest)
    return digest


def patch(module: ModuleType) -> None:
    broadcast = module.Broadcast
    if hasattr(broadcast, "_castally_next_check"):
        return
    broadcast._castally_next_check = 0.0
    usual_init, usual_reduce = broadcast.__init__, broadcast.__reduce__
    usual_from_id = module._from_id

    @functools.wraps(usual_init)
    def init(self: Any, sc: Any = None, *arguments: Any, **options: Any) -> None:
        start = time.perf_counter()
        usual_init(self, sc, *arguments, **options)
        if sc is not None:
            seconds, call = time.perf_counter() - start, calls.caller()
            events.write(
                "python_broadcast",
                context=steps.context_of(sc),
                id=self._jbroadcast.id(),
                name=call.variable() if call else None,
                location=call.location if call else None,
                seconds=seconds,
                digest=_digest(self._path),
                is_closure=sys._getframe(2).f_code.co_name == "_prepare_for_python_RDD",
            )

    def reduce(self: Any) -> Any:
        from_id, arguments = usual_reduce(self)
        if steps.pickling.broadcasts is not None:
            steps.pickling.broadcasts.add(arguments[0])
        return from_id, arguments

    @functools.wraps(usual_from_id)
    def from_id(number: int) -> Any:
        worker.task.broadcasts[number] = usual_from_id(number)
        return worker.task.broadcasts[number]

    broadcast.__init__, broadcast.__reduce__ = init, reduce
    module._from_id = from_id  # type: ignore[attr-defined]
