"""`TF2`: a function of two variables."""

from __future__ import annotations

import math
from typing import Any, ClassVar

from skirret._classes.base import Members
from skirret._classes.random import generator_or_global
from skirret._common.errors import Error
from skirret._fit.function import TF1
from skirret._histogram.buffers import give


class TF2(TF1):
    """A function of two variables, with parameters and a range.

    It is made by `TF2(name, formula, xmin, xmax, ymin, ymax)`. A callable may replace the formula,
    and the number of parameters then comes last.

    >>> saddle = ROOT.TF2("saddle", "x * y", 0, 2, 0, 2)
    >>> saddle.Eval(2, 3), round(saddle.Integral(0, 2, 0, 2), 6)
    (6.0, 4.0)
    """

    _defaults: ClassVar[Members] = {"fNpx": 30, "fNpy": 30}
    _letters = "XY"

    def __init__(
        self,
        name: Any,
        formula: Any = None,
        xmin: float = 0.0,
        xmax: float = 1.0,
        ymin: float = 0.0,
        ymax: float = 1.0,
        *rest: Any,
    ) -> None:
        self._construct(name, formula, [xmin, xmax, ymin, ymax], rest)

    def GetYmin(self) -> float:
        """Returns the lower limit of the range in y."""
        return self._ranges[1][0]

    def GetYmax(self) -> float:
        """Returns the upper limit of the range in y."""
        return self._ranges[1][1]

    def GetNpy(self) -> int:
        """Returns the number of steps along y, by default 30."""
        return self._counts[1]

    def SetNpy(self, npy: int = 100) -> None:
        """Sets the number of steps along y for drawing, searching, saving and random numbers."""
        self._set_count("fNpy", npy)

    def SetContour(self, nlevels: int = 20, levels: Any = None) -> None:
        """Sets the number of contour levels to draw, and optionally their values."""
        self.GetHistogram().SetContour(nlevels, levels)

    def Integral(  # type: ignore[override]
        self, ax: float, bx: float, ay: float, by: float, epsrel: float = 1e-6
    ) -> float:
        """Returns the integral over x from `ax` to `bx` and y from `ay` to `by`, all finite."""
        import numpy as np

        from skirret._fit.numerics import integrals

        if not all(map(math.isfinite, (ax, bx, ay, by))):
            raise Error("the Integral of a TF2 needs finite limits")
        lows, highs = np.array([[[ax], [ay]], [[bx], [by]]], float)
        return float(integrals(self._values, lows, highs, num_intervals=8)[0])

    def GetMinimumXY(self, x: Any, y: Any) -> float:
        """Returns the lowest value in the range, and writes its position into `x` and `y`."""
        return self._extreme(1, x, y)

    def GetMaximumXY(self, x: Any, y: Any) -> float:
        """Returns the highest value in the range, and writes its position into `x` and `y`."""
        return self._extreme(-1, x, y)

    def GetMinimum(self) -> float:
        """Returns the lowest value in the range."""
        return self._extreme(1)

    def GetMaximum(self) -> float:
        """Returns the highest value in the range."""
        return self._extreme(-1)

    def GetRandom2(self, xrandom: Any, yrandom: Any, rng: Any = None) -> None:
        """Draws a point with the function as its density, into `xrandom` and `yrandom`.

        Each is an array or a `ctypes` number. Within a cell of the grid of steps the density is
        uniform.
        """
        from skirret._fit.sampling import cell_integrals, cumulative_distribution, step_of

        def tabulate() -> Any:
            return cumulative_distribution(cell_integrals(self._values, self._edges()))[0].tolist()

        generator = generator_or_global(rng)
        cumulative = self._cached(tabulate)
        # One random number picks the cell and x within it, and a second picks y.
        cell = step_of(drawn := generator.Rndm(), cumulative)
        row, column = divmod(cell, self.GetNpx())
        inside = (drawn - cumulative[cell]) / (cumulative[cell + 1] - cumulative[cell])
        positions = (column + inside, row + generator.Rndm())
        for target, position, (low, high), count in zip(
            (xrandom, yrandom), positions, self._ranges, self._counts, strict=True
        ):
            give(target, [low + (high - low) * position / count])

    def _extreme(self, sign: int, *targets: Any) -> float:
        from skirret._fit.numerics import lowest_point

        point = lowest_point(lambda xs, ys: sign * self._values(xs, ys), self._edges())
        for target, coordinate in zip(targets, point, strict=False):
            give(target, [coordinate])
        return self._value_at(point, self._parameters)
