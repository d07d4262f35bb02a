"""Lets the runs of several frames go on together, here and on clusters, behind one progress bar."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing, nullcontext, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from skirret import _core
from skirret._common import code_lock, config
from skirret._common.progress import ProgressBar
from skirret._frame.folds import Stream
from skirret._write.snapshot import TableOutput

T = TypeVar("T")


class Outputs(NamedTuple):
    """What takes a run's rows as they come. The core reads these by name."""

    tables: Sequence[TableOutput] = ()
    streams: Sequence[Stream] = ()


class Watch(NamedTuple):
    """See `Watch` in the core, which reads these by name."""

    periods: list[int]
    action_idxs: list[int]
    show: Callable[[int, list[Any]], None]


class Job(NamedTuple):
    """A plan to run on this machine's threads. The core reads these by name."""

    plan: _core.Plan
    dataset: _core.Dataset
    outputs: Outputs = Outputs()
    # Whether users' own code is known to remember anything from one entry to the next.
    has_state: bool = False
    # Jobs with the same number read the same data in the same way.
    input_id: int | None = None
    # For one of a cluster's tasks: how far the Ranges have come, and the files known to be bad.
    counts: Mapping[int, int] = {}
    skipped: Mapping[int, str] = {}
    watch: Watch | None = None

    def run(self, settings: config.RunSettings, report: Report = lambda *_: None) -> _core.Ran:
        """Runs it by itself."""
        (outcome,) = _core.run([self], settings, report)
        if isinstance(outcome, BaseException):
            raise outcome
        assert outcome is not None
        return outcome


# A frame's run. It yields a job and is sent what that gives, or yields None to wait for a cluster.
Waiting = Generator[Job | None, Any, T]
# Called with the entries so far, and the fraction of the run.
Report = Callable[[int, float], None]

_LONGEST_SLEEP = 0.1
_own = threading.local()


class _Cancelled(BaseException):
    """Ends a run because another has failed."""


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


def finish(
    starts: Sequence[Callable[[Report], Waiting[None]]],
    shows_progress: bool,
    check: Callable[[], None] = lambda: None,
) -> None:
    """Takes the runs to their ends. An error, or Ctrl-C, is raised once all have stopped.

    `check` is called now and then, and may end them by raising.
    """
    progress = [(0, 0.0)] * len(starts)

    def report(idx: int, entries: int, fraction: float) -> None:
        check()
        progress[idx] = entries, fraction
        all_entries, fractions = zip(*progress, strict=True)
        bar.update(sum(all_entries), sum(fractions) / len(starts))

    with closing(ProgressBar(shows_progress)) as bar, ExitStack() as stack:
        running = {
            idx: stack.enter_context(closing(start(partial(report, idx))))
            for idx, start in enumerate(starts)
        }
        try:
            while running:
                _step(running, report)
        except BaseException:
            _cancel(list(running.values()))
            raise


def _step(running: dict[int, Waiting[None]], report: Callable[[int, int, float], None]) -> None:
    """Lets each run do what it can, and removes those that end."""

    def resume(idx: int, outcome: object) -> Job | None:
        run = running[idx]
        try:
            return run.throw(outcome) if isinstance(outcome, BaseException) else run.send(outcome)
        except StopIteration:
            del running[idx]
            return None

    _wake().clear()
    jobs = {idx: job for idx in list(running) if (job := resume(idx, None))}
    if not jobs:
        _wake().wait(_LONGEST_SLEEP if running else 0)
        return
    settings = config.for_run()
    takes_turns = settings.keeps_order and any(job.has_state for job in jobs.values())
    with code_lock.turn() if takes_turns else nullcontext():
        outcomes = _core.run(list(jobs.values()), settings, partial(report, min(jobs)))
    # Results come before any error, since code with state cannot compute them again.
    errors = []
    for kind in (_core.Ran, BaseException):
        for idx, outcome in zip(jobs, outcomes, strict=True):
            try:
                if isinstance(outcome, kind):
                    resume(idx, outcome)
            except Exception as error:
                errors.append(error)
    if errors:
        raise errors[0]


def _cancel(runs: list[Waiting[None]]) -> None:
    """Tells the runs to stop, and waits until their tasks have."""

    def goes_on(step: Callable[[], object]) -> bool:
        with suppress(_Cancelled, Exception):
            step()
            return True
        return False

    runs = [run for run in runs if goes_on(partial(run.throw, _Cancelled()))]
    while runs := [run for run in runs if goes_on(partial(next, run))]:
        _wake().wait(_LONGEST_SLEEP)
        _wake().clear()
