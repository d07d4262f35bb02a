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
from skirret._frame.booked import Booked
from skirret._frame.host import Host
from skirret._frame.recipe import Recipe
from skirret._frame.result import Result
from skirret._frame.sources import Source
from skirret._frame.waiting import Job, Outputs, Report, Waiting
from skirret._remote.access import Access, StorageOptions
from skirret._remote.cache import CacheChoice
from skirret._write.destination import Target
from skirret._write.snapshot import Snapshot, writing

if TYPE_CHECKING:
    from skirret._distributed.run import Distribution


@dataclass(frozen=True)
class Statistics(Public):
    """Requests and bytes count only for remote files, and for those read through a cache."""

    events: int
    seconds: float
    requests: int
    origin_bytes: int
    cache_bytes: int
    cache_bytes_written: int
    # Those for which `skirret serve` ran the whole graph, and those that it only filtered.
    events_run_at_server: int
    events_selected_at_server: int
    # How much less came for them than their columns take in the files.
    saved_bytes: int
    # The part of `origin_bytes` that came as a stream of columns.
    slim_bytes: int
    # Results that came from the cache, and went into it. Each variation and piece of a file counts.
    results_reused: int
    results_stored: int
    # The events for which nothing had to run, and those of which only a skim was read.
    events_from_results: int
    events_from_skims: int
    # The files that were left out, each with the cause.
    skipped: dict[str, str] = field(default_factory=dict)


# Declarations may name the classes in their files.
open_loops: weakref.WeakSet[EventLoop] = weakref.WeakSet()


