"""Cut flows."""

import math
from collections.abc import Iterable, Iterator

from skirret._common.errors import Error
from skirret._common.public import Public
from skirret._frame.display import html_table


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else math.nan


class Cut(Public):
    """How many events reached a named filter, and how many passed it."""

    def __init__(self, name: str, passed: int, reached: int) -> None:
        self._name, self._passed, self._reached = name, passed, reached

    def GetName(self) -> str:
        return self._name

    def GetPass(self) -> int:
        return self._passed

    def GetAll(self) -> int:
        return self._reached

    def GetEff(self) -> float:
        """In percent."""
        return _percent(self._passed, self._reached)


class Report(Public):
    """The named filters of a frame, in the order in which they were booked."""

    def __init__(self, cuts: Iterable[Cut]) -> None:
        self._cuts = list(cuts)

    def __iter__(self) -> Iterator[Cut]:
        return iter(self._cuts)

    def At(self, name: str) -> Cut:
        for cut in self._cuts:
            if cut.GetName() == name:
                return cut
        known = ", ".join(f'"{cut.GetName()}"' for cut in self._cuts) or "none"
        raise Error(f'the report has no cut "{name}"; it has {known}')

    __getitem__ = At

    def Print(self) -> None:
        print(self, end="")

    def _repr_html_(self) -> str:
        rows = [
            (
                cut.GetName(),
                f"{cut.GetPass():,}",
                f"{cut.GetAll():,}",
                f"{cut.GetEff():.2f} %",
                f"{_percent(cut.GetPass(), self._cuts[0].GetAll()):.2f} %",
            )
            for cut in self._cuts
        ]
        return html_table(("Cut", "Pass", "All", "Efficiency", "Cumulative"), rows)

    def __repr__(self) -> str:
        return str(self) or "<Report: no named filters>"

    def __str__(self) -> str:
        return "".join(
            f"{cut.GetName():<20}: pass={cut.GetPass():<10} all={cut.GetAll():<10}"
            f" -- eff={cut.GetEff():.2f} %"
            f" cumulative eff={_percent(cut.GetPass(), self._cuts[0].GetAll()):.2f} %\n"
            for cut in self._cuts
        )
