"""`TVirtualFitter`, through which scripts ask for the band of the latest fit."""

from __future__ import annotations

from typing import Any, ClassVar

from skirret._classes.base import unwrapped
from skirret._classes.graph import TGraph
from skirret._common.errors import ArgumentTypeError, Error
from skirret._common.public import Public
from skirret._fit.options import MinimizerOptions
from skirret._fit.result import TFitResult
from skirret._histogram import TH1
from skirret._histogram.buffers import doubles


class TVirtualFitter(Public):
    _latest: ClassVar[TFitResult | None] = None

    def __init__(self, result: TFitResult) -> None:
        self._result = result

    @staticmethod
    def GetFitter() -> TVirtualFitter:
        if TVirtualFitter._latest is None:
            raise Error("there is no fitter before the first fit")
        return TVirtualFitter(TVirtualFitter._latest)

    SetDefaultFitter = staticmethod(MinimizerOptions.SetDefaultMinimizer)
    SetMaxIterations = staticmethod(MinimizerOptions.SetDefaultMaxIterations)

    def GetConfidenceIntervals(self, obj: Any, cl: float = 0.95) -> None:
        """Gives a histogram's bins, or a graph's points, the function's values and their errors."""
        function = self._result._function
        if isinstance(item := unwrapped(obj), TH1):
            bins = range(item.GetXaxis().GetFirst(), item.GetXaxis().GetLast() + 1)
            xs = doubles([*map(item.GetBinCenter, bins)])
            for bin, x, half in zip(bins, xs, self._result._half_widths(xs, cl), strict=True):
                item.SetBinContent(bin, function.Eval(x))
                item.SetBinError(bin, half)
        elif isinstance(item, TGraph) and "fEY" in item._row_names:
            item.GetY()[:] = function._values(item.GetX().copy())
            item._row("fEX")[:] = 0
            item._row("fEY")[:] = self._result._half_widths(item.GetX(), cl)
        else:
            raise ArgumentTypeError("GetConfidenceIntervals takes a histogram or a TGraphErrors")

    def GetParameter(self, ipar: int) -> float:
        return self._result.Parameter(ipar)

    def GetParError(self, ipar: int) -> float:
        return self._result.ParError(ipar)

    def GetCovarianceMatrixElement(self, i: int, j: int) -> float:
        return self._result.CovMatrix(i, j)
