"""`std::vector`, as far as scripts use it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from skirret._errors import ArgumentTypeError, require_integer, require_text
from skirret._frame.type_names import CppType
from skirret._public import Named

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Vector(list[Any], Named):
    # What its items are converted to, if they are numbers or strings.
    _item_type: CppType | None = None
    # What C++ calls its items if they are integers of 64 bits.
    _long = "long long"

    @classmethod
    def _public_name(cls) -> str:
        return "std::vector"

    @classmethod
    def _of_type(
        cls, item_type: CppType, items: Any = (), *value: object, long: str = "long"
    ) -> Vector:
        """From some items, or from their number and perhaps their value."""
        vector = cls()
        vector._item_type, vector._long = item_type, long
        if isinstance(items, int):
            empty = "" if item_type.inside == "text" else 0
            items = [*value, empty][:1] * items
        for item in items:
            vector.push_back(item)
        return vector

    @classmethod
    def _of_array(cls, array: NDArray[Any]) -> Vector:
        vector = cls(array.tolist())
        vector._item_type = CppType.parse(array.dtype.name)
        return vector

    def push_back(self, item: Any) -> None:
        match self._item_type:
            case None:
                self.append(item)
            case CppType(inside="text"):
                self.append(require_text(item, "an item of a vector of strings"))
            case ty:
                number = require_integer(item, "an item") if ty.is_integer else float(item)
                self.append(ty.converted(number, "an item"))

    def size(self) -> int:
        return len(self)

    def empty(self) -> bool:
        return not self

    def data(self) -> list[Any]:
        return self

    def at(self, idx: int) -> Any:
        if not 0 <= idx < len(self):
            raise ArgumentTypeError(f"a vector of {len(self)} items has none at {idx}")
        return self[idx]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        import numpy as np

        own = self._item_type and self._item_type.inside
        return np.array(list(self), dtype or (None if own == "text" else own))
