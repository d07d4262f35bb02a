"""The entries of a tree that is being filled, on their way to the core's draft.

A branch is either *recorded* from the script's buffers, or *copied* from the current entry of the
tree that this one was cloned from. Copying takes only the entry's number, and decodes nothing.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from skirret import _core
from skirret._common import config
from skirret._common.errors import Error
from skirret._tree.leaf_lists import Leaf
from skirret._tree.objects import ObjectType
from skirret._tree.pieces import Piece
from skirret._tree.recorders import Recorder, Rows, size_of
from skirret._tree.summaries import Branches, Header, Summary

# The entries that wait in Python take about so much at most.
_WAITING_BYTES = 32 << 20
# How many may wait before their size is known, and after.
_FIRST_WAITING, _MOST_WAITING = 64, 1 << 16


class Filling:
    def __init__(self, name: str, compression: str) -> None:
        self.draft = _core.Draft(name, compression, config.threads())
        # Their sizes may be out of date.
        self.branches = Branches()
        self.num_entries = 0
        # A cluster ends after so many entries. Zero leaves that to their size.
        self.cluster_entries = 0
        # For the branches that are recorded, by their paths, a recorder for each leaf.
        self.recorders: dict[str, list[Recorder]] = {}
        # Whether it is settled which branches `fill` records, and which it copies.
        self.is_planned = False
        self._rows = Rows([])
        self._captures: list[Callable[[], Any]] = []
        self._appends: list[Callable[[Any], None]] = []
        self.copied: list[str] = []
        # Where the waiting entries are copied from, their numbers there, and their usual size.
        self._source: Piece | None = None
        self._wanted: list[int] = []
        self._copied_bytes = 0.0
        self._num_waiting, self._most_waiting = 0, _FIRST_WAITING
        self._snapshot: Piece | None = None
        # How many entries each recorded branch has given the draft since the snapshot.
        self._gained: Counter[str] = Counter()
        # Whether the draft, `branches` and the snapshot have all that was filled.
        self._is_flushed = self._are_sizes_current = self._is_snapshot_current = True
        # The paths of the branches that were added when it had entries already.
        self._late: list[str] = []
        # The error that left the draft with only a part of some entries.
        self._damage: str | None = None

    def plan(self, recorded: list[str], copied: list[str]) -> None:
        self.flush()
        recorders = [each for path in recorded for each in self.recorders[path]]
        self._rows = Rows(recorders)
        in_rows = set(self._rows.recorders)
        singles = [each for each in recorders if each not in in_rows]
        takers: list[Recorder | Rows] = [self._rows, *singles] if in_rows else [*singles]
        self._captures = [each.capture for each in takers]
        self._appends = [each.entries.append for each in takers]
        self.copied, self._source, self.is_planned = copied, None, True

    def unplan(self) -> None:
        """For before a change to the branches, or to where their values come from."""
        self.flush()
        self.recorders, self.is_planned = {}, False

    def adopt(self, table: _core.Table, paths: list[str] | None) -> None:
        """Starts with the branches of a table that are at `paths`, or else with all."""
        self.draft.adopt(table, paths)
        self.branches, self._snapshot = Branches(self.draft.summaries()), None

    def add_leaves(self, name: str, leaf_list: str, leaves: list[Leaf]) -> Summary:
        self.draft.add_leaves(name, leaf_list, leaves)
        return self._added(Summary(name, name, leaf_list, "TBranch", "", leaves))

    def add_objects(self, name: str, ty: ObjectType) -> Summary:
        self.draft.add_objects(name, ty.class_name, ty.tree([]))
        leaf = Leaf(name, name, "TLeafElement", 1, 0, False, None)
        return self._added(Summary(name, name, name, "TBranchElement", ty.class_name, [leaf]))

    def _added(self, branch: Summary) -> Summary:
        self.branches.add(branch)
        self._late += [branch.path] if self.num_entries else []
        self._snapshot = None
        return branch

    def require_level(self, paths: list[str]) -> None:
        """Refuses to go on with branches whose next values would land in earlier entries."""
        for path in filter(paths.__contains__, self._late):
            if (count := self.sized_branches().by_path[path].num_entries) < self.num_entries:
                raise Error(
                    f'the branch "{path}" has {count} entries and the tree {self.num_entries}, so'
                    " the tree's Fill would put its value into an earlier entry than the others;"
                    " call the branch's own Fill for the entries that it lacks"
                )

    @property
    def has_waiting(self) -> bool:
        """Whether there are entries that the draft lacks."""
        return not self._is_flushed

    def stored_bytes(self) -> int:
        """Those of the baskets that are full."""
        return sum(branch.stored_bytes for branch in self.sized_branches())

    def fill(self, source: Piece | None, entry: int) -> None:
        """Appends an entry, whose copied branches are those of `entry` in `source`."""
        # Nothing is appended unless all can be.
        values = [capture() for capture in self._captures]
        if source is not None:
            if source is not self._source:
                self._copy_from(source)
            self._wanted.append(entry)
        for append, value in zip(self._appends, values, strict=False):
            append(value)
        self.num_entries += 1
        self._num_waiting += 1
        self._is_flushed = False
        if self.cluster_entries and self.num_entries % self.cluster_entries == 0:
            self.flush(ends_cluster=True)
        elif self._num_waiting >= self._most_waiting:
            self.flush()

    def fill_branch(self, path: str) -> None:
        """Appends an entry to one recorded branch, and not to the tree."""
        self._rows.distribute()
        recorders = self.recorders[path]
        for recorder, value in zip(recorders, [it.capture() for it in recorders], strict=True):
            recorder.entries.append(value)
        self._is_flushed = False
        if recorders[0].count >= self._most_waiting:
            self.flush()

    def copy_entries(self, source: Piece, entries: Sequence[int]) -> None:
        """Like `fill` for each of `entries`, if no branch is recorded."""
        self._copy_from(source)
        step = self.cluster_entries or int(_WAITING_BYTES / (self._copied_bytes + 1)) + 1
        for start in range(0, len(entries), step):
            self._wanted = list(entries[start : start + step])
            self.set_entries(self.num_entries + len(self._wanted), bool(self.cluster_entries))

    def copy_baskets(self, source: Piece, recodes: bool) -> None:
        """Likewise for all the entries of `source`. With `recodes` they get its own compression."""
        self._copy_from(source)
        with self._changing():
            self.draft.copy_baskets(source.original, self.copied, recodes)
        self.set_entries(self.num_entries + len(source.entries))

    def set_entries(self, num_entries: int, ends_cluster: bool = False) -> None:
        self.num_entries, self._is_flushed, self._snapshot = num_entries, False, None
        self.flush(ends_cluster)

    def clear(self) -> None:
        self.flush()
        self.draft.clear()
        self.set_entries(0)

    def flush(self, ends_cluster: bool = False) -> None:
        """Hands the waiting entries to the draft."""
        with self._changing():
            if not self._is_flushed:
                entry_bytes = self._hand_over_recorded() + self._copied_bytes
                if self._wanted and self._source:
                    self.draft.copy_entries(self._source.original, self.copied, self._wanted)
                self.draft.set_entries(self.num_entries, ends_cluster)
                fitting = int(_WAITING_BYTES / (entry_bytes + 1))
                self._most_waiting = min(fitting, 32 * self._most_waiting + 1, _MOST_WAITING)
                self._wanted, self._num_waiting, self._is_flushed = [], 0, True
                self._are_sizes_current = self._is_snapshot_current = False

    def sized_branches(self) -> Branches:
        """With their numbers of entries and bytes as they are now."""
        self.flush()
        if not self._are_sizes_current:
            self.branches, self._are_sizes_current = Branches(self.draft.summaries()), True
        return self.branches

    def snapshot(self, title: str, entry: int | None = None) -> Piece:
        """Its entries as a table. An earlier one will do if only `entry` is wanted, and in it."""
        if entry is None or self.outdates(self._snapshot, entry):
            self.flush()
            if self._snapshot is None or not self._is_snapshot_current:
                self._snapshot = Piece(self.draft.table(Header("TTree", title, 1, [], [], None)))
                self._snapshot.short_branches = {
                    branch.path: branch.num_entries
                    for branch in self.sized_branches()
                    if branch.num_entries < self.num_entries and branch.leaves
                }
                self._is_snapshot_current = True
                self._gained.clear()
        assert self._snapshot is not None
        return self._snapshot

    def outdates(self, piece: Piece | None, entry: int) -> bool:
        """Whether it has values of `entry` that `piece` lacks."""
        if piece is None or piece is not self._snapshot or entry not in piece.entries:
            return True
        if piece.short_branches:
            self._rows.distribute()
        for path, count in piece.short_branches.items():
            waiting = self.recorders[path][0].count if path in self.recorders else 0
            if count <= entry < count + self._gained[path] + waiting:
                return True
        return False

    def _copy_from(self, source: Piece) -> None:
        self.flush()
        stored = source.branches.by_path
        if missing := [path for path in self.copied if path not in stored]:
            raise Error(f'this file of the tree that is copied has no branch "{missing[0]}"')
        total = sum(stored[path].unpacked_bytes for path in self.copied)
        self._source, self._copied_bytes = source, total / max(len(source.entries), 1)
        self._most_waiting = min(self._most_waiting, int(_WAITING_BYTES / (self._copied_bytes + 1)))

    def _hand_over_recorded(self) -> float:
        """Gives about what an entry took while it waited."""
        entry_bytes = 0.0
        self._rows.distribute()
        for path, recorders in self.recorders.items():
            if count := recorders[0].count:
                trees = [each.tree() for each in recorders]
                self.draft.append(path, trees)
                self._gained[path] += count
                entry_bytes += size_of(trees) / count
                for each in recorders:
                    each.clear()
        return entry_bytes

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """If the block fails, the branches may differ in length, so the draft is of no more use."""
        if self._damage:
            raise Error(f"the tree lacks entries because of an earlier error: {self._damage}")
        try:
            yield
        except BaseException as error:
            self._damage = str(error) or type(error).__name__
            raise
