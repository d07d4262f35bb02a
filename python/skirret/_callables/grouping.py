"""Finds out whether a function's values depend on how the events are grouped.

`np.sum(Jet_pt) + MET_pt` is written for one event, and yet it takes a batch without complaint. So a
function's values for a batch are compared with those for each event alone. All such trials are made
on copies of the function.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from enum import Enum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skirret._callables import reductions
from skirret._callables.forms import (
    Values,
    annotated_form,
    argument,
    arrays_of,
    events_of,
    values_of,
)
from skirret._callables.twins import Twin, restoring_random_state
from skirret._core import Type

# A function's arguments for some events: an array for each column.
Batch = Sequence[Any]

# A prime, which no table of the user's is likely to have as its length.
_TRIAL_EVENTS = 97
# A call with Awkward's arrays takes a millisecond, so fewer are tried in that form.
_PROBED_EVENTS = 8
# A product of matrices rounds differently for another number of rows.
_RELATIVE_TOLERANCE, _TOLERANCE_NEAR_ZERO = 1e-4, 1e-6


class Calling(Enum):
    """How a function is called."""

    BY_BATCH = "with arrays of many events"
    BY_EVENT = "with the values of one event, whose arithmetic is Python's"
    BY_NUMPY_EVENT = "with the values of one event, in their own NumPy types"
    BY_ROW = "with arrays of one event"

    @property
    def is_by_event(self) -> bool:
        return self in (Calling.BY_EVENT, Calling.BY_NUMPY_EVENT)


class Verdict(NamedTuple):
    calling: Calling
    # Whether the same arguments gave the same values twice, so that any event can be tried again.
    is_repeatable: bool = False


def call(function: Callable[..., Any], calling: Calling, batch: Batch, title: str) -> Values:
    if calling is Calling.BY_BATCH:
        return values_of(function(*batch), title)
    if calling.is_by_event:
        columns = (events_of(each, widens=calling is Calling.BY_EVENT) for each in batch)
        return values_of([_plain(function(*event)) for event in zip(*columns, strict=True)], title)
    import awkward as ak

    rows = [function(*_rows(batch, [idx])) for idx in range(len(batch[0]))]
    return values_of(
        ak.concatenate([np.atleast_1d(each) if np.isscalar(each) else each for each in rows]), title
    )


def _plain(result: Any) -> Any:
    if isinstance(result, np.ndarray):
        return result[()]
    return list(result) if isinstance(result, tuple) else result


def attempt(twin: Callable[..., Any], calling: Calling, batch: Batch) -> Values | None:
    """None unless it gives a value for each event. The function may write to its arguments."""
    with suppress(Exception), np.errstate(all="ignore"):
        values = call(twin, calling, _rows(batch, range(len(batch[0]))), "")
        return values if values.num_events == len(batch[0]) else None
    return None


def fit_for(twin: Callable[..., Any], calling: Calling, batch: Batch) -> Batch:
    """The events of `batch` that the function takes, one by one."""
    taken = (idx for idx in range(len(batch[0])) if attempt(twin, calling, _rows(batch, [idx])))
    return _rows(batch, taken)


def judge(function: Callable[..., Any], batch: Batch, may_draw: bool = True) -> Verdict | None:
    """None if these events tell nothing, as when the function fails on them in any form.

    Unless it `may_draw` random numbers, the generators are left alone: other threads may use them.
    """
    spread = np.unique(np.linspace(0, len(batch[0]) - 1, _TRIAL_EVENTS).astype(int))
    with restoring_random_state(may_draw):
        return _Trial(function, _rows(batch, spread), may_draw).verdict()


class _Trial:
    def __init__(self, function: Callable[..., Any], batch: Batch, may_draw: bool) -> None:
        self._may_draw = may_draw
        self._function, self._batch, self._twin = function, batch, Twin(function)
        self._first = _rows(batch, range(min(len(batch[0]), _PROBED_EVENTS)))
        with restoring_random_state(self._may_draw):
            self._whole = attempt(self._twin, Calling.BY_BATCH, batch)
            # The first call may have compiled something, which is slow to watch.
            with reductions.watching(len(batch[0])) as self._reductions:
                again = self._whole and attempt(self._twin, Calling.BY_BATCH, batch)
            self._single = single_calling(self._twin, batch)
        self._is_repeatable = bool(self._whole and again and _agree_in_all(self._whole, again))

    def verdict(self) -> Verdict | None:
        whole, single = self._whole, self._single
        if whole is None:
            return single and self._after_a_failure(single)
        if whole.num_events < 2:
            return None
        # Single events would all get the same random numbers.
        if self._twin.has_fixed_seed and not self._reductions:
            return Verdict(Calling.BY_BATCH)
        gives_the_same_form = single and self._gives_the_same_form(single, whole)
        if single and gives_the_same_form and self._is_for_one_event(whole):
            return Verdict(single)
        with restoring_random_state(self._may_draw):
            if holds_alone(self._fresh_twin(), self._batch, whole, range(len(self._first[0]))):
                return Verdict(Calling.BY_BATCH, self._is_repeatable)
        takes_lists = not all(isinstance(column, np.ndarray) for column in self._batch)
        if single and (gives_the_same_form or takes_lists):
            return Verdict(single)
        # Arrays of random numbers are others for another grouping, and as good.
        draws = self._twin.has_fixed_seed or not self._is_repeatable
        return Verdict(Calling.BY_BATCH if draws else Calling.BY_ROW)

    def _after_a_failure(self, single: Calling) -> Verdict | None:
        """For a function that fails on the batch. It may only object to some of the values."""
        fitting = fit_for(self._twin, single, self._batch)
        if attempt(self._twin, Calling.BY_BATCH, fitting) is None:
            return Verdict(single)
        is_fewer = len(fitting[0]) < len(self._batch[0])
        return judge(self._function, fitting, self._may_draw) if is_fewer else None

    def _gives_the_same_form(self, single: Calling, whole: Values) -> bool:
        with restoring_random_state(self._may_draw):
            alone = attempt(self._twin, single, fit_for(self._twin, single, self._first))
        return alone is not None and len(alone.flat) == len(whole.flat)

    def _is_for_one_event(self, whole: Values) -> bool:
        if self._reductions or annotated_form(self._function):
            return True
        # An index such as `[:, None]` may mean something in both ways, so lists are not compared.
        if whole.form.depth > 0:
            return False
        with restoring_random_state(self._may_draw):
            alone = attempt(self._fresh_twin(), Calling.BY_NUMPY_EVENT, self._batch)
        return alone is not None and not _agree_in_all(whole, alone)

    def _fresh_twin(self) -> Twin:
        """One in the state that the function had at the start."""
        return self._twin if self._is_repeatable else Twin(self._function)


def single_calling(twin: Twin, batch: Batch) -> Calling | None:
    """The way in which it takes single events, if it does."""
    first = _rows(batch, range(min(len(batch[0]), _PROBED_EVENTS)))
    ways = [Calling.BY_EVENT, Calling.BY_NUMPY_EVENT]
    # For Python, `~True` is -2.
    ways = ways[::-1] if twin.inverts else ways
    counts = {way: len(fit_for(twin, way, first)[0]) for way in ways}
    return max(ways, key=counts.__getitem__) if any(counts.values()) else None


def holds_alone(
    twin: Callable[..., Any], batch: Batch, values: Values, idxs: Iterable[int]
) -> bool:
    """Whether these events have the same values alone as in the batch. A failure tells nothing."""
    alone = ((idx, attempt(twin, Calling.BY_BATCH, _rows(batch, [idx]))) for idx in idxs)
    return all(own is None or _agree(values, idx, own, 0) for idx, own in alone)


def telling_events(values: Values) -> set[int]:
    """Those with the lowest and the highest value, or with the shortest and the longest list."""
    keys = np.diff(values.flat[0]) if len(values.flat) > 1 else values.flat[0]
    return {int(keys.argmin()), int(keys.argmax())}


def _agree_in_all(values: Values, other: Values) -> bool:
    if values.form.depth == other.form.depth == 0 and len(values.flat) == len(other.flat) == 1:
        return _are_close(values.flat[0], other.flat[0], values)
    return all(_agree(values, idx, other, idx) for idx in range(values.num_events))


def _agree(values: Values, idx: int, other: Values, other_idx: int) -> bool:
    *lengths, numbers = values.of_event(idx)
    *other_lengths, other_numbers = other.of_event(other_idx)
    # Lists that are all empty do not tell how deep they would be.
    if len(numbers) == len(other_numbers) == 0:
        return all(map(np.array_equal, lengths[:1], other_lengths[:1]))
    if len(lengths) != len(other_lengths) or not all(map(np.array_equal, lengths, other_lengths)):
        return False
    return _are_close(numbers, other_numbers, values)


def _are_close(numbers: NDArray[Any], other_numbers: NDArray[Any], values: Values) -> bool:
    """`values` tells what counts as near zero."""
    if numbers.dtype.kind != "f":
        return np.array_equal(numbers, other_numbers)
    near_zero = _TOLERANCE_NEAR_ZERO * np.median(abs(np.nan_to_num(values.flat[-1][:100])))
    return np.allclose(numbers, other_numbers, _RELATIVE_TOLERANCE, near_zero, equal_nan=True)


def _rows(batch: Batch, idxs: Iterable[int]) -> Batch:
    """A copy of some events."""
    positions = np.fromiter(idxs, np.int64)
    return [column[positions] for column in batch]


def made_up_batch(forms: Sequence[Type]) -> Batch:
    """Events with ordinary values. An event's lists are equally long, as a collection's are."""
    generator = np.random.default_rng(0)

    def lists(count: int) -> NDArray[Any]:
        return np.cumsum([0, *np.resize([3, 2, 5, 1, 4, 0, 8, 2], count)])

    def numbers(inside: str, count: int) -> NDArray[Any]:
        if inside == "text":
            return generator.integers(ord("a"), ord("e"), count, np.uint8)
        if inside.startswith("float"):
            sizes = 10 ** generator.uniform(-1, 2.3, count)
            return np.asarray(generator.choice([1, 1, 1, -1], count) * sizes, inside)
        return generator.integers(0, 2 if inside == "bool" else 6, count).astype(inside)

    return [argument(form, arrays_of(form, _TRIAL_EVENTS, lists, numbers)) for form in forms]
