"""What a task might add to an AccumulatorParam. The checker tries each, the likeliest first."""

from __future__ import annotations

import ast
import contextlib
import inspect
import itertools
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from laws_script import Script, Use

ARGUMENTS = ["10", "['a', 'b', 'c']", "max", "'a'"]
ZEROS = [
    "0",
    "[0.0, 0.0, 0.0]",
    "{}",
    "set()",
    "(0, 0)",
    "''",
    "__import__('numpy').zeros(3)",
]
USUAL_TERMS = [
    "[x]",
    "{x}",
    "(k, v)",
    "{k: v}",
    "Counter({k: v})",
    "{k: [v]}",
    "{k: {v}}",
    "{k: (v, 1)}",
    "{k: [v, 1]}",
    "{k: {v % 2: v}}",
    "{k: Counter({v % 2: v})}",
    "[(k, v)]",
    "(v, k)",
    "(k, [v])",
    "(k, k, v)",
    "(k, v, v)",
]
MOST_FILLINGS = 16


@dataclass(frozen=True)
class Term:
    """An expression in an element x, or in a key k and a value v."""

    text: str
    guessed: bool = True
    # Whether the script shows that tasks add something of this shape.
    seen: bool = False

    @property
    def pair(self) -> bool:
        return self.guessed and not re.search(r"\bx\b", self.text)

    def function(self) -> str:
        if self.pair:
            return f"lambda pair: (lambda k, v: ({self.text}))(*pair)"
        return f"lambda x: ({self.text})"

    def describe(self, initial: Any) -> dict[str, Any]:
        elements = ["string", "int"] if self.pair else ["int", "string", "float"]
        if isinstance(initial, float) and not self.pair:
            elements.reverse()
        return {**vars(self), "pair": self.pair, "elements": elements}


def likely_terms(param: Any, zero: Any, script: Script, uses: list[Use]) -> list[Term]:
    shapes = [shape(term, script) for use in uses for term in use.terms]
    terms = [
        Term(text, seen=True) for it in shapes if it != "?" for text in fillings(it)
    ]
    terms.append(Term("x", guessed=False, seen=True))
    method, name = add_in_place(param)
    guesses = shaped_like(zero) + records(method, name) + USUAL_TERMS
    if tells_terms_from_states(method, name):
        # Such a guess would take the merge's branch, and leave add's unchecked.
        guesses = [text for text in guesses if not is_state(text, zero, script)]
    unique: dict[str, Term] = {}
    for term in terms + [Term(text) for text in guesses]:
        unique.setdefault(term.text, term)
    return list(unique.values())


def shape(term: ast.expr, script: Script) -> str:
    """The term's containers, with ? for what they hold and ! for a dict's key."""
    if isinstance(term, ast.Dict):
        keys = [
            repr(key.value) if isinstance(key, ast.Constant) else "!"
            for key in term.keys
        ]
        # Even a constant becomes a value that varies, or overwriting would not show.
        values = [
            "?" if isinstance(it, ast.Constant) else shape(it, script)
            for it in term.values
        ]
        return "{" + ", ".join(map("{}: {}".format, keys, values)) + "}"
    if isinstance(term, (ast.Tuple, ast.List, ast.Set)) and term.elts:
        items = [
            repr(it.value)
            if isinstance(it, ast.Constant) and it is not term.elts[0]
            else shape(it, script)
            for it in term.elts
        ]
        brackets = {ast.Tuple: "({})", ast.List: "[{}]", ast.Set: "{{{}}}"}[type(term)]
        alone = isinstance(term, ast.Tuple) and len(items) == 1
        return brackets.format(", ".join(items) + "," * alone)
    if isinstance(term, ast.Call) and is_constructor(ast.unparse(term.func), script):
        arguments = [shape(it, script) for it in term.args]
        arguments += [
            f"{it.arg}={shape(it.value, script)}" for it in term.keywords if it.arg
        ]
        return f"{ast.unparse(term.func)}({', '.join(arguments)})"
    return "?"


