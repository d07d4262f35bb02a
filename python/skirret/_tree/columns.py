"""One column for a batch of entries. A value becomes a Python object only when it is asked for."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple, NoReturn

from skirret._common.errors import Error
from skirret._frame.vector import Items

# Nested tuples, each of which starts with the name of its kind.
Tree = tuple[Any, ...]


class ValueType(NamedTuple):
    # How many levels of lists it has.
    depth: int
    # What is inside them: the name of a number, "text" or "record".
    inside: str

    @property
    def dtype(self) -> str | None:
        return None if self.inside in ("text", "record") else self.inside


class Text(str):
    """A `std::string`, a `TString` or a C string."""

    __slots__ = ()

    def size(self) -> int:
        return len(self.encode(errors="surrogateescape"))

    def empty(self) -> bool:
        return not self

    def c_str(self) -> str:
        return str(self)

    length = Length = size
    data = Data = as_string = c_str


class Inner(tuple[Any, ...], Items):
    """A list inside another list. It cannot be changed."""

    __slots__ = ()

    @classmethod
    def _public_name(cls) -> str:
        return "inner vector of a branch"

    def __setitem__(self, idx: int, value: object) -> NoReturn:
        raise Error("an inner list of a branch cannot be changed; use SetBranchAddress")


class Lazy(dict[int, Any]):
    """Makes the value of a row when it is first wanted."""

    __slots__ = ("_make",)

    def __init__(self, make: Callable[[int], Any]) -> None:
        self._make = make

    def __missing__(self, row: int) -> Any:
        value = self[row] = self._make(row)
        return value


class Column:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.is_list = tree[0] in ("list", "regular") and not _is_map(tree)
        # The value of each row. A list is a plain one, which a script may change.
        self.rows: Any = Lazy(self.items_of) if self.is_list else _values(tree)

    @cached_property
    def items_of(self) -> Callable[[int], list[Any]]:
        """Makes the list of a row anew."""
        return _lists(self.tree)

    @cached_property
    def value_type(self) -> ValueType:
        import numpy as np

        depth, tree = 0, self.tree
        while tree[0] in ("list", "regular"):
            depth, tree = depth + 1, tree[-1]
        if tree[0] == "numbers":
            return ValueType(depth, np.asarray(tree[1]).dtype.name)
        return ValueType(depth, "text" if tree[0] == "text" else "record")

    @property
    def dtype(self) -> str | None:
        """None unless it holds numbers."""
        return self.value_type.dtype

    @cached_property
    def bytes_of(self) -> Callable[[int], memoryview | bytes]:
        """Gives a row's numbers as they lie in memory, or its string with a zero at the end."""
        if self.tree[0] == "text":
            rows = self.rows
            return lambda row: rows[row].encode(errors="surrogateescape") + b"\0"
        tree, offsets = self.tree, None
        if tree[0] == "list":
            offsets, tree = _memory(tree[1]), tree[2]
        count = 1
        while tree[0] == "regular":
            count, tree = count * tree[2], tree[3]
        if tree[0] != "numbers":
            raise Error("only numbers, their arrays and C strings can be read into plain memory")
        numbers = _memory(tree[1])
        data, step = numbers.cast("B") if len(numbers) else b"", count * numbers.itemsize
        if offsets is None:
            return lambda row: data[row * step : (row + 1) * step]
        return lambda row: data[offsets[row] * step : offsets[row + 1] * step]

    def blank(self) -> Any:
        """What ROOT has in the branch before it reads any entry."""
        return _blank(self.tree)


def flattened(value: Any) -> Iterator[Any]:
    """The items of any lists in lists."""
    if isinstance(value, list | tuple | memoryview):
        for item in value:
            yield from flattened(item)
    else:
        yield value


def _memory(numbers: object) -> memoryview:
    """Indexing it makes a Python number several times as fast as indexing NumPy's array."""
    import numpy as np

    return memoryview(np.asarray(numbers))  # type: ignore[arg-type]


def _is_map(tree: Tree) -> bool:
    return tree[0] == "list" and tree[2][0] == "record" and tree[2][3] in ("map", "unordered_map")


def _values(tree: Tree) -> Any:
    """Something that gives each of the tree's values by its position."""
    if tree[0] == "numbers":
        return _memory(tree[1])
    if tree[0] == "text":
        offsets, data = _memory(tree[1]), _memory(tree[2])
        return Lazy(
            lambda row: Text(data[offsets[row] : offsets[row + 1]], "utf-8", "surrogateescape")
        )
    if tree[0] == "record" or _is_map(tree):
        from skirret._frame.object_views import as_numpy

        return as_numpy(tree)
    make_list = _lists(tree)
    return Lazy(lambda row: Inner(make_list(row)))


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
