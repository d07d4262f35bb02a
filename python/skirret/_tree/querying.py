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
    # How many rows `Draw` keeps, and chooses the limits of its axes by.
    _estimate = 1_000_000
    _drawn: Drawn | None = None

    def GetEntries(self, selection: str | TCut = "") -> int:
        """How many entries it has, or in how many the selection holds for any instance."""
        if not (formula := formula_of(selection).strip()) or not (self._files or self._filling):
            return self._count()
        return int(formulas.query(self, [], formula).frame.Count().GetValue())

    def GetMaximum(self, columname: str) -> float:
        frame, translation = formulas.query(self, [require_text(columname, "a branch")])
        return max(float(frame.Max(translation.values[0]).GetValue()), -sys.float_info.max)

    def GetMinimum(self, columname: str) -> float:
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
        """Fills a histogram from formulas such as `"y:x>>h(10,0,1,10,0,1)"`, and counts the rows.

        The value of `selection` is the weight.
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
        """`Draw` into the histogram of that name."""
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
        """Prints the values of formulas as a table, and counts its rows."""
        from skirret._tree.scanning import scan

        entries = formulas.entry_range(nentries, firstentry)
        return scan(self, formula_of(varexp), formula_of(selection), option, entries)

    def GetHistogram(self) -> Any:
        """That of the last `Draw`."""
        return self._drawn and self._drawn.histogram

    def GetSelectedRows(self) -> int:
        return self._drawn.num_rows if self._drawn else 0

    def GetVal(self, i: int) -> Any:
        """The values of one formula of the last `Draw`, as a NumPy array."""
        return self._drawn and self._drawn.values(require_integer(i, "the number of a formula"))

    def GetV1(self) -> Any:
        return self.GetVal(0)

    def GetV2(self) -> Any:
        return self.GetVal(1)

    def GetV3(self) -> Any:
        return self.GetVal(2)

    def GetV4(self) -> Any:
        return self.GetVal(3)

    def GetW(self) -> Any:
        return self._drawn and self._drawn.weights()

    def SetEstimate(self, nentries: int = 1_000_000) -> None:
        """A negative number makes room for a row from each entry."""
        count = require_integer(nentries, "nentries")
        self._estimate = self._count() - count if count < 0 else count or 10_000

    def GetEstimate(self) -> int:
        return self._estimate

    def SetWeight(self, w: float = 1, option: str = "") -> None:
        """What `Draw` multiplies its weights by."""
        if not self._is_tree and "global" not in option.lower():
            raise Error('each file of a chain has its own weight, unless the option is "global"')
        self._weight = float(w)

    def GetWeight(self) -> float:
        if self._weight is not None:
            return self._weight
        return piece.table.weight if (piece := self._current_piece()) else 1.0

    def SetAlias(self, aliasName: str, aliasFormula: str) -> bool:
        """Gives a formula a name that other formulas can use."""
        if not (require_text(aliasName, "a name") and formula_of(aliasFormula)):
            return False
        self._reconsider()
        self._aliases[aliasName] = formula_of(aliasFormula)
        return True

    def GetAlias(self, aliasName: str) -> str:
        return next(filter(None, (tree._alias(aliasName) for _, tree in self._family())), "")

    def GetListOfAliases(self) -> TList | None:
        return TList._of(TNamed(*it) for it in self._aliases.items()) if self._aliases else None

    def BuildIndex(self, majorname: str, minorname: str = "0") -> int:
        """Orders its entries by two keys. As a friend, it is then matched by those."""
        keys = require_text(majorname, "a key"), require_text(minorname, "a key")
        access = Access(each.location for each in self._files)
        # A join checks the keys, and says best what is wrong with them.
        _core.Indexed(self._unsaved_table() or self._files, keys, access.core)
        self._build_index(keys)
        return self._count() if self._is_tree else len(self._files)

    def GetTreeIndex(self) -> Index | None:
        return self._index

    def GetEntryNumberWithIndex(self, major: int, minor: int = 0) -> int:
        return -1 if self._index is None else self._index.GetEntryNumberWithIndex(major, minor)

    def GetEntryNumberWithBestIndex(self, major: int, minor: int = 0) -> int:
        return -1 if self._index is None else self._index.GetEntryNumberWithBestIndex(major, minor)

    def GetEntryWithIndex(self, major: int, minor: int = 0) -> int:
        """Like `GetEntry`, but it gives -1 if no entry has these keys."""
        entry = self.GetEntryNumberWithIndex(major, minor)
        return -1 if entry < 0 else int(self._cursor.load(entry))
