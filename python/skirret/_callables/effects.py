"""Blocks the side effects that a function's trials would have outside the process."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import IO, Any

from skirret._common.trials import Untriable, in_trial, is_in_trial

_WRITING = os.O_WRONLY | os.O_RDWR
_OTHER_EFFECTS = frozenset(
    ("os.remove", "os.rename", "os.system", "socket.connect", "socket.sendto", "subprocess.Popen")
)


def sink(is_binary: bool) -> IO[Any]:
    """Returns an in-memory file, which takes the writes of a trial in place of a real one."""
    return io.BytesIO() if is_binary else io.StringIO()


def _open(file: Any, mode: str = "r", *rest: Any, **options: Any) -> IO[Any]:
    if set(mode) & set("wax"):
        return sink("b" in mode)
    return open(file, mode, *rest, **options)  # noqa: PTH123


# What a trial gets in place of the built-in functions of these names.
STAND_INS = {"open": _open, "print": lambda *_values, **_options: None}


@contextmanager
def stopping_effects() -> Iterator[None]:
    """Raises `Untriable` when this thread is about to change a file, connect or start a process."""
    _install_hook()
    with in_trial():
        yield


@cache
def _install_hook() -> None:
    sys.addaudithook(_audit)


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" and event not in _OTHER_EFFECTS:
        return
    if not is_in_trial():
        return
    # Imports, and compilers such as Numba, write to their caches, some by file descriptor.
    is_harmless = isinstance(arguments[0], int) or "cache" in str(arguments[0]).lower()
    if not is_harmless and (event != "open" or arguments[2] & _WRITING):
        raise Untriable("it writes to a file, or reaches outside the process")
