"""All the C++ that has been declared in this process. It is compiled only along with a graph."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from skirret import _files
from skirret._core import Type
from skirret._cpp import classes, sharing, tokens
from skirret._cpp.definitions import Definition, definitions

_INCLUDE = re.compile(r'#\s*include\s*(?:"([^"]+)"|<([^>]+)>)')
# What ROOT's headers are called. Ours are included anyway, and many are included for nothing.
_ROOTS = re.compile(
    r"(ROOT|Math|TMVA)/.+|(T[A-Z0-9]|Roo[A-Z])\w*\.h|R(types|typesCore|iostream|Version|Config)\.h"
)
_LIBRARY_STATE = {"gRandom", "rand", "srand", "random", "drand48", "lrand48"}


@dataclass(eq=False)
class Declaration:
    """What one call brought, with the headers as they were then."""

    number: int
    code: str
    # The code and its headers as the compiler gets them, by the names of their files.
    files: dict[str, str] = field(default_factory=dict)
    # The same as the user wrote them, by what messages call them.
    originals: dict[str, str] = field(default_factory=dict)
    headers: dict[tuple[Path, str], str] = field(default_factory=dict)
    definitions: list[Definition] = field(default_factory=list)
    # Those that are to be run.
    statements: list[str] = field(default_factory=list)
    words: set[str] = field(default_factory=set)
    # Of all that was read up to its end. A worker outlives its clients, who may reuse names.
    digest: str = ""
    has_run: bool = False

    @property
    def title(self) -> str:
        return f"declaration {self.number}"

    @property
    def texts(self) -> set[str]:
        """The code and its headers, without the paths by which they include each other."""
        return {_INCLUDE.sub("", text).strip() for text in self.originals.values()} - {""}

    @property
    def has_statements(self) -> bool:
        return any(each.kind == "statement" and not each.names for each in self.definitions)

    @property
    def has_only_statements(self) -> bool:
        return bool(self.statements) and len(self.statements) == len(self.definitions)


@dataclass
class Declarations:
    declared: list[Declaration] = field(default_factory=list)
    include_paths: list[Path] = field(default_factory=list)
    # The names of those that are loaded, each with its content if that is to travel to workers.
    libraries: dict[str, bytes | None] = field(default_factory=dict)
    # What is declared, by name.
    names: dict[str, list[Definition]] = field(default_factory=dict)
    # The classes of the files that frames have read, by their keys.
    classes: dict[str, Type] = field(default_factory=dict)
    # On a worker, those of the client's that the code may ask for.
    histograms: dict[str, object] | None = None
    _num_ever: int = 0

    def declare(self, code: str, *, runs_statements: bool = False) -> None:
        """The same code again changes nothing, so that a notebook's cell can be run twice."""
        new = Declaration(self._num_ever + 1, code)
        _Reader(self, new, runs_statements).read(new.title, code, Path.cwd(), f"{new.number}.hpp")
        is_repeated = any(each.code == code for each in self.declared) and not new.headers
        if not is_repeated or (runs_statements and new.has_statements):
            self.declared.append(new)
            self._num_ever += 1
            self._index()

    def learn(self, types: Iterable[Type]) -> None:
        """Lets all C++ name the classes in these."""
        for ty in types:
            self.classes |= {classes.key_of(each): each for each in classes.records_in(ty)}

    def forget(self, declaration: Declaration) -> None:
        self.declared = [each for each in self.declared if each is not declaration]
        self._index()

    def _index(self) -> None:
        self.names = {}
        for found in (found for each in self.declared for found in each.definitions):
            for name in found.names:
                self.names.setdefault(name, []).append(found)

    def state_used_by(self, mentioned: Iterable[str]) -> set[str]:
        """The names of the variables that can be reached from these words, and can change."""
        seen, pending, state = set[str](), list(mentioned), set()
        while pending:
            if (word := pending.pop()) not in seen:
                seen.add(word)
                for found in self.names.get(word, ()):
                    pending += tokens.words(found.tokens)
                    state |= {word} if found.is_state else set()
        return state | (seen & _LIBRARY_STATE)


current = Declarations()


class _Reader:
    def __init__(self, earlier: Declarations, new: Declaration, runs_statements: bool) -> None:
        self._earlier, self._new, self._runs_statements = earlier, new, runs_statements
        names = earlier.names
        self._known = set(names)
        self._variables = {
            name for name, found in names.items() if any(each.kind == "variable" for each in found)
        }

    def read(self, title: str, text: str, folder: Path, file_name: str) -> None:
        new = self._new
        lexed, edits = tokens.tokenize(text), list[sharing.Edit]()
        new.originals[title] = text
        for token in lexed:
            if token.kind == "directive":
                new.words.update(re.findall(r"\w+", token.text))
                match = _INCLUDE.match(token.text)
                if match and (line := self._included(match, folder)) is not None:
                    edits.append((token.start, token.start + match.end(), line))
        before = new.digest or "".join(each.digest for each in self._earlier.declared[-1:])
        content = f"{before} {new.number} {text}".encode(errors="surrogateescape")
        new.digest = hashlib.sha256(content).hexdigest()[:16]
        for found in definitions(lexed, self._variables):
            tag = f"skirret_{new.digest}"
            if found.kind == "statement" and not found.names:
                if self._runs_statements and title == new.title:
                    edits += sharing.run_once(found, tag)
                    new.statements.append(text[found.tokens[0].start : found.tokens[-1].end])
            else:
                edits += sharing.edits(found, tag, self._known)
            self._known.update(found.names)
            new.definitions.append(found)
        new.words |= tokens.words(lexed)
        new.files[file_name] = f'#line 1 "{title}"\n{sharing.applied(text, edits)}\n\n'

    def _included(self, match: re.Match[str], folder: Path) -> str | None:
        """What takes the place of an `#include`. Libraries are left to the compiler."""
        name, is_quoted = match[1] or match[2], match[1] is not None
        places = (
            each / name
            for each in [*[folder] * is_quoted, *self._earlier.include_paths, Path.cwd()]
        )
        path = next((each.resolve() for each in places if each.is_file()), None)
        if _ROOTS.fullmatch(name) and (
            path is None or any((each / "RVersion.h").exists() for each in path.parents[:2])
        ):
            return ""
        if path is None or not (is_quoted or re.fullmatch(r"[^/]+\.\w+", name)):
            return None
        # Bytes that are no UTF-8, as in a comment in Latin-1, reach the compiler as they are.
        key = (path, _files.read_text(path, str(path), "surrogateescape"))
        known = {
            key: name
            for each in (*self._earlier.declared, self._new)
            for key, name in each.headers.items()
        }
        if key not in known:
            known[key] = self._new.headers[key] = f"{self._new.number}-{len(self._new.headers)}.hpp"
            self.read(tokens.title_of(path), key[1], path.parent, known[key])
        return f'#include "{known[key]}"'
