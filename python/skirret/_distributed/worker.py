"""The worker's side of a run. Each task has one thread, and so uses only the core it was given."""

from __future__ import annotations

import asyncio
import itertools
import os
import pickle
import socket
import threading
import time
import traceback
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import Generic, TypeVar

from skirret import _core
from skirret._common.errors import Error, TransientError
from skirret._distributed import numa, preparation, snapshot_files
from skirret._distributed.job import (
    Assignment,
    Files,
    Opened,
    Opening,
    Outcome,
    Parcel,
    Pass,
    Summary,
    pickled,
)
from skirret._frame import sources
from skirret._frame.chain import Member
from skirret._frame.driver import Job, Outputs
from skirret._frame.folds import RunningFold
from skirret._frame.friends import indices
from skirret._remote.access import Access

T = TypeVar("T")

# The pauses before a task is tried again, beyond the retries of each request.
_PAUSES = (0.2, 1.0)
_MAX_PASSES = 8

_lock = threading.Lock()
_opened: OrderedDict[str, _OpenPass] = OrderedDict()
# The token of the task in each slot that is busy.
_running: dict[int, str] = {}
_cancelled: deque[str] = deque(maxlen=4096)
# Held by a task whose code is not known to be safe for threads.
_one_at_a_time = threading.Lock()


class Whole(Generic[T]):
    """Wraps an argument, so that Dask does not search it for futures and rebuild it."""

    def __init__(self, content: T) -> None:
        self.content = content


def _content(argument: T | Whole[T]) -> T:
    return argument.content if isinstance(argument, Whole) else argument


def receive(parcel: Parcel) -> Parcel:
    """Returns the parcel, which as a Dask task's result is sent once to each worker."""
    return parcel


def run(parcel: Parcel, assignment: Assignment | Whole[Assignment]) -> Outcome:
    """Runs the plan on one partition. An error is returned in the outcome, not raised."""
    return _attempted(parcel, lambda task: task.run(_content(assignment)))


def inspect(parcel: Parcel, opening: Opening | Whole[Opening]) -> Outcome:
    """Opens some files and counts their entries. An error is returned in the outcome."""
    return _attempted(parcel, lambda task: task.inspect(_content(opening)))


def summary(outcome: Outcome) -> Summary:
    """Returns an outcome's summary, so that the partials can stay on the worker."""
    return outcome.summary


def merge(parcel: Parcel, *outcomes: Outcome) -> Outcome:
    """Merges the outcomes of neighbouring tasks. A task that Dask has rerun may have failed."""
    if failed := [outcome for outcome in outcomes if outcome.summary.error]:
        return failed[0]
    entries = sum(outcome.summary.entries for outcome in outcomes)
    partials = _open(parcel).plan.merge([outcome.partials for outcome in outcomes])
    return Outcome(Summary(entries), partials)


async def stop(token: str) -> None:
    """Cancels a pass in this process, and returns once none of its tasks is running."""
    _cancelled.append(token)
    while token in list(_running.values()):
        await asyncio.sleep(0.01)


def _stop_if_cancelled(token: str) -> None:
    # The token is also the path of a file, whose existence cancels the run.
    if token in _cancelled or os.access(token, os.F_OK):
        raise Error("the run was cancelled")


def _attempted(parcel: Parcel, work: Callable[[_Task], bytes]) -> Outcome:
    """Runs a task's work, retries it after transient failures, and captures any error."""
    outcome = Outcome(Summary())
    try:
        with _slot(parcel.token) as slot:
            _stop_if_cancelled(parcel.token)
            opened = _open(parcel)
            preparation.start_task(opened.shared.host, opened.shared.initializer)
            task = _Task(opened, slot, outcome.summary)
            with task.accounted():
                # Stateful code is not retried, since it would see the same entries twice.
                for pause in () if opened.shared.has_state else _PAUSES:
                    with suppress(TransientError):
                        outcome.partials = work(task)
                        return outcome
                    time.sleep(pause)
                task.is_last_attempt = True
                outcome.partials = work(task)
    except Exception as error:
        outcome.summary.error = _picklable(error)
        outcome.summary.trace = traceback.format_exc()
    return outcome


def _picklable(error: Exception) -> Exception:
    """Returns the error if it survives pickling, and otherwise a `RuntimeError` with its text."""
    try:
        return pickle.loads(pickle.dumps(error))  # type: ignore[no-any-return]
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")


@contextmanager
def _slot(token: str) -> Iterator[int]:
    """Reserves the lowest slot number that no other task in this process is using."""
    with _lock:
        slot = next(number for number in itertools.count() if number not in _running)
        _running[slot] = token
    try:
        yield slot
    finally:
        del _running[slot]


def _open(parcel: Parcel) -> _OpenPass:
    """Checks the client's version, and unpacks a parcel once for all its tasks in this process."""
    if parcel.version != _core.version:
        raise Error(
            f"the client has Skirret {parcel.version}, but a worker on {socket.gethostname()}"
            f" has {_core.version}; install the same on both"
        )
    with _lock:
        if parcel.token not in _opened:
            _opened[parcel.token] = _OpenPass(parcel)
        _opened.move_to_end(parcel.token)
        if len(_opened) > _MAX_PASSES:
            _opened.popitem(last=False)
        return _opened[parcel.token]


