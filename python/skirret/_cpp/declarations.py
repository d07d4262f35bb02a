"""One call of `Declare` or `ProcessLine`: its code, and a copy of the headers that it includes."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skirret._common import locations
from skirret._core import Type
from skirret._cpp import runtime, store, tokens
from skirret._cpp.definitions import Index

_INCLUDE = re.compile(r'#\s*include\s*(?:"([^"]+)"|<([^>]+)>)')
_MACRO = re.compile(r"#\s*(?:define|undef)\s+(\w+)")
# What ROOT's headers are called. Ours are included anyway, and many are included for nothing.
_ROOTS = re.compile(
    r"(ROOT|Math|TMVA)/.+|(T[A-Z0-9]|Roo[A-Z])\w*\.h|R(types|typesCore|iostream|Version|Config)\.h"
)


@dataclass(eq=False)
class Declaration:
    # One more than the number of those before it that later code can see.
    number: int
    code: str
    # "Declare", or "ProcessLine" if it may have statements.
    origin: str
    # The code and its headers as the compiler gets them, by the names of their files.
    files: dict[str, str] = field(default_factory=dict)
    # The same as the user wrote them, by what messages call them.
    originals: dict[str, str] = field(default_factory=dict)
    headers: dict[tuple[Path, str], str] = field(default_factory=dict)
    words: set[str] = field(default_factory=set)
    macros: set[str] = field(default_factory=set)
    has_directives: bool = False
    # The classes of files that it names, and for which structs are generated.
    records: list[Type] = field(default_factory=list)
    # Python's histograms that it names as if they were pointers, each with its class.
    histograms: dict[str, str] = field(default_factory=dict)
    # The names that it defines again, if it may. A macro gives each another from here on.
    may_shadow: bool = False
    shadowing: list[str] = field(default_factory=list)
    # The compiler fills in these. The symbols are those of the variables in its object file.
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
        """The code and its headers, without the paths by which they include each other."""
        return {_INCLUDE.sub("", text).strip() for text in self.originals.values()} - {""}

    @property
    def is_lasting(self) -> bool:
        """Whether later code can see anything of it."""
        return self.index.declares or self.has_directives

    def variables(self) -> dict[str, str]:
        """The names of its variables that any code can use, by their symbols."""
        symbols = (each for each in self.symbols if not each.startswith(("_ZG", "_ZZ")))
        names = {each: runtime.name_of(each) for each in symbols}
        own = {
            symbol: name
            for symbol, name in names.items()
            if name.rpartition("::")[2] in self.index.names
        }
        return {symbol: name for symbol, name in own.items() if re.fullmatch(r"[\w:]+", name)}

    def renumber(self, number: int) -> None:
        text = self.files.pop(self.file_name).partition("\n")[2]
        original = self.originals.pop(self.title)
        self.number = number
        self.files[self.file_name] = f'#line 1 "{self.title}"\n{text}'
        self.originals[self.title] = original


def is_roots_header(name: str) -> bool:
    return bool(_ROOTS.fullmatch(name))


def read(
    code: str, origin: str, earlier: Sequence[Declaration], include_paths: Sequence[Path]
) -> Declaration:
    new = Declaration(len(earlier) + 1, code, origin)
    _Reader(new, earlier, include_paths).read(new.title, code, Path.cwd(), new.file_name)
    return new


class _Reader:
    def __init__(
        self, new: Declaration, earlier: Sequence[Declaration], include_paths: Sequence[Path]
    ) -> None:
        self._new, self._include_paths = new, include_paths
        self._known = {key: name for each in earlier for key, name in each.headers.items()}

    def read(self, title: str, text: str, folder: Path, file_name: str) -> None:
        new, pieces, done = self._new, [f'#line 1 "{title}"\n'], 0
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
                    pieces += [text[done : token.start], line]
                    done = token.start + match.end()
        new.files[file_name] = "".join([*pieces, text[done:], "\n\n"])

    def _included(self, match: re.Match[str], folder: Path) -> str | None:
        """What takes the place of an `#include`. Libraries are left to the compiler."""
        name, is_quoted = match[1] or match[2], match[1] is not None
        places = (each / name for each in [*[folder] * is_quoted, *self._include_paths, Path.cwd()])
        path = next((each.resolve() for each in places if each.is_file()), None)
        if is_roots_header(name) and (
            path is None or any((each / "RVersion.h").exists() for each in path.parents[:2])
        ):
            return ""
        if path is None or not (is_quoted or re.fullmatch(r"[^/]+\.\w+", name)):
            return None
        # Bytes that are no UTF-8, as in a comment in Latin-1, reach the compiler as they are.
        key = (path, locations.read_text(path, str(path), "surrogateescape"))
        if key not in self._known:
            file_name = f"{store.digest_of(ascii(key).encode())}.hpp"
            self._known[key] = self._new.headers[key] = file_name
            self.read(tokens.title_of(path), key[1], path.parent, file_name)
        return f'#include "{self._known[key]}"'
