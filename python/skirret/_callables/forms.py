"""Converts columns between the core's flat arrays and a function's arguments and results."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skirret._common.errors import Error
from skirret._core import Type
from skirret._frame import object_views
from skirret._read import conversion

# A column's offsets, outermost first, and then its numbers.
Flat = list[NDArray[Any]]

_Lists = Callable[[int], NDArray[Any]]
_Numbers = Callable[[str, int], NDArray[Any]]

_ANNOTATED = {"bool": "bool", "int": "int64", "float": "float64", "str": "text"}


class Values(NamedTuple):
    """A function's results for some events, as flat arrays."""

    form: Type
    flat: Flat

    @property
    def num_events(self) -> int:
        return len(self.flat[0]) - (len(self.flat) > 1)

    def of_event(self, idx: int) -> Flat:
        """Returns one event's list lengths at each level, and then its numbers."""
        start = idx
        stop = idx + 1
        parts = []
        for offsets in self.flat[:-1]:
            parts.append(np.diff(offsets[start : stop + 1]))
            start, stop = offsets[start], offsets[stop]
        return [*parts, self.flat[-1][start:stop]]


def described(form: Type) -> str:
    """Words a type for a message, as in "lists of strings"."""
    return "lists of " * form.depth + form.inside.replace("text", "strings")


def arrays_of(form: Type, length: int, lists: _Lists, numbers: _Numbers) -> Iterator[NDArray[Any]]:
    """Yields the flat arrays of a column, from two callbacks that take a count.

    `lists` returns the offsets of that many lists, and `numbers` that many numbers of a type.
    """
    for _ in range(form.depth + (form.inside == "text")):
        yield (offsets := lists(length))
        length = int(offsets[-1])
    if form.inside != "record":
        yield numbers(form.inside, length)
    for _, member in form.members:
        yield from arrays_of(member, length, lists, numbers)


def empty(form: Type) -> Flat:
    """Returns the flat arrays of a column without events."""

    def no_numbers(inside: str, _: int) -> NDArray[Any]:
        return np.zeros(0, inside.replace("text", "uint8"))

    return list(arrays_of(form, 0, lambda _: np.zeros(1, np.uint32), no_numbers))


def argument(form: Type, arrays: Iterator[NDArray[Any]]) -> Any:
    """Consumes one column's flat arrays, and returns the function's argument for it."""
    return argument_of(_tree(form, arrays))


def argument_of(tree: conversion.Tree) -> Any:
    """Converts a column to a NumPy array if it is plain numbers, and else to an Awkward array."""
    return (
        conversion.as_numpy(tree)
        if tree[0] == "numbers"
        else conversion.as_awkward(tree, names_classes=True)
    )


def _tree(form: Type, arrays: Iterator[NDArray[Any]], length: int = 0) -> conversion.Tree:
    """Consumes one column's flat arrays. `length` matters only for objects without members."""
    if form.depth > 0:
        offsets = next(arrays).astype(np.int64)
        return ("list", offsets, _tree(form.with_depth(form.depth - 1), arrays, int(offsets[-1])))
    if form.inside == "text":
        return ("text", next(arrays).astype(np.int64), next(arrays))
    if form.inside == "record":
        fields = {name: _tree(member, arrays) for name, member in form.members}
        return ("record", None if fields else length, fields, form.class_name)
    return ("numbers", next(arrays))


def annotated_form(function: object) -> Type | None:
    """Returns one event's result type from an annotation such as `-> list[float]`, or None."""
    annotation = getattr(function, "__annotations__", {}).get("return")
    text = annotation.__name__ if type(annotation) is type else str(annotation)
    match = re.fullmatch(r"((?:list\[)*)(bool|int|float|str)\]*", text)
    return match and Type(match[1].count("["), _ANNOTATED[match[2]])


def events_of(column: Any, widens: bool) -> list[Any]:
    """Splits a column into events: numbers, strings, objects, or NumPy arrays for lists.

    With `widens`, numbers become Python's, and the integers of a list get 64 bits.
    """
    if isinstance(column, np.ndarray):
        return list(column.tolist() if widens else column)
    import awkward as ak

    if column.fields:
        return list(object_views.of_awkward(column))
    if column.ndim == 1:
        return list(column.tolist())
    bounds = np.cumsum([0, *ak.to_numpy(ak.num(column))]).tolist()
    items = ak.flatten(column)
    if items.ndim == 1 and "string" not in str(items.type):
        flat: Any = ak.to_numpy(items)
        is_narrow = widens and flat.dtype.kind in "iu" and flat.itemsize < 8
        flat = flat.astype(np.int64 if is_narrow else flat.dtype)
    else:
        flat = events_of(items, widens)
    return [flat[start:stop] for start, stop in pairwise(bounds)]


def values_of(result: Any, title: str) -> Values:
    """Flattens a result that has a value for each event. Raises if no column can hold it."""
    # Fast path: a plain NumPy array is flat already, and needs none of the writer's conversions. A
    # bool's byte may be any number, so it is normalised.
    if (
        type(result) is np.ndarray
        and result.ndim == 1
        and result.dtype in ("?", "i4", "i8", "f4", "f8")
    ):
        numbers = result.view(np.uint8) != 0 if result.dtype == bool else result
        return Values(Type(0, result.dtype.name), [numbers])
    from skirret._write.columns import Columns

    if np.isscalar(result) or result is None or getattr(result, "ndim", None) == 0:
        raise Error(
            f"{title} gave a single {type(result).__name__}; it gets arrays, and must give one"
        )
    (tree,) = Columns({title: result}, keeps_options=False).trees([title], slice(None))
    levels = []
    while tree[0] in ("list", "regular"):
        is_list = tree[0] == "list"
        levels.append(
            np.frombuffer(tree[1], np.int64) if is_list else np.arange(tree[1] + 1) * tree[2]
        )
        tree = tree[-1]
    depth = len(levels)
    if tree[0] == "text":
        levels.append(np.frombuffer(tree[1], np.int64))
    elif tree[0] != "numbers":
        unsupported = {"optional": "missing values", "record": "records", "union": "mixed types"}[
            tree[0]
        ]
        raise Error(
            f"{title} gave {unsupported}, but a column holds numbers, strings or lists of them"
        )
    inside = "text" if tree[0] == "text" else tree[1]
    leaf = np.frombuffer(tree[2], np.uint8 if inside == "text" else inside)
    return Values(Type(depth, inside), [*(offsets.astype(np.uint32) for offsets in levels), leaf])
