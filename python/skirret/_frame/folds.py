"""Folds: results that Python code computes from the rows themselves, in their order."""

from __future__ import annotations

import copy
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from skirret import _core
from skirret._common.errors import ArgumentTypeError, Error


class Fold(ABC):
    """A result that is built up in Python: `start` a state, `add` blocks of rows, and `finish`.

    On a cluster, each task starts and adds with `for_workers()`. The client then `merge`s the
    tasks' states into its own, in order.
    """

    @abstractmethod
    def start(self) -> Any: ...

    @abstractmethod
    def add(self, state: Any, rows: _core.Arrays) -> Any: ...

    @abstractmethod
    def merge(self, state: Any, later: Any) -> Any: ...

    def finish(self, state: Any) -> Any:
        return state

    def for_workers(self) -> Fold:
        return self


class RunningFold:
    """A fold and its state during one run. The core reads `action_idxs` and `consume` by name."""

    def __init__(self, fold: Fold, action_idxs: Sequence[int]) -> None:
        self.fold = fold
        self.action_idxs = action_idxs
        self.state = fold.start()

    def consume(self, rows: _core.Arrays) -> None:
        self.state = self.fold.add(self.state, rows)


def events(rows: _core.Arrays) -> Iterator[tuple[Any, ...]]:
    """Yields each event's values as a tuple: numbers, strings, objects, and arrays for lists."""
    from skirret._frame.object_views import as_numpy

    return zip(*(as_numpy(tree).tolist() for tree in rows.trees()), strict=True)


@dataclass
class Visiting(Fold):
    """Calls a function with each block of rows, for its side effects and so in the client."""

    callback: Callable[[_core.Arrays], object]

    def start(self) -> None:
        return None

    def add(self, state: None, rows: _core.Arrays) -> None:
        self.callback(rows)

    def merge(self, state: None, later: list[Any]) -> None:
        for trees in later:
            self.callback(_core.Arrays.of_trees(trees))

    def for_workers(self) -> Fold:
        return _Collecting()


class _Collecting(Fold):
    """Collects a task's rows in a picklable form, for the client to process."""

    def start(self) -> list[Any]:
        return []

    def add(self, state: list[Any], rows: _core.Arrays) -> list[Any]:
        from skirret._read.conversion import in_bytes

        return self.merge(state, [[*map(in_bytes, rows.trees())]])

    def merge(self, state: list[Any], later: list[Any]) -> list[Any]:
        state.extend(later)
        return state


@dataclass
class Aggregating(Fold):
    """The fold of `Aggregate`. As in C++, a function may change its state in place."""

    aggregator: Callable[[Any, Any], Any]
    # Takes two states, or a list of states that it merges into the first.
    merger: Callable[..., Any]
    identity: Any

    def start(self) -> Any:
        return copy.deepcopy(self.identity)

    def add(self, state: Any, rows: _core.Arrays) -> Any:
        for (value,) in events(rows):
            state = _updated(state, self.aggregator(state, value))
        return state

    def merge(self, state: Any, later: Any) -> Any:
        if not self._merges_lists():
            return _updated(state, self.merger(state, later))
        result = self.merger(states := [state, later])
        return states[0] if result is None else result

    def finish(self, state: Any) -> Any:
        """Merges the state into a fresh identity, as ROOT does with a merger of two states."""
        return state if self._merges_lists() else self.merge(self.start(), state)

    def _merges_lists(self) -> bool:
        try:
            inspect.signature(self.merger).bind(None, None)
        except TypeError:
            return True
        except ValueError:
            pass
        return False


def _updated(state: Any, result: Any) -> Any:
    """Returns a function's result, or the state that it changed in place if it returned None."""
    if result is None and isinstance(state, int | float | str | tuple):
        raise Error(
            f"a function gave None, and cannot have changed the {type(state).__name__} itself"
        )
    return state if result is None else result


@dataclass
class Filling(Fold):
    """Fills a copy of an object: by `Fill` for each value, or else by `fill` with arrays."""

    model: Any
    starts_empty: bool = False

    def __post_init__(self) -> None:
        if not _method(self.model, "Fill", "fill"):
            raise ArgumentTypeError(f"a {type(self.model).__name__} has no Fill, and no fill")

    def start(self) -> Any:
        filled = copy.deepcopy(self.model)
        if self.starts_empty and (reset := _method(filled, "Reset", "reset")):
            reset()
        return filled

    def add(self, state: Any, rows: _core.Arrays) -> Any:
        columns = _flattened(rows)
        if fill := _method(state, "Fill"):
            for values in zip(*(column.tolist() for column in columns), strict=True):
                fill(*values)
        else:
            state.fill(*columns)
        return state

    def merge(self, state: Any, later: Any) -> Any:
        if merge := _method(state, "Merge"):
            merge([later])
        elif add := _method(state, "Add"):
            add(later)
        else:
            state += later
        return state

    def for_workers(self) -> Fold:
        if not _method(self.model, "Merge", "Add", "__iadd__", "__add__"):
            raise Error(f"on a cluster, a {type(self.model).__name__} needs a Merge, an Add or a +")
        return Filling(self.model, starts_empty=True)


def _method(owner: object, *names: str) -> Callable[..., Any] | None:
    return next(filter(None, (getattr(owner, name, None) for name in names)), None)


def _flattened(rows: _core.Arrays) -> list[Any]:
    """Flattens columns as for a histogram: a single value is repeated for each list item."""
    import numpy as np

    from skirret._frame.object_views import as_numpy

    trees = rows.trees()
    bounds = [np.asarray(tree[1]) for tree in trees if tree[0] == "list"]
    if not all(np.array_equal(offsets, bounds[0]) for offsets in bounds):
        raise Error("the lists that Fill is given have different lengths")
    return [
        as_numpy(tree[2])
        if tree[0] == "list"
        else np.repeat(as_numpy(tree), np.diff(bounds[0]) if bounds else 1)
        for tree in trees
    ]
