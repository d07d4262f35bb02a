"""One column for a batch of entries. A value becomes a Python object only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

from skirret._common.errors import Error
from skirret._frame.vector import Items

# The core's form of an array: nested tuples, each of which starts with the name of its kind.
Tree = tuple[Any, ...]


class ValueType(NamedTuple):
    """The type of a column's values, as far as buffers must match it."""

    # The number of levels of lists.
    depth: int
    # The innermost type: NumPy's name of a number, "text" or "record".
    inside: str

    @property
    def dtype(self) -> str | None:
        return None if self.inside in ("text", "record") else self.inside


class Text(str):
    """A `std::string`, a `TString` or a C string: a `str` with their commonest methods."""

    __slots__ = ()

    def size(self) -> int:
        """Returns the length in bytes."""
        return len(self.encode(errors="surrogateescape"))

    def empty(self) -> bool:
        """Returns whether the string has no characters."""
        return not self

    def c_str(self) -> str:
        """Returns the text as a plain `str`."""
        return str(self)

    length = Length = size
    data = Data = as_string = c_str


class InnerList(tuple[Any, ...], Items):
    """A list inside another list. It cannot be changed."""

    __slots__ = ()

    @classmethod
    def _public_name(cls) -> str:
        return "inner vector of a branch"

    def __setitem__(self, idx: int, value: object) -> NoReturn:
        raise Error("an inner list of a branch cannot be changed; use SetBranchAddress")


class Lazy(dict[Any, Any]):
    """A dict that computes a missing value and keeps it. A hit runs no Python code."""

    __slots__ = ("_make",)

    def __init__(self, make: Callable[[Any], Any]) -> None:
        self._make = make

    def __missing__(self, key: Any) -> Any:
        value = self[key] = self._make(key)
        return value


class Column:
    """The values of one column in a batch, from the arrays that the core has read."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.is_list = tree[0] in ("list", "regular") and not _is_map(tree)
        # The value of each row. Lists are Python's own, so that a script may change them.
        self.rows: Any = Lazy(self.items_of) if self.is_list else _values(tree)

    @cached_property
    def items_of(self) -> Callable[[int], list[Any]]:
        """A function that makes a new list of a row's items."""
        return _lists(self.tree)

    @cached_property
    def value_type(self) -> ValueType:
        import numpy as np

        depth = 0
        tree = self.tree
        while tree[0] in ("list", "regular"):
            depth = depth + 1
            tree = tree[-1]
        if tree[0] == "numbers":
            return ValueType(depth, np.asarray(tree[1]).dtype.name)
        return ValueType(depth, "text" if tree[0] == "text" else "record")

    @property
    def dtype(self) -> str | None:
        """NumPy's name for the innermost numbers. None for strings and records."""
        return self.value_type.dtype

    @cached_property
    def bytes_of(self) -> Callable[[int], memoryview | bytes]:
        """A function that returns a row's numbers as bytes, or its string with a final zero."""
        if self.tree[0] == "text":
            rows = self.rows
            return lambda row: rows[row].encode(errors="surrogateescape") + b"\0"
        tree = self.tree
        offsets = None
        if tree[0] == "list":
            offsets = _memory(tree[1])
            tree = tree[2]
        count = 1
        while tree[0] == "regular":
            count = count * tree[2]
            tree = tree[3]
        if tree[0] != "numbers":
            raise Error("only numbers, their arrays and C strings can be read into plain memory")
        numbers = _memory(tree[1])
        data = numbers.cast("B") if len(numbers) else b""
        step = count * numbers.itemsize
        if offsets is None:
            return lambda row: data[row * step : (row + 1) * step]
        return lambda row: data[offsets[row] * step : offsets[row + 1] * step]

    def blank(self) -> Any:
        """Returns what ROOT has in the branch before it reads any entry."""
        return _blank(self.tree)


def flattened(value: Any) -> Iterator[Any]:
    """Yields the innermost items of nested lists."""
    if isinstance(value, list | tuple | memoryview):
        for item in value:
            yield from flattened(item)
    else:
        yield value


def _memory(numbers: object) -> memoryview:
    """Views an array as a memoryview, whose indexing is several times as fast as NumPy's."""
    import numpy as np

    return memoryview(np.asarray(numbers))  # type: ignore[arg-type]


def _is_map(tree: Tree) -> bool:
    return tree[0] == "list" and tree[2][0] == "record" and tree[2][3] in ("map", "unordered_map")


def _values(tree: Tree) -> Any:
    """Returns an object that gives each of the array's values by its index."""
    if tree[0] == "numbers":
        return _memory(tree[1])
    if tree[0] == "text":
        offsets = _memory(tree[1])
        data = _memory(tree[2])
        return Lazy(
            lambda row: Text(data[offsets[row] : offsets[row + 1]], "utf-8", "surrogateescape")
        )
    if tree[0] == "record" or _is_map(tree):
        from skirret._frame.object_views import as_numpy

        return as_numpy(tree)
    make_list = _lists(tree)
    return Lazy(lambda row: InnerList(make_list(row)))


def _lists(tree: Tree) -> Callable[[int], list[Any]]:
    items = _values(tree[-1])
    offsets = _memory(tree[1]) if tree[0] == "list" else range(0, 2**62, tree[2] or 1)
    if isinstance(items, memoryview):
        return lambda row: items[offsets[row] : offsets[row + 1]].tolist()
    return lambda row: [items[idx] for idx in range(offsets[row], offsets[row + 1])]


def _blank(tree: Tree) -> Any:
    match tree[0]:
        case "numbers":
            return {"f": 0.0, "d": 0.0, "?": False}.get(_memory(tree[1]).format, 0)
        case "text":
            return Text()
        case "list":
            return []
        case "regular":
            return [_blank(tree[3])] * tree[2]
    raise Error("a branch of objects has no value before an entry is read; call GetEntry")
