"""A tree's current entry, and the batch of entries around it.

Moving inside a batch only changes a number. A column is read for the whole batch when a script
first asks for it there, so the branches that it never names cost nothing.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from skirret._errors import Error, MissingNameError
from skirret._frame.type_names import CppType
from skirret._frame.vector import converter
from skirret._tree.columns import Column, Lazy
from skirret._tree.views import Characters, View, character

if TYPE_CHECKING:
    from skirret._tree.buffers import Buffer, Loader
    from skirret._tree.pieces import Piece
    from skirret._tree.state import TreeState

_MOST_ENTRIES = 4096
# A batch grows only while its columns take less than this.
_GROWING_BYTES = 2 << 20
_GROWTH = 4


class _ByName(dict[str, Any]):
    """Makes what belongs to a name when it is first wanted."""

    __slots__ = ("_make",)

    def __init__(self, make: Callable[[str], Any]) -> None:
        self._make = make

    def __missing__(self, name: str) -> Any:
        value = self[name] = self._make(name)
        return value


class _Computed:
    """Stands for the rows of a batch, where the value does not depend on the row."""

    def __init__(self, compute: Callable[[], Any]) -> None:
        self.compute = compute

    def __getitem__(self, row: object) -> Any:
        return self.compute()


class Link(NamedTuple):
    """A buffer of the script's, and the column that fills it."""

    buffer: Buffer
    cursor: Cursor
    name: str


