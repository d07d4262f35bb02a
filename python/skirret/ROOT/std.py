"""`ROOT.std`: vectors, strings and limits in Python, and the rest of `std` from C++."""

import re as _re
from collections.abc import Callable as _Callable
from functools import partial as _partial
from typing import Any as _Any

from skirret._common.errors import Error as _Error
from skirret._common.public import Explaining as _Explaining
from skirret._common.public import Named as _Named
from skirret._frame.string import String as _String
from skirret._frame.type_names import CppType as _CppType
from skirret._frame.vector import Vector as _Vector
from skirret.ROOT import _declared, _missing

__all__ = ["numeric_limits", "string", "vector"]


class _VectorTemplate:
    """`std.vector`, used as `vector("int")` or `vector["int"]`.

    A vector of numbers or strings is a Python list, which needs no compiler. Any other is C++'s.
    """

    def __call__(self, item_type: _Any) -> _Callable[..., _Any]:
        name = (
            item_type
            if isinstance(item_type, str)
            else getattr(item_type, "_name", None) or item_type.__name__
        )
        if (parsed := _CppType.parse(name)) is None or parsed.depth > 0:
            return _declared.in_cpp("::std::vector")[item_type]  # type: ignore[no-any-return]
        is_long_long = _re.search("long long|Long64", name)
        return _partial(_Vector._of_type, parsed, long="long long" if is_long_long else "long")

    __getitem__ = __call__


vector = _VectorTemplate()


class _StringClass:
    """`std.string`. Without arguments it makes a mutable string, and with any a `str`, by C++."""

    __name__ = "std::string"
    npos = 2**64 - 1

    def __call__(self, *arguments: _Any) -> _Any:
        return _declared.in_cpp("::std::string")(*arguments) if arguments else _String()


string = _StringClass()


class numeric_limits(_Named):
    """The limits of a C++ number type, which is given in square brackets.

    >>> ROOT.std.numeric_limits["short"].max()
    32767
    """

    _type: _CppType

    def __class_getitem__(cls, name: str | type) -> type:
        spelled = name if isinstance(name, str) else name.__name__
        if (parsed := _CppType.parse(spelled)) is None or parsed.depth or parsed.inside == "text":
            raise _Error(f"{spelled} is no type of numbers")
        return _Explaining(cls.__name__, (cls,), {"_type": parsed})

    @classmethod
    def lowest(cls) -> float:
        """Returns the most negative finite value, which is 0 for an unsigned type."""
        return cls._type.limits[0]

    @classmethod
    def max(cls) -> float:
        """Returns the largest finite value."""
        return cls._type.limits[1]

    @classmethod
    def min(cls) -> float:
        """Returns the lowest integer or, as in C++, the smallest positive normal float."""
        return {"float32": 2.0**-126, "float64": 2.0**-1022}.get(cls._type.inside, cls.lowest())

    @classmethod
    def epsilon(cls) -> float:
        """Returns the gap between 1 and the next float, or 0 for an integer type."""
        return {"float32": 2.0**-23, "float64": 2.0**-52}.get(cls._type.inside, 0)

    @classmethod
    def infinity(cls) -> float:
        """Returns positive infinity, or 0 for an integer type."""
        return 0 if cls._type.is_integer else float("inf")

    @classmethod
    def quiet_NaN(cls) -> float:
        """Returns NaN, or 0 for an integer type."""
        return 0 if cls._type.is_integer else float("nan")


__getattr__ = _missing.explain_in(
    "ROOT.std", __all__, lambda name: _declared.in_cpp(f"::std::{name}")
)
