"""Finds out whether a function's results depend on how events are grouped into batches.

`np.sum(Jet_pt) + MET_pt` is written for one event, and yet it takes a batch without complaint. So a
function's values for a batch are compared with those for each event alone. All such trials run on
sandboxed copies of the function.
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
from skirret._callables.sandbox import Sandbox, restoring_random_state
from skirret._core import Type

# A function's arguments for some events: an array for each column.
Batch = Sequence[Any]

# A prime, which no lookup table of the user's is likely to have as its length.
_TRIAL_EVENTS = 97
# A call with Awkward arrays takes a millisecond, so only this many events are tried one by one.
_PROBED_EVENTS = 8
# A matrix product rounds differently for another number of rows.
_RELATIVE_TOLERANCE = 1e-4
_TOLERANCE_NEAR_ZERO = 1e-6


class CallMode(Enum):
    """How a function is called: with many events at once, or with one."""

    BY_BATCH = "with arrays of many events"
    BY_EVENT = "with the values of one event, whose arithmetic is Python's"
    BY_NUMPY_EVENT = "with the values of one event, in their own NumPy types"
    BY_ROW = "with arrays of one event"

    @property
    def is_by_event(self) -> bool:
        return self in (CallMode.BY_EVENT, CallMode.BY_NUMPY_EVENT)


class Verdict(NamedTuple):
    """What trials have shown about a function."""

    mode: CallMode
    # Whether equal arguments gave equal values twice, so that any event can be tried again.
    is_repeatable: bool = False


def call(function: Callable[..., Any], mode: CallMode, batch: Batch, title: str) -> Values:
    """Calls a function on all the events of a batch, in the given mode."""
    if mode is CallMode.BY_BATCH:
        return values_of(function(*batch), title)
    if mode.is_by_event:
        columns = (events_of(column, widens=mode is CallMode.BY_EVENT) for column in batch)
        return values_of([_plain(function(*event)) for event in zip(*columns, strict=True)], title)
    import awkward as ak

    rows = [function(*_rows(batch, [idx])) for idx in range(len(batch[0]))]
    return values_of(
        ak.concatenate([np.atleast_1d(row) if np.isscalar(row) else row for row in rows]), title
    )


def _plain(result: Any) -> Any:
    if isinstance(result, np.ndarray):
        return result[()]
    return list(result) if isinstance(result, tuple) else result


def attempt(sandbox: Callable[..., Any], mode: CallMode, batch: Batch) -> Values | None:
    """Calls a function on a copy of a batch. None unless it returns a value for each event."""
    with suppress(Exception), np.errstate(all="ignore"):
        values = call(sandbox, mode, _rows(batch, range(len(batch[0]))), "")
        return values if values.num_events == len(batch[0]) else None
    return None


def accepted_events(sandbox: Callable[..., Any], mode: CallMode, batch: Batch) -> Batch:
    """Returns the events of `batch` that the function accepts one by one."""
    taken = (idx for idx in range(len(batch[0])) if attempt(sandbox, mode, _rows(batch, [idx])))
    return _rows(batch, taken)


def judge(function: Callable[..., Any], batch: Batch, may_draw: bool = True) -> Verdict | None:
    """Tries a function on a batch. None if that shows nothing, as when every mode fails.

    Without `may_draw`, the global random state is not saved and restored: other threads use it.
    """
    spread = np.unique(np.linspace(0, len(batch[0]) - 1, _TRIAL_EVENTS).astype(int))
    with restoring_random_state(may_draw):
        return _Trial(function, _rows(batch, spread), may_draw).verdict()


class _Trial:
    """One function's trial on one batch, both whole and event by event."""

    def __init__(self, function: Callable[..., Any], batch: Batch, may_draw: bool) -> None:
        self._may_draw = may_draw
        self._function = function
        self._batch = batch
        self._sandbox = Sandbox(function)
        self._first = _rows(batch, range(min(len(batch[0]), _PROBED_EVENTS)))
        with restoring_random_state(self._may_draw):
            self._whole = attempt(self._sandbox, CallMode.BY_BATCH, batch)
            # Only a second call is profiled: the first may compile something, and be slow.
            with reductions.watching(len(batch[0])) as self._reductions:
                again = self._whole and attempt(self._sandbox, CallMode.BY_BATCH, batch)
            self._single = single_event_mode(self._sandbox, batch)
        self._is_repeatable = bool(self._whole and again and _agree_in_all(self._whole, again))

    def verdict(self) -> Verdict | None:
        whole = self._whole
        single = self._single
        if whole is None:
            return single and self._after_a_failure(single)
        if whole.num_events < 2:
            return None
        # With a fixed seed, single events would all get the same random numbers.
        if self._sandbox.has_fixed_seed and not self._reductions:
            return Verdict(CallMode.BY_BATCH)
        gives_the_same_form = single and self._gives_the_same_form(single, whole)
        if single and gives_the_same_form and self._is_for_one_event(whole):
            return Verdict(single)
        with restoring_random_state(self._may_draw):
            if agrees_alone(self._fresh_sandbox(), self._batch, whole, range(len(self._first[0]))):
                return Verdict(CallMode.BY_BATCH, self._is_repeatable)
        takes_lists = not all(isinstance(column, np.ndarray) for column in self._batch)
        if single and (gives_the_same_form or takes_lists):
            return Verdict(single)
        # Random numbers differ with the grouping, but are just as valid.
        draws = self._sandbox.has_fixed_seed or not self._is_repeatable
        return Verdict(CallMode.BY_BATCH if draws else CallMode.BY_ROW)

    def _after_a_failure(self, single: CallMode) -> Verdict | None:
        """Judges a function that fails on the batch, perhaps only for some of its values."""
        accepted = accepted_events(self._sandbox, single, self._batch)
        if attempt(self._sandbox, CallMode.BY_BATCH, accepted) is None:
            return Verdict(single)
        is_fewer = len(accepted[0]) < len(self._batch[0])
        return judge(self._function, accepted, self._may_draw) if is_fewer else None

    def _gives_the_same_form(self, single: CallMode, whole: Values) -> bool:
        with restoring_random_state(self._may_draw):
            alone = attempt(
                self._sandbox, single, accepted_events(self._sandbox, single, self._first)
            )
        return alone is not None and len(alone.flat) == len(whole.flat)

    def _is_for_one_event(self, whole: Values) -> bool:
        if self._reductions or annotated_form(self._function):
            return True
        # An index such as `[:, None]` may mean something in both modes, so lists are not compared.
        if whole.form.depth > 0:
            return False
        with restoring_random_state(self._may_draw):
            alone = attempt(self._fresh_sandbox(), CallMode.BY_NUMPY_EVENT, self._batch)
        return alone is not None and not _agree_in_all(whole, alone)

    def _fresh_sandbox(self) -> Sandbox:
        """Returns a sandbox in the state that the function had before the trial."""
        return self._sandbox if self._is_repeatable else Sandbox(self._function)


