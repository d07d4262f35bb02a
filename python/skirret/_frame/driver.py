"""Drives the runs of several frames together, locally and on clusters, with one progress bar.

Each run is a generator, so that one thread can drive them all.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import ExitStack, closing, nullcontext, suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar

from skirret import _core
from skirret._common import code_lock, config
from skirret._common.progress import ProgressBar
from skirret._frame.folds import RunningFold
from skirret._write.snapshot import TableOutput

T = TypeVar("T")


class Outputs(NamedTuple):
    """The consumers of a run's rows: tables and folds. The core reads the fields by name."""

    tables: Sequence[TableOutput] = ()
    running_folds: Sequence[RunningFold] = ()


class Watch(NamedTuple):
    """A request for partial values: `show` gets those of some actions at every period of entries.

    The core reads the fields by name.
    """

    periods: list[int]
    action_idxs: list[int]
    show: Callable[[int, list[Any]], None]


class Job(NamedTuple):
    """A plan to run on this machine's threads. The core reads the fields by name."""

    plan: _core.Plan
    dataset: _core.Dataset
    outputs: Outputs = Outputs()
    # Whether users' own code is known to keep state from one entry to the next.
    has_state: bool = False
    # Jobs with the same number read the same data in the same way.
    input_id: int | None = None
    # For a cluster's task: the entries that each `Range` has seen, and the files known to be bad.
    counts: Mapping[int, int] = {}
    skipped: Mapping[int, str] = {}
    watch: Watch | None = None

    def run(
        self, settings: config.RunSettings, report: ProgressCallback = lambda *_: None
    ) -> _core.JobOutput:
        """Runs this job alone, without a progress bar, and raises any error."""
        (outcome,) = _core.run([self], settings, report)
        if isinstance(outcome, BaseException):
            raise outcome
        assert outcome is not None
        return outcome


# A frame's run. It yields a job and is sent its outcome, or yields None to wait for a cluster.
RunGenerator = Generator[Job | None, Any, T]
# Called with the entries so far, and the fraction of the run.
ProgressCallback = Callable[[int, float], None]

_LONGEST_SLEEP = 0.1
_thread_state = threading.local()


class _Cancelled(BaseException):
    """Ends a run because another has failed, or after Ctrl-C."""


def _wake() -> threading.Event:
    """Returns this thread's event, which a finished task sets to end its sleep."""
    return vars(_thread_state).setdefault("wake", threading.Event())  # type: ignore[no-any-return]


def wake_when_done(future: Any, on_done: Callable[[Any], object] = id) -> Any:
    """Makes a future wake this thread when it is done, after a call of `on_done`. Returns it."""
    wake = _wake()

    def tell(done: object) -> None:
        on_done(done)
        wake.set()

    future.add_done_callback(tell)
    return future


def run_all(
    starts: Sequence[Callable[[ProgressCallback], RunGenerator[None]]],
    shows_progress: bool,
    check: Callable[[], None] = lambda: None,
) -> None:
    """Starts the runs and drives them to the end. An error or Ctrl-C is raised once all stop.

    `check` is called with each report of progress, and may end the runs by raising.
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


def _step(
    running: dict[int, RunGenerator[None]], report: Callable[[int, int, float], None]
) -> None:
    """Advances each run once, running their local jobs together, and removes those that end."""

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
    # Results are delivered before any error, since stateful code cannot compute them again.
    errors = []
    for kind in (_core.JobOutput, BaseException):
        for idx, outcome in zip(jobs, outcomes, strict=True):
            try:
                if isinstance(outcome, kind):
                    resume(idx, outcome)
            except Exception as error:
                errors.append(error)
    if errors:
        raise errors[0]


def _cancel(runs: list[RunGenerator[None]]) -> None:
    """Cancels the runs, and waits until their tasks have stopped."""

    def goes_on(step: Callable[[], object]) -> bool:
        with suppress(_Cancelled, Exception):
            step()
            return True
        return False

    runs = [run for run in runs if goes_on(partial(run.throw, _Cancelled()))]
    while runs := [run for run in runs if goes_on(partial(next, run))]:
        _wake().wait(_LONGEST_SLEEP)
        _wake().clear()
