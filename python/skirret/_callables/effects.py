"""Keeps a function's trials from showing outside the process."""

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
    return io.BytesIO() if is_binary else io.StringIO()


def _open(file: Any, mode: str = "r", *rest: Any, **options: Any) -> IO[Any]:
    if set(mode) & set("wax"):
        return sink("b" in mode)
    return open(file, mode, *rest, **options)  # noqa: PTH123


# In place of the built-in functions of these names.
STAND_INS = {"open": _open, "print": lambda *_values, **_options: None}


@contextmanager
def stopping_effects() -> Iterator[None]:
    """Raises `Untriable` where this thread is about to write a file, or to reach out."""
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
    # An import, and a compiler such as Numba's, write to their caches through descriptors too.
    is_harmless = isinstance(arguments[0], int) or "cache" in str(arguments[0]).lower()
    if not is_harmless and (event != "open" or arguments[2] & _WRITING):
        raise Untriable("it writes to a file, or reaches outside the process")
