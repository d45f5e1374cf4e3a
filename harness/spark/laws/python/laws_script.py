"""Takes the classes out of a script without running its job.

Only the statements that an expression depends on are run.
"""

from __future__ import annotations

import ast
import collections
import contextlib
import dis
import importlib
import inspect
import math
import os
import sys
import tokenize
import types
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

# For expressions on the command line, unless the file gives these names another meaning.
NAMES: dict[str, Any] = {
    "Counter": collections.Counter,
    "defaultdict": collections.defaultdict,
    "Record": types.SimpleNamespace,
    "inf": math.inf,
    "true": True,
    "false": False,
    "null": None,
}
DEFINITIONS = (ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)
IMPORTS = (ast.Import, ast.ImportFrom)


@dataclass
class Use:
    """A call of `sc.accumulator(initial, param)`, and the terms that are added to its result."""

    param: Any
    initial: str
    terms: list[ast.expr]


class Script:
    def __init__(self, path: str) -> None:
        self.path = path
        with tokenize.open(path) as file:
            source = file.read()
        self.tree = ast.parse(source, path)
        self.names = vars(new_module(path))
        self.flags = compile(self.tree, path, "exec", dont_inherit=True).co_flags
        self.flags &= importlib.import_module("__future__").annotations.compiler_flag
        self.statements = list(statements(self.tree.body))
        self.waiting = list(self.statements)
        self.failures: dict[str, BaseException] = {}
        if "TaskContext" in source:
            importlib.import_module("pyspark.taskcontext")

    def binds(self, name: str) -> bool:
        with contextlib.suppress(NameError):
            self.evaluate(name)
        return name in self.names or name in self.failures

    def evaluate(self, expression: str) -> Any:
        code = compile(expression, "<expression>", "eval", dont_inherit=True)
        self.provide(globals_read(code))
        with self.blaming_first_cause():
            return eval(code, self.names)

    def provide(self, wanted: set[str]) -> None:
        """Runs, in the file's order, each statement that these names depend on."""
        chosen: dict[ast.stmt, types.CodeType] = {}
        while more := [
            statement
            for statement in self.waiting
            if statement not in chosen and affects(statement, wanted)
        ]:
            for statement in more:
                chosen[statement] = code = self.code_of(statement)
                wanted = wanted | globals_read(code)
        ready = [statement for statement in self.waiting if statement in chosen]
        self.waiting = [
            statement for statement in self.waiting if statement not in chosen
        ]
        for statement in ready:
            try:
                with self.blaming_first_cause():
                    exec(chosen[statement], self.names)  # noqa: S102 (the class under test)
            except (Exception, SystemExit) as error:  # noqa: BLE001
                # It matters only if the name is really read.
                self.failures.update(dict.fromkeys(bound(statement), error))

    def code_of(self, statement: ast.stmt) -> types.CodeType:
        """Nothing, for one that is valid only inside its function or loop."""
        with contextlib.suppress(SyntaxError):
            module = ast.Module([statement], [])
            code: types.CodeType = compile(module, self.path, "exec", self.flags, True)
            return code
        return compile("", self.path, "exec")

    @contextlib.contextmanager
    def blaming_first_cause(self) -> Iterator[None]:
        """A name is missing because its own statement failed."""
        try:
            yield
        except NameError as error:
            for name, cause in self.failures.items():
                if f"'{name}'" in str(error) and isinstance(cause, Exception):
                    raise cause from None
            raise

    def calls(self) -> Iterator[tuple[ast.Call, ast.expr, ast.expr]]:
        """Each `sc.accumulator(initial, param)`."""
        for call in ast.walk(self.tree):
            if is_accumulator_call(call) and isinstance(call, ast.Call):
                given = dict(zip(("value", "accum_param"), call.args))
                given.update({word.arg or "": word.value for word in call.keywords})
                if "value" in given and "accum_param" in given:
                    yield call, given["value"], given["accum_param"]

    def uses_of(self, kind: type) -> list[Use]:
        uses = []
        for call, initial, param in self.calls():
            with contextlib.suppress(Exception):
                if type(made := self.evaluate(ast.unparse(param))) is kind:
                    uses.append(Use(made, ast.unparse(initial), self.added_to(call)))
        return uses

    def added_to(self, call: ast.Call) -> list[ast.expr]:
        nodes = list(ast.walk(self.tree))
        holders = {
            ast.unparse(target)
            for node in nodes
            if isinstance(node, ast.Assign) and node.value is call
            for target in node.targets
        }
        terms = []
        for node in nodes:
            if isinstance(node, ast.AugAssign) and ast.unparse(node.target) in holders:
                terms.append(node.value)
            elif isinstance(node, ast.Call) and len(node.args) == 1:
                holder, _, method = ast.unparse(node.func).rpartition(".")
                terms += node.args if method == "add" and holder in holders else []
        return terms

    def param_names(self) -> list[str]:
        """Each AccumulatorParam that the file defines, or imports and uses."""
        classes = [it for it in self.statements if isinstance(it, ast.ClassDef)]
        evident = {it.name for it in classes if defines_param(it)}
        used = [
            param.func.id
            for _, _, param in self.calls()
            if isinstance(param, ast.Call) and isinstance(param.func, ast.Name)
        ]
        params: dict[str, Any] = {}
        for name in [
            it.name for it in classes if it.bases or it.name in evident
        ] + used:
            try:
                if hasattr(found := self.evaluate(name), "addInPlace"):
                    params[name] = found
            except Exception:  # noqa: BLE001
                if name in evident or name in used:
                    params[name] = None  # Loading it will say why it fails.
        return [name for name, param in params.items() if not is_abstract(param)]


