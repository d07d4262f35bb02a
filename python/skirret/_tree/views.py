"""The arrays and vectors that a tree's attributes give."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from skirret._common.errors import Error
from skirret._frame.type_names import CppType
from skirret._frame.vector import Items, array_of_branch, converter

if TYPE_CHECKING:
    from skirret._tree.cursor import Cursor


class OutOfRangeError(Error, IndexError):
    pass


class View(Items):
    """As in ROOT, it shows the place of a column: its buffer, or else the entry last read."""

    __slots__ = ("_cursor", "_name")

    def __init__(self, cursor: Cursor, name: str) -> None:
        self._cursor, self._name = cursor, name

    @classmethod
    def _public_name(cls) -> str:
        return "array or vector of a branch"

    def _items(self) -> Any:
        cursor = self._cursor
        return cursor.rows[self._name][cursor.row]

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
        return repr(_copied([*self]))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy keeps the items of this entry."""
        return list, (_copied([*self]),)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy as np

        if isinstance(items := self._items(), memoryview):
            return (np.array if copy else np.asarray)(items, dtype)
        return array_of_branch(items, self._cursor.type_of(self._name).dtype, dtype, copy)

    def _argument(self) -> Any:
        """What C++ is given for it."""
        from skirret._cpp.arguments import argument_of

        items = self._items()
        if isinstance(items, memoryview):
            return argument_of(self.__array__())
        ty = self._cursor.type_of(self._name)
        has_numbers = ty.dtype and ty.depth == 1
        return argument_of(self.__array__(copy=True) if has_numbers else _copied(items))

    def _converted(self, value: Any) -> Any:
        """`value` as one of its items."""
        ty = self._cursor.type_of(self._name)
        if ty.depth > 1 or ty.inside == "record":
            raise Error(f'the items of "{self._name}" cannot be replaced; use SetBranchAddress')
        return converter(CppType(0, ty.inside))(value)

    def data(self) -> View:
        return self

    def At(self, idx: int) -> Any:
        """This and `GetEntries` are for a `TClonesArray`."""
        return self[idx] if 0 <= idx < len(self) else None

    GetEntries = GetEntriesFast = Items.size

    def __setitem__(self, idx: int, value: Any) -> None:
        self[idx]
        self._cursor.edit(self._name)[idx] = self._converted(value)

    def push_back(self, value: Any) -> None:
        self._cursor.edit(self._name).append(self._converted(value))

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


def _copied(items: Any) -> list[Any]:
    """Without the views of a buffer, which the rows of an array of several dimensions are."""
    return [_copied(it) if isinstance(it, memoryview | tuple) else it for it in items]


def character(number: int) -> str:
    return chr(number % 256)
