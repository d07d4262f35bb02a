"""The entries of a tree that is being filled, on their way to the core's tree writer.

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
from skirret._tree.recorders import Recorder, Rows, size_of
from skirret._tree.subtrees import Subtree
from skirret._tree.summaries import Branches, Header, Summary

# The approximate limit on the memory of the entries that wait in Python.
_WAITING_BYTES = 32 << 20
# How many entries may wait before their size is known, and at most after that.
_FIRST_WAITING = 64
_MAX_WAITING = 1 << 16


class Filling:
    """The branches and the entries of a tree that can change.

    Entries wait in Python, and go to the core many at a time, so that `Fill` itself does little.
    """

    def __init__(self, name: str, compression: str) -> None:
        self.writer = _core.TreeWriter(name, compression, config.threads())
        # The sizes in here may be out of date. `sized_branches` refreshes them.
        self.branches = Branches()
        self.num_entries = 0
        # A cluster ends after so many entries. Zero leaves that to their size.
        self.cluster_entries = 0
        # A recorder for each leaf of the recorded branches, by the branch's path.
        self.recorders: dict[str, list[Recorder]] = {}
        # Whether it is settled which branches `fill` records, and which it copies.
        self.is_planned = False
        self._rows = Rows([])
        self._captures: list[Callable[[], Any]] = []
        self._appends: list[Callable[[Any], None]] = []
        self.copied: list[str] = []
        # Where the waiting entries are copied from, their numbers there, and their usual size.
        self._source: Subtree | None = None
        self._source_entries: list[int] = []
        self._copied_bytes = 0.0
        self._num_waiting = 0
        self._most_waiting = _FIRST_WAITING
        self._snapshot: Subtree | None = None
        # How many entries each recorded branch has given the writer since the snapshot.
        self._gained: Counter[str] = Counter()
        # Whether the writer, `branches` and the snapshot have all that was filled.
        self._is_flushed = self._are_sizes_current = self._is_snapshot_current = True
        # The paths of the branches that were added when the tree had entries already.
        self._late: list[str] = []
        # The error that left the writer with only a part of some entries.
        self._failure: str | None = None

    def plan(self, recorded: list[str], copied: list[str]) -> None:
        """Sets which branches `fill` records, and which it copies, by their paths."""
        self.flush()
        recorders = [recorder for path in recorded for recorder in self.recorders[path]]
        self._rows = Rows(recorders)
        in_rows = set(self._rows.recorders)
        singles = [recorder for recorder in recorders if recorder not in in_rows]
        sinks: list[Recorder | Rows] = [self._rows, *singles] if in_rows else [*singles]
        self._captures = [sink.capture for sink in sinks]
        self._appends = [sink.entries.append for sink in sinks]
        self.copied = copied
        self._source = None
        self.is_planned = True

    def drop_plan(self) -> None:
        """Flushes and drops the plan, before a change to the branches or to their addresses."""
        self.flush()
        self.recorders = {}
        self.is_planned = False

    def adopt(self, table: _core.Table, paths: list[str] | None) -> None:
        """Starts with the branches of a table that are at `paths`, or else with all."""
        self.writer.adopt(table, paths)
        self.branches = Branches(self.writer.summaries())
        self._snapshot = None

    def add_leaves(self, name: str, leaf_list: str, leaves: list[Leaf]) -> Summary:
        self.writer.add_leaves(name, leaf_list, leaves)
        return self._added(Summary(name, name, leaf_list, "TBranch", "", leaves))

    def add_objects(self, name: str, ty: ObjectType) -> Summary:
        self.writer.add_objects(name, ty.class_name, ty.tree([]))
        leaf = Leaf(name, name, "TLeafElement", 1, 0, False, None)
        return self._added(Summary(name, name, name, "TBranchElement", ty.class_name, [leaf]))

    def _added(self, branch: Summary) -> Summary:
        self.branches.add(branch)
        self._late += [branch.path] if self.num_entries else []
        self._snapshot = None
        return branch

    def require_caught_up(self, paths: list[str]) -> None:
        """Refuses to go on with late branches whose next values would land in earlier entries."""
        for path in filter(paths.__contains__, self._late):
            if (count := self.sized_branches().by_path[path].num_entries) < self.num_entries:
                raise Error(
                    f'the branch "{path}" has {count} entries and the tree {self.num_entries}, so'
                    " the tree's Fill would put its value into an earlier entry than the others;"
                    " call the branch's own Fill for the entries that it lacks"
                )

    @property
    def has_waiting(self) -> bool:
        """Whether any entries have not reached the writer yet."""
        return not self._is_flushed

    def stored_bytes(self) -> int:
        """Returns the compressed size of the baskets that are full."""
        return sum(branch.stored_bytes for branch in self.sized_branches())

    def fill(self, source: Subtree | None, entry: int) -> None:
        """Appends an entry, whose copied branches are those of `entry` in `source`."""
        # Every value is captured before any is appended, so a failure appends nothing.
        values = [capture() for capture in self._captures]
        if source is not None:
            if source is not self._source:
                self._copy_from(source)
            self._source_entries.append(entry)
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
        values = [recorder.capture() for recorder in recorders]
        for recorder, value in zip(recorders, values, strict=True):
            recorder.entries.append(value)
        self._is_flushed = False
        if recorders[0].count >= self._most_waiting:
            self.flush()

    def copy_entries(self, source: Subtree, entries: Sequence[int]) -> None:
        """Appends these entries of `source`. No branch may be recorded."""
        self._copy_from(source)
        step = self.cluster_entries or int(_WAITING_BYTES / (self._copied_bytes + 1)) + 1
        for start in range(0, len(entries), step):
            self._source_entries = list(entries[start : start + step])
            self.set_entries(
                self.num_entries + len(self._source_entries), bool(self.cluster_entries)
            )

    def copy_baskets(self, source: Subtree, recodes: bool) -> None:
        """Appends all of `source` by whole baskets. `recodes` applies this tree's compression."""
        self._copy_from(source)
        with self._changing():
            self.writer.copy_baskets(source.original, self.copied, recodes)
        self.set_entries(self.num_entries + len(source.entries))

    def set_entries(self, num_entries: int, ends_cluster: bool = False) -> None:
        self.num_entries = num_entries
        self._is_flushed = False
        self._snapshot = None
        self.flush(ends_cluster)

    def clear(self) -> None:
        self.flush()
        self.writer.clear()
        self.set_entries(0)

    def flush(self, ends_cluster: bool = False) -> None:
        """Hands the waiting entries to the writer."""
        with self._changing():
            if not self._is_flushed:
                entry_bytes = self._hand_over_recorded() + self._copied_bytes
                if self._source_entries and self._source:
                    self.writer.copy_entries(
                        self._source.original, self.copied, self._source_entries
                    )
                self.writer.set_entries(self.num_entries, ends_cluster)
                fitting = int(_WAITING_BYTES / (entry_bytes + 1))
                self._most_waiting = min(fitting, 32 * self._most_waiting + 1, _MAX_WAITING)
                self._source_entries = []
                self._num_waiting = 0
                self._is_flushed = True
                self._are_sizes_current = self._is_snapshot_current = False

    def sized_branches(self) -> Branches:
        """Returns the branches with their current numbers of entries and bytes."""
        self.flush()
        if not self._are_sizes_current:
            self.branches = Branches(self.writer.summaries())
            self._are_sizes_current = True
        return self.branches

    def snapshot(self, title: str, entry: int | None = None) -> Subtree:
        """Returns the entries as a table to read. For one `entry`, an earlier snapshot may do."""
        if entry is None or self.outdates(self._snapshot, entry):
            self.flush()
            if self._snapshot is None or not self._is_snapshot_current:
                self._snapshot = Subtree(self.writer.table(Header("TTree", title, 1, [], [], None)))
                self._snapshot.short_branches = {
                    branch.path: branch.num_entries
                    for branch in self.sized_branches()
                    if branch.num_entries < self.num_entries and branch.leaves
                }
                self._is_snapshot_current = True
                self._gained.clear()
        assert self._snapshot is not None
        return self._snapshot

    def outdates(self, subtree: Subtree | None, entry: int) -> bool:
        """Returns whether `entry` has been given values that `subtree` lacks."""
        if subtree is None or subtree is not self._snapshot or entry not in subtree.entries:
            return True
        if subtree.short_branches:
            self._rows.distribute()
        for path, count in subtree.short_branches.items():
            waiting = self.recorders[path][0].count if path in self.recorders else 0
            if count <= entry < count + self._gained[path] + waiting:
                return True
        return False

    def _copy_from(self, source: Subtree) -> None:
        self.flush()
        stored = source.branches.by_path
        if missing := [path for path in self.copied if path not in stored]:
            raise Error(f'this file of the tree that is copied has no branch "{missing[0]}"')
        total = sum(stored[path].unpacked_bytes for path in self.copied)
        self._source = source
        self._copied_bytes = total / max(len(source.entries), 1)
        self._most_waiting = min(self._most_waiting, int(_WAITING_BYTES / (self._copied_bytes + 1)))

    def _hand_over_recorded(self) -> float:
        """Passes the recorded values to the writer. Returns about what an entry took in Python."""
        entry_bytes = 0.0
        self._rows.distribute()
        for path, recorders in self.recorders.items():
            if count := recorders[0].count:
                trees = [recorder.tree() for recorder in recorders]
                self.writer.append(path, trees)
                self._gained[path] += count
                entry_bytes += size_of(trees) / count
                for recorder in recorders:
                    recorder.clear()
        return entry_bytes

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """Guards a write. After a failure the branches may differ in length, so all writes fail."""
        if self._failure:
            raise Error(f"the tree lacks entries because of an earlier error: {self._failure}")
        try:
            yield
        except BaseException as error:
            self._failure = str(error) or type(error).__name__
            raise
