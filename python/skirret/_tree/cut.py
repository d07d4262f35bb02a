"""`TCut`, a selection that can be combined with others."""

from __future__ import annotations

from skirret._classes.base import TNamed
from skirret._common.errors import require_text


class TCut(TNamed):
    """A selection for `Draw` and its kin. `a + b` requires both, and `a * b` multiplies weights.

    >>> (ROOT.TCut("nMuon == 2") + "Muon_pt > 20").GetTitle()
    '(nMuon == 2)&&(Muon_pt > 20)'
    """

    def __init__(self, name: str | TCut = "", title: str | None = None) -> None:
        """Takes the selection, or a name and the selection."""
        if title is None:
            title = formula_of(name)
            name = "CUT"
        super().__init__(name, title)

    def __add__(self, other: str | TCut) -> TCut:
        return _joined(self, "&&", other)

    def __radd__(self, other: str) -> TCut:
        return _joined(other, "&&", self)

    def __mul__(self, other: str | TCut) -> TCut:
        return _joined(self, "*", other)

    def __rmul__(self, other: str) -> TCut:
        return _joined(other, "*", self)

    def __iadd__(self, other: str | TCut) -> TCut:
        self._title = (self + other)._title
        return self

    def __imul__(self, other: str | TCut) -> TCut:
        self._title = (self * other)._title
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str | TCut) and formula_of(other) == self._title

    def __hash__(self) -> int:
        return id(self)


def formula_of(formula: str | TCut | None) -> str:
    """Returns the text of a formula or a `TCut`. None is the empty formula."""
    if isinstance(formula, TCut):
        return formula.GetTitle()
    return "" if formula is None else require_text(formula, "a formula")


def _joined(left: str | TCut, operator: str, right: str | TCut) -> TCut:
    first = formula_of(left)
    second = formula_of(right)
    return TCut(f"({first}){operator}({second})" if first and second else first or second)
