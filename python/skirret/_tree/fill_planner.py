"""Decides how `Fill` takes each branch's value from its address. See `addresses.py`.

A value that is still that of a stored entry is copied from there. Any other is recorded.
"""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any

from skirret._common.errors import Error
from skirret._tree import objects, recorders
from skirret._tree.buffers import LeafBuffer, ObjectBuffer
from skirret._tree.columns import flattened
from skirret._tree.leaf_lists import Leaf
from skirret._tree.objects import ObjectType
from skirret._tree.recorders import Recorder, Source
from skirret._tree.summaries import Summary
from skirret._tree.views import View

if TYPE_CHECKING:
    from skirret._tree.cursor import Cursor
    from skirret._tree.filling import Filling
    from skirret._tree.state import TreeState


class FillPlanner:
    """Keeps the plan of one tree's `Filling` up to date: which branches it copies or records."""

    def __init__(self) -> None:
        # The paths of the branches whose values were seen to differ from the entry that is copied.
        self._changed: set[str] = set()
        # The cursor's number of changes when the plan was made.
        self._planned_at = -1
        # The last cursor that was found to have read all the copied branches.
        self._source: weakref.ref[Cursor] | None = None

    def prepare(self, tree: TreeState, filling: Filling) -> Cursor | None:
        """Updates the plan. Returns the cursor whose entry the next `Fill` copies, or None."""
        if not filling.is_planned or self._planned_at != tree._cursor.num_changes:
            self._plan(tree, filling)
        # Fast path for a plain skim: the source has read last, and there is no edit and no shared
        # buffer, so no value can differ from its stored entry.
        last_source = self._source and self._source()
        if (
            last_source
            and last_source.addresses.has_read_last
            and not (last_source.edited or tree._addresses.inherited)
        ):
            return last_source
        while filling.copied:
            source = tree._addresses.reader_of(filling.copied[0])
            if changed := self._differing(tree, filling, source) - self._changed:
                self._changed |= changed
                self._plan(tree, filling)
            elif source is None:
                raise Error(
                    f'Fill has no value for the branch "{filling.copied[0]}": it has no buffer,'
                    " and no entry has been read to take it from"
                )
            else:
                return source
        return None

    def record_branch(self, tree: TreeState, filling: Filling, path: str) -> None:
        """Makes sure that one branch has recorders."""
        if self._planned_at != tree._cursor.num_changes:
            filling.drop_plan()
            self._planned_at = tree._cursor.num_changes
        if path not in filling.recorders:
            filling.recorders[path] = _recorders_of(tree, filling.branches.by_path[path])

    def _differing(self, tree: TreeState, filling: Filling, source: Cursor | None) -> set[str]:
        """Returns the paths of the branches whose values are not those of `source`'s entry."""
        addresses = tree._addresses
        if source is None:
            return {buffer.path for buffer in addresses.inherited.values()}
        paths = set(source.edited)
        if addresses.inherited:
            live = source.live_buffers()
            for name, buffer in addresses.inherited.items():
                if buffer.path not in self._changed and not (
                    name in live and buffer.holds(source.columns[name], source.row)
                ):
                    paths.add(buffer.path)
        if not (source.addresses.has_read_last and self._source and self._source() is source):
            others = [path for path in filling.copied if addresses.reader_of(path) is not source]
            self._source = None if others else weakref.ref(source)
            paths.update(others)
        return paths

    def _plan(self, tree: TreeState, filling: Filling) -> None:
        enabled = [branch for branch in filling.branches if branch.path not in tree._disabled()]
        filling.require_caught_up([branch.path for branch in enabled])
        edited = {
            name.rpartition("/")[0] for name in self._changed - filling.branches.by_path.keys()
        }
        paths = (
            self._changed
            | edited
            | {buffer.path for buffer in tree._addresses.own_buffers.values()}
        )
        # An array has as many items as its counter now says.
        recorded = {
            branch.path: branch
            for branch in enabled
            if any(
                needed.path in paths for needed in (branch, *filling.branches.counters_of(branch))
            )
        }
        filling.drop_plan()
        filling.recorders = {path: _recorders_of(tree, branch) for path, branch in recorded.items()}
        filling.plan(
            list(recorded), [branch.path for branch in enabled if branch.path not in recorded]
        )
        self._planned_at = tree._cursor.num_changes
        self._source = None


def _recorders_of(tree: TreeState, branch: Summary) -> list[Recorder]:
    names = branch.column_names()
    if branch.kind == "TBranch" and not any(leaf.letter in "fd" for leaf in branch.leaves):
        return [_of_leaf(tree, *pair) for pair in zip(names, branch.leaves, strict=True)]
    is_whole = branch.mother_idx is None and not tree._branches().children_of(branch)
    ty = ObjectType.named(branch.class_name) if is_whole else None
    if ty is None or branch.kind != "TBranchElement":
        raise Error(
            f'Fill cannot write new values to the branch "{branch.name}", only copy its entries;'
            " give the new values a branch of their own"
        )
    buffer = tree._addresses.buffers.get(names[0])
    read = buffer.value if isinstance(buffer, ObjectBuffer) else View(tree._cursor, names[0])._items
    return [recorders.Objects(ty, read)]


def _of_leaf(tree: TreeState, name: str, leaf: Leaf) -> Recorder:
    source = _source(tree, name, leaf)
    cursor = tree._cursor
    if leaf.is_string:
        return recorders.CString(source)
    if leaf.counter is None:
        return recorders.Fixed(leaf, source)
    counter = tree._branches().column_of(leaf.counter)
    buffer = tree._addresses.buffers.get(counter)
    return recorders.Counted(leaf, source, buffer.value if buffer else View(cursor, counter)._items)


def _source(tree: TreeState, name: str, leaf: Leaf) -> Source:
    if isinstance(buffer := tree._addresses.buffers.get(name), LeafBuffer):
        if buffer.leaf.dtype != leaf.dtype:
            raise Error(f'"{leaf.name}" holds {leaf.dtype}, but its buffer {buffer.leaf.dtype}')
        return buffer.data
    view = View(tree._cursor, name)

    def read() -> Any:
        if leaf.is_string:
            return view._items().encode(errors="surrogateescape")
        assert leaf.dtype is not None
        return objects.numbers(leaf.dtype, flattened(view._items()))[2]

    return read
