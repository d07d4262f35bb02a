"""The methods of a frame that hand its events to Python code."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from skirret import _core
from skirret._common.errors import ArgumentTypeError, Error, require_integer
from skirret._frame import folds, iteration, models, projection
from skirret._frame.actions import Actions, ColumnChoice
from skirret._frame.booking import Booking, action
from skirret._frame.driver import run_all
from skirret._frame.node import column_names, templated
from skirret._frame.result import Result
from skirret._histogram import TH1
from skirret._read.table import check_library

# By the number of axes, and whether it is a profile.
_MODELS: dict[tuple[int, bool], type[models.Model]] = {
    (1, False): models.TH1DModel,
    (2, False): models.TH2DModel,
    (3, False): models.TH3DModel,
    (1, True): models.TProfile1DModel,
    (2, True): models.TProfile2DModel,
}


class PythonActions(Actions):
    """The actions of `RDataFrame` that pass its events to Python code.

    >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
    >>> df.Reduce(max, "nMuon").GetValue()
    9
    """

    def Foreach(self, f: Callable[..., object], columns: Iterable[str] | None = None) -> None:
        """Runs the event loop now, and calls `f` for each event, in order and one at a time.

        `f` receives the values of `columns`, by default those that its parameters name.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.Range(2).Foreach(lambda nMuon, Muon_charge: print(nMuon, Muon_charge))
        2 [1 1]
        2 [-1  1]
        """
        self._for_each(f, self._columns_for(f, columns))

    def ForeachSlot(self, f: Callable[..., object], columns: Iterable[str] | None = None) -> None:
        """Runs like `Foreach`, for a function that takes `rdfslot_` before its columns.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> totals = np.zeros(df.GetNSlots(), int)
        >>> def add(slot, nMuon):
        ...     totals[slot] += nMuon
        >>> df.ForeachSlot(add)
        >>> int(totals.sum())
        26519
        """
        self._for_each(f, ["rdfslot_", *self._columns_for(f, columns, skipped=1)])

    @templated
    def Aggregate(
        self,
        aggregator: Callable[[Any, Any], Any],
        merger: Callable[..., Any],
        columnName: str = "",
        aggIdentity: Any = 0,
    ) -> Result[Any]:
        """Books a fold of a column's values, in their order, starting from `aggIdentity`.

        `aggregator(state, value)` adds one value, and `merger(state, later_state)` joins the states
        of neighbouring ranges of events. Each returns the new state, or changes the first argument
        in place. As in ROOT, `merger` may instead take a list of states.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> multiplicities = df.Aggregate(set.add, set.update, "nMuon", set())
        >>> sorted(multiplicities.GetValue())
        [0, 1, 2, 3, 4, 5, 6, 7, 9]
        """
        if not (callable(aggregator) and callable(merger)):
            raise ArgumentTypeError("the aggregator and the merger must be functions")
        fold = folds.Aggregating(aggregator, merger, copy.deepcopy(aggIdentity))
        return self._folded(fold, self._or_defaults(columnName))

    @templated
    def Reduce(
        self, f: Callable[[Any, Any], Any], columnName: str = "", redIdentity: Any = None
    ) -> Result[Any]:
        """Books an `Aggregate` in which `f` both adds values and merges states.

        `redIdentity` is by default zero, or empty for a column of lists or strings.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.Reduce(lambda total, count: total + count, "nMuon").GetValue()
        26519
        """
        (column,) = self._or_defaults(columnName)
        if redIdentity is None:
            redIdentity = _zero(self._loop.graph.column_type(self._node, column))
        return self.Aggregate(f, f, column, redIdentity)

    @templated
    def Fill(self, model: Any, columnList: Iterable[str]) -> Result[Any]:
        """Books a filled copy of `model`, which itself stays as it is.

        `model` is a histogram, or any object with a `Fill` that takes one value of each column or a
        `fill` that takes arrays. On a cluster it also needs a `Merge`, an `Add` or a `+`.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> df.Fill(ROOT.TH1D("charge", "", 2, -2, 2), ["Muon_charge"]).GetBinContent(2)
        13279.0
        """
        names = column_names(columnList)
        start = copy.deepcopy(model)
        if not names:
            raise Error("Fill needs a list of columns")
        if not _is_plain_histogram(model):
            return self._folded(folds.Filling(start), names)
        filled = self._histogram(
            "Fill", _MODELS[model._dimensions, model._is_profile], (model, *names)
        )
        histogram_booking = filled._booking

        def add_to_model(*outcomes: Any) -> TH1:
            total: TH1 = copy.deepcopy(start)
            total.Merge([histogram_booking().finish(*outcomes)])
            return total

        filled._booking = lambda: histogram_booking()._replace(finish=add_to_model)
        return filled

    def Iterate(
        self, columns: ColumnChoice = None, step_size: int = 100_000, library: str = "ak"
    ) -> Iterator[Any]:
        """Yields the events in order, as arrays of `step_size` events. ROOT lacks this.

        `columns` is a list or a regular expression, and `library` is as in `Table.arrays`. Later
        events are read while the caller works. Booked results are not computed.

        >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
        >>> steps = df.Filter("nMuon == 2").Iterate(["Muon_pt"], step_size=3000)
        >>> [len(step) for step in steps]
        [3000, 3000, 3000, 1074]
        """
        from skirret._read.conversion import as_table

        check_library(library)
        if (step := require_integer(step_size, "step_size")) < 1:
            raise Error(f"step_size must be at least 1, not {step}")
        names = projection.computable(self, columns)
        frame = self._with_members(names)._copy(_loop=self._loop.clone())
        for name in names:
            frame._loop.graph.check(action(frame._node, "take", [name]))

        def run(callback: Callable[[_core.Arrays], None], check: Callable[[], None]) -> None:
            result = frame._folded(folds.Visiting(callback), names)
            run_all([partial(frame._loop.compute, result, None)], frame._loop.shows_progress, check)

        return (
            as_table(batch, names, range(idx * step, idx * step + len(batch)), library)
            for idx, batch in enumerate(iteration.batches(run, step))
        )

    def _for_each(self, function: Callable[..., object], names: list[str]) -> None:
        def callback(rows: _core.Arrays) -> None:
            for values in folds.events(rows):
                function(*values[: len(names)])

        self._folded(folds.Visiting(callback), names or ["rdfslot_"]).GetValue()

    def _folded(self, fold: folds.Fold, names: list[str]) -> Result[Any]:
        node = self._with_members(names)._node
        actions = [action(node, "take", [name]) for name in names]
        booking = Booking(actions, lambda state, *_: fold.finish(*state), fold=fold)
        return self._loop.book(self, self._checking_types(names, booking))


def _is_plain_histogram(model: object) -> bool:
    """Returns whether the core would fill this histogram exactly as its own `Fill` does."""
    if not isinstance(model, TH1) or (model._dimensions, model._is_profile) not in _MODELS:
        return False
    is_special = (
        model.TestBit(TH1.kIsNotW) or model._bins.flag("counts_flows") or model.GetBufferSize()
    )
    is_fixed = not any(
        (axis.CanExtend() and not axis.IsAlphanumeric()) or axis._core.range for axis in model._axes
    )
    return model._letter in "FD" and is_fixed and not is_special


def _zero(ty: _core.Type) -> Any:
    """Returns the default identity of `Reduce` for a column's type."""
    import numpy as np

    if ty.inside in ("record", "object"):
        raise Error("Reduce needs an identity for a column of objects")
    if ty.inside == "text":
        return [] if ty.depth else ""
    return np.zeros(0, ty.inside) if ty.depth else np.zeros(1, ty.inside).item()
