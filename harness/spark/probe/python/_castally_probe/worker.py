"""What a worker evaluates and adds in one run of a task's functions."""

from __future__ import annotations

import collections
import contextlib
import importlib
import itertools
import os
import time
import types
from collections.abc import Callable, Iterator
from typing import Any

from . import calls, events, values

# The accumulator id under which a receipt travels with the updates. PySpark's own go down to -2.
RECEIPTS = -1000
# So many of an evaluation's adds are traced to their lines, and ever fewer after that.
TRACED = 64
SAVED_TERMS = 32
LARGEST_TERM = 1 << 20
# Looking for changes to a broadcast takes at most one part in this many of the time.
TIME_SHARE = 50

_saved: collections.Counter[str] = collections.Counter()


class Slot:
    """The adds of one evaluation to one accumulator."""

    __slots__ = ("adds", "lines", "next_traced", "sum")

    def __init__(self) -> None:
        self.adds, self.next_traced = 0, 0
        self.sum: Any = 0
        self.lines: dict[str, None] = {}


class Evaluation:
    """A step's work on a partition, or that of one UDF."""

    def __init__(self, **place: Any) -> None:
        self.place, self.is_whole = place, True
        self.slots: dict[str, Slot] = collections.defaultdict(Slot)
        task.evaluations.append(self)


class Task:
    def __init__(self) -> None:
        self.evaluations: list[Evaluation] = []
        self.current: Evaluation | None = None
        self.udf: Evaluation | None = None
        self.accumulators: dict[str, Any] = {}
        # How many steps or UDFs can add to each accumulator.
        self.holders: collections.Counter[str] = collections.Counter()
        self.views: dict[str, Any] = {}
        self.broadcasts: dict[int, Any] = {}
        self.receipt = events.new_id()
        self.attempt: dict[str, int] | None = None


task = Task()


class Registry(dict):  # type: ignore[type-arg]
    """PySpark clears its registry before a task, and reads it out after."""

    def clear(self) -> None:
        from pyspark import TaskContext

        global task
        task = Task()
        # PySpark forgets whose task it is before it reads the registry out.
        running = TaskContext.get()
        context = running.getLocalProperty("castally.context") if running else None
        if running and context:
            task.attempt = {"context": int(context), "task": running.taskAttemptId()}
        super().clear()

    def items(self) -> Any:
        with events.guard():
            _report()
        return super().items()


def unwatched(function: Callable[..., Any]) -> Callable[..., Any]:
    return function


class Step:
    """A function of an RDD that can add to accumulators."""

    def __init__(self, function: Callable[..., Any], step: str, accumulators: set[str]) -> None:
        self.function, self.step, self.accumulators = function, step, accumulators
        task.holders.update(accumulators)

    def __call__(self, partition: int, records: Any) -> Any:
        evaluation = Evaluation(step=self.step, partition=partition)
        is_alone = all(task.holders[held] == 1 for held in self.accumulators)
        for held in self.accumulators:
            if task.holders[held] == 1 and held in task.views:
                task.views[held].evaluation = evaluation
        outer, task.current = task.current, evaluation
        made = self.function(partition, records)
        task.current = outer
        if not isinstance(made, Iterator):
            return made
        evaluation.is_whole = False
        return itertools.chain(made if is_alone else _within(evaluation, made), _end(evaluation))


def _within(evaluation: Evaluation, records: Iterator[Any]) -> Iterator[Any]:
    """Makes the evaluation the current one while each of its records is being made."""
    running = task
    outer, running.current = running.current, evaluation
    for record in records:
        running.current = outer
        yield record
        outer, running.current = running.current, evaluation
    running.current = outer


def _end(evaluation: Evaluation) -> Iterator[Any]:
    evaluation.is_whole = True
    yield from ()


def announce(function: int, rdd: int, partition: int) -> None:
    """The JVM puts a call to this before each pickled UDF."""
    is_placed = rdd >= 0
    task.udf = Evaluation(
        function=function,
        rdd=rdd if is_placed else None,
        partition=partition if is_placed else None,
    )
    task.views = {}


