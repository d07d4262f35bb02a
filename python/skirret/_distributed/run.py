"""The client's side of a run: it cuts the data set into shares, and waits for them."""

from __future__ import annotations

import uuid
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from skirret import _core, _settings
from skirret._distributed import parts
from skirret._distributed.census import Census
from skirret._distributed.clusters import Cluster, Future, Tasks, result_of
from skirret._distributed.job import Job, Outcome, Parcel, Share, Stretch, Summary
from skirret._errors import Error
from skirret._frame import sources
from skirret._frame.loop import EventLoop
from skirret._frame.waiting import Report, Waiting, watch

# Several tasks for each core even out their lengths, and more where files differ in size.
_TASKS_PER_CORE, _MOST_TASKS_PER_CORE = 4, 32
_LEAST_ENTRIES_PER_TASK = 200_000
# A cluster that grows on demand has no worker yet.
_CORES_IF_NONE = 16


@dataclass
class Distribution:
    cluster: Cluster
    num_partitions: int | None
    pins: bool


class _Submitted:
    """Follows a pass's tasks, and raises the first error that any has."""

    def __init__(self, tasks: Tasks, report: Callable[[int, int], None]) -> None:
        self._tasks, self._report, self._done = tasks, report, deque[Future]()
        self.count = self._num_done = self._entries = 0
        self.latest_counts: dict[int, int] = {}

    def add(self, share: Share) -> None:
        self.count += 1
        watch(self._tasks.add(share), self._done.append)

    def all_done(self) -> Waiting[None]:
        while self._num_done < self.count:
            if not self._done:
                yield
            while self._done:
                summary = self._tasks.summary(self._done.popleft())
                summary.raise_any_error()
                self._num_done += 1
                self._entries += summary.entries
                self.latest_counts = summary.counts
            self._report(self._entries, self._num_done)