class Cursor:
    def __init__(self, tree: TreeState) -> None:
        # A cycle would keep the tree's file open until the garbage is collected.
        self._tree: TreeState = weakref.proxy(tree)
        self.piece: Piece | None = None
        # The entries of the batch, and the place of the current one in it.
        self.start = self.stop = self.row = 0
        # Why there is no current entry, if that is not just because none has been read.
        self._absence: str | None = None
        self.columns = _ByName(self._column)
        # For each name, what gives its value in each row, and what gives the tree's attribute.
        self.rows = _ByName(self._rows)
        self.attributes = _ByName(self._attribute)
        self._views: dict[str, View] = {}
        self._num_bytes = 0
        # The lists that the script has changed in this entry, and in any.
        self._edited_now: set[str] = set()
        self.edited: set[str] = set()
        # Whether there is more to a move than a change of the row.
        self.has_chores = False
        self._links: list[Link] | None = None
        # For this batch, what fills each buffer of the tree's own branches.
        self._loaders: list[Loader] = []
        self._is_moving = False

    @property
    def entry(self) -> int:
        """-1 if there is none."""
        return self.start + self.row if self.start < self.stop else -1

    def load(self, entry: int, fills_buffers: bool = True) -> bool:
        """Goes to an entry, if there is one of that number."""
        if self.start <= entry < self.stop and not self.has_chores:
            row = self.row = entry - self.start
            if fills_buffers:
                for load in self._loaders:
                    load(row)
            return True
        # Friends may be each other's.
        if self._is_moving:
            return True
        tree = self._tree
        is_outdated = tree._filling is not None and tree._filling.outdates(self.piece, entry)
        if (is_outdated or not self.start <= entry < self.stop) and not self._start_batch(entry):
            return False
        while self._edited_now:
            self.rows[self._edited_now.pop()].pop(self.row, None)
        self.row = entry - self.start
        if friends := tree._friends_here():
            self._is_moving = True
            try:
                for friend in friends:
                    friend.follow(tree, entry, fills_buffers)
            finally:
                self._is_moving = False
        leads = tree._lead(entry)
        if fills_buffers:
            self._fill_buffers()
        self.has_chores = bool(
            leads or friends or tree._filling or (tree._buffers and not self._loaders)
        )
        return True

    def _fill_buffers(self) -> None:
        if not self._loaders:
            own = (link for link in self.links() if link.cursor is self)
            self._loaders = [link.buffer.loader(self.columns[link.name]) for link in own]
        for load in self._loaders:
            load(self.row)
        for buffer, cursor, name in self.links():
            if cursor is not self and cursor.entry >= 0:
                buffer.loader(cursor.columns[name])(cursor.row)

    def _start_batch(self, entry: int) -> bool:
        """A batch starts small after a jump, and grows while the entries come in order."""
        if (piece := self._tree._piece_holding(entry)) is None:
            return False
        size = self.stop - self.start
        if not self.start - size <= entry < self.stop + 4 * size:
            size = 1
        elif self._num_bytes < _GROWING_BYTES:
            size = min(_GROWTH * size, _MOST_ENTRIES)
        elif self._num_bytes > _GROWTH**2 * _GROWING_BYTES:
            size = size // _GROWTH or 1
        is_backwards = entry < self.start and not piece.short_branches
        start = max(entry + 1 - size, piece.entries.start) if is_backwards else entry
        ends = (end for end in piece.short_branches.values() if end > entry)
        if piece is not self.piece or piece.short_branches:
            self._links = None
        self.leave()
        self.has_chores = True
        self.piece, self.start, self.stop = (
            piece,
            start,
            min(start + size, piece.entries.stop, *ends),
        )
        return True

    def leave(self, cause: str | None = None) -> None:
        """Drops the batch. With a `cause`, asking for a value is an error that names it."""
        self.start = self.stop = self.row = self._num_bytes = 0
        self._absence = cause
        for made in (self.columns, self.rows, self.attributes, self._edited_now, self._loaders):
            made.clear()

    def close(self, cause: str | None = None) -> None:
        self.leave(cause)
        self.piece = self._links = None

    def reconsider(self) -> None:
        """For after a change to the tree's buffers, statuses, aliases or friends."""
        self.attributes.clear()
        self._links, self._loaders, self.has_chores = None, [], True

    def links(self) -> list[Link]:
        """The buffers that reading an entry fills."""
        if self._links is None:
            tree, self._links = self._tree, []
            for name, buffer in tree._buffers.items():
                if (found := tree._holder_of(name)) and found.tree._has_now(found.name):
                    self._links.append(Link(buffer, found.tree._cursor, found.name))
        return self._links

    def edit(self, name: str) -> list[Any]:
        """A list of the current entry, for changing."""
        self._edited_now.add(name)
        self.edited.add(name)
        self.has_chores = True
        return self.rows[name][self.row]  # type: ignore[no-any-return]

    def converted(self, name: str, value: Any) -> Any:
        """`value` as an item of a list of this column."""
        column = self.columns[name]
        if column.tree[-1][0] not in ("numbers", "text"):
            raise Error(f'the items of "{name}" cannot be replaced; use SetBranchAddress')
        return converter(CppType(0, column.dtype or "text"))(value)

    def _column(self, name: str) -> Column:
        if self._absence:
            raise Error(f'"{name}" has no value: {self._absence}')
        piece = self._tree._current_piece()
        if piece is None or (reader := piece.reader(name)) is None:
            raise MissingNameError(self._tree._explain_missing(name))
        first = piece.entries.start if self.start < self.stop else 0
        arrays = reader.read(self.start - first, self.stop - first, 1)
        self._num_bytes += arrays.num_bytes
        return Column(arrays.trees()[0])

    def _rows(self, name: str) -> Any:
        column = self.columns[name]
        return column.rows if self.start < self.stop else {0: column.blank()}

    def _attribute(self, name: str) -> Any:
        tree = self._tree
        if (buffer := tree._buffers.get(name)) and buffer.is_readable and not self._absence:
            return _Computed(buffer.shown)
        if (found := tree._holder_of(name)) is None:
            # A script may ask in each event whether there is such a branch.
            return _Computed(partial(_refuse, tree._explain_missing(name)))
        cursor, own_name = found.tree._cursor, found.name
        if cursor is not self or own_name != name:
            return _Computed(lambda: cursor.attributes[own_name][cursor.row])
        column, rows = self.columns[name], self.rows[name]
        if column.is_list:
            return [self._view(name, column)] * (self.stop - self.start or 1)
        is_character = column.dtype in ("int8", "uint8")
        return Lazy(lambda row: character(rows[row])) if is_character else rows

    def _view(self, name: str, column: Column) -> View:
        if name not in self._views:
            has_characters = column.tree[-1][0] == "numbers" and (
                column.dtype == "int8" or (column.dtype == "uint8" and self._is_vector(name))
            )
            self._views[name] = (Characters if has_characters else View)(self, name)
        return self._views[name]

    def _is_vector(self, name: str) -> bool:
        piece = self._tree._current_piece()
        assert piece is not None
        return piece.table.has(name) and "<" in piece.table.column(piece.table.index(name))[2]


def _refuse(problem: str) -> NoReturn:
    raise MissingNameError(problem)
