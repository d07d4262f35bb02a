"""Reads the code of one `Declare` or `ProcessLine`, and copies the headers that it includes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skirret._common import locations
from skirret._core import Type
from skirret._cpp import artifacts, runtime, tokens
from skirret._cpp.definitions import Index

_INCLUDE = re.compile(r'#\s*include\s*(?:"([^"]+)"|<([^>]+)>)')
_MACRO = re.compile(r"#\s*(?:define|undef)\s+(\w+)")
# Matches ROOT's header names. Their includes are dropped: ours are included on demand, and scripts
# include many that they never use.
_ROOTS = re.compile(
    r"(ROOT|Math|TMVA)/.+|(T[A-Z0-9]|Roo[A-Z])\w*\.h|R(types|typesCore|iostream|Version|Config)\.h"
)


@dataclass(eq=False)
class Declaration:
    """The code of one `Declare` or `ProcessLine`, and what is known about it."""

    # Its position, from 1, among the declarations that later code can see.
    number: int
    code: str
    # "Declare", or "ProcessLine", whose code may have statements.
    origin: str
    # The code and its headers as the compiler gets them, by file name.
    files: dict[str, str] = field(default_factory=dict)
    # The code and its headers as the user wrote them, by their titles in messages.
    originals: dict[str, str] = field(default_factory=dict)
    # The file name for each header that it is the first to include, by path and content.
    headers: dict[tuple[Path, str], str] = field(default_factory=dict)
    words: set[str] = field(default_factory=set)
    macros: set[str] = field(default_factory=set)
    has_directives: bool = False
    # The stored classes that it names, for which structs are generated.
    records: list[Type] = field(default_factory=list)
    # The class of each Python histogram that it uses by name, as a pointer.
    histograms: dict[str, str] = field(default_factory=dict)
    # Whether it may redefine a name, as at ROOT's prompt.
    may_shadow: bool = False
    # The names that it redefines. A macro renames each from here on.
    shadowing: list[str] = field(default_factory=list)
    # The names that it declares, and the symbols of its variables. Both are set by compiling.
    index: Index = field(default_factory=Index)
    symbols: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"declaration {self.number}"

    @property
    def file_name(self) -> str:
        return f"{self.number}.hpp"

    @property
    def texts(self) -> set[str]:
        """The texts of the code and its headers without includes, whose paths vary by host."""
        return {_INCLUDE.sub("", text).strip() for text in self.originals.values()} - {""}

    @property
    def is_visible(self) -> bool:
        """Whether it declares or defines anything that later code can see."""
        return self.index.declares or self.has_directives

    def variables(self) -> dict[str, str]:
        """Returns the qualified names of its namespace-level variables, by symbol."""
        # `_ZG` starts the symbol of a guard or a temporary, and `_ZZ` that of a static local.
        symbols = (symbol for symbol in self.symbols if not symbol.startswith(("_ZG", "_ZZ")))
        names = {symbol: runtime.name_of(symbol) for symbol in symbols}
        declared = {
            symbol: name
            for symbol, name in names.items()
            if name.rpartition("::")[2] in self.index.names
        }
        return {symbol: name for symbol, name in declared.items() if re.fullmatch(r"[\w:]+", name)}

    def renumber(self, number: int) -> None:
        """Moves the declaration to another position, which changes its title and file name."""
        text = self.files.pop(self.file_name).partition("\n")[2]
        original = self.originals.pop(self.title)
        self.number = number
        self.files[self.file_name] = f'#line 1 "{self.title}"\n{text}'
        self.originals[self.title] = original


def is_roots_header(name: str) -> bool:
    """Whether an included file is named like one of ROOT's headers."""
    return bool(_ROOTS.fullmatch(name))


def read(
    code: str, origin: str, earlier: Sequence[Declaration], include_paths: Sequence[Path]
) -> Declaration:
    """Returns a declaration of `code` that follows `earlier`, with its headers copied in."""
    new = Declaration(len(earlier) + 1, code, origin)
    _Reader(new, earlier, include_paths).read(new.title, code, Path.cwd(), new.file_name)
    return new


class _Reader:
    """Collects a declaration's words and macros, and follows its includes."""

    def __init__(
        self, new: Declaration, earlier: Sequence[Declaration], include_paths: Sequence[Path]
    ) -> None:
        self._new = new
        self._include_paths = include_paths
        self._file_names = {
            key: name for declaration in earlier for key, name in declaration.headers.items()
        }

    def read(self, title: str, text: str, folder: Path, file_name: str) -> None:
        new = self._new
        fragments = [f'#line 1 "{title}"\n']
        position = 0
        new.originals[title] = text
        for token in tokens.tokenize(text):
            if token.kind == "word":
                new.words.add(token.text)
            elif token.kind == "directive":
                new.has_directives = True
                new.words.update(re.findall(r"\w+", token.text))
                new.macros.update(_MACRO.findall(token.text)[:1])
                match = _INCLUDE.match(token.text)
                if match and (line := self._included(match, folder)) is not None:
                    fragments += [text[position : token.start], line]
                    position = token.start + match.end()
        new.files[file_name] = "".join([*fragments, text[position:], "\n\n"])

    def _included(self, match: re.Match[str], folder: Path) -> str | None:
        """Returns the line that replaces an `#include`. None leaves a library's to the compiler."""
        name = match[1] or match[2]
        is_quoted = match[1] is not None
        places = (base / name for base in [*[folder] * is_quoted, *self._include_paths, Path.cwd()])
        path = next((place.resolve() for place in places if place.is_file()), None)
        if is_roots_header(name) and (
            path is None or any((parent / "RVersion.h").exists() for parent in path.parents[:2])
        ):
            return ""
        if path is None or not (is_quoted or re.fullmatch(r"[^/]+\.\w+", name)):
            return None
        # Bytes that are no UTF-8, as in a comment in Latin-1, reach the compiler as they are.
        key = (path, locations.read_text(path, str(path), "surrogateescape"))
        if key not in self._file_names:
            file_name = f"{artifacts.digest_of(ascii(key).encode())}.hpp"
            self._file_names[key] = self._new.headers[key] = file_name
            self.read(tokens.title_of(path), key[1], path.parent, file_name)
        return f'#include "{self._file_names[key]}"'
