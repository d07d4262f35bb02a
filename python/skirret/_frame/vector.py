"""`std::vector`, as far as scripts use it."""

from __future__ import annotations

import functools
from array import array
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from skirret._common.errors import ArgumentTypeError, require_integer, require_text
from skirret._common.public import Named
from skirret._frame.type_names import CppType

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Items(Named):
    """The methods by which C++ reads a `std::vector`, for any sequence."""

    __slots__ = ()

    def size(self: Any) -> int:
        return len(self)

    def empty(self: Any) -> bool:
        return not len(self)

    def at(self: Any, idx: int) -> Any:
        if not 0 <= idx < len(self):
            raise ArgumentTypeError(f"a vector of {len(self)} items has none at {idx}")
        return self[idx]

    def front(self) -> Any:
        return self.at(0)

    def back(self) -> Any:
        return self.at(self.size() - 1)


class Vector(list[Any], Items):
    # What its items are converted to, if they are numbers or strings.
    _item_type: CppType | None = None
    # What C++ calls its items if they are integers of 64 bits.
    _long = "long long"
    _reserved = 0
    # Whether a branch is filled from it.
    _is_buffer = False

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
    def _of_array(cls, numbers: NDArray[Any]) -> Vector:
        vector = cls(numbers.tolist())
        vector._item_type = CppType.parse(numbers.dtype.name)
        return vector

    def push_back(self, item: Any) -> None:
        self.append(converter(self._item_type)(item))

    emplace_back = push_back

    def pop_back(self) -> None:
        self.back()
        self.pop()

    def assign(self, count: int, item: Any) -> None:
        self.clear()
        self.resize(count, item)

    def resize(self, count: int, *item: Any) -> None:
        """New items are `item`, or else zero or empty."""
        if require_integer(count, "a size") < 0:
            raise ArgumentTypeError(f"a vector cannot have {count} items")
        empty = "" if self._item_type and self._item_type.inside == "text" else 0
        (filler,) = item or [empty]
        del self[count:]
        self.extend([converter(self._item_type)(filler)] * (count - len(self)))

    def reserve(self, count: int) -> None:
        """A list makes room by itself, so this only raises what `capacity` gives."""
        self._reserved = max(self._reserved, require_integer(count, "a capacity"))

    def capacity(self) -> int:
        return max(self._reserved, len(self))

    def data(self) -> list[Any]:
        return self

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        import numpy as np

        own = self._item_type and self._item_type.inside
        own = None if own == "text" else own
        if self._is_buffer:
            return array_of_branch(list(self), own, dtype, copy)
        return np.array(list(self), dtype or own)


def array_of_branch(items: Any, own: str | None, dtype: Any, copy: bool | None) -> NDArray[Any]:
    """A copy of items whose type is `own`. Where PyROOT would share their memory it is read-only,
    since a change would not reach the branch.
    """
    import numpy as np

    numbers = np.array(items, dtype or own)
    numbers.flags.writeable = bool(copy) or own is None or numbers.dtype != own
    return numbers


@functools.cache
def converter(ty: CppType | None) -> Callable[[Any], Any]:
    """Makes an item of a vector from a value. Scripts call it for each item of each event."""
    match ty:
        case None:
            return lambda item: item
        case CppType(inside="text"):
            return lambda item: require_text(item, "an item of a vector of strings")
        case CppType(inside="float64"):
            return float
        case CppType(inside="float32"):
            return lambda item: array("f", (item,))[0]
    lowest, highest = ty.limits
    kind = bool if ty.inside == "bool" else int

    def integer(item: Any) -> float:
        if type(item) is kind and lowest <= item <= highest:
            return item
        is_character = ty.inside.endswith("int8") and isinstance(item, str)
        number = ord(item) if is_character else require_integer(item, "an item")
        return ty.converted(number, "an item")

    return integer
