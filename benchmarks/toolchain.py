"""The real ROOT's environment, C++ programs compiled against it, and our Rust examples."""

import os
import re
import shlex
import subprocess
from functools import cache
from pathlib import Path

from .workspace import BUILT, PEERS, REPOSITORY, build_once, fingerprint

ROOT_PYTHON = PEERS / "bin" / "python"
COMPILER = PEERS / "bin" / "c++"
_ROOT_CONFIG = PEERS / "bin" / "root-config"


def require_root() -> None:
    """Exits with advice unless ROOT is installed among the peers."""
    if not _ROOT_CONFIG.exists():
        raise SystemExit(f"There is no ROOT in {PEERS}. Run `make peers`, or set SKIRRET_PEERS.")


def root_environment() -> dict[str, str]:
    """Returns our environment with ROOT's compiler on PATH, where its interpreter seeks headers."""
    return {**os.environ, "PATH": f"{PEERS / 'bin'}{os.pathsep}{os.environ['PATH']}"}


@cache
def root_config(*options: str) -> str:
    """Returns what `root-config` prints for `options`."""
    command = [str(_ROOT_CONFIG), *options]
    return subprocess.check_output(command, env=root_environment(), text=True).strip()


def with_headers(source: Path) -> set[Path]:
    """Returns a C++ file and every header of ours that it includes, recursively."""
    names = re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE)
    return {source}.union(*(with_headers((source.parent / name).resolve()) for name in names))


@cache
def compiled(name: str, source: Path, *dictionaries: Path) -> Path:
    """Compiles a program against ROOT unless it is up to date, and returns its path."""
    program = BUILT / "bin" / name
    flags = ["-O3", "-Wall", *shlex.split(root_config("--cflags", "--libs")), "-lGenVector"]
    command = [str(COMPILER), str(source), *map(str, dictionaries), "-o", str(program), *flags]
    build_once(
        [program],
        fingerprint({*with_headers(source), *dictionaries}, flags, root_config("--version")),
        lambda: subprocess.run(command, env=root_environment(), check=True),
    )
    return program


@cache
def dictionary(name: str, header: Path, selection: Path) -> Path:
    """Generates a ROOT dictionary's source for a header, beside the programs, which look there."""
    source = BUILT / "bin" / f"{name}.cxx"
    command = [str(PEERS / "bin" / "rootcling"), "-f", str(source), str(header), str(selection)]
    build_once(
        [source],
        fingerprint([header, selection], command, root_config("--version")),
        lambda: subprocess.run(command, env=root_environment(), check=True),
    )
    return source


@cache
def rust_example(crate: str, name: str) -> Path:
    """Builds a crate's example in release mode, and returns its path."""
    command = ["cargo", "build", "--release", "--example", name, "-p", crate]
    subprocess.run(command, cwd=REPOSITORY, check=True)
    return REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / "examples" / name
