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

from skirret._functions.forms import Form, Values, argument, events_of, values_of
from skirret._functions.twins import restoring_random_state, twin_of

# A function's arguments for some events: an array for each column.
Batch = Sequence[Any]

_TRIAL_EVENTS = 12
# A product of matrices rounds differently for another number of rows.
_RELATIVE_TOLERANCE, _TOLERANCE_NEAR_ZERO = 1e-4, 1e-6


class Calling(Enum):
    """How a function is called."""

    BY_BATCH = "with arrays of many events"
    BY_EVENT = "with the values of one event"
    BY_ROW = "with arrays of one event"


class Verdict(NamedTuple):
    calling: Calling
    # Whether the same arguments gave the same values twice, so that any event can be tried again.
    is_repeatable: bool = False


def call(function: Callable[..., Any], calling: Calling, batch: Batch, title: str) -> Values:
    if calling is Calling.BY_BATCH:
        return values_of(function(*batch), title)
    if calling is Calling.BY_EVENT:
        results = [function(*event) for event in zip(*map(events_of, batch), strict=True)]
        return values_of(
            [each[()] if isinstance(each, np.ndarray) else each for each in results], title
        )
    import awkward as ak

    rows = [function(*_rows(batch, [idx])) for idx in range(len(batch[0]))]
    return values_of(
        ak.concatenate([np.atleast_1d(each) if np.isscalar(each) else each for each in rows]), title
    )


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


def judge(function: Callable[..., Any], batch: Batch) -> Verdict | None:
    """None if these events tell nothing, as when the function fails on them in any form."""
    spread = np.unique(np.linspace(0, len(batch[0]) - 1, _TRIAL_EVENTS).astype(int))
    batch, twin = _rows(batch, spread), twin_of(function)
    with restoring_random_state():
        whole = attempt(twin, Calling.BY_BATCH, batch)
        again = whole and attempt(twin, Calling.BY_BATCH, batch)
    if whole is None:
        with restoring_random_state():
            fitting = fit_for(twin, Calling.BY_EVENT, batch)
            if len(fitting[0]) == 0:
                return None
            if attempt(twin, Calling.BY_BATCH, fitting) is None:
                return Verdict(Calling.BY_EVENT)
        # It only objected to some of the values.
        return judge(function, fitting) if len(fitting[0]) < len(batch[0]) else None
    if len(batch[0]) < 2:
        return None
    everyone = range(len(batch[0]))
    is_repeatable = again is not None and all(_agree(whole, idx, again, idx) for idx in everyone)
    with restoring_random_state():
        if holds_alone(twin if is_repeatable else twin_of(function), batch, whole, everyone):
            return Verdict(Calling.BY_BATCH, is_repeatable)
        calling = slow_calling(twin, batch)
    # A function that draws arrays of random numbers draws others for another grouping, as good.
    return Verdict(calling if is_repeatable or calling is Calling.BY_EVENT else Calling.BY_BATCH)


def slow_calling(twin: Callable[..., Any], batch: Batch) -> Calling:
    """For a function that must get one event at a time."""
    first = _rows(batch, range(min(len(batch[0]), _TRIAL_EVENTS)))
    return Calling.BY_EVENT if len(fit_for(twin, Calling.BY_EVENT, first)[0]) else Calling.BY_ROW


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


def _agree(values: Values, idx: int, other: Values, other_idx: int) -> bool:
    *lengths, numbers = values.of_event(idx)
    *other_lengths, other_numbers = other.of_event(other_idx)
    # Lists that are all empty do not tell how deep they would be.
    if len(numbers) == len(other_numbers) == 0:
        return all(map(np.array_equal, lengths[:1], other_lengths[:1]))
    if len(lengths) != len(other_lengths) or not all(map(np.array_equal, lengths, other_lengths)):
        return False
    if numbers.dtype.kind != "f":
        return np.array_equal(numbers, other_numbers)
    near_zero = _TOLERANCE_NEAR_ZERO * np.median(abs(np.nan_to_num(values.flat[-1][:100])))
    return np.allclose(numbers, other_numbers, _RELATIVE_TOLERANCE, near_zero, equal_nan=True)


def _rows(batch: Batch, idxs: Iterable[int]) -> Batch:
    """A copy of some events."""
    positions = np.fromiter(idxs, np.int64)
    return [column[positions] for column in batch]


def made_up_batch(forms: Sequence[Form]) -> Batch:
    """Events with ordinary values. An event's lists are equally long, as a collection's are."""
    generator = np.random.default_rng(0)
    batch = []
    for depth, inside in forms:
        arrays, count = [], _TRIAL_EVENTS
        for _ in range(depth + (inside == "text")):
            arrays.append(np.cumsum([0, *np.resize([3, 2, 5, 1, 4, 8, 2], count)]))
            count = int(arrays[-1][-1])
        if inside == "text":
            numbers = generator.integers(ord("a"), ord("e"), count, np.uint8)
        elif inside.startswith("float"):
            numbers = (
                generator.choice([1, 1, 1, -1], count) * 10 ** generator.uniform(-1, 2.3, count)
            ).astype(inside)
        else:
            numbers = generator.integers(0, 2 if inside == "bool" else 6, count).astype(inside)
        batch.append(argument((depth, inside), iter([*arrays, numbers])))
    return batch
