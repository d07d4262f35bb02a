"""Recorders note the value of a leaf at each `Fill`, and hand many of those to the core at once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

from skirret._common.errors import Error
from skirret._tree.columns import Tree
from skirret._tree.leaf_lists import Leaf
from skirret._tree.objects import ObjectType, offsets_of, texts

# A Python object takes about so many times the bytes of its number.
_OVERHEAD = 10
# The bytes of a leaf, and perhaps more after them: in memory, or from a function.
Source = memoryview | Callable[[], bytes]


class Recorder(ABC):
    """Collects the values of one leaf.

    `capture` reads a value, and may fail. The caller then appends that to `entries`.
    """

    def __init__(self) -> None:
        self.entries: list[Any] = []

    @property
    def count(self) -> int:
        return len(self.entries)

    @abstractmethod
    def capture(self) -> Any: ...

    def clear(self) -> None:
        self.entries.clear()

    @abstractmethod
    def tree(self) -> Tree:
        """Returns the entries in the core's form of an array."""


class Fixed(Recorder):
    """Records a number, or an array of a fixed size. An item of `entries` may hold many entries."""

    def __init__(self, leaf: Leaf, source: Source) -> None:
        super().__init__()
        self._leaf = leaf
        self._read = _reader(source)
        self.size = leaf.length * leaf.item_bytes
        self.memory = source if isinstance(source, memoryview) else None
        # The number of entries, less the length of `entries`.
        self._surplus = 0

    @property
    def count(self) -> int:
        return len(self.entries) + self._surplus

    def capture(self) -> bytes:
        if len(data := self._read()) < self.size:
            raise Error(f'"{self._leaf.title}" has too few items')
        return bytes(data[: self.size])

    def extend(self, data: bytes) -> None:
        self.entries.append(data)
        self._surplus += len(data) // self.size - 1

    def clear(self) -> None:
        super().clear()
        self._surplus = 0

    def tree(self) -> Tree:
        numbers = _numbers(self._leaf, self.entries)
        length = self._leaf.length
        return numbers if length == 1 else ("regular", self.count, length, numbers)


class Rows:
    """Records all the fixed leaves that are in memory with one `bytes.join` for each entry.

    Every row has the same layout, so `distribute` can split many at once by leaf.
    """

    def __init__(self, recorders: list[Recorder]) -> None:
        self.recorders = [
            recorder
            for recorder in recorders
            if isinstance(recorder, Fixed) and recorder.memory is not None
        ]
        memories = [recorder.memory for recorder in self.recorders if recorder.memory is not None]
        self.capture = partial(b"".join, memories)
        self.entries: list[bytes] = []

    def distribute(self) -> None:
        """Moves each leaf's bytes from the waiting rows to its recorder."""
        if not self.entries:
            return
        import numpy as np

        table = np.frombuffer(b"".join(self.entries), "u1").reshape(len(self.entries), -1)
        start = 0
        for recorder in self.recorders:
            recorder.extend(table[:, start : start + recorder.size].tobytes())
            start += recorder.size
        self.entries.clear()


class Counted(Recorder):
    """Records an array whose length is the value of a counter."""

    def __init__(self, leaf: Leaf, source: Source, count: Callable[[], int]) -> None:
        super().__init__()
        self._leaf = leaf
        self._read = _reader(source)
        self._count = count
        self._step = leaf.length * leaf.item_bytes

    def capture(self) -> bytes:
        data = self._read()
        size = self._count() * self._step
        if not 0 <= size <= len(data):
            raise Error(
                f'{self._leaf.counter} is {self._count()}, but the buffer of "{self._leaf.title}"'
                f" has room for {len(data) // self._step}"
            )
        return bytes(data[:size])

    def tree(self) -> Tree:
        offsets = offsets_of(self.entries, self._leaf.item_bytes)
        return ("list", offsets, _numbers(self._leaf, self.entries))


class CString(Recorder):
    """Records a C string, up to its first zero byte."""

    def __init__(self, source: Source) -> None:
        super().__init__()
        self._read = _reader(source)

    def capture(self) -> bytes:
        return bytes(self._read()).partition(b"\0")[0]

    def tree(self) -> Tree:
        return texts(self.entries)


class Objects(Recorder):
    """Records copies of a vector, a string, or one of ROOT's vectors."""

    def __init__(self, ty: ObjectType, read: Callable[[], Any]) -> None:
        super().__init__()
        self._type = ty
        self._read = read

    def capture(self) -> Any:
        return self._type.plain(self._read())

    def tree(self) -> Tree:
        return self._type.tree(self.entries)


def size_of(tree: Any) -> int:
    """Estimates the memory that some arrays took while they were Python objects."""
    if isinstance(tree, bytes):
        return len(tree) * _OVERHEAD
    return sum(map(size_of, tree)) if isinstance(tree, tuple | list) else 0


def _numbers(leaf: Leaf, entries: list[bytes]) -> Tree:
    data = b"".join(entries)
    return ("numbers", leaf.dtype, bytes(map(bool, data)) if leaf.dtype == "bool" else data)


def _reader(source: Source) -> Callable[[], memoryview | bytes]:
    return (lambda: source) if isinstance(source, memoryview) else source
