"""Users' Python functions. They get whole batches, unless they are written for one event."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from skirret._errors import ArgumentTypeError, Error
from skirret._functions import grouping
from skirret._functions.effects import Untriable
from skirret._functions.forms import (
    Form,
    Values,
    argument,
    argument_of,
    described,
    empty,
    values_of,
)
from skirret._functions.grouping import Batch, Calling, Verdict
from skirret._functions.twins import restoring_random_state, twin_of

_TRUTH, _DOUBLES = (0, "bool"), (0, "float64")
_ANNOTATED = {"bool": _TRUTH, "int": (0, "int64"), "float": _DOUBLES, "str": (0, "text")}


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


def check_form(name: str, form: Form) -> None:
    if form[1] != "text" and form[1] not in np.sctypeDict:
        raise Error(
            f'"{name}" holds objects, which Python cannot take; define columns of their members'
        )


class Function:
    def __init__(self, function: Callable[..., Any], is_filter: bool) -> None:
        self._function, self._is_filter = function, is_filter
        self._title = title_of(function)
        self._results: dict[tuple[Form, ...], Form] = {}
        # None until some events have told how it must be called.
        self._verdict = Verdict(Calling.BY_BATCH) if isinstance(function, np.ufunc) else None
        # The copy on which events of each batch are tried alone.
        self._twin: Callable[..., Any] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_twin": None}

    def learn(self, forms: Sequence[Form], sample: Callable[[], list[Any]] | None) -> None:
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
                self._judge(batches[-1])
                result = self._result_on(batches)
        self._results[tuple(forms)] = result or _DOUBLES

    def bound_to(self, forms: Sequence[Form]) -> tuple[Form, Callable[..., Any]]:
        result = (
            self._results.get(tuple(forms))
            or self._foreseen(forms)
            or next(iter(self._results.values()))
        )
        return result, partial(self._call, forms, result)

    @property
    def _calling(self) -> Calling:
        return self._verdict.calling if self._verdict else Calling.BY_BATCH

    def _judge(self, batch: Batch) -> None:
        if self._verdict is None and len(batch[0]) > 0:
            try:
                self._verdict = grouping.judge(self._function, batch)
            except Untriable:
                self._verdict = Verdict(Calling.BY_ROW)

    def _foreseen(self, forms: Sequence[Form]) -> Form | None:
        """The type of its result, if an annotation or a call with empty arrays tells."""
        if self._is_filter:
            return _TRUTH
        annotation = getattr(self._function, "__annotations__", {}).get("return")
        if self._calling is Calling.BY_EVENT:
            return _ANNOTATED.get(str(getattr(annotation, "__name__", annotation)))
        arrays = (array for form in forms for array in empty(form))
        with suppress(Exception, Untriable), warnings.catch_warnings(), restoring_random_state():
            warnings.simplefilter("ignore")
            result = twin_of(self._function)(*(argument(form, arrays) for form in forms))
            if hasattr(result, "ndim") and "unknown" not in str(getattr(result, "type", "")):
                return values_of(result, self._title).form
        return None

    def _result_on(self, batches: list[Batch]) -> Form | None:
        """The type of its result for the last of these that it takes."""
        found = []
        with suppress(Untriable), restoring_random_state():
            twin = twin_of(self._function)
            for batch in batches:
                if self._calling is Calling.BY_EVENT:
                    batch = grouping.fit_for(twin, self._calling, batch)
                values = grouping.attempt(twin, self._calling, batch)
                found += [values.form] if values and len(values.flat[-1]) > 0 else []
        if not found or self._calling is not Calling.BY_EVENT:
            return found[-1] if found else None
        # Another event may take another `return`, so the type is the widest of its kind.
        depth, inside = next((form for form in found if "float" in form[1]), found[-1])
        kind = "float64" if "float" in inside else "int64" if "int" in inside else inside
        return depth, inside if inside == "uint64" else kind

    def _values(self, batch: Batch) -> Values:
        self._judge(batch)
        verdict = self._verdict
        if verdict is None or not verdict.is_repeatable:
            return grouping.call(self._function, self._calling, batch, self._title)
        # It may write to its arguments, which are needed again.
        copies = [each.copy() if isinstance(each, np.ndarray) else each for each in batch]
        values = grouping.call(self._function, Calling.BY_BATCH, copies, self._title)
        try:
            if values.num_events != len(batch[0]) or self._holds_alone(batch, values):
                return values
            self._verdict = Verdict(grouping.slow_calling(twin_of(self._function), batch))
        except Untriable:
            self._verdict = Verdict(Calling.BY_BATCH)
            return values
        return grouping.call(self._function, self._calling, batch, self._title)

    def _holds_alone(self, batch: Batch, values: Values) -> bool:
        """Real events may show a dependence on the others that the made-up ones did not."""
        idxs = grouping.telling_events(values)
        if self._twin and grouping.holds_alone(self._twin, batch, values, idxs):
            return True
        # The function's variables may have been changed since the copy was made.
        self._twin = twin_of(self._function)
        return grouping.holds_alone(self._twin, batch, values, idxs)

    def _call(
        self, forms: Sequence[Form], wanted: Form, count: int, memories: list[Any]
    ) -> list[tuple[str, bytes]]:
        arrays = (np.asarray(memory) for memory in memories)
        values = self._values([argument(form, arrays) for form in forms])
        form, flat = values
        if values.num_events != count:
            raise self._error(
                f"{values.num_events} values for {count} entries; it must give one for each"
            )
        if self._is_filter and form[0] == 0 and flat[0].dtype.kind in "biu" and len(flat) == 1:
            flat = [flat[0] != 0]
        elif self._is_filter:
            raise self._error(f"{described(form)}, but a filter needs a truth value for each entry")
        elif (form[0], form[1] == "text") != (wanted[0], wanted[1] == "text"):
            # Lists that are all empty do not tell what they would hold.
            if len(flat[-1]) > 0 or len(flat) > len(empty(wanted)):
                raise self._error(f"{described(form)}, but {described(wanted)} before")
            flat = [*flat[:-1], *empty(wanted)[len(flat) - 1 :]]
        return [(array.dtype.name, array.tobytes()) for array in flat]

    def _error(self, what: str) -> Error:
        return Error(f"{self._title} gave {what}")
