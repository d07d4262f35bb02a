"""Detects a function that reduces a whole batch to one number, as `np.sum(Jet_pt)` does.

Whether that changes a result depends on the values, so comparing results could miss it.
"""

from __future__ import annotations

import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any

import numpy as np

from skirret._callables.sandbox import is_users_file


def _may_reduce(caller: CodeType, callee: CodeType) -> bool:
    """Whether a call goes from user code into a library function that could be a reduction."""
    name = callee.co_name.strip("_")
    # NumPy's compiled functions check their arguments with these, and have no frames of their own.
    is_a_check = name in ("any", "all") and name not in caller.co_names
    is_into_library = is_users_file(caller.co_filename) and not is_users_file(callee.co_filename)
    return is_into_library and not is_a_check and name not in ("ndim", "isscalar")


@contextmanager
def watching(num_events: int) -> Iterator[list[str]]:
    """Profiles this thread, and yields a list of the library functions that reduce a batch.

    A reduction takes an array of `num_events` and returns one number. A call of Python's `random`
    is listed as "random".
    """
    names: list[str] = []
    open_calls: set[FrameType] = set()
    awkward_array: Any = getattr(sys.modules.get("awkward"), "Array", ())

    def has_events(value: object) -> bool:
        if isinstance(value, tuple):
            return any(map(has_events, value))
        if isinstance(value, np.ndarray):
            return value.ndim > 0 and len(value) == num_events
        return isinstance(value, awkward_array) and len(value) == num_events

    def observe(frame: FrameType, event: str, argument: Any) -> None:
        name = frame.f_code.co_name.strip("_")
        if event == "call" and frame.f_back and _may_reduce(frame.f_back.f_code, frame.f_code):
            if has_events(tuple(frame.f_locals.values())):
                open_calls.add(frame)
        elif event == "return" and frame in open_calls:
            open_calls.remove(frame)
            names.extend([name] * isinstance(argument, np.generic | int | float))
        # Python's own generator draws one number at a time.
        elif event == "c_call" and isinstance(getattr(argument, "__self__", 0), random.Random):
            names.append("random")

    earlier = sys.getprofile()
    sys.setprofile(observe)
    try:
        yield names
    finally:
        sys.setprofile(earlier if callable(earlier) else None)
        # `cProfile`'s profiler is not callable, and is restarted with `enable`.
        getattr(earlier, "enable", lambda: None)()
