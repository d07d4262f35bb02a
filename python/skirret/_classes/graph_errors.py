"""`TGraphErrors` and `TGraphAsymmErrors`: graphs whose points have errors."""

from __future__ import annotations

import dataclasses
import math
import re
from typing import TYPE_CHECKING, Any

from skirret import _core
from skirret._classes import intervals
from skirret._classes.base import require_object, unwrapped
from skirret._classes.graph import TGraph
from skirret._classes.intervals import Counts, Estimate, Estimator
from skirret._classes.options import parse_options
from skirret._common.errors import Error
from skirret._histogram import TH1

if TYPE_CHECKING:
    from numpy.typing import NDArray

_METHODS = {
    "cp": intervals.CLOPPER_PEARSON,
    "midp": intervals.MID_P,
    "ac": intervals.AGRESTI_COULL,
    "fc": intervals.FELDMAN_COUSINS,
    "n": intervals.NORMAL,
    "w": intervals.WILSON,
}


class TGraphErrors(TGraph):
    """A graph with symmetric errors: `TGraphErrors(n, x, y, ex=None, ey=None)`.

    >>> graph = ROOT.TGraphErrors()
    >>> graph.AddPointError(1.0, 4.0, 0.5, 2.0)
    >>> graph.GetErrorY(0)
    2.0
    """

    _row_names = ("fX", "fY", "fEX", "fEY")

    def GetEX(self) -> NDArray[Any]:
        """Returns the x errors as a writable NumPy view."""
        return self._row("fEX")

    def GetEY(self) -> NDArray[Any]:
        """Returns the y errors as a writable NumPy view."""
        return self._row("fEY")

    def SetPointError(self, i: int, ex: float, ey: float) -> None:
        """Sets both errors of point `i`, and grows the graph if need be."""
        self._set(i, fEX=ex, fEY=ey)

    def AddPointError(self, x: float, y: float, ex: float = 0.0, ey: float = 0.0) -> None:
        """Appends a point together with its errors."""
        self._set(self._count, fX=x, fY=y, fEX=ex, fEY=ey)


class TGraphAsymmErrors(TGraph):
    """A graph with a lower and an upper error on each coordinate.

    It takes `(n, x, y, exl, exh, eyl, eyh)`, or two histograms and an option as `Divide` does.

    >>> graph = ROOT.TGraphAsymmErrors()
    >>> graph.AddPointError(1.0, 4.0, 0.5, 0.5, 1.0, 2.0)
    >>> graph.GetErrorYlow(0), graph.GetErrorYhigh(0)
    (1.0, 2.0)
    """

    _row_names = ("fX", "fY", "fEXlow", "fEXhigh", "fEYlow", "fEYhigh")

    def GetEXlow(self) -> NDArray[Any]:
        """Returns the errors to the left as a writable NumPy view."""
        return self._row("fEXlow")

    def GetEXhigh(self) -> NDArray[Any]:
        """Returns the errors to the right as a writable NumPy view."""
        return self._row("fEXhigh")

    def GetEYlow(self) -> NDArray[Any]:
        """Returns the downward errors as a writable NumPy view."""
        return self._row("fEYlow")

    def GetEYhigh(self) -> NDArray[Any]:
        """Returns the upward errors as a writable NumPy view."""
        return self._row("fEYhigh")

    def SetPointError(self, i: int, exl: float, exh: float, eyl: float, eyh: float) -> None:
        """Sets all four errors of point `i`, and grows the graph if need be."""
        self._set(i, fEXlow=exl, fEXhigh=exh, fEYlow=eyl, fEYhigh=eyh)

    def SetPointEXlow(self, i: int, exl: float) -> None:
        """Sets the error to the left of point `i`."""
        self._set(i, fEXlow=exl)

    def SetPointEXhigh(self, i: int, exh: float) -> None:
        """Sets the error to the right of point `i`."""
        self._set(i, fEXhigh=exh)

    def SetPointEYlow(self, i: int, eyl: float) -> None:
        """Sets the error below point `i`."""
        self._set(i, fEYlow=eyl)

    def SetPointEYhigh(self, i: int, eyh: float) -> None:
        """Sets the error above point `i`."""
        self._set(i, fEYhigh=eyh)

    def AddPointError(
        self,
        x: float,
        y: float,
        exl: float = 0.0,
        exh: float = 0.0,
        eyl: float = 0.0,
        eyh: float = 0.0,
    ) -> None:
        """Appends a point together with its four errors."""
        self._set(self._count, fX=x, fY=y, fEXlow=exl, fEXhigh=exh, fEYlow=eyl, fEYhigh=eyh)

    def BayesDivide(self, passed: Any, total: Any, opt: str = "") -> None:
        """Calls `Divide` with a uniform prior, the posterior's mode and a level of 68.3%."""
        self.Divide(passed, total, f"{opt} cl=0.683 b(1,1) mode")

    def Divide(self, passed: Any, total: Any, opt: str = "cp") -> None:
        """Replaces the points by the efficiency `passed / total` of each bin that has events.

        The option may have:

        - a level, such as `"cl=0.95"`;
        - a method: `"cp"`, `"n"`, `"w"`, `"ac"`, `"fc"`, `"midp"`, or a prior such as `"b(1,1)"`
          with `"mode"`, `"sh"` or `"cen"`;
        - `"e0"`, which keeps the empty bins;
        - `"pois"`, for the ratio of two independent counts.

        >>> passed = ROOT.TH1D("passed", "", 2, 0, 2)
        >>> total = ROOT.TH1D("total", "", 2, 0, 2)
        >>> passed.Fill(np.array([0.5]))
        >>> total.Fill(np.array([0.5, 0.5, 1.5]))
        >>> graph = ROOT.TGraphAsymmErrors()
        >>> graph.Divide(passed, total)
        >>> graph.GetY().tolist()
        [0.5, 0.0]
        """
        histograms = [require_object(histogram, TH1, "Divide") for histogram in (passed, total)]
        axis = histograms[0]._alike(histograms[1], "Divide")._only_axis("Divide")
        estimator, words = _parse(opt)
        # The sums of the weights and of their squares, over all bins.
        sums = [
            [sum(histogram._list(name)) for name in ("weights", "squares")]
            for histogram in histograms
        ]
        estimator.is_weighted = any(
            abs(weights - squares) > 1e-6 * abs(weights) and squares > 0
            for weights, squares in sums
        )
        estimates = []
        for bin in range(1, axis.bins + 1):
            contents = [histogram.GetBinContent(bin) for histogram in histograms]
            counts = Counts(
                *contents, *(histogram.GetBinErrorSqUnchecked(bin) for histogram in histograms)
            )
            if "pois" not in words and counts.passed > counts.total:
                raise Error(
                    f"bin {bin} of {histograms[0]} has more than that of {histograms[1]};"
                    " give the option pois for a ratio"
                )
            if not estimator.is_weighted:
                counts = Counts(*(math.floor(content + 0.5) for content in contents * 2))
            if "pois" in words:
                if any(counts[:2]) or "e0" in words:
                    estimates.append((bin, _ratio(estimator, counts, sums)))
            elif counts.total > 0 or "e0" in words:
                estimates.append((bin, estimator.estimate(counts)))
        self.Set(0)
        for bin, estimate in estimates:
            if math.isfinite(estimate.value):
                self._add_bin(axis, bin, estimate)

    def _add_bin(self, axis: _core.Axis, bin: int, estimate: Estimate) -> None:
        value = estimate.value
        half = axis.width(bin) / 2
        self.AddPointError(
            axis.centre(bin), value, half, half, value - estimate.low, estimate.high - value
        )

    def _copy_histogram(self, histogram: TH1, *total_and_option: Any) -> None:
        if not total_and_option:
            return super()._copy_histogram(histogram)
        total, *option = total_and_option
        self.Divide(histogram, total, *option)
        self._name = f"divide_{histogram.GetName()}_by_{unwrapped(total).GetName()}"
        self._title = histogram.GetTitle()
        self._take_style_of(histogram)


