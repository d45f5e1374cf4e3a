"""Answers the law checker's requests about PySpark AccumulatorParams.

It judges nothing. docs/laws-protocol.md describes the protocol.
"""

from __future__ import annotations

import contextlib
import json
import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

from laws_script import Script
from laws_subject import (
    Message,
    Refusal,
    Subject,
    declared,
    describe,
    dumps,
    recorded,
)
from laws_values import plain

# More than a case has parts.
PARTITIONS = 8


@contextlib.contextmanager
def in_task(partition: int, attempt: int) -> Iterator[None]:
    """Sets the TaskContext as a worker does, for a class that has imported it."""
    module = sys.modules.get("pyspark.taskcontext")
    if module is None:
        yield
        return
    vars(module.TaskContext._getOrCreate()).update(
        _stageId=0,
        _partitionId=partition,
        _attemptNumber=0,
        _taskAttemptId=attempt * PARTITIONS + partition,
        _cpus=1,
        _localProperties={},
        _resources={},
    )
    try:
        yield
    finally:
        module.TaskContext._setTaskContext(None)


class States:
    """A slot holds a param and a value, as each of PySpark's Accumulator objects does."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.slots: dict[int, tuple[Any, Any]] = {}

    def perform(self, request: Message) -> Message:
        op, to = request["op"], request.get("to", -1)
        if op == "new":
            self.slots[to] = pickle.loads(self.subject.initial)
            return {}
        if op == "add":
            make = self.subject.terms[request["term"]]
            terms = [make(element) for element in request["elements"]]
            with in_task(request["partition"], request["attempt"]):
                return self.add(to, terms)
        param, value = self.slots[request["from"]]
        if op == "merge":
            return self.add(to, [value])
        if op == "value":
            return {"value": plain(self.subject.read(value))}
        if op == "zero":
            self.slots[to] = pickle.loads(dumps((param, param.zero(value))))
            return {}
        if op == "ship":
            encoded = dumps(value)
            self.slots[to] = (param, pickle.loads(encoded))
            return {"bytes": len(encoded)}
        raise Refusal(f"PySpark has no {op}")

    def add(self, slot: int, terms: list[Any]) -> Message:
        param, value = self.slots[slot]
        started = time.perf_counter()
        for term in terms:
            value = param.addInPlace(value, term)
        seconds = time.perf_counter() - started
        self.slots[slot] = (param, value)
        return {"seconds": seconds}


class Adapter:
    states: States

    def answer(self, request: Message) -> Message:
        if request["op"] not in ("find", "load"):
            return self.states.perform(request)
        sys.path += [path for path in request["last_path"] if path not in sys.path]
        if request["op"] == "find":
            return {"classes": Script(request["file"]).param_names()}
        subject = recorded(request) if "folder" in request else declared(request)
        self.states = States(subject)
        return subject.description


def forbid_spark(event: str, arguments: tuple[Any, ...]) -> None:
    """Whatever a class imports or computes, its job must not start."""
    if event == "subprocess.Popen" and "spark-submit" in str(arguments[0]):
        raise RuntimeError("this starts Spark, which a check of the laws never does")


def exit_with(parent: int) -> None:
    """A class that hangs must not outlive a checker that was killed."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def failure(error: Exception, request: Message) -> Message:
    missing = isinstance(error, ModuleNotFoundError) and error.name == "pyspark"
    if missing and request["op"] in ("find", "load"):
        advice = "Run `pip install pyspark`, or set SPARK_HOME or PYSPARK_PYTHON."
        return {"unavailable": f"{sys.executable} has no pyspark. {advice}"}
    return {"error": describe(error)}


def main() -> None:
    # The class gets no input, and whatever it prints goes to standard error.
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    sys.addaudithook(forbid_spark)
    threading.Thread(target=exit_with, args=(os.getppid(),), daemon=True).start()

    def reply(message: Message) -> None:
        text = json.dumps(message, ensure_ascii=False)
        replies.write(b"castally:" + text.encode(errors="replace") + b"\n")
        replies.flush()

    reply({"protocol": 2})
    adapter = Adapter()
    for request in map(json.loads, requests):
        try:
            reply(adapter.answer(request))
        except Exception as error:  # noqa: BLE001 (the user's code may raise anything)
            reply(failure(error, request))


if __name__ == "__main__":
    main()
