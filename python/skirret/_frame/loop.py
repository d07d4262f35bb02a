"""The event loop, which computes all the booked results of a frame together."""

from __future__ import annotations

import copy
import threading
import time
import weakref
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from skirret import _core
from skirret._common import config
from skirret._common.errors import Error, warn
from skirret._common.public import Public
from skirret._frame import advice, logging
from skirret._frame.booking import Booking
from skirret._frame.driver import Job, Outputs, ProgressCallback, RunGenerator
from skirret._frame.host import Host
from skirret._frame.result import Result
from skirret._frame.run_results import RunResults
from skirret._frame.sources import Source
from skirret._remote.access import Access, StorageOptions
from skirret._remote.cache import CacheChoice
from skirret._write.destination import Target
from skirret._write.snapshot import Snapshot, writing

if TYPE_CHECKING:
    from skirret._distributed.run import Distribution


@dataclass(frozen=True)
class Statistics(Public):
    """What one run of the event loop took, as `RDataFrame.RunStats` returns it.

    Requests and bytes count only for remote files, and for files that are read through a cache.
    """

    events: int
    seconds: float
    requests: int
    origin_bytes: int
    cache_bytes: int
    cache_bytes_written: int
    # The events for which `skirret serve` ran the whole graph, and those that it only filtered.
    events_run_at_server: int
    events_selected_at_server: int
    # The stored size of those events' columns, less what the server sent for them.
    saved_bytes: int
    # The part of `origin_bytes` that came as a stream of columns.
    slim_bytes: int
    # Results read from the cache, and written to it. Each variation and cached range counts.
    results_reused: int
    results_stored: int
    # The events whose results were all cached, and those that were read from a skim.
    events_from_results: int
    events_from_skims: int
    # The files that were left out, each with the cause.
    skipped: dict[str, str] = field(default_factory=dict)


# The loops that are alive. A C++ declaration may name the classes in their files.
open_loops: weakref.WeakSet[EventLoop] = weakref.WeakSet()


