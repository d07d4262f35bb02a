"""The arrays and vectors that a tree's attributes return."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from skirret._common.errors import Error
from skirret._frame.type_names import CppType
from skirret._frame.vector import Items, array_of_branch, converter

if TYPE_CHECKING:
    from skirret._tree.cursor import Cursor


class OutOfRangeError(Error, IndexError):
    """An index beyond the items that a branch has in the current entry."""


class View(Items):
    """A list in a branch. As in ROOT it follows the address: a buffer, or the entry last read."""

    __slots__ = ("_cursor", "_name")

    def __init__(self, cursor: Cursor, name: str) -> None:
        self._cursor = cursor
        self._name = name

    @classmethod
    def _public_name(cls) -> str:
        return "array or vector of a branch"

    def _items(self) -> Any:
        cursor = self._cursor
        return cursor.rows[self._name][cursor.row]

    # An event loop spends its time in the next three methods, so they inline `_items`.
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
        """Returns the value that a C++ function receives for this list."""
        from skirret._cpp.arguments import argument_of

        items = self._items()
        if isinstance(items, memoryview):
            return argument_of(self.__array__())
        ty = self._cursor.type_of(self._name)
        has_numbers = ty.dtype and ty.depth == 1
        return argument_of(self.__array__(copy=True) if has_numbers else _copied(items))

    def _converted(self, value: Any) -> Any:
        """Converts `value` to the type of the items."""
        ty = self._cursor.type_of(self._name)
        if ty.depth > 1 or ty.inside == "record":
            raise Error(f'the items of "{self._name}" cannot be replaced; use SetBranchAddress')
        return converter(CppType(0, ty.inside))(value)

    def data(self) -> View:
        """Returns the view itself, which stands for C++'s pointer."""
        return self

    def At(self, idx: int) -> Any:
        """Returns an item, or None if there is none, as a `TClonesArray` does."""
        return self[idx] if 0 <= idx < len(self) else None

    GetEntries = GetEntriesFast = Items.size

    def __setitem__(self, idx: int, value: Any) -> None:
        self[idx]
        self._cursor.edit(self._name)[idx] = self._converted(value)

    def push_back(self, value: Any) -> None:
        """Appends an item to the current entry's list, which a clone's `Fill` then writes."""
        self._cursor.edit(self._name).append(self._converted(value))

    def pop_back(self) -> None:
        """Removes the last item of the current entry's list."""
        self.back()
        self._cursor.edit(self._name).pop()

    def clear(self) -> None:
        """Empties the current entry's list."""
        self._cursor.edit(self._name).clear()


class Characters(View):
    """A list of bytes, whose items are strings of one character, as in PyROOT."""

    __slots__ = ()

    def __getitem__(self, idx: Any) -> Any:
        selected = super().__getitem__(idx)
        return [*map(character, selected)] if isinstance(idx, slice) else character(selected)

    def __iter__(self) -> Iterator[str]:
        return map(character, self._items())


def _copied(items: Any) -> list[Any]:
    """Copies nested items into plain lists. An array's inner rows would still view the buffer."""
    return [_copied(item) if isinstance(item, memoryview | tuple) else item for item in items]


def character(number: int) -> str:
    """Converts a signed or unsigned byte to the string of one character that PyROOT returns."""
    return chr(number % 256)
