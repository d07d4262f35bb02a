"""Has Python's threads take turns at users' code with state, as ROOT does by keeping the GIL."""

from __future__ import annotations

import os
import threading
from contextlib import AbstractContextManager, nullcontext

_lock = threading.RLock()


class BackgroundThread(threading.Thread):
    """Runs a graph for another thread, which goes on meanwhile and must not have to wait for it."""


def is_in_run() -> bool:
    """Whether this thread works for a run. Python calls those that the core has started dummies."""
    thread = threading.current_thread()
    return isinstance(thread, BackgroundThread) or thread.name.startswith("Dummy-")


def turn() -> AbstractContextManager[object]:
    """Waits for this thread's turn. One that works for a run shares the turn of that."""
    return nullcontext() if is_in_run() else _lock


def _renew() -> None:
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_renew)
