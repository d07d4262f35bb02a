"""Keeps a friend at the entry that belongs to its main tree's."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from skirret._frame.chain import Chain
from skirret._tree.pieces import Piece

if TYPE_CHECKING:
    from skirret._tree.state import TreeState


class Friend:
    def __init__(self, alias: str, tree: Any, is_stored: bool = False) -> None:
        self.alias = alias
        self.tree: TreeState = tree
        # One that is saved with a file of a chain has the entries of just that file.
        self._is_stored = is_stored
        # For each entry of a piece of the main tree, the friend's that has the same keys.
        self._matches: Any = None
        self._matched: tuple[object, object] = None, None

    def follow(self, main: TreeState, entry: int, fills_buffers: bool) -> None:
        piece, index = main._cursor.piece, self.tree._index
        assert piece is not None
        if index is not None:
            if self._matched != (piece, index):
                from skirret._tree.formulas import key_values

                self._matches = index._matches(*key_values(main, index._keys, piece.entries))
                self._matched = piece, index
            entry = int(self._matches[entry - piece.entries.start])
        elif self._is_stored:
            entry -= piece.entries.start
        if not self.tree._cursor.load(entry, fills_buffers):
            self.tree._cursor.leave(f'no entry of the friend "{self.alias}" belongs to this one')


def stored_friends(piece: Piece | None) -> list[Friend]:
    """Those that a frame finds, and so under its rules for where a file may lead."""
    if piece is None or piece.member is None or not piece.table.friends:
        return []
    from skirret._frame import RDataFrame
    from skirret._tree.tree import tree_of

    chain = Chain()
    chain._files = [piece.member]
    friends = RDataFrame(chain)._loop.graph.friends()
    return [Friend(alias, tree_of(Piece(table), alias), True) for alias, table, _ in friends]