class Run:
    def __init__(self, loop: EventLoop, how: Distribution, report: Report) -> None:
        self._loop, self._how, self._report = loop, how, report
        self._members, self._first_table = loop.source.chain._members, loop.graph.first_tables()[0]
        self._num_files = max(len(self._members), 1)
        self._num_cores = sum(how.cluster.workers().values()) or _CORES_IF_NONE
        self._num_shares = how.num_partitions or self._usual_num_shares()
        # The entries are those of the last pass, and the rest is of all.
        self.summary = Summary()
        self._census = Census(self._members, self.summary.skipped, self._num_cores)
        self._friends = [
            (alias, Census(chain._members, {}, self._num_cores))
            for alias, chain in loop.source.chain._friends
        ]

    def _usual_num_shares(self) -> int:
        worthwhile = self._first_table.num_entries * self._num_files // _LEAST_ENTRIES_PER_TASK
        by_files = min(self._num_files, _MOST_TASKS_PER_CORE * self._num_cores)
        return max(min(worthwhile, _TASKS_PER_CORE * self._num_cores), by_files)

    def results(self, bookings: list[Any], streamed: parts.Streamed) -> Waiting[list[Any]]:
        inputs = self._loop.source.locations()
        parts.check(streamed, self._num_shares, inputs)
        with parts.staging(streamed) as staged:
            while (computed := (yield from self._all_passes(bookings, staged))) is None:
                self._census.add_up()
            self._loop.require_a_good_file(self.summary.skipped)
            parts.publish(streamed, staged, computed[1], inputs)
        for census in (self._census, *(each for _, each in self._friends)):
            self.summary.totals.update(census.summary.totals)
            self.summary.warnings |= census.summary.warnings
        return computed[0]

    def _all_passes(
        self, bookings: list[Any], staged: parts.Streamed
    ) -> Waiting[tuple[list[Any], int] | None]:
        """Also how many tasks the first had. Nothing if a bad file has left a mark."""
        passes, num_parts, results = self._loop.graph.passes(bookings), 0, None
        while results is None:
            order, known = passes.order(), len(self.summary.skipped)
            tasks = self._how.cluster.start(
                self._parcel(passes, order, [] if num_parts else staged)
            )
            try:
                outcome, readers, num_tasks = yield from self._one_pass(
                    tasks, order, passes.progress()
                )
            except BaseException:
                tasks.cancel()
                raise
            own = outcome.summary
            new = own.skipped.keys() - self.summary.skipped.keys()
            self.summary.entries = own.entries
            self.summary.totals.update(own.totals)
            self.summary.warnings |= own.warnings
            self.summary.skipped.update(own.skipped)
            is_late = num_parts > 0 and len(self.summary.skipped) > known
            if is_late or any(
                self._needs_numbers(order) or own.num_skips[idx] < readers[idx] for idx in new
            ):
                return None
            results, num_parts = passes.finish_one(outcome.partials), num_parts or num_tasks
        return results, num_parts

    def _parcel(
        self, passes: _core.Passes, order: _core.TaskOrder, staged: parts.Streamed
    ) -> Parcel:
        loop, source = self._loop, self._loop.source
        if order.has_calls:
            self.summary.warnings |= dict.fromkeys(loop.host.warnings_for_workers())
        job = Job(
            plan=passes.plan(),
            host=loop.host.for_workers(),
            has_calls=order.has_calls,
            samples=source.samples,
            in_memory=sources.exported(source.in_memory) if source.in_memory else None,
            first=self._members[loop.graph.first_file()] if self._members else None,
            snapshots=staged,
            cache=loop.access.cache or loop.cache_choice,
            options=loop.options,
            pushdown=loop.access.pushdown,
            skips_bad_files=loop.skips_bad_files,
            settings=_settings.for_run(),
            ranks=self._how.cluster.ranks() if self._how.pins else None,
        )
        return Parcel.of(job, uuid.uuid4().hex)

    def _needs_numbers(self, order: _core.TaskOrder) -> bool:
        return bool(self._friends) or (order.numbers_entries and self._num_files > 1)

    def _one_pass(
        self, tasks: Tasks, order: _core.TaskOrder, progress: tuple[float, float]
    ) -> Waiting[tuple[Outcome, Counter[int], int]]:
        """Also how many tasks have read each file, and how many there were."""
        needs_numbers, counts = self._needs_numbers(order), dict[int, int]()
        if needs_numbers and not order.can_end_early:
            yield from self._count_all(tasks)
        (before, weight), readers = progress, Counter[int]()

        def report(entries: int, num_done: int) -> None:
            self._report(entries, before + weight * num_done / self._num_shares)

        submitted = _Submitted(tasks, report)
        for idx in range(self._num_shares):
            main = self._stretch(idx)
            files = range(main.first_idx, main.first_idx + len(main.members))
            if needs_numbers:
                yield from self._census.count_files(files.start, tasks)
                main.window["first_entry"] = self._census.starts[files.start]
                if idx > 0 and order.is_done(counts, main.window["first_entry"]):
                    break
                yield from self._census.count_files(files.start + 1, tasks)
            entry = self._entry_before(main, needs_numbers)
            if idx > 0 and order.is_done(counts, entry):
                break
            friends = yield from self._friends_of(files, tasks)
            skipped = {
                file: self.summary.skipped[file] for file in files if file in self.summary.skipped
            }
            submitted.add(Share(idx, main, friends, counts, skipped))
            readers.update(files)
            # What passes a Range after a filter depends on all the entries before.
            if order.is_counting(counts, entry):
                yield from submitted.all_done()
                counts = submitted.latest_counts
        yield from submitted.all_done()
        merged = watch(tasks.merged())
        while not merged.done():
            yield
        outcome: Outcome = result_of(merged)
        outcome.summary.raise_any_error()
        return outcome, readers, submitted.count

    def _friends_of(self, files: range, tasks: Tasks) -> Waiting[list[tuple[str, Stretch]]]:
        stretches = []
        for alias, census in self._friends:
            yield from self._census.count_files(files.stop, tasks)
            span = self._census.starts[files.start], self._census.starts[files.stop]
            stretches.append((alias, (yield from census.covering(*span, tasks))))
        return stretches

    def _count_all(self, tasks: Tasks) -> Waiting[None]:
        yield from self._census.count_files(self._num_files, tasks)
        for alias, census in self._friends:
            yield from census.covering(0, self._census.starts[-1] + 1, tasks)
            if (theirs := census.starts[-1]) != (ours := self._census.starts[-1]):
                raise Error(
                    f'the friend "{alias}" has {"more" if theirs > ours else "fewer"} entries'
                    f" than the table; one of them ends after {min(ours, theirs)}"
                )

    def _stretch(self, idx: int) -> Stretch:
        """Each share is as much of the chain, counting every file as one."""
        parts_of_file = self._num_shares
        start, end = idx * self._num_files, (idx + 1) * self._num_files
        first, last = start // parts_of_file, (end - 1) // parts_of_file
        window = {
            "first_entry": 0,
            "start": start - first * parts_of_file,
            "end": end - last * parts_of_file,
            "parts": parts_of_file,
            "spacing": self._num_files,
        }
        return Stretch(first, self._members[first : last + 1], window)

    def _entry_before(self, stretch: Stretch, has_numbers: bool) -> int:
        """One that is not after the share's first, whichever page that moves to."""
        window, idx = stretch.window, stretch.first_idx
        if has_numbers:
            length = self._census.starts[idx + 1] - self._census.starts[idx]
        else:
            length = self._first_table.num_entries if self._num_files == 1 else 0
        return (
            window["first_entry"]
            + length * max(window["start"] - window["spacing"], 0) // window["parts"]
        )
