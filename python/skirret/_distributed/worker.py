"""The tasks. Each has one thread, so a worker uses only the cores that it was given."""

from __future__ import annotations

import itertools
import pickle
import socket
import sys
import threading
import time
import traceback
from collections import Counter, OrderedDict, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import Generic, TypeVar

from skirret import _core
from skirret._distributed import numa, parts
from skirret._distributed.job import Job, Outcome, Parcel, Share, Stretch, Summary
from skirret._errors import Error, PassingError, ProcessError
from skirret._frame import sources
from skirret._frame.sources import Member
from skirret._remote.access import Access

T = TypeVar("T")

# The pauses before a task is tried again, beyond the retries of each request.
_PAUSES = (0.2, 1.0)
_MOST_JOBS = 8
_SECONDS_BETWEEN_ASKING = 1.0

_lock = threading.Lock()
_opened: OrderedDict[str, _OpenJob] = OrderedDict()
_busy_slots: set[int] = set()
_cancelled: deque[str] = deque(maxlen=64)
# Held by a task whose code is not known to be safe for threads.
_one_at_a_time = threading.Lock()


class Whole(Generic[T]):
    """Keeps Dask from searching an argument for futures, and rebuilding it."""

    def __init__(self, content: T) -> None:
        self.content = content


def _content(argument: T | Whole[T]) -> T:
    return argument.content if isinstance(argument, Whole) else argument


def receive(parcel: Parcel) -> Parcel:
    return parcel


def run(parcel: Parcel, share: Share | Whole[Share]) -> Outcome:
    return _attempted(parcel, lambda task: task.run(_content(share)))


def count(parcel: Parcel, members: list[Member] | Whole[list[Member]]) -> Outcome:
    """The entries of each table."""
    return _attempted(parcel, lambda task: task.count(_content(members)))


def summary(outcome: Outcome) -> Summary:
    return outcome.summary


def merge(*outcomes: Outcome) -> Outcome:
    total = Summary()
    for each in outcomes:
        total.absorb(each.summary)
    return Outcome(
        total, b"" if total.error else _core.merge_partials([each.partials for each in outcomes])
    )


def cancelling_event(token: str) -> str:
    return f"skirret-cancelled-{token}"


def cancel_here(token: str) -> None:
    """For tasks on threads of the client's own process."""
    _cancelled.append(token)


def _attempted(parcel: Parcel, work: Callable[[_Task], bytes]) -> Outcome:
    outcome = Outcome(Summary())
    try:
        with _slot() as slot:
            task = _Task(_open(parcel), slot, outcome.summary)
            with task.accounted():
                for pause in _PAUSES:
                    with suppress(PassingError):
                        outcome.partials = work(task)
                        return outcome
                    time.sleep(pause)
                task.is_last_attempt = True
                outcome.partials = work(task)
    except Exception as error:
        outcome.summary.error, outcome.summary.trace = (
            _able_to_travel(error),
            traceback.format_exc(),
        )
    return outcome


def _able_to_travel(error: Exception) -> Exception:
    try:
        return pickle.loads(pickle.dumps(error))  # type: ignore[no-any-return]
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")


@contextmanager
def _slot() -> Iterator[int]:
    """A number that no other task in this process has meanwhile."""
    with _lock:
        _busy_slots.add(slot := next(each for each in itertools.count() if each not in _busy_slots))
    try:
        yield slot
    finally:
        _busy_slots.discard(slot)


def _open(parcel: Parcel) -> _OpenJob:
    if parcel.version != _core.version:
        raise Error(
            f"the client has Skirret {parcel.version}, but a worker on {socket.gethostname()}"
            f" has {_core.version}; install the same on both"
        )
    with _lock:
        if parcel.token not in _opened:
            _opened[parcel.token] = _OpenJob(parcel)
        _opened.move_to_end(parcel.token)
        if len(_opened) > _MOST_JOBS:
            _opened.popitem(last=False)
        return _opened[parcel.token]


class _OpenJob:
    """What a process keeps from one of a job's tasks to the next."""

    def __init__(self, parcel: Parcel) -> None:
        self.token = parcel.token
        try:
            self.job: Job = pickle.loads(parcel.content)
        except Exception as error:
            raise Error(
                f"a worker on {socket.gethostname()} cannot unpack a function: {error!r}"
            ) from None
        self.core = _core.Pass(self.job.plan, self.job.host)
        # By slot and kinds of URL. Each has its own connections and its own count of bytes.
        self.accesses: dict[tuple[int, frozenset[str]], Access] = {}

    @cached_property
    def in_memory(self) -> _core.Table | None:
        return self.job.in_memory and _core.Table.of_arrays(*self.job.in_memory)


