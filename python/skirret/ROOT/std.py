"""`ROOT.std`, as far as scripts use it to pass lists."""

from skirret._frame.vector import Vector as _Vector
from skirret.ROOT import _missing

__all__ = ["vector"]


class _VectorTemplate:
    """`vector("string")` and `vector["string"]` are a list, whatever the type of the items."""

    def __call__(self, item_type: object) -> type[_Vector]:
        return _Vector

    __getitem__ = __call__


vector = _VectorTemplate()

__getattr__ = _missing.explain_in("ROOT.std", __all__)
