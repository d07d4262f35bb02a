"""Loads the library built from `runtime.cpp`, and calls compiled code under its guard."""

from __future__ import annotations

import atexit
import ctypes
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from skirret import _core, _pyroot
from skirret._common.errors import Error
from skirret._cpp import compiler

# Link options for a compiler that is newer than the libstdc++ which Python has loaded.
_OWN_STANDARD_LIBRARY = ["-static-libstdc++", "-Wl,--exclude-libs,ALL"]
_Receive = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t)
_Answer = ctypes.CFUNCTYPE(
    None, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_bool, ctypes.c_void_p, _Receive
)

# The last exception that a request from C++ raised. C++ rethrows only its message.
last_raised: BaseException | None = None
_lock = threading.Lock()


class CodeError(Error):
    """Users' C++ has thrown or crashed."""


class _Exchange(ctypes.Structure):
    """The arguments and the result of a thunk: `Exchange` in `runtime.hpp`."""

    _fields_ = (
        ("arguments", ctypes.c_char_p),
        ("result", ctypes.c_void_p),
        ("result_size", ctypes.c_size_t),
    )


def library() -> ctypes.CDLL:
    """Returns the runtime library, which is built and loaded on first use."""
    with _lock:
        return _loaded()


def keep_signals() -> None:
    """Reinstalls our signal handlers once real ROOT has replaced them. They chain to ROOT's."""
    if _pyroot.is_running():
        _handle_signals_again()


@cache
def _handle_signals_again() -> None:
    _loaded().skirret_handle_signals()


@cache
def _loaded() -> ctypes.CDLL:
    # Compiled code links against the special functions that the core exports.
    ctypes.CDLL(_core.__file__, ctypes.RTLD_GLOBAL)
    runtime = opened(compiler.runtime, ctypes.RTLD_GLOBAL)
    address = ctypes.c_void_p
    signatures: dict[str, tuple[Any, ...]] = {
        "guarded": (address, address, address, ctypes.c_bool),
        "demangled": (address, ctypes.c_char_p),
        "start_library": (None, address, address),
        "free": (None, address),
        "handle_signals": (None,),
    }
    for name, (result, *parameters) in signatures.items():
        function = getattr(runtime, f"skirret_{name}")
        function.restype = result
        function.argtypes = parameters
    answer = address.in_dll(runtime, "skirret_answer")
    answer.value = ctypes.cast(_answer, address).value
    # The destructors of users' variables run after Python has shut down, and must not call it.
    atexit.register(setattr, answer, "value", None)
    return runtime


def opened(link: Callable[[list[str]], Path], mode: int) -> ctypes.CDLL:
    """Loads the library that `link(options)` builds.

    Links libstdc++ statically if the one that is loaded is too old.
    """
    try:
        return ctypes.CDLL(str(link([])), mode)
    except OSError as error:
        if not re.search("`(GLIBCXX|CXXABI)_", str(error)):
            raise
    return ctypes.CDLL(str(link(_OWN_STANDARD_LIBRARY)), mode)


@_Answer  # type: ignore[untyped-decorator]
def _answer(request: int, size: int, is_per_entry: bool, receiver: int, receive: Any) -> None:
    from skirret._cpp import requests

    reply = requests.reply_to(ctypes.string_at(request, size), is_per_entry)
    receive(receiver, reply, len(reply))


def set_flag(name: str, value: bool) -> None:
    """Sets the runtime's boolean `skirret_<name>`."""
    ctypes.c_bool.in_dll(library(), f"skirret_{name}").value = value


@contextmanager
def seeding_alone() -> Iterator[None]:
    """Makes generators keep the seeds that are set meanwhile, as meant for this worker alone."""
    set_flag("seeds_are_own", True)
    try:
        yield
    finally:
        set_flag("seeds_are_own", False)


def become_worker(seed: int) -> None:
    """Tells the runtime that this is a worker, whose generators mix `seed` into their own."""
    ctypes.c_ulong.in_dll(library(), "skirret_worker_seed").value = seed
    set_flag("is_worker", True)
    ctypes.CDLL(None).srand(seed & 0x7FFFFFFF)
    ctypes.CDLL(None).srand48(seed & 0x7FFFFFFF)


def run(function: int, context: object = None) -> None:
    """Calls the `void(void*)` at an address under the guard, and raises whatever went wrong."""
    global last_raised
    keep_signals()
    if problem := _loaded().skirret_guarded(function, context, False):
        cause = _taken(problem).decode(errors="replace")
        raised = last_raised
        last_raised = None
        raise (
            raised if raised is not None and str(raised) in cause else CodeError(cause.rstrip(","))
        )


def exchange(function: int, arguments: bytes) -> bytes:
    """Calls a function that takes an `Exchange`, and returns its encoded result."""
    buffers = _Exchange(arguments)
    run(function, ctypes.addressof(buffers))
    return _taken(buffers.result, buffers.result_size) if buffers.result else b""


@cache
def demangled(name: str) -> str:
    """Demangles a symbol, or a name from `typeid`."""
    text = library().skirret_demangled(name.removeprefix("*").encode())
    return re.sub(r"\[abi:\w+\]|\b__cxx11::", "", _taken(text).decode()) if text else name


def name_of(symbol: str) -> str:
    """Returns a variable's qualified name. Symbols in the global namespace are not mangled."""
    return demangled(symbol) if symbol.startswith("_Z") else symbol


def _taken(address: int, size: int = -1) -> bytes:
    """Copies bytes that C++ has allocated, and frees them."""
    content = ctypes.string_at(address, size)
    _loaded().skirret_free(address)
    return content
