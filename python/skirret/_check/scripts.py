"""Finds and parses scripts: files, notebooks, and the modules beside them that they import."""

from __future__ import annotations

import ast
import json
import os
import re
import tokenize
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skirret._common.errors import MissingFileError

# Matches an IPython magic or shell line, such as `%time x = 1`, `files = !ls` or `pip install x`.
_MAGIC = re.compile(
    r"([ \t]*)(?:%time +(.*)|(?:\w+ *= *)?[%!].*|[\w.]+\?+|(?:pip|conda|cd|ls|cat|mkdir|rm) .*)"
)


class Cell(NamedTuple):
    """A parsed cell of a notebook, or a whole script."""

    # The position in its notebook, from 1, among cells of any kind. None for a script.
    number: int | None
    tree: ast.Module


@dataclass
class Script:
    """A parsed Python file or notebook."""

    path: Path
    cells: list[Cell] = field(default_factory=list)
    # The syntax errors of the notebook's cells that could not be parsed.
    syntax_errors: list[str] = field(default_factory=list)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return [node for cell in self.cells for node in ast.walk(cell.tree)]


def gather(paths: Sequence[Path]) -> tuple[list[Script], dict[Path, str]]:
    """Parses the scripts at `paths` and their local imports. Also returns why any is unreadable."""
    scripts = []
    unreadable = {}
    seen = set()
    # Each file is paired with the folder that would be first on its `sys.path`.
    waiting = [(file, file.parent) for path in paths for file in _files_at(path)]
    for path, top in waiting:
        if path.resolve() in seen:
            continue
        seen.add(path.resolve())
        try:
            script = _parsed(path)
        except SyntaxError as error:
            unreadable[path] = f"line {error.lineno}: {error.msg}" if error.lineno else error.msg
        except (OSError, ValueError, RecursionError) as error:
            unreadable[path] = getattr(error, "strerror", None) or str(error)
        else:
            scripts.append(script)
            if script.syntax_errors:
                unreadable[path] = "; ".join(script.syntax_errors)
            waiting += [(module, top) for module in _imported_by(script, top)]
    return scripts, unreadable


def files_below(folder: Path) -> Iterator[Path]:
    """Yields the files below a folder, skipping hidden folders and Python environments."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not _is_foreign(Path(parent, name)))
        yield from (Path(parent, name) for name in sorted(names))


def _is_foreign(folder: Path) -> bool:
    markers = (folder / "pyvenv.cfg", folder / "conda-meta")
    return folder.name.startswith(".") or any(map(os.path.exists, markers))


def _files_at(path: Path) -> list[Path]:
    if not path.exists():
        raise MissingFileError(f"{path}: it does not exist")
    if not path.is_dir():
        return [path]
    if files := [file for file in files_below(path) if file.suffix in (".py", ".ipynb")]:
        return files
    raise MissingFileError(f"{path}: it has no script or notebook in it")


def _parsed(path: Path) -> Script:
    if path.suffix != ".ipynb":
        with tokenize.open(path) as file:
            return Script(path, [Cell(None, _tree_of(file.read()))])
    script = Script(path)
    for number, text in _code_cells(path):
        try:
            script.cells.append(Cell(number, _tree_of_cell(text)))
        except SyntaxError as error:
            script.syntax_errors.append(f"cell {number}, line {error.lineno}: {error.msg}")
    return script


def _code_cells(path: Path) -> list[tuple[int, str]]:
    try:
        cells = enumerate(json.loads(path.read_bytes())["cells"], 1)
        return [(n, "".join(cell["source"])) for n, cell in cells if cell["cell_type"] == "code"]
    except (KeyError, TypeError, ValueError):
        raise ValueError("it is no notebook of Jupyter's") from None


def _tree_of_cell(text: str) -> ast.Module:
    if text.lstrip().startswith("%%") and not re.match(r"\s*%%(time|timeit|capture)\b", text):
        # The cell is in another language. Kept as a string, any C++ in it counts as declared.
        return _tree_of(repr(text.lstrip().partition("\n")[2]))
    lines = text.split("\n")
    start = 0
    while True:
        try:
            return _tree_of("\n".join(lines))
        except SyntaxError as error:
            # Drop a magic only if Python rejects it: `% x` may continue an expression.
            places = range(start, min(error.lineno or 0, len(lines)))
            idx = next((idx for idx in places[::-1] if _MAGIC.fullmatch(lines[idx])), None)
            if idx is None:
                raise
            start = _drop_magic(lines, idx)


def _drop_magic(lines: list[str], first: int) -> int:
    """Replaces a magic with the Python in it, or `pass`. Returns the index of the next line."""
    end = first + 1
    while lines[end - 1].endswith("\\") and end < len(lines):
        end += 1
    kept = _MAGIC.sub(lambda line: line[1] + (line[2] or "pass"), lines[first], count=1)
    lines[first:end] = [kept.removesuffix("\\"), *[""] * (end - first - 1)]
    return end


def _tree_of(text: str) -> ast.Module:
    with warnings.catch_warnings():
        # Scripts are full of escapes such as "\mu".
        warnings.simplefilter("ignore")
        return ast.parse(text)


def _imported_by(script: Script, top: Path) -> Iterator[Path]:
    for node in script.nodes:
        if isinstance(node, ast.Import):
            folder = top
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            folder = script.path.parent.joinpath(*[".."] * (node.level - 1)) if node.level else top
            package = node.module or ""
            names = [package, *(f"{package}.{alias.name}" for alias in node.names)]
        else:
            continue
        for name in names:
            module = folder.joinpath(*name.split("."))
            yield from filter(os.path.isfile, [Path(f"{module}.py"), module / "__init__.py"])
