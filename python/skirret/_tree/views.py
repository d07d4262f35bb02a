"""The arrays and vectors that a tree's attributes give."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from skirret._errors import Error
from skirret._frame.vector import Items

if TYPE_CHECKING:
    from skirret._tree.cursor import Cursor


class OutOfRangeError(Error, IndexError):
    pass


class View(Items):
    """As in ROOT, it shows whichever entry is the current one, and a change reaches clones."""

    __slots__ = ("_cursor", "_name")

    def __init__(self, cursor: Cursor, name: str) -> None:
        self._cursor, self._name = cursor, name

    @classmethod
    def _public_name(cls) -> str:
        return "array or vector of a branch"

    def _items(self) -> list[Any]:
        cursor = self._cursor
        return cursor.rows[self._name][cursor.row]  # type: ignore[no-any-return]

    # An event loop spends its time in these three, so they spare the call of `_items`.
    def __getitem__(self, idx: Any) -> Any:
        cursor = self._cursor
        try:
            return cursor.rows[self._name][cursor.row][idx]
        except IndexError:
            problem = f'"{self._name}" has {len(self)} items in this entry, and none at {idx}'
            raise OutOfRangeError(problem) from None

    def __len__(self) -> int:
        cursor = self._cursor
        return len(cursor.rows[self._name][cursor.row])

    def __iter__(self) -> Iterator[Any]:
        cursor = self._cursor
        return iter(cursor.rows[self._name][cursor.row])  # type: ignore[no-any-return]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View | list | tuple) and [*self] == [*other]

    def __repr__(self) -> str:
        return repr([*self])

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy keeps the items of this entry."""
        return list, ([*self],)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy as np

        return np.array(self._items(), dtype or self._cursor.columns[self._name].dtype)

    def _argument(self) -> Any:
        """What C++ is given for it."""
        from skirret._cpp.arguments import argument_of

        has_numbers = self._cursor.columns[self._name].tree[-1][0] == "numbers"
        return argument_of(self.__array__() if has_numbers else self._items())

    def data(self) -> View:
        return self

    def At(self, idx: int) -> Any:
        """This and `GetEntries` are for a `TClonesArray`."""
        return self[idx] if 0 <= idx < len(self) else None

    GetEntries = GetEntriesFast = Items.size

    def __setitem__(self, idx: int, value: Any) -> None:
        self[idx]
        self._cursor.edit(self._name)[idx] = self._cursor.converted(self._name, value)

    def push_back(self, value: Any) -> None:
        self._cursor.edit(self._name).append(self._cursor.converted(self._name, value))

    def pop_back(self) -> None:
        self.back()
        self._cursor.edit(self._name).pop()

    def clear(self) -> None:
        self._cursor.edit(self._name).clear()


class Characters(View):
    """One of bytes, which PyROOT gives as strings of one character."""

    __slots__ = ()

    def __getitem__(self, idx: Any) -> Any:
        found = super().__getitem__(idx)
        return [*map(character, found)] if isinstance(idx, slice) else character(found)

    def __iter__(self) -> Iterator[str]:
        return map(character, self._items())


def character(number: int) -> str:
    return chr(number % 256)
