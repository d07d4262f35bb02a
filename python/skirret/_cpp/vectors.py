"""Shares a `std.vector` with C++. It is a Python list until C++ is first passed it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from skirret._cpp.calls import evaluate
from skirret._cpp.classes import NUMBERS
from skirret._frame.vector import Vector

if TYPE_CHECKING:
    from skirret._cpp.arguments import Argument
    from skirret._cpp.proxies import Object

_READING = "__add__ __contains__ __eq__ __mul__ __ne__ __repr__ __reversed__ copy count index"
_WRITING = "__delitem__ __iadd__ __imul__ clear extend insert pop remove reverse sort"


def shared(vector: Vector) -> SharedVector:
    """Moves a vector's items into C++, and turns it in place into a `SharedVector`."""
    assert vector._item_type
    item = NUMBERS[vector._item_type.inside].replace("long long", vector._long)
    cpp_vector = evaluate(f"skirret::detail::converted<std::vector<{item}>>($0)", [*vector])
    vector.clear()
    vector.__class__ = SharedVector
    vars(vector)["_object"] = cpp_vector
    assert isinstance(vector, SharedVector)
    return vector


class SharedVector(Vector):
    """A `std.vector` whose items live in C++, so that each side sees the other's changes."""

    _object: Object

    def _argument(self) -> Argument:
        return self._object._argument()

    def _plain(self, item: Any) -> Any:
        """Converts an item from C++, where 8-bit integers arrive as characters."""
        ty = self._item_type
        if ty is None or not ty.inside.endswith("int8"):
            return item
        return int.from_bytes([ord(item)], "big", signed=ty.inside == "int8")

    def _replace(self, items: list[Any]) -> None:
        converted = f"skirret::detail::converted<{self._object._type_name}>($1)"
        evaluate(f"void($0 = {converted})", self._object, items)

    def __len__(self) -> int:
        return len(self._object)

    def __iter__(self) -> Iterator[Any]:
        return map(self._plain, self._object)

    def __getitem__(self, key: Any) -> Any:
        return [*self][key] if isinstance(key, slice) else self._plain(self._object[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(key, slice):
            (items := [*self])[key] = value
            return self._replace(items)
        self._object[key] = value

    def append(self, item: Any) -> None:
        evaluate("$0.push_back($*)", self._object, item)

    def __reduce_ex__(self, _: object) -> tuple[Any, ...]:
        """Pickles and copies it as a plain `Vector`."""
        return Vector, ([*self],), {"_item_type": self._item_type, "_long": self._long}


def _on_a_copy(name: str, writes: bool) -> Callable[..., Any]:
    """Returns a method that runs `list`'s on a copy, and stores that back if it `writes`."""

    def method(self: SharedVector, *arguments: Any, **keywords: Any) -> Any:
        plain = (
            [*argument] if isinstance(argument, SharedVector) else argument
            for argument in arguments
        )
        result = getattr(items := [*self], name)(*plain, **keywords)
        if writes:
            self._replace(items)
        return self if result is items else result

    return method


for _name in f"{_READING} {_WRITING}".split():
    setattr(SharedVector, _name, _on_a_copy(_name, _name in _WRITING.split()))
