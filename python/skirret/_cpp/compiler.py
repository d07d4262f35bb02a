"""Runs the system's compiler, and keeps what it makes in a folder of the user's own."""

from __future__ import annotations

import atexit
import fcntl
import hashlib
import json
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from skirret._cpp import source
from skirret._errors import Error

# Arithmetic is that of the built-in language. Dividing by zero, or forgetting to return, traps.
_FLAGS = (
    "-std=c++2a -O2 -shared -fPIC -pipe -w -fvisibility=hidden -fdiagnostics-color=never"
    " -ffp-contract=off -fno-math-errno -fwrapv -fsigned-char -fno-delete-null-pointer-checks"
    " -fsanitize=return,integer-divide-by-zero -fsanitize-undefined-trap-on-error"
    + (" -undefined dynamic_lookup" if sys.platform == "darwin" else " -Wl,-z,norelro")
).split()
_UNUSED_SECONDS = 30 * 24 * 3600


class RefusedError(Exception):
    """It has all that the compiler said."""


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


def build(files: Mapping[str, str], options: Sequence[str]) -> Path:
    """The library that is made of these files. A second time, that is only looked up."""
    program = require("declared code")
    arguments = [*program, *_FLAGS, *options, *shlex.split(os.environ.get("SKIRRET_CXXFLAGS", ""))]
    stamp = Path(program[0]).stat()
    recipe = [
        files,
        arguments,
        stamp.st_size,
        stamp.st_mtime,
        platform.machine(),
        platform.libc_ver(),
        source.our_headers(),
    ]
    folder, key = _folder(), _digest(json.dumps(recipe).encode())
    if library := _kept(folder, key):
        return library
    with _turn(folder / f"{key}.lock"):
        return _kept(folder, key) or _compiled(folder, key, files, arguments)


def keep(library: bytes) -> Path:
    """Puts a library that was built elsewhere beside ours, so that it can be loaded."""
    path = _folder() / f"{_digest(library)}.so"
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as work:
            Path(work, "library").write_bytes(library)
            return Path(work, "library").replace(path)
    except OSError as error:
        raise Error(f"cannot keep a library in {path.parent}: {error}") from None


@contextmanager
def _turn(lock: Path) -> Iterator[None]:
    """Spares a host's workers compiling the same. Nothing breaks where locks do not work."""
    with ExitStack() as stack:
        with suppress(OSError):
            fcntl.flock(stack.enter_context(lock.open("w")), fcntl.LOCK_EX)
        yield


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _kept(folder: Path, key: str) -> Path | None:
    """Its manifest has its digest, and those of the headers that were read from elsewhere."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        manifest = json.loads((folder / f"{key}.json").read_bytes())
        library = folder / f"{manifest['library']}.so"
        contents = {library: manifest["library"], **manifest["headers"]}
        if all(_digest(Path(path).read_bytes()) == digest for path, digest in contents.items()):
            for path in (library, folder / f"{key}.json"):
                os.utime(path)
            return library
    return None


def _compiled(folder: Path, key: str, files: Mapping[str, str], arguments: list[str]) -> Path:
    try:
        with tempfile.TemporaryDirectory(dir=folder) as name:
            work = Path(name)
            for file_name, text in files.items():
                (work / file_name).write_text(text, "utf-8", errors="surrogateescape")
            job = [
                "-I",
                str(source.HEADERS),
                "-MMD",
                "-MF",
                "headers",
                source.MAIN,
                "-o",
                "library",
            ]
            environment = os.environ | {"LC_ALL": "C"}
            run = subprocess.run(
                [*arguments, *job],
                cwd=work,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=False,
            )
            if run.returncode != 0:
                raise RefusedError(
                    run.stderr.decode(errors="replace") or f"it ended with {run.returncode}"
                )
            digest = _digest((work / "library").read_bytes())
            headers = {
                str(path): _digest(path.read_bytes()) for path in _other_headers(work / "headers")
            }
            (work / "manifest").write_text(json.dumps({"library": digest, "headers": headers}))
            # Each appears whole, so processes that compile the same at once do each other no harm.
            (work / "library").replace(folder / f"{digest}.so")
            (work / "manifest").replace(folder / f"{key}.json")
    except OSError as error:
        raise Error(f"cannot compile C++ in {folder}: {error}") from None
    _remove_unused(folder)
    return folder / f"{digest}.so"


def _other_headers(rule: Path) -> list[Path]:
    """Those in a rule for Make that are neither ours nor the system's."""
    words = re.findall(r"(?:\\.|[^\s\\])+", os.fsdecode(rule.read_bytes()))
    paths = (Path(re.sub(r"\\(.)", r"\1", word).replace("$$", "$")) for word in words)
    return [path for path in paths if path.is_absolute() and source.HEADERS not in path.parents]


def _remove_unused(folder: Path) -> None:
    for path in folder.iterdir():
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - _UNUSED_SECONDS:
                (shutil.rmtree if path.is_dir() else os.unlink)(path)


def _folder() -> Path:
    """Whoever can write to it can run code as this user."""
    try:
        home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute()
        folder = home / "skirret" / "compiled"
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
        if (
            status.st_uid == os.geteuid()
            and not status.st_mode & 0o022
            and os.access(folder, os.W_OK)
        ):
            return folder
        problem = f"{folder} must be writable by this user alone"
    except (OSError, RuntimeError) as error:
        problem = str(error)
    warnings.warn(f"compiled C++ is not kept for the next run: {problem}", stacklevel=1)
    return _temporary_folder()


@cache
def _temporary_folder() -> Path:
    name, owner = tempfile.mkdtemp(prefix="skirret-"), os.getpid()

    @atexit.register
    def remove() -> None:
        if owner == os.getpid():
            shutil.rmtree(name, ignore_errors=True)

    return Path(name)
