"""`TGraph` and `TGraphAsymmErrors`, as a frame's actions give them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from skirret._errors import Error, require_integer
from skirret._histogram.axis import AxisTitle
from skirret._histogram.titled import Titled

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

# The rows of a graph's array.
_X, _Y, _X_LOW, _X_HIGH, _Y_LOW, _Y_HIGH = range(6)


class Graph(Titled[AxisTitle]):
    """Points in the order in which they were filled."""

    def __init__(self, rows: NDArray[Any], titles: list[str]) -> None:
        super().__init__([*map(AxisTitle, titles)])
        self._rows = rows

    @classmethod
    def _public_name(cls) -> str:
        return "TGraph"

    def ClassName(self) -> str:
        return self._public_name()

    def GetXaxis(self) -> AxisTitle:
        return self._axes[_X]

    def GetYaxis(self) -> AxisTitle:
        return self._axes[_Y]

    def GetN(self) -> int:
        return len(self._rows[_X])

    def GetX(self) -> NDArray[Any]:
        return self._row(_X)

    def GetY(self) -> NDArray[Any]:
        return self._row(_Y)

    def GetPointX(self, i: int) -> float:
        return self._value(_X, i)

    def GetPointY(self, i: int) -> float:
        return self._value(_Y, i)

    def GetErrorXlow(self, i: int) -> float:
        return self._value(_X_LOW, i)

    def GetErrorXhigh(self, i: int) -> float:
        return self._value(_X_HIGH, i)

    def GetErrorYlow(self, i: int) -> float:
        return self._value(_Y_LOW, i)

    def GetErrorYhigh(self, i: int) -> float:
        return self._value(_Y_HIGH, i)

    def GetErrorX(self, i: int) -> float:
        return self._mean_error(_X_LOW, i)

    def GetErrorY(self, i: int) -> float:
        return self._mean_error(_Y_LOW, i)

    def GetMean(self, axis: int = 1) -> float:
        return float(self._along(axis).mean()) if self.GetN() else 0.0

    def GetRMS(self, axis: int = 1) -> float:
        return float(self._along(axis).std()) if self.GetN() else 0.0

    def Sort(self) -> None:
        """Order the points by x."""
        self._rows[...] = self._rows[:, self._rows[_X].argsort(kind="stable")]

    def Eval(self, x: float) -> float:
        """The straight line between the neighbouring points, or through the last two."""
        import numpy as np

        xs, first_idxs = np.unique(self._rows[_X], return_index=True)
        ys = self._rows[_Y, first_idxs]
        if len(xs) < 2:
            return float(ys.sum())
        high = int(np.clip(np.searchsorted(xs, x), 1, len(xs) - 1))
        slope = (ys[high] - ys[high - 1]) / (xs[high] - xs[high - 1])
        return float(ys[high] + (x - xs[high]) * slope)

    def plot(self, ax: Axes | None = None, **style: Any) -> Axes:
        """Draw with Matplotlib, on `ax` or on the current axes. `style` goes to `errorbar`."""
        from skirret._plot import draw_graph

        errors = [self._rows[low : low + 2] for low in (_Y_LOW, _X_LOW) if low < len(self._rows)]
        return draw_graph(self, errors, ax, style)

    def __repr__(self) -> str:
        return f'<{self.ClassName()} "{self._name}": {self.GetN()} points>'

    def _row(self, row: int) -> NDArray[Any]:
        return self._rows[row]  # type: ignore[no-any-return]

    def _along(self, axis: int) -> NDArray[Any]:
        if axis not in (1, 2):
            raise Error(f"a graph has the axes 1 and 2, and no axis {axis}")
        return self._row(axis - 1)

    def _value(self, row: int, idx: int) -> float:
        """As in ROOT, -1 for a point or an error that it does not have."""
        is_there = row < len(self._rows) and 0 <= require_integer(idx, "a point") < self.GetN()
        return float(self._rows[row, idx]) if is_there else -1.0

    def _mean_error(self, low_row: int, idx: int) -> float:
        if low_row >= len(self._rows) or not 0 <= idx < self.GetN():
            return -1.0
        return math.sqrt((self._rows[low_row : low_row + 2, idx] ** 2).mean())


class GraphAsymmErrors(Graph):
    @classmethod
    def _public_name(cls) -> str:
        return "TGraphAsymmErrors"

    def GetEXlow(self) -> NDArray[Any]:
        return self._row(_X_LOW)

    def GetEXhigh(self) -> NDArray[Any]:
        return self._row(_X_HIGH)

    def GetEYlow(self) -> NDArray[Any]:
        return self._row(_Y_LOW)

    def GetEYhigh(self) -> NDArray[Any]:
        return self._row(_Y_HIGH)


def of_columns(names: list[str], rows: NDArray[Any]) -> Graph:
    """`rows` has the values of each column: x, y, and perhaps their four errors."""
    x, y, *errors = names
    graph = (GraphAsymmErrors if errors else Graph)(rows, [x, y])
    graph._name, graph._title = f"{y}_vs_{x}", f"{y} vs {x}"
    return graph
