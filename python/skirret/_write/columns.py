"""Converts users' arrays, of any library, to the trees of buffers that the core takes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import awkward as ak
import numpy as np

from skirret._common.errors import ArgumentTypeError, Error, require_text
from skirret._read.conversion import CLASS

# A column's buffers as nested tuples, each of which starts with the name of its kind.
Tree = tuple[Any, ...]

# The bytes that are copied at a time, which bounds the extra memory.
_SLICE_BYTES = 24 << 20
_MAX_DEPTH = 50


class Columns:
    """Named arrays of equal length, held as Awkward arrays.

    Without `keeps_options`, an option type is dropped where no value is missing.
    """

    def __init__(self, table: object, keeps_options: bool) -> None:
        self._arrays = {}
        for key, values in _named_arrays(table).items():
            name = require_text(key, "the name of a column")
            array = _as_awkward(name, values)
            self._arrays[name] = array if keeps_options else _without_unused_options(array)
        if not self._arrays:
            raise Error("a table needs at least one column")
        (first, self._length), *others = (
            (name, len(array)) for name, array in self._arrays.items()
        )
        for name, length in others:
            if length != self._length:
                raise Error(
                    f'column "{name}" has {length} entries, but "{first}" has {self._length}'
                )

    def __len__(self) -> int:
        return int(self._length)

    def names(self) -> list[str]:
        return list(self._arrays)

    def trees(self, names: list[str], entries: slice) -> list[Tree]:
        """Copies a range of entries of the named columns into trees of buffers."""
        return [_tree(name, self._arrays[name][entries].layout) for name in names]

    def slices(self) -> Iterator[slice]:
        """Yields consecutive ranges of entries, of about `_SLICE_BYTES` each."""
        num_bytes = sum(array.nbytes for array in self._arrays.values())
        step = max(self._length * _SLICE_BYTES // max(num_bytes, 1), 1)
        return (slice(start, start + step) for start in range(0, self._length, step))


def _library(value: object) -> str:
    return type(value).__module__.partition(".")[0]


def _named_arrays(table: Any) -> Mapping[Any, Any]:
    if isinstance(table, Mapping):
        return table
    if isinstance(table, np.ndarray) and table.dtype.names:
        pairs = [(name, table[name]) for name in table.dtype.names]
    elif isinstance(table, ak.Array) and table.fields and table.ndim == 1:
        pairs = [(name, table[name]) for name in table.fields]
    elif _library(table) in ("pandas", "polars") and hasattr(table, "columns"):
        pairs = [(name, table[name]) for name in table.columns]
    elif _library(table) == "pyarrow" and hasattr(table, "column_names"):
        pairs = list(zip(table.column_names, table.columns, strict=True))
    else:
        raise ArgumentTypeError(
            f"a {type(table).__name__} is no histogram, and no table: give columns by name,"
            " as a dict of arrays, an array of records or a data frame"
        )
    names = [name for name, _ in pairs]
    if repeated := next((name for idx, name in enumerate(names) if name in names[:idx]), None):
        raise Error(f'two columns have the name "{repeated}"')
    return dict(pairs)


def _as_awkward(name: str, values: Any) -> ak.Array:
    if isinstance(values, str | bytes) or not hasattr(values, "__len__"):
        raise ArgumentTypeError(f'column "{name}" is a {type(values).__name__}, not an array')
    try:
        return _converted(values)
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise Error(f'column "{name}" cannot be made an array: {cause}') from error


def _converted(values: Any) -> ak.Array:
    match _library(values):
        case "pyarrow":
            return ak.from_arrow(values)
        case "polars":
            return ak.from_arrow(values.to_arrow())
        case "pandas" if isinstance(values.dtype, np.dtype):
            values = values.to_numpy()
        case "pandas":
            # In NumPy, pandas' extension types, such as nullable integers, would become floats.
            array = ak.from_iter(values.astype(object).where(values.notna(), None))
            dtype = getattr(values.dtype, "numpy_dtype", np.dtype(object))
            return ak.values_astype(array, dtype) if dtype.kind in "iuf" else array
    if isinstance(values, Mapping):
        return ak.zip({key: _converted(field) for key, field in values.items()}, depth_limit=1)
    if isinstance(values, np.ndarray) and values.ndim == 0:
        raise ValueError("it is a single value")
    if isinstance(values, np.ndarray) and values.dtype != object:
        return ak.from_numpy(values.astype(values.dtype.newbyteorder("="), copy=False))
    if isinstance(values, ak.Array | ak.contents.Content):
        return ak.Array(values)
    # Going through Python's numbers would make every type 64 bits wide.
    if len(values) and all(isinstance(item, np.ndarray) and item.ndim for item in values):
        filled = [item for item in values if len(item)] or [next(iter(values))]
        return ak.unflatten(_converted(np.concatenate(filled)), [len(item) for item in values])
    if len(values) and all(isinstance(item, np.number) for item in values):
        return ak.from_numpy(np.array(list(values)))
    return ak.from_iter(values)


def _without_unused_options(array: ak.Array) -> ak.Array:
    """Drops option types that hide no value. Arrow makes everything optional; a TTree cannot."""

    def unwrap(layout: Any, continuation: Any, **_: object) -> Any:
        inner = continuation()
        return inner.project() if inner.is_option and np.all(inner.mask_as_bool(True)) else inner

    return (
        ak.transform(unwrap, array)
        if "?" in (text := str(array.type)) or "option" in text
        else array
    )


def _tree(name: str, layout: Any, depth: int = 0) -> Tree:
    if depth > _MAX_DEPTH:
        raise Error(f'column "{name}" nests more than {_MAX_DEPTH} deep')

    def inner(content: Any) -> Tree:
        return _tree(name, content, depth + 1)

    if layout.is_unknown:
        return ("numbers", "float64", b"")
    if isinstance(layout, ak.contents.UnmaskedArray):
        return inner(layout.content)
    if layout.is_option:
        return ("optional", layout.mask_as_bool(True).tobytes(), inner(layout.project()))
    if layout.is_indexed:
        return inner(layout.project())
    if layout.is_record:
        names = [f"_{field}" for field in layout.fields] if layout.is_tuple else layout.fields
        members = [inner(layout.content(field)) for field in layout.fields]
        return (
            "record",
            layout.length,
            list(zip(names, members, strict=True)),
            layout.parameter(CLASS),
        )
    if layout.is_union:
        return (
            "union",
            layout.length,
            [_variant(name, layout, tag, depth) for tag in range(len(layout.contents))],
        )
    if layout.is_numpy:
        return (
            _numbers(name, layout.data)
            if layout.data.ndim == 1
            else inner(layout.to_RegularArray())
        )
    is_text = layout.parameter("__array__") in ("string", "bytestring")
    if layout.is_regular and not is_text:
        return (
            "regular",
            layout.length,
            layout.size,
            inner(layout.content[: layout.length * layout.size]),
        )
    lists = layout.to_ListOffsetArray64(True)
    offsets = lists.offsets.data.tobytes()
    items = lists.content[: lists.offsets[-1]]
    return ("text", offsets, items.data.tobytes()) if is_text else ("list", offsets, inner(items))


def _variant(name: str, union: Any, tag: int, depth: int) -> Tree:
    """Returns one alternative of a union, as an optional that is set where it is the one held."""
    is_held = np.asarray(union.tags.data) == tag
    content = union.project(tag)
    if content.is_option:
        is_held[is_held] = content.mask_as_bool(True)
        content = content.project()
    return ("optional", is_held.tobytes(), _tree(name, content, depth + 1))


def _numbers(name: str, numbers: Any) -> Tree:
    if numbers.dtype.kind not in "biuf" or numbers.dtype.itemsize > 8:
        raise Error(f'column "{name}" holds {numbers.dtype}, which a ROOT file has no type for')
    if numbers.dtype == np.float16:
        numbers = numbers.astype(np.float32)
    elif numbers.dtype == bool:
        # A view of bytes may hold more than 0 and 1.
        numbers = numbers.view(np.uint8) != 0
    return ("numbers", numbers.dtype.name, numbers.tobytes())
