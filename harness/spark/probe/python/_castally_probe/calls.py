"""The user's own line on the stack. The JVM cannot see it, so it is told before each call."""

from __future__ import annotations

import functools
import linecache
import os
import re
import sys
from types import FrameType, ModuleType
from typing import Any, NamedTuple

from . import events

LIBRARIES = {"pyspark", "py4j", "_castally_probe", "contextlib", "functools", "threading", "runpy"}
ASSIGNMENT = re.compile(r"""\s*["']?([\w.]+)["']?\s*(?::[^=]+=|=|:)\s*[\w.(]""")


class Call(NamedTuple):
    operation: str
    file: str
    line: int

    @property
    def location(self) -> str:
        return f"{self.file}:{self.line}"

    def variable(self) -> str | None:
        """The name that the line assigns to."""
        found = ASSIGNMENT.match(linecache.getline(self.file, self.line))
        return found[1].replace("self.", "") if found else None


def caller() -> Call | None:
    """The nearest line of the user's, and the function of PySpark's that it called."""
    frame: FrameType | None = sys._getframe(1)
    called = ""
    while frame is not None:
        spec = frame.f_globals.get("__spec__")
        module = spec.name if spec else frame.f_globals.get("__name__") or ""
        package = module.partition(".")[0]
        if package not in LIBRARIES:
            return Call(called, frame.f_code.co_filename, frame.f_lineno)
        if package == "pyspark" and frame.f_code.co_name not in ("wrapper", "wrapped"):
            called = frame.f_code.co_name
        frame = frame.f_back
    return None


def location() -> str | None:
    call = caller()
    return call.location if call else None


def patch(gateway: ModuleType) -> None:
    usual = gateway.JavaMember.__call__
    last = None

    @functools.wraps(usual)
    def call(member: Any, *arguments: Any) -> Any:
        nonlocal last
        this = caller()
        if this is not None and this != last:
            last = this
            events.write("call", operation=this.operation, location=this.location, is_python=True)
        return usual(member, *arguments)

    gateway.JavaMember.__call__ = call


def refuse_remote(connect: ModuleType) -> None:
    usual = connect.SparkSession.__init__

    @functools.wraps(usual)
    def start(*arguments: Any, **options: Any) -> None:
        if not os.path.exists(os.path.join(events.FOLDER, "context-0")):
            events.refuse(
                "the job uses Spark Connect, whose driver runs elsewhere. Give it a local master"
            )
        usual(*arguments, **options)

    connect.SparkSession.__init__ = start
