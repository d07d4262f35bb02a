"""A mutex for users' stateful code, which ROOT gets by holding the GIL during a run."""

from __future__ import annotations

import os
import threading
from contextlib import AbstractContextManager, nullcontext

_lock = threading.RLock()


class BackgroundThread(threading.Thread):
    """A thread that runs a graph while its caller goes on, and so must not hold the lock."""


def is_in_run() -> bool:
    """Returns whether this thread works for a run. Python names the core's threads `Dummy-N`."""
    thread = threading.current_thread()
    return isinstance(thread, BackgroundThread) or thread.name.startswith("Dummy-")


def turn() -> AbstractContextManager[object]:
    """Returns the lock, or a no-op on a thread that works for a run and shares its hold."""
    return nullcontext() if is_in_run() else _lock


def _renew() -> None:
    """Replaces the lock after a fork, since the thread that held it may not exist in the child."""
    global _lock
    _lock = threading.RLock()


os.register_at_fork(after_in_child=_renew)
