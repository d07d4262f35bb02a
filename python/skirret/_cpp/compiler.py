"""Runs the system's compiler: preprocesses, compiles and links. `store.py` keeps the results."""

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
from skirret._cpp import sharing, store
from skirret._cpp.definitions import Index

if TYPE_CHECKING:
    import subprocess

MAIN = "main.cpp"
HEADERS = Path(__file__).with_name("include")

_HERE = Path(__file__).parent
# Arithmetic is that of the built-in language. Dividing by zero, or forgetting to return, traps.
# With a section for each function and variable, the object file shows what reaches what.
_FLAGS = shlex.split(
    "-std=c++2a -O2 -fPIC -pipe -fdiagnostics-color=never -ffunction-sections -fdata-sections"
    " -ffp-contract=off -fno-math-errno -fwrapv -fsigned-char -fno-delete-null-pointer-checks"
    " -fsanitize=return,integer-divide-by-zero -fsanitize-undefined-trap-on-error"
)
_WRAPPED = [f"-Wl,--wrap=__cxa_guard_{name}" for name in ("acquire", "release", "abort")]
_ERROR_IN_CODE = re.compile(r":\d+: (fatal )?error: ")


class Variable(NamedTuple):
    """Data in an object file that code can write to."""

    symbol: str
    # Whether other libraries can use the same one.
    is_shared: bool
    is_thread_local: bool


class Reach(NamedTuple):
    """All that some code may read, write or call, however indirectly."""

    # The symbols of the variables, and of whatever comes from other libraries.
    variables: Sequence[str] = ()
    others: Sequence[str] = ()
    # A hash of the code and the data.
    digest: str = ""


class Object(NamedTuple):
    """What the compiler has made of some files."""

    # None if it has refused them, or was only to check them.
    path: Path | None
    is_refused: bool
    messages: str
    # Of the declaration that is new in them.
    declared: Index
    variables: list[Variable]
    # That of each export.
    reach: dict[str, Reach]


def command() -> list[str] | None:
    """Nothing if there is no compiler."""
    chosen = os.environ.get("CXX", "").strip()
    with suppress(ValueError):
        for name in [chosen] if chosen else ["c++", "g++", "clang++"]:
            program, *options = [name] if shutil.which(name) else shlex.split(name)
            if found := shutil.which(program):
                return [str(Path(found).absolute()), *options]
    return None


def require(reason: str) -> list[str]:
    if (found := command()) is None:
        chosen = os.environ.get("CXX", "").strip()
        lack = f"CXX is {chosen!r}, which is no program" if chosen else "none was found"
        raise Error(
            f"{reason} needs a C++ compiler, but {lack}. Install g++ or clang++ (`apt install g++`,"
            " `dnf install gcc-c++`, `conda install cxx-compiler`), or set CXX"
        )
    return found


def compiled(files: Mapping[str, str], options: Sequence[str], only_checks: bool = False) -> Object:
    """Compiles `MAIN`, which may include the other files. `options` come after our own."""
    recipe = [_toolchain(), files, options, only_checks]
    facts, path, _ = store.made(recipe, partial(_compile, files, options, only_checks))
    variables = [Variable(*each) for each in facts["variables"]]
    return Object(
        path,
        facts["is_refused"],
        facts["messages"],
        Index(*facts["index"]),
        variables,
        {name: Reach(*each) for name, each in facts["reach"].items()},
    )


def messages_on(files: Mapping[str, str], options: Sequence[str]) -> str:
    """What the compiler says of the files as they are written, with exact columns."""

    def check(work: Path) -> store.Made:
        return store.Made(
            _run(work, files, [*_headers(files, options), "-fsyntax-only", MAIN]).stderr
        )

    return str(store.made([_toolchain(), files, options], check).facts)


def linked(
    objects: Sequence[Path], suffix: str, plain: Collection[str], options: Sequence[str]
) -> Path:
    """Links a library. Its variables get a `suffix`, but for the `plain` symbols."""

    def link(work: Path) -> store.Made:
        names = [f"{idx}.o" for idx in range(len(objects))]
        for name, path in zip(names, objects, strict=True):
            (work / name).write_bytes(_core.relabelled(path.read_bytes(), suffix, {*plain}))
        return _link(work, [*names, f"-Wl,-T,{_HERE / 'library.ld'}", *_WRAPPED, *options])

    recipe = [_toolchain(), [path.name for path in objects], suffix, sorted(plain), options]
    return _library(store.made(recipe, link))


def runtime(options: Sequence[str]) -> Path:
    """The library that `runtime.cpp` becomes."""
    arguments = ["-isystem", str(HEADERS), str(_HERE / "runtime.cpp"), "-O1", "-pthread", "-lrt"]
    return _library(
        store.made([_toolchain(), options], lambda work: _link(work, [*arguments, *options]))
    )


def _library(made: store.Made) -> Path:
    assert made.file
    return made.file


def _link(work: Path, arguments: list[str]) -> store.Made:
    run = _run(work, {}, ["-shared", *arguments, "-o", "library.so"])
    if run.returncode != 0:
        raise _failure(run)
    return store.Made(None, work / "library.so")


def _compile(
    files: Mapping[str, str], options: Sequence[str], only_checks: bool, work: Path
) -> store.Made:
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
        facts["variables"], facts["reach"] = _core.survey_object(path.read_bytes())
    return store.Made(facts, path, _other_headers(work / "headers"))


class PreprocessorError(Exception):
    """What the compiler has said. It is not remembered, since a missing header may yet appear."""


def _headers(files: Mapping[str, str], options: Sequence[str]) -> list[str]:
    """These options, and those that find our headers with `MAIN`'s first one precompiled."""
    prelude = files[MAIN].split('"', 2)[1]
    macros = [each for each in options if each.startswith("-D")]

    def precompile(folder: Path) -> None:
        (folder / "skirret").mkdir(parents=True)
        job = ["-isystem", str(HEADERS), "-x", "c++-header", MAIN, "-o", f"{prelude}.gch"]
        run = _run(folder, {MAIN: f"#include <{prelude}>\n"}, [*macros, *job])
        if run.returncode != 0:
            raise _failure(run)

    precompiled = store.made_folder([_toolchain(), prelude, macros], precompile)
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
    own = shlex.split(os.environ.get("SKIRRET_CXXFLAGS", ""))
    return [*require("declared code"), *_FLAGS, *own]


def linking_digest() -> str:
    """Stands for what compiled code depends on beside its object file: flags, and our runtime."""
    return store.digest_of(ascii([_command_line()[1:], installation()[0]]).encode())


def _toolchain() -> list[object]:
    """All that a product depends on beside its own files and options."""
    arguments = _command_line()
    stamp = Path(arguments[0]).stat()
    return [arguments, stamp.st_size, stamp.st_mtime, installation()]


@cache
def installation() -> list[object]:
    """Stands for our own headers and tools, and for the system that they are on."""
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
    content = store.digest_of(b"".join(path.read_bytes() for path in paths))
    return [content, _core.version, str(_HERE), os.uname().machine, config.c_library()]


def _other_headers(rule: Path) -> tuple[Path, ...]:
    """Those in a rule for Make that are neither the library's own files nor the system's."""
    words = re.findall(r"(?:\\.|[^\s\\])+", os.fsdecode(rule.read_bytes()))
    paths = (Path(re.sub(r"\\(.)", r"\1", word).replace("$$", "$")) for word in words)
    return tuple(path for path in paths if path.is_absolute() and path.suffix != ".gch")
