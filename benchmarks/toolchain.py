"""The real ROOT: its environment, and C++ programs compiled against it."""

import os
import shlex
import subprocess
from functools import cache
from pathlib import Path

from .workspace import BUILT, PEERS, build_once, fingerprint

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


@cache
def compiled(name: str, source: Path) -> Path:
    """The program built from `source`, which may include the headers beside it."""
    program = BUILT / "bin" / name
    flags = ["-O3", "-Wall", *shlex.split(root_config("--cflags", "--libs")), "-lGenVector"]
    command = [str(COMPILER), str(source), "-o", str(program), *flags]
    build_once(
        [program],
        fingerprint([source, *source.parent.glob("*.hpp")], flags, root_config("--version")),
        lambda: subprocess.run(command, env=root_environment(), check=True),
    )
    return program
