"""Runs the system's compiler to preprocess, compile and link. `artifacts.py` caches results."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skirret import _core
from skirret._common import config
from skirret._common.errors import Error
from skirret._cpp import artifacts, sharing
from skirret._cpp.definitions import Index

if TYPE_CHECKING:
    import subprocess

MAIN = "main.cpp"
HEADERS = Path(__file__).with_name("include")

_HERE = Path(__file__).parent
# These flags make arithmetic match the built-in language, and trap a division by zero or a missing
# `return`. With a section per symbol, the object file shows what each can reach.
_FLAGS = shlex.split(
    "-std=c++2a -O2 -fPIC -pipe -fdiagnostics-color=never -ffunction-sections -fdata-sections"
    " -ffp-contract=off -fno-math-errno -fwrapv -fsigned-char -fno-delete-null-pointer-checks"
    " -fsanitize=return,integer-divide-by-zero -fsanitize-undefined-trap-on-error"
)
_WRAPPED = [f"-Wl,--wrap=__cxa_guard_{name}" for name in ("acquire", "release", "abort")]
_ERROR_IN_CODE = re.compile(r":\d+: (fatal )?error: ")


class Variable(NamedTuple):
    """A writable variable in an object file."""

    symbol: str
    # Whether the loader shares it between libraries.
    is_shared: bool
    is_thread_local: bool


class Reach(NamedTuple):
    """Everything that an exported function may read, write or call, directly or indirectly."""

    # The symbols of writable variables.
    variables: Sequence[str] = ()
    # The symbols that other libraries define.
    undefined: Sequence[str] = ()
    # A hash of the reachable code and data.
    digest: str = ""


class Object(NamedTuple):
    """The result of one compilation: an object file and its symbols, or the compiler's errors."""

    # None if the code was refused, or only checked.
    path: Path | None
    is_refused: bool
    messages: str
    # The names that the new declaration, if there is one, declares.
    declared: Index
    variables: list[Variable]
    # What each exported symbol can reach.
    reach: dict[str, Reach]


def command() -> list[str] | None:
    """Returns the compiler's command: `CXX`, or else the first on the path.

    None if there is none.
    """
    chosen = os.environ.get("CXX", "").strip()
    with suppress(ValueError):
        for name in [chosen] if chosen else ["c++", "g++", "clang++"]:
            program, *options = [name] if shutil.which(name) else shlex.split(name)
            if path := shutil.which(program):
                return [str(Path(path).absolute()), *options]
    return None


def require(reason: str) -> list[str]:
    """Returns the compiler's command, or raises an error that says that `reason` needs one."""
    if (arguments := command()) is None:
        chosen = os.environ.get("CXX", "").strip()
        cause = f"CXX is {chosen!r}, which is no program" if chosen else "none was found"
        raise Error(
            f"{reason} needs a C++ compiler, but {cause}. Install g++ or clang++"
            " (`apt install g++`, `dnf install gcc-c++`, `conda install cxx-compiler`), or set CXX"
        )
    return arguments


def compiled(files: Mapping[str, str], options: Sequence[str], only_checks: bool = False) -> Object:
    """Compiles `MAIN`, which may include the other `files`. `options` follow our own flags."""
    inputs = [_toolchain(), files, options, only_checks]
    facts, path, _ = artifacts.cached(inputs, partial(_compile, files, options, only_checks))
    variables = [Variable(*fields) for fields in facts["variables"]]
    return Object(
        path,
        facts["is_refused"],
        facts["messages"],
        Index(*facts["index"]),
        variables,
        {name: Reach(*fields) for name, fields in facts["reach"].items()},
    )


def messages_on(files: Mapping[str, str], options: Sequence[str]) -> str:
    """Returns the compiler's messages for the files as written, so that columns are exact."""

    def check(work: Path) -> artifacts.Artifact:
        return artifacts.Artifact(
            _run(work, files, [*_headers(files, options), "-fsyntax-only", MAIN]).stderr
        )

    return str(artifacts.cached([_toolchain(), files, options], check).facts)


def linked(
    objects: Sequence[Path], suffix: str, plain: Collection[str], options: Sequence[str]
) -> Path:
    """Links a library. All variables but the `plain` ones get `suffix` added to their symbols."""

    def link(work: Path) -> artifacts.Artifact:
        names = [f"{idx}.o" for idx in range(len(objects))]
        for name, path in zip(names, objects, strict=True):
            (work / name).write_bytes(_core.relabelled(path.read_bytes(), suffix, {*plain}))
        return _link(work, [*names, f"-Wl,-T,{_HERE / 'library.ld'}", *_WRAPPED, *options])

    inputs = [_toolchain(), [path.name for path in objects], suffix, sorted(plain), options]
    return _library(artifacts.cached(inputs, link))


def runtime(options: Sequence[str]) -> Path:
    """Builds `runtime.cpp` into a library, and returns its path."""
    arguments = ["-isystem", str(HEADERS), str(_HERE / "runtime.cpp"), "-O1", "-pthread", "-lrt"]
    return _library(
        artifacts.cached([_toolchain(), options], lambda work: _link(work, [*arguments, *options]))
    )


def _library(artifact: artifacts.Artifact) -> Path:
    assert artifact.file
    return artifact.file


