"""Python's values as C++ text."""

import math
from collections.abc import Iterable
from numbers import Integral, Real

from skirret._common.errors import ArgumentTypeError, require_text


def spelled(value: object, type_name: str | None = None) -> str:
    """Without a type, that of a list is `double` unless it holds only integers or only strings."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return (
            _single(value) if type_name is None else f"static_cast<{type_name}>({_single(value)})"
        )
    items = list(value)
    kinds = {"std::string": str, "int": Integral}
    fitting = (
        name
        for name, kind in kinds.items()
        if items and all(isinstance(each, kind) for each in items)
    )
    return (
        type_name or f"RVec<{next(fitting, 'double')}>"
    ) + f"{{{','.join(map(_single, items))}}}"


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
