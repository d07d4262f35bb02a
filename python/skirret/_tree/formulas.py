"""Computes `TTreeFormula`s with a frame. The core translates them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from skirret import _core
from skirret._common.errors import Error, require_integer
from skirret._frame import RDataFrame, folds
from skirret._frame.chain import Chain

if TYPE_CHECKING:
    from skirret._tree.state import TreeState

# ROOT's `kMaxEntries`, which stands for all, or for an unknown number.
MAX_ENTRIES = 2**63 - 1


class Query(NamedTuple):
    """A frame that computes some formulas, and the names of the columns that hold them."""

    # Filtered to the entries in which any instance is selected.
    frame: RDataFrame
    translation: _core.Translation

    def for_each_batch(self, callback: Callable[[list[Any], Any], None]) -> None:
        """Calls `callback(values, weights)` with the selected instances, in order.

        Each formula's values are a NumPy array. The weights are None without a selection.
        """
        import numpy as np

        values = self.translation.values
        weights = self.translation.weights
        names = list(dict.fromkeys([*values, *filter(None, [weights])]))

        def flatten(rows: _core.Arrays) -> None:
            flat = (tree[2] if tree[0] == "list" else tree for tree in rows.trees())
            arrays = {name: np.asarray(tree[1]) for name, tree in zip(names, flat, strict=True)}
            callback([arrays[name] for name in values], arrays[weights] if weights else None)

        self.frame._folded(folds.Visiting(flatten), names).GetValue()


class _WithFriends(Chain):
    """A tree's entries with only some of its friends."""

    def __init__(self, tree: Chain, friends: list[tuple[str, Chain]]) -> None:
        super().__init__(tree._name)
        self._tree = tree
        self._files = tree._files
        self._is_tree = tree._is_tree
        self._friends = friends

    def _unsaved_table(self) -> _core.Table | None:
        return self._tree._unsaved_table()


def entry_range(nentries: int, firstentry: int) -> range:
    """Converts ROOT's two arguments to a range. A negative `nentries` means all."""
    first = require_integer(firstentry, "firstentry")
    count = require_integer(nentries, "nentries")
    if first < 0:
        raise Error(f"firstentry cannot be {first}")
    return range(first, MAX_ENTRIES if count < 0 else min(first + count, MAX_ENTRIES))


def query(
    tree: TreeState,
    formulas: Sequence[str],
    selection: str = "",
    entries: range = range(MAX_ENTRIES),
) -> Query:
    """Builds the frame that computes `formulas` on the selected entries of a tree."""
    frame = _frame_of(tree, entries)
    translation = _translated(tree, frame, formulas, selection)
    trees = tree._with_friends()
    if len(trees) > 1 and (lean := _without_unused_friends(tree, translation.columns)) is not None:
        frame = _frame_of(lean, entries)
    for column in translation.columns:
        if any(member._statuses for _, member in trees):
            resolved = tree._resolve_frame_column(column)
            if resolved and not resolved.tree._is_enabled(resolved.name):
                raise Error(f'the branch "{column}" is switched off; see SetBranchStatus')
        # As in ROOT, an entry for which an indexed friend has no match is left out.
        if any(member._keys or member._index for _, member in trees[1:]):
            frame = frame.FilterAvailable(column)
    frame = _with_steps(frame, translation)
    if translation.condition:
        frame = frame._then("filter", expression=translation.condition)
    return Query(frame, translation)


def key_values(tree: TreeState, keys: Sequence[str], entries: range) -> list[Any]:
    """Returns each key of an index in these entries, as an array of 64-bit integers."""
    frame = _frame_of(tree, entries)
    # A formula computes in doubles, which would round a large event number.
    formulas = [key for key in keys if not frame.HasColumn(key.strip())]
    translation = _translated(tree, frame, formulas, "")
    computed = dict(zip(formulas, translation.values, strict=True))
    names = [computed.get(key, key.strip()) for key in keys]
    arrays = _with_steps(frame, translation).AsNumpy(list(dict.fromkeys(names)))
    if translation.condition or any(array.dtype == object for array in arrays.values()):
        raise Error(f"the keys {' and '.join(keys)} must have one number for each entry")
    return [arrays[name].astype("int64") for name in names]


def _without_unused_friends(tree: TreeState, columns: list[str]) -> Chain | _core.Table | None:
    """Returns the tree without the friends that have none of the columns.

    The lengths of those friends then do not matter. None if there are no such friends, or if a
    frame would find them anyway.
    """
    references = [tree._resolve_frame_column(column) for column in columns]
    holders = {id(reference.tree) for reference in references if reference}
    if not all(references):
        return None
    if tree._is_tree and holders <= {id(tree)} and (subtree := tree._first_subtree()):
        return subtree.table
    used = [
        (alias, friend)
        for alias, friend in tree._friends
        if any(id(member) in holders for _, member in friend._with_friends((tree,)))  # type: ignore[attr-defined]
    ]
    return _WithFriends(tree, used) if len(used) < len(tree._friends) else None


def _frame_of(tree: Chain | _core.Table, entries: range) -> RDataFrame:
    frame = RDataFrame(tree)
    if entries == range(MAX_ENTRIES):
        return frame
    # To `Range`, an end of 0 means none.
    return frame.Range(entries.start, entries.stop) if entries else frame.Range(1, 1)


def _translated(
    tree: TreeState, frame: RDataFrame, formulas: Sequence[str], selection: str
) -> _core.Translation:
    aliases = {
        name: formula
        for _, member in tree._with_friends()[::-1]
        for name, formula in member._aliases.items()
    }
    if any(
        word in text
        for text in (*formulas, selection, *aliases.values())
        for word in ("Entries$", "LocalEntry$")
    ):
        aliases |= _counters(tree)
    return frame._loop.graph.translate(formulas, selection.strip() or None, tree._name, aliases)


def _counters(tree: TreeState) -> dict[str, str]:
    """Returns formulas for the variables that depend on the sizes of a chain's files."""
    total = tree._count()
    ends = [total] if tree._filling else tree._subtrees.ends
    ranges = list(zip([0, *ends], ends, strict=False))
    passed = "".join(f" - (Entry$ >= {end}) * {end - start}" for start, end in ranges[:-1])
    inside = (f"(Entry$ >= {start} && Entry$ < {end}) * {end - start}" for start, end in ranges)
    return {
        "Entries$": str(total),
        "LocalEntry$": f"Entry${passed}",
        "LocalEntries$": " + ".join(inside),
    }


def _with_steps(frame: RDataFrame, translation: _core.Translation) -> RDataFrame:
    for step in translation.steps:
        if step.is_built_in:
            frame = frame._then("define", name=step.name, expression=step.code)
        else:
            frame = frame.Define(step.name, step.code)
    return frame
