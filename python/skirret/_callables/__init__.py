"""Calls users' Python functions as steps of a frame: by batch, unless written for one event.

Read `Function` in this file first. It learns how to call a function from trials, which
`grouping.py` runs on the copies that `sandbox.py` makes, with `effects.py` blocking their side
effects and `reductions.py` watching for sums over a batch. `forms.py` converts the columns.
"""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from skirret._callables import grouping, reductions
from skirret._callables.forms import (
    Values,
    annotated_form,
    argument,
    argument_of,
    described,
    empty,
    values_of,
)
from skirret._callables.grouping import Batch, CallMode, Verdict
from skirret._callables.sandbox import Sandbox, instructions_of, restoring_random_state
from skirret._common.errors import ArgumentTypeError, Error
from skirret._common.trials import Untriable
from skirret._core import Type

_TRUTH = Type(0, "bool")
_DOUBLES = Type(0, "float64")
_ANNOTATING = "for one event at a time, annotate its result, as in `def f(x) -> float`"


def title_of(function: object) -> str:
    """Returns what messages call a function: its name, or that of its class."""
    return str(getattr(function, "__name__", type(function).__name__))


def parameters_of(function: Callable[..., Any]) -> list[str]:
    """Returns the names of a function's required parameters, which are its default columns."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        raise ArgumentTypeError(f"{title_of(function)} needs a list of its columns") from None
    return [
        parameter.name
        for parameter in parameters
        if parameter.default is parameter.empty and parameter.kind < parameter.VAR_POSITIONAL
    ]


def check_form(name: str, form: Type) -> None:
    """Refuses a column of C++ objects, which cannot be passed to Python."""
    if form.inside == "object":
        raise Error(f'"{name}" holds objects that only C++ knows; define columns of their members')


def for_variations(
    function: Callable[..., Any], first: Type, nominal: Type, levels: int
) -> Function:
    """Wraps a `Vary`'s function, whose first argument has the type `first`.

    The function returns a value for each tag. For a batch each of those is an array, so they are
    stacked to give each event its list.
    """
    event_ndim = first.depth

    def stacked(*arguments: Any) -> Any:
        result = function(*arguments)
        is_batch = getattr(arguments[0], "ndim", 0) > event_ndim
        return _stacked(result) if is_batch else result

    stacked.__name__ = title_of(function)
    return Function(stacked, False, nominal.with_depth(nominal.depth + levels))


def _stacked(result: Any) -> Any:
    if not isinstance(result, list | tuple):
        return result
    members = [_stacked(member) for member in result]
    if all(isinstance(member, np.ndarray) for member in members):
        return np.stack(members, axis=1)
    import awkward as ak

    return ak.concatenate([member[:, np.newaxis] for member in members], axis=1)


class Function:
    """A user's function in a frame, with what trials have shown about how to call it."""

    def __init__(
        self, function: Callable[..., Any], is_filter: bool, result: Type | None = None
    ) -> None:
        """`result` is the type that it must return. If None, that is inferred."""
        self._required = _TRUTH if is_filter else result
        self._function = function
        self._is_filter = is_filter
        self._title = title_of(function)
        # The type of its result, by the types of its arguments.
        self._results: dict[tuple[Type, ...], Type] = {}
        # None until some events have shown how it must be called.
        self._verdict = Verdict(CallMode.BY_BATCH) if isinstance(function, np.ufunc) else None
        # Whether real events have yet to confirm that it takes batches.
        self._is_in_doubt = self._verdict is None
        # Why it cannot be tried. None if it can.
        self._obstacle: str | None = None
        # Counts batches, since events of the first, second, fourth and so on are rechecked alone.
        self._num_batches = 0
        self._sandbox: Sandbox | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_sandbox": None}

    def learn(self, forms: Sequence[Type], sample: Callable[[], list[Any]] | None) -> None:
        """Finds out how the function must be called, and the type of its result.

        `sample` returns the first entries of the columns. It is None if computing those has side
        effects. Errors in these trials are ignored: they recur in the run, where they belong.
        """
        synthetic = grouping.synthetic_batch(forms)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self._judge(synthetic)
            if (result := self._declared_result(forms)) is None:
                batches = [synthetic]
                with suppress(Exception):
                    batches += (
                        [[argument_of(column.trees()[0]) for column in sample()]] if sample else []
                    )
                if self._verdict is None:
                    self._judge(batches[-1])
                result = self._result_on(batches)
        self._results[tuple(forms)] = result or _DOUBLES

    def bound_to(self, forms: Sequence[Type]) -> tuple[Type, Callable[..., Any]]:
        """Returns the result's type and the core's callback, for columns of these types."""
        result = (
            self._results.get(tuple(forms))
            or self._declared_result(forms)
            or next(iter(self._results.values()))
        )
        return result, partial(self._call, forms, result)

    @property
    def has_state(self) -> bool:
        """Whether trials have shown that it has state, or could not be made."""
        return self._obstacle is not None or not (
            self._verdict is None or self._verdict.is_repeatable
        )

    @property
    def _mode(self) -> CallMode:
        return self._verdict.mode if self._verdict else CallMode.BY_BATCH

    def _judge(self, batch: Batch) -> None:
        """Updates the verdict from trials on a batch, if that is still in doubt."""
        if self._is_in_doubt and not self._obstacle and len(batch[0]) > 0:
            try:
                may_draw = self._verdict is None
                self._verdict = grouping.judge(self._function, batch, may_draw) or self._verdict
            except Untriable as obstacle:
                takes_events = obstacle.takes_events or annotated_form(self._function)
                mode = CallMode.BY_EVENT if takes_events else CallMode.BY_BATCH
                self._verdict = Verdict(mode)
                self._obstacle = str(obstacle)
            # A stateful function is not retried in the run, where other threads change its state.
            is_stateless = self._verdict is None or self._verdict.is_repeatable
            is_open = is_stateless or self._obstacle is not None
            self._is_in_doubt = self._mode is CallMode.BY_BATCH and is_open

    def _declared_result(self, forms: Sequence[Type]) -> Type | None:
        """Returns the result's type if an annotation, or a call with empty arrays, tells it."""
        if self._required:
            return self._required
        if self._mode.is_by_event:
            return annotated_form(self._function)
        arrays = (array for form in forms for array in empty(form))
        with suppress(Exception, Untriable), warnings.catch_warnings(), restoring_random_state():
            warnings.simplefilter("ignore")
            function = self._function if self._obstacle else Sandbox(self._function)
            result = function(*(argument(form, arrays) for form in forms))
            if hasattr(result, "ndim") and "unknown" not in str(getattr(result, "type", "")):
                return values_of(result, self._title).form
        return None

    def _result_on(self, batches: list[Batch]) -> Type | None:
        """Infers the result's type from the last of `batches` that the function accepts."""
        results = []
        with suppress(Untriable), restoring_random_state():
            sandbox = Sandbox(self._function)
            for batch in batches:
                if self._mode.is_by_event:
                    batch = grouping.accepted_events(sandbox, self._mode, batch)
                values = grouping.attempt(sandbox, self._mode, batch)
                results += [values] if values and values.num_events > 0 else []
        # Lists that are all empty do not show their items' type, so they count last.
        forms = [values.form for values in results if len(values.flat[-1]) > 0]
        forms = forms or [Type(values.form.depth, "float64") for values in results]
        if not forms or not self._mode.is_by_event:
            return forms[-1] if forms else None
        # Another event may take another `return`, so the type is the widest of its kind.
        widest = next((form for form in forms if "float" in form.inside), forms[-1])
        depth = widest.depth
        inside = widest.inside
        if "float" in inside or ("int" in inside and self._returns_a_fraction()):
            return Type(depth, "float64")
        return Type(depth, "int64" if "int" in inside and inside != "uint64" else inside)

    def _returns_a_fraction(self) -> bool:
        """Whether the code returns a float literal, as `1 if is_data else 0.97` may."""
        code = getattr(self._function, "__code__", None)
        return any(
            isinstance(step.argval, float) and f"{step.opname} {after.opname}".count("RETURN")
            for step, after in pairwise([*instructions_of(code)] if code else [])
        )

    def _values(self, batch: Batch) -> Values:
        """Calls the function on a real batch, and now and then rechecks the verdict."""
        is_first = self._is_in_doubt
        self._judge(batch)
        verdict, self._is_in_doubt = self._verdict, self._is_in_doubt and self._verdict is None
        if is_first and self._obstacle and self._mode is CallMode.BY_BATCH:
            return self._watched(batch)
        self._num_batches += 1
        if verdict is None or not verdict.is_repeatable or self._num_batches.bit_count() > 1:
            return grouping.call(self._function, self._mode, batch, self._title)
        # The function may write to its arguments, which the check needs again.
        copies = [column.copy() if isinstance(column, np.ndarray) else column for column in batch]
        values = grouping.call(self._function, CallMode.BY_BATCH, copies, self._title)
        if values.num_events != len(batch[0]) or self._agrees_alone(batch, values):
            return values
        single = grouping.single_event_mode(Sandbox(self._function), batch)
        self._verdict = Verdict(single or CallMode.BY_ROW)
        if not is_first:
            raise self._error(f"values that depend on the rest of their batch; {_ANNOTATING}")
        return grouping.call(self._function, self._mode, batch, self._title)

    def _watched(self, batch: Batch) -> Values:
        """Calls a function that cannot be tried, and refuses it if it reduces the whole batch."""
        self._is_in_doubt = True
        with reductions.watching(len(batch[0])) as reduced:
            result = self._function(*batch)
        if names := [name for name in reduced if name != "random"]:
            raise Error(
                f"{self._title} takes the {names[0]} of a whole batch, and cannot be tried on"
                f" single events, since {self._obstacle}; {_ANNOTATING}"
            )
        self._is_in_doubt = False
        return values_of(result, self._title)

    def _agrees_alone(self, batch: Batch, values: Values) -> bool:
        """Whether a batch's extreme events get the same values alone.

        Trials may have missed that.
        """
        idxs = grouping.extreme_events(values)
        try:
            if self._sandbox and grouping.agrees_alone(self._sandbox, batch, values, idxs):
                return True
            # The function's variables may have been changed since the copy was made.
            self._sandbox = Sandbox(self._function)
            return grouping.agrees_alone(self._sandbox, batch, values, idxs)
        except Untriable:
            self._verdict = Verdict(CallMode.BY_BATCH)
            return True

    def _call(
        self, forms: Sequence[Type], expected: Type, count: int, memories: list[Any]
    ) -> list[tuple[str, bytes]]:
        """The core's callback: takes flat arrays, and returns each result's dtype and bytes."""
        arrays = (np.asarray(memory) for memory in memories)
        values = self._values([argument(form, arrays) for form in forms])
        form, flat = values
        if values.num_events != count:
            raise self._error(
                f"{values.num_events} values for {count} entries; it must give one for each"
            )
        if self._is_filter and form.depth == 0 and flat[0].dtype.kind in "biu" and len(flat) == 1:
            flat = [flat[0] != 0]
        elif self._is_filter:
            raise self._error(f"{described(form)}, but a filter needs a truth value for each entry")
        elif (form.depth, form.inside == "text") != (expected.depth, expected.inside == "text"):
            # Lists that are all empty do not tell what they would hold.
            if len(flat[-1]) > 0 or len(flat) > len(empty(expected)):
                raise self._error(f"{described(form)}, but {described(expected)} before")
            flat = [*flat[:-1], *empty(expected)[len(flat) - 1 :]]
        elif self._mode.is_by_event and "int" in expected.inside and np.any(flat[-1] % 1):
            raise self._error("fractions, but integers before; annotate it with `-> float`")
        elif (self._mode.is_by_event or self._required) and expected.inside == "float32":
            # The type was inferred from batches, but Python's own floats are doubles.
            flat = [*flat[:-1], flat[-1].astype(np.float32)]
        return [(array.dtype.name, array.tobytes()) for array in flat]

    def _error(self, what: str) -> Error:
        return Error(f"{self._title} gave {what}")
