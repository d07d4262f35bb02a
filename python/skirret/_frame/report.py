"""Cut flows: the result of `RDataFrame.Report`."""

import math
from collections.abc import Iterable, Iterator

from skirret._common.errors import Error
from skirret._common.public import Public
from skirret._frame.display import html_table


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else math.nan


class Cut(Public):
    """One row of a cut flow: how many events reached a named filter, and how many passed."""

    def __init__(self, name: str, passed: int, reached: int) -> None:
        self._name = name
        self._passed = passed
        self._reached = reached

    def GetName(self) -> str:
        """Returns the name that was given to `Filter`."""
        return self._name

    def GetPass(self) -> int:
        """Returns the number of events that passed the filter."""
        return self._passed

    def GetAll(self) -> int:
        """Returns the number of events that reached the filter."""
        return self._reached

    def GetEff(self) -> float:
        """Returns the efficiency in percent, or NaN if no event reached the filter."""
        return _percent(self._passed, self._reached)


class Report(Public):
    """A cut flow: a `Cut` for each named filter, in the order of booking.

    >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
    >>> report = df.Filter("nMuon == 2", "two muons").Report()
    >>> [(cut.GetName(), cut.GetPass()) for cut in report]
    [('two muons', 10074)]
    """

    def __init__(self, cuts: Iterable[Cut]) -> None:
        self._cuts = list(cuts)

    def __iter__(self) -> Iterator[Cut]:
        return iter(self._cuts)

    def At(self, name: str) -> Cut:
        """Returns the first `Cut` with this name. `report[name]` does the same."""
        for cut in self._cuts:
            if cut.GetName() == name:
                return cut
        names = ", ".join(f'"{cut.GetName()}"' for cut in self._cuts) or "none"
        raise Error(f'the report has no cut "{name}"; it has {names}')

    __getitem__ = At

    def Print(self) -> None:
        """Prints a line for each cut, with its own and its cumulative efficiency."""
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
