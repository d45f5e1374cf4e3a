"""The user's accumulators on the driver: where each is made, and its values."""

from __future__ import annotations

import atexit
import functools
import sys
from types import ModuleType
from typing import Any

from . import calls, events, steps, values, worker

_live: list[Any] = []


class Receipts:
    """Stands in the driver's registry, and so learns which workers' updates arrive."""

    def __add__(self, receipt: str) -> Receipts:
        events.write("received", receipt=receipt)
        return self


def patch(module: ModuleType) -> None:
    accumulator = module.Accumulator
    usual_init, usual_reduce = accumulator.__init__, accumulator.__reduce__
    usual_value = accumulator.value
    registry = module._accumulatorRegistry = worker.Registry()  # type: ignore[attr-defined]
    accumulator._castally_id = None

    @functools.wraps(usual_init)
    def init(self: Any, *arguments: Any, **options: Any) -> None:
        usual_init(self, *arguments, **options)
        maker = sys._getframe(1)
        asker = maker.f_back.f_globals.get("__name__", "") if maker.f_back else ""
        if maker.f_code.co_name == "accumulator" and not asker.startswith("pyspark."):
            registry.setdefault(worker.RECEIPTS, Receipts())
            with events.guard():
                _register(self, type(self.accum_param) is not module.AddingAccumulatorParam)

    def reduce(self: Any) -> Any:
        open_usual, arguments = usual_reduce(self)
        if self._castally_id is None:
            return open_usual, arguments
        if steps.pickling.accumulators is not None:
            steps.pickling.accumulators.add(self._castally_id)
        return worker.open_accumulator, (self._castally_id, open_usual, arguments)

    def set_value(self: Any, value: Any) -> None:
        if self._castally_id is not None:
            _read(self)
        usual_value.fset(self, value)

    accumulator.__init__, accumulator.__reduce__ = init, reduce
    accumulator.value = property(usual_value.fget, set_value)


def _register(accumulator: Any, is_custom: bool) -> None:
    accumulator._castally_id = events.new_id()
    if not _live:
        atexit.register(_read_all)
    _live.append(accumulator)
    call = calls.caller()
    kind = type(accumulator.accum_param if is_custom else accumulator._value)
    events.write(
        "accumulator",
        id=accumulator._castally_id,
        name=call.variable() if call else None,
        location=call.location if call else None,
        is_custom=is_custom,
        initial=values.snapshot(accumulator._value),
        interpreter=sys.executable,
        path=sys.path,
        **{"class": kind.__name__},
    )
    if is_custom:
        saved = (accumulator.accum_param, accumulator._value)
        worker.save(accumulator._castally_id, "accumulator.pickle", saved)


def _read_all() -> None:
    for accumulator in _live:
        _read(accumulator)


def _read(accumulator: Any) -> None:
    with events.guard():
        value = values.snapshot(accumulator._value)
        events.write("value", accumulator=accumulator._castally_id, value=value)
