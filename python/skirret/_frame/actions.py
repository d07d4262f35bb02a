"""The methods of a frame that book a result."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, overload

from skirret import _core
from skirret._classes import current_style
from skirret._classes.graph import TGraph
from skirret._classes.graph_errors import of_columns
from skirret._common import locations
from skirret._common.errors import ArgumentTypeError, Error, require_integer, warn
from skirret._common.public import also_named
from skirret._frame import cpp_objects, models, selection, unfolding
from skirret._frame.chain import Chain, Member
from skirret._frame.display import Display
from skirret._frame.node import Node, column_name, column_names, templated
from skirret._frame.recipe import Recipe, action
from skirret._frame.report import Cut, Report
from skirret._frame.result import Result
from skirret._frame.statistic import Statistic
from skirret._frame.type_names import DOUBLE, CppType
from skirret._frame.vector import Vector
from skirret._histogram import TH1D, TH2D, TH3D, TProfile, TProfile2D, defaults
from skirret._histogram.sparse import THnBase
from skirret._write import destination, snapshot
from skirret._write.snapshot import RSnapshotOptions

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from skirret._frame import RDataFrame

    Arrays = dict[str, NDArray[Any]]

Selection = str | Iterable[str] | None
_AXES = ("v1Name", "v2Name", "v3Name", "wName")
_NAMES_OF_A_SELECTION = {"columnList": "columns", "columnNameRegexp": "columns"}


class Actions(Node):
    @templated
    def Count(self) -> Result[int]:
        return self._book(int, "count")

    @templated
    @also_named(columnName="column", initValue="initial")
    def Sum(self, column: str = "", initial: float = 0) -> Result[float]:
        """The sum of a column, over all the items if it holds lists. `Sum["int"]` is exact."""
        (column,) = self._or_defaults(column)
        ty, what = self._result_type(), f'the sum of "{column}"'
        if ty.is_integer:
            start = require_integer(initial, "the start of a sum of integers")
            return self._book(
                lambda total: ty.converted(start + total, what), "exact_total", [column]
            )
        start_value = float(initial)
        return self._book(
            lambda total: ty.converted(start_value + total["sum"], what), "total", [column]
        )

    @templated
    @also_named(columnName="column")
    def Mean(self, column: str = "") -> Result[float]:
        """The mean of a column, or 0 if it has no values."""
        return self._book(
            lambda total: total["sum"] / max(total["count"], 1), "total", self._or_defaults(column)
        )

    @templated
    @also_named(columnName="column")
    def Min(self, column: str = "") -> Result[float]:
        """The lowest value, NaN aside, or the type's highest if there is none."""
        return self._extreme(column, "min")

    @templated
    @also_named(columnName="column")
    def Max(self, column: str = "") -> Result[float]:
        """The highest value, NaN aside, or the type's lowest if there is none."""
        return self._extreme(column, "max")

    @templated
    @also_named(columnName="column")
    def StdDev(self, column: str = "") -> Result[float]:
        """The standard deviation of a sample, or 0 if it has fewer than two values."""
        return self._book(
            lambda sums: Statistic._of(sums)._sample_deviation(),
            "moments",
            self._or_defaults(column),
        )

    @templated
    @also_named(value="column")
    def Stats(self, column: str = "", weight: str | None = None) -> Result[Statistic]:
        columns = self._or_defaults(column, *([] if weight is None else [weight]))
        return self._book(Statistic._of, "moments", columns)

    @templated
    def Histo1D(self, *arguments: Any, **keywords: Any) -> Result[TH1D]:
        """`Histo1D([model,] column[, weight])`. A model is `(name, title, bins, low, high)`, or
        `(name, title, bins, edges)`.

        With no model, or one whose limits are equal, the axis is fitted to the values.
        """
        arguments = _in_order(arguments, keywords, "vName", "wName")
        if not arguments:
            arguments = (models.TH1DModel("", "", xup=0),)
        if len(arguments) <= 2 and isinstance(arguments[0], str):
            arguments = (models.TH1DModel._named_after(*map(column_name, arguments)), *arguments)
        return self._histogram("Histo1D", models.TH1DModel, arguments)

    @templated
    def Histo2D(self, *arguments: Any, **keywords: Any) -> Result[TH2D]:
        """`Histo2D(model, x, y[, weight])`. The model goes on with the second axis."""
        return self._histogram("Histo2D", models.TH2DModel, _in_order(arguments, keywords, *_AXES))

    @templated
    def Histo3D(self, *arguments: Any, **keywords: Any) -> Result[TH3D]:
        """`Histo3D(model, x, y, z[, weight])`."""
        return self._histogram("Histo3D", models.TH3DModel, _in_order(arguments, keywords, *_AXES))

    @templated
    def Profile1D(self, *arguments: Any, **keywords: Any) -> Result[TProfile]:
        """`Profile1D(model, x, y[, weight])`: the mean of y in each bin of x."""
        return self._histogram(
            "Profile1D", models.TProfile1DModel, _in_order(arguments, keywords, *_AXES)
        )

    @templated
    def Profile2D(self, *arguments: Any, **keywords: Any) -> Result[TProfile2D]:
        """`Profile2D(model, x, y, z[, weight])`."""
        return self._histogram(
            "Profile2D", models.TProfile2DModel, _in_order(arguments, keywords, *_AXES)
        )

    @templated
    def HistoND(self, model: Any, columnList: Iterable[str], wName: str = "") -> Result[THnBase]:
        """A histogram of any number of axes. The model is `(name, title, number of axes, bins,
        lows, highs)`, or has a list of edges for each axis in place of the limits.
        """
        return self._histogram_nd(models.THnDModel._of(model), columnList, wName)

    @templated
    def HistoNSparseD(
        self, model: Any, columnList: Iterable[str], wName: str = ""
    ) -> Result[THnBase]:
        """The same, of which only the filled bins are numbered."""
        return self._histogram_nd(models.THnSparseDModel._of(model), columnList, wName)

    @templated
    def Graph(self, x: str = "", y: str = "") -> Result[TGraph]:
        """A point for each event, or for each item of its lists, in the order of the files."""
        return self._graph(self._or_defaults(x, y))

    @templated
    def GraphAsymmErrors(
        self, x: str = "", y: str = "", exl: str = "", exh: str = "", eyl: str = "", eyh: str = ""
    ) -> Result[TGraph]:
        """The same, with errors below and above each coordinate."""
        return self._graph(self._or_defaults(x, y, exl, exh, eyl, eyh))

    @templated
    def Report(self) -> Result[Report]:
        """The cut flow of the named filters above this node, or of all if none is above it."""

        def recipe() -> Recipe:
            filters = [each for each in self._filters() if each.name]
            nodes = [each.node for each in filters] + [each.parent for each in filters]

            def finish(*counts: int) -> Report:
                names = [each.name for each in filters]
                return Report(map(Cut, names, counts, counts[len(names) :]))

            return Recipe([action(node, "count") for node in nodes], finish)

        report = self._loop.book(self, recipe)
        report._runs_to_be_shown = True
        return report

    @templated
    def Take(self, column: str = "") -> Result[Vector]:
        """A list of the column's values. Each that is a list becomes a NumPy array."""
        (column,) = self._or_defaults(column)
        frame = self._with_members([column])
        return frame._book(lambda taken: Vector._of_array(_as_numpy(taken)), "take", [column])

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
        excluded = set(() if exclude is None else column_names(exclude))
        wanted = (
            self._loop.graph.column_names(self._node) if columns is None else column_names(columns)
        )
        names = [name for name in dict.fromkeys(wanted) if name not in excluded]
        object_types = cpp_objects.types_among(self, names)

        def finish(_: int, taken: dict[str, _core.Arrays]) -> Arrays:
            arrays = {name: _as_numpy(each) for name, each in taken.items()}
            return arrays | {
                name: cpp_objects.unboxed(arrays[name], type_name)
                for name, type_name in object_types.items()
            }

        result = cpp_objects.boxed(self, [*object_types])._taken(names, finish)
        return result if lazy else result.GetValue()

    @templated
    @also_named(**_NAMES_OF_A_SELECTION)
    def Cache(self, columns: Selection = None) -> RDataFrame:
        """Run now, and give a frame that has these columns of the events in memory."""
        from skirret._frame import RDataFrame

        names = selection.computable(self, columns)
        table = self._taken(
            names, lambda count, taken: _core.Table.of_arrays(count, [*taken.items()])
        )
        return RDataFrame(table.GetValue())

    @templated
    @also_named(**_NAMES_OF_A_SELECTION)
    def Display(
        self, columns: Selection = None, nRows: int = 5, nMaxCollectionElements: int = 10
    ) -> Result[Display]:
        """A table of the first events. Unless the columns are listed, they are sorted by name."""
        names = selection.computable(self, columns)
        if columns is None or isinstance(columns, str):
            names.sort()
        rows, most = (
            max(require_integer(each, "a count"), 0) for each in (nRows, nMaxCollectionElements)
        )

        def finish(_: int, taken: dict[str, _core.Arrays]) -> Display:
            entries = _as_numpy(taken["rdfentry_"]).tolist()
            return Display(entries, {name: _as_numpy(taken[name]) for name in names}, most)

        first_rows = self._then("range", begin=0, end=rows, stride=1)._copy(_types=self._types)
        return first_rows._taken([*names, "rdfentry_"], finish)

    @templated
    @also_named(treename="table", filename="file", **_NAMES_OF_A_SELECTION)
    def Snapshot(
        self,
        table: str,
        file: locations.FileName,
        columns: Selection = None,
        options: RSnapshotOptions | None = None,
        *,
        drop_unsupported: bool = False,
    ) -> Result[RDataFrame]:
        """Write the events, in order, to a table, and give a frame that reads it.

        `columns` is a list, or a regular expression; by default it is all. This runs the event
        loop at once, unless `options.fLazy` is set. A column that cannot be written is an error,
        unless `drop_unsupported` is set and the column was not listed by name.
        """
        from skirret._frame import RDataFrame

        options = RSnapshotOptions() if options is None else options
        branches = snapshot.verbatim_branches(self._loop.graph, options)
        chosen = selection.writable(self, columns, branches, bool(drop_unsupported))
        frame = self._with_members(chosen.names)
        listed = chosen.names
        if options.fIncludeVariations:
            frame, chosen = unfolding.unfolded(frame, table, chosen)
        node = frame._node
        storage_options = self._loop.options
        target = destination.target_of(file, storage_options)
        planned = snapshot.plan(self._loop.graph, node, table, target, chosen, options)
        destination.refuse_overwriting(target, self._loop.source.locations())
        stored = planned.prepare(self._loop.graph.first_table(), bool(drop_unsupported))
        taken = [action(node, "take", [name]) for name in planned.computed]
        actions = [action(node, "entries", stored=stored), *taken]
        message = f"the lazy Snapshot to {planned.path} was never run; keep its result and use it"

        def finish(*_: object) -> RDataFrame:
            reminder.detach()
            how = self._loop.distribution
            executor = how and how.cluster.executor
            written = Chain(planned.table)
            for each in planned.written or [target]:
                name = given_name if each is target else str(each)
                written._files.append(Member(destination.location_of(each), name, planned.table))
            return RDataFrame(
                written, cache=False, executor=executor, storage_options=storage_options
            )

        given_name = locations.literal(file).given_name
        recipe = self._checking_types(listed, Recipe(actions, finish, planned))
        result: Result[RDataFrame] = self._loop.book(self, recipe)
        reminder = weakref.finalize(result, warn, message)
        if not options.fLazy:
            reminder.detach()
            result.GetValue()
        return result

    def _result_type(self) -> CppType:
        """That of `Sum`, `Min` and `Max`: the one in brackets, or else double."""
        ty = CppType.parse(self._types[0]) if self._types else DOUBLE
        if ty is None or ty.inside == "text":
            raise Error(f"{self._types[0]} is no type of numbers, or of lists of them")
        return ty

    def _extreme(self, column: str, which: Literal["min", "max"]) -> Result[float]:
        (column,) = self._or_defaults(column)
        ty, what = self._result_type(), f'an extreme of "{column}"'

        def finish(extent: dict[str, float] | None) -> float:
            lowest, highest = ty.limits
            if extent is None:
                return highest if which == "min" else lowest
            return ty.converted(extent[which], what)

        if ty.is_integer:
            return self._book(finish, "exact_extent", [column])
        return self._book(finish, "extent", [column], finite_only=False)

    def _histogram(
        self, method: str, kind: type[models.Model], arguments: tuple[Any, ...]
    ) -> Result[Any]:
        count = kind._dimensions + kind._is_profile
        if len(arguments) == 1 and self._default_columns:
            arguments = (*arguments, *self._or_defaults(*[""] * count))
        if len(arguments) - count not in (1, 2):
            wanted = "a column" if count == 1 else f"{count} columns"
            raise ArgumentTypeError(f"{method} takes a model, {wanted} and an optional weight")
        if defaults.counts_flows:
            raise Error(
                f"{method} leaves the flows out of its statistics; call TH1.StatOverflows after it"
            )
        model = kind._of(arguments[0])
        finish = partial(
            model._filled, keeps_squares=defaults.keeps_squares, style=dict(current_style.changes)
        )
        return self._book(
            finish, "histogram", arguments[1:], axes=model._axes(), profile=model._limits()
        )

    def _histogram_nd(
        self, model: models.THnDModel, columns: Iterable[str], weight: str
    ) -> Result[THnBase]:
        axes, names = model._axes(), column_names(columns)
        names += [weight] if weight else []
        if len(names) - len(axes) not in (0, 1):
            raise Error(
                f"{len(axes)} axes need as many columns and perhaps a weight, not {len(names)}"
            )
        finish = partial(model._filled, is_weighted=len(names) > len(axes))
        return self._book(finish, "sparse", names, axes=axes)

    def _graph(self, names: list[str]) -> Result[TGraph]:
        known = (name for name in names if not self._loop.graph.may_be_object(self._node, name))
        if len({self._loop.graph.column_type(self._node, name).depth > 0 for name in known}) > 1:
            raise Error("a graph takes lists or single numbers, and not both")

        def finish(kept: _core.Arrays) -> TGraph:
            return of_columns(names, _as_numpy(kept).reshape(len(names), -1))

        return self._book(finish, "keep", names)

    def _taken(
        self, names: list[str], finish: Callable[[int, dict[str, _core.Arrays]], Any]
    ) -> Result[Any]:
        """`finish` gets the number of events, and their columns."""
        node = self._with_members(names)._node
        actions = [action(node, "count"), *(action(node, "take", [name]) for name in names)]
        recipe = Recipe(
            actions, lambda count, *taken: finish(count, dict(zip(names, taken, strict=True)))
        )
        return self._loop.book(self, self._checking_types(names, recipe))


def _in_order(
    arguments: tuple[Any, ...], keywords: dict[str, Any], *columns: str
) -> tuple[Any, ...]:
    """A histogram's arguments, with those that are given by ROOT's keywords in their places."""
    names = ("model", *columns)
    if unknown := [name for name in keywords if name not in names]:
        raise ArgumentTypeError(f"there is no argument {unknown[0]}, only {', '.join(names)}")
    return (*arguments, *(keywords[name] for name in names if name in keywords))


def _as_numpy(taken: _core.Arrays) -> NDArray[Any]:
    from skirret._frame.object_views import as_numpy

    return as_numpy(taken.trees()[0])
