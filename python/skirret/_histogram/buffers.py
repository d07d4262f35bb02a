"""The arrays and output arguments that ROOT's methods take and return."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from skirret._common.errors import ArgumentTypeError, Error
from skirret._common.public import Public

if TYPE_CHECKING:
    from numpy.typing import NDArray


def doubles(values: Any, count: int | None = None) -> NDArray[Any]:
    """Converts an array or an iterable to a flat array of doubles, or its first `count` items."""
    import numpy as np

    numbers = np.asarray(values if hasattr(values, "__len__") else list(values), float).ravel()
    if count is not None and not 0 <= count <= len(numbers):
        raise Error(f"an array has {len(numbers)} numbers, and not the {count} that are needed")
    return numbers[:count]


def give(target: Any, values: Iterable[float]) -> None:
    """Writes results into what C++ would take by reference: an array, or a `ctypes` number."""
    values = list(values)
    if hasattr(target, "value") and len(values) == 1:
        target.value = values[0]
    elif not hasattr(target, "__setitem__"):
        raise ArgumentTypeError(f"a result goes into an array or a ctypes number, not {target!r}")
    elif len(target) < len(values):
        raise Error(f"an array has room for {len(target)} numbers, and not for {len(values)}")
    else:
        for idx, value in enumerate(values):
            target[idx] = value


class TArrayD(Public):
    """A view of an array of doubles in a histogram or an axis."""

    def __init__(
        self,
        read: Callable[[], Iterable[float]],
        size: Callable[[], int],
        at: Callable[[int], float],
        put: Callable[[int, float], None] | None = None,
    ) -> None:
        self._read = read
        self._size = size
        self._at = at
        self._put = put

    @classmethod
    def _of(cls, values: list[float]) -> TArrayD:
        """Wraps a list as a read-only array."""
        return cls(lambda: values, values.__len__, values.__getitem__)

    def GetSize(self) -> int:
        """Returns the number of elements."""
        return self._size()

    def At(self, i: int) -> float:
        """Returns the element at an index from 0. Any other index is an error."""
        return self._at(self._checked(i))

    def SetAt(self, value: float, i: int) -> None:
        """Sets an element. The value comes first, and then the index."""
        if self._put is None:
            raise Error("this array cannot be changed")
        self._put(self._checked(i), value)

    def AddAt(self, value: float, i: int) -> None:
        """Sets an element, as `SetAt` does. Despite ROOT's name for it, it does not add."""
        self.SetAt(value, i)

    def GetSum(self) -> float:
        """Returns the sum of the elements."""
        return sum(self, 0.0)

    def GetArray(self) -> NDArray[Any]:
        """Returns the elements as a read-only NumPy copy."""
        import numpy as np

        return np.frombuffer(array("d", self).tobytes())

    GetAt = At
    __getitem__ = At
    __len__ = GetSize
    fN = property(GetSize)

    def __setitem__(self, i: int, value: float) -> None:
        self.SetAt(value, i)

    def __iter__(self) -> Iterator[float]:
        return iter(self._read())

    def __bool__(self) -> bool:
        return self._size() > 0

    def _checked(self, i: int) -> int:
        if not 0 <= i < self._size():
            raise Error(f"the array has {self._size()} numbers, and none at {i}")
        return i
