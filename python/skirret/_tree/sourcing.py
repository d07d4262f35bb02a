"""Decides where `Fill` takes the value of each branch from.

That is the tree's own buffer if it has one. In ROOT a clone shares the buffers of its original, so
otherwise it is the original's current entry: copied, unless the script has changed it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from skirret._errors import Error
from skirret._tree import objects, recorders
from skirret._tree.buffers import Held, Memory
from skirret._tree.columns import flattened
from skirret._tree.leaf_lists import Leaf
from skirret._tree.objects import ObjectType
from skirret._tree.recorders import Recorder, Source
from skirret._tree.summaries import Summary
from skirret._tree.views import View

if TYPE_CHECKING:
    from skirret._tree.filling import Filling
    from skirret._tree.writing import Writing


def changed_paths(origin: Writing) -> set[str]:
    """Those of the branches whose buffers or lists differ from the current entry."""
    cursor = origin._cursor
    if not (origin._buffers or cursor.edited):
        return set()
    if cursor.piece is None or cursor.entry < 0:
        return {buffer.path for buffer in origin._buffers.values()}
    table = cursor.piece.table
    paths = {table.column(table.index(name))[0] for name in cursor.edited}
    for buffer, holder, name in cursor.links():
        if holder is cursor and not buffer.holds(cursor.columns[name], cursor.row):
            paths.add(buffer.path)
    return paths


def plan(tree: Writing, filling: Filling) -> None:
    enabled = [it for it in filling.branches if it.path not in tree._disabled()]
    paths = tree._changed | {buffer.path for buffer in tree._buffers.values()}
    # An array has as many items as its counter now says.
    recorded = {
        branch.path: branch
        for branch in enabled
        if any(it.path in paths for it in (branch, *filling.branches.counters_of(branch)))
    }
    filling.unplan()
    filling.recorders = {path: recorders_of(tree, branch) for path, branch in recorded.items()}
    filling.plan(list(recorded), [it.path for it in enabled if it.path not in recorded])


def recorders_of(tree: Writing, branch: Summary) -> list[Recorder]:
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
    buffer = _buffer_of(tree, names[0])
    return [
        recorders.Objects(ty, buffer.value if isinstance(buffer, Held) else _view(tree, names[0]))
    ]


def _buffer_of(tree: Writing, name: str) -> Any:
    return tree._buffers.get(name) or (tree._origin or tree)._buffers.get(name)


def _view(tree: Writing, name: str) -> View:
    return View((tree._origin or tree)._cursor, name)


def _of_leaf(tree: Writing, name: str, leaf: Leaf) -> Recorder:
    source = _source(tree, name, leaf)
    if leaf.is_string:
        return recorders.CString(source)
    if leaf.counter is None:
        return recorders.Fixed(leaf, source)
    return recorders.Counted(leaf, source, _counter(tree, leaf.counter))


def _source(tree: Writing, name: str, leaf: Leaf) -> Source:
    if isinstance(buffer := _buffer_of(tree, name), Memory):
        return buffer.data
    view = _view(tree, name)

    def read() -> Any:
        if leaf.is_string:
            return view._items().encode(errors="surrogateescape")  # type: ignore[attr-defined]
        assert leaf.dtype is not None
        return objects.numbers(leaf.dtype, flattened(view._items()))[2]

    return read


def _counter(tree: Writing, leaf_name: str) -> Callable[[], Any]:
    found = tree._branches().leaf_named(leaf_name)
    assert found is not None
    branch, leaf = found
    name = branch.column_names()[branch.leaves.index(leaf)]
    buffer = _buffer_of(tree, name)
    return buffer.number if isinstance(buffer, Memory) else _view(tree, name)._items
