"""The state that all methods of a tree build on: its entries, its friends and its column names."""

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
from skirret._tree.subtrees import Subtree, Subtrees
from skirret._tree.summaries import Branches

if TYPE_CHECKING:
    from skirret._tree.filling import Filling

_ADVICE = {
    "select the entries with CopyTree, or with RDataFrame's Filter": "SetEntryList SetEventList",
    "write the objects into the file, beside the tree": "GetUserInfo",
    "use RDataFrame's AsNumpy": "AsMatrix",
}


class ColumnRef(NamedTuple):
    """A resolved name: the tree or friend that has a column, and the column's name there."""

    tree: TreeState
    name: str


class TreeState(Owned, TAttLine, TAttFill, TAttMarker, Chain, name=""):
    """The base of `TTree`. Its entries are in `_subtrees` if stored, or else in `_filling`."""

    _defaults: ClassVar[Members] = {"fLineColor": 602}

    def __init__(self, name: str = "", title: str = "") -> None:
        Chain.__init__(self)
        Owned.__init__(self, name, title)
        self._subtrees = Subtrees(self._files)
        self._cursor = Cursor(self)
        # Once the tree is filled or changed, its entries are here, and no longer in its files.
        self._filling: Filling | None = None
        # The stored tree that `_filling` started from, if any.
        self._stored_subtree: Subtree | None = None
        self._addresses = self._cursor.addresses
        # The arguments of each `SetBranchStatus`.
        self._statuses: list[tuple[str, bool]] = []
        self._aliases: dict[str, str] = {}
        # None leaves each file of a chain its own weight.
        self._weight: float | None = None
        self._cached_friends: tuple[Subtree | None, list[Friend]] | None = None
        self._stored_friends: tuple[Subtree | None, list[Friend]] = None, []
        self._cached_disabled: tuple[Branches, int, set[str]] | None = None
        self._explanations: dict[str, str] = {}

    def __del__(self) -> None:
        if "_cursor" in vars(self):
            self._cursor.close("its tree is gone")

    @cached_property
    def _index(self) -> Index | None:
        """The index that was built or stored. As in ROOT, a chain ignores those in its files."""
        if self._keys or not self._is_tree:
            return Index.built_for(self, self._keys) if self._keys else None
        subtree = self._stored_subtree if self._filling else self._first_subtree()
        return Index.stored_with(subtree.table) if subtree else None

    @classmethod
    def _advice(cls, name: str) -> str:
        matches = (advice for advice, names in _ADVICE.items() if name in names.split())
        return next(matches, "") or super()._advice(name)

    def _count(self) -> int:
        return self._filling.num_entries if self._filling else self._subtrees.count()

    def _subtree_holding(self, entry: int) -> Subtree | None:
        if self._filling is None:
            return self._subtrees.holding(entry)
        is_inside = 0 <= entry < self._filling.num_entries
        return self._filling.snapshot(self._title, entry) if is_inside else None

    def _first_subtree(self) -> Subtree | None:
        if self._filling:
            return self._filling.snapshot(self._title)
        return self._subtrees.numbered(0) if self._subtrees else None

    def _current_subtree(self) -> Subtree | None:
        return self._cursor.subtree if self._cursor.entry >= 0 else self._first_subtree()

    def _all_subtrees(self) -> Any:
        if self._filling:
            return [self._filling.snapshot(self._title)]
        return map(self._subtrees.numbered, range(len(self._subtrees)))

    def _unsaved_table(self) -> _core.Table | None:
        return self._filling.snapshot(self._title).table if self._filling else None

    def _branches(self) -> Branches:
        if self._filling:
            return self._filling.branches
        return subtree.branches if (subtree := self._current_subtree()) else Branches()

    def _disabled(self) -> set[str]:
        """Returns the paths of the branches that are switched off."""
        if not self._statuses:
            return set()
        state = self._branches(), len(self._statuses)
        if self._cached_disabled is None or self._cached_disabled[:2] != state:
            self._cached_disabled = *state, state[0].disabled_by(self._statuses, self._name)
        return self._cached_disabled[2]

    def _is_enabled(self, name: str) -> bool:
        """Returns whether the branch of one of this tree's own columns is on."""
        subtree = self._current_subtree()
        if not (self._statuses and subtree and subtree.table.has(name)):
            return True
        path = subtree.table.column(subtree.table.index(name)).path
        is_leaf = path not in self._branches().by_path
        return (path.rpartition("/")[0] if is_leaf else path) not in self._disabled()

    def _has_now(self, name: str) -> bool:
        """Returns whether reading the current entry gives one of its own columns a value."""
        if (subtree := self._cursor.subtree) is None or not self._is_enabled(name):
            return False
        shorts = subtree.short_branches
        ends = (shorts[path] for path in (name, name.rpartition("/")[0]) if path in shorts)
        return all(self._cursor.entry < end for end in ends) and subtree.reader(name) is not None

    def _friends_here(self) -> list[Friend]:
        """Returns the friends that are saved with the current file, and then the added ones."""
        subtree = self._stored_subtree if self._filling else self._current_subtree()
        if self._cached_friends is None or self._cached_friends[0] is not subtree:
            if self._stored_friends[0] is not subtree:
                self._stored_friends = subtree, stored_friends(subtree)
            added = [Friend(alias, tree) for alias, tree in self._friends]
            self._cached_friends = subtree, [*self._stored_friends[1], *added]
        return self._cached_friends[1]

    def _sync_current_tree(self, entry: int) -> bool:
        """Moves the tree from a chain's `GetTree` to `entry`, and returns whether there is one."""
        return False

    def _bind_waiting(self, is_new_file: bool) -> None:
        """Binds the buffers that had to wait for the current file."""
        raise NotImplementedError

    def _with_friends(self, visited: tuple[TreeState, ...] = ()) -> list[tuple[str, TreeState]]:
        """Lists this tree, its friends and theirs, each with the alias that may prefix names."""
        trees = [(self._name, self)]
        for friend in self._friends_here():
            if not any(friend.tree._cursor is ancestor._cursor for ancestor in (self, *visited)):
                (_, tree), *indirect = friend.tree._with_friends((*visited, self))
                trees += [(friend.alias, tree), *indirect]
        return trees

    def _candidates(self, name: str) -> list[ColumnRef]:
        """Lists what a name may refer to, in the order in which ROOT tries them."""
        trees = self._with_friends()
        qualified = (
            ColumnRef(tree, name[len(alias) + 1 :])
            for alias, tree in trees
            if name.startswith(f"{alias}.")
        )
        return [
            ColumnRef(self, name),
            *qualified,
            *(ColumnRef(tree, name) for _, tree in trees[1:]),
        ]

    def _resolve(self, name: str) -> ColumnRef | None:
        """Resolves a script's name: a leaf, a column, or an alias that is the name of one."""
        for tree, local_name in self._candidates(self._alias(name) or name):
            if column := tree._column_of_leaf(local_name) or tree._column_named(local_name):
                return ColumnRef(tree, column)
        return None

    def _resolve_frame_column(self, column: str) -> ColumnRef | None:
        """Resolves the name that a frame has for a column."""
        for tree, local_name in self._candidates(column):
            if name := tree._column_named(local_name):
                return ColumnRef(tree, name)
        return None

    def _column_of_leaf(self, name: str) -> str | None:
        """Returns the column of a leaf. None if there is none, or `_column_named` would do."""
        if self._filling:
            match = self._filling.branches.leaf_named(name)
            named = self._filling.branches.named(name)
            is_plain = match and all(
                branch.kind == "TBranch" for branch in (match[0], named) if branch
            )
            return self._filling.branches.column_of(name) if is_plain else None
        subtree = self._current_subtree()
        return subtree.table.path_of_leaf(name) if subtree else None

    def _column_named(self, name: str) -> str | None:
        """Returns the canonical name of one of its own columns, as cursor and addresses use it."""
        if name in self._addresses.buffers:
            return name
        if (subtree := self._current_subtree()) is None:
            return None
        table = subtree.table
        if table.is_tree and table.has(name):
            path = table.column(idx := table.index(name)).path
            return path if table.has(path) and table.index(path) == idx else name
        if table.has(name) or subtree.reader(name):
            return name
        match = table.is_tree and subtree.branches.leaf_named(name)
        return match[0].path if match else None

    def _alias(self, name: str) -> str | None:
        subtree = None if self._is_tree else self._current_subtree()
        return self._aliases.get(name) or (
            dict(subtree.table.aliases).get(name) if subtree else None
        )

    def _explain_missing(self, name: str) -> str:
        if name not in self._explanations:
            from difflib import get_close_matches

            subtrees = (tree._current_subtree() for _, tree in self._with_friends())
            names = [
                column
                for subtree in subtrees
                if subtree
                for column in subtree.table.distinct_columns()
            ]
            advice = "".join(
                f"did you mean {match}?" for match in get_close_matches(name, names, 1, 0.8)
            )
            if formula := self._alias(name):
                advice = f"it is an alias for `{formula}`, which only Draw and its kin compute"
            advice = advice or self._advice(name)
            self._explanations[name] = (
                f'the tree "{self._name}" has no branch "{name}", and Skirret\'s'
                f" {self.ClassName()} no such method{advice and '; '}{advice}"
            )
        return self._explanations[name]

    def _build_index(self, keys: tuple[str, str]) -> None:
        """Sets the index's keys. For files it is built lazily, since a frame builds its own."""
        self._keys = keys
        vars(self).pop("_index", None)
        if self._filling:
            self._index = Index.built_for(self, keys)

    def _invalidate(self) -> None:
        """Clears what depends on the tree's statuses, aliases, friends or branches."""
        self._cached_friends = None
        self._cursor.invalidate()
        if self._filling:
            self._filling.drop_plan()

    def _take_header_of(self, other: TreeState) -> None:
        """Copies what a clone has of its original, apart from branches and entries."""
        subtree = other._first_subtree()
        assert subtree is not None
        self._members = copy.copy(other._members)
        self._aliases = (dict(subtree.table.aliases) if not other._is_tree else {}) | other._aliases
        self._weight = subtree.table.weight if other._weight is None else other._weight
