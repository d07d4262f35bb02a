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
from skirret._tree.buffers import Buffer, LeafBuffer, Loader
from skirret._tree.columns import Column, Lazy, ValueType
from skirret._tree.views import Characters, View, character

if TYPE_CHECKING:
    from skirret._tree.leaf_lists import Leaf
    from skirret._tree.state import TreeState
    from skirret._tree.subtrees import Subtree

_MAX_ENTRIES = 4096
# A batch grows only while its columns take less than this.
_GROWING_BYTES = 2 << 20
_GROWTH = 4


class _Computed:
    """Stands in for the rows of a batch. It computes the value at each lookup, for any row."""

    def __init__(self, compute: Callable[[], Any]) -> None:
        self.compute = compute

    def __getitem__(self, row: object) -> Any:
        return self.compute()


class Cursor:
    """The read position of one tree, with the columns of the batch around it."""

    def __init__(self, tree: TreeState) -> None:
        # A cycle would keep the tree's file open until the garbage is collected.
        self._tree: TreeState = weakref.proxy(tree)
        self.addresses = Addresses(self)
        self.subtree: Subtree | None = None
        # The entry range of the batch, and the index of the current entry in it.
        self.start = self.stop = self.row = 0
        # Why there is no current entry, if that is not just because none has been read.
        self._no_entry_cause: str | None = None
        # Whether the last entry that was asked for does not exist.
        self.has_missed = False
        # The stored values of the batch, by column name.
        self.columns = Lazy(self._column)
        # `rows[name][row]` is the value at a column's address: a buffer's, a relative's, or stored.
        self.rows = Lazy(self._rows)
        # Like `rows`, but as a script sees the values: lists are views, and bytes are characters.
        self._shown = Lazy(self._shown_of)
        # Like `_shown`, by any name that the script uses, which may be a leaf's or a friend's.
        self.attributes = Lazy(self._attribute)
        self._views: dict[str, View] = {}
        self._num_bytes = 0
        # The lists that the script has changed in this entry, and in any.
        self._edited_now: set[str] = set()
        self.edited: set[str] = set()
        # Whether a move must do more than change the row and run the loaders.
        self.needs_full_move = False
        self._live_buffers: dict[str, Buffer] | None = None
        # How often the tree's addresses or settings have changed.
        self.num_changes = 0
        # The functions that fill the buffers from this batch.
        self._loaders: list[Loader] = []
        self._is_moving = False

    @property
    def entry(self) -> int:
        """The current entry, or -1."""
        return self.start + self.row if self.start < self.stop else -1

    def load(self, entry: int, fills_buffers: bool = True) -> bool:
        """Moves to an entry, and returns whether it exists."""
        # Fast path: inside the batch, only the row changes. Whatever needs more, such as a
        # friend, an edited list or a new buffer, has set `needs_full_move`.
        if self.start <= entry < self.stop and not self.needs_full_move:
            row = self.row = entry - self.start
            if fills_buffers:
                for load in self._loaders:
                    load(row)
            return True
        return self._move(entry, fills_buffers, is_reading=True)

    def follow(self, entry: int) -> bool:
        """Moves to an entry that a relative has just read, without filling buffers."""
        return self._move(entry, fills_buffers=False, is_reading=False)

    def _move(self, entry: int, fills_buffers: bool, is_reading: bool) -> bool:
        # Two trees may be each other's friends, which must not recurse.
        if self._is_moving:
            return True
        tree = self._tree
        is_outdated = tree._filling is not None and tree._filling.outdates(self.subtree, entry)
        if (is_outdated or not self.start <= entry < self.stop) and not self._start_batch(entry):
            self.has_missed = self.needs_full_move = True
            return False
        while self._edited_now:
            self.columns[self._edited_now.pop()].rows.pop(self.row, None)
        self.row = entry - self.start
        self.has_missed = False
        if is_reading and not self.addresses.has_read_last:
            self.addresses.note_reading(has_entry=True)
        if friends := tree._friends_here():
            self._is_moving = True
            try:
                for friend in friends:
                    friend.follow(tree, entry, fills_buffers)
            finally:
                self._is_moving = False
        has_current_tree = tree._sync_current_tree(entry)
        if fills_buffers:
            self._fill_buffers()
        lacks_loaders = self.addresses.buffers and not self._loaders
        self.needs_full_move = bool(
            has_current_tree
            or friends
            or tree._filling
            or lacks_loaders
            or not self.addresses.has_read_last
        )
        return True

    def _fill_buffers(self) -> None:
        if not self._loaders:
            self._loaders = [
                buffer.loader(self.columns[name]) for name, buffer in self.live_buffers().items()
            ]
        for load in self._loaders:
            load(self.row)

    def _start_batch(self, entry: int) -> bool:
        """Starts a batch with `entry`. It is small after a jump, and grows on sequential reads."""
        if (subtree := self._tree._subtree_holding(entry)) is None:
            return False
        size = self.stop - self.start
        if not self.start - size <= entry < self.stop + 4 * size:
            size = 1
        elif self._num_bytes < _GROWING_BYTES:
            size = min(_GROWTH * size, _MAX_ENTRIES)
        elif self._num_bytes > _GROWTH**2 * _GROWING_BYTES:
            size = size // _GROWTH or 1
        is_backwards = entry < self.start and not subtree.short_branches
        start = max(entry + 1 - size, subtree.entries.start) if is_backwards else entry
        ends = (end for end in subtree.short_branches.values() if end > entry)
        is_new_subtree = subtree is not self.subtree
        if is_new_subtree or subtree.short_branches:
            self._live_buffers = None
        self._drop_batch(None)
        self.subtree = subtree
        self.start = start
        self.stop = min(start + size, subtree.entries.stop, *ends)
        self._tree._bind_waiting(is_new_subtree)
        return True

    def _drop_batch(self, cause: str | None) -> None:
        self.start = self.stop = self.row = self._num_bytes = 0
        self._no_entry_cause = cause
        self.forget_values()
        for cache in (self.columns, self._edited_now, self._loaders):
            cache.clear()

    def leave(self, cause: str | None = None) -> None:
        """Drops the current entry. With a `cause`, asking for a value is an error that names it."""
        self._drop_batch(cause)
        self.addresses.note_reading(has_entry=False)

    def close(self, cause: str | None = None) -> None:
        self.leave(cause)
        self.subtree = self._live_buffers = None

    def forget_values(self) -> None:
        """Clears the cached lookups, since a value may now be at another address."""
        for cache in (self.rows, self._shown, self.attributes):
            cache.clear()
        self.needs_full_move = True

    def invalidate(self) -> None:
        """Clears what depends on the tree's buffers, statuses, aliases or friends."""
        self.forget_values()
        self._live_buffers = None
        self._loaders = []
        self.num_changes += 1

    def live_buffers(self) -> dict[str, Buffer]:
        """Returns the buffers that reading the current entry fills."""
        if self._live_buffers is None:
            buffers = self.addresses.buffers.items()
            self._live_buffers = {
                name: buffer for name, buffer in buffers if self._tree._has_now(name)
            }
        return self._live_buffers

    def edit(self, name: str) -> Any:
        """Returns a list of the current entry for changing, and notes that it is edited."""
        if name not in self.addresses.buffers:
            reader = self._reader_of(name)
            reader._edited_now.add(name)
            reader.edited.add(name)
            reader.needs_full_move = True
        return self.rows[name][self.row]

    def type_of(self, name: str) -> ValueType:
        buffer = self.addresses.buffers.get(name)
        return buffer.value_type if buffer else self._reader_of(name).columns[name].value_type

    def count_of(self, leaf: Leaf) -> int:
        """Returns the value of a leaf's counter, or 1 if it has none."""
        if leaf.counter is None:
            return 1
        name = self._tree._branches().column_of(leaf.counter)
        value = self.rows[name][self.row]
        # The counter of a split collection stands for its items.
        return len(value) if isinstance(value, list) else int(value)

    def _reader_of(self, name: str) -> Cursor:
        return self if self._no_entry_cause else self.addresses.reader_of(name) or self

    def _buffer_of(self, name: str) -> Buffer | None:
        return None if self._no_entry_cause else self.addresses.buffers.get(name)

    def _column(self, name: str) -> Column:
        if self._no_entry_cause:
            raise Error(f'"{name}" has no value: {self._no_entry_cause}')
        subtree = self._tree._current_subtree()
        if subtree is None or (reader := subtree.reader(name)) is None:
            raise MissingNameError(self._tree._explain_missing(name))
        first = subtree.entries.start if self.start < self.stop else 0
        arrays = reader.read(self.start - first, self.stop - first, 1)
        self._num_bytes += arrays.num_bytes
        return Column(arrays.trees()[0])

    def _rows(self, name: str) -> Any:
        if buffer := self._buffer_of(name):
            if isinstance(buffer, LeafBuffer) and buffer.leaf.counter:
                leaf = buffer.leaf
                items = buffer.items
                return _Computed(lambda: items(self.count_of(leaf)))
            return _Computed(buffer.value)
        if (reader := self._reader_of(name)) is not self:
            return _Computed(lambda: reader.rows[name][reader.row])
        column = self.columns[name]
        return column.rows if self.start < self.stop else {0: column.blank()}

    def _attribute(self, name: str) -> Any:
        if (column := self._tree._resolve(name)) is None:
            # A script may ask in each event whether there is such a branch.
            return _Computed(partial(_refuse, self._tree._explain_missing(name)))
        cursor = column.tree._cursor
        column_name = column.name
        if cursor is self:
            return self._shown[column_name]
        return _Computed(lambda: cursor._shown[column_name][cursor.row])

    def _shown_of(self, name: str) -> Any:
        if buffer := self._buffer_of(name):
            if not (isinstance(buffer, LeafBuffer) and buffer.is_array):
                return _Computed(buffer.shown)
            return self._views_of(name, buffer.value_type == (1, "int8"))
        if (reader := self._reader_of(name)) is not self:
            return _Computed(lambda: reader._shown[name][reader.row])
        column = self.columns[name]
        rows = self.rows[name]
        if column.is_list:
            has_characters = column.tree[-1][0] == "numbers" and (
                column.dtype == "int8" or (column.dtype == "uint8" and self._is_vector(name))
            )
            return self._views_of(name, has_characters)
        is_character = column.dtype in ("int8", "uint8")
        return Lazy(lambda row: character(rows[row])) if is_character else rows

    def _views_of(self, name: str, has_characters: bool) -> list[View]:
        """Repeats a column's one view for each row, so that indexing by row runs no Python code."""
        if name not in self._views:
            self._views[name] = (Characters if has_characters else View)(self, name)
        return [self._views[name]] * (self.stop - self.start or 1)

    def _is_vector(self, name: str) -> bool:
        subtree = self._tree._current_subtree()
        assert subtree is not None
        table = subtree.table
        return table.has(name) and "<" in table.column(table.index(name)).type_name


def _refuse(problem: str) -> NoReturn:
    raise MissingNameError(problem)