class EventLoop:
    """The state that all nodes of one frame share: its source, its graph and its booked results."""

    def __init__(
        self,
        source: Source,
        cache: CacheChoice,
        options: StorageOptions,
        pushdown: bool | None,
        skips_bad_files: bool,
        ignore_bounds: bool,
        distribution: Distribution | None,
    ) -> None:
        self.cache_choice = cache
        self.options = options
        self.skips_bad_files = skips_bad_files
        self.distribution = distribution
        self.source = source
        self.access = Access(source.locations(), cache, options, pushdown)
        self.dataset = source.dataset(skips_bad_files, self.access)
        self.host = Host(ignore_bounds)
        with self.access.reading():
            self.graph = _core.Graph(self.dataset, self.host, ignore_bounds)
        self._warn_of_unused_indices()
        open_loops.add(self)
        self.stats: Statistics | None = None
        self._earlier_totals: dict[str, int] = {}
        self.runs = 0
        # Overrides the names of some types, where ROOT spells them differently for this source.
        self.type_names: dict[str, str] = {}
        # Whether a progress bar is wanted also where standard error is no terminal.
        self.shows_progress = False
        # As in ROOT, a result that nobody holds any more is not computed.
        self._booked: list[weakref.ref[Result[Any]]] = []
        self._lock = threading.RLock()

    def _warn_of_unused_indices(self) -> None:
        by_position = {self.source.friends[idx].alias for idx in self.source.by_position()}
        for friend in self.graph.friends():
            if friend.alias in by_position and friend.table.has_index and not friend.is_stored:
                warn(
                    f'the friend "{friend.alias}" is paired by position: as in ROOT, a chain does'
                    " not use the indices in its files; call its BuildIndex"
                )

    def clone(self) -> EventLoop:
        """Returns a loop with the same graph and nothing booked, which can run concurrently."""
        clone = copy.copy(self)
        locations = self.source.locations()
        pushdown = self.access.pushdown
        clone.access = Access(locations, self.cache_choice, self.options, pushdown)
        clone.dataset = self.source.dataset(self.skips_bad_files, clone.access)
        clone._earlier_totals = {}
        clone._booked = []
        clone._lock = threading.RLock()
        return clone

    def book(self, frame: object, booking: Callable[[], Booking]) -> Result[Any]:
        """Books a result. `booking` is called again for the run, since a cut flow can grow."""
        for action in booking().actions:
            self.graph.check(action)
        result: Result[Any] = Result(self, frame, booking)
        with self._lock:
            self._booked.append(weakref.ref(result))
        return result

    def compute(
        self, requested: Result[Any], input_id: int | None, report: ProgressCallback
    ) -> RunGenerator[None]:
        """Computes `requested` and all other booked results, as a generator for the driver.

        Frames with the same `input_id` read the same data, and may share a pass.
        """
        with self._lock:
            if requested.IsReady():
                return
            # In the order of booking, which is also the order in which ROOT calls users' code.
            results = list(dict.fromkeys([*self.booked_results(), requested]))
            try:
                yield from self._run(results, report, input_id)
            except Exception:
                # One bad result must not spoil later runs. Each runs again when it is asked for.
                self._booked.clear()
                raise
            self._booked.clear()

    def plan(self, actions: Iterable[str]) -> _core.Plan:
        """Returns a plan of these actions, without variations."""
        return self.graph.plan([Booking([*actions], finish=lambda *outcomes: outcomes)])

    def run_now(self, actions: Sequence[str]) -> list[Any]:
        """Runs these actions locally and returns their outcomes, leaving booked results alone."""
        with self._lock, self.access.reading():
            job = Job(self.plan(actions), self.dataset)
            with self.host.running():
                return job.run(config.for_run()).take_results()

    def require_a_good_file(self, skipped: dict[int, str]) -> None:
        if len(skipped) == len(self.source.chain._files) > 0:
            raise Error(f"every file is bad; the first: {skipped[0]}")

    def _run(
        self, results: list[Result[Any]], report: ProgressCallback, input_id: int | None
    ) -> RunGenerator[None]:
        bookings = [result._booking() for result in results]
        started = time.perf_counter()
        starts = accumulate((booking.num_outcomes for booking in bookings), initial=0)
        action_idxs = [range(start, end) for start, end in pairwise(starts)]
        for booking, idxs in zip(bookings, action_idxs, strict=True):
            if booking.snapshot:
                booking.snapshot.action_idxs = idxs
        # In the order of booking, so that the first decides what becomes of a file that they share.
        snapshots = [booking.snapshot for booking in bookings if booking.snapshot]
        snapshots.sort(key=lambda snapshot: snapshot.number)
        plan = self.graph.plan(bookings)
        run_results = RunResults(results, bookings, action_idxs)
        logging.inform(f"Starting event loop number {self.runs}.")
        run_results.show_start(plan, self.dataset)
        clocks = advice.Clocks.now()
        if self.distribution is None:
            outcome = yield from self._run_here(plan, snapshots, run_results, input_id)
        else:
            from skirret._distributed.run import Run

            run = Run(
                self, self.distribution, report, run_results.running_folds, run_results.watch()
            )
            outcome = yield from run.results(plan, snapshots)
        self._record_statistics(outcome, seconds := time.perf_counter() - started)
        logging.inform(
            f"Finished event loop number {self.runs} ({outcome.events} entries, {seconds:.3g} s)."
        )
        if self.stats and not (self.access.cache or self.distribution):
            advice.suggest_cache(clocks, self.stats.origin_bytes)
        run_results.finish(outcome.by_action)
        self.runs += 1

    def _run_here(
        self,
        plan: _core.Plan,
        snapshots: list[Snapshot],
        run_results: RunResults,
        input_id: int | None,
    ) -> RunGenerator[RunOutcome]:
        first = self.graph.first_table()
        with self.access.reading(), writing(snapshots, first, config.threads()) as tables:
            outputs = Outputs(tables, run_results.running_folds)
            has_state = self.host.has_state()
            with self.host.running():
                ran: _core.JobOutput = yield Job(
                    plan, self.dataset, outputs, has_state, input_id, watch=run_results.watch()
                )
            self.require_a_good_file(ran.skipped)
        return RunOutcome(ran.take_results(), ran.warnings, ran.entries, ran.skipped, {})

    def input_key(self) -> Hashable:
        """Returns a key that is equal for frames which can share one read of the same files."""
        chain = self.source.chain
        cache = self.access.cache
        pushdown = self.access.pushdown
        is_served = pushdown is None and not cache and self.graph.first_table().is_served
        if self.source.in_memory or pushdown or is_served:
            return self
        settings = (cache and cache._settings(), self.options and dict(self.options), pushdown)
        return tuple(chain._files), repr((self.source.friends, self.source.samples, settings))

    def written_files(self) -> set[Target]:
        """Returns the files that the booked snapshots will write."""
        snapshots = (result._booking().snapshot for result in self.booked_results())
        return {snapshot.path.resolve() for snapshot in snapshots if snapshot}

    def booked_results(self) -> list[Result[Any]]:
        """Returns the booked results that the script still holds."""
        return [result for reference in self._booked if (result := reference()) is not None]

    def _record_statistics(self, outcome: RunOutcome, seconds: float) -> None:
        """Records the statistics of a run, and issues its warnings."""
        members = self.source.chain._files
        skipped = {
            _core.public_name(members[idx].location): cause
            for idx, cause in sorted(outcome.skipped.items())
        }
        totals = self.access.totals()
        earlier = self._earlier_totals
        counts = {
            name: total - earlier.get(name, 0) + outcome.totals.get(name, 0)
            for name, total in totals.items()
        }
        self.stats = Statistics(outcome.events, seconds, skipped=skipped, **counts)
        self._earlier_totals = totals
        for problem in dict.fromkeys(
            [*outcome.warnings, *(f"a file is left out: {cause}" for cause in skipped.values())]
        ):
            warn(problem)


class RunOutcome(NamedTuple):
    """What a local or a distributed run returns."""

    # The outcome of each action of the plan, in each of its variations.
    by_action: list[Any]
    warnings: list[str]
    events: int
    # By a file's index, why it was left out.
    skipped: dict[int, str]
    # The requests and bytes of any workers.
    totals: Mapping[str, int]
