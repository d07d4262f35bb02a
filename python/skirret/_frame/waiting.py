"""Lets the runs of several frames wait for a cluster together, behind one progress bar."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, TypeVar

from skirret._progress import ProgressBar

T = TypeVar("T")
# It yields whenever it has nothing to do until some task is done.
Waiting = Generator[None, None, T]
# Called with the entries so far, and the fraction of the run.
Report = Callable[[int, float], None]

_LONGEST_SLEEP = 0.1
_own = threading.local()


def _wake() -> threading.Event:
    return vars(_own).setdefault("wake", threading.Event())  # type: ignore[no-any-return]


def watch(future: Any, note: Callable[[Any], object] = id) -> Any:
    """Ends this thread's sleep once the future is done, and has been given to `note`."""
    wake = _wake()

    def tell(done: object) -> None:
        note(done)
        wake.set()

    future.add_done_callback(tell)
    return future


def finish(starts: Sequence[Callable[[Report], Waiting[T]]], shows_progress: bool) -> list[T]:
    """If one fails, or Ctrl-C comes, the others are closed."""
    progress, results = [(0, 0.0)] * len(starts), dict[int, T]()

    def report(idx: int, entries: int, fraction: float) -> None:
        progress[idx] = entries, fraction
        bar.update(
            sum(each[0] for each in progress), sum(each[1] for each in progress) / len(starts)
        )

    with closing(ProgressBar(shows_progress)) as bar, ExitStack() as stack:
        running = {
            idx: stack.enter_context(closing(start(partial(report, idx))))
            for idx, start in enumerate(starts)
        }
        while running:
            _wake().clear()
            for idx, each in list(running.items()):
                try:
                    next(each)
                except StopIteration as stop:
                    results[idx] = stop.value
                    del running[idx]
            if running:
                _wake().wait(_LONGEST_SLEEP)
    return [results[idx] for idx in range(len(starts))]
