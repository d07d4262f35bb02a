"""Lazy results, and the event loop that computes all the booked ones together."""

from __future__ import annotations

import json
import operator
import threading
import time
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from skirret import _core, _settings
from skirret._errors import ArgumentTypeError, Error, MissingNameError, warn
from skirret._frame.host import Host
from skirret._frame.sources import Source
from skirret._frame.waiting import Job, Report, Waiting, finish
from skirret._public import Named, Public
from skirret._remote.access import Access, StorageOptions
from skirret._remote.cache import CacheChoice
from skirret._write.destination import Target
from skirret._write.snapshot import Snapshot, writing

if TYPE_CHECKING:
    from skirret._distributed.run import Distribution

T = TypeVar("T")

# That `RunGraphs` writes here. It decides which frames share a pass, and so how their sums are
# rounded, which must not depend on the number of threads.
_MOST_FILES_AT_ONCE = 12


def action(node: int, kind: str, columns: Sequence[str] = (), **fields: object) -> str:
    """An action of a plan, in the form that the core reads."""
    return json.dumps({"node": node, "kind": kind, "columns": columns, **fields})


class Recipe(NamedTuple):
    actions: Sequence[str]
    # Makes the result from what the core gives for each action.
    finish: Callable[..., Any]
    # The table that the actions are streamed into.
    snapshot: Snapshot | None = None
    # Each action is computed for each of these names and tags, and for None without any.
    variations: Sequence[tuple[str, str] | None] = (None,)

    @property
    def num_outcomes(self) -> int:
        return len(self.actions) * len(self.variations)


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
    # The files that were left out, each with the cause.
    skipped: dict[str, str] = field(default_factory=dict)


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
        self.stats: Statistics | None = None
        self._earlier_totals: dict[str, int] = {}
        self.runs = 0
        # Whether a progress bar is wanted also where standard error is no terminal.
        self.shows_progress = False
        # As in ROOT, a result that nobody holds any more is not computed.
        self._booked: list[weakref.ref[Result[Any]]] = []
        self._lock = threading.RLock()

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
            results = list(dict.fromkeys([*self._alive(), wanted]))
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
            self.host.prepare()
            return Job(self.plan(actions), self.dataset).run(_settings.for_run()).take_results()

    def require_a_good_file(self, skipped: dict[int, str]) -> None:
        if len(skipped) == len(self.source.chain._members) > 0:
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
        if self.distribution is None:
            self.host.prepare()
        plan = self.graph.plan(
            [(each, recipe.variations) for recipe in recipes for each in recipe.actions]
        )
        if self.distribution is None:
            ran = yield from self._run_here(plan, snapshots, input_id)
        else:
            from skirret._distributed.run import Run

            watched = [
                it for it in zip(results, recipes, action_idxs, strict=True) if it[0]._watchers
            ]
            preview = partial(_show, watched) if watched else None
            ran = yield from Run(self, self.distribution, report, preview).results(plan, snapshots)
        self._note(ran, time.perf_counter() - started)
        values = [
            recipe.finish(*ran.outcomes[idxs.start : idxs.stop])
            for recipe, idxs in zip(recipes, action_idxs, strict=True)
        ]
        self.runs += 1
        for result, value in zip(results, values, strict=True):
            result._value = [value]

    def _run_here(
        self, plan: _core.Plan, snapshots: list[Snapshot], input_id: int | None
    ) -> Waiting[Ran]:
        first = self.graph.first_tables()[0]
        with self.access.reading(), writing(snapshots, first, _settings.threads()) as outputs:
            ran: _core.Ran = yield Job(plan, self.dataset, outputs, self.host.has_state(), input_id)
            self.require_a_good_file(ran.skipped)
        return Ran(ran.take_results(), ran.warnings, ran.entries, ran.skipped, {})

    def input_key(self) -> Hashable:
        """Equal for frames that read the same files in the same way, and can do so together."""
        chain, cache, pushdown = self.source.chain, self.access.cache, self.access.pushdown
        is_served = pushdown is None and not cache and self.graph.first_tables()[0].is_served
        if self.source.in_memory or pushdown or is_served:
            return self
        friends = [(alias, friend._members) for alias, friend in chain._friends]
        how = (cache and cache._settings(), self.options and dict(self.options), pushdown)
        return tuple(chain._members), repr((friends, self.source.samples, how))

    def written_files(self) -> set[Target]:
        """Those of the snapshots that are booked."""
        snapshots = (result._recipe().snapshot for result in self._alive())
        return {snapshot.path.resolve() for snapshot in snapshots if snapshot}

    def _alive(self) -> list[Result[Any]]:
        return [result for reference in self._booked if (result := reference()) is not None]

    def _note(self, ran: Ran, seconds: float) -> None:
        members = self.source.chain._members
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


