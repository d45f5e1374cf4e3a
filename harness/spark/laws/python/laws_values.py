"""Turns a Python value into JSON, the same for all equal values."""

from __future__ import annotations

import collections
import json
import math
import pickle
from collections.abc import Mapping
from collections.abc import Set as AbstractSet
from decimal import Decimal
from fractions import Fraction
from typing import Any


def plain(value: Any) -> Any:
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
