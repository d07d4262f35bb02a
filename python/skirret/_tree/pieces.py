"""The tables that make up a tree or a chain. Each is opened when an entry in it is wanted."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property

from skirret import _core
from skirret._frame.chain import Member
from skirret._tree.summaries import Branches


class Piece:
    """One open table, and its place in the chain."""

    def __init__(
        self, table: _core.Table, member: Member | None = None, number: int = 0, first: int = 0
    ) -> None:
        self.table, self.member, self.number = table, member, number
        self.entries = range(first, first + table.num_entries)
        # The numbers of entries of the new branches that have fewer than the tree, by name.
        self.short_branches: dict[str, int] = {}
        self._readers: dict[str, _core.Reader | None] = {}

    @cached_property
    def original(self) -> _core.Original:
        return _core.Original(self.table)

    @cached_property
    def branches(self) -> Branches:
        return Branches(self.original.summaries())

    def reader(self, name: str) -> _core.Reader | None:
        """None if it has no such column. A reader keeps its page from one batch to the next."""
        if name not in self._readers:
            self._readers[name] = self.table.object_reader(name)
        return self._readers[name]


class Pieces:
    """Keeps the first piece and the latest one open, and remembers the sizes of all."""

    def __init__(self, members: list[Member]) -> None:
        # The chain's own list, which may grow.
        self._members = members
        # For the tables that have been counted, the entry after each, and its weight.
        self.ends: list[int] = []
        self.weights: list[float] = []
        self._open: dict[int, Piece] = {}

    def __len__(self) -> int:
        return len(self._members) or len(self._open)

    def hold(self, piece: Piece) -> None:
        """Makes it consist of one table that is open already."""
        self._open, self.ends, self.weights = {0: piece}, [len(piece.entries)], [piece.table.weight]

    def numbered(self, number: int) -> Piece:
        while len(self.ends) < number:
            self.numbered(len(self.ends))
        if number not in self._open:
            member, first = self._members[number], self.ends[number - 1] if number else 0
            piece = Piece(member.open(), member, number, first)
            self._open = {idx: each for idx, each in self._open.items() if idx == 0}
            self._open[number] = piece
            if number == len(self.ends):
                self.ends.append(piece.entries.stop)
                self.weights.append(piece.table.weight)
        return self._open[number]

    def holding(self, entry: int) -> Piece | None:
        while (number := bisect_right(self.ends, entry)) < len(self) and entry >= 0:
            if entry in (piece := self.numbered(number)).entries:
                return piece
        return None

    @property
    def are_counted(self) -> bool:
        return len(self.ends) == len(self)

    def count(self) -> int:
        if not self.are_counted:
            self.numbered(len(self) - 1)
        return self.ends[-1] if self.ends else 0

    def close(self) -> None:
        """Lets go of the files. They are opened again if they are needed."""
        if self._members:
            self._open.clear()
