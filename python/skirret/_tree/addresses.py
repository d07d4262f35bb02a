"""Where the value of each branch is, among a tree and those that share its addresses.

In ROOT each branch reads into one place in memory, and is filled from there. A clone has the places
of its original, and the tree of a chain's file those of the chain. So for all these *relatives*:

- If the script has given a place a buffer, the value is in that. Each of them fills it.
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

_turns = count(1)


class Inheritance(NamedTuple):
    """The places that a tree has from another."""

    origin: Addresses
    # The names of their columns. None stands for all, with any buffers that either tree gets.
    names: frozenset[str] | None
    # The other tree, if it must live as long as this one.
    kept: object = None

    def covers(self, name: str) -> bool:
        return self.names is None or name in self.names


class Addresses:
    """Those of one tree, by the names of its columns."""

    def __init__(self, cursor: Cursor) -> None:
        self._cursor = weakref.ref(cursor)
        # The buffers that the script has given to this very tree.
        self.own: dict[str, Buffer] = {}
        self.inheritance: Inheritance | None = None
        self._heirs: weakref.WeakSet[Addresses] = weakref.WeakSet()
        # It is higher than those of the relatives that have read before it. 0 if it has no entry.
        self._turn = 0
        self.has_read_last = False
        # What `reader_of` has given since the last change.
        self._readers: dict[str, Cursor | None] = {}

    @cached_property
    def buffers(self) -> dict[str, Buffer]:
        """Its own, and those that it inherits."""
        return self.inherited | self.own

    @cached_property
    def inherited(self) -> dict[str, Buffer]:
        if (inheritance := self.inheritance) is None:
            return {}
        offered = inheritance.origin.buffers.items()
        return {
            name: it for name, it in offered if inheritance.covers(name) and name not in self.own
        }

    def bind(self, path: str, buffers: dict[str, Buffer]) -> None:
        """Replaces the buffers of the branch at `path`."""
        for name in [name for name, buffer in self.own.items() if buffer.path == path]:
            del self.own[name]
        for buffer in buffers.values():
            buffer.path = path
        self.own |= buffers
        self._announce()

    def reset(self) -> None:
        """Gives up all the buffers, and the places of an original."""
        self.own.clear()
        if self.inheritance and self.inheritance.names is not None:
            self.inherit(None)
        self._announce()

    def inherit(self, inheritance: Inheritance | None) -> None:
        """The origin must not be itself, or one of its heirs."""
        self._announce()
        if self.inheritance:
            self.inheritance.origin._heirs.discard(self)
        self.inheritance = inheritance
        if inheritance:
            inheritance.origin._heirs.add(self)
            if inheritance.names is None:
                self.own = inheritance.origin.own
        self._announce()

    def disinherit(self) -> None:
        """Leaves its heirs with places of their own."""
        for heir in list(self._heirs):
            heir.inherit(None)

    def descendants(self) -> Iterator[Addresses]:
        """Itself, its heirs, and theirs."""
        waiting = [self]
        while waiting:
            yield (each := waiting.pop())
            waiting += each._heirs

    def relatives(self) -> Iterator[Addresses]:
        """It is one of them."""
        root = self
        while root.inheritance:
            root = root.inheritance.origin
        return root.descendants()

    def note_reading(self, has_entry: bool) -> None:
        """Its tree has read an entry after all its relatives, or else has left its entry."""
        if has_entry or self._turn:
            self._turn = next(_turns) if has_entry else 0
            for each in self.relatives():
                each._forget_readers()
            self.has_read_last = has_entry

    def reader_of(self, name: str) -> Cursor | None:
        """The cursor that has last read into the place of a column, if any has."""
        if self.has_read_last:
            return self._cursor()
        if name not in self._readers:
            owner = self._owner_of(name)
            sharing = (it for it in owner.descendants() if it._turn and it._owner_of(name) is owner)
            last = max(sharing, key=lambda each: each._turn, default=None)
            self._readers[name] = last._cursor() if last else None
        return self._readers[name]

    def _owner_of(self, name: str) -> Addresses:
        """The first of the relatives that had the place of a column."""
        owner = self
        while (inheritance := owner.inheritance) and inheritance.covers(name):
            if name in owner.own and inheritance.names is not None:
                break
            owner = inheritance.origin
        return owner

    def _forget_readers(self) -> None:
        self._readers.clear()
        self.has_read_last = False
        if cursor := self._cursor():
            cursor.forget_values()

    def _announce(self) -> None:
        """Has all the relatives look up their places anew."""
        for each in self.relatives():
            vars(each).pop("buffers", None)
            vars(each).pop("inherited", None)
            each._forget_readers()
            if cursor := each._cursor():
                cursor.reconsider()
