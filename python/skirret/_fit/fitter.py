"""`TVirtualFitter`, through which scripts ask for the confidence band of the latest fit."""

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
    """Access to the latest fit's parameters and confidence band. It runs no fits itself.

    >>> graph = ROOT.TGraph(3, np.array([0.0, 1, 2]), np.array([1.0, 3, 5]))
    >>> _ = graph.Fit("pol1", "QN")
    >>> round(ROOT.TVirtualFitter.GetFitter().GetParameter(1), 6)
    2.0
    """

    _latest: ClassVar[TFitResult | None] = None

    def __init__(self, result: TFitResult) -> None:
        self._result = result

    @staticmethod
    def GetFitter() -> TVirtualFitter:
        """Returns the fitter of the latest fit. Calling it before any fit is an error."""
        if TVirtualFitter._latest is None:
            raise Error("there is no fitter before the first fit")
        return TVirtualFitter(TVirtualFitter._latest)

    SetDefaultFitter = staticmethod(MinimizerOptions.SetDefaultMinimizer)
    SetMaxIterations = staticmethod(MinimizerOptions.SetDefaultMaxIterations)

    def GetConfidenceIntervals(self, obj: Any, cl: float = 0.95) -> None:
        """Fills a histogram or a `TGraphErrors` with the fitted function's confidence band.

        Each bin or point gets the function's value, and as its error half the band's width at the
        confidence level `cl`.
        """
        function = self._result._function
        if isinstance(item := unwrapped(obj), TH1):
            bins = range(item.GetXaxis().GetFirst(), item.GetXaxis().GetLast() + 1)
            xs = doubles([*map(item.GetBinCenter, bins)])
            for bin, x, half_width in zip(bins, xs, self._result._half_widths(xs, cl), strict=True):
                item.SetBinContent(bin, function.Eval(x))
                item.SetBinError(bin, half_width)
        elif isinstance(item, TGraph) and "fEY" in item._row_names:
            item.GetY()[:] = function._values(item.GetX().copy())
            item._row("fEX")[:] = 0
            item._row("fEY")[:] = self._result._half_widths(item.GetX(), cl)
        else:
            raise ArgumentTypeError("GetConfidenceIntervals takes a histogram or a TGraphErrors")

    def GetParameter(self, ipar: int) -> float:
        """Returns the fitted value of parameter number `ipar`."""
        return self._result.Parameter(ipar)

    def GetParError(self, ipar: int) -> float:
        """Returns the symmetric error of parameter number `ipar`."""
        return self._result.ParError(ipar)

    def GetCovarianceMatrixElement(self, i: int, j: int) -> float:
        """Returns the covariance of the parameters `i` and `j`. Fixed ones count too."""
        return self._result.CovMatrix(i, j)
