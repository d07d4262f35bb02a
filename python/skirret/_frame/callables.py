"""Users' Python functions, which get whole batches as NumPy or Awkward arrays."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skirret import _arrays
from skirret._errors import ArgumentTypeError, Error

# How many levels of lists a column has, and what is inside them: a NumPy type's name, or "text".
Form = tuple[int, str]
# A column's offsets, outermost first, and then its numbers.
Flat = list[NDArray[Any]]

_TRUTH, _DOUBLES = (0, "bool"), (0, "float64")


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
        self._results: dict[tuple[Form, ...], Form] = {}

    def learn(self, forms: Sequence[Form], sample: Callable[[], list[Any]]) -> None:
        """Finds the type of the result, for which `sample` gives some entries of the columns.

        A function that fails on those will do so again in the run, where its error belongs.
        """
        result = self._foreseen(forms)
        if result is None:
            with suppress(Exception):
                result = self._result_for([_argument(each.trees()[0]) for each in sample()])
        self._results[tuple(forms)] = result or _DOUBLES

    def bound_to(self, forms: Sequence[Form]) -> tuple[Form, Callable[..., Any]]:
        result = (
            self._results.get(tuple(forms))
            or self._foreseen(forms)
            or next(iter(self._results.values()))
        )
        return result, partial(self._call, forms, result)

    def _foreseen(self, forms: Sequence[Form]) -> Form | None:
        """By a call with empty arrays, which changes no state."""
        if self._is_filter:
            return _TRUTH
        empty = (array for form in forms for array in _empty(form))
        with suppress(Exception), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return self._result_for([_argument(_tree(form, empty)) for form in forms])
        return None

    def _result_for(self, arguments: list[Any]) -> Form | None:
        result = self._function(*arguments)
        has_type = len(result) > 0 or (
            hasattr(result, "ndim") and "unknown" not in str(getattr(result, "type", ""))
        )
        return self._flattened(result)[0] if has_type else None

    def _call(
        self, forms: Sequence[Form], wanted: Form, count: int, memories: list[Any]
    ) -> list[tuple[str, bytes]]:
        arrays = (np.asarray(memory) for memory in memories)
        form, flat = self._flattened(
            self._function(*(_argument(_tree(form, arrays)) for form in forms))
        )
        if (length := len(flat[0]) - (len(flat) > 1)) != count:
            raise self._error(f"{length} values for {count} entries; it must give one for each")
        if self._is_filter and form[0] == 0 and flat[0].dtype.kind in "biu" and len(flat) == 1:
            flat = [flat[0] != 0]
        elif self._is_filter:
            raise self._error(
                f"{_described(form)}, but a filter needs a truth value for each entry"
            )
        elif (form[0], form[1] == "text") != (wanted[0], wanted[1] == "text"):
            # Lists that are all empty do not tell what they would hold.
            if len(flat[-1]) > 0 or len(flat) > len(_empty(wanted)):
                raise self._error(f"{_described(form)}, but {_described(wanted)} before")
            flat = [*flat[:-1], *_empty(wanted)[len(flat) - 1 :]]
        return [(array.dtype.name, array.tobytes()) for array in flat]

    def _flattened(self, result: Any) -> tuple[Form, Flat]:
        if (
            type(result) is np.ndarray
            and result.ndim == 1
            and result.dtype in ("?", "i4", "i8", "f4", "f8")
        ):
            return (0, result.dtype.name), [
                result.view(np.uint8) != 0 if result.dtype == bool else result
            ]
        from skirret._write.columns import Columns

        name = title_of(self._function)
        if np.isscalar(result) or result is None or getattr(result, "ndim", None) == 0:
            raise self._error(
                f"a single {type(result).__name__}; it gets arrays, and must give one"
            )
        (tree,), flat = Columns({name: result}, keeps_options=False).trees([name], slice(None)), []
        while tree[0] in ("list", "regular"):
            flat.append(
                np.frombuffer(tree[1], np.int64)
                if tree[0] == "list"
                else np.arange(tree[1] + 1) * tree[2]
            )
            tree = tree[-1]
        depth = len(flat)
        if tree[0] == "text":
            flat.append(np.frombuffer(tree[1], np.int64))
        elif tree[0] != "numbers":
            found = {"optional": "missing values", "record": "records", "union": "mixed types"}[
                tree[0]
            ]
            raise self._error(f"{found}, but a column holds numbers, strings or lists of them")
        inside = "text" if tree[0] == "text" else tree[1]
        leaf = np.frombuffer(tree[2], np.uint8 if inside == "text" else inside)
        return (depth, inside), [*(offsets.astype(np.uint32) for offsets in flat), leaf]

    def _error(self, what: str) -> Error:
        return Error(f"{title_of(self._function)} gave {what}")


def _described(form: Form) -> str:
    return "lists of " * form[0] + form[1].replace("text", "strings")


def _empty(form: Form) -> Flat:
    depth, inside = form
    leaf = np.zeros(0, np.uint8 if inside == "text" else inside)
    return [*[np.zeros(1, np.uint32)] * (depth + (inside == "text")), leaf]


def _tree(form: Form, arrays: Iterator[NDArray[Any]]) -> _arrays.Tree:
    depth, inside = form
    if depth > 0:
        return ("list", next(arrays).astype(np.int64), _tree((depth - 1, inside), arrays))
    return (
        ("text", next(arrays).astype(np.int64), next(arrays))
        if inside == "text"
        else ("numbers", next(arrays))
    )


def _argument(tree: _arrays.Tree) -> Any:
    return _arrays.as_numpy(tree) if tree[0] == "numbers" else _arrays.as_awkward(tree)
