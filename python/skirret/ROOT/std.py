"""`ROOT.std`, as far as scripts use it to pass lists and limits."""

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
    """`vector("string")` and `vector["string"]` make a list of numbers or strings, or C++'s own."""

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
    """`string()` makes one that can change. With arguments it is C++'s, whose results are `str`."""

    __name__ = "std::string"
    npos = 2**64 - 1

    def __call__(self, *arguments: _Any) -> _Any:
        return _declared.in_cpp("::std::string")(*arguments) if arguments else _String()


string = _StringClass()


class numeric_limits(_Named):
    """`numeric_limits["int"].min()` and its kin."""

    _type: _CppType

    def __class_getitem__(cls, name: str | type) -> type:
        spelled = name if isinstance(name, str) else name.__name__
        if (parsed := _CppType.parse(spelled)) is None or parsed.depth or parsed.inside == "text":
            raise _Error(f"{spelled} is no type of numbers")
        return _Explaining(cls.__name__, (cls,), {"_type": parsed})

    @classmethod
    def lowest(cls) -> float:
        return cls._type.limits[0]

    @classmethod
    def max(cls) -> float:
        return cls._type.limits[1]

    @classmethod
    def min(cls) -> float:
        """As in C++, that of reals is the least above zero."""
        return {"float32": 2.0**-126, "float64": 2.0**-1022}.get(cls._type.inside, cls.lowest())

    @classmethod
    def epsilon(cls) -> float:
        return {"float32": 2.0**-23, "float64": 2.0**-52}.get(cls._type.inside, 0)

    @classmethod
    def infinity(cls) -> float:
        return 0 if cls._type.is_integer else float("inf")

    @classmethod
    def quiet_NaN(cls) -> float:
        return 0 if cls._type.is_integer else float("nan")


__getattr__ = _missing.explain_in(
    "ROOT.std", __all__, lambda name: _declared.in_cpp(f"::std::{name}")
)
