"""What all the methods of a tree build on: its entries, its friends, and where each name is."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from skirret import _core
from skirret._classes.attributes import TAttFill, TAttLine, TAttMarker
from skirret._classes.base import Members
from skirret._classes.directory import Owned
from skirret._frame.chain import Chain
from skirret._tree.cursor import Cursor
from skirret._tree.friends import Friend, stored_friends
from skirret._tree.index import Index
from skirret._tree.pieces import Piece, Pieces
from skirret._tree.summaries import Branches

if TYPE_CHECKING:
    from skirret._tree.filling import Filling

_ADVICE = {
    "select the entries with CopyTree, or with RDataFrame's Filter": "SetEntryList SetEventList",
    "write the objects into the file, beside the tree": "GetUserInfo",
    "use RDataFrame's AsNumpy": "AsMatrix",
}


class Place(NamedTuple):
    """The tree that has a column, and its name there."""

    tree: TreeState
    name: str


class TreeState(Owned, TAttLine, TAttFill, TAttMarker, Chain, name=""):
    _defaults: ClassVar[Members] = {"fLineColor": 602}

    def __init__(self, name: str = "", title: str = "") -> None:
        Chain.__init__(self)
        Owned.__init__(self, name, title)
        self._pieces = Pieces(self._files)
        self._cursor = Cursor(self)
        # Once it is filled or changed, its entries are here, and no longer in its files.
        self._filling: Filling | None = None
        # What it was before that, if it is from a file.
        self._stored_piece: Piece | None = None
        self._addresses = self._cursor.addresses
        # The arguments of each `SetBranchStatus`.
        self._statuses: list[tuple[str, bool]] = []
        self._aliases: dict[str, str] = {}
        # None leaves each file of a chain its own.
        self._weight: float | None = None
        self._known_friends: tuple[Piece | None, list[Friend]] | None = None
        self._stored_friends: tuple[Piece | None, list[Friend]] = None, []
        self._known_disabled: tuple[Branches, int, set[str]] | None = None
        self._explanations: dict[str, str] = {}

    def __del__(self) -> None:
        if "_cursor" in vars(self):
            self._cursor.close("its tree is gone")

    @cached_property
    def _index(self) -> Index | None:
        """As in ROOT, a chain takes no notice of the indices in its files."""
        if self._keys or not self._is_tree:
            return Index.built_for(self, self._keys) if self._keys else None
        piece = self._stored_piece if self._filling else self._first_piece()
        return Index.stored_with(piece.table) if piece else None

    @classmethod
    def _advice(cls, name: str) -> str:
        known = (advice for advice, names in _ADVICE.items() if name in names.split())
        return next(known, "") or super()._advice(name)

    def _count(self) -> int:
        return self._filling.num_entries if self._filling else self._pieces.count()

    def _piece_holding(self, entry: int) -> Piece | None:
        if self._filling is None:
            return self._pieces.holding(entry)
        is_inside = 0 <= entry < self._filling.num_entries
        return self._filling.snapshot(self._title, entry) if is_inside else None

    def _first_piece(self) -> Piece | None:
        if self._filling:
            return self._filling.snapshot(self._title)
        return self._pieces.numbered(0) if self._pieces else None

    def _current_piece(self) -> Piece | None:
        return self._cursor.piece if self._cursor.entry >= 0 else self._first_piece()

    def _all_pieces(self) -> Any:
        if self._filling:
            return [self._filling.snapshot(self._title)]
        return map(self._pieces.numbered, range(len(self._pieces)))

    def _unsaved_table(self) -> _core.Table | None:
        return self._filling.snapshot(self._title).table if self._filling else None

    def _branches(self) -> Branches:
        if self._filling:
            return self._filling.branches
        return piece.branches if (piece := self._current_piece()) else Branches()

    def _disabled(self) -> set[str]:
        """The paths of the branches that are switched off."""
        if not self._statuses:
            return set()
        state = self._branches(), len(self._statuses)
        if self._known_disabled is None or self._known_disabled[:2] != state:
            self._known_disabled = *state, state[0].disabled_by(self._statuses, self._name)
        return self._known_disabled[2]

    def _is_enabled(self, name: str) -> bool:
        """Whether the branch of one of its own columns is on."""
        piece = self._current_piece()
        if not (self._statuses and piece and piece.table.has(name)):
            return True
        path = piece.table.column(piece.table.index(name))[0]
        is_leaf = path not in self._branches().by_path
        return (path.rpartition("/")[0] if is_leaf else path) not in self._disabled()

    def _has_now(self, name: str) -> bool:
        """Whether reading the current entry gives one of its own columns a value."""
        if (piece := self._cursor.piece) is None or not self._is_enabled(name):
            return False
        shorts = piece.short_branches
        ends = (shorts[path] for path in (name, name.rpartition("/")[0]) if path in shorts)
        return all(self._cursor.entry < end for end in ends) and piece.reader(name) is not None

    def _friends_here(self) -> list[Friend]:
        """Those that are saved with the current file, and then those that were added."""
        piece = self._stored_piece if self._filling else self._current_piece()
        if self._known_friends is None or self._known_friends[0] is not piece:
            if self._stored_friends[0] is not piece:
                self._stored_friends = piece, stored_friends(piece)
            added = [Friend(alias, tree) for alias, tree in self._friends]
            self._known_friends = piece, [*self._stored_friends[1], *added]
        return self._known_friends[1]

    def _lead(self, entry: int) -> bool:
        """Brings any tree that stands for its current file to `entry`, and says if there is one."""
        return False

    def _bind_waiting(self, is_new_file: bool) -> None:
        """Gives branches the buffers that had to wait for the current file."""
        raise NotImplementedError

    def _family(self, visited: tuple[TreeState, ...] = ()) -> list[tuple[str, TreeState]]:
        """Itself, its friends and theirs, each with what may stand before the names in it."""
        family = [(self._name, self)]
        for friend in self._friends_here():
            if not any(friend.tree._cursor is each._cursor for each in (self, *visited)):
                (_, tree), *theirs = friend.tree._family((*visited, self))
                family += [(friend.alias, tree), *theirs]
        return family

    def _candidates(self, name: str) -> list[Place]:
        """The places that a name may mean, in the order in which ROOT tries them."""
        family = self._family()
        qualified = (
            Place(tree, name[len(alias) + 1 :])
            for alias, tree in family
            if name.startswith(f"{alias}.")
        )
        return [Place(self, name), *qualified, *(Place(tree, name) for _, tree in family[1:])]

    def _place_of(self, name: str) -> Place | None:
        """What a script means by a name: a leaf, a column, or an alias that is the name of one."""
        for tree, own_name in self._candidates(self._alias(name) or name):
            if column := tree._column_of_leaf(own_name) or tree._column_named(own_name):
                return Place(tree, column)
        return None

    def _holder_of(self, column: str) -> Place | None:
        """Finds a column by the name that a frame has for it."""
        for tree, own_name in self._candidates(column):
            if found := tree._column_named(own_name):
                return Place(tree, found)
        return None

    def _column_of_leaf(self, name: str) -> str | None:
        """None also where `_column_named` gives the same."""
        if self._filling:
            found = self._filling.branches.leaf_named(name)
            named = self._filling.branches.named(name)
            is_plain = found and all(it.kind == "TBranch" for it in (found[0], named) if it)
            return self._filling.branches.column_of(name) if is_plain else None
        piece = self._current_piece()
        return piece.table.path_of_leaf(name) if piece else None

    def _column_named(self, name: str) -> str | None:
        """The one name that the cursor and the addresses have for a column of its own."""
        if name in self._addresses.buffers:
            return name
        if (piece := self._current_piece()) is None:
            return None
        table = piece.table
        if table.is_tree and table.has(name):
            path = table.column(idx := table.index(name))[0]
            return path if table.has(path) and table.index(path) == idx else name
        if table.has(name) or piece.reader(name):
            return name
        found = table.is_tree and piece.branches.leaf_named(name)
        return found[0].path if found else None

    def _alias(self, name: str) -> str | None:
        piece = None if self._is_tree else self._current_piece()
        return self._aliases.get(name) or (dict(piece.table.aliases).get(name) if piece else None)

    def _explain_missing(self, name: str) -> str:
        if name not in self._explanations:
            from difflib import get_close_matches

            pieces = (tree._current_piece() for _, tree in self._family())
            names = [it for piece in pieces if piece for it in piece.table.distinct_columns()]
            advice = "".join(f"did you mean {it}?" for it in get_close_matches(name, names, 1, 0.8))
            if formula := self._alias(name):
                advice = f"it is an alias for `{formula}`, which only Draw and its kin compute"
            advice = advice or self._advice(name)
            self._explanations[name] = (
                f'the tree "{self._name}" has no branch "{name}", and Skirret\'s'
                f" {self.ClassName()} no such method{advice and '; '}{advice}"
            )
        return self._explanations[name]

    def _build_index(self, keys: tuple[str, str]) -> None:
        """That of files waits until it is needed, since a frame builds its own."""
        self._keys = keys
        vars(self).pop("_index", None)
        if self._filling:
            self._index = Index.built_for(self, keys)

    def _reconsider(self) -> None:
        """For a change to its statuses, aliases, friends or branches."""
        self._known_friends = None
        self._cursor.reconsider()
        if self._filling:
            self._filling.unplan()

    def _take_header_of(self, other: TreeState) -> None:
        """Takes over all that a clone has of its original, apart from branches and entries."""
        piece = other._first_piece()
        assert piece is not None
        self._members = copy.copy(other._members)
        self._aliases = (dict(piece.table.aliases) if not other._is_tree else {}) | other._aliases
        self._weight = piece.table.weight if other._weight is None else other._weight
