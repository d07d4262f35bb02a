"""The methods that copy a tree, or some of its entries."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from skirret._classes.base import require_object
from skirret._classes.options import words_in
from skirret._common.errors import Error, require_integer, warn
from skirret._tree import formulas
from skirret._tree.addresses import Inheritance
from skirret._tree.cut import TCut, formula_of
from skirret._tree.filling import Filling
from skirret._tree.formulas import MAX_ENTRIES
from skirret._tree.writing import UNKEPT, Writing


class Copying(Writing, name=""):
    def CloneTree(self, nentries: int = -1, option: str = "") -> Any:
        """A new tree in the current directory, with the branches that are on and the first entries.

        Its `Fill` appends this one's current entry. With the option `"fast"`, whole baskets keep
        their compression.
        """
        clone = self._empty_clone()
        clone.CopyEntries(self, nentries, option)
        return clone

    def Clone(self, newname: str = "") -> Any:
        """Unlike `CloneTree`, it takes the branches that are off too."""
        statuses, self._statuses = self._statuses, []
        try:
            clone = self.CloneTree(-1, "fast")
        finally:
            self._statuses = statuses
        clone.SetName(newname or clone._name)
        return clone

    def CopyTree(
        self,
        selection: str | TCut,
        option: str = "",
        nentries: int = MAX_ENTRIES,
        firstentry: int = 0,
    ) -> Any:
        """A clone with the entries in which the selection holds for any instance."""
        words_in(option, "CopyTree", "fast")
        entries = formulas.entry_range(nentries, firstentry)
        selected = formulas.query(self, [], formula_of(selection), entries).frame
        clone = self._empty_clone()
        filling = clone._copying_all()
        for batch in selected.Iterate(["rdfentry_"], 1 << 18, "np"):
            for piece, inside in groupby(batch["rdfentry_"].tolist(), self._piece_holding):
                assert piece is not None
                filling.copy_entries(piece, [entry - piece.entries.start for entry in inside])
        filling.unplan()
        return clone

    def CopyEntries(self, tree: Copying, nentries: int = -1, option: str = "") -> int:
        """Appends the first entries of a tree that has its branches, and gives their number."""
        words = words_in(option, "a copy of a tree", "fast", "noindex", "dropindex")
        source = require_object(tree, Copying, "CopyEntries")
        if require_integer(nentries, "nentries") == 0:
            return 0
        count = source._count() if nentries < 0 else min(nentries, source._count())
        index = source._index if self._count() == 0 else self._index
        is_fast = "fast" in words and count == source._count()
        if self._addresses.own and not is_fast:
            self._fill_from(source, count)
        else:
            self._copy_from(source, count, recodes="fast" not in words)
        self._index = self._keys = None
        if index is not None and not words & {"noindex", "dropindex"}:
            self._build_index(index._keys)
        return count

    def CopyAddresses(self, tree: Copying, undo: bool = False) -> None:
        """Has the `Fill` of `tree` take its values from this one, as that of a clone does."""
        heir = require_object(tree, Copying, "CopyAddresses")
        if undo:
            heir._addresses.reset()
        elif self._addresses not in heir._addresses.descendants():
            shared = self._places_for(heir)
            for name, buffer in list(heir._addresses.own.items()):
                if shared.covers(name) and buffer.path not in self._disabled():
                    heir._addresses.bind(buffer.path, {})
            heir._addresses.inherit(shared)

    @staticmethod
    def MergeTrees(list: Iterable[Copying], option: str = "") -> Any:
        """A clone of the first tree that has entries, with those of all. None if none has any."""
        merged = None
        for tree in (require_object(each, Copying, "MergeTrees") for each in list):
            if merged is not None:
                merged.CopyEntries(tree, -1, option)
            elif tree._count():
                merged = tree.CloneTree(-1, option)
                merged._addresses.reset()
        return merged

    def _places_for(self, heir: Copying) -> Inheritance:
        """Those of the branches that both have."""
        names = heir._branches().columns() & self._branches().columns()
        return Inheritance(self._addresses, names, self)

    def _empty_clone(self) -> Copying:
        from skirret._tree.tree import TTree

        if (piece := self._first_piece()) is None:
            raise Error(f'the chain "{self._name}" has no files, and so no branches to clone')
        for extra in set(piece.original.extras()).intersection(UNKEPT):
            warn(f'the clone of "{self._name}" lacks its {extra}')
        kind = type(self) if self._is_tree else TTree
        clone: Copying = kind._blank(
            self._name.rpartition("/")[2], self._title if self._is_tree else piece.table.title
        )
        clone._take_header_of(self)
        clone._saved_friends = self._saved_friends or piece.table.friends
        clone._friends = list(self._friends) if self._is_tree else []
        clone._join_current()
        disabled = piece.branches.disabled_by(self._statuses, self._name)
        ends = (it for it in piece.branches if not piece.branches.children_of(it))
        clone._filled().adopt(piece.table, [it.path for it in ends if it.path not in disabled])
        clone._addresses.inherit(Inheritance(self._addresses, clone._branches().columns(), self))
        return clone

    def _copying_all(self) -> Filling:
        filling = self._filled()
        enabled = [it.path for it in filling.branches if it.path not in self._disabled()]
        filling.require_level(enabled)
        filling.unplan()
        filling.plan([], enabled)
        return filling

    def _copy_from(self, source: Copying, count: int, recodes: bool) -> None:
        filling = self._copying_all()
        try:
            for piece in source._all_pieces():
                if piece.entries.stop <= count and piece.entries and not filling.cluster_entries:
                    filling.copy_baskets(piece, recodes)
                elif (wanted := min(count, piece.entries.stop) - piece.entries.start) > 0:
                    filling.copy_entries(piece, range(wanted))
                if piece.entries.stop >= count:
                    break
        finally:
            filling.is_planned = False

    def _fill_from(self, source: Copying, count: int) -> None:
        """Entry by entry, since some branches have buffers of their own."""
        earlier = self._addresses.inheritance
        if source._addresses not in self._addresses.relatives():
            self._addresses.inherit(source._places_for(self))
        try:
            for entry in range(count):
                source._cursor.load(entry)
                Writing.Fill(self)
        finally:
            self._addresses.inherit(earlier)

    @classmethod
    def _blank(cls, name: str, title: str) -> Any:
        """One without branches that is in no directory, whatever its class's constructor does."""
        tree = cls.__new__(cls)
        Writing.__init__(tree, name, title)
        tree._is_tree = True
        return tree
