"""The objects that a new branch can hold: strings, ROOT's vectors, and `std::vector`s."""

from __future__ import annotations

import re
from array import array
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, chain, islice
from typing import Any, NamedTuple

from skirret import _core
from skirret._frame.type_names import CppType
from skirret._tree.columns import Tree
from skirret._tree.leaf_lists import TYPE_CODES

_VECTOR = re.compile(r"(?:std::)?vector<(.+)>")
_RVEC = re.compile(r"ROOT::(?:VecOps::)?RVec<(.+)>")
_STRING = re.compile(r"(std::)?(__cxx11::|__1::)?(string|basic_string<char.*>)")
_NAMES = {
    **{"bool": "bool", "float32": "float", "float64": "double", "text": "string"},
    **{"int8": "char", "int16": "short", "int32": "int", "int64": "long"},
    **{f"uint{bits}": f"unsigned {name}" for bits, name in ((8, "char"), (16, "short"))},
    **{"uint32": "unsigned int", "uint64": "unsigned long"},
}
# How many numbers a list of vectors is first expected to have.
_USUAL_CAPACITY = 512
_SETTERS = {"TLorentzVector": "SetXYZT", "TVector3": "SetXYZ", "TVector2": "Set"}


class ObjectType(NamedTuple):
    """The type of an object in a branch: a string or one of ROOT's vectors, or lists of values."""

    # The number of nested `std::vector`s.
    depth: int
    # The innermost type: NumPy's name of a number, "text", or the class of one of ROOT's vectors.
    inside: str
    # ROOT's name for the innermost type.
    inner_name: str
    # ROOT's name for the lists. Only lists of numbers may be `RVec`s.
    list_name: str = "vector"

    @classmethod
    def of_vector(cls, items: CppType, long: str) -> ObjectType:
        name = _NAMES[items.inside]
        if long == "long long":
            name = {"int64": "Long64_t", "uint64": "ULong64_t"}.get(items.inside, name)
        return cls(1, items.inside, name)

    @classmethod
    def named(cls, name: str) -> ObjectType | None:
        """Parses the name of a C++ type. None if no new branch can have that type."""
        name = name.strip().removeprefix("::")
        if listed := _VECTOR.fullmatch(name):
            inner = _first_argument(listed[1])
            if (items := CppType.parse(inner)) and not items.depth and "TString" not in inner:
                is_long_long = re.search("long long|Long64", inner)
                return cls.of_vector(items, "long long" if is_long_long else "long")
            ty = cls.named(inner)
            return ty and ty._replace(depth=ty.depth + 1)
        if listed := _RVEC.fullmatch(name):
            ty = cls.named(f"vector<{listed[1]}>")
            is_plain = ty and ty.depth == 1 and ty.inside in TYPE_CODES
            return ty._replace(list_name="ROOT::VecOps::RVec") if ty and is_plain else None
        if _STRING.fullmatch(name):
            return cls(0, "text", "string")
        vector = _core.Type.of_vector(name.replace(" >", ">"))
        return (
            cls(0, vector.class_name, vector.class_name) if vector and vector.class_name else None
        )

    @property
    def class_name(self) -> str:
        name = f"{self.list_name}<" * self.depth + self.inner_name + ">" * self.depth
        return re.sub(r">(?=>)", "> ", name)

    @property
    def _record(self) -> _core.Type | None:
        return None if self.inside in _NAMES else _core.Type.of_vector(self.inside)

    def plain(self, value: Any) -> Any:
        """Copies a value into Python's own lists, numbers and strings."""
        if self.depth == 1 and self.inside in TYPE_CODES and not self.inside.endswith("int8"):
            return [*value]
        if self.inside not in _NAMES and hasattr(type(value), "_checked_address"):
            return _fetched(value, self.depth, _getters(self.inside))
        if self.depth:
            return [*map(self._replace(depth=self.depth - 1).plain, value)]
        if self.inside not in _NAMES:
            return [getattr(value, name)() for name in _getters(self.inside)]
        if self.inside == "text":
            return str(value)
        if isinstance(value, str):
            return int.from_bytes([ord(value)], "big", signed=self.inside == "int8")
        return value

    def tree(self, values: list[Any]) -> Tree:
        """Converts some `plain` values to the core's form of an array."""
        if self.depth:
            items = self._replace(depth=self.depth - 1).tree([*chain.from_iterable(values)])
            return ("list", offsets_of(values), items)
        if record := self._record:
            columns = zip(*values, strict=True) if values else ([] for _ in _coordinates(record))
            return _records(record, len(values), iter(columns))
        if self.inside == "text":
            return texts([text.encode(errors="surrogateescape") for text in values])
        return numbers(self.inside, values)

    def assign(self, target: Any, value: Any) -> None:
        """Sets an object in C++ to the value that was read."""
        from skirret._cpp.calls import evaluate

        if not self._record:
            converted = f"skirret::detail::converted<{target._type_name}>($1)"
            evaluate(f"void($0 = {converted})", target, self.plain(value))
        elif self.depth:
            target.resize(len(value))
            for idx, item in enumerate(value):
                self._replace(depth=self.depth - 1).assign(target[idx], item)
        else:
            getattr(target, _SETTERS.get(self.inside, "SetCoordinates"))(*self.plain(value))


