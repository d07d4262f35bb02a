"""Infers the abstract values of a script's variables and expressions."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import reduce

from skirret._check import values
from skirret._check.values import SOME_OBJECT, UNKNOWN, Absent, Value
from skirret._scripts.imports import MODULES

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
# Matches the names of ROOT's own classes, constants and globals.
ROOTS_STYLE = re.compile(r"([TR][A-Z]|Roo[A-Z]|[kg][A-Z])(?=\w*[a-z0-9])\w*|TMVA")
# Matches the methods that are so typical of ROOT that their owner is almost surely ROOT's.
_DISTINCTIVE_METHOD = re.compile(
    r"Define|Histo\dD|Snapshot|(Get|Set)(Bin|Line|Fill|Marker|.axis)\w*"
)

# What a variable is assigned: an expression, an imported dotted name, or None if unknown.
_Binding = ast.expr | str | None


class Scope:
    """The variables of a module or a function. Each is the join of all its assignments there."""

    def __init__(self, body: Iterable[ast.AST], outer: Scope | None = None) -> None:
        self._outer = outer
        self._bindings: dict[str, list[_Binding]] = defaultdict(list)
        self._values: dict[str, Value | None] = {}
        # The variables on which a method is called that shows them to be ROOT's objects.
        self._evident: set[str] = set()
        self.has_star: bool = bool(outer and outer.has_star)
        assigned: dict[ast.AST, ast.expr] = {}
        for node in own_nodes(body):
            self._note(node, assigned)

    def value_of(self, node: ast.expr, is_called: bool = False) -> Value:
        """Returns an expression's value. Raises `Absent` if its last step is a missing name."""
        return self._evaluated(node, is_called) or UNKNOWN

    def _note(self, node: ast.AST, assigned: dict[ast.AST, ast.expr]) -> None:
        """Records a node's bindings. A statement precedes its targets, and fills `assigned`."""
        match node:
            case ast.Assign(targets, value):
                assigned |= dict.fromkeys(targets, value)
            case (
                ast.AnnAssign(target, _, ast.expr() as value)
                | ast.NamedExpr(target, value)
                | ast.withitem(value, ast.expr() as target)
            ):
                assigned[target] = value
            case ast.Name(name, ast.Store()):
                self._bindings[name].append(assigned.get(node))
            case (
                ast.arg(name)
                | ast.FunctionDef(name)
                | ast.ClassDef(name)
                | ast.ExceptHandler(name=str(name))
            ):
                self._bindings[name].append(None)
            case ast.Import() | ast.ImportFrom():
                for variable, dotted_name in imported_by(node):
                    self.has_star |= dotted_name in ("ROOT.*", "skirret.ROOT.*")
                    is_top = isinstance(node, ast.Import) and variable == dotted_name
                    top = dotted_name.partition(".")[0]
                    self._bindings[top if is_top else variable].append(
                        top if is_top else dotted_name
                    )
            case ast.Call(ast.Attribute(ast.Name(name), method)):
                if _DISTINCTIVE_METHOD.fullmatch(method) and method in values.python_methods():
                    self._evident.add(name)

    def _evaluated(self, node: ast.expr, is_called: bool = False) -> Value | None:
        """Evaluates an expression. None if it depends on itself, as in `df = df.Filter(cut)`."""
        match node:
            case ast.Name(name):
                value = self._variable(name)
                return SOME_OBJECT if value is UNKNOWN and name in self._evident else value
            case ast.Attribute(owner, name):
                value = self._quietly(owner)
                return value and value.attribute(name, is_called)
            case ast.Call(function):
                value = self._quietly(function, is_called=True)
                return value and value.called()
            case ast.Subscript(owner):
                value = self._quietly(owner)
                return value and value.indexed()
        return UNKNOWN

    def _quietly(self, binding: _Binding, is_called: bool = False) -> Value | None:
        """Evaluates without raising `Absent`, so that a missing name is reported only once."""
        try:
            if isinstance(binding, str):
                return imported(binding)
            return UNKNOWN if binding is None else self._evaluated(binding, is_called)
        except Absent:
            return UNKNOWN

    def _variable(self, name: str) -> Value | None:
        if name not in self._bindings:
            return self._outer._variable(name) if self._outer else self._from_star(name)
        if name not in self._values:
            self._values[name] = None
            # The second round knows what the first has found, and so sees through `h = h.Clone()`.
            for _ in range(2):
                bindings = (binding for binding in self._bindings[name] if not _is_none(binding))
                candidates = [value for value in map(self._quietly, bindings) if value is not None]
                self._values[name] = reduce(Value.joined, candidates) if candidates else UNKNOWN
        return self._values[name]

    def _from_star(self, name: str) -> Value:
        try:
            return imported(f"ROOT.{name}") if self.has_star else UNKNOWN
        except Absent:
            if ROOTS_STYLE.fullmatch(name):
                raise
            return UNKNOWN


def own_nodes(body: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Yields these nodes and their descendants, but not those inside functions and classes."""
    waiting = list(body)[::-1]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, FUNCTIONS):
            waiting += list(ast.iter_child_nodes(node))[::-1]


def imported_by(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
    """Yields each variable that an import binds, with the full dotted name of its value."""
    package = "" if isinstance(node, ast.Import) else f"{'.' * node.level}{node.module or ''}."
    return ((alias.asname or alias.name, package + alias.name) for alias in node.names)


def imported(dotted_name: str) -> Value:
    """Returns the value of an import. `ROOT` counts from any module, since scripts pass it on."""
    names = dotted_name.removesuffix(".*").split(".")
    start = next((idx for idx, name in enumerate(names) if name in MODULES), None)
    if start is None:
        return UNKNOWN
    value = values.value_of(MODULES[names[start]])
    for name in names[start + 1 :]:
        value = value.attribute(name, is_called=False)
    return value


def _is_none(binding: _Binding) -> bool:
    return isinstance(binding, ast.Constant) and binding.value is None
