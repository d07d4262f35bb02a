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
    if not _ROOT_CONFIG.exists():
        raise SystemExit(f"There is no ROOT in {PEERS}. Run `make peers`, or set SKIRRET_PEERS.")


def root_environment() -> dict[str, str]:
    """ROOT's interpreter looks on PATH for the compiler whose headers it uses."""
    return {**os.environ, "PATH": f"{PEERS / 'bin'}{os.pathsep}{os.environ['PATH']}"}


@cache
def root_config(*options: str) -> str:
    command = [str(_ROOT_CONFIG), *options]
    return subprocess.check_output(command, env=root_environment(), text=True).strip()


def with_headers(source: Path) -> set[Path]:
    """A C++ file, and every header of ours that it includes."""
    names = re.findall(r'^#include "(.+)"', source.read_text(), re.MULTILINE)
    return {source}.union(*(with_headers((source.parent / name).resolve()) for name in names))


@cache
def compiled(name: str, source: Path) -> Path:
    program = BUILT / "bin" / name
    flags = ["-O3", "-Wall", *shlex.split(root_config("--cflags", "--libs")), "-lGenVector"]
    command = [str(COMPILER), str(source), "-o", str(program), *flags]
    build_once(
        [program],
        fingerprint(with_headers(source), flags, root_config("--version")),
        lambda: subprocess.run(command, env=root_environment(), check=True),
    )
    return program


@cache
def rust_example(crate: str, name: str) -> Path:
    command = ["cargo", "build", "--release", "--example", name, "-p", crate]
    subprocess.run(command, cwd=REPOSITORY, check=True)
    return REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / "examples" / name
