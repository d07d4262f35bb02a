"""Says what C++ makes of each of Python's values: its type, and the ways to pass it on."""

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

# By the letters of `struct`.
_ITEMS = {
    **{"?": "bool", "b": "signed char", "B": "unsigned char", "h": "short", "H": "unsigned short"},
    **{"i": "int", "I": "unsigned", "l": "long", "L": "unsigned long", "q": "long long"},
    **{"Q": "unsigned long long", "f": "float", "d": "double"},
}
_CONTAINER_FORMS = ("{}", f"{DETAIL}any_container({{}})", f"{DETAIL}as_rvec({{}})", "{}.data()")


class Kind(NamedTuple):
    """All of an argument that the generated code depends on."""

    # Reads it from `reader`.
    value: str
    # How it may be passed, the best way first. `{}` is the value.
    forms: tuple[str, ...] = ("{}",)


class Argument(NamedTuple):
    kind: Kind
    # What `messages.py` is to encode.
    content: object


class Memory(NamedTuple):
    """A buffer of numbers, which C++ uses where it is."""

    view: memoryview

    def _encodable(self) -> object:
        start = ctypes.addressof(ctypes.c_char.from_buffer(self.view)) if self.view.nbytes else 0
        return [start, self.view.nbytes // self.view.itemsize]


def read(type_name: str) -> str:
    return f"reader.get<{type_name}>()"


def _as(*type_names: str) -> list[str]:
    return [f"{DETAIL}as<{name}>({{}})" for name in type_names]


def argument_of(value: Any) -> Argument:
    """Our own objects say with a method `_argument` what they are."""
    value = value.GetValue() if isinstance(value, Result) else value
    if type(value) is Vector and value._item_type:
        from skirret._cpp.vectors import handed_over

        value = handed_over(value)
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
            own = _integer_type([value])
            forms = [
                *_as(own),
                f"{DETAIL}any_enumerator({{}})",
                *_as("long", "unsigned long", "double"),
            ]
            return Argument(Kind(read(own), tuple(dict.fromkeys(forms))), int(value))
        case float():
            return Argument(Kind(read("double"), (*_as("double", "float"),)), value)
        case str() | bytes() | os.PathLike():
            lasting = f"{DETAIL}interned({{}})"
            forms = [lasting, f"{lasting}.c_str()", "{}", f"{DETAIL}any_character({{}})"]
            return Argument(Kind(read("std::string"), tuple(forms)), os.fsdecode(value))
        case list() | tuple() | range() | set() | Mapping():
            type_name, content = _container(value)
            forms = [*_CONTAINER_FORMS[: 2 if isinstance(value, Mapping) else None]]
            return Argument(Kind(read(type_name), tuple(forms)), content)
    return _of_ours(value) or _of_memory(value)


def _of_ours(value: object) -> Argument | None:
    from skirret._cpp import interpreter, links, requests, states
    from skirret._frame import RDataFrame

    if issubclass(type(value), states.Linkable):
        item: Any = value
        content = links.links_of(interpreter.current).linked(item)
        made = f"{DETAIL}linked_object<{item.ClassName()}>(reader)"
        return Argument(Kind(made, ("{}", "*{}")), content)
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
    forms = _CONTAINER_FORMS[:2] + _CONTAINER_FORMS[3:] if view.ndim else ("{}[0]", "{}.data()")
    if view.readonly or not view.c_contiguous:
        copy = memoryview(bytearray(view.tobytes())).cast(view.format[-1])  # type: ignore[call-overload]
        return Argument(Kind(f"{DETAIL}constant_view_of<{item}>(reader)", forms), Memory(copy))
    return Argument(Kind(f"{DETAIL}view_of<{item}>(reader)", forms), Memory(view))


def _integer_type(numbers: Sequence[int]) -> str:
    low, high = min(numbers), max(numbers)
    return "int" if -(2**31) <= low <= high < 2**31 else "long" if high < 2**63 else "unsigned long"


def _container(value: Any) -> tuple[str, object]:
    """The type of a list or a dict, and its content."""
    if isinstance(value, Mapping):
        (key, keys), (item, items) = _items(value), _items(value.values())
        pair = f"std::pair<{key}, {item}>" if value else key
        return f"std::vector<{pair}>", [*zip(keys, items, strict=True)]
    item, items = _items(value)
    return f"std::vector<{item}>", array("d", items) if item == "double" else items


def _items(given: Iterable[Any]) -> tuple[str, list[Any]]:
    """The one type that holds all of some values, and their contents."""
    values = [each.tolist() if type(each).__module__ == "numpy" else each for each in given]

    def are(*classes: Any) -> bool:
        return all(isinstance(each, classes) for each in values)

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
        item, flat = _items(each for inner in values for each in inner)
        rest = iter(flat)
        return f"std::vector<{item}>", [[next(rest) for _ in inner] for inner in values]
    if len(types := {getattr(each, "_type_name", None) for each in values}) == 1 and all(types):
        return str(types.pop()), [Address(each._checked_address()) for each in values]
    raise ArgumentTypeError("C++ takes a list only if its items are all of one type")