class _Task:
    def __init__(self, opened: _OpenJob, slot: int, summary: Summary) -> None:
        self._opened, self._job, self._slot, self._summary = opened, opened.job, slot, summary
        self._earlier_totals: dict[Access, Counter[str]] = {}
        self._next_question = time.monotonic() + _SECONDS_BETWEEN_ASKING
        self.is_last_attempt = False

    @contextmanager
    def accounted(self) -> Iterator[None]:
        """What was read is in the cache when this ends, and in the summary."""
        with numa.pinned(self._job.ranks, self._slot):
            try:
                yield
            finally:
                for access, earlier in self._earlier_totals.items():
                    self._summary.warnings |= dict.fromkeys(access.core.settle())
                    self._summary.totals += Counter(access.totals()) - earlier

    def _access(self, members: list[Member]) -> Access:
        locations = [member.location for member in members]
        key = (
            self._slot,
            frozenset(each.partition(":")[0] for each in locations if isinstance(each, str)),
        )
        if (access := self._opened.accesses.get(key)) is None:
            access = self._opened.accesses[key] = Access(
                locations, self._job.cache, self._job.options, self._job.pushdown
            )
        self._earlier_totals.setdefault(access, Counter(access.totals()))
        return access

    def _table(self, member: Member) -> _core.Table:
        return _core.File(member.location, self._access([member]).core).table(member.table)

    def count(self, members: list[Member]) -> bytes:
        counts = self._summary.lengths = []
        for idx, member in enumerate(members):
            try:
                counts.append(self._table(member).num_entries)
            except Error as error:
                may_pass = isinstance(error, PassingError) and not self.is_last_attempt
                if may_pass or isinstance(error, ProcessError) or not self._job.skips_bad_files:
                    raise
                counts.append(0)
                self._summary.skipped[idx] = str(error)
            self._stop_if_cancelled()
        return b""

    def run(self, share: Share) -> bytes:
        job, dataset = self._job, self._dataset(share)
        settings = job.settings._replace(threads=1, first_slot=self._slot)
        outcome = None
        while outcome is None:
            with ExitStack() as stack, suppress(parts.Abandoned):
                if job.has_calls and settings.keeps_order:
                    stack.enter_context(_one_at_a_time)
                    settings = settings._replace(first_slot=0)
                first = job.snapshots and (
                    self._table(job.first) if job.first else self._opened.in_memory
                )
                with parts.writing(job.snapshots, first, share.idx) as drains:
                    outcome = self._opened.core.run(
                        dataset, share.counts, drains, settings, self._stop_if_cancelled
                    )
                    if outcome is None:
                        raise parts.Abandoned
        (partials, self._summary.counts), warnings, self._summary.entries = outcome
        self._summary.warnings |= dict.fromkeys(warnings)
        self._summary.skipped = {
            share.main.first_idx + idx: cause for idx, cause in dataset.skipped().items()
        }
        self._summary.num_skips = Counter(self._summary.skipped.keys())
        return partials

    def _dataset(self, share: Share) -> _core.Dataset:
        def chain(stretch: Stretch) -> sources.Part:
            return self._opened.in_memory or stretch.members, stretch.window

        members = [
            *share.main.members,
            *(member for _, each in share.friends for member in each.members),
        ]
        skips = (
            ("bad" if self.is_last_attempt else "bad_for_good")
            if self._job.skips_bad_files
            else "nothing"
        )
        friends = [(alias, chain(stretch)) for alias, stretch in share.friends]
        dataset = sources.dataset(
            chain(share.main), friends, self._job.samples, skips, self._access(members)
        )
        dataset.set_skipped(
            {idx - share.main.first_idx: cause for idx, cause in share.skipped.items()}
        )
        return dataset

    def _stop_if_cancelled(self, *_: object) -> None:
        """Dask cannot stop a task that has started, so a long one asks now and then."""
        is_cancelled = self._opened.token in _cancelled
        if time.monotonic() > self._next_question and (
            distributed := sys.modules.get("distributed")
        ):
            # It is no task of Dask's, or the scheduler does not answer.
            with suppress(ValueError, OSError):
                distributed.get_worker()
                is_cancelled |= distributed.Event(
                    cancelling_event(self._opened.token), distributed.get_client()
                ).is_set()
            self._next_question = time.monotonic() + _SECONDS_BETWEEN_ASKING
        if is_cancelled:
            raise Error("the run was cancelled")
