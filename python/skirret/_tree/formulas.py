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
    # It has the entries in which an instance is selected.
    frame: RDataFrame
    translation: _core.Translation

    def visit(self, visit: Callable[[list[Any], Any], None]) -> None:
        """Calls `visit(values, weights)` with the selected instances, in order and many at a time.

        Each formula's values are a NumPy array. The weights are None without a selection.
        """
        import numpy as np

        values, weights = self.translation.values, self.translation.weights
        names = list(dict.fromkeys([*values, *filter(None, [weights])]))

        def flatten(rows: _core.Arrays) -> None:
            flat = (tree[2] if tree[0] == "list" else tree for tree in rows.trees())
            arrays = {name: np.asarray(tree[1]) for name, tree in zip(names, flat, strict=True)}
            visit([arrays[name] for name in values], arrays[weights] if weights else None)

        self.frame._folded(folds.Visiting(flatten), names).GetValue()


class _WithFriends(Chain):
    """The entries of a tree, with other friends than it has."""

    def __init__(self, tree: Chain, friends: list[tuple[str, Chain]]) -> None:
        super().__init__(tree._name)
        self._tree, self._files, self._is_tree = tree, tree._files, tree._is_tree
        self._friends = friends

    def _unsaved_table(self) -> _core.Table | None:
        return self._tree._unsaved_table()


def entry_range(nentries: int, firstentry: int) -> range:
    first, count = require_integer(firstentry, "firstentry"), require_integer(nentries, "nentries")
    if first < 0:
        raise Error(f"firstentry cannot be {first}")
    return range(first, MAX_ENTRIES if count < 0 else min(first + count, MAX_ENTRIES))


def query(
    tree: TreeState,
    formulas: Sequence[str],
    selection: str = "",
    entries: range = range(MAX_ENTRIES),
) -> Query:
    frame = _frame_of(tree, entries)
    translation = _translated(tree, frame, formulas, selection)
    family = tree._family()
    if len(family) > 1 and (lean := _with_friends_for(tree, translation.columns)) is not None:
        frame = _frame_of(lean, entries)
    for column in translation.columns:
        if any(each._statuses for _, each in family):
            place = tree._holder_of(column)
            if place and not place.tree._is_enabled(place.name):
                raise Error(f'the branch "{column}" is switched off; see SetBranchStatus')
        # As in ROOT, an entry for which an indexed friend has no match is left out.
        if any(each._keys or each._index for _, each in family[1:]):
            frame = frame.FilterAvailable(column)
    frame = _with_steps(frame, translation)
    if translation.condition:
        frame = frame._then("filter", expression=translation.condition)
    return Query(frame, translation)


def key_values(tree: TreeState, keys: Sequence[str], entries: range) -> list[Any]:
    """For each key of an index, its 64-bit integers in these entries."""
    frame = _frame_of(tree, entries)
    # A formula computes in doubles, which would round a large event number.
    formulas = [key for key in keys if not frame.HasColumn(key.strip())]
    translation = _translated(tree, frame, formulas, "")
    computed = dict(zip(formulas, translation.values, strict=True))
    names = [computed.get(key, key.strip()) for key in keys]
    arrays = _with_steps(frame, translation).AsNumpy(list(dict.fromkeys(names)))
    if translation.condition or any(each.dtype == object for each in arrays.values()):
        raise Error(f"the keys {' and '.join(keys)} must have one number for each entry")
    return [arrays[name].astype("int64") for name in names]


def _with_friends_for(tree: TreeState, columns: list[str]) -> Chain | _core.Table | None:
    """The tree without the friends that have none of the columns, whose lengths then do not matter.

    None if it has no such friends, or if a frame would find them anyway.
    """
    places = [tree._holder_of(column) for column in columns]
    holders = {id(place.tree) for place in places if place}
    if not all(places):
        return None
    if tree._is_tree and holders <= {id(tree)} and (piece := tree._first_piece()):
        return piece.table
    used = [
        (alias, friend)
        for alias, friend in tree._friends
        if any(id(each) in holders for _, each in friend._family((tree,)))  # type: ignore[attr-defined]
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
    aliases = {name: it for _, each in tree._family()[::-1] for name, it in each._aliases.items()}
    if any(
        word in text
        for text in (*formulas, selection, *aliases.values())
        for word in ("Entries$", "LocalEntry$")
    ):
        aliases |= _counters(tree)
    return frame._loop.graph.translate(formulas, selection.strip() or None, tree._name, aliases)


def _counters(tree: TreeState) -> dict[str, str]:
    """Formulas for the variables that depend on the sizes of a chain's files."""
    total = tree._count()
    ends = [total] if tree._filling else tree._pieces.ends
    spans = list(zip([0, *ends], ends, strict=False))
    passed = "".join(f" - (Entry$ >= {end}) * {end - start}" for start, end in spans[:-1])
    inside = (f"(Entry$ >= {start} && Entry$ < {end}) * {end - start}" for start, end in spans)
    return {
        "Entries$": str(total),
        "LocalEntry$": f"Entry${passed}",
        "LocalEntries$": " + ".join(inside),
    }


def _with_steps(frame: RDataFrame, translation: _core.Translation) -> RDataFrame:
    for name, code, is_built_in in translation.steps:
        if is_built_in:
            frame = frame._then("define", name=name, expression=code)
        else:
            frame = frame.Define(name, code)
    return frame