class EventLoop:
    """What all the nodes of one frame share."""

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
        self.cache_choice, self.options = cache, options
        self.skips_bad_files, self.distribution = skips_bad_files, distribution
        self.source, self.access = source, Access(source.locations(), cache, options, pushdown)
        self.dataset = source.dataset(skips_bad_files, self.access)
        self.host = Host(ignore_bounds)
        with self.access.reading():
            self.graph = _core.Graph(self.dataset, self.host, ignore_bounds)
        self._warn_of_unused_indices()
        open_loops.add(self)
        self.stats: Statistics | None = None
        self._earlier_totals: dict[str, int] = {}
        self.runs = 0
        # How ROOT spells some types for this kind of source.
        self.type_names: dict[str, str] = {}
        # Whether a progress bar is wanted also where standard error is no terminal.
        self.shows_progress = False
        # As in ROOT, a result that nobody holds any more is not computed.
        self._booked: list[weakref.ref[Result[Any]]] = []
        self._lock = threading.RLock()

    def _warn_of_unused_indices(self) -> None:
        by_position = {self.source.friends[idx].alias for idx in self.source.by_position()}
        for alias, table, is_stored in self.graph.friends():
            if alias in by_position and table.has_index and not is_stored:
                warn(
                    f'the friend "{alias}" is paired by position: as in ROOT, a chain does not use'
                    " the indices in its files; call its BuildIndex"
                )

    def twin(self) -> EventLoop:
        """One with the same graph and nothing booked, which can run while this one does."""
        twin = copy.copy(self)
        locations, pushdown = self.source.locations(), self.access.pushdown
        twin.access = Access(locations, self.cache_choice, self.options, pushdown)
        twin.dataset = self.source.dataset(self.skips_bad_files, twin.access)
        twin._earlier_totals, twin._booked, twin._lock = {}, [], threading.RLock()
        return twin

    def book(self, frame: object, recipe: Callable[[], Recipe]) -> Result[Any]:
        """`recipe` is asked again when the loop runs, since a cut flow grows with the graph."""
        for each in recipe().actions:
            self.graph.check(each)
        result: Result[Any] = Result(self, frame, recipe)
        with self._lock:
            self._booked.append(weakref.ref(result))
        return result

    def compute(self, wanted: Result[Any], input_id: int | None, report: Report) -> Waiting[None]:
        with self._lock:
            if wanted.IsReady():
                return
            # In the order of booking, in which ROOT too calls users' code.
            results = list(dict.fromkeys([*self.alive(), wanted]))
            try:
                yield from self._run(results, report, input_id)
            except Exception:
                # One bad result must not spoil later runs. Each runs again when it is asked for.
                self._booked.clear()
                raise
            self._booked.clear()

    def plan(self, actions: Iterable[str]) -> _core.Plan:
        """A plan of these actions without variations."""
        return self.graph.plan([(each, (None,)) for each in actions])

    def aside(self, actions: Sequence[str]) -> list[Any]:
        """The outcomes of a small run of its own, here, which leaves the booked results waiting."""
        with self._lock, self.access.reading():
            job = Job(self.plan(actions), self.dataset)
            with self.host.running():
                return job.run(config.for_run()).take_results()

    def require_a_good_file(self, skipped: dict[int, str]) -> None:
        if len(skipped) == len(self.source.chain._files) > 0:
            raise Error(f"every file is bad; the first: {skipped[0]}")

    def _run(
        self, results: list[Result[Any]], report: Report, input_id: int | None
    ) -> Waiting[None]:
        recipes, started = [result._recipe() for result in results], time.perf_counter()
        starts = accumulate((recipe.num_outcomes for recipe in recipes), initial=0)
        action_idxs = [range(start, end) for start, end in pairwise(starts)]
        for recipe, idxs in zip(recipes, action_idxs, strict=True):
            if recipe.snapshot:
                recipe.snapshot.action_idxs = idxs
        # In the order of booking, so that the first decides what becomes of a file that they share.
        snapshots = sorted(
            filter(None, (each.snapshot for each in recipes)), key=lambda it: it.number
        )
        plan = self.graph.plan(
            [(each, recipe.variations) for recipe in recipes for each in recipe.actions]
        )
        booked = Booked(results, recipes, action_idxs)
        logging.inform(f"Starting event loop number {self.runs}.")
        booked.show_start(plan, self.dataset)
        clocks = advice.Clocks.now()
        if self.distribution is None:
            ran = yield from self._run_here(plan, snapshots, booked, input_id)
        else:
            from skirret._distributed.run import Run

            run = Run(self, self.distribution, report, booked.streams, booked.watch())
            ran = yield from run.results(plan, snapshots)
        self._note(ran, seconds := time.perf_counter() - started)
        logging.inform(
            f"Finished event loop number {self.runs} ({ran.events} entries, {seconds:.3g} s)."
        )
        if self.stats and not (self.access.cache or self.distribution):
            advice.suggest_cache(clocks, self.stats.origin_bytes)
        booked.finish(ran.outcomes)
        self.runs += 1

    def _run_here(
        self, plan: _core.Plan, snapshots: list[Snapshot], booked: Booked, input_id: int | None
    ) -> Waiting[Ran]:
        first = self.graph.first_table()
        with self.access.reading(), writing(snapshots, first, config.threads()) as tables:
            outputs, has_state = Outputs(tables, booked.streams), self.host.has_state()
            with self.host.running():
                ran: _core.Ran = yield Job(
                    plan, self.dataset, outputs, has_state, input_id, watch=booked.watch()
                )
            self.require_a_good_file(ran.skipped)
        return Ran(ran.take_results(), ran.warnings, ran.entries, ran.skipped, {})

    def input_key(self) -> Hashable:
        """Equal for frames that read the same files in the same way, and can do so together."""
        chain, cache, pushdown = self.source.chain, self.access.cache, self.access.pushdown
        is_served = pushdown is None and not cache and self.graph.first_table().is_served
        if self.source.in_memory or pushdown or is_served:
            return self
        how = (cache and cache._settings(), self.options and dict(self.options), pushdown)
        return tuple(chain._files), repr((self.source.friends, self.source.samples, how))

    def written_files(self) -> set[Target]:
        """Those of the snapshots that are booked."""
        snapshots = (result._recipe().snapshot for result in self.alive())
        return {snapshot.path.resolve() for snapshot in snapshots if snapshot}

    def alive(self) -> list[Result[Any]]:
        return [result for reference in self._booked if (result := reference()) is not None]

    def _note(self, ran: Ran, seconds: float) -> None:
        members = self.source.chain._files
        skipped = {
            _core.public_name(members[idx].location): cause
            for idx, cause in sorted(ran.skipped.items())
        }
        totals, earlier = self.access.totals(), self._earlier_totals
        counts = {
            name: total - earlier.get(name, 0) + ran.totals.get(name, 0)
            for name, total in totals.items()
        }
        self.stats, self._earlier_totals = (
            Statistics(ran.events, seconds, skipped=skipped, **counts),
            totals,
        )
        for problem in dict.fromkeys(
            [*ran.warnings, *(f"a file is left out: {cause}" for cause in skipped.values())]
        ):
            warn(problem)


class Ran(NamedTuple):
    outcomes: list[Any]
    warnings: list[str]
    events: int
    skipped: dict[int, str]
    # The requests and bytes of any workers.
    totals: Mapping[str, int]
