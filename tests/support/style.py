"""Finds source that lacks its opening sentence or its example, or that binds two names at once.

`python -m support.style [TEXT ...]` prints the findings whose paths contain any of the texts.
"""

import ast
import inspect
import re
import sys
from enum import Enum
from functools import cached_property
from pathlib import Path

import skirret

from support import interface
from support.paths import CHECKOUT

_RUST_ITEM = re.compile(r"(pub(\(\w+\))? )?(struct|enum|trait) |\s*pub (const |unsafe )*fn ")
_RUST_PAIR = re.compile(r"^ *let \((?:mut )?\w+(?:, (?:mut )?\w+)+\) =\s+\(.*,", re.MULTILINE)
_PYTHON_FOLDERS = ["python", "benchmarks", "examples", "firmware"]
# This file's bytes are in the fingerprint of generated data, which any edit would discard.
_EXEMPT = {CHECKOUT / "benchmarks" / "files" / "worker.py"}
# Each method of these has an example. ROOT's other classes have one for the class.
_WITH_EXAMPLES = [
    "Actions",
    "Column",
    "Directory",
    "File",
    "OutputFile",
    "PythonActions",
    "Queries",
    "Site",
    "Table",
    "Transformations",
]


def findings():
    """Returns all findings in order, each as `path:line: what is wrong`."""
    faults = {*_in_interface()}
    for path in CHECKOUT.glob("crates/*/src/**/*.rs"):
        faults.update((path, *fault) for fault in _in_rust(path.read_text("utf-8")))
    sources = {path for folder in _PYTHON_FOLDERS for path in CHECKOUT.glob(f"{folder}/**/*.py")}
    for path in sources - _EXEMPT:
        faults.update((path, *fault) for fault in _in_python(ast.parse(path.read_bytes())))
    return [f"{path.relative_to(CHECKOUT)}:{line}: {what}" for path, line, what in sorted(faults)]


def _in_rust(text):
    text = re.split(r"#\[cfg\(test\)\]\nmod \w+ \{", text)[0]
    if not text.startswith("//!"):
        yield 1, "the module has no comment"
    is_documented = False
    in_attribute = False
    for number, line in enumerate(text.splitlines(), 1):
        if _RUST_ITEM.match(line) and not is_documented:
            yield number, f"no comment on `{line.strip()}`"
        if in_attribute or line.lstrip().startswith("#["):
            in_attribute = not line.endswith("]")
        else:
            is_documented = line.lstrip().startswith("///")
    for pair in _RUST_PAIR.finditer(text):
        yield text.count("\n", 0, pair.start()) + 1, "several bindings on a line"


def _in_python(module):
    if not ast.get_docstring(module):
        yield 1, "the module has no docstring"
    for node in module.body:
        is_public = isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
        is_overload = is_public and "overload" in map(ast.unparse, node.decorator_list)
        needs_docstring = isinstance(node, ast.ClassDef) or (is_public and not is_overload)
        if needs_docstring and not ast.get_docstring(node):
            yield node.lineno, f"no docstring on {node.name}"
    for node in ast.walk(module):
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                # A swap needs both on one line.
                read = {ast.unparse(child) for value in values for child in ast.walk(value)}
                if read.isdisjoint(map(ast.unparse, targets)):
                    yield node.lineno, "several bindings on a line"


def _in_interface():
    for name, value in interface.members():
        if isinstance(value, property | cached_property):
            value = getattr(value, "fget", None) or value.func
        is_class = inspect.isclass(value) and not issubclass(value, Enum | BaseException)
        if not (is_class or inspect.isfunction(value)) or name.endswith("__"):
            continue
        value = inspect.unwrap(value) if inspect.isfunction(value) else value
        if not value.__module__.startswith(skirret.__name__):
            continue
        owner = name.split(".")[0]
        text = inspect.getdoc(value) or ""
        line = 1 if is_class else value.__code__.co_firstlineno
        path = Path(sys.modules[value.__module__].__file__).resolve()
        if not text:
            yield path, line, f"no docstring on {value.__name__}"
        elif owner in ("skirret", *_WITH_EXAMPLES) and ">>> " not in text:
            yield path, line, f"no example for {value.__name__}"


if __name__ == "__main__":
    for finding in findings():
        if any(text in finding for text in sys.argv[1:] or [""]):
            print(finding)
