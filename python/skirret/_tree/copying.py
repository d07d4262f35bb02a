"""The methods that copy a tree, or some of its entries."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from skirret._classes.base import require_object
from skirret._classes.options import parse_options
from skirret._common.errors import Error, require_integer, warn
from skirret._tree import formulas
from skirret._tree.addresses import Inheritance
from skirret._tree.cut import TCut, formula_of
from skirret._tree.filling import Filling
from skirret._tree.formulas import MAX_ENTRIES
from skirret._tree.writing import UNKEPT, Writing


class Copying(Writing, name=""):
    """The methods of `TTree` that clone it or copy entries."""

    def CloneTree(self, nentries: int = -1, option: str = "") -> Any:
        """Returns a new tree with the branches that are on, and the first `nentries` entries.

        The clone joins the current directory, and its `Fill` appends this tree's current entry.
        With the option `"fast"`, whole baskets keep their compression.

        >>> chain = ROOT.TChain("Events")
        >>> _ = chain.Add("examples/data/dimuon.root")
        >>> skim = chain.CloneTree(0)
        >>> for entry in (3, 5):
        ...     _ = chain.GetEntry(entry)
        ...     _ = skim.Fill()
        >>> skim.GetEntries()
        2
        """
        clone = self._empty_clone()
        clone.CopyEntries(self, nentries, option)
        return clone

    def Clone(self, newname: str = "") -> Any:
        """Returns a copy with all entries. Unlike `CloneTree`, it keeps branches that are off."""
        statuses = self._statuses
        self._statuses = []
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
        """Returns a clone with the entries in which the selection holds for any instance.

        >>> with ROOT.TFile("examples/data/dimuon.root") as file:
        ...     file.Get("Events").CopyTree("nMuon == 2").GetMaximum("nMuon")
        2.0
        """
        parse_options(option, "CopyTree", "fast")
        entries = formulas.entry_range(nentries, firstentry)
        selected = formulas.query(self, [], formula_of(selection), entries).frame
        clone = self._empty_clone()
        filling = clone._plan_to_copy()
        for batch in selected.Iterate(["rdfentry_"], 1 << 18, "np"):
            for subtree, inside in groupby(batch["rdfentry_"].tolist(), self._subtree_holding):
                assert subtree is not None
                filling.copy_entries(subtree, [entry - subtree.entries.start for entry in inside])
        filling.drop_plan()
        return clone

    def CopyEntries(self, tree: Copying, nentries: int = -1, option: str = "") -> int:
        """Appends the first entries of a tree with the same branches, and returns their number."""
        words = parse_options(option, "a copy of a tree", "fast", "noindex", "dropindex")
        source = require_object(tree, Copying, "CopyEntries")
        if require_integer(nentries, "nentries") == 0:
            return 0
        count = source._count() if nentries < 0 else min(nentries, source._count())
        index = source._index if self._count() == 0 else self._index
        is_fast = "fast" in words and count == source._count()
        if self._addresses.own_buffers and not is_fast:
            self._fill_from(source, count)
        else:
            self._copy_from(source, count, recodes="fast" not in words)
        self._index = self._keys = None
        if index is not None and not words & {"noindex", "dropindex"}:
            self._build_index(index._keys)
        return count

    def CopyAddresses(self, tree: Copying, undo: bool = False) -> None:
        """Makes the `Fill` of `tree` take its values from this one, as that of a clone does."""
        target = require_object(tree, Copying, "CopyAddresses")
        if undo:
            target._addresses.reset()
        elif self._addresses not in target._addresses.descendants():
            shared = self._shared_with(target)
            for name, buffer in list(target._addresses.own_buffers.items()):
                if shared.covers(name) and buffer.path not in self._disabled():
                    target._addresses.bind(buffer.path, {})
            target._addresses.inherit(shared)

    @staticmethod
    def MergeTrees(list: Iterable[Copying], option: str = "") -> Any:
        """Returns a clone with the entries of all the trees. None if none has any."""
        merged = None
        for tree in (require_object(item, Copying, "MergeTrees") for item in list):
            if merged is not None:
                merged.CopyEntries(tree, -1, option)
            elif tree._count():
                merged = tree.CloneTree(-1, option)
                merged._addresses.reset()
        return merged

    def _shared_with(self, child: Copying) -> Inheritance:
        """Returns the addresses for `child` to inherit: those of the branches that both have."""
        names = child._branches().columns() & self._branches().columns()
        return Inheritance(self._addresses, names, self)

    def _empty_clone(self) -> Copying:
        from skirret._tree.tree import TTree

        if (subtree := self._first_subtree()) is None:
            raise Error(f'the chain "{self._name}" has no files, and so no branches to clone')
        for extra in set(subtree.original.extras()).intersection(UNKEPT):
            warn(f'the clone of "{self._name}" lacks its {extra}')
        kind = type(self) if self._is_tree else TTree
        clone: Copying = kind._blank(
            self._name.rpartition("/")[2], self._title if self._is_tree else subtree.table.title
        )
        clone._take_header_of(self)
        clone._saved_friends = self._saved_friends or subtree.table.friends
        clone._friends = list(self._friends) if self._is_tree else []
        clone._join_current()
        disabled = subtree.branches.disabled_by(self._statuses, self._name)
        childless = (
            branch for branch in subtree.branches if not subtree.branches.children_of(branch)
        )
        clone._filled().adopt(
            subtree.table, [branch.path for branch in childless if branch.path not in disabled]
        )
        clone._addresses.inherit(Inheritance(self._addresses, clone._branches().columns(), self))
        return clone

    def _plan_to_copy(self) -> Filling:
        """Returns the filling, set up to copy every branch that is on."""
        filling = self._filled()
        enabled = [
            branch.path for branch in filling.branches if branch.path not in self._disabled()
        ]
        filling.require_caught_up(enabled)
        filling.drop_plan()
        filling.plan([], enabled)
        return filling

    def _copy_from(self, source: Copying, count: int, recodes: bool) -> None:
        filling = self._plan_to_copy()
        try:
            for subtree in source._all_subtrees():
                if (
                    subtree.entries.stop <= count
                    and subtree.entries
                    and not filling.cluster_entries
                ):
                    filling.copy_baskets(subtree, recodes)
                elif (num_entries := min(count, subtree.entries.stop) - subtree.entries.start) > 0:
                    filling.copy_entries(subtree, range(num_entries))
                if subtree.entries.stop >= count:
                    break
        finally:
            filling.is_planned = False

    def _fill_from(self, source: Copying, count: int) -> None:
        """Copies entry by entry, since some branches have buffers of their own."""
        earlier = self._addresses.inheritance
        if source._addresses not in self._addresses.relatives():
            self._addresses.inherit(source._shared_with(self))
        try:
            for entry in range(count):
                source._cursor.load(entry)
                Writing.Fill(self)
        finally:
            self._addresses.inherit(earlier)

    @classmethod
    def _blank(cls, name: str, title: str) -> Any:
        """Makes a tree without branches in no directory, bypassing a subclass's constructor."""
        tree = cls.__new__(cls)
        Writing.__init__(tree, name, title)
        tree._is_tree = True
        return tree
