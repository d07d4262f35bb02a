"""Tracks trials: calls of a user's Python function on sample data, to learn its types.

A trial must have no side effects.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_thread = threading.local()


class Untriable(BaseException):
    """Aborts a trial that would have a side effect. A user's `except Exception` misses it."""

    def __init__(self, cause: str, takes_events: bool = False) -> None:
        super().__init__(cause)
        # Whether the side effect shows that the function takes one event, and not arrays.
        self.takes_events = takes_events


def is_in_trial() -> bool:
    """Returns whether this thread is running a trial."""
    return bool(getattr(_thread, "is_in_trial", False))


@contextmanager
def in_trial(is_so: bool = True) -> Iterator[None]:
    """Marks a block as a trial, or with False suspends one for Skirret's own work."""
    outer = is_in_trial()
    _thread.is_in_trial = is_so
    try:
        yield
    finally:
        _thread.is_in_trial = outer
