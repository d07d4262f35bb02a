"""Knows whether this thread is trying out a user's Python function, which must leave no trace."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

_thread = threading.local()


class Untriable(BaseException):
    """A trial of the function would leave a trace. The function's own `except` lets this pass."""

    def __init__(self, cause: str, takes_events: bool = False) -> None:
        super().__init__(cause)
        # Whether what it does shows that it is written for one event.
        self.takes_events = takes_events


def is_in_trial() -> bool:
    return bool(getattr(_thread, "is_in_trial", False))


@contextmanager
def in_trial(is_so: bool = True) -> Iterator[None]:
    """Starts a trial, or else suspends one for work of our own."""
    outer, _thread.is_in_trial = is_in_trial(), is_so
    try:
        yield
    finally:
        _thread.is_in_trial = outer
