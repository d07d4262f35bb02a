"""Serves the requests that C++ makes of Python. A replaying worker gets the client's replies."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from skirret._common import config
from skirret._common.errors import Error
from skirret._cpp import (
    directories,
    functions,
    interpreter,
    links,
    messages,
    runtime,
    states,
    styles,
)
from skirret._frame import RDataFrame

# The Python objects that C++ holds, by handle.
_objects: dict[int, Any] = {}
_handles = itertools.count(1)
_thread = threading.local()


def handle_of(value: object) -> int:
    """Returns a new handle, which keeps `value` alive until C++ releases it."""
    _objects[number := next(_handles)] = value
    return number


def object_of(number: int) -> Any:
    """Returns the Python object behind a handle."""
    return _objects[number]


@contextmanager
def holding_handles() -> Iterator[None]:
    """Defers releasing handles until a call has ended, since its result may be one of them."""
    outer = getattr(_thread, "released", None)
    _thread.released = []
    try:
        yield
    finally:
        released, _thread.released = _thread.released, outer
        for number in released:
            _objects.pop(number, None)


def reply_to(request: bytes, is_per_entry: bool) -> bytes:
    """Serves one request, and returns the encoded result or error.

    The reply is recorded for workers, unless the request comes from code that runs per entry.
    """
    from skirret._cpp.proxies import value_of

    session = interpreter.current
    item = None if is_per_entry else session.current_item
    name = messages.first_of(request)
    # These requests concern only this process, so they are neither recorded nor replayed.
    is_local = name in ("release", "compile_function", "link_changed")
    try:
        if session.is_repeating and item and not is_local:
            if not item.replies or item.replies[0][0] != name:
                raise Error("C++ does something else on a worker than it did on the client")
            return item.replies.pop(0)[1]
        reply = messages.encoded(_REQUESTS[name](*messages.decoded(request, value_of)[1:]))
    except BaseException as error:
        runtime.last_raised = error
        reply = b"x" + messages.encoded(str(error))
    if item and not is_local:
        item.replies.append((name, reply))
    return reply


def _release(number: int) -> None:
    if (released := getattr(_thread, "released", None)) is not None:
        released.append(number)
    elif not interpreter.current.is_repeating:
        _objects.pop(number, None)


def _call(owner: Any, method: str, *arguments: object) -> object:
    """Calls a method of a frame or of a result."""
    value = getattr(owner, method)(*arguments)
    if hasattr(type(value), "IsReady") or isinstance(value, RDataFrame):
        return handle_of(value)
    return value.item() if hasattr(value, "item") else value


class _Kept:
    """A function that C++ has passed to a frame. It stays in C++, under a number."""

    def __init__(self, mangled_type: str, number: int, arity: int) -> None:
        self._text = f"skirret_exactly(skirret_kept<{runtime.demangled(mangled_type)}>({number}))"
        self.arity = arity

    def _callee(self) -> str:
        return self._text

    def __call__(self) -> None:
        raise Error("only a frame can call this function")


def _add_step(frame: Any, method: str, code: Any, columns: list[str], *others: Any) -> int:
    """Adds a `Define`, `Filter` or the like for C++. `code` is an expression or a kept function."""
    if isinstance(code, str):
        arguments = [code, *others] if method == "Filter" else [others[0], code, *others[1:]]
        return handle_of(getattr(frame, method)(*arguments))
    function = _Kept(*code)
    if method == "DefinePerSample":
        return handle_of(
            frame.DefinePerSample(*others, f"{function._callee()}(rdfslot_, rdfsampleinfo_)")
        )
    num_columns = function.arity - ("Slot" in method) - ("Entry" in method)
    columns = columns or frame._default_columns[:num_columns]
    if len(columns) != num_columns:
        raise Error(
            f"the function given to {method} takes {num_columns} columns, and not {len(columns)}"
        )
    if method == "Filter":
        return handle_of(frame.Filter(function, *others, columns))
    return handle_of(getattr(frame, method)(others[0], function, columns, *others[1:]))


def _edit_histogram(histogram: Any, method: str, *arguments: object) -> object:
    getattr(histogram, method)(*arguments)
    return states.state_of(histogram)


_REQUESTS: dict[str, Callable[..., object]] = {
    "release": _release,
    "call": _call,
    "open_frame": lambda *arguments: handle_of(RDataFrame(*arguments)),
    "add_step": _add_step,
    "new_drawn": lambda *arguments: handle_of(styles.new(*arguments)),
    "call_drawn": styles.call,
    "call_root": styles.call_root,
    "thread_pool_size": config.GetThreadPoolSize,
    "get_object": directories.get_object,
    "can_open": directories.can_open,
    "parse_formula": functions.parsed,
    "compile_function": functions.compiled,
    "new_link": lambda: links.links_of(interpreter.current).new_number(),
    "link_changed": lambda *fields: links.links_of(interpreter.current).take_change(*fields),
    "read_histogram": lambda histogram, method, *arguments: getattr(histogram, method)(*arguments),
    "edit_histogram": _edit_histogram,
}
