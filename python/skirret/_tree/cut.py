"""`TCut`, a selection that can be combined with others."""

from __future__ import annotations

from skirret._classes.base import TNamed
from skirret._common.errors import require_text


class TCut(TNamed):
    """`a + b` selects what both do, and `a * b` multiplies their weights."""

    def __init__(self, name: str | TCut = "", title: str | None = None) -> None:
        """Takes the selection, or a name and the selection."""
        if title is None:
            name, title = "CUT", formula_of(name)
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


def formula_of(given: str | TCut | None) -> str:
    if isinstance(given, TCut):
        return given.GetTitle()
    return "" if given is None else require_text(given, "a formula")


def _joined(left: str | TCut, operator: str, right: str | TCut) -> TCut:
    first, second = formula_of(left), formula_of(right)
    return TCut(f"({first}){operator}({second})" if first and second else first or second)
