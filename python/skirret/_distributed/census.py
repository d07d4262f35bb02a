"""How many entries each file has, which only some plans need to know. The workers count."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import deque
from itertools import accumulate

from skirret._distributed.clusters import Tasks, result_of
from skirret._distributed.job import Stretch, Summary
from skirret._frame.sources import Member
from skirret._frame.waiting import Waiting, watch

_MOST_FILES_PER_TASK = 64


class Census:
    def __init__(self, members: list[Member], skipped: dict[int, str], num_cores: int) -> None:
        """Bad files are added to `skipped`, and those in it have no entries."""
        self._members, self._skipped, self._num_cores = members, skipped, num_cores
        self._counts: list[int] = []
        # The number of the first entry of each file that is counted, and of the one after.
        self.starts = [0]
        self.summary = Summary()

    @property
    def is_complete(self) -> bool:
        return len(self._counts) == len(self._members)

    def count_files(self, wanted: int, tasks: Tasks) -> Waiting[None]:
        """At least the first `wanted`. One that goes on asking gets twice as many each time.

        A bad file among those that were counted ahead is an error only once it is wanted.
        """
        if wanted > (done := len(self._counts)) and self.summary.error is None:
            end = min(max(wanted, 2 * done), len(self._members))
            step = min(max((end - done) // (4 * self._num_cores), 1), _MOST_FILES_PER_TASK)
            futures = deque(
                watch(tasks.count(self._members[start : min(start + step, end)]))
                for start in range(done, end, step)
            )
            while futures and self.summary.error is None:
                while not futures[0].done():
                    yield
                self._note(result_of(futures.popleft()).summary)
            self.add_up()
        if wanted > len(self._counts):
            self.summary.raise_any_error()

    def _note(self, summary: Summary) -> None:
        self.summary.absorb(summary)
        self._skipped |= {len(self._counts) + idx: cause for idx, cause in summary.skipped.items()}
        self._counts += summary.lengths

    def add_up(self) -> None:
        counts = (0 if idx in self._skipped else count for idx, count in enumerate(self._counts))
        self.starts = list(accumulate(counts, initial=0))

    def covering(self, start: int, end: int, tasks: Tasks) -> Waiting[Stretch]:
        """The files that hold these entries, as far as there are any."""
        while self.starts[-1] < max(end, 1) and not self.is_complete:
            yield from self.count_files(len(self._counts) + 1, tasks)
        first = min(bisect_right(self.starts, start), len(self._counts)) - 1
        last = max(bisect_left(self.starts, end), first + 1)
        whole = {"first_entry": self.starts[first], "start": 0, "end": 1, "parts": 1, "spacing": 1}
        return Stretch(first, self._members[first:last], whole)
