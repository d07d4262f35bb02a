"""Writes Python values as C++ literals."""

import math
from collections.abc import Iterable
from numbers import Integral, Real

from skirret._common.errors import ArgumentTypeError, require_text


def spelled(value: object, type_name: str | None = None) -> str:
    """Returns C++ for a number, a string or a list of them, converted to `type_name` if given."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        literal = _single(value)
        return literal if type_name is None else f"static_cast<{type_name}>({literal})"
    items = list(value)
    list_type = type_name or f"RVec<{_item_type(items)}>"
    return f"{list_type}{{{','.join(map(_single, items))}}}"


def _item_type(items: list[object]) -> str:
    if items and all(isinstance(item, str) for item in items):
        return "std::string"
    return "int" if items and all(isinstance(item, Integral) for item in items) else "double"


def _single(value: object) -> str:
    value = value.item() if hasattr(value, "item") else value
    if isinstance(value, str):
        return '"' + require_text(value, "a string").replace("\\", "\\\\").replace('"', '\\"') + '"'
    if isinstance(value, Integral):
        return str(value).lower()
    if not isinstance(value, Real):
        raise ArgumentTypeError(f"{value!r} is no number, string or list of those")
    if math.isnan(value):
        return "double(NAN)"
    return repr(float(value)).replace("inf", "HUGE_VAL")
