"""The methods of a frame that hand its events to Python code."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from skirret import _core
from skirret._common.errors import ArgumentTypeError, Error, require_integer
from skirret._frame import folds, iteration, models, selection
from skirret._frame.actions import Actions, Selection
from skirret._frame.node import column_names, templated
from skirret._frame.recipe import Recipe, action
from skirret._frame.result import Result
from skirret._frame.waiting import finish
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
    def Foreach(self, f: Callable[..., object], columns: Iterable[str] | None = None) -> None:
        """Run now, and call a function for each event, in their order and one at a time."""
        self._for_each(f, self._columns_for(f, columns))

    def ForeachSlot(self, f: Callable[..., object], columns: Iterable[str] | None = None) -> None:
        """The same, for a function that takes `rdfslot_` before its columns."""
        self._for_each(f, ["rdfslot_", *self._columns_for(f, columns, skipped=1)])

    @templated
    def Aggregate(
        self,
        aggregator: Callable[[Any, Any], Any],
        merger: Callable[..., Any],
        columnName: str = "",
        aggIdentity: Any = 0,
    ) -> Result[Any]:
        """Starts from the identity, and takes in each event's value by `aggregator(state, value)`.

        `merger(state, other)` joins the states of neighbouring events.
        """
        if not (callable(aggregator) and callable(merger)):
            raise ArgumentTypeError("the aggregator and the merger must be functions")
        fold = folds.Aggregating(aggregator, merger, copy.deepcopy(aggIdentity))
        return self._folded(fold, self._or_defaults(columnName))

    @templated
    def Reduce(
        self, f: Callable[[Any, Any], Any], columnName: str = "", redIdentity: Any = None
    ) -> Result[Any]:
        """`Aggregate` with one function for both. The identity is by default zero, or empty."""
        (column,) = self._or_defaults(columnName)
        if redIdentity is None:
            redIdentity = _zero(self._loop.graph.column_type(self._node, column))
        return self.Aggregate(f, f, column, redIdentity)

    @templated
    def Fill(self, model: Any, columnList: Iterable[str]) -> Result[Any]:
        """Fills a copy of a histogram, or of any object that has a `Fill` or a `fill`."""
        names, start = column_names(columnList), copy.deepcopy(model)
        if not names:
            raise Error("Fill needs a list of columns")
        if not _is_plain_histogram(model):
            return self._folded(folds.Filling(start), names)
        filled = self._histogram(
            "Fill", _MODELS[model._dimensions, model._is_profile], (model, *names)
        )
        inner = filled._recipe

        def added(*outcomes: Any) -> TH1:
            total: TH1 = copy.deepcopy(start)
            total.Merge([inner().finish(*outcomes)])
            return total

        filled._recipe = lambda: inner()._replace(finish=added)
        return filled

    def Iterate(
        self, columns: Selection = None, step_size: int = 100_000, library: str = "ak"
    ) -> Iterator[Any]:
        """The events in batches of `step_size`, in their order, as `Table.iterate` gives them.

        Later ones are read while the caller works on one. Booked results keep waiting.
        """
        from skirret._read.conversion import as_table

        check_library(library)
        if (step := require_integer(step_size, "step_size")) < 1:
            raise Error(f"step_size must be at least 1, not {step}")
        names = selection.computable(self, columns)
        frame = self._with_members(names)._copy(_loop=self._loop.twin())
        for name in names:
            frame._loop.graph.check(action(frame._node, "take", [name]))

        def run(visit: Callable[[_core.Arrays], None], check: Callable[[], None]) -> None:
            result = frame._folded(folds.Visiting(visit), names)
            finish([partial(frame._loop.compute, result, None)], frame._loop.shows_progress, check)

        return (
            as_table(batch, names, range(idx * step, idx * step + len(batch)), library)
            for idx, batch in enumerate(iteration.batches(run, step))
        )

    def _for_each(self, function: Callable[..., object], names: list[str]) -> None:
        def visit(rows: _core.Arrays) -> None:
            for values in folds.events(rows):
                function(*values[: len(names)])

        self._folded(folds.Visiting(visit), names or ["rdfslot_"]).GetValue()

    def _folded(self, fold: folds.Fold, names: list[str]) -> Result[Any]:
        node = self._with_members(names)._node
        actions = [action(node, "take", [name]) for name in names]
        recipe = Recipe(actions, lambda state, *_: fold.finish(*state), fold=fold)
        return self._loop.book(self, self._checking_types(names, recipe))


def _is_plain_histogram(model: object) -> bool:
    """Whether the core fills it just as its own `Fill` would."""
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
    import numpy as np

    if ty.inside in ("record", "object"):
        raise Error("Reduce needs an identity for a column of objects")
    if ty.inside == "text":
        return [] if ty.depth else ""
    return np.zeros(0, ty.inside) if ty.depth else np.zeros(1, ty.inside).item()