def single_event_mode(sandbox: Sandbox, batch: Batch) -> CallMode | None:
    """Returns the mode in which a function accepts the most single events.

    None if it takes none.
    """
    first = _rows(batch, range(min(len(batch[0]), _PROBED_EVENTS)))
    modes = [CallMode.BY_EVENT, CallMode.BY_NUMPY_EVENT]
    # With Python's own bools, `~True` is -2, so code with a `~` prefers NumPy's.
    modes = modes[::-1] if sandbox.inverts else modes
    counts = {mode: len(accepted_events(sandbox, mode, first)[0]) for mode in modes}
    return max(modes, key=counts.__getitem__) if any(counts.values()) else None


def agrees_alone(
    sandbox: Callable[..., Any], batch: Batch, values: Values, idxs: Iterable[int]
) -> bool:
    """Whether the events `idxs` get the same values alone as in the batch. Failures are ignored."""
    alone = ((idx, attempt(sandbox, CallMode.BY_BATCH, _rows(batch, [idx]))) for idx in idxs)
    return all(single is None or _agree(values, idx, single, 0) for idx, single in alone)


def extreme_events(values: Values) -> set[int]:
    """Returns the events with the extreme values, or with the shortest and the longest list."""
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
    """Compares two arrays. The tolerance near zero follows the typical size of `values`."""
    if numbers.dtype.kind != "f":
        return np.array_equal(numbers, other_numbers)
    near_zero = _TOLERANCE_NEAR_ZERO * np.median(abs(np.nan_to_num(values.flat[-1][:100])))
    return np.allclose(numbers, other_numbers, _RELATIVE_TOLERANCE, near_zero, equal_nan=True)


def _rows(batch: Batch, idxs: Iterable[int]) -> Batch:
    """Returns a copy of some events."""
    positions = np.fromiter(idxs, np.int64)
    return [column[positions] for column in batch]


def synthetic_batch(forms: Sequence[Type]) -> Batch:
    """Returns synthetic events with plausible values. An event's lists are equally long."""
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
