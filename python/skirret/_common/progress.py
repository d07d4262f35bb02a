"""Shows the progress of a long run: as a bar in a notebook or on a terminal, or as log lines."""

from __future__ import annotations

import sys
import time
from typing import Any, Protocol

# Shorter runs show nothing, and do not pay for importing rich.
_SECONDS_BEFORE_SHOWING = 1.0


class _View(Protocol):
    """A place to show progress. It is made when there is first something to show."""

    seconds_between_updates: float

    def show(self, entries: int | None, fraction: float) -> None: ...

    def close(self) -> None: ...


class ProgressBar:
    """The progress of one run. Any thread may update it, but only one at a time.

    With `is_asked_for`, progress is logged where there is neither a notebook nor a terminal.
    """

    def __init__(self, is_asked_for: bool = False) -> None:
        self._view_class = _choose_view(is_asked_for)
        self._view: _View | None = None
        self._next_update = time.monotonic() + _SECONDS_BEFORE_SHOWING

    def update(self, entries: int | None, fraction: float) -> None:
        """Reports the entries so far, if they are counted, and the fraction that is done."""
        if self._view_class is None or (now := time.monotonic()) < self._next_update:
            return
        if self._view is None:
            self._view = self._view_class()
        self._view.show(entries, fraction)
        self._next_update = now + self._view.seconds_between_updates

    def close(self) -> None:
        """Removes the bar, if one was shown."""
        if self._view is not None:
            self._view.close()


def is_terminal() -> bool:
    """Returns whether standard error is a terminal."""
    try:
        return sys.stderr.isatty()
    except (AttributeError, ValueError):  # The stream is missing, replaced or closed.
        return False


def _is_notebook() -> bool:
    """Returns whether this process is a Jupyter kernel, which has always imported IPython."""
    get_ipython = getattr(sys.modules.get("IPython"), "get_ipython", None)
    # IPython's shell for terminals has no kernel.
    return get_ipython is not None and hasattr(get_ipython(), "kernel")


def _choose_view(is_asked_for: bool) -> type[_View] | None:
    if _is_notebook():
        return _NotebookView
    if is_terminal():
        return _TerminalView
    return _LogView if is_asked_for else None


def _label(entries: int | None, fraction: float) -> str:
    return f"{fraction:.0%}" if entries is None else f"{fraction:.0%}, {entries:,} events"


class _NotebookView:
    """An HTML bar in the output of a cell, which a display handle updates without any widget."""

    # Each update is a message to the browser, and Jupyter limits the rate of those.
    seconds_between_updates = 0.25

    def __init__(self) -> None:
        self._handle: Any = None

    def show(self, entries: int | None, fraction: float) -> None:
        import html

        label = _label(entries, fraction)
        bar = f'<progress value="{fraction:.3f}" max="1"></progress> {html.escape(label)}'
        content = {"text/plain": label, "text/html": bar}
        if self._handle is None:
            display = sys.modules["IPython.display"].display
            self._handle = display(content, raw=True, display_id=True)
        else:
            self._handle.update(content, raw=True)

    def close(self) -> None:
        # A kernel cannot remove one output of a cell, but it can empty it.
        if self._handle is not None:
            self._handle.update({"text/plain": "", "text/html": ""}, raw=True)


class _TerminalView:
    """A bar on standard error, drawn by rich."""

    seconds_between_updates = 0.0

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import Progress

        self._bar = Progress(
            console=Console(stderr=True), transient=True, auto_refresh=False, redirect_stdout=False
        )
        self._task = self._bar.add_task("", total=1.0)

    def show(self, entries: int | None, fraction: float) -> None:
        # Starting hides the cursor, so it waits until `close` is sure to be called.
        self._bar.start()
        label = "" if entries is None else f"{entries:,} events"
        self._bar.update(self._task, completed=fraction, description=label, refresh=True)

    def close(self) -> None:
        self._bar.stop()


class _LogView:
    """An occasional line on standard error, for a log such as a batch job's."""

    seconds_between_updates = 10.0

    def show(self, entries: int | None, fraction: float) -> None:
        print(f"skirret: {_label(entries, fraction)}", file=sys.stderr)

    def close(self) -> None:
        pass
