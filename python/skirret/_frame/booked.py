"""The results of one run: their streams, their partial values, and their values at the end."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from skirret import _core
from skirret._frame.folds import Stream
from skirret._frame.recipe import Recipe
from skirret._frame.waiting import Watch

if TYPE_CHECKING:
    from skirret._frame.result import Result


@dataclass
class Watcher:
    """A callback for the value that a result has so far."""

    callback: Callable[[Any], object]
    # The entries between calls. 0 is once, and None whenever a cluster's tasks have ended.
    period: int | None


class Booked:
    """The results of one run, each with its recipe and the indices of its actions in the plan."""

    def __init__(
        self, results: list[Result[Any]], recipes: list[Recipe], idxs: list[range]
    ) -> None:
        self._all = list(zip(results, recipes, idxs, strict=True))
        self.streams = [
            Stream(recipe.fold, own[variation_idx :: len(recipe.variations)])
            for _, recipe, own in self._all
            if recipe.fold
            for variation_idx in range(len(recipe.variations))
        ]
        self._watched = [each for each in self._all if each[0]._watchers]
        # For each watcher's id, the number of entries at its last call.
        self._shown_at: dict[int, int] = {}

    def watch(self) -> Watch | None:
        periods = {each.period for result, *_ in self._watched for each in result._watchers} - {0}
        action_idxs = [idx for *_, idxs in self._watched for idx in idxs]
        return (
            Watch([each for each in periods if each], action_idxs, self._show) if periods else None
        )

    def show_start(self, plan: _core.Plan, dataset: _core.Dataset) -> None:
        if self._watched:
            passes = _core.Passes(plan, dataset)
            self._show(0, passes.preview(passes.plan().merge([])))

    def _show(self, num_entries: int, outcomes: list[Any]) -> None:
        """Calls the watchers that are due, of each result that has a value by now."""
        for stream in self.streams:
            outcomes[stream.action_idxs[0]] = [stream.state]
        for result, recipe, idxs in self._watched:
            due = [each for each in result._watchers if self._is_due(each, num_entries)]
            if due and all(each is not None for each in outcomes[idxs.start : idxs.stop]):
                value = recipe.finish(*outcomes[idxs.start : idxs.stop])
                for watcher in due:
                    self._shown_at[id(watcher)] = num_entries
                    watcher.callback(value)

    def _is_due(self, watcher: Watcher, num_entries: int) -> bool:
        last = self._shown_at.get(id(watcher))
        if watcher.period == 0:
            return last is None
        period = watcher.period or 1
        return num_entries // period > (last or 0) // period

    def finish(self, outcomes: list[Any]) -> None:
        for stream in self.streams:
            outcomes[stream.action_idxs[0]] = [stream.state]
        values = [recipe.finish(*outcomes[it.start : it.stop]) for _, recipe, it in self._all]
        for (result, *_), value in zip(self._all, values, strict=True):
            result._value = [value]
            for watcher in result._watchers:
                # An axis that is fitted to the values leaves nothing to show at the start.
                if watcher.period == 0 and id(watcher) not in self._shown_at:
                    watcher.callback(value)
