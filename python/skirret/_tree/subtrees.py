"""The subtrees of a chain, one for each file. A plain tree has a single one."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property

from skirret import _core
from skirret._frame.chain import Member
from skirret._tree.summaries import Branches


class Subtree:
    """One file's part of a chain: its open table, and the entry range that it has in the chain.

    The entries of a tree that is being filled are read through one too, which has no `member`.
    """

    def __init__(
        self, table: _core.Table, member: Member | None = None, number: int = 0, first: int = 0
    ) -> None:
        self.table = table
        self.member = member
        self.number = number
        self.entries = range(first, first + table.num_entries)
        # By path, the number of entries of each new branch that has fewer than the tree.
        self.short_branches: dict[str, int] = {}
        self._readers: dict[str, _core.Reader | None] = {}

    @cached_property
    def original(self) -> _core.SourceTree:
        return _core.SourceTree(self.table)

    @cached_property
    def branches(self) -> Branches:
        return Branches(self.original.summaries())

    def reader(self, name: str) -> _core.Reader | None:
        """Returns a column's reader, or None. It is cached to keep its page between batches."""
        if name not in self._readers:
            self._readers[name] = self.table.object_reader(name)
        return self._readers[name]


class Subtrees:
    """Opens a chain's subtrees on demand, and remembers their sizes.

    Only the first and the latest stay open.
    """

    def __init__(self, members: list[Member]) -> None:
        # The chain's own list, which may grow.
        self._members = members
        # For each subtree that has been counted, the entry after its last, and its weight.
        self.ends: list[int] = []
        self.weights: list[float] = []
        self._open: dict[int, Subtree] = {}

    def __len__(self) -> int:
        return len(self._members) or len(self._open)

    def hold(self, subtree: Subtree) -> None:
        """Makes a subtree that is open already the only one."""
        self._open = {0: subtree}
        self.ends = [len(subtree.entries)]
        self.weights = [subtree.table.weight]

    def numbered(self, number: int) -> Subtree:
        """Opens a subtree by its index. The earlier ones are counted first, to find its entries."""
        while len(self.ends) < number:
            self.numbered(len(self.ends))
        if number not in self._open:
            member = self._members[number]
            first = self.ends[number - 1] if number else 0
            subtree = Subtree(member.open(), member, number, first)
            self._open = {idx: subtree for idx, subtree in self._open.items() if idx == 0}
            self._open[number] = subtree
            if number == len(self.ends):
                self.ends.append(subtree.entries.stop)
                self.weights.append(subtree.table.weight)
        return self._open[number]

    def holding(self, entry: int) -> Subtree | None:
        """Opens the subtree that has an entry. None if there is no such entry."""
        while (number := bisect_right(self.ends, entry)) < len(self) and entry >= 0:
            if entry in (subtree := self.numbered(number)).entries:
                return subtree
        return None

    @property
    def are_counted(self) -> bool:
        return len(self.ends) == len(self)

    def count(self) -> int:
        if not self.are_counted:
            self.numbered(len(self) - 1)
        return self.ends[-1] if self.ends else 0

    def close(self) -> None:
        """Releases the files. They are opened again if they are needed."""
        if self._members:
            self._open.clear()
