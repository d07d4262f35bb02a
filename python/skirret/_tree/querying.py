"""The methods that compute formulas over a tree's entries."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from skirret import _core
from skirret._classes.base import TNamed
from skirret._classes.lists import TList
from skirret._common.errors import Error, require_integer, require_text
from skirret._remote.access import Access
from skirret._tree import formulas
from skirret._tree.cut import TCut, formula_of
from skirret._tree.formulas import MAX_ENTRIES
from skirret._tree.index import Index
from skirret._tree.state import TreeState

if TYPE_CHECKING:
    from skirret._tree.drawing import Drawn


class Querying(TreeState, name=""):
    """The methods of `TTree` that compute formulas: `Draw`, `Scan`, aliases and indices."""

    # How many rows `Draw` keeps, and chooses the limits of its axes by.
    _estimate = 1_000_000
    _drawn: Drawn | None = None

    def GetEntries(self, selection: str | TCut = "") -> int:
        """Returns the number of entries, or of those where the selection holds for any instance.

        >>> with ROOT.TFile("examples/data/dimuon.root") as file:
        ...     tree = file.Get("Events")
        ...     tree.GetEntries(), tree.GetEntries("Entry$ < 10")
        (13000, 10)
        """
        if not (formula := formula_of(selection).strip()) or not (self._files or self._filling):
            return self._count()
        return int(formulas.query(self, [], formula).frame.Count().GetValue())

    def GetMaximum(self, columname: str) -> float:
        """Returns the greatest value of a branch or a formula over all entries."""
        frame, translation = formulas.query(self, [require_text(columname, "a branch")])
        return max(float(frame.Max(translation.values[0]).GetValue()), -sys.float_info.max)

    def GetMinimum(self, columname: str) -> float:
        """Returns the least value of a branch or a formula over all entries."""
        frame, translation = formulas.query(self, [require_text(columname, "a branch")])
        return min(float(frame.Min(translation.values[0]).GetValue()), sys.float_info.max)

    def Draw(  # type: ignore[override]
        self,
        varexp: str | TCut,
        selection: str | TCut = "",
        option: str = "",
        nentries: int = MAX_ENTRIES,
        firstentry: int = 0,
    ) -> int:
        """Fills a histogram from formulas, draws it, and returns the number of selected rows.

        `varexp` is like `"x"` or `"y:x>>h(10,0,1,10,0,1)"`. The value of `selection` is the weight.
        The option `"goff"` draws nothing.

        >>> ntuple = ROOT.TNtuple("muons", "", "pt")
        >>> for pt in (5, 25, 45):
        ...     _ = ntuple.Fill(pt)
        >>> ntuple.Draw("pt>>hard(5, 0, 50)", "pt > 20", "goff")
        2
        >>> ntuple.GetHistogram().GetMean()
        35.0
        """
        from skirret._tree.drawing import draw

        entries = formulas.entry_range(nentries, firstentry)
        option = require_text(option, "an option")
        self._drawn = draw(self, formula_of(varexp), formula_of(selection), option, entries)
        return self._drawn.num_rows

    def Project(
        self,
        hname: str,
        varexp: str,
        selection: str | TCut = "",
        option: str = "",
        nentries: int = MAX_ENTRIES,
        firstentry: int = 0,
    ) -> int:
        """Fills the histogram named `hname` as `Draw` does, without drawing it."""
        target = f"{formula_of(varexp)}>>{require_text(hname, 'a name')}"
        return self.Draw(target, selection, f"{option} goff", nentries, firstentry)

    def Scan(
        self,
        varexp: str = "",
        selection: str | TCut = "",
        option: str = "",
        nentries: int = MAX_ENTRIES,
        firstentry: int = 0,
    ) -> int:
        """Prints the values of formulas as a table, and returns the number of rows.

        The option may have `colsize=N` and `precision=N`.

        >>> ntuple = ROOT.TNtuple("muons", "", "pt")
        >>> _ = ntuple.Fill(25)
        >>> ntuple.Scan("pt")
        ************************
        *    Row   *        pt *
        ************************
        *        0 *        25 *
        ************************
        1
        """
        from skirret._tree.scanning import scan

        entries = formulas.entry_range(nentries, firstentry)
        return scan(self, formula_of(varexp), formula_of(selection), option, entries)

    def GetHistogram(self) -> Any:
        """Returns the histogram of the last `Draw`, or None."""
        return self._drawn and self._drawn.histogram

    def GetSelectedRows(self) -> int:
        """Returns the number of rows that the last `Draw` selected."""
        return self._drawn.num_rows if self._drawn else 0

    def GetVal(self, i: int) -> Any:
        """Returns the values of formula `i` of the last `Draw` as a NumPy array, or None.

        If that selected more rows than `GetEstimate`, this is an error.
        """
        return self._drawn and self._drawn.values(require_integer(i, "the number of a formula"))

    def GetV1(self) -> Any:
        """Returns the values of the first formula of the last `Draw`: y in `"y:x"`."""
        return self.GetVal(0)

    def GetV2(self) -> Any:
        """Returns the values of the second formula of the last `Draw`: x in `"y:x"`."""
        return self.GetVal(1)

    def GetV3(self) -> Any:
        """Returns the values of the third formula of the last `Draw`, or None."""
        return self.GetVal(2)

    def GetV4(self) -> Any:
        """Returns the values of the fourth formula of the last `Draw`, or None."""
        return self.GetVal(3)

    def GetW(self) -> Any:
        """Returns the weights of the rows of the last `Draw` as a NumPy array, or None."""
        return self._drawn and self._drawn.weights()

    def SetEstimate(self, nentries: int = 1_000_000) -> None:
        """Sets how many rows `Draw` keeps. A negative number makes room for one from each entry."""
        count = require_integer(nentries, "nentries")
        self._estimate = self._count() - count if count < 0 else count or 10_000

    def GetEstimate(self) -> int:
        """Returns how many rows `Draw` keeps for `GetVal`, and chooses its axes by."""
        return self._estimate

    def SetWeight(self, w: float = 1, option: str = "") -> None:
        """Sets a factor for all the weights of `Draw`. A chain needs the option `"global"`."""
        if not self._is_tree and "global" not in option.lower():
            raise Error('each file of a chain has its own weight, unless the option is "global"')
        self._weight = float(w)

    def GetWeight(self) -> float:
        """Returns the weight that was set, or else the one stored in the current file."""
        if self._weight is not None:
            return self._weight
        return subtree.table.weight if (subtree := self._current_subtree()) else 1.0

    def SetAlias(self, aliasName: str, aliasFormula: str) -> bool:
        """Gives a formula a name that other formulas can use. Returns False if either is empty."""
        if not (require_text(aliasName, "a name") and formula_of(aliasFormula)):
            return False
        self._invalidate()
        self._aliases[aliasName] = formula_of(aliasFormula)
        return True

    def GetAlias(self, aliasName: str) -> str:
        """Returns the formula of an alias, here or in a friend, or `""`."""
        return next(filter(None, (tree._alias(aliasName) for _, tree in self._with_friends())), "")

    def GetListOfAliases(self) -> TList | None:
        """Returns a `TNamed` for each alias, with the formula as its title. None without any."""
        return (
            TList._of(TNamed(*alias) for alias in self._aliases.items()) if self._aliases else None
        )

    def BuildIndex(self, majorname: str, minorname: str = "0") -> int:
        """Indexes the entries by two integer formulas. As a friend, it is then matched by those.

        Returns the number of entries, or for a chain the number of files.

        >>> ntuple = ROOT.TNtuple("runs", "", "run")
        >>> for run in (30, 10, 20):
        ...     _ = ntuple.Fill(run)
        >>> _ = ntuple.BuildIndex("int(run)")
        >>> ntuple.GetEntryNumberWithIndex(20)
        2
        """
        keys = require_text(majorname, "a key"), require_text(minorname, "a key")
        access = Access(member.location for member in self._files)
        # Building a join validates the keys, with the clearest errors.
        _core.Indexed(self._unsaved_table() or self._files, keys, access.core)
        self._build_index(keys)
        return self._count() if self._is_tree else len(self._files)

    def GetTreeIndex(self) -> Index | None:
        """Returns the index that was built or stored with the tree, or None."""
        return self._index

    def GetEntryNumberWithIndex(self, major: int, minor: int = 0) -> int:
        """Returns the first entry that has these keys, or -1, also without an index."""
        return -1 if self._index is None else self._index.GetEntryNumberWithIndex(major, minor)

    def GetEntryNumberWithBestIndex(self, major: int, minor: int = 0) -> int:
        """Returns the entry with these keys, or else with the next lower ones, or -1."""
        return -1 if self._index is None else self._index.GetEntryNumberWithBestIndex(major, minor)

    def GetEntryWithIndex(self, major: int, minor: int = 0) -> int:
        """Reads the entry that has these keys, as `GetEntry` does. Returns -1 if there is none."""
        entry = self.GetEntryNumberWithIndex(major, minor)
        return -1 if entry < 0 else int(self._cursor.load(entry))
