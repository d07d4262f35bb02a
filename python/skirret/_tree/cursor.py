"""A tree's current entry, and the batch of entries around it.

Moving inside a batch only changes a number. A column is read for the whole batch when a script
first asks for it there, so the branches that it never names cost nothing.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn

from skirret._common.errors import Error, MissingNameError
from skirret._tree.addresses import Addresses
from skirret._tree.buffers import Buffer, Loader, Memory
from skirret._tree.columns import Column, Lazy, ValueType
from skirret._tree.views import Characters, View, character

if TYPE_CHECKING:
    from skirret._tree.leaf_lists import Leaf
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


class Cursor:
    def __init__(self, tree: TreeState) -> None:
        # A cycle would keep the tree's file open until the garbage is collected.
        self._tree: TreeState = weakref.proxy(tree)
        self.addresses = Addresses(self)
        self.piece: Piece | None = None
        # The entries of the batch, and the place of the current one in it.
        self.start = self.stop = self.row = 0
        # Why there is no current entry, if that is not just because none has been read.
        self._absence: str | None = None
        # Whether the last entry that was asked for does not exist.
        self.has_missed = False
        # By the names of its own columns: what is stored, what gives the value that the column's
        # place has in each row, and what gives that as a script sees it.
        self.columns = _ByName(self._column)
        self.rows = _ByName(self._rows)
        self._shown = _ByName(self._shown_of)
        # The same by any name that the script uses, which may be a leaf's or a friend's.
        self.attributes = _ByName(self._attribute)
        self._views: dict[str, View] = {}
        self._num_bytes = 0
        # The lists that the script has changed in this entry, and in any.
        self._edited_now: set[str] = set()
        self.edited: set[str] = set()
        # Whether there is more to a move than a change of the row.
        self.has_chores = False
        self._live_buffers: dict[str, Buffer] | None = None
        # How often the tree's addresses or settings have changed.
        self.num_changes = 0
        # For this batch, what fills each buffer.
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
        return self._move(entry, fills_buffers, is_reading=True)

    def keep_up(self, entry: int) -> bool:
        """Goes to an entry that a relative has just read."""
        return self._move(entry, fills_buffers=False, is_reading=False)

    def _move(self, entry: int, fills_buffers: bool, is_reading: bool) -> bool:
        # Friends may be each other's.
        if self._is_moving:
            return True
        tree = self._tree
        is_outdated = tree._filling is not None and tree._filling.outdates(self.piece, entry)
        if (is_outdated or not self.start <= entry < self.stop) and not self._start_batch(entry):
            self.has_missed = self.has_chores = True
            return False
        while self._edited_now:
            self.columns[self._edited_now.pop()].rows.pop(self.row, None)
        self.row, self.has_missed = entry - self.start, False
        if is_reading and not self.addresses.has_read_last:
            self.addresses.note_reading(has_entry=True)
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
        lacks_loaders = self.addresses.buffers and not self._loaders
        self.has_chores = bool(
            leads or friends or tree._filling or lacks_loaders or not self.addresses.has_read_last
        )
        return True

    def _fill_buffers(self) -> None:
        if not self._loaders:
            self._loaders = [
                it.loader(self.columns[name]) for name, it in self.live_buffers().items()
            ]
        for load in self._loaders:
            load(self.row)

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
        is_new_piece = piece is not self.piece
        if is_new_piece or piece.short_branches:
            self._live_buffers = None
        self._drop_batch(None)
        self.piece, self.start = piece, start
        self.stop = min(start + size, piece.entries.stop, *ends)
        self._tree._bind_waiting(is_new_piece)
        return True

    def _drop_batch(self, cause: str | None) -> None:
        self.start = self.stop = self.row = self._num_bytes = 0
        self._absence = cause
        self.forget_values()
        for made in (self.columns, self._edited_now, self._loaders):
            made.clear()

    def leave(self, cause: str | None = None) -> None:
        """Has no current entry. With a `cause`, asking for a value is an error that names it."""
        self._drop_batch(cause)
        self.addresses.note_reading(has_entry=False)

    def close(self, cause: str | None = None) -> None:
        self.leave(cause)
        self.piece = self._live_buffers = None

    def forget_values(self) -> None:
        """For when they may have gone to other places."""
        for made in (self.rows, self._shown, self.attributes):
            made.clear()
        self.has_chores = True

    def reconsider(self) -> None:
        """For a change to the tree's buffers, statuses, aliases or friends."""
        self.forget_values()
        self._live_buffers, self._loaders = None, []
        self.num_changes += 1

    def live_buffers(self) -> dict[str, Buffer]:
        """Those that reading the current entry fills."""
        if self._live_buffers is None:
            buffers = self.addresses.buffers.items()
            self._live_buffers = {name: it for name, it in buffers if self._tree._has_now(name)}
        return self._live_buffers

    def edit(self, name: str) -> Any:
        """A list of the current entry, for changing."""
        if name not in self.addresses.buffers:
            reader = self._reader_of(name)
            reader._edited_now.add(name)
            reader.edited.add(name)
            reader.has_chores = True
        return self.rows[name][self.row]

    def type_of(self, name: str) -> ValueType:
        buffer = self.addresses.buffers.get(name)
        return buffer.value_type if buffer else self._reader_of(name).columns[name].value_type

    def count_of(self, leaf: Leaf) -> int:
        """The value of a leaf's counter. 1 if it has none."""
        if leaf.counter is None:
            return 1
        name = self._tree._branches().column_of(leaf.counter)
        value = self.rows[name][self.row]
        # The counter of a split collection stands for its items.
        return len(value) if isinstance(value, list) else int(value)

    def _reader_of(self, name: str) -> Cursor:
        return self if self._absence else self.addresses.reader_of(name) or self

    def _buffer_of(self, name: str) -> Buffer | None:
        return None if self._absence else self.addresses.buffers.get(name)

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
        if buffer := self._buffer_of(name):
            if isinstance(buffer, Memory) and buffer.leaf.counter:
                leaf, items = buffer.leaf, buffer.items
                return _Computed(lambda: items(self.count_of(leaf)))
            return _Computed(buffer.value)
        if (reader := self._reader_of(name)) is not self:
            return _Computed(lambda: reader.rows[name][reader.row])
        column = self.columns[name]
        return column.rows if self.start < self.stop else {0: column.blank()}

    def _attribute(self, name: str) -> Any:
        if (found := self._tree._place_of(name)) is None:
            # A script may ask in each event whether there is such a branch.
            return _Computed(partial(_refuse, self._tree._explain_missing(name)))
        cursor, own_name = found.tree._cursor, found.name
        if cursor is self:
            return self._shown[own_name]
        return _Computed(lambda: cursor._shown[own_name][cursor.row])

    def _shown_of(self, name: str) -> Any:
        if buffer := self._buffer_of(name):
            if not (isinstance(buffer, Memory) and buffer.is_array):
                return _Computed(buffer.shown)
            return self._views_of(name, buffer.value_type == (1, "int8"))
        if (reader := self._reader_of(name)) is not self:
            return _Computed(lambda: reader._shown[name][reader.row])
        column, rows = self.columns[name], self.rows[name]
        if column.is_list:
            has_characters = column.tree[-1][0] == "numbers" and (
                column.dtype == "int8" or (column.dtype == "uint8" and self._is_vector(name))
            )
            return self._views_of(name, has_characters)
        is_character = column.dtype in ("int8", "uint8")
        return Lazy(lambda row: character(rows[row])) if is_character else rows

    def _views_of(self, name: str, has_characters: bool) -> list[View]:
        """The one view of a column, once for each row."""
        if name not in self._views:
            self._views[name] = (Characters if has_characters else View)(self, name)
        return [self._views[name]] * (self.stop - self.start or 1)

    def _is_vector(self, name: str) -> bool:
        piece = self._tree._current_piece()
        assert piece is not None
        return piece.table.has(name) and "<" in piece.table.column(piece.table.index(name))[2]


def _refuse(problem: str) -> NoReturn:
    raise MissingNameError(problem)
