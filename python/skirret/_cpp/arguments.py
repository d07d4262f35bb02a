"""Maps Python values to C++ arguments: the type of each, and the ways in which it may be passed."""

from __future__ import annotations

import ctypes
import os
from array import array
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

from skirret._common.errors import ArgumentTypeError
from skirret._cpp.messages import Address
from skirret._cpp.names import DETAIL
from skirret._frame.result import Result
from skirret._frame.vector import Vector

# The C++ type for each format character of `struct`.
_ITEMS = {
    **{"?": "bool", "b": "signed char", "B": "unsigned char", "h": "short", "H": "unsigned short"},
    **{"i": "int", "I": "unsigned", "l": "long", "L": "unsigned long", "q": "long long"},
    **{"Q": "unsigned long long", "f": "float", "d": "double"},
}
_CONTAINER_FORMS = ("{}", f"{DETAIL}any_container({{}})", f"{DETAIL}as_rvec({{}})", "{}.data()")


class Kind(NamedTuple):
    """The part of an argument that a thunk's code depends on: its type, but not its value."""

    # The C++ expression that decodes the value from `reader`.
    value: str
    # Templates for passing the value, best first, in which `{}` stands for it.
    forms: tuple[str, ...] = ("{}",)


class Argument(NamedTuple):
    """A Python value that is ready to be passed to C++."""

    kind: Kind
    # The value, in a form that `messages.encoded` takes.
    content: object


class Memory(NamedTuple):
    """A Python buffer of numbers, which C++ uses in place."""

    view: memoryview

    def _encodable(self) -> object:
        start = ctypes.addressof(ctypes.c_char.from_buffer(self.view)) if self.view.nbytes else 0
        return [start, self.view.nbytes // self.view.itemsize]


def read(type_name: str) -> str:
    """Returns the C++ expression that decodes a value of this type from a message."""
    return f"reader.get<{type_name}>()"


def _as(*type_names: str) -> list[str]:
    return [f"{DETAIL}as<{name}>({{}})" for name in type_names]


def argument_of(value: Any) -> Argument:
    """Converts a Python value for C++. Proxies convert themselves, with a method `_argument`."""
    value = value.GetValue() if isinstance(value, Result) else value
    if type(value) is Vector and value._item_type:
        from skirret._cpp.vectors import shared

        value = shared(value)
    if hasattr(type(value), "_argument"):
        return value._argument()  # type: ignore[no-any-return]
    if type(value).__module__ == "numpy" and value.ndim == 0:
        value = value.item()
    match value:
        case None:
            return Argument(Kind("(reader.skip_none(), nullptr)"), None)
        case bool():
            return Argument(Kind(read("bool")), value)
        case int():
            integer_type = _integer_type([value])
            forms = [
                *_as(integer_type),
                f"{DETAIL}any_enumerator({{}})",
                *_as("long", "unsigned long", "double"),
            ]
            return Argument(Kind(read(integer_type), tuple(dict.fromkeys(forms))), int(value))
        case float():
            return Argument(Kind(read("double"), (*_as("double", "float"),)), value)
        case str() | bytes() | os.PathLike():
            interned = f"{DETAIL}interned({{}})"
            forms = [interned, f"{interned}.c_str()", "{}", f"{DETAIL}any_character({{}})"]
            return Argument(Kind(read("std::string"), tuple(forms)), os.fsdecode(value))
        case list() | tuple() | range() | set() | Mapping():
            type_name, content = _container(value)
            forms = [*_CONTAINER_FORMS[: 2 if isinstance(value, Mapping) else None]]
            return Argument(Kind(read(type_name), tuple(forms)), content)
    return _of_skirret_object(value) or _of_memory(value)


def _of_skirret_object(value: object) -> Argument | None:
    """Converts a linkable object or a frame. None for any other value."""
    from skirret._cpp import interpreter, links, requests, states
    from skirret._frame import RDataFrame

    if issubclass(type(value), states.Linkable):
        item: Any = value
        content = links.links_of(interpreter.current).linked(item)
        expression = f"{DETAIL}linked_object<{item.ClassName()}>(reader)"
        return Argument(Kind(expression, ("{}", "*{}")), content)
    if isinstance(value, RDataFrame):
        return Argument(Kind(read("ROOT::RDF::RNode")), requests.handle_of(value))
    return None


def _of_memory(value: Any) -> Argument:
    try:
        view = memoryview(value)
        item = _ITEMS[view.format.lstrip("@=<")]
    except (TypeError, ValueError, KeyError):
        of_numbers = f" of {value.dtype}" if hasattr(value, "dtype") else ""
        raise ArgumentTypeError(f"C++ cannot take a {type(value).__name__}{of_numbers}") from None
    # A number of `ctypes` stands for a reference or a pointer.
    # A scalar of `ctypes` has no dimensions, and is passed by reference or by pointer.
    forms = _CONTAINER_FORMS[:2] + _CONTAINER_FORMS[3:] if view.ndim else ("{}[0]", "{}.data()")
    if view.readonly or not view.c_contiguous:
        copy = memoryview(bytearray(view.tobytes())).cast(view.format[-1])  # type: ignore[call-overload]
        return Argument(Kind(f"{DETAIL}constant_view_of<{item}>(reader)", forms), Memory(copy))
    return Argument(Kind(f"{DETAIL}view_of<{item}>(reader)", forms), Memory(view))


def _integer_type(numbers: Sequence[int]) -> str:
    low = min(numbers)
    high = max(numbers)
    return "int" if -(2**31) <= low <= high < 2**31 else "long" if high < 2**63 else "unsigned long"


def _container(value: Any) -> tuple[str, object]:
    """Returns the C++ type of a list or a dict, and its encodable content."""
    if isinstance(value, Mapping):
        key, keys = _items(value)
        item, items = _items(value.values())
        pair = f"std::pair<{key}, {item}>" if value else key
        return f"std::vector<{pair}>", [*zip(keys, items, strict=True)]
    item, items = _items(value)
    return f"std::vector<{item}>", array("d", items) if item == "double" else items


def _items(elements: Iterable[Any]) -> tuple[str, list[Any]]:
    """Returns the one C++ type that holds all of `elements`, and their encodable contents."""
    values = [
        element.tolist() if type(element).__module__ == "numpy" else element for element in elements
    ]

    def are(*classes: Any) -> bool:
        return all(isinstance(value, classes) for value in values)

    if not values:
        return "std::nullptr_t", []
    if are(bool):
        return "bool", values
    if are(Integral):
        return _integer_type(values), [*map(int, values)]
    if are(Real):
        return "double", [*map(float, values)]
    if are(str):
        return "std::string", values
    if are(list, tuple):
        item, flat = _items(element for inner in values for element in inner)
        rest = iter(flat)
        return f"std::vector<{item}>", [[next(rest) for _ in inner] for inner in values]
    if len(types := {getattr(value, "_type_name", None) for value in values}) == 1 and all(types):
        return str(types.pop()), [Address(value._checked_address()) for value in values]
    raise ArgumentTypeError("C++ takes a list only if its items are all of one type")