def open_accumulator(name: str, open_usual: Callable[..., Any], arguments: Any) -> Any:
    from pyspark import accumulators

    real = open_usual(*arguments)
    if task.attempt is None:
        return real
    task.accumulators[name] = real
    registry: Any = accumulators._accumulatorRegistry
    registry[RECEIPTS] = types.SimpleNamespace(_value=task.receipt)
    if name not in task.views:
        task.views[name] = _view(name, real, task.udf)
        task.holders[name] += task.udf is not None
    return task.views[name]


def _view(name: str, real: Any, evaluation: Evaluation | None) -> Any:
    """An accumulator that credits each add to an evaluation, and passes it on to the real one."""
    from pyspark.accumulators import AddingAccumulatorParam

    view = object.__new__(type(real))
    vars(view).update(vars(real), evaluation=evaluation)
    is_sum = type(real.accum_param) is AddingAccumulatorParam and type(real._value) in (int, float)
    running = task

    def add(term: Any) -> None:
        owner = view.evaluation or running.current or _unplaced()
        slot = owner.slots[name]
        slot.adds += 1
        if slot.adds >= slot.next_traced:
            _trace(slot, name, None if is_sum else (term,))
            if slot.adds > TRACED and running.holders[name] == 1:
                # All else that it gets is this evaluation's too, so the job may go at full speed.
                view.add = real.add
        if is_sum:
            slot.sum += term
        real.add(term)

    view.add = add
    return view


def _unplaced() -> Evaluation:
    task.current = Evaluation()
    return task.current


def _trace(slot: Slot, name: str, term: tuple[Any] | None) -> None:
    slot.next_traced = slot.adds + (1 if slot.adds <= TRACED else slot.adds // 4)
    line = calls.location()
    if line is not None:
        slot.lines[line] = None
    if term is not None and _saved[name] < SAVED_TERMS:
        _saved[name] += 1
        save(name, f"term-{os.getpid()}-{_saved[name]}.pickle", term[0])


def pickle(value: Any) -> bytes:
    return bytes(importlib.import_module("pyspark.cloudpickle").dumps(value))


def save(accumulator: str, name: str, value: Any) -> None:
    """For the law checker, which says so if it finds too little here."""
    with contextlib.suppress(Exception):
        pickled = pickle(value)
        if len(pickled) <= LARGEST_TERM:
            folder = os.path.join(events.FOLDER, "laws", accumulator)
            os.makedirs(folder, exist_ok=True)
            with open(os.path.join(folder, name), "wb") as file:
                file.write(pickled)


def _delta(name: str, slot: Slot) -> dict[str, Any]:
    is_alone = sum(name in evaluation.slots for evaluation in task.evaluations) == 1
    value = task.accumulators[name]._value if is_alone else slot.sum or None
    was_let_go = slot.adds > TRACED and task.holders[name] == 1
    return {
        "accumulator": name,
        "adds": None if was_let_go else slot.adds,
        "value": None if value is None else values.snapshot(value),
        "lines": list(slot.lines),
    }


def _has_changed(broadcast: Any) -> bool:
    start = time.monotonic()
    if start < broadcast._castally_next_check or not hasattr(broadcast, "_path"):
        return False
    changed = not values.is_unchanged(broadcast.load_from_path(broadcast._path), broadcast._value)
    cost = time.monotonic() - start
    # A small value is checked after every task.
    broadcast._castally_next_check = start + (TIME_SHARE * cost if cost > 0.005 else 0)
    return changed


def _report() -> None:
    if task.attempt is None:
        return
    read = {number: it for number, it in task.broadcasts.items() if hasattr(it, "_value")}
    for number, broadcast in read.items():
        if _has_changed(broadcast):
            events.write("mutated", context=task.attempt["context"], broadcast=number)
    events.write(
        "python_worked",
        **task.attempt,
        process=os.getpid(),
        receipt=task.receipt,
        broadcasts=list(read),
        evaluations=[
            {
                **evaluation.place,
                "is_whole": evaluation.is_whole,
                "deltas": [_delta(name, slot) for name, slot in evaluation.slots.items()],
            }
            for evaluation in task.evaluations
        ],
    )
