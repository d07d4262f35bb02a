"""A progress bar for long runs, on a terminal or where it is asked for."""

from __future__ import annotations

import math
import sys
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

# Shorter runs show nothing, and do not pay for importing rich.
_SECONDS_BEFORE_SHOWING = 1.0
_SECONDS_BETWEEN_LINES = 10.0


class ProgressBar:
    def __init__(self, is_asked_for: bool = False) -> None:
        self._started = time.monotonic()
        self._is_wanted = is_terminal()
        # A log, such as a batch job's, gets a line now and then in place of a bar.
        self._next_line = self._started + _SECONDS_BEFORE_SHOWING if is_asked_for else math.inf
        self._bar: Progress | None = None

    def update(self, entries: int | None, fraction: float) -> None:
        if not self._is_wanted and (now := time.monotonic()) > self._next_line:
            print(f"skirret: {fraction:.0%}, {entries or 0:,} events", file=sys.stderr)
            self._next_line = now + _SECONDS_BETWEEN_LINES
        if not self._is_wanted or time.monotonic() - self._started < _SECONDS_BEFORE_SHOWING:
            return
        if self._bar is None:
            self._bar = _new_bar()
            self._bar.start()
        label = "" if entries is None else f"{entries:,} events"
        self._bar.update(self._bar.task_ids[0], completed=fraction, description=label, refresh=True)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.stop()


def is_terminal() -> bool:
    try:
        return sys.stderr.isatty()
    except (AttributeError, ValueError):  # It is missing, replaced or closed.
        return False


def _new_bar() -> Progress:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(
        console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
    )
    bar.add_task("", total=1.0)
    return bar