def of_columns(names: list[str], rows: NDArray[Any]) -> TGraph:
    """Builds the result of a frame's `Graph`. `rows` has x, y, and perhaps their four errors."""
    x, y, *errors = names
    graph = (TGraphAsymmErrors if errors else TGraph)(rows.shape[1], *rows)
    graph._name = f"{y}_vs_{x}"
    graph._title = f"{y} vs {x}"
    graph.GetXaxis().SetTitle(x)
    graph.GetYaxis().SetTitle(y)
    return graph


def _parse(option: str) -> tuple[Estimator, set[str]]:
    """Parses the option of `Divide` into an estimator and the option's other words."""
    estimator = Estimator()
    text = option.lower()
    if level := re.search(r"cl=([0-9.]+)", text):
        estimator.level = float(level[1])
        text = text.replace(level[0], " ")
    if prior := re.search(r"b\(([^,()]+),([^,()]+)\)", text):
        estimator.prior = (float(prior[1]), float(prior[2]))
        text = text.replace(prior[0], " ")
    if not (0 < estimator.level < 1 and min(estimator.prior) > 0):
        raise Error(f'"{option}" needs a level between 0 and 1, and a prior above zero')
    words = parse_options(text, "Divide", "pois", "mode", "cen", "sh", "e0", *_METHODS)
    chosen = (method for word, method in _METHODS.items() if word in words)
    estimator.method = intervals.BAYESIAN if prior else next(chosen, intervals.CLOPPER_PEARSON)
    estimator.takes_mode = "mode" in words
    estimator.is_shortest = "sh" in words or ("mode" in words and "cen" not in words)
    return estimator, words


def _ratio(estimator: Estimator, counts: Counts, sums: list[list[float]]) -> Estimate:
    """Estimates the ratio of two counts from the fraction that the first has of their sum.

    Each counts as its effective entries times its mean weight. An empty bin takes the mean weight
    of its histogram.
    """
    pairs = [(counts.passed, counts.passed_squares), (counts.total, counts.total_squares)]
    upper, lower = (weights**2 / squares if squares else 0.0 for weights, squares in pairs)
    scales = [
        squares / weights if weights > 0 else all_squares / all_weights if all_weights else 1.0
        for (weights, squares), (all_weights, all_squares) in zip(pairs, sums, strict=True)
    ]
    scale = scales[0] / scales[1] if estimator.is_weighted else 1.0
    unweighted = dataclasses.replace(estimator, is_weighted=False)
    shares = unweighted.estimate(Counts(upper, upper + lower, upper, upper + lower))
    return Estimate(*(scale * share / (1 - share) if share < 1 else math.inf for share in shares))
