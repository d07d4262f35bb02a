"""Walks a script, and lists each use of a ROOT name that Skirret lacks."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skirret._check import values
from skirret._check.declared import Declared, text_of
from skirret._check.scripts import Script
from skirret._check.values import Absent
from skirret._check.variables import (
    FUNCTIONS,
    ROOTS_STYLE,
    Scope,
    imported,
    imported_by,
    own_nodes,
)

_TAKE_CPP = {"Declare", "ProcessLine", "cppdef", "Define", "Redefine", "Filter", "Vary"}
_SCOPED_NAME = re.compile(r"\b(?:ROOT|TMath|TMVA|RooFit|RooStats)(?:::\w+)+")
_NO_CODE = re.compile(r'//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"')


class MissingName(NamedTuple):
    """One use of a name that Skirret lacks."""

    path: Path
    # The number of the notebook's cell, within which `line` counts. None in a script.
    cell: int | None
    line: int
    name: str
    advice: str


def missing_names_in(script: Script, declared: Declared) -> list[MissingName]:
    """Returns the uses of missing names in a script, in order, but for those that it guards."""
    top = Scope(cell.tree for cell in script.cells)
    guarded = set(_guarded_in(script))
    lacks = {
        MissingName(script.path, cell.number, line, *absence.args)
        for cell in script.cells
        for node, line, absence in _absences([cell.tree], top)
        if node not in guarded and not _is_declared(absence.args[0], declared)
        if not (isinstance(node, ast.Name) and node.id in declared.variables)
    }
    return sorted(lacks)


def _absences(body: Sequence[ast.AST], scope: Scope) -> Iterator[tuple[ast.AST, int, Absent]]:
    """Yields the node, the line and the cause of each failed lookup in `body`."""
    callees = set()
    for node in own_nodes(body):
        try:
            match node:
                case ast.Call(function):
                    callees.add(function)
                    yield from _in_cpp(node)
                case ast.Attribute(ctx=ast.Load()) | ast.Name(ctx=ast.Load()):
                    scope.value_of(node, node in callees)
                case ast.Import() | ast.ImportFrom():
                    yield from _in_import(node)
                case _ if isinstance(node, FUNCTIONS):
                    inside = list(ast.iter_child_nodes(node))
                    yield from _absences(inside, Scope(inside, scope))
        except Absent as absence:
            # In a chain of calls, the name is on the last line.
            yield node, getattr(node, "end_lineno", 0), absence


def _in_import(node: ast.Import | ast.ImportFrom) -> Iterator[tuple[ast.AST, int, Absent]]:
    for alias, (_, dotted_name) in zip(node.names, imported_by(node), strict=True):
        try:
            imported(dotted_name)
        except Absent as absence:
            yield node, alias.lineno, absence


def _in_cpp(call: ast.Call) -> Iterator[tuple[ast.AST, int, Absent]]:
    """Yields the missing names, such as `TMath::Voigt`, in the C++ that a call is passed."""
    is_cpp = isinstance(call.func, ast.Attribute) and call.func.attr in _TAKE_CPP
    for argument in call.args if is_cpp else ():
        for idx, line in enumerate(_without_comments(text_of(argument)).split("\n")):
            for name in _SCOPED_NAME.findall(line):
                words = [word for word in name.split("::") if not word.startswith("skirret_")]
                if not values.header_words().issuperset(words):
                    number = min(argument.lineno + idx, argument.end_lineno or argument.lineno)
                    yield call, number, Absent(name, "Skirret's C++ lacks it")


def _without_comments(code: str) -> str:
    return _NO_CODE.sub(lambda match: "\n" * match[0].count("\n"), code)


def _is_declared(title: str, declared: Declared) -> bool:
    """Whether the scripts may define a missing name, such as `ROOT.f`, themselves."""
    owner, name = re.findall(r"(.*?)[.:]*(\w+)$", title)[0]
    if name in declared.attributes:
        return True
    if not owner:
        return name in declared.methods
    if owner != "ROOT":
        # C++ can add to a namespace, but not to a class.
        return owner.startswith(("ROOT", "TMath")) and name in declared.names
    may_be_users = bool(declared.unseen) or name in declared.objects
    return name in declared.names or (may_be_users and not ROOTS_STYLE.fullmatch(name))


def _guarded_in(script: Script) -> Iterator[ast.AST]:
    """Yields the nodes whose failure the script handles, by `try` or by `hasattr`."""
    for node in script.nodes:
        match node:
            case ast.Try(body, handlers) if any(map(_has_fallback, handlers)):
                yield from own_nodes(body)
            case ast.If(test) | ast.IfExp(test):
                asked = set(re.findall(r"hasattr\(.*?, '(\w+)'\)", ast.unparse(test)))
                inside = ast.walk(node) if asked else ()
                yield from (inner for inner in inside if getattr(inner, "attr", None) in asked)


def _has_fallback(handler: ast.ExceptHandler) -> bool:
    caught = ast.unparse(handler.type) if handler.type else ""
    gives_up = re.search(r"\b(raise|exit)\b", ast.unparse(handler))
    return bool(re.search("AttributeError|ImportError", caught)) and not gives_up
