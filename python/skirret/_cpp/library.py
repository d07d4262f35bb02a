"""Compiles expressions together with the declarations, and loads the result."""

from __future__ import annotations

import ctypes
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skirret import _core
from skirret._cpp import classes, compiler, diagnostics, histograms, source, tokens
from skirret._cpp.declarations import Declaration, Declarations
from skirret._cpp.source import Expression
from skirret._errors import Error

_ROOTS_SPELLING = {
    r"skirret_step_\d+\(.*?\)::|\[abi:\w+\]|std::(__\w+::)?": "",
    r"basic_string<char, [^>]*>, [^>]*> ?>": "string",
    r", allocator<[^<>]*>|(?<=,) ": "",
    r"(?<!>) >": ">",
    "unsigned long long": "ULong64_t",
    "long long": "Long64_t",
}
# For a compiler that is newer than the C++ runtime which Python has loaded.
_OWN_RUNTIME = ["-static-libstdc++", "-Wl,--exclude-libs,ALL"]
_lock = threading.RLock()
# The content of each library that has travelled to this process, by its name.
_arrived: dict[str, bytes] = {}


class Step(NamedTuple):
    result: _core.Type
    type_name: str
    address: int | None
    state: list[str]


class Refusal(NamedTuple):
    expression_idx: int
    message: str


class DeclarationError(Error):
    """It would spoil every graph, whatever its expressions."""


class _Step(ctypes.Structure):
    _fields_ = (
        ("depth", ctypes.c_int),
        ("inside", ctypes.c_char_p),
        ("type_name", ctypes.CFUNCTYPE(ctypes.c_char_p)),
        ("run", ctypes.c_void_p),
    )


class _Start(ctypes.Structure):
    _fields_ = (("num_declared", ctypes.c_int), ("problem", ctypes.c_char_p))


def link(
    expressions: Sequence[Expression], own: Declarations, ignore_bounds: bool
) -> list[Step] | Refusal:
    options = [f"-I{path}" for path in own.include_paths] + [
        "-DSKIRRET_IGNORE_BOUNDS"
    ] * ignore_bounds
    # The members of a file's objects are mostly private.
    options += ["-fno-access-control"] * any(
        classes.last_word(each) in own.names for each in own.classes.values()
    )
    with _lock:
        for name, content in own.libraries.items():
            load_library(name if content is None else _place_of(name, content))
        histograms.sent = own.histograms
        try:
            library = _started(_loaded(source.files_of(expressions, own), options), own)
        except compiler.RefusedError as refusal:
            return _explained(str(refusal), expressions, own)
    table = (_Step * len(expressions)).in_dll(library, "skirret_steps")
    return [_step(*each, own) for each in zip(table, expressions, strict=True)]


def run_statements(own: Declarations) -> None:
    """Those that `ProcessLine` was given since the last library was loaded."""
    if any(each.has_statements and not each.has_run for each in own.declared):
        link([], own, ignore_bounds=False)


def load_library(name: str) -> None:
    try:
        ctypes.CDLL(name, ctypes.RTLD_GLOBAL)
    except OSError as error:
        raise DeclarationError(f"cannot load {name}: {error}") from None


@cache
def _place_of(name: str, content: bytes) -> str:
    """Where a library that has travelled is loaded from. Its own path counts if that has it."""
    if _arrived.setdefault(Path(name).name, content) != content:
        raise DeclarationError(
            f"{name} has changed since a worker loaded it, and a process cannot unload a library;"
            " restart the workers"
        )
    with suppress(OSError):
        if Path(name).read_bytes() == content:
            return name
    return str(compiler.keep(content))


def _step(found: _Step, expression: Expression, own: Declarations) -> Step:
    words = tokens.words(tokens.tokenize(expression.text)) - {name for name, _ in expression.inputs}
    state = own.state_used_by(words) | (
        {f"static in {expression.text}"} if "static" in words else set()
    )
    name = found.type_name().decode()
    for pattern, replacement in _ROOTS_SPELLING.items():
        name = re.sub(pattern, replacement, name)
    inside = found.inside.decode()
    result = own.classes.get(inside) or _core.Type(0, inside)
    return Step(result.with_depth(found.depth), name, found.run, sorted(state))


def _explained(output: str, expressions: Sequence[Expression], own: Declarations) -> Refusal:
    idxs = {source.title_of(idx): idx for idx in range(len(expressions))}
    owners = {
        title: each
        for each in own.declared
        for title in (*each.originals, f"the end of {each.title}")
    }
    texts = {title: owner.originals.get(title, "") for title, owner in owners.items()}
    texts |= {title: expressions[idx].text for title, idx in idxs.items()}
    message, titles = diagnostics.diagnose(output, texts)
    if idx := [idxs[title] for title in titles if title in idxs]:
        return Refusal(idx[0], message)
    raise _withdrawn(own, owners[titles[-1]], message) if titles else DeclarationError(message)


def _withdrawn(own: Declarations, declaration: Declaration, message: str) -> DeclarationError:
    own.forget(declaration)
    return DeclarationError(
        f"{message}\nThat declaration is withdrawn, so a mended one can follow."
    )


def _loaded(files: dict[str, str], options: list[str]) -> ctypes.CDLL:
    _offer_histograms()
    try:
        # Global, so that the variables which libraries share are found. They export nothing else.
        return ctypes.CDLL(str(compiler.build(files, options)), ctypes.RTLD_GLOBAL)
    except OSError as error:
        if re.search("`(GLIBCXX|CXXABI)_", str(error)) and _OWN_RUNTIME[0] not in options:
            return _loaded(files, [*options, *_OWN_RUNTIME])
        if missing := re.search(r"undefined symbol: (\S+)", str(error)):
            problem = f"{_readable(missing[1])} is declared, but defined nowhere"
            raise DeclarationError(f"{problem}; gSystem.Load takes a library that has it") from None
        raise DeclarationError(f"cannot load compiled C++: {error}") from None


def _started(library: ctypes.CDLL, own: Declarations) -> ctypes.CDLL:
    start = _Start.in_dll(library, "skirret_start")
    if start.problem:
        culprit = own.declared[min(start.num_declared, len(own.declared) - 1)]
        raise _withdrawn(
            own,
            culprit,
            f"{start.problem.decode(errors='replace')} while {culprit.title} was set up",
        )
    for each in own.declared:
        each.has_run = True
    return library


def _readable(symbol: str) -> str:
    """The name in a mangled symbol, whose parts each follow their length."""
    parts, rest = [], re.sub(r"^_Z(NK?)?", "", symbol)
    while match := re.match(r"\d+", rest):
        parts.append(rest[match.end() : match.end() + int(match[0])])
        rest = rest[match.end() + int(match[0]) :] if symbol.startswith("_ZN") else ""
    return "::".join(parts) or symbol


@cache
def _offer_histograms() -> None:
    core = ctypes.CDLL(_core.__file__, ctypes.RTLD_GLOBAL)
    ctypes.c_void_p.in_dll(core, "skirret_find").value = ctypes.cast(
        histograms.find, ctypes.c_void_p
    ).value
