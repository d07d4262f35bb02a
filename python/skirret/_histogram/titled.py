"""The name, the title and the titles of the axes, of an object that is no `TH1`."""

import re
from typing import Generic, TypeVar

from skirret._errors import require_text
from skirret._histogram.axis import AxisTitle
from skirret._public import WithoutFields

A = TypeVar("A", bound=AxisTitle)


class Titled(WithoutFields, Generic[A]):
    def __init__(self, axes: list[A]) -> None:
        self._name, self._title, self._axes = "", "", axes

    def GetName(self) -> str:
        return self._name

    def GetTitle(self) -> str:
        return self._title

    def SetName(self, name: str) -> None:
        self._name = require_text(name, "a name")

    def SetTitle(self, title: str) -> None:
        """It may go on with those of the axes, as in `"Dimuons;mass;events"`. `#;` is a `;`."""
        parts = re.split(r"(?<!#);", require_text(title, "a title"))
        self._title, *others = (part.replace("#;", ";") for part in parts)
        for axis, other in zip(self._axes, others, strict=False):
            axis.SetTitle(other)

    def SetNameTitle(self, name: str, title: str) -> None:
        self.SetName(name)
        self.SetTitle(title)
