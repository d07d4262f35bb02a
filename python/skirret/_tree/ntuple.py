"""`TNtuple` and `TNtupleD`: trees of plain numbers, which `Fill` takes as its arguments."""

from __future__ import annotations

from array import array
from functools import cached_property
from typing import Any, ClassVar

from skirret._common.errors import ArgumentTypeError, require_integer, require_text
from skirret._tree.tree import TTree


class _Ntuple(TTree, name=""):
    # That of its numbers, for `array`.
    _type_code: ClassVar[str]

    def __init__(self, name: str, title: str, varlist: str, bufsize: int = 32_000) -> None:
        """`varlist` has the names of the branches, as in `"x:y:z"`."""
        super().__init__(name, title)
        require_integer(bufsize, "the size of a basket")
        names = require_text(varlist, "a list of names").split(":")
        self._row = array(self._type_code, [0] * len(names))
        for idx, own_name in enumerate(names):
            leaf_list = own_name if self._type_code == "f" else f"{own_name}/D"
            self.Branch(own_name, memoryview(self._row)[idx : idx + 1], leaf_list)

    @cached_property
    def _row(self) -> Any:
        """The buffer of all its branches. One from a file gets it when it is first needed."""
        branches = self._branches().children_of(None)
        row = array(self._type_code, [0] * len(branches))
        for idx, branch in enumerate(branches):
            self._bind(branch, memoryview(row)[idx : idx + 1])
        self._cursor.load(self._cursor.entry)
        return row

    def GetNvar(self) -> int:
        return len(self._row)

    def GetArgs(self) -> Any:
        """The numbers of the current entry."""
        return self._row

    def Fill(self, *values: Any) -> int:
        """Takes a number for each branch, or an array of them. Those left out are zero."""
        if values:
            numbers = values[0] if hasattr(values[0], "__len__") and len(values) == 1 else values
            row = self._row
            if len(numbers) < len(row) and numbers is not values:
                raise ArgumentTypeError(f"the ntuple needs {len(row)} numbers, not {len(numbers)}")
            padded = [*numbers, *[0] * len(row)][: len(row)]
            memoryview(row)[:] = array(self._type_code, padded)
        return super().Fill()


class TNtuple(_Ntuple):
    _type_code = "f"


class TNtupleD(_Ntuple):
    _type_code = "d"
