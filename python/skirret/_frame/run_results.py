"""Tracks the results of one run: their folds, their partial values and their final values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from skirret import _core
from skirret._frame.booking import Booking
from skirret._frame.driver import Watch
from skirret._frame.folds import RunningFold

if TYPE_CHECKING:
    from skirret._frame.result import Result


@dataclass
class PartialCallback:
    """A callback for a result's partial value, as registered by `OnPartialResult`."""

    callback: Callable[[Any], object]
    # The entries between calls. 0 means once, and None whenever a cluster's tasks have ended.
    period: int | None


class RunResults:
    """The results of one run, each with its booking and the indices of its actions in the plan."""

    def __init__(
        self, results: list[Result[Any]], bookings: list[Booking], action_idxs: list[range]
    ) -> None:
        self._all = list(zip(results, bookings, action_idxs, strict=True))
        self.running_folds = [
            RunningFold(booking.fold, idxs[variation_idx :: len(booking.variations)])
            for _, booking, idxs in self._all
            if booking.fold
            for variation_idx in range(len(booking.variations))
        ]
        self._watched = [
            (result, booking, idxs) for result, booking, idxs in self._all if result._watchers
        ]
        # For each watcher's id, the number of entries at its last call.
        self._shown_at: dict[int, int] = {}

    def watch(self) -> Watch | None:
        """Returns the request for partial values, or None if none is wanted during the run."""
        periods = {
            watcher.period for result, *_ in self._watched for watcher in result._watchers
        } - {0}
        action_idxs = [idx for *_, idxs in self._watched for idx in idxs]
        return (
            Watch([period for period in periods if period], action_idxs, self._show)
            if periods
            else None
        )

    def show_start(self, plan: _core.Plan, dataset: _core.Dataset) -> None:
        """Passes the empty values to the callbacks that want one call before the run."""
        if self._watched:
            passes = _core.Passes(plan, dataset)
            self._show(0, passes.preview(passes.plan().merge([])))

    def _show(self, num_entries: int, outcomes: list[Any]) -> None:
        """Calls the callbacks that are due, for each result that already has a partial value."""
        for running_fold in self.running_folds:
            outcomes[running_fold.action_idxs[0]] = [running_fold.state]
        for result, booking, idxs in self._watched:
            due = [watcher for watcher in result._watchers if self._is_due(watcher, num_entries)]
            if due and all(outcome is not None for outcome in outcomes[idxs.start : idxs.stop]):
                value = booking.finish(*outcomes[idxs.start : idxs.stop])
                for watcher in due:
                    self._shown_at[id(watcher)] = num_entries
                    watcher.callback(value)

    def _is_due(self, watcher: PartialCallback, num_entries: int) -> bool:
        last = self._shown_at.get(id(watcher))
        if watcher.period == 0:
            return last is None
        period = watcher.period or 1
        return num_entries // period > (last or 0) // period

    def finish(self, outcomes: list[Any]) -> None:
        """Sets the value of every result, or of none if making one fails."""
        for running_fold in self.running_folds:
            outcomes[running_fold.action_idxs[0]] = [running_fold.state]
        values = [
            booking.finish(*outcomes[idxs.start : idxs.stop]) for _, booking, idxs in self._all
        ]
        for (result, *_), value in zip(self._all, values, strict=True):
            result._value = [value]
            for watcher in result._watchers:
                # An axis that is fitted to the values leaves nothing to show at the start.
                if watcher.period == 0 and id(watcher) not in self._shown_at:
                    watcher.callback(value)