def is_constructor(name: str, script: Script) -> bool:
    if name.endswith(".array"):
        return True
    with contextlib.suppress(Exception):
        found = script.evaluate(name) if name.isidentifier() else None
        return isinstance(found, type) and found not in (int, float, str, bool)
    return False


def fillings(pattern: str) -> list[str]:
    """The ways to fill a shape. With several holes, first those with one key."""
    holes = pattern.count("?")
    if holes + pattern.count("!") == 1:
        return [re.sub(r"[?!]", "x", pattern)]
    keys = 0 if "!" in pattern else 1
    choices = itertools.islice(itertools.product("vk", repeat=holes), 1024)
    best = sorted(choices, key=lambda names: (abs(names.count("k") - keys), names))
    texts = []
    for names in best[:MOST_FILLINGS]:
        text = pattern.replace("!", "k")
        for name in names:
            text = text.replace("?", name, 1)
        texts += [text] if "v" in names else []
    return texts


def shaped_like(zero: Any) -> list[str]:
    if isinstance(zero, Mapping):
        return ["{key: x + index for index, key in enumerate(zero)}"] if zero else []
    if hasattr(zero, "shape"):
        return ["zero * 0 + x"]
    if isinstance(zero, (list, tuple)) and zero:
        shifted = ", ".join(f"x + {index}" for index in range(len(zero)))
        items = [shifted, ", ".join(["x"] * len(zero))]
        if len(zero) == 2:
            items.insert(0, "x, 1")
        items = [it.replace(" + 0", "") for it in items]
        if len(zero) > 8:
            items = ["*(x + index for index in range(len(zero))),"]
        return [f"[{it}]" if isinstance(zero, list) else f"({it})" for it in items]
    if type(zero).__module__ != "builtins":
        return [f"type(zero)({it})" for it in ("x", "x, 1", "[x]", "{k: v}", "k, v")]
    return []


def add_in_place(param: Any) -> tuple[ast.AST, str]:
    """The method, and the name of its term. It is empty if there is no source."""
    with contextlib.suppress(OSError, TypeError, SyntaxError, IndexError):
        name = list(inspect.signature(param.addInPlace).parameters)[1]
        return ast.parse(textwrap.dedent(inspect.getsource(param.addInPlace))), name
    return ast.Pass(), ""


def records(method: ast.AST, name: str) -> list[str]:
    """Records with the keys or attributes that the method reads from its term."""
    reads = [
        node
        for node in ast.walk(method)
        if isinstance(node, (ast.Subscript, ast.Attribute))
        and ast.unparse(node.value) == name
    ]
    keys = [
        f"{node.slice.value!r}: ?"
        for node in reads
        if isinstance(node, ast.Subscript)
        and isinstance(node.slice, ast.Constant)
        and isinstance(node.slice.value, str)
    ]
    attributes = [
        f"{node.attr}=?"
        for node in reads
        if isinstance(node, ast.Attribute) and not hasattr(dict, node.attr)
    ]
    patterns = [("{{{}}}", keys), ("Record({})", attributes)]
    return [
        text
        for pattern, fields in patterns
        if fields
        for text in fillings(pattern.format(", ".join(dict.fromkeys(fields))))
    ]


def tells_terms_from_states(method: ast.AST, name: str) -> bool:
    """Whether it does one thing or another by the type of its term, other than refuse it."""
    if ".addInPlace(" in ast.unparse(method):
        return False
    return any(
        isinstance(node, ast.If)
        and re.search(rf"\b(isinstance|type)\({name}\b", ast.unparse(node.test))
        and (node.orelse or isinstance(node.body[-1], (ast.Return, ast.Assign)))
        and not any(isinstance(it, ast.Raise) for it in node.orelse[:1])
        for node in ast.walk(method)
    )


def is_state(text: str, zero: Any, script: Script) -> bool:
    """Whether the term has the type of the state and, for a tuple, its length."""
    with contextlib.suppress(Exception):
        term = script.evaluate(f"(lambda x, k, v: ({text}))(1, 'a', 1)")
        if isinstance(zero, tuple):
            return isinstance(term, tuple) and len(term) == len(zero)
        return isinstance(term, dict if isinstance(zero, dict) else type(zero))
    return False
