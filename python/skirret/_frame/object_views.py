"""Presents a frame's objects in Python: members are attributes, and vectors have ROOT's methods."""

from __future__ import annotations

from functools import partial, partialmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skirret import _core
from skirret._common.errors import ArgumentTypeError, MissingNameError
from skirret._read import conversion
from skirret._read.conversion import Tree

_MAPS = ("map", "unordered_map")


def as_numpy(tree: Tree) -> NDArray[Any]:
    """Converts a column to NumPy: lists become views, maps dicts, and other records `Object`s."""
    match tree:
        case ("list", offsets, ("record", _, fields, class_name)) if class_name in _MAPS:
            bounds = np.asarray(offsets).tolist()
            keys, values = (conversion.slices(as_numpy(field), bounds) for field in fields.values())
            maps = (
                dict(zip(*map(list, pair), strict=True)) for pair in zip(keys, values, strict=True)
            )
            return conversion.object_array(maps, len(keys))
        case ("list", offsets, items):
            return conversion.slices(as_numpy(items), np.asarray(offsets).tolist())
        case ("record", length, _, _):
            column = _Column(tree)
            return conversion.object_array((Object(column, row) for row in range(length)), length)
    return conversion.as_numpy(tree)


def of_awkward(array: Any) -> NDArray[Any]:
    """Converts like `as_numpy`, from an Awkward array of a type that a frame can hold."""
    import awkward as ak

    def tree_of(layout: Any) -> Tree:
        if layout.is_record:
            fields = dict(zip(layout.fields, map(tree_of, layout.contents), strict=True))
            return ("record", layout.length, fields, layout.parameter(conversion.CLASS))
        if layout.parameter("__array__") == "string":
            return ("text", layout.offsets.data, layout.content.data)
        if layout.is_list:
            return ("list", layout.offsets.data, tree_of(layout.content))
        return ("numbers", layout.data)

    return as_numpy(tree_of(ak.to_packed(array).layout))


class _Column:
    """A column of objects of one class. A method without arguments is computed for all at once."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.class_name: str = tree[3] or "Object"
        self.members = {name: as_numpy(field) for name, field in tree[2].items()}
        self.results: dict[str, NDArray[Any]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Column, (_in_numpy(self.tree),)

    @property
    def is_vector(self) -> bool:
        return _core.Type.of_vector(self.class_name) is not None


class Object:
    """A view of one object in a column."""

    __slots__ = ("_column", "_row")

    def __init__(self, column: _Column, row: int) -> None:
        self._column = column
        self._row = row

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in self.__slots__:
            raise AttributeError(name)
        column = self._column
        if name in column.members:
            return _plain(column.members[name][self._row])
        if column.is_vector and name.isidentifier() and not name.startswith("_"):
            return partial(self._call, name)
        raise MissingNameError(
            f"{column.class_name} has no member {name}; it has {', '.join(column.members)}"
        )

    def __dir__(self) -> list[str]:
        return list(self._column.members)

    def _asdict(self) -> dict[str, Any]:
        return {name: _plain(values[self._row]) for name, values in self._column.members.items()}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Object) or dir(self) != dir(other):
            return False
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in dir(self))

    __hash__ = None  # type: ignore[assignment]

    def __repr__(self) -> str:
        members = ", ".join(f"{name}={value!r}" for name, value in self._asdict().items())
        return f"{self._column.class_name}({members})"

    def __reduce__(self) -> tuple[Any, ...]:
        return Object, (self._column, self._row)

    def _call(self, method: str, *arguments: Any) -> Any:
        column = self._column
        if arguments:
            listed = ", ".join(f"x{idx}" for idx in range(1, len(arguments) + 1))
            return _evaluate_once(f"x0.{method}({listed})", self, *arguments)
        if method not in column.results:
            vectors = _vectors(column.tree, slice(None))
            column.results[method] = _evaluate(f"x0.{method}()", column.tree[1], [vectors])
        return _plain(column.results[method][self._row])

    def _operate(self, expression: str, *others: Any) -> Any:
        return _evaluate_once(expression, self, *others)

    __add__ = partialmethod(_operate, "x0 + x1")
    __sub__ = partialmethod(_operate, "x0 - x1")
    __mul__ = partialmethod(_operate, "x0 * x1")
    __rmul__ = partialmethod(_operate, "x1 * x0")
    __truediv__ = partialmethod(_operate, "x0 / x1")
    __neg__ = partialmethod(_operate, "-x0")


def _in_numpy(node: Any) -> Any:
    """Replaces the core's buffers anywhere in a tree with NumPy arrays, which pickle."""
    if isinstance(node, tuple):
        return tuple(map(_in_numpy, node))
    if isinstance(node, dict):
        return {name: _in_numpy(child) for name, child in node.items()}
    return np.asarray(node) if hasattr(node, "__array_interface__") else node


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _vectors(tree: Tree, rows: slice) -> Tree:
    """Copies some rows of a tree of records of numbers into the form that the core takes."""
    if tree[0] == "numbers":
        numbers = np.asarray(tree[1])[rows]
        return ("numbers", numbers.dtype.name, numbers.tobytes())
    _, length, fields, class_name = tree
    members = [(name, _vectors(field, rows)) for name, field in fields.items()]
    return ("record", len(range(length)[rows]), members, class_name)


def _evaluate_once(expression: str, *operands: Any) -> Any:
    def as_column(operand: Any) -> Tree:
        if isinstance(operand, Object) and operand._column.is_vector:
            return _vectors(operand._column.tree, slice(operand._row, operand._row + 1))
        if isinstance(operand, int | float | np.number):
            return _vectors(("numbers", [float(operand)]), slice(None))
        raise ArgumentTypeError(
            f"only numbers and ROOT's vectors take part in this, not {operand!r}"
        )

    return _plain(_evaluate(expression, 1, [*map(as_column, operands)])[0])


def _evaluate(expression: str, length: int, columns: list[Tree]) -> NDArray[Any]:
    """Evaluates an expression of columns `x0`, `x1`... in a frame, to share the core's formulas."""
    from skirret._frame import RDataFrame

    table = _core.Table.of_arrays(length, [(f"x{idx}", tree) for idx, tree in enumerate(columns)])
    frame = RDataFrame(table)._then("define", name="result", expression=expression)
    return frame.AsNumpy(["result"])["result"]
