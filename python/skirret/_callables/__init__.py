"""Users' Python functions. They get whole batches, unless they are written for one event."""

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
from skirret._callables.grouping import Batch, Calling, Verdict
from skirret._callables.twins import Twin, restoring_random_state, steps_of
from skirret._common.errors import ArgumentTypeError, Error
from skirret._common.trials import Untriable
from skirret._core import Type

_TRUTH, _DOUBLES = Type(0, "bool"), Type(0, "float64")
_ANNOTATING = "for one event at a time, annotate its result, as in `def f(x) -> float`"


def title_of(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def parameters_of(function: Callable[..., Any]) -> list[str]:
    """The columns of a function that was given none."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        raise ArgumentTypeError(f"{title_of(function)} needs a list of its columns") from None
    return [
        each.name
        for each in parameters
        if each.default is each.empty and each.kind < each.VAR_POSITIONAL
    ]


def check_form(name: str, form: Type) -> None:
    if form.inside == "object":
        raise Error(f'"{name}" holds objects that only C++ knows; define columns of their members')


def for_variations(
    function: Callable[..., Any], first: Type, nominal: Type, levels: int
) -> Function:
    """For a `Vary`'s function, whose `first` argument has this type.

    It gives a list with a value for each tag. For a batch each of those is an array, so they are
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
    members = [_stacked(each) for each in result]
    if all(isinstance(each, np.ndarray) for each in members):
        return np.stack(members, axis=1)
    import awkward as ak

    return ak.concatenate([each[:, np.newaxis] for each in members], axis=1)


class Function:
    def __init__(
        self, function: Callable[..., Any], is_filter: bool, result: Type | None = None
    ) -> None:
        """`result` is the type that its values must have, unless that is for it to say."""
        self._required = _TRUTH if is_filter else result
        self._function, self._is_filter = function, is_filter
        self._title = title_of(function)
        self._results: dict[tuple[Type, ...], Type] = {}
        # None until some events have told how it must be called.
        self._verdict = Verdict(Calling.BY_BATCH) if isinstance(function, np.ufunc) else None
        # Whether real events have yet to confirm that it takes batches.
        self._is_in_doubt = self._verdict is None
        # Why it cannot be tried, if so.
        self._obstacle: str | None = None
        # Some events of the first batch are tried alone, of the second, the fourth and so on.
        self._num_batches = 0
        self._twin: Twin | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_twin": None}

    def learn(self, forms: Sequence[Type], sample: Callable[[], list[Any]] | None) -> None:
        """Finds how it must be called, and the type of its result.

        `sample` gives the first entries of the columns, unless computing those would leave a trace.
        A function that fails in these trials will do so again in the run, where its error belongs.
        """
        made_up = grouping.made_up_batch(forms)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self._judge(made_up)
            if (result := self._foreseen(forms)) is None:
                batches = [made_up]
                with suppress(Exception):
                    batches += (
                        [[argument_of(each.trees()[0]) for each in sample()]] if sample else []
                    )
                if self._verdict is None:
                    self._judge(batches[-1])
                result = self._result_on(batches)
        self._results[tuple(forms)] = result or _DOUBLES

    def bound_to(self, forms: Sequence[Type]) -> tuple[Type, Callable[..., Any]]:
        result = (
            self._results.get(tuple(forms))
            or self._foreseen(forms)
            or next(iter(self._results.values()))
        )
        return result, partial(self._call, forms, result)

    @property
    def has_state(self) -> bool:
        """Whether its trials have shown state, or could not be made."""
        return self._obstacle is not None or not (
            self._verdict is None or self._verdict.is_repeatable
        )

    @property
    def _calling(self) -> Calling:
        return self._verdict.calling if self._verdict else Calling.BY_BATCH

    def _judge(self, batch: Batch) -> None:
        if self._is_in_doubt and not self._obstacle and len(batch[0]) > 0:
            try:
                may_draw = self._verdict is None
                self._verdict = grouping.judge(self._function, batch, may_draw) or self._verdict
            except Untriable as obstacle:
                takes_events = obstacle.takes_events or annotated_form(self._function)
                calling = Calling.BY_EVENT if takes_events else Calling.BY_BATCH
                self._verdict, self._obstacle = Verdict(calling), str(obstacle)
            # One with state is not tried again in the run, where other threads change that too.
            is_stateless = self._verdict is None or self._verdict.is_repeatable
            is_open = is_stateless or self._obstacle is not None
            self._is_in_doubt = self._calling is Calling.BY_BATCH and is_open

    def _foreseen(self, forms: Sequence[Type]) -> Type | None:
        """The type of its result, if an annotation or a call with empty arrays tells."""
        if self._required:
            return self._required
        if self._calling.is_by_event:
            return annotated_form(self._function)
        arrays = (array for form in forms for array in empty(form))
        with suppress(Exception, Untriable), warnings.catch_warnings(), restoring_random_state():
            warnings.simplefilter("ignore")
            function = self._function if self._obstacle else Twin(self._function)
            result = function(*(argument(form, arrays) for form in forms))
            if hasattr(result, "ndim") and "unknown" not in str(getattr(result, "type", "")):
                return values_of(result, self._title).form
        return None

    def _result_on(self, batches: list[Batch]) -> Type | None:
        """The type of its result for the last of these that it takes."""
        results = []
        with suppress(Untriable), restoring_random_state():
            twin = Twin(self._function)
            for batch in batches:
                if self._calling.is_by_event:
                    batch = grouping.fit_for(twin, self._calling, batch)
                values = grouping.attempt(twin, self._calling, batch)
                results += [values] if values and values.num_events > 0 else []
        # Lists that are all empty tell least.
        found = [each.form for each in results if len(each.flat[-1]) > 0]
        found = found or [Type(each.form.depth, "float64") for each in results]
        if not found or not self._calling.is_by_event:
            return found[-1] if found else None
        # Another event may take another `return`, so the type is the widest of its kind.
        widest = next((form for form in found if "float" in form.inside), found[-1])
        depth, inside = widest.depth, widest.inside
        if "float" in inside or ("int" in inside and self._returns_a_fraction()):
            return Type(depth, "float64")
        return Type(depth, "int64" if "int" in inside and inside != "uint64" else inside)

    def _returns_a_fraction(self) -> bool:
        """As `1 if is_data else 0.97` does, whichever way the trials went."""
        code = getattr(self._function, "__code__", None)
        return any(
            isinstance(step.argval, float) and f"{step.opname} {after.opname}".count("RETURN")
            for step, after in pairwise([*steps_of(code)] if code else [])
        )

    def _values(self, batch: Batch) -> Values:
        is_first = self._is_in_doubt
        self._judge(batch)
        verdict, self._is_in_doubt = self._verdict, self._is_in_doubt and self._verdict is None
        if is_first and self._obstacle and self._calling is Calling.BY_BATCH:
            return self._watched(batch)
        self._num_batches += 1
        if verdict is None or not verdict.is_repeatable or self._num_batches.bit_count() > 1:
            return grouping.call(self._function, self._calling, batch, self._title)
        # It may write to its arguments, which are needed again.
        copies = [each.copy() if isinstance(each, np.ndarray) else each for each in batch]
        values = grouping.call(self._function, Calling.BY_BATCH, copies, self._title)
        if values.num_events != len(batch[0]) or self._holds_alone(batch, values):
            return values
        single = grouping.single_calling(Twin(self._function), batch)
        self._verdict = Verdict(single or Calling.BY_ROW)
        if not is_first:
            raise self._error(f"values that depend on the rest of their batch; {_ANNOTATING}")
        return grouping.call(self._function, self._calling, batch, self._title)

    def _watched(self, batch: Batch) -> Values:
        """For a function that cannot be tried. Its real call must show that it takes batches."""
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

    def _holds_alone(self, batch: Batch, values: Values) -> bool:
        """Later events may show a dependence on the others that those of the trials did not."""
        idxs = grouping.telling_events(values)
        try:
            if self._twin and grouping.holds_alone(self._twin, batch, values, idxs):
                return True
            # The function's variables may have been changed since the copy was made.
            self._twin = Twin(self._function)
            return grouping.holds_alone(self._twin, batch, values, idxs)
        except Untriable:
            self._verdict = Verdict(Calling.BY_BATCH)
            return True

    def _call(
        self, forms: Sequence[Type], wanted: Type, count: int, memories: list[Any]
    ) -> list[tuple[str, bytes]]:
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
        elif (form.depth, form.inside == "text") != (wanted.depth, wanted.inside == "text"):
            # Lists that are all empty do not tell what they would hold.
            if len(flat[-1]) > 0 or len(flat) > len(empty(wanted)):
                raise self._error(f"{described(form)}, but {described(wanted)} before")
            flat = [*flat[:-1], *empty(wanted)[len(flat) - 1 :]]
        elif self._calling.is_by_event and "int" in wanted.inside and np.any(flat[-1] % 1):
            raise self._error("fractions, but integers before; annotate it with `-> float`")
        elif (self._calling.is_by_event or self._required) and wanted.inside == "float32":
            # Its type was found from batches, and Python's numbers are doubles.
            flat = [*flat[:-1], flat[-1].astype(np.float32)]
        return [(array.dtype.name, array.tobytes()) for array in flat]

    def _error(self, what: str) -> Error:
        return Error(f"{self._title} gave {what}")
