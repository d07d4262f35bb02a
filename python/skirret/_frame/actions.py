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
from skirret._frame import cpp_objects, models, projection, varied_columns
from skirret._frame.booking import Booking, action
from skirret._frame.chain import Chain, Member
from skirret._frame.display import Display
from skirret._frame.node import Node, column_name, column_names, templated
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

ColumnChoice = str | Iterable[str] | None
_AXES = ("v1Name", "v2Name", "v3Name", "wName")
_KEYWORDS_FOR_COLUMNS = {"columnList": "columns", "columnNameRegexp": "columns"}


class Actions(Node):
    """The methods of `RDataFrame` that book a `Result`, which is computed when it is first used.

    As in PyROOT, a method may have its columns' C++ types in brackets.

    >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
    >>> df.Max["unsigned int"]("nMuon").GetValue()
    9
    """

    @templated
    def Count(self) -> Result[int]:
        """Books the number of events that reach this node.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.Filter("nMuon == 2").Count().GetValue()
        10074
        """
        return self._book(int, "count")

    @templated
    @also_named(columnName="column", initValue="initial")
    def Sum(self, column: str = "", initial: float = 0) -> Result[float]:
        """Books `initial` plus the sum of a column, over all items if it holds lists.

        The result is a double, unless a type is given in brackets. Sums of integers are then exact.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> round(df.Sum("Muon_pt").GetValue())
        469019
        >>> df.Sum["long"]("nMuon").GetValue()
        26519
        """
        (column,) = self._or_defaults(column)
        ty = self._result_type()
        what = f'the sum of "{column}"'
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
        """Books the mean of a column, over all items if it holds lists. It is 0 without values.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> round(df.Mean("Muon_pt").GetValue(), 2)
        17.69
        """
        return self._book(
            lambda total: total["sum"] / max(total["count"], 1), "total", self._or_defaults(column)
        )

    @templated
    @also_named(columnName="column")
    def Min(self, column: str = "") -> Result[float]:
        """Books a column's lowest value, ignoring NaN. Without values it is the type's highest.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> round(df.Min("Muon_eta").GetValue(), 2)
        -2.4
        """
        return self._extreme(column, "min")

    @templated
    @also_named(columnName="column")
    def Max(self, column: str = "") -> Result[float]:
        """Books a column's highest value, ignoring NaN. Without values it is the type's lowest.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> round(df.Max("Muon_pt").GetValue(), 1)
        973.5
        """
        return self._extreme(column, "max")

    @templated
    @also_named(columnName="column")
    def StdDev(self, column: str = "") -> Result[float]:
        """Books the sample standard deviation of a column. It is 0 with fewer than two values.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> round(df.StdDev("Muon_eta").GetValue(), 2)
        1.11
        """
        return self._book(
            lambda sums: Statistic._of(sums)._sample_deviation(),
            "moments",
            self._or_defaults(column),
        )

    @templated
    @also_named(value="column")
    def Stats(self, column: str = "", weight: str | None = None) -> Result[Statistic]:
        """Books a `Statistic` with the count, mean, RMS and extremes of a column.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.Stats("Muon_pt").GetValue()
        Mean = 17.686 +- 0.1301, RMS = 21.182, Count = 26519, Min = 3, Max = 973.5
        """
        columns = self._or_defaults(column, *([] if weight is None else [weight]))
        return self._book(Statistic._of, "moments", columns)

    @templated
    def Histo1D(self, *arguments: Any, **keywords: Any) -> Result[TH1D]:
        """Books a `TH1D`: `Histo1D([model,] column[, weight])`.

        A model is `(name, title, bins, low, high)`, `(name, title, bins, edges)` or a `TH1DModel`.
        With no model, or unless `low < high`, the axis is fitted to the values, which takes a
        second pass. A column of lists fills each of its items.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> histogram = df.Histo1D(("pt", "Muons;p_{T} (GeV)", 4, 0, 80), "Muon_pt")
        >>> [histogram.GetBinContent(idx) for idx in (1, 2, 3, 4)]
        [18890.0, 4521.0, 2425.0, 358.0]
        """
        arguments = _in_order(arguments, keywords, "vName", "wName")
        if not arguments:
            arguments = (models.TH1DModel("", "", xup=0),)
        if len(arguments) <= 2 and isinstance(arguments[0], str):
            arguments = (models.TH1DModel._named_after(*map(column_name, arguments)), *arguments)
        return self._histogram("Histo1D", models.TH1DModel, arguments)

    @templated
    def Histo2D(self, *arguments: Any, **keywords: Any) -> Result[TH2D]:
        """Books a `TH2D`: `Histo2D(model, x, y[, weight])`.

        The model is that of `Histo1D`, followed by the second axis. A number beside a list is
        repeated for each item.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> model = ("map", "", 10, -2.5, 2.5, 8, -3.2, 3.2)
        >>> df.Histo2D(model, "Muon_eta", "Muon_phi").GetEntries()
        26519.0
        """
        return self._histogram("Histo2D", models.TH2DModel, _in_order(arguments, keywords, *_AXES))

    @templated
    def Histo3D(self, *arguments: Any, **keywords: Any) -> Result[TH3D]:
        """Books a `TH3D`: `Histo3D(model, x, y, z[, weight])`. The model has three axes.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> model = ("muons", "", 5, 0, 100, 10, -2.5, 2.5, 8, -3.2, 3.2)
        >>> df.Histo3D(model, "Muon_pt", "Muon_eta", "Muon_phi").GetEntries()
        26519.0
        """
        return self._histogram("Histo3D", models.TH3DModel, _in_order(arguments, keywords, *_AXES))

    @templated
    def Profile1D(self, *arguments: Any, **keywords: Any) -> Result[TProfile]:
        """Books a `TProfile`, the mean of y in bins of x: `Profile1D(model, x, y[, weight])`.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> profile = df.Profile1D(("pt", "", 5, -2.5, 2.5), "Muon_eta", "Muon_pt")
        >>> round(profile.GetBinContent(3), 1)
        19.4
        """
        return self._histogram(
            "Profile1D", models.TProfile1DModel, _in_order(arguments, keywords, *_AXES)
        )

    @templated
    def Profile2D(self, *arguments: Any, **keywords: Any) -> Result[TProfile2D]:
        """Books a `TProfile2D`, the mean of z in bins: `Profile2D(model, x, y, z[, weight])`.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> model = ("pt", "", 5, -2.5, 2.5, 4, -3.2, 3.2)
        >>> profile = df.Profile2D(model, "Muon_eta", "Muon_phi", "Muon_pt")
        >>> round(profile.GetBinContent(3, 1), 1)
        20.1
        """
        return self._histogram(
            "Profile2D", models.TProfile2DModel, _in_order(arguments, keywords, *_AXES)
        )

    @templated
    def HistoND(self, model: Any, columnList: Iterable[str], wName: str = "") -> Result[THnBase]:
        """Books a `THnD`, a histogram with any number of axes and an optional weight `wName`.

        The model is `(name, title, number of axes, bins, lows, highs)`, with a list for each of the
        last three. A list of edges for each axis may replace the lows and highs.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> model = ("muons", "", 2, [5, 10], [0, -2.5], [100, 2.5])
        >>> df.HistoND(model, ["Muon_pt", "Muon_eta"]).GetEntries()
        26519.0
        """
        return self._histogram_nd(models.THnDModel._of(model), columnList, wName)

    @templated
    def HistoNSparseD(
        self, model: Any, columnList: Iterable[str], wName: str = ""
    ) -> Result[THnBase]:
        """Books a `THnSparseD`, which is like `HistoND` but stores only the filled bins.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> model = ("sparse", "", 2, [1000, 1000], [0, -500], [1000, 500])
        >>> df.HistoNSparseD(model, ["nMuon", "Muon_charge"]).GetNbins()
        16
        """
        return self._histogram_nd(models.THnSparseDModel._of(model), columnList, wName)

    @templated
    def Graph(self, x: str = "", y: str = "") -> Result[TGraph]:
        """Books a `TGraph` with a point for each event, or each item of its lists, in file order.

        >>> df = skirret.RDataFrame({"x": [1.0, 2.0, 3.0]}).Define("y", "x * x")
        >>> graph = df.Graph("x", "y")
        >>> graph.GetN(), graph.GetPointY(2)
        (3, 9.0)
        """
        return self._graph(self._or_defaults(x, y))

    @templated
    def GraphAsymmErrors(
        self, x: str = "", y: str = "", exl: str = "", exh: str = "", eyl: str = "", eyh: str = ""
    ) -> Result[TGraph]:
        """Books a `TGraphAsymmErrors`: like `Graph`, with low and high errors in x and in y.

        >>> df = skirret.RDataFrame({"x": [1.0, 2.0], "y": [4.0, 9.0], "dx": [0.5, 0.5]})
        >>> graph = df.Define("dy", "sqrt(y)").GraphAsymmErrors("x", "y", "dx", "dx", "dy", "dy")
        >>> graph.GetErrorYhigh(1)
        3.0
        """
        return self._graph(self._or_defaults(x, y, exl, exh, eyl, eyh))

    @templated
    def Report(self) -> Result[Report]:
        """Books the cut flow of the named filters above this node, or of all if none is above it.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> pairs = df.Filter("nMuon == 2", "two muons")
        >>> pairs.Filter("Sum(Muon_charge) == 0", "neutral").Report().Print()
        two muons           : pass=10074      all=13000      -- eff=77.49 % cumulative eff=77.49 %
        neutral             : pass=9717       all=10074      -- eff=96.46 % cumulative eff=74.75 %
        """

        def booking() -> Booking:
            filters = [cut for cut in self._filters() if cut.name]
            nodes = [cut.node for cut in filters] + [cut.parent for cut in filters]

            def finish(*counts: int) -> Report:
                names = [cut.name for cut in filters]
                return Report(map(Cut, names, counts, counts[len(names) :]))

            return Booking([action(node, "count") for node in nodes], finish)

        report = self._loop.book(self, booking)
        report._runs_to_be_shown = True
        return report

    @templated
    def Take(self, column: str = "") -> Result[Vector]:
        """Books a list of a column's values, in file order. A list in it becomes a NumPy array.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.Range(5).Take("nMuon").GetValue()
        [2, 2, 5, 2, 3]
        """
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
        """Runs the event loop, and returns a dict of NumPy arrays in file order.

        It has the `columns`, by default all, except those in `exclude`. A column of lists becomes
        an object array of arrays. With `lazy`, a `Result` is booked instead.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> arrays = df.Range(3).AsNumpy(["nMuon", "Muon_charge"])
        >>> arrays["nMuon"]
        array([2, 2, 5], dtype=uint32)
        >>> arrays["Muon_charge"][2]
        array([-1, -1, -1, -1,  1], dtype=int32)
        """
        excluded = set(() if exclude is None else column_names(exclude))
        requested = (
            self._loop.graph.column_names(self._node) if columns is None else column_names(columns)
        )
        names = [name for name in dict.fromkeys(requested) if name not in excluded]
        object_types = cpp_objects.types_among(self, names)

        def finish(_: int, taken: dict[str, _core.Arrays]) -> Arrays:
            arrays = {name: _as_numpy(values) for name, values in taken.items()}
            return arrays | {
                name: cpp_objects.unboxed(arrays[name], type_name)
                for name, type_name in object_types.items()
            }

        result = cpp_objects.boxed(self, [*object_types])._taken(names, finish)
        return result if lazy else result.GetValue()

    @templated
    @also_named(**_KEYWORDS_FOR_COLUMNS)
    def Cache(self, columns: ColumnChoice = None) -> RDataFrame:
        """Runs the event loop, and returns a frame that holds the selected events in memory.

        `columns` is a list or a regular expression; by default all are kept. To keep data from one
        process to the next, see `skirret.Cache`.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> pairs = df.Filter("nMuon == 2").Cache(["Muon_pt"])
        >>> pairs.GetColumnNames(), pairs.Count().GetValue()
        (['Muon_pt'], 10074)
        """
        from skirret._frame import RDataFrame

        names = projection.computable(self, columns)
        table = self._taken(
            names, lambda count, taken: _core.Table.of_arrays(count, [*taken.items()])
        )
        return RDataFrame(table.GetValue())

    @templated
    @also_named(**_KEYWORDS_FOR_COLUMNS)
    def Display(
        self, columns: ColumnChoice = None, nRows: int = 5, nMaxCollectionElements: int = 10
    ) -> Result[Display]:
        """Books a printable table of the first `nRows` events.

        `columns` is a list, or a regular expression whose matches are sorted; by default all are
        shown. A list shows at most `nMaxCollectionElements` items.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.Display(["nMuon", "Muon_charge"], 2).Print()
        +-----+-------+-------------+
        | Row | nMuon | Muon_charge |
        +-----+-------+-------------+
        | 0   | 2     | 1           |
        |     |       | 1           |
        +-----+-------+-------------+
        | 1   | 2     | -1          |
        |     |       | 1           |
        +-----+-------+-------------+
        """
        names = projection.computable(self, columns)
        if columns is None or isinstance(columns, str):
            names.sort()
        rows, most_items = (
            max(require_integer(count, "a count"), 0) for count in (nRows, nMaxCollectionElements)
        )

        def finish(_: int, taken: dict[str, _core.Arrays]) -> Display:
            entries = _as_numpy(taken["rdfentry_"]).tolist()
            return Display(entries, {name: _as_numpy(taken[name]) for name in names}, most_items)

        first_rows = self._then("range", begin=0, end=rows, stride=1)._copy(_types=self._types)
        return first_rows._taken([*names, "rdfentry_"], finish)

    @templated
    @also_named(treename="table", filename="file", **_KEYWORDS_FOR_COLUMNS)
    def Snapshot(
        self,
        table: str,
        file: locations.FileName,
        columns: ColumnChoice = None,
        options: RSnapshotOptions | None = None,
        *,
        drop_unsupported: bool = False,
    ) -> Result[RDataFrame]:
        """Writes the events to `table` in `file`, and returns a result that is a frame of it.

        `columns` is a list or a regular expression; by default all are written. The event loop runs
        at once, unless `options.fLazy` is set. Unlike in ROOT, rows keep their order on any number
        of threads. A column that cannot be written is an error, unless `drop_unsupported` is set
        and the column was not listed by name.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> pairs = df.Filter("nMuon == 2").Define("ht", "Sum(Muon_pt)")
        >>> skim = pairs.Snapshot("Events", "pairs.root", ["ht", "nMuon"])
        >>> skim.Count().GetValue(), skim.GetColumnNames()
        (10074, ['ht', 'nMuon'])
        """
        from skirret._frame import RDataFrame

        options = RSnapshotOptions() if options is None else options
        branches = snapshot.verbatim_branches(self._loop.graph, options)
        chosen = projection.writable(self, columns, branches, bool(drop_unsupported))
        frame = self._with_members(chosen.names)
        listed = chosen.names
        if options.fIncludeVariations:
            frame, chosen = varied_columns.expand(frame, table, chosen)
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
            distribution = self._loop.distribution
            executor = distribution and distribution.cluster.executor
            written = Chain(planned.table)
            for path in planned.written or [target]:
                name = given_name if path is target else str(path)
                written._files.append(Member(destination.location_of(path), name, planned.table))
            return RDataFrame(
                written, cache=False, executor=executor, storage_options=storage_options
            )

        given_name = locations.literal(file).given_name
        booking = self._checking_types(listed, Booking(actions, finish, planned))
        result: Result[RDataFrame] = self._loop.book(self, booking)
        reminder = weakref.finalize(result, warn, message)
        if not options.fLazy:
            reminder.detach()
            result.GetValue()
        return result

    def _result_type(self) -> CppType:
        """Returns the type of `Sum`, `Min` and `Max`: the one in brackets, or else double."""
        ty = CppType.parse(self._types[0]) if self._types else DOUBLE
        if ty is None or ty.inside == "text":
            raise Error(f"{self._types[0]} is no type of numbers, or of lists of them")
        return ty

    def _extreme(self, column: str, which: Literal["min", "max"]) -> Result[float]:
        (column,) = self._or_defaults(column)
        ty = self._result_type()
        what = f'an extreme of "{column}"'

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
            needed = "a column" if count == 1 else f"{count} columns"
            raise ArgumentTypeError(f"{method} takes a model, {needed} and an optional weight")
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
        axes = model._axes()
        names = column_names(columns)
        names += [weight] if weight else []
        if len(names) - len(axes) not in (0, 1):
            raise Error(
                f"{len(axes)} axes need as many columns and perhaps a weight, not {len(names)}"
            )
        finish = partial(model._filled, is_weighted=len(names) > len(axes))
        return self._book(finish, "sparse", names, axes=axes)

    def _graph(self, names: list[str]) -> Result[TGraph]:
        typed_names = (
            name for name in names if not self._loop.graph.may_be_object(self._node, name)
        )
        if (
            len({self._loop.graph.column_type(self._node, name).depth > 0 for name in typed_names})
            > 1
        ):
            raise Error("a graph takes lists or single numbers, and not both")

        def finish(kept: _core.Arrays) -> TGraph:
            return of_columns(names, _as_numpy(kept).reshape(len(names), -1))

        return self._book(finish, "keep", names)

    def _taken(
        self, names: list[str], finish: Callable[[int, dict[str, _core.Arrays]], Any]
    ) -> Result[Any]:
        """Books whole columns. `finish` receives the number of events, and the arrays by name."""
        node = self._with_members(names)._node
        actions = [action(node, "count"), *(action(node, "take", [name]) for name in names)]
        booking = Booking(
            actions, lambda count, *taken: finish(count, dict(zip(names, taken, strict=True)))
        )
        return self._loop.book(self, self._checking_types(names, booking))


def _in_order(
    arguments: tuple[Any, ...], keywords: dict[str, Any], *columns: str
) -> tuple[Any, ...]:
    """Returns a histogram's arguments in order, with any given by ROOT's keywords at the end."""
    names = ("model", *columns)
    if unknown := [name for name in keywords if name not in names]:
        raise ArgumentTypeError(f"there is no argument {unknown[0]}, only {', '.join(names)}")
    return (*arguments, *(keywords[name] for name in names if name in keywords))


def _as_numpy(taken: _core.Arrays) -> NDArray[Any]:
    from skirret._frame.object_views import as_numpy

    return as_numpy(taken.trees()[0])