class _OpenPass:
    """An unpacked pass: the state that a process keeps from one of its tasks to the next."""

    def __init__(self, parcel: Parcel) -> None:
        self.token = parcel.token
        try:
            self.shared: Pass = pickle.loads(parcel.content)
        except Exception as error:
            raise Error(
                f"a worker on {socket.gethostname()} cannot unpack a function: {error!r}"
            ) from None
        self.plan = _core.Plan(self.shared.plan, self.shared.host)
        # By slot and URL schemes. Each has its own connections and its own count of bytes.
        self.accesses: dict[tuple[int, frozenset[str]], Access] = {}
        self._indices: dict[int, _core.Indexed] = {}
        self._lock = threading.Lock()

    def indices(self, access: Access) -> dict[int, _core.Indexed]:
        """Returns the friends' indices, which all the tasks in this process share."""
        with self._lock:
            self._indices = self._indices or indices(self.shared.friends, access)
            return self._indices

    @cached_property
    def in_memory(self) -> _core.Table | None:
        return self.shared.in_memory and _core.Table.of_arrays(*self.shared.in_memory)


class _Task:
    """One task on a worker, which records what it does in its `Summary`."""

    def __init__(self, opened: _OpenPass, slot: int, summary: Summary) -> None:
        self._opened = opened
        self._shared = opened.shared
        self._slot = slot
        self._summary = summary
        self._earlier_totals: dict[Access, Counter[str]] = {}
        self.is_last_attempt = False

    @contextmanager
    def accounted(self) -> Iterator[None]:
        """Pins the task, and at its end flushes the cache and records the requests and bytes."""
        with numa.pinned(self._shared.ranks, self._slot):
            try:
                yield
            finally:
                for access, earlier in self._earlier_totals.items():
                    self._summary.warnings |= dict.fromkeys(access.core.flush())
                    self._summary.totals += Counter(access.totals()) - earlier

    def _access(self, members: list[Member]) -> Access:
        locations = [member.location for member in members]
        key = (
            self._slot,
            frozenset(
                location.partition(":")[0] for location in locations if isinstance(location, str)
            ),
        )
        if (access := self._opened.accesses.get(key)) is None:
            access = self._opened.accesses[key] = Access(
                locations, self._shared.cache, self._shared.options, self._shared.pushdown
            )
        self._earlier_totals.setdefault(access, Counter(access.totals()))
        return access

    def _table(self, member: Member) -> _core.Table:
        return _core.File(member.location, self._access([member]).core).table(member.table)

    def inspect(self, opening: Opening) -> bytes:
        files = opening.files
        summary = self._summary
        dataset = self._dataset(files, None)
        summary.opened = []
        for idx in range(max(len(files.members), 1)):
            inspected = dataset.inspect(idx, self._opened.plan if opening.checks else None)
            if isinstance(inspected, str):
                summary.skipped[files.first_idx + idx] = inspected
                summary.opened.append(Opened(num_entries=0, is_checked=False))
            else:
                summary.opened.append(Opened(inspected.num_entries, inspected.is_checked))
            _stop_if_cancelled(self._opened.token)
        return b""

    def run(self, assignment: Assignment) -> bytes:
        shared = self._shared
        first_idx = assignment.files.first_idx
        settings = shared.settings._replace(threads=1, first_slot=self._slot)
        with ExitStack() as stack:
            if shared.has_calls and settings.keeps_order:
                stack.enter_context(_one_at_a_time)
                settings = settings._replace(first_slot=0)
            first = shared.snapshots and (
                self._table(shared.first) if shared.first else self._opened.in_memory
            )
            writing = snapshot_files.writing(shared.snapshots, first, assignment.partition_idx)
            running_folds = [RunningFold(fold, action_idxs) for fold, action_idxs in shared.folds]
            job = Job(
                self._opened.plan,
                self._dataset(assignment.files, assignment.friends),
                Outputs(stack.enter_context(writing), running_folds),
                shared.has_state,
                counts=assignment.counts,
                skipped={idx - first_idx: cause for idx, cause in assignment.skipped.items()},
            )
            ran = job.run(settings, lambda *_: _stop_if_cancelled(self._opened.token))
        self._summary.entries = ran.entries
        self._summary.counts = ran.counts
        self._summary.warnings |= dict.fromkeys(ran.warnings)
        self._summary.skipped = {first_idx + idx: cause for idx, cause in ran.skipped.items()}
        failure = "a worker cannot send a result back"
        self._summary.states = [
            pickled(running_fold.state, failure) for running_fold in running_folds
        ]
        return ran.take_partials()

    def _dataset(self, main: Files, by_position: list[Files] | None) -> _core.Dataset:
        """Builds the task's data set. If `by_position` is None, all friends are left out."""
        shared = self._shared
        friends = [] if by_position is None else shared.friends
        members = [*main.members, *(member for friend in friends for member in friend.members)]
        access = self._access(members)
        skips = "nothing"
        if shared.skips_bad_files:
            skips = "bad" if self.is_last_attempt else "permanently_bad"
        entries: dict[int, sources.ChainRange | _core.Indexed] = {}
        if by_position is not None:
            idxs = (idx for idx, friend in enumerate(friends) if friend.keying is None)
            entries = {
                idx: sources.ChainRange(files.members, files.partition)
                for idx, files in zip(idxs, by_position, strict=True)
            }
            entries |= self._opened.indices(access)
        chain_range = sources.ChainRange(self._opened.in_memory or main.members, main.partition)
        return sources.dataset(chain_range, friends, entries, shared.samples, skips, access)
