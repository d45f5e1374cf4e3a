"""Bounded snapshots of the user's values, and whether two values are the same."""

from __future__ import annotations

import math
import numbers
import zlib
from collections.abc import Collection, Mapping
from typing import Any

MOST_SHOWN = 40
LONGEST_TEXT = 120
DEEPEST = 50


def _plain(value: Any) -> Any:
    """NumPy's arrays and scalars as Python's, and an object as its attributes."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Collection) or callable(value):
        return value
    return getattr(value, "__dict__", value)


def _is_collection(value: Any) -> bool:
    return isinstance(value, Collection) and not isinstance(value, (str, bytes, bytearray))


def _text(value: Any) -> str:
    text = str(value)
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + "..."


class _Walk:
    def __init__(self) -> None:
        self.leaves = 0
        self.total: float | None = None

    def digest(self, value: Any, depth: int = 0) -> int:
        """Spark merges in any order, so order is no part of it."""
        value = _plain(value)
        if depth > DEEPEST or not _is_collection(value):
            self.leaves += 1
            if isinstance(value, numbers.Real):
                self.total = (self.total or 0) + float(value)
            return zlib.crc32(repr(value).encode(errors="replace"))
        if isinstance(value, Mapping):
            parts = (f"{key!r}{self.digest(item, depth + 1)}" for key, item in value.items())
        else:
            parts = (str(self.digest(item, depth + 1)) for item in value)
        return sum(zlib.crc32(part.encode(errors="replace")) for part in parts) % 2**52


def _shown(value: Any, depth: int = 0) -> Any:
    value = _plain(value)
    if isinstance(value, Mapping) and depth < 4:
        return {_text(key): _shown(item, depth + 1) for key, item in value.items()}
    if _is_collection(value) and depth < 4:
        return [_shown(item, depth + 1) for item in value]
    is_json = isinstance(value, (int, float)) and abs(value) < 2**63
    return value if is_json or value is None else _text(value)


def snapshot(value: Any) -> dict[str, Any]:
    walk, value = _Walk(), _plain(value)
    digest = walk.digest(value)
    return {
        "shown": _shown(value) if walk.leaves <= MOST_SHOWN else None,
        "items": len(value) if _is_collection(value) else None,
        "total": walk.total if walk.total is not None and math.isfinite(walk.total) else None,
        "digest": digest,
    }


def is_unchanged(original: Any, now: Any, depth: int = 0) -> bool:
    """An attribute that is filled in on first use is no change."""
    if type(original) is not type(now):
        return False
    if hasattr(original, "equals"):  # pandas and Arrow
        return bool(original.equals(now))
    if hasattr(original, "tobytes") and getattr(original, "dtype", None) != "O":
        return bool(original.tobytes() == now.tobytes())
    try:
        if depth > DEEPEST or original == now:
            return True
    except ValueError:  # It holds arrays, whose comparison has no single answer.
        pass
    if isinstance(original, Mapping):
        return original.keys() == now.keys() and all(
            is_unchanged(item, now[key], depth + 1) for key, item in original.items()
        )
    if isinstance(original, (set, frozenset)):
        return len(original) == len(now) and all(_is_opaque(item) for item in now)
    if _is_collection(original):
        return len(original) == len(now) and all(
            is_unchanged(one, other, depth + 1) for one, other in zip(original, now)
        )
    if hasattr(original, "__dict__"):
        return all(
            item is None or is_unchanged(item, vars(now).get(name), depth + 1)
            for name, item in vars(original).items()
        )
    if isinstance(original, float):
        return math.isnan(original) and math.isnan(now)
    return _is_opaque(original)


def _is_opaque(value: Any) -> bool:
    """Such an object differs from every other, its own copy included."""
    return not any("__eq__" in vars(kind) for kind in type(value).__mro__[:-1])
