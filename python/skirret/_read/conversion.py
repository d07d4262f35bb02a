"""Converts the core's buffers to each library's arrays, without copying where possible."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skirret import _core
from skirret._common.errors import require_package

# A column's buffers as nested tuples, each of which starts with the name of its kind.
Tree = tuple[Any, ...]
# The parameter in which Awkward keeps the name of a record's class.
CLASS = "__record__"


def as_table(arrays: _core.Arrays, names: list[str], entries: range, library: str) -> Any:
    """Converts several columns to an Awkward record array, a dict, or a pandas or Arrow table."""
    if library == "arrow":
        return require_package("pyarrow", 'library="arrow"').table(_Stream(arrays, names))
    trees = dict(zip(names, arrays.trees(), strict=True))
    if library == "ak":
        return as_awkward(("record", len(entries), trees, None))
    if library == "np":
        return {name: as_numpy(tree) for name, tree in trees.items()}
    pandas = require_package("pandas", 'library="pd"')
    columns = {name: _one_dimensional(as_numpy(tree)) for name, tree in trees.items()}
    return pandas.DataFrame(columns, index=pandas.RangeIndex(entries), copy=False)


def as_column(arrays: _core.Arrays, name: str, entries: range, library: str) -> Any:
    """Converts a single column to an array of `library`."""
    if library == "ak":
        return as_awkward(arrays.trees()[0])
    column = as_table(arrays, [name], entries, library)[name]
    return column.chunk(0) if library == "arrow" else column


class _Stream:
    """Offers arrays to pyarrow through the Arrow PyCapsule interface."""

    def __init__(self, arrays: _core.Arrays, names: list[str]) -> None:
        self._arrays = arrays
        self._names = names

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._arrays.arrow_stream(self._names)


def object_array(values: Iterable[object], count: int) -> NDArray[Any]:
    """Builds a one-dimensional array of objects, even if the values are sequences."""
    return np.fromiter(values, object, count)


def slices(items: NDArray[Any], offsets: list[int]) -> NDArray[Any]:
    """Cuts `items` at `offsets`, and returns an object array of the views."""
    return object_array((items[start:end] for start, end in pairwise(offsets)), len(offsets) - 1)


def _one_dimensional(array: NDArray[Any]) -> NDArray[Any]:
    return array if array.ndim == 1 else object_array(array, len(array))


def as_numpy(tree: Tree) -> NDArray[Any]:
    """Converts a column to NumPy: lists become views, records dicts, and missing values None."""
    match tree:
        case ("numbers", memory):
            return np.asarray(memory)
        case ("text", offsets, memory):
            text = np.asarray(memory).tobytes()
            bounds = np.asarray(offsets).tolist()
            strings = (
                text[start:end].decode(errors="surrogateescape") for start, end in pairwise(bounds)
            )
            return object_array(strings, len(bounds) - 1)
        case ("list", offsets, items):
            return slices(as_numpy(items), np.asarray(offsets).tolist())
        case ("regular", length, size, items):
            flat = as_numpy(items)
            return flat.reshape(length, size, *flat.shape[1:])
        case ("optional", index, items):
            present = as_numpy(items)
            positions = np.asarray(index).tolist()
            return object_array(
                (None if position < 0 else present[position] for position in positions),
                len(positions),
            )
        case ("record", length, fields, _):
            columns = {name: as_numpy(field) for name, field in fields.items()}
            rows = (
                {name: values[row] for name, values in columns.items()} for row in range(length)
            )
            return object_array(rows, length)
        case _:
            tags = np.asarray(tree[1]).tolist()
            variants = [as_numpy(variant) for variant in tree[2]]
            return object_array((variants[tag][row] for row, tag in enumerate(tags)), len(tags))


def as_awkward(tree: Tree, names_classes: bool = False) -> Any:
    """Converts a column to Awkward. With `names_classes`, records keep their C++ class names."""
    ak = require_package("awkward", 'library="ak"')
    return ak.Array(_content(ak, tree, names_classes))


def _content(ak: Any, tree: Tree, names_classes: bool) -> Any:
    nodes = ak.contents

    def index(memory: object) -> Any:
        return ak.index.Index(np.asarray(memory))

    match tree:
        case ("numbers", memory):
            return nodes.NumpyArray(np.asarray(memory))
        case ("text", offsets, memory):
            characters = nodes.NumpyArray(np.asarray(memory), parameters={"__array__": "char"})
            return nodes.ListOffsetArray(
                index(offsets), characters, parameters={"__array__": "string"}
            )
        case ("list", offsets, items):
            return nodes.ListOffsetArray(index(offsets), _content(ak, items, names_classes))
        case ("regular", length, size, items):
            return nodes.RegularArray(_content(ak, items, names_classes), size, length)
        case ("optional", positions, items):
            return nodes.IndexedOptionArray.simplified(
                index(positions), _content(ak, items, names_classes)
            )
        case ("record", length, fields, class_name):
            contents = [_content(ak, field, names_classes) for field in fields.values()]
            parameters = {CLASS: class_name} if class_name and names_classes else None
            return nodes.RecordArray(contents, list(fields), length, parameters=parameters)
        case _:
            tags = index(tree[1])
            variants = [_content(ak, variant, names_classes) for variant in tree[2]]
            if len(variants) == 1:
                return variants[0]
            # Simplifying would turn integers into floats, so it is only for unions in unions.
            is_nested = any(variant.is_union for variant in variants)
            union = nodes.UnionArray.simplified if is_nested else nodes.UnionArray
            return union(tags, index(np.arange(len(tags))), variants)


def in_bytes(tree: Tree) -> Tree:
    """Copies a frame's column into a tree of `bytes`, which pickles and which the core accepts."""
    match tree:
        case ("numbers", memory):
            numbers = np.asarray(memory)
            return ("numbers", numbers.dtype.name, numbers.tobytes())
        case ("text", offsets, memory):
            return ("text", np.asarray(offsets).tobytes(), np.asarray(memory).tobytes())
        case ("list", offsets, items):
            return ("list", np.asarray(offsets).tobytes(), in_bytes(items))
        case _:
            _, length, fields, class_name = tree
            members = [(name, in_bytes(field)) for name, field in fields.items()]
            return ("record", length, members, class_name)
