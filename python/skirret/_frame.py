"""RDataFrame."""

from __future__ import annotations

import copy
import warnings
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, overload

from skirret import _core, _files
from skirret._errors import ArgumentTypeError, Error, require_text
from skirret._histogram import Histogram1D, filled_histogram
from skirret._loop import EventLoop, Recipe, Result, Statistics, action
from skirret._model import Model, TH1DModel
from skirret._remote.access import Access, StorageOptions
from skirret._remote.cache import CacheChoice
from skirret._report import Cut, Report
from skirret._write import snapshot
from skirret._write.snapshot import RSnapshotOptions

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Arrays = dict[str, NDArray[Any]]

_SOURCE = 0


@dataclass(eq=False)
class _Filter:
    name: str
    node: int
    parent: int
    previous: _Filter | None


class RDataFrame:
    """A lazy analysis of the table `table`, a TTree or an RNTuple, in one or more files.

    `files` is a path, a glob, a URL, or any number of those. `cache` keeps the columns that are
    read. With `ignore_bounds`, an index out of range gives 0 instead of an error.
    """

    __module__ = "skirret"

    def __init__(
        self,
        table: str,
        files: _files.Files,
        *,
        cache: CacheChoice = None,
        ignore_bounds: bool = False,
        storage_options: StorageOptions = None,
    ) -> None:
        table = require_text(table, "the name of a table")
        locations = _files.expand(files)
        access = Access(locations, cache, storage_options)
        with access.reading():
            self._loop = EventLoop(
                _core.Graph(table, locations, bool(ignore_bounds), access.core), access
            )
        self._node = _SOURCE
        self._last_filter: _Filter | None = None
        # Shared by all the nodes. As in ROOT, a filter lasts as long as a frame or result below it.
        self._all_filters: list[weakref.ref[_Filter]] = []

    def Define(self, name: str, expression: str) -> RDataFrame:
        """A frame with one more column, computed by a C++ expression."""
        name, expression = _column(name), require_text(expression, "an expression")
        return self._at(self._loop.graph.define(self._node, name, expression))

    def Filter(self, expression: str, name: str = "") -> RDataFrame:
        """A frame of the events for which a C++ expression holds. `Report` lists it by `name`."""
        expression, name = require_text(expression, "an expression"), require_text(name, "a name")
        child = self._at(self._loop.graph.filter(self._node, expression))
        child._last_filter = _Filter(name, child._node, self._node, self._last_filter)
        self._all_filters.append(weakref.ref(child._last_filter))
        return child

    def Count(self) -> Result[int]:
        return self._book(int, "count")

    def Sum(self, column: str) -> Result[float]:
        """The sum of a column, over all the items if it holds lists."""
        return self._book(lambda total: total[1], "total", column=_column(column))

    def Mean(self, column: str) -> Result[float]:
        """The mean of a column, or 0 if it has no values."""
        return self._book(
            lambda total: total[1] / max(total[0], 1), "total", column=_column(column)
        )

    def Min(self, column: str) -> Result[float]:
        """The lowest value, NaN aside, or the largest double if there is none."""
        return self._book(lambda ends: ends[0], "extent", column=_column(column), finite_only=False)

    def Max(self, column: str) -> Result[float]:
        """The highest value, NaN aside, or the lowest double if there is none."""
        return self._book(lambda ends: ends[1], "extent", column=_column(column), finite_only=False)

    def Histo1D(self, *arguments: Model | str) -> Result[Histogram1D]:
        """`Histo1D([model,] column[, weight])`, where a model is `(name, title, bins, low, high)`.

        With no model, or one whose limits are equal, the axis is fitted to the values.
        """
        has_model = bool(arguments) and not isinstance(arguments[0], str)
        columns = [_column(name) for name in arguments[has_model:]]
        if len(columns) not in (1, 2):
            raise ArgumentTypeError(
                "Histo1D takes an optional model, a column and an optional weight"
            )
        column, weight = columns[0], next(iter(columns[1:]), None)
        model = TH1DModel._of(arguments[0]) if has_model else TH1DModel._named_after(column, weight)
        return self._book(
            lambda filled: filled_histogram(model._name, model._title, *filled),
            "histogram",
            column=column,
            weight=weight,
            binning=model._binning,
        )

    def Report(self) -> Result[Report]:
        """The cut flow of the named filters above this node, or of all if none is above it."""

        def recipe() -> Recipe:
            filters = [each for each in self._filters_to_report() if each.name]
            nodes = [each.node for each in filters] + [each.parent for each in filters]

            def finish(*counts: int) -> Report:
                names = [each.name for each in filters]
                return Report(map(Cut, names, counts, counts[len(names) :]))

            return Recipe([action(node, "count") for node in nodes], finish)

        return self._loop.book(self, recipe)

    @overload
    def AsNumpy(
        self,
        columns: Iterable[str] | None = None,
        exclude: Iterable[str] | None = None,
        lazy: Literal[False] = False,
    ) -> Arrays: ...

    @overload
    def AsNumpy(
        self,
        columns: Iterable[str] | None = None,
        exclude: Iterable[str] | None = None,
        *,
        lazy: Literal[True],
    ) -> Result[Arrays]: ...

    def AsNumpy(
        self,
        columns: Iterable[str] | None = None,
        exclude: Iterable[str] | None = None,
        lazy: bool = False,
    ) -> Arrays | Result[Arrays]:
        """The columns, all by default, as NumPy arrays in the order of the files.

        A column of lists gives an array of objects, each of them an array.
        """
        excluded = set(() if exclude is None else _columns(exclude))
        wanted = self.GetColumnNames() if columns is None else _columns(columns)
        names = [name for name in dict.fromkeys(wanted) if name not in excluded]
        actions = [action(self._node, "take", column=name) for name in names]

        def finish(*taken: Any) -> Arrays:
            from skirret._arrays import from_lengths

            return {name: from_lengths(*each) for name, each in zip(names, taken, strict=True)}

        result: Result[Arrays] = self._loop.book(self, lambda: Recipe(actions, finish))
        return result if lazy else result.GetValue()

    def Snapshot(
        self,
        table: str,
        file: _files.FileName,
        columns: str | Iterable[str] | None = None,
        options: RSnapshotOptions | None = None,
    ) -> Result[RDataFrame]:
        """Write the events, in order, to a table, and give a frame that reads it.

        `columns` is a list, or a regular expression; by default it is all. This runs the event
        loop at once, unless `options.fLazy` is set.
        """
        graph, options = self._loop.graph, RSnapshotOptions() if options is None else options
        planned = snapshot.plan(graph, self._node, table, file, columns, options)
        defined = set(graph.defined_names(self._node))
        taken = [name for _, name, *_ in planned.columns if name in defined]
        actions = [
            action(self._node, "entries"),
            *(action(self._node, "take", column=name) for name in taken),
        ]
        message = f"the lazy Snapshot to {planned.path} was never run; keep its result and use it"

        def finish(*_: object) -> RDataFrame:
            reminder.detach()
            return RDataFrame(planned.table, planned.path, cache=False)

        result: Result[RDataFrame] = self._loop.book(self, lambda: Recipe(actions, finish, planned))
        reminder = weakref.finalize(result, warnings.warn, message)
        if not options.fLazy:
            reminder.detach()
            result.GetValue()
        return result

    def GetColumnNames(self) -> list[str]:
        """The stored and the defined columns, sorted."""
        return self._loop.graph.column_names(self._node)

    def GetNRuns(self) -> int:
        """How often this frame's event loop has run."""
        return self._loop.runs

    def RunStats(self) -> Statistics:
        """What the last run of the event loop took. The first includes opening the frame."""
        if self._loop.stats is None:
            raise Error("the event loop has not run yet")
        return self._loop.stats

    def _at(self, node: int) -> RDataFrame:
        child = copy.copy(self)
        child._node = node
        return child

    def _book(self, finish: Callable[[Any], object], kind: str, **fields: object) -> Result[Any]:
        recipe = Recipe([action(self._node, kind, **fields)], finish)
        return self._loop.book(self, lambda: recipe)

    def _filters_to_report(self) -> list[_Filter]:
        above, each = [], self._last_filter
        while each is not None:
            above.append(each)
            each = each.previous
        return above[::-1] or [alive for known in self._all_filters if (alive := known())]


def _column(name: object) -> str:
    return require_text(name, "the name of a column")


def _columns(names: Iterable[str]) -> list[str]:
    if isinstance(names, str):
        raise Error(f"columns are given as a list: write [{names!r}]")
    return [_column(name) for name in names]
