"""`TGraphErrors` and `TGraphAsymmErrors`."""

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
from skirret._classes.options import words_in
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
    """`TGraphErrors(n, x, y, ex=None, ey=None)`."""

    _row_names = ("fX", "fY", "fEX", "fEY")

    def GetEX(self) -> NDArray[Any]:
        return self._row("fEX")

    def GetEY(self) -> NDArray[Any]:
        return self._row("fEY")

    def SetPointError(self, i: int, ex: float, ey: float) -> None:
        self._set(i, fEX=ex, fEY=ey)

    def AddPointError(self, x: float, y: float, ex: float = 0.0, ey: float = 0.0) -> None:
        self._set(self._count, fX=x, fY=y, fEX=ex, fEY=ey)


class TGraphAsymmErrors(TGraph):
    """`TGraphAsymmErrors(n, x, y, exl, exh, eyl, eyh)`, or of two histograms as for `Divide`."""

    _row_names = ("fX", "fY", "fEXlow", "fEXhigh", "fEYlow", "fEYhigh")

    def GetEXlow(self) -> NDArray[Any]:
        return self._row("fEXlow")

    def GetEXhigh(self) -> NDArray[Any]:
        return self._row("fEXhigh")

    def GetEYlow(self) -> NDArray[Any]:
        return self._row("fEYlow")

    def GetEYhigh(self) -> NDArray[Any]:
        return self._row("fEYhigh")

    def SetPointError(self, i: int, exl: float, exh: float, eyl: float, eyh: float) -> None:
        self._set(i, fEXlow=exl, fEXhigh=exh, fEYlow=eyl, fEYhigh=eyh)

    def SetPointEXlow(self, i: int, exl: float) -> None:
        self._set(i, fEXlow=exl)

    def SetPointEXhigh(self, i: int, exh: float) -> None:
        self._set(i, fEXhigh=exh)

    def SetPointEYlow(self, i: int, eyl: float) -> None:
        self._set(i, fEYlow=eyl)

    def SetPointEYhigh(self, i: int, eyh: float) -> None:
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
        self._set(self._count, fX=x, fY=y, fEXlow=exl, fEXhigh=exh, fEYlow=eyl, fEYhigh=eyh)

    def BayesDivide(self, passed: Any, total: Any, opt: str = "") -> None:
        self.Divide(passed, total, f"{opt} cl=0.683 b(1,1) mode")

    def Divide(self, passed: Any, total: Any, opt: str = "cp") -> None:
        """Becomes the efficiencies of the bins that have events, or with `"e0"` of all.

        The option has `"cl=0.95"`, and `"cp"`, `"n"`, `"w"`, `"ac"`, `"fc"`, `"midp"` or `"b(1,1)"`
        with `"mode"`, `"sh"` or `"cen"`. With `"pois"`, it is the ratio of two independent counts.
        """
        both = [require_object(each, TH1, "Divide") for each in (passed, total)]
        axis = both[0]._alike(both[1], "Divide")._only_axis("Divide")
        estimator, words = _parse(opt)
        # The sums of the weights and of their squares, over all bins.
        sums = [[sum(each._list(name)) for name in ("weights", "squares")] for each in both]
        estimator.is_weighted = any(
            abs(weights - squares) > 1e-6 * abs(weights) and squares > 0
            for weights, squares in sums
        )
        found = []
        for bin in range(1, axis.bins + 1):
            contents = [each.GetBinContent(bin) for each in both]
            counts = Counts(*contents, *(each.GetBinErrorSqUnchecked(bin) for each in both))
            if "pois" not in words and counts.passed > counts.total:
                raise Error(
                    f"bin {bin} of {both[0]} has more than that of {both[1]};"
                    " give the option pois for a ratio"
                )
            if not estimator.is_weighted:
                counts = Counts(*(math.floor(each + 0.5) for each in contents * 2))
            if "pois" in words:
                if any(counts[:2]) or "e0" in words:
                    found.append((bin, _ratio(estimator, counts, sums)))
            elif counts.total > 0 or "e0" in words:
                found.append((bin, estimator.estimate(counts)))
        self.Set(0)
        for bin, estimate in found:
            if math.isfinite(estimate.value):
                self._add_bin(axis, bin, estimate)

    def _add_bin(self, axis: _core.Axis, bin: int, estimate: Estimate) -> None:
        value, half = estimate.value, axis.width(bin) / 2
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
    """A frame's graph. `rows` has the columns x, y, and perhaps their four errors."""
    x, y, *errors = names
    graph = (TGraphAsymmErrors if errors else TGraph)(rows.shape[1], *rows)
    graph._name, graph._title = f"{y}_vs_{x}", f"{y} vs {x}"
    graph.GetXaxis().SetTitle(x)
    graph.GetYaxis().SetTitle(y)
    return graph


def _parse(option: str) -> tuple[Estimator, set[str]]:
    """The estimator that the option of `Divide` asks for, and its other words."""
    estimator, text = Estimator(), option.lower()
    if level := re.search(r"cl=([0-9.]+)", text):
        estimator.level, text = float(level[1]), text.replace(level[0], " ")
    if prior := re.search(r"b\(([^,()]+),([^,()]+)\)", text):
        estimator.prior, text = (float(prior[1]), float(prior[2])), text.replace(prior[0], " ")
    if not (0 < estimator.level < 1 and min(estimator.prior) > 0):
        raise Error(f'"{option}" needs a level between 0 and 1, and a prior above zero')
    words = words_in(text, "Divide", "pois", "mode", "cen", "sh", "e0", *_METHODS)
    chosen = (method for word, method in _METHODS.items() if word in words)
    estimator.method = intervals.BAYESIAN if prior else next(chosen, intervals.CLOPPER_PEARSON)
    estimator.takes_mode = "mode" in words
    estimator.is_shortest = "sh" in words or ("mode" in words and "cen" not in words)
    return estimator, words


def _ratio(estimator: Estimator, counts: Counts, sums: list[list[float]]) -> Estimate:
    """The ratio of two counts, from the share that the first has of both.

    Each counts as its effective entries, times its mean weight. An empty bin has its histogram's.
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
