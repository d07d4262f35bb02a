"""A stand-in for `std::vector`, as far as scripts use it."""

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
    """A mixin that gives any sequence the read-only methods of `std::vector`."""

    __slots__ = ()

    def size(self: Any) -> int:
        """Returns the number of items, as `len` does."""
        return len(self)

    def empty(self: Any) -> bool:
        """Returns whether there are no items."""
        return not len(self)

    def at(self: Any, idx: int) -> Any:
        """Returns the item at `idx`. Unlike in Python, a negative index is an error."""
        if not 0 <= idx < len(self):
            raise ArgumentTypeError(f"a vector of {len(self)} items has none at {idx}")
        return self[idx]

    def front(self) -> Any:
        """Returns the first item. An empty vector is an error."""
        return self.at(0)

    def back(self) -> Any:
        """Returns the last item. An empty vector is an error."""
        return self.at(self.size() - 1)


class Vector(list[Any], Items):
    """A `list` that also has the methods of `std::vector`, which ROOT returns in its place.

    >>> values = ROOT.std.vector["int"]()
    >>> values.push_back(3)
    >>> values.resize(3)
    >>> values, values.size()
    ([3, 0, 0], 3)
    """

    # The type to which new items are converted, if they are numbers or strings.
    _item_type: CppType | None = None
    # The C++ name of the items' type, if they are 64-bit integers.
    _long = "long long"
    _reserved = 0
    # Whether a TTree's branch is filled from this vector.
    _is_buffer = False

    @classmethod
    def _public_name(cls) -> str:
        return "std::vector"

    @classmethod
    def _of_type(
        cls, item_type: CppType, items: Any = (), *value: object, long: str = "long"
    ) -> Vector:
        """Builds a vector as C++ does: from some items, or from a count and an optional value."""
        vector = cls()
        vector._item_type = item_type
        vector._long = long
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
        """Appends an item, converted to the vector's type."""
        self.append(converter(self._item_type)(item))

    emplace_back = push_back

    def pop_back(self) -> None:
        """Removes the last item. An empty vector is an error."""
        self.back()
        self.pop()

    def assign(self, count: int, item: Any) -> None:
        """Replaces the contents with `count` copies of `item`."""
        self.clear()
        self.resize(count, item)

    def resize(self, count: int, *item: Any) -> None:
        """Truncates or pads to `count` items. New items are `item`, or else zero or empty."""
        if require_integer(count, "a size") < 0:
            raise ArgumentTypeError(f"a vector cannot have {count} items")
        empty = "" if self._item_type and self._item_type.inside == "text" else 0
        (filler,) = item or [empty]
        del self[count:]
        self.extend([converter(self._item_type)(filler)] * (count - len(self)))

    def reserve(self, count: int) -> None:
        """Raises what `capacity` returns. It allocates nothing, since a list grows by itself."""
        self._reserved = max(self._reserved, require_integer(count, "a capacity"))

    def capacity(self) -> int:
        """Returns the size, or what was reserved if that is more."""
        return max(self._reserved, len(self))

    def data(self) -> list[Any]:
        """Returns the vector itself, in place of C++'s pointer."""
        return self

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        import numpy as np

        item_dtype = self._item_type and self._item_type.inside
        item_dtype = None if item_dtype == "text" else item_dtype
        if self._is_buffer:
            return array_of_branch(list(self), item_dtype, dtype, copy)
        return np.array(list(self), dtype or item_dtype)


def array_of_branch(
    items: Any, item_dtype: str | None, dtype: Any, copy: bool | None
) -> NDArray[Any]:
    """Copies a branch's items to an array, which is read-only where PyROOT would share memory.

    A change to the copy would not reach the branch, so it must not pass silently.
    """
    import numpy as np

    numbers = np.array(items, dtype or item_dtype)
    numbers.flags.writeable = bool(copy) or item_dtype is None or numbers.dtype != item_dtype
    return numbers


@functools.cache
def converter(ty: CppType | None) -> Callable[[Any], Any]:
    """Returns a function that converts a value to an item of type `ty`.

    Scripts call it for each item of each event, so the dispatch on the type is done once, here.
    """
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
