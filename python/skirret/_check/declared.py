"""Collects the names that scripts add to ROOT's: in C++ strings, in headers, or in Python."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from skirret._check.scripts import Script, files_below
from skirret._cpp import tokens
from skirret._cpp.declarations import is_roots_header
from skirret._cpp.definitions import definitions, index_of

_CPP_FILE = re.compile(r"[\w./+-]*\.(?:h|hh|hpp|hxx|icc|C|c|cc|cpp|cxx)\b")
_MACRO = re.compile(r"#\s*define\s+(\w+)")
_OBJECT = re.compile(r"(?:^|>>[ +]*)(\w+)(?:$|\()")
# The functions whose first argument is C++, or names a file of it.
_LOADERS = {"Declare", "ProcessLine", "LoadMacro", "LoadFile", "CompileMacro", "cppdef", "include"}
# The placeholder for a part of a string that is known only at run time.
_FIELD = "skirret_field"


class Declared:
    """The names that some scripts may define.

    It errs on the side of silence: any string may be C++, and any header may be included.
    """

    def __init__(self, scripts: Sequence[Script]) -> None:
        self._folders = {script.path.parent for script in scripts}
        self._read_files: set[Path] = set()
        # The names that C++ declares at the top level or in namespaces.
        self.names: set[str] = set()
        # The attributes that Python sets, on any object.
        self.attributes: set[str] = set()
        # Python's variables, functions and classes, which `import *` or `global` may pass on.
        self.variables: set[str] = set()
        # Whatever might be a method: every word of the C++, and Python's functions.
        self.methods: set[str] = set()
        # The names that a histogram may have, under which `ROOT` would find it.
        self.objects = {"htemp"}
        # The C++ files and libraries that are loaded, but cannot be read.
        self.unseen: set[str] = set()
        for script in scripts:
            for node in script.nodes:
                self._note(node)

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Constant(str()) | ast.JoinedStr():
                self._read(text_of(node))
            case ast.FunctionDef(name):
                self.methods.add(name)
                self.variables.add(name)
            case ast.Name(name, ast.Store()) | ast.ClassDef(name):
                self.variables.add(name)
            case ast.Attribute(attr=name, ctx=ast.Store()):
                self.attributes.add(name)
            case ast.Call(ast.Attribute(attr="Load"), [library]):
                if not re.fullmatch(
                    r"lib(Physics|GenVector|Math\w+|ROOT\w+|Roo\w+)(\.so)?", text_of(library)
                ):
                    self.unseen.add(ast.unparse(library))
            case ast.Call(ast.Attribute(attr=loader), [code, *_]) if loader in _LOADERS:
                for name in _CPP_FILE.findall(text_of(code)):
                    if not (is_roots_header(name) or self._files_named(name)):
                        self.unseen.add(name.replace(_FIELD, "{}"))

    def _read(self, text: str) -> None:
        for name in _CPP_FILE.findall(text):
            for path in set(self._files_named(name)) - self._read_files:
                self._read_files.add(path)
                try:
                    self._read(path.read_text("utf-8", "replace"))
                except OSError:
                    self.unseen.add(str(path))
        self.objects.update(_OBJECT.findall(text))
        if re.search(r"[;{=]|#\s*define", text):
            # As in `ProcessLine`, the last semicolon may be left out.
            code = [token for token in tokens.tokenize(f"{text}\n;") if token.kind != "directive"]
            names = [*index_of(list(definitions(code))).names, *_MACRO.findall(text)]
            self.names.update(names)
            self.methods |= tokens.words(code) if names else set()

    def _files_named(self, name: str) -> list[Path]:
        """Returns the files that `name` may mean: any of that name near the scripts."""
        places = [folder / name for folder in (Path(), *self._folders)]
        return [*filter(_is_file, places)] or self._by_name.get(Path(name).name, [])

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        by_name: dict[str, list[Path]] = {}
        folders = {folder.resolve() for folder in self._folders}
        for folder in folders:
            for path in files_below(folder) if folders.isdisjoint(folder.parents) else ():
                if _CPP_FILE.fullmatch(path.name):
                    by_name.setdefault(path.name, []).append(path)
        return by_name


def text_of(node: ast.AST) -> str:
    """Returns a string expression's text, with a placeholder for each unknown part."""
    return "".join(_fragments_of(node))


def _fragments_of(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Constant(str(text)):
            yield text
        case ast.JoinedStr(fragments):
            yield from map(text_of, fragments)
        case ast.BinOp(left, ast.Add(), right):
            yield from map(text_of, (left, right))
        case ast.BinOp(template, ast.Mod()) | ast.Call(ast.Attribute(template, "format")):
            yield text_of(template)
        case _:
            yield _FIELD


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:
        return False
