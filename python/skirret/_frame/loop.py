"""Lazy results, and the event loop that computes all the booked ones together."""

from __future__ import annotations

import json
import operator
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, islice
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from skirret import _core, _settings
from skirret._errors import ArgumentTypeError, Error, MissingNameError, warn
from skirret._frame.host import Host
from skirret._frame.sources import Source
from skirret._frame.waiting import Report, Waiting, finish
from skirret._public import Named, Public
from skirret._remote.access import Access, StorageOptions
from skirret._remote.cache import CacheChoice
from skirret._write.snapshot import Snapshot, writing

if TYPE_CHECKING:
    from skirret._distributed.run import Distribution

T = TypeVar("T")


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
        self._dataset = source.dataset(skips_bad_files, self.access)
        self.host = Host(ignore_bounds)
        with self.access.reading():
            self.graph = _core.Graph(self._dataset, self.host, ignore_bounds)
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

    def compute(self, wanted: Result[Any], report: Report) -> Waiting[None]:
        with self._lock:
            if wanted.IsReady():
                return
            alive = (result for reference in self._booked if (result := reference()) is not None)
            # In the order of booking, in which ROOT too calls users' code.
            results = list(dict.fromkeys([*alive, wanted]))
            try:
                yield from self._run(results, report)
            except Exception:
                # One bad result must not spoil later runs. Each runs again when it is asked for.
                self._booked.clear()
                raise
            self._booked.clear()

    def aside(self, actions: Sequence[str]) -> list[Any]:
        """The outcomes of a small run of its own, here, which leaves the booked results waiting."""
        with self._lock:
            return self._run_here(
                [(each, (None,)) for each in actions], [], lambda *_: None
            ).outcomes

    def require_a_good_file(self, skipped: dict[int, str]) -> None:
        if len(skipped) == len(self.source.chain._members) > 0:
            raise Error(f"every file is bad; the first: {skipped[0]}")

    def _run(self, results: list[Result[Any]], report: Report) -> Waiting[None]:
        recipes, started = [result._recipe() for result in results], time.perf_counter()
        bookings = [(each, recipe.variations) for recipe in recipes for each in recipe.actions]
        starts = accumulate((recipe.num_outcomes for recipe in recipes), initial=0)
        streamed = [
            (start, start + recipe.num_outcomes, recipe.snapshot)
            for start, recipe in zip(starts, recipes, strict=False)
            if recipe.snapshot
        ]
        # In the order of booking, so that the first decides what becomes of a file that they share.
        streamed.sort(key=lambda each: each[2].number)
        if self.distribution is None:
            ran = self._run_here(bookings, streamed, report)
        else:
            from skirret._distributed.run import Run

            run = Run(self, self.distribution, report)
            computed = yield from run.results(bookings, streamed)
            own = run.summary
            ran = _Ran(computed, list(own.warnings), own.entries, own.skipped, own.totals)
        self._note(ran, time.perf_counter() - started)
        outcomes = iter(ran.outcomes)
        values = [recipe.finish(*islice(outcomes, recipe.num_outcomes)) for recipe in recipes]
        self.runs += 1
        for result, value in zip(results, values, strict=True):
            result._value = [value]

    def _run_here(
        self, bookings: list[Any], streamed: list[tuple[int, int, Snapshot]], report: Report
    ) -> _Ran:
        self._dataset.set_skipped({})
        self.host.prepare()
        snapshots, first = [each[2] for each in streamed], self.graph.first_tables()[0]
        while True:
            with (
                suppress(_Restart),
                self.access.reading(),
                writing(snapshots, first, _settings.threads()) as tables,
            ):
                drains = [(*each[:2], *table) for each, table in zip(streamed, tables, strict=True)]
                if (
                    outcome := self.graph.run(bookings, drains, _settings.for_run(), report)
                ) is None:
                    raise _Restart
                self.require_a_good_file(skipped := self._dataset.skipped())
                return _Ran(*outcome, skipped, {})

    def _note(self, ran: _Ran, seconds: float) -> None:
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


class _Ran(NamedTuple):
    outcomes: list[Any]
    warnings: list[str]
    events: int
    skipped: dict[int, str]
    # The requests and bytes of any workers.
    totals: Mapping[str, int]


class _Restart(Exception):
    """A file turned out to be bad after its entries had left a mark, and is now skipped."""


def compute(results: Iterable[Result[Any]]) -> None:
    """They are of different frames. Those on a cluster run at the same time."""
    listed = list(results)
    starts = [partial(result._loop.compute, result) for result in listed]
    finish(starts, any(result._loop.shows_progress for result in listed))


class Result(Public, Generic[T]):
    """A value that is computed when it is first needed. It forwards the value's own methods."""

    _for_operators = "; take its GetValue()"

    def __init__(self, loop: EventLoop, frame: object, recipe: Callable[[], Recipe]) -> None:
        self._loop = loop
        # Keeps the frame's filters in the cut flow.
        self._frame = frame
        self._recipe = recipe
        self._value: list[T] = []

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
