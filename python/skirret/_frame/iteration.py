"""Runs the event loop on a background thread, and passes its rows to the caller in batches."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Iterator
from queue import SimpleQueue

from skirret import _core
from skirret._common import code_lock

# The most blocks of rows that may wait for the caller, which bounds the memory.
_MAX_WAITING = 2

# A function that runs the event loop. It takes a callback for the rows, and a check to call now and
# then, which raises to end the run.
RunFunction = Callable[[Callable[[_core.Arrays], None], Callable[[], None]], None]


class _Abandoned(Exception):
    """Ends the run because the caller wants no more rows."""


class _Channel:
    """A bounded queue from a run on its own thread, which blocks while the caller is behind."""

    def __init__(self, run: RunFunction) -> None:
        # Blocks of rows, and at the end None or an error.
        self._waiting: SimpleQueue[_core.Arrays | BaseException | None] = SimpleQueue()
        self._room = threading.Semaphore(_MAX_WAITING)
        self._is_abandoned = False
        self._thread = code_lock.BackgroundThread(target=self._work, args=[run], daemon=True)
        self._thread.start()

    def _work(self, run: RunFunction) -> None:
        try:
            run(self._put, self._check)
            self._waiting.put(None)
        except BaseException as error:
            self._waiting.put(error)

    def _put(self, rows: _core.Arrays) -> None:
        self._check()
        self._room.acquire()
        self._waiting.put(rows)

    def _check(self) -> None:
        if self._is_abandoned:
            raise _Abandoned

    def get(self) -> _core.Arrays | None:
        if isinstance(item := self._waiting.get(), BaseException):
            raise item
        self._room.release()
        return item

    def close(self) -> None:
        self._is_abandoned = True
        self._room.release()
        self._thread.join()


def batches(run: RunFunction, num_rows: int) -> Iterator[_core.Arrays]:
    """Regroups a run's rows into batches of `num_rows`, of which the last may be shorter.

    The run stops when the iterator is closed or dropped, or when Python exits.
    """
    channel = _Channel(run)
    close = weakref.finalize(channel, channel.close)
    pending: list[_core.Arrays] = []
    num_pending = 0
    try:
        while (rows := channel.get()) is not None:
            start = 0
            while num_pending + len(rows) - start >= num_rows:
                end = start + num_rows - num_pending
                batch = _core.Arrays.concatenate([*pending, rows.slice(start, end)])
                pending.clear()
                start = end
                num_pending = 0
                yield batch
            pending.append(rows.slice(start, len(rows)))
            num_pending += len(rows) - start
        if num_pending:
            yield _core.Arrays.concatenate(pending)
    finally:
        close()
