"""`ROOT.std`, as far as scripts use it to pass lists and limits."""

from collections.abc import Callable as _Callable
from functools import partial as _partial

from skirret._errors import Error as _Error
from skirret._frame.type_names import CppType as _CppType
from skirret._frame.vector import Vector as _Vector
from skirret._public import Explaining as _Explaining
from skirret._public import Named as _Named
from skirret.ROOT import _missing

__all__ = ["numeric_limits", "vector"]


class _VectorTemplate:
    """`vector("string")` and `vector["string"]` make a list of such items."""

    def __call__(self, item_type: str | type) -> _Callable[..., _Vector]:
        parsed = _CppType.parse(item_type if isinstance(item_type, str) else item_type.__name__)
        return _partial(_Vector._of_type, parsed if parsed and parsed.depth == 0 else None)

    __getitem__ = __call__


vector = _VectorTemplate()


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


__getattr__ = _missing.explain_in("ROOT.std", __all__)
