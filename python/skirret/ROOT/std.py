"""`ROOT.std`, as far as scripts use it to pass lists."""

from collections.abc import Callable as _Callable
from functools import partial as _partial

from skirret._frame.type_names import CppType as _CppType
from skirret._frame.vector import Vector as _Vector
from skirret.ROOT import _missing

__all__ = ["vector"]


class _VectorTemplate:
    """`vector("string")` and `vector["string"]` make a list of such items."""

    def __call__(self, item_type: str | type) -> _Callable[..., _Vector]:
        parsed = _CppType.parse(item_type if isinstance(item_type, str) else item_type.__name__)
        return _partial(_Vector._of_type, parsed if parsed and parsed.depth == 0 else None)

    __getitem__ = __call__


vector = _VectorTemplate()

__getattr__ = _missing.explain_in("ROOT.std", __all__)