def offsets_of(lists: list[Any], item_size: int = 1) -> bytes:
    """Returns the offsets of lists as 64-bit integers. `item_size` is for lists of raw bytes."""
    sizes = map(len, lists) if item_size == 1 else (len(data) // item_size for data in lists)
    return array("q", accumulate(sizes, initial=0)).tobytes()


def texts(encoded: list[bytes]) -> Tree:
    """Returns encoded strings in the core's form of an array."""
    return ("text", offsets_of(encoded), b"".join(encoded))


def numbers(dtype: str, values: Any) -> Tree:
    """Returns numbers in the core's form of an array."""
    if dtype == "bool":
        return ("numbers", dtype, bytes(map(bool, values)))
    return ("numbers", dtype, array(TYPE_CODES[dtype], values).tobytes())


def _first_argument(arguments: str) -> str:
    """Returns the first of a template's arguments, which leaves out a vector's allocator."""
    depths = accumulate((char == "<") - (char == ">") for char in arguments)
    commas = (idx for idx, depth in enumerate(depths) if not depth and arguments[idx] == ",")
    return arguments[: next(commas, None)].strip()


@cache
def _getters(class_name: str) -> tuple[str, ...]:
    """Names the getters of the coordinates of one of ROOT's vectors: `X` for the member `fX`."""
    record = _core.Type.of_vector(class_name)
    assert record is not None
    return tuple(name[1:] for name in _coordinates(record))


def _fetched(value: Any, depth: int, getters: tuple[str, ...]) -> Any:
    """Reads the coordinates of ROOT's vectors from C++, in lists of any depth, with one call."""
    from skirret._cpp.calls import evaluate

    def nested(numbers: Iterator[float], depth: int) -> list[Any]:
        if not depth:
            return [*islice(numbers, len(getters))]
        return [nested(numbers, depth - 1) for _ in range(int(next(numbers)))]

    pattern = _fetching(depth, getters)
    capacity = _USUAL_CAPACITY if depth else len(getters)
    while True:
        out = array("d", bytes(8 * capacity))
        if (needed := evaluate(pattern, value, out, capacity, only_reads=True)) <= capacity:
            return nested(iter(out), depth)
        capacity = needed


@cache
def _fetching(depth: int, getters: tuple[str, ...]) -> str:
    """Returns C++ that writes each list's size and then its items, and counts all the numbers."""
    code = "".join(f"put(level0.{name}()); " for name in getters)
    for level in range(1, depth + 1):
        code = f"put(level{level}.size()); for (auto& level{level - 1} : level{level}) {{ {code}}} "
    return (
        f"[](const auto& level{depth}, double* out, long room) {{ long count = 0; "
        "auto put = [&](double number) { if (count++ < room) out[count - 1] = number; }; "
        f"{code}return count; }}($0, $1, $2)"
    )


def _coordinates(record: _core.Type) -> list[str]:
    return [
        coordinate
        for name, ty in record.members
        for coordinate in (_coordinates(ty) if ty.members else [name])
    ]


def _records(record: _core.Type, length: int, columns: Any) -> Tree:
    members = [
        (name, _records(ty, length, columns) if ty.members else numbers(ty.inside, next(columns)))
        for name, ty in record.members
    ]
    return ("record", length, members, record.class_name)
