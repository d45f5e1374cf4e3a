"""An AccumulatorParam under test: how to make one, and what to add to it."""

from __future__ import annotations

import contextlib
import copy
import importlib
import inspect
import os
import pickle
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from laws_guesses import ARGUMENTS, ZEROS, Term, likely_terms
from laws_script import Script, Use
from laws_values import plain

Message = dict[str, Any]


class Refusal(Exception):
    """Why a class cannot be checked, in words that need no traceback."""


@dataclass
class Subject:
    # The param and the driver's first value, pickled.
    initial: bytes
    # For each term, what a task adds for an element.
    terms: dict[str, Callable[[Any], Any]]
    # What a job reads from the value.
    read: Callable[[Any], Any]
    # The reply to `load`.
    description: Message


def dumps(value: Any) -> bytes:
    """PySpark's own pickler, which is slow to import, also takes lambdas and local classes."""
    try:
        return pickle.dumps(value)
    except (pickle.PicklingError, AttributeError, TypeError):
        return bytes(importlib.import_module("pyspark.cloudpickle").dumps(value))


def describe(error: BaseException) -> str:
    """The exception, with the innermost line outside this adapter."""
    if isinstance(error, Refusal):
        return str(error)
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith(("<", os.path.dirname(__file__)))
    ]
    place = f" ({frames[-1].filename}:{frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{place}"


def recorded(load: Message) -> Subject:
    """One that the probe saved, with what its application added. An element is an index."""
    sys.path[:0] = [path for path in load["first_path"] if path not in sys.path]
    folder = Path(load["folder"])
    initial = (folder / "accumulator.pickle").read_bytes()
    pickle.loads(initial)
    terms = [file.read_bytes() for file in sorted(folder.glob("term-*.pickle"))]
    return Subject(
        initial,
        {"x": lambda index: pickle.loads(terms[index])},
        lambda value: value,
        {"recorded": [plain(pickle.loads(term)) for term in terms]},
    )


def declared(load: Message) -> Subject:
    """One from a file. What the options leave out comes from its script, or is guessed."""
    script, name = Script(load["file"]), load["class"]
    if name.isidentifier() and not script.binds(name):
        known = ", ".join(script.param_names()) or "none"
        raise Refusal(f"the file has no {name}. It has: {known}")
    param = script.evaluate(name)
    if not (hasattr(param, "zero") and hasattr(param, "addInPlace")):
        raise Refusal("an AccumulatorParam needs the methods zero and addInPlace")
    notes: list[str] = []
    uses = script.uses_of(param if isinstance(param, type) else type(param))
    if isinstance(param, type):
        param = construct(param, script, uses, notes)
    if load["zero"] is not None:
        initial = script.evaluate(load["zero"])
    else:
        initial = initial_value(param, script, uses, notes)
    script.names["zero"] = initial
    if load["term"]:
        terms = [Term(load["term"], guessed=False)]
    else:
        terms = likely_terms(param, initial, script, uses)
    return Subject(
        dumps((param, initial)),
        {term.text: script.evaluate(term.function()) for term in terms},
        script.evaluate(f"lambda v: ({load['read'] or 'v'})"),
        {"terms": [term.describe(initial) for term in terms], "notes": notes},
    )


def construct(kind: type, script: Script, uses: list[Use], notes: list[str]) -> Any:
    if uses:
        return uses[0].param
    required = [
        parameter
        for parameter in inspect.signature(kind).parameters.values()
        if parameter.default is parameter.empty
        and parameter.kind is parameter.POSITIONAL_OR_KEYWORD
    ]
    failures = []
    for guess in ARGUMENTS:
        arguments = ", ".join([guess] * len(required))
        try:
            param = kind(*script.evaluate(f"[{arguments}]"))
        except Exception as error:  # noqa: BLE001 (the user's code may raise anything)
            failures.append(describe(error))
            continue
        if required:
            notes.append(
                f"Its constructor was given a guess: {arguments}. To give the job's own"
                f" arguments, name it as 'FILE:{kind.__name__}({arguments})'."
            )
        return param
    raise Refusal(f"{failures[0]}. Give its arguments, as in 'FILE:CLASS(10)'")


def initial_value(param: Any, script: Script, uses: list[Use], notes: list[str]) -> Any:
    for use in uses:
        with contextlib.suppress(Exception):
            return script.evaluate(use.initial)
    with contextlib.suppress(Exception):
        if (value := param.zero(None)) is not None:
            return value
    for guess in ZEROS:
        with contextlib.suppress(Exception):
            value = script.evaluate(guess)
            param.addInPlace(copy.deepcopy(value), param.zero(copy.deepcopy(value)))
            notes.append(
                f"That it starts from {guess} is a guess. --zero says otherwise."
            )
            return value
    raise Refusal(
        "its first value cannot be guessed. Give the value that the job passes to"
        " sc.accumulator, as in --zero '[0.0, 0.0]'"
    )
