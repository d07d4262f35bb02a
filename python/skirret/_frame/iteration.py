"""Hands a run's rows to the caller's thread in batches, while the run goes on behind it."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Iterator
from queue import SimpleQueue

from skirret import _core
from skirret._common import code_lock

# How many pieces may wait for the caller.
_MOST_WAITING = 2

# It runs the event loop. Its first argument takes the rows, and the second may raise to end it.
Run = Callable[[Callable[[_core.Arrays], None], Callable[[], None]], None]


class _Abandoned(Exception):
    """The caller wants no more rows."""


class _Channel:
    """Starts a run on a thread of its own, which waits whenever the caller is behind."""

    def __init__(self, run: Run) -> None:
        # Pieces, and at the end None or an error.
        self._waiting: SimpleQueue[_core.Arrays | BaseException | None] = SimpleQueue()
        self._room = threading.Semaphore(_MOST_WAITING)
        self._is_abandoned = False
        self._thread = code_lock.BackgroundThread(target=self._work, args=[run], daemon=True)
        self._thread.start()

    def _work(self, run: Run) -> None:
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


def batches(run: Run, num_rows: int) -> Iterator[_core.Arrays]:
    """All but the last have `num_rows`. The run ends with the iterator, or with Python."""
    channel = _Channel(run)
    close = weakref.finalize(channel, channel.close)
    pieces: list[_core.Arrays] = []
    num_waiting = 0
    try:
        while (piece := channel.get()) is not None:
            start = 0
            while num_waiting + len(piece) - start >= num_rows:
                end = start + num_rows - num_waiting
                batch = _core.Arrays.concatenate([*pieces, piece.slice(start, end)])
                pieces.clear()
                start, num_waiting = end, 0
                yield batch
            pieces.append(piece.slice(start, len(piece)))
            num_waiting += len(piece) - start
        if num_waiting:
            yield _core.Arrays.concatenate(pieces)
    finally:
        close()
