"""Columns as the core hands them over, as a function takes them, and as it gives them back."""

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
    """What a function gave for some events."""

    form: Type
    flat: Flat

    @property
    def num_events(self) -> int:
        return len(self.flat[0]) - (len(self.flat) > 1)

    def of_event(self, idx: int) -> Flat:
        """The lengths of its lists at each level, and then its numbers."""
        start, stop, parts = idx, idx + 1, []
        for offsets in self.flat[:-1]:
            parts.append(np.diff(offsets[start : stop + 1]))
            start, stop = offsets[start], offsets[stop]
        return [*parts, self.flat[-1][start:stop]]


def described(form: Type) -> str:
    return "lists of " * form.depth + form.inside.replace("text", "strings")


def arrays_of(form: Type, length: int, lists: _Lists, numbers: _Numbers) -> Iterator[NDArray[Any]]:
    """Makes a column's flat arrays. `lists` gives the offsets of so many, and `numbers` so many."""
    for _ in range(form.depth + (form.inside == "text")):
        yield (offsets := lists(length))
        length = int(offsets[-1])
    if form.inside != "record":
        yield numbers(form.inside, length)
    for _, member in form.members:
        yield from arrays_of(member, length, lists, numbers)


def empty(form: Type) -> Flat:
    def no_numbers(inside: str, _: int) -> NDArray[Any]:
        return np.zeros(0, inside.replace("text", "uint8"))

    return list(arrays_of(form, 0, lambda _: np.zeros(1, np.uint32), no_numbers))


def argument(form: Type, arrays: Iterator[NDArray[Any]]) -> Any:
    """Takes one column out of the flat arrays: numbers for NumPy, and the rest for Awkward."""
    return argument_of(_tree(form, arrays))


def argument_of(tree: conversion.Tree) -> Any:
    return (
        conversion.as_numpy(tree)
        if tree[0] == "numbers"
        else conversion.as_awkward(tree, names_classes=True)
    )


def _tree(form: Type, arrays: Iterator[NDArray[Any]], length: int = 0) -> conversion.Tree:
    """`length` counts only for objects without members."""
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
    """That of one event's value, if the function's return annotation is such as `list[float]`."""
    annotation = getattr(function, "__annotations__", {}).get("return")
    text = annotation.__name__ if type(annotation) is type else str(annotation)
    found = re.fullmatch(r"((?:list\[)*)(bool|int|float|str)\]*", text)
    return found and Type(found[1].count("["), _ANNOTATED[found[2]])


def events_of(column: Any, widens: bool) -> list[Any]:
    """Each event's value: a number, a string, an object, or a NumPy array for a list.

    If it `widens`, the numbers are Python's, and the integers of a list have 64 bits.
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
    """`result` has a value for each event. It is an error if no column can hold that."""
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
        found = {"optional": "missing values", "record": "records", "union": "mixed types"}[tree[0]]
        raise Error(f"{title} gave {found}, but a column holds numbers, strings or lists of them")
    inside = "text" if tree[0] == "text" else tree[1]
    leaf = np.frombuffer(tree[2], np.uint8 if inside == "text" else inside)
    return Values(Type(depth, inside), [*(offsets.astype(np.uint32) for offsets in levels), leaf])