def _show(watched: list[tuple[Result[Any], Recipe, range]], outcomes: list[Any]) -> None:
    """Calls the watchers of each result with its value so far, if it has one yet."""
    for result, recipe, idxs in watched:
        if None not in (own := outcomes[idxs.start : idxs.stop]):
            value = recipe.finish(*own)
            for watcher in result._watchers:
                watcher(value)


class Ran(NamedTuple):
    outcomes: list[Any]
    warnings: list[str]
    events: int
    skipped: dict[int, str]
    # The requests and bytes of any workers.
    totals: Mapping[str, int]


def compute(results: Iterable[Result[Any]]) -> None:
    """They are of different frames, which run at the same time."""
    listed = list(results)
    loops = [result._loop for result in listed]
    shows_progress = any(loop.shows_progress for loop in loops)
    if len(listed) == 1:
        return finish([partial(loops[0].compute, listed[0], None)], shows_progress)
    ids: dict[Hashable, int] = {}
    with ExitStack() as stack:
        # In one order, so that threads with the same frames do not wait for each other for ever.
        for loop in sorted(loops, key=id):
            stack.enter_context(loop._lock)
        for group in _writing_together(listed):
            starts = [
                partial(each._loop.compute, each, ids.setdefault(each._loop.input_key(), len(ids)))
                for each in group
            ]
            finish(starts, shows_progress)


def _writing_together(results: list[Result[Any]]) -> Iterator[list[Result[Any]]]:
    """Groups frames in their order. In a group, few files are written, and none by two frames."""
    group: list[Result[Any]] = []
    files: set[Target] = set()
    num_open = 0
    for result in results:
        own = result._loop.written_files()
        if own & files or (own and num_open >= _MOST_FILES_AT_ONCE):
            yield group
            group, files, num_open = [], set(), 0
        group.append(result)
        files |= own
        num_open += 0 if result._loop.distribution else len(own)
    yield group


class Result(Public, Generic[T]):
    """A value that is computed when it is first needed. It forwards the value's own methods."""

    _for_operators = "; take its GetValue()"

    def __init__(self, loop: EventLoop, frame: object, recipe: Callable[[], Recipe]) -> None:
        self._loop = loop
        # Keeps the frame's filters in the cut flow.
        self._frame = frame
        self._recipe = recipe
        self._value: list[T] = []
        # On a cluster, each is called with the value so far whenever tasks have ended.
        self._watchers: list[Callable[[T], object]] = []

    def IsReady(self) -> bool:
        return bool(self._value)

    def GetValue(self) -> T:
        """The value. If it is not there yet, this computes every booked result in one pass."""
        if not self._value:
            compute([self])
        return self._value[0]

    def GetPtr(self) -> T:
        return self.GetValue()

    def __getattr__(self, name: str) -> Any:
        # Notebooks and `copy` probe for private names, which must not start a run.
        is_shown = name == "_repr_html_" and self.IsReady()
        if name.startswith("_") and not is_shown and name != "_to_boost_histogram_":
            raise self._lack_of(name)
        value = self.GetValue()
        if not isinstance(value, Named) and not hasattr(value, name):
            raise MissingNameError(f"this result is a {type(value).__name__}, which has no {name}")
        return getattr(value, name)

    def __iter__(self: Result[Any]) -> Iterator[Any]:
        yield from self._container()

    def __getitem__(self: Result[Any], key: object) -> Any:
        return self._container()[key]

    def _container(self) -> Any:
        if isinstance(value := self.GetValue(), int | float):
            raise ArgumentTypeError("this result is a number, and has no items")
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle, or a copy, is that of the value."""
        return operator.getitem, ([self.GetValue()], 0)

    def __repr__(self) -> str:
        return f"<Result: {self._value[0]!r}>" if self._value else "<Result: not computed yet>"
