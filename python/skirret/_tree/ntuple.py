"""`TNtuple` and `TNtupleD`: trees of plain numbers, which `Fill` takes as its arguments."""

from __future__ import annotations

from array import array
from functools import cached_property
from typing import Any, ClassVar

from skirret._common.errors import ArgumentTypeError, require_integer, require_text
from skirret._tree.tree import TTree


class _Ntuple(TTree, name=""):
    """The base of `TNtuple` and `TNtupleD`, whose branches share one array as their buffer."""

    # The `array` type code of the numbers.
    _type_code: ClassVar[str]

    def __init__(self, name: str, title: str, varlist: str, bufsize: int = 32_000) -> None:
        """Makes a branch for each name in `varlist`, such as `"x:y:z"`."""
        super().__init__(name, title)
        require_integer(bufsize, "the size of a basket")
        names = require_text(varlist, "a list of names").split(":")
        self._row = array(self._type_code, [0] * len(names))
        for idx, branch_name in enumerate(names):
            leaf_list = branch_name if self._type_code == "f" else f"{branch_name}/D"
            self.Branch(branch_name, memoryview(self._row)[idx : idx + 1], leaf_list)

    @cached_property
    def _row(self) -> Any:
        """The buffer of all branches. An ntuple from a file binds it when it is first needed."""
        branches = self._branches().children_of(None)
        row = array(self._type_code, [0] * len(branches))
        for idx, branch in enumerate(branches):
            self._bind(branch, memoryview(row)[idx : idx + 1])
        self._cursor.load(self._cursor.entry)
        return row

    def GetNvar(self) -> int:
        """Returns the number of branches."""
        return len(self._row)

    def GetArgs(self) -> Any:
        """Returns the array that holds the current entry, with a number for each branch."""
        return self._row

    def Fill(self, *values: Any) -> int:
        """Appends an entry from a number for each branch, or an array. Missing numbers are 0."""
        if values:
            numbers = values[0] if hasattr(values[0], "__len__") and len(values) == 1 else values
            row = self._row
            if len(numbers) < len(row) and numbers is not values:
                raise ArgumentTypeError(f"the ntuple needs {len(row)} numbers, not {len(numbers)}")
            padded = [*numbers, *[0] * len(row)][: len(row)]
            memoryview(row)[:] = array(self._type_code, padded)
        return super().Fill()


class TNtuple(_Ntuple):
    """A tree of single-precision floats: `TNtuple(name, title, "x:y:z")`.

    >>> ntuple = ROOT.TNtuple("muons", "", "pt:eta")
    >>> _ = ntuple.Fill(25.0, -1.5)
    >>> [(muon.pt, muon.eta) for muon in ntuple]
    [(25.0, -1.5)]
    """

    _type_code = "f"


class TNtupleD(_Ntuple):
    """A tree of doubles: `TNtupleD(name, title, "x:y:z")`.

    >>> ntuple = ROOT.TNtupleD("masses", "", "mass")
    >>> _ = ntuple.Fill(91.1876)
    >>> ntuple.GetMaximum("mass")
    91.1876
    """

    _type_code = "d"
