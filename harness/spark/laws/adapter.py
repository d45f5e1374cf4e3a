"""Carries out the law checker's operations on a PySpark AccumulatorParam.

It judges nothing. docs/laws.md describes the protocol.
"""

from __future__ import annotations

import collections
import importlib.machinery
import importlib.util
import json
import math
import os
import pickle
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from collections.abc import Set as AbstractSet
from decimal import Decimal
from fractions import Fraction
from typing import Any

Message = dict[str, Any]

# For expressions on the command line, unless the user's file gives these names another meaning.
NAMES: Message = {
    "Counter": collections.Counter,
    "defaultdict": collections.defaultdict,
    "inf": math.inf,
    "true": True,
    "false": False,
    "null": None,
}


class Refusal(Exception):
    """A mistake on the command line, which needs no traceback."""


def plain(value: Any) -> Any:
    """The value as JSON, the same for all equal values."""
    if value is None or isinstance(value, (bool, str)):
        return value
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**64 else hex(value)
    if isinstance(value, (float, Fraction, Decimal)):
        return float(value) if math.isfinite(value) else json.dumps(float(value))
    if isinstance(value, Mapping):
        return {key_text(key): plain(item) for key, item in value.items()}
    if isinstance(value, AbstractSet):
        return sorted(map(plain, value), key=repr)
    if isinstance(value, (list, tuple, collections.deque)):
        return [plain(item) for item in value]
    for method in ("to_dict", "tolist"):  # pandas and NumPy
        if hasattr(value, method):
            return plain(getattr(value, method)())
    if hasattr(value, "__dict__"):
        return plain(vars(value))
    if hasattr(value, "__slots__"):
        return {name: plain(getattr(value, name, None)) for name in value.__slots__}
    text = repr(value)
    return pickle.dumps(value).hex() if " at 0x" in text else text


def key_text(key: Any) -> str:
    return key if isinstance(key, str) else json.dumps(plain(key))


def import_file(path: str) -> Message:
    """The names that the file defines. It is not `__main__`, so a guarded job does not start."""
    if not os.path.isfile(path):
        raise Refusal(f"there is no file {path}")
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    name = os.path.splitext(os.path.basename(path))[0].replace(".", "_")
    if name in sys.modules or name == "pyspark":
        name = "checked_" + name
    loader = importlib.machinery.SourceFileLoader(name, path)
    module = importlib.util.module_from_spec(
        importlib.machinery.ModuleSpec(name, loader)
    )
    module.__file__ = path
    sys.modules[name] = module
    loader.exec_module(module)
    return vars(module)


def likely_terms(zero: Any) -> list[str]:
    """What a task might add for an element x, to a state that starts like this."""
    terms = ["x"]
    if isinstance(zero, (list, tuple)) and zero:
        items = "x, 1" if len(zero) == 2 else ", ".join(["x"] * len(zero))
        terms.append(f"[{items}]" if isinstance(zero, list) else f"({items})")
    if isinstance(zero, Mapping) and zero:
        terms.append("{key: x for key in zero}")
    terms += ["[x]", "{x}", "(x, 1)", "{x: 1}", "Counter([x])", "{x: [x]}", "{x: {x}}"]
    return list(dict.fromkeys(terms))


class Adapter:
    """A slot holds a param and a value, as each of PySpark's Accumulator objects does."""

    def __init__(self, load: Message) -> None:
        self.names = {**NAMES, **import_file(load["file"])}
        if load["class"].isidentifier() and load["class"] not in self.names:
            known = [
                name
                for name, found in self.names.items()
                if hasattr(found, "addInPlace")
            ]
            raise Refusal(
                f"the file has no {load['class']}. It has: {', '.join(known) or 'none'}"
            )
        param = eval(load["class"], self.names)
        if not (hasattr(param, "zero") and hasattr(param, "addInPlace")):
            raise Refusal("an AccumulatorParam needs the methods zero and addInPlace")
        if isinstance(param, type):
            try:
                param = param()
            except TypeError as error:
                raise Refusal(
                    f"{error}. Give its arguments, as in 'FILE:CLASS(10)'"
                ) from error
        self.names["zero"] = initial = self.initial_value(param, load["zero"])
        # PySpark's own pickler also takes lambdas and local classes.
        self.dumps = sys.modules.get("pyspark.cloudpickle", pickle).dumps
        self.initial = self.dumps((param, initial))
        self.read = self.function("v", load["read"] or "v")
        terms = [load["term"]] if load["term"] else likely_terms(initial)
        self.terms = {term: self.function("x", term) for term in terms}
        self.slots: dict[int, tuple[Any, Any]] = {}
        self.element_types = ["int", "string", "float"]
        if isinstance(initial, float):
            self.element_types.reverse()

    def initial_value(self, param: Any, zero: str | None) -> Any:
        if zero is not None:
            return eval(zero, self.names)
        advice = "Give the value that the job passes to sc.accumulator, as in --zero '[0.0, 0.0]'"
        try:
            value = param.zero(None)
        except Exception as error:
            raise Refusal(f"zero(None) threw {describe(error)}. {advice}") from error
        if value is None:
            raise Refusal(f"zero(None) gave None. {advice}, or --zero None")
        return value

    def function(self, parameter: str, body: str) -> Callable[[Any], Any]:
        function: Callable[[Any], Any] = eval(
            f"lambda {parameter}: ({body})", self.names
        )
        return function

    def perform(self, request: Message) -> Message:
        op, to = request["op"], request.get("to", -1)
        if op == "new":
            self.slots[to] = pickle.loads(self.initial)
            return {}
        if op == "add":
            return self.add(
                to, [self.terms[request["term"]](x) for x in request["elements"]]
            )
        param, value = self.slots[request["from"]]
        if op == "merge":
            return self.add(to, [value])
        if op == "value":
            return {"value": plain(self.read(value))}
        if op == "zero":
            self.slots[to] = pickle.loads(self.dumps((param, param.zero(value))))
            return {}
        if op == "ship":
            encoded = self.dumps(value)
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


def describe(error: BaseException) -> str:
    """The exception, with the innermost line outside this adapter."""
    if isinstance(error, Refusal):
        return str(error)
    frames = [
        f for f in traceback.extract_tb(error.__traceback__) if f.filename[0] != "<"
    ]
    place = f" ({frames[-1].filename}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def exit_with(parent: int) -> None:
    """A class that hangs must not outlive a checker that was killed."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def main() -> None:
    # The class gets no input, and whatever it prints goes to standard error.
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    threading.Thread(target=exit_with, args=(os.getppid(),), daemon=True).start()

    def reply(message: Message) -> None:
        text = json.dumps(message, ensure_ascii=False)
        replies.write(b"castally:" + text.encode(errors="replace") + b"\n")
        replies.flush()

    reply({"protocol": 1})
    try:
        adapter = Adapter(json.loads(requests.readline()))
    except Exception as error:  # noqa: BLE001 (the user's code may raise anything)
        if isinstance(error, ModuleNotFoundError) and error.name == "pyspark":
            advice = (
                "Run `pip install pyspark`, or name another Python in PYSPARK_PYTHON."
            )
            reply({"unavailable": f"{sys.executable} has no pyspark. {advice}"})
        else:
            reply({"error": describe(error)})
        return
    reply({"elements": adapter.element_types, "terms": list(adapter.terms)})
    for line in requests:
        try:
            reply(adapter.perform(json.loads(line)))
        except Exception as error:  # noqa: BLE001
            reply({"error": describe(error)})


if __name__ == "__main__":
    main()
