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
    """`TF2(name, formula, xmin, xmax, ymin, ymax)`, or with a function and then `npar`."""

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
        self._start(name, formula, [xmin, xmax, ymin, ymax], rest)

    def GetYmin(self) -> float:
        return self._ranges[1][0]

    def GetYmax(self) -> float:
        return self._ranges[1][1]

    def GetNpy(self) -> int:
        return self._counts[1]

    def SetNpy(self, npy: int = 100) -> None:
        self._set_count("fNpy", npy)

    def SetContour(self, nlevels: int = 20, levels: Any = None) -> None:
        """The levels that it is drawn with."""
        self.GetHistogram().SetContour(nlevels, levels)

    def Integral(  # type: ignore[override]
        self, ax: float, bx: float, ay: float, by: float, epsrel: float = 1e-6
    ) -> float:
        import numpy as np

        from skirret._fit.numerics import integrals

        if not all(map(math.isfinite, (ax, bx, ay, by))):
            raise Error("the Integral of a TF2 needs finite limits")
        lows, highs = np.array([[[ax], [ay]], [[bx], [by]]], float)
        return float(integrals(self._values, lows, highs, num_pieces=8)[0])

    def GetMinimumXY(self, x: Any, y: Any) -> float:
        """Writes where the function is lowest, and gives its value there."""
        return self._extreme(1, x, y)

    def GetMaximumXY(self, x: Any, y: Any) -> float:
        return self._extreme(-1, x, y)

    def GetMinimum(self) -> float:
        return self._extreme(1)

    def GetMaximum(self) -> float:
        return self._extreme(-1)

    def GetRandom2(self, xrandom: Any, yrandom: Any, rng: Any = None) -> None:
        """One number draws a cell between its steps and x within that, and another draws y."""
        from skirret._fit.sampling import cell_integrals, cumulative_shares, step_of

        def tabulate() -> Any:
            return cumulative_shares(cell_integrals(self._values, self._edges()))[0].tolist()

        generator, shares = generator_or_global(rng), self._cached(tabulate)
        cell = step_of(drawn := generator.Rndm(), shares)
        row, column = divmod(cell, self.GetNpx())
        inside = (drawn - shares[cell]) / (shares[cell + 1] - shares[cell])
        places = (column + inside, row + generator.Rndm())
        for target, place, (low, high), count in zip(
            (xrandom, yrandom), places, self._ranges, self._counts, strict=True
        ):
            give(target, [low + (high - low) * place / count])

    def _extreme(self, sign: int, *targets: Any) -> float:
        from skirret._fit.numerics import lowest_point

        point = lowest_point(lambda xs, ys: sign * self._values(xs, ys), self._edges())
        for target, coordinate in zip(targets, point, strict=False):
            give(target, [coordinate])
        return self._value_at(point, self._parameters)