def new_module(path: str) -> types.ModuleType:
    """One that pickle can find. It is not `__main__`."""
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    name = "checked_" + os.path.splitext(os.path.basename(path))[0].replace(".", "_")
    sys.modules[name] = module = types.ModuleType(name)
    vars(module).update(NAMES, __file__=path)
    return module


def is_accumulator_call(node: ast.AST) -> bool:
    return (
        isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "accumulator"
    )


def defines_param(node: ast.AST) -> bool:
    return isinstance(node, ast.ClassDef) and (
        any(getattr(member, "name", "") == "addInPlace" for member in node.body)
        or any("AccumulatorParam" in ast.unparse(base) for base in node.bases)
    )


def is_abstract(param: Any) -> bool:
    """Whether it is a base class, which leaves zero or addInPlace to its subclasses."""
    if not isinstance(param, type):
        return False
    methods = [getattr(param, name, None) for name in ("zero", "addInPlace")]
    unwritten = any(
        method is None
        or "NotImplementedError"
        in getattr(getattr(method, "__code__", None), "co_names", ())
        for method in methods
    )
    return inspect.isabstract(param) or (unwritten and bool(param.__subclasses__()))


def statements(body: list[ast.stmt], local: bool = False) -> Iterator[ast.stmt]:
    """A block that defines or uses an accumulator is the job itself, so it is taken apart."""
    for statement in body:
        nodes = list(ast.walk(statement))
        is_job = any(defines_param(node) or is_accumulator_call(node) for node in nodes)
        is_main = isinstance(statement, ast.If) and "__name__" in ast.unparse(
            statement.test
        )
        inner = getattr(statement, "body", None)
        if isinstance(statement, ast.ClassDef) and (
            defines_param(statement) or not is_job
        ):
            yield statement
        elif inner and (is_job or is_main):
            if isinstance(statement, DEFINITIONS):
                yield statement
            yield from statements(inner, local or isinstance(statement, DEFINITIONS))
        elif not local or isinstance(statement, (*DEFINITIONS, *IMPORTS, ast.Assign)):
            yield statement


def bound(node: ast.AST) -> set[str]:
    """The names that a statement assigns, or whose contents it may change."""
    if isinstance(node, DEFINITIONS):
        return {node.name}
    if isinstance(node, IMPORTS):
        return {(alias.asname or alias.name).split(".")[0] for alias in node.names}
    if isinstance(getattr(node, "ctx", None), ast.Store):
        if isinstance(node, ast.Name):
            return {node.id}
        if isinstance(node, (ast.Attribute, ast.Subscript)):
            return {ast.unparse(node).replace("[", ".").split(".")[0]}
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        owner, _, method = ast.unparse(node.value.func).rpartition(".")
        return (
            {owner}
            if method in ("add", "append", "extend", "insert", "update")
            else set()
        )
    if isinstance(node, ast.comprehension):
        return set()
    return set().union(*map(bound, ast.iter_child_nodes(node)))


def affects(statement: ast.stmt, wanted: set[str]) -> bool:
    """A star import or a change to the path may affect any name."""
    return not bound(statement).isdisjoint(wanted | {"*", "sys.path"})


def globals_read(code: types.CodeType) -> set[str]:
    reads = ("LOAD_GLOBAL", "LOAD_NAME")
    names = {it.argval for it in dis.get_instructions(code) if it.opname in reads}
    nested = [it for it in code.co_consts if isinstance(it, types.CodeType)]
    return names.union(*map(globals_read, nested))
