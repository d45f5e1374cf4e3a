"""The probe's Python half. It patches PySpark's modules as they are imported, and imports none."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any

# Each of PySpark's modules, under the names of Spark 3 and 4, and the function that patches it.
PATCHES = {
    "pyspark.accumulators": "accumulators.patch",
    "pyspark.broadcast": "broadcasts.patch",
    "pyspark.core.broadcast": "broadcasts.patch",
    "pyspark.rdd": "steps.patch",
    "pyspark.core.rdd": "steps.patch",
    "pyspark.sql.connect.session": "calls.refuse_remote",
    "py4j.java_gateway": "calls.patch",
}


class Finder:
    """Lets Python find a module as usual, and patches it once it has run."""

    def __init__(self) -> None:
        self.finding: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in PATCHES or name in self.finding:
            return None
        self.finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.finding.discard(name)
        if spec is not None:
            spec.loader = Loader(spec.loader)  # type: ignore[assignment]
        return spec


class Loader:
    def __init__(self, usual: Any) -> None:
        self.usual = usual

    def __getattr__(self, name: str) -> Any:
        return getattr(self.usual, name)

    def exec_module(self, module: ModuleType) -> None:
        self.usual.exec_module(module)
        owner, function = PATCHES[module.__name__].split(".")
        getattr(importlib.import_module(f"{__name__}.{owner}"), function)(module)


def install() -> None:
    if "CASTALLY_PROBE" in os.environ:
        sys.meta_path.insert(0, Finder())
