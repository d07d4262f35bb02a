"""Tracks where each branch's value is, among the trees that share branch addresses.

In ROOT each branch reads into one address in memory, and is filled from there. A clone shares the
addresses of its original, and a chain's current tree those of the chain. For all such relatives:

- If the script has bound a buffer to an address, the value is in that. Each of them fills it.
- Otherwise the value is that of the current entry of whichever of them has read last.
"""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from skirret._tree.buffers import Buffer
    from skirret._tree.cursor import Cursor

# A logical clock, which orders the reads of all trees.
_clock = count(1)


class Inheritance(NamedTuple):
    """The addresses that a tree shares with its parent: its original, or its chain."""

    parent: Addresses
    # The shared columns. None stands for all, and for any buffers that either tree gets later.
    names: frozenset[str] | None
    # The parent's tree, if it must live as long as this one.
    keep_alive: object = None

    def covers(self, name: str) -> bool:
        return self.names is None or name in self.names


class Addresses:
    """The branch addresses of one tree, by column name."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = weakref.ref(cursor)
        # The buffers that the script has bound in this very tree.
        self.own_buffers: dict[str, Buffer] = {}
        self.inheritance: Inheritance | None = None
        self._children: weakref.WeakSet[Addresses] = weakref.WeakSet()
        # When the tree last became the latest reader, by `_clock`. 0 if it has no current entry.
        self._read_time = 0
        self.has_read_last = False
        # The cache of `reader_of`.
        self._readers: dict[str, Cursor | None] = {}

    @cached_property
    def buffers(self) -> dict[str, Buffer]:
        """The tree's own buffers, and those that it inherits."""
        return self.inherited | self.own_buffers

    @cached_property
    def inherited(self) -> dict[str, Buffer]:
        if (inheritance := self.inheritance) is None:
            return {}
        offered = inheritance.parent.buffers.items()
        return {
            name: buffer
            for name, buffer in offered
            if inheritance.covers(name) and name not in self.own_buffers
        }

    def bind(self, path: str, buffers: dict[str, Buffer]) -> None:
        """Replaces the buffers of the branch at `path`."""
        for name in [name for name, buffer in self.own_buffers.items() if buffer.path == path]:
            del self.own_buffers[name]
        for buffer in buffers.values():
            buffer.path = path
        self.own_buffers |= buffers
        self._invalidate_relatives()

    def reset(self) -> None:
        """Drops all buffers, and stops sharing the addresses of an original."""
        self.own_buffers.clear()
        if self.inheritance and self.inheritance.names is not None:
            self.inherit(None)
        self._invalidate_relatives()

    def inherit(self, inheritance: Inheritance | None) -> None:
        """Replaces the parent, which must be neither this object nor one of its descendants."""
        self._invalidate_relatives()
        if self.inheritance:
            self.inheritance.parent._children.discard(self)
        self.inheritance = inheritance
        if inheritance:
            inheritance.parent._children.add(self)
            if inheritance.names is None:
                self.own_buffers = inheritance.parent.own_buffers
        self._invalidate_relatives()

    def detach_children(self) -> None:
        """Stops sharing addresses with the children."""
        for child in list(self._children):
            child.inherit(None)

    def descendants(self) -> Iterator[Addresses]:
        """Yields this object, its children, and theirs."""
        stack = [self]
        while stack:
            yield (addresses := stack.pop())
            stack += addresses._children

    def relatives(self) -> Iterator[Addresses]:
        """Yields all that share a root with this object, itself included."""
        root = self
        while root.inheritance:
            root = root.inheritance.parent
        return root.descendants()

    def note_reading(self, has_entry: bool) -> None:
        """Records that the tree is now the latest to have read an entry, or has left its entry."""
        if has_entry or self._read_time:
            self._read_time = next(_clock) if has_entry else 0
            for relative in self.relatives():
                relative._forget_readers()
            self.has_read_last = has_entry

    def reader_of(self, name: str) -> Cursor | None:
        """Returns the cursor that last read into a column's address, or None."""
        if self.has_read_last:
            return self._cursor()
        if name not in self._readers:
            owner = self._owner_of(name)
            sharing = (
                relative
                for relative in owner.descendants()
                if relative._read_time and relative._owner_of(name) is owner
            )
            last = max(sharing, key=lambda relative: relative._read_time, default=None)
            self._readers[name] = last._cursor() if last else None
        return self._readers[name]

    def _owner_of(self, name: str) -> Addresses:
        """Returns the furthest ancestor that shares a column's address, or else this object."""
        owner = self
        while (inheritance := owner.inheritance) and inheritance.covers(name):
            if name in owner.own_buffers and inheritance.names is not None:
                break
            owner = inheritance.parent
        return owner

    def _forget_readers(self) -> None:
        self._readers.clear()
        self.has_read_last = False
        if cursor := self._cursor():
            cursor.forget_values()

    def _invalidate_relatives(self) -> None:
        """Makes all relatives look up their addresses anew."""
        for relative in self.relatives():
            vars(relative).pop("buffers", None)
            vars(relative).pop("inherited", None)
            relative._forget_readers()
            if cursor := relative._cursor():
                cursor.invalidate()