def _link(work: Path, arguments: list[str]) -> artifacts.Artifact:
    run = _run(work, {}, ["-shared", *arguments, "-o", "library.so"])
    if run.returncode != 0:
        raise _failure(run)
    return artifacts.Artifact(None, work / "library.so")


def _compile(
    files: Mapping[str, str], options: Sequence[str], only_checks: bool, work: Path
) -> artifacts.Artifact:
    facts = {"is_refused": True, "index": Index(), "variables": [], "reach": {}}
    preprocessing = ["-E", "-fpch-preprocess", "-MMD", "-MF", "headers", MAIN, "-o", "main.ii"]
    run = _run(work, files, [*_headers(files, options), *preprocessing])
    if run.returncode != 0:
        raise PreprocessorError(run.stderr) if _ERROR_IN_CODE.search(run.stderr) else _failure(run)
    text, facts["index"] = sharing.rewritten(
        (work / "main.ii").read_text("utf-8", "surrogateescape")
    )
    job = ["-fsyntax-only"] if only_checks else ["-c", "-o", "main.o"]
    run = _run(work, {"main.ii": text}, [*options, *job, "main.ii"])
    if run.returncode != 0 and (run.returncode != 1 or not _ERROR_IN_CODE.search(run.stderr)):
        raise _failure(run)
    facts |= {"is_refused": run.returncode != 0, "messages": run.stderr}
    path = None if run.returncode != 0 or only_checks else work / "main.o"
    if path:
        symbols = _core.read_symbols(path.read_bytes())
        # The facts are cached as JSON, which takes named tuples but not the core's objects.
        facts["variables"] = [
            Variable(variable.symbol, variable.is_shared, variable.is_thread_local)
            for variable in symbols.variables
        ]
        facts["reach"] = {
            name: Reach(reach.variables, reach.undefined, reach.digest)
            for name, reach in symbols.exports.items()
        }
    return artifacts.Artifact(facts, path, _other_headers(work / "headers"))


class PreprocessorError(Exception):
    """The preprocessor has refused the code.

    Never cached, since a missing header may yet appear.
    """


def _headers(files: Mapping[str, str], options: Sequence[str]) -> list[str]:
    """Returns `options` and the flags that find our headers. Precompiles `MAIN`'s first header."""
    prelude = files[MAIN].split('"', 2)[1]
    macros = [option for option in options if option.startswith("-D")]

    def precompile(folder: Path) -> None:
        (folder / "skirret").mkdir(parents=True)
        job = ["-isystem", str(HEADERS), "-x", "c++-header", MAIN, "-o", f"{prelude}.gch"]
        run = _run(folder, {MAIN: f"#include <{prelude}>\n"}, [*macros, *job])
        if run.returncode != 0:
            raise _failure(run)

    precompiled = artifacts.cached_folder([_toolchain(), prelude, macros], precompile)
    return ["-isystem", str(precompiled), "-isystem", str(HEADERS), *options]


def _run(
    work: Path, files: Mapping[str, str], arguments: list[str]
) -> subprocess.CompletedProcess[str]:
    import subprocess

    for name, text in files.items():
        (work / name).write_text(text, "utf-8", errors="surrogateescape")
    return subprocess.run(
        [*_command_line(), *arguments],
        cwd=work,
        env=os.environ | {"LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )


def _failure(run: subprocess.CompletedProcess[str]) -> Error:
    cause = run.stderr.strip()[:600] or f"it ended with {run.returncode}"
    return Error(f"the C++ compiler failed: {cause}")


def _command_line() -> list[str]:
    users_flags = shlex.split(os.environ.get("SKIRRET_CXXFLAGS", ""))
    return [*require("declared code"), *_FLAGS, *users_flags]


def linking_digest() -> str:
    """Returns a hash of what code depends on beside its object file: flags, and our runtime."""
    return artifacts.digest_of(ascii([_command_line()[1:], installation()[0]]).encode())


def _toolchain() -> list[object]:
    """Returns the part of a cache key that identifies the compiler, its flags and our headers."""
    arguments = _command_line()
    stamp = Path(arguments[0]).stat()
    return [arguments, stamp.st_size, stamp.st_mtime, installation()]


@cache
def installation() -> list[object]:
    """Returns the part of a cache key that identifies our headers, our tools and the system."""
    names = (
        "runtime.cpp",
        "library.ld",
        "sharing.py",
        "definitions.py",
        "tokens.py",
        "names.py",
        "compiler.py",
    )
    paths = [*(_HERE / name for name in names), *sorted(HEADERS.rglob("*.hpp"))]
    content = artifacts.digest_of(b"".join(path.read_bytes() for path in paths))
    return [content, _core.version, str(_HERE), os.uname().machine, config.c_library()]


def _other_headers(rule: Path) -> tuple[Path, ...]:
    """Returns the user's headers that a Make rule from `-MMD` lists by absolute paths."""
    words = re.findall(r"(?:\\.|[^\s\\])+", os.fsdecode(rule.read_bytes()))
    paths = (Path(re.sub(r"\\(.)", r"\1", word).replace("$$", "$")) for word in words)
    return tuple(path for path in paths if path.is_absolute() and path.suffix != ".gch")
