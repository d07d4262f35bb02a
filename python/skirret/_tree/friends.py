"""Keeps a friend at the entry that belongs to its main tree's."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from skirret._frame.chain import Chain
from skirret._tree.subtrees import Subtree

if TYPE_CHECKING:
    from skirret._tree.state import TreeState


class Friend:
    """A friend tree under its alias, as one main tree uses it."""

    def __init__(self, alias: str, tree: Any, is_stored: bool = False) -> None:
        self.alias = alias
        self.tree: TreeState = tree
        # A friend that is saved with one file of a chain has the entries of just that file.
        self._is_stored = is_stored
        # For each entry of the main tree's current subtree, the friend's entry with the same keys.
        self._matches: Any = None
        # The subtree and the index that `_matches` was computed for.
        self._matched: tuple[object, object] = None, None

    def follow(self, main: TreeState, entry: int, fills_buffers: bool) -> None:
        """Moves the friend to the entry that matches `entry` of `main`, or to none."""
        subtree = main._cursor.subtree
        index = self.tree._index
        assert subtree is not None
        if index is not None:
            if self._matched != (subtree, index):
                from skirret._tree.formulas import key_values

                self._matches = index._matches(*key_values(main, index._keys, subtree.entries))
                self._matched = subtree, index
            entry = int(self._matches[entry - subtree.entries.start])
        elif self._is_stored:
            entry -= subtree.entries.start
        if not self.tree._cursor.load(entry, fills_buffers):
            self.tree._cursor.leave(f'no entry of the friend "{self.alias}" belongs to this one')


def stored_friends(subtree: Subtree | None) -> list[Friend]:
    """Opens the friends that are saved with a tree. A frame's rules limit where they may be."""
    if subtree is None or subtree.member is None or not subtree.table.friends:
        return []
    from skirret._frame import RDataFrame
    from skirret._tree.tree import tree_of

    chain = Chain()
    chain._files = [subtree.member]
    friends = RDataFrame(chain)._loop.graph.friends()
    return [
        Friend(friend.alias, tree_of(Subtree(friend.table), friend.alias), is_stored=True)
        for friend in friends
    ]
