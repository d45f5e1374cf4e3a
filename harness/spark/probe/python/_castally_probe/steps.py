"""PySpark fuses an RDD's functions into one, so each is marked as a step of its own."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from types import ModuleType
from typing import Any

from . import calls, events, worker


class Pickling(threading.local):
    """The accumulators and broadcasts that the function being pickled refers to."""

    accumulators: set[str] | None = None
    broadcasts: set[int] | None = None


pickling = Pickling()


class Step:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.id = events.new_id()
        self.accumulators: set[str] | None = None

    def __call__(self, *arguments: Any) -> Any:
        return self.function(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.accumulators is None:
            self.inspect()
        if not self.accumulators:
            return worker.unwatched, (self.function,)
        return worker.Step, (self.function, self.id, self.accumulators)

    def inspect(self) -> None:
        accumulators: set[str] = set()
        broadcasts: set[int] = set()
        pickling.accumulators, pickling.broadcasts = accumulators, broadcasts
        try:
            size = len(worker.pickle(self.function))
        finally:
            pickling.accumulators = pickling.broadcasts = None
        self.accumulators = accumulators
        events.write("function", step=self.id, bytes=size, broadcasts=list(broadcasts))


def patch(module: ModuleType) -> None:
    if not hasattr(module, "PipelinedRDD"):
        return
    pipelined = module.PipelinedRDD
    if hasattr(pipelined, "_castally_step"):
        return
    usual_init, usual_jrdd = pipelined.__init__, pipelined._jrdd.fget
    pipelined._castally_step = None

    @functools.wraps(usual_init)
    def init(rdd: Any, prev: Any, func: Any, *arguments: Any, **options: Any) -> None:
        step = Step(func)
        usual_init(rdd, prev, step, *arguments, **options)
        rdd._castally_step = step.id
        call = calls.caller()
        events.write(
            "step",
            id=step.id,
            operation=call.operation if call else "mapPartitions",
            location=call.location if call else None,
            parent=None if rdd.func is step else prev._castally_step,
        )

    def jrdd(rdd: Any) -> Any:
        is_new = not rdd._jrdd_val
        made = usual_jrdd(rdd)
        if is_new:
            events.write(
                "python_rdd", context=context_of(rdd.ctx), rdd=made.id(), step=rdd._castally_step
            )
        return made

    pipelined.__init__, pipelined._jrdd = init, property(jrdd)


def context_of(context: Any) -> int:
    """The number that the probe's other half gave a SparkContext."""
    if not hasattr(context, "_castally_number"):
        context._castally_number = context._jvm.castally.probe.Contexts.current
    return int(context._castally_number)
