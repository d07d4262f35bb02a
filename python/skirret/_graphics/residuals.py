"""The graphs in the lower part of a ratio plot."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from skirret._classes.graph import TGraph
from skirret._classes.graph_errors import TGraphAsymmErrors, TGraphErrors
from skirret._histogram import TH1


def of_histograms(top: TH1, bottom: TH1, option: str) -> TGraph:
    """Returns the ratio, difference or pulls of two histograms. It may modify `top`."""
    if "diffsig" in option:
        return _pulls(top, [*map(bottom.GetBinContent, range(top.GetNcells()))], option)
    if "diff" in option:
        top.Add(bottom, -1)
        return TGraphErrors(top)
    if "divsym" in option:
        top.Divide(bottom)
        return TGraphErrors(top)
    ratio = TGraphAsymmErrors()
    ratio.Divide(top, bottom, option)
    return ratio


def of_fit(histogram: TH1, function: Any, option: str) -> TGraph:
    """Returns the pulls of a histogram's bins against a function at their centres."""
    centres = map(histogram.GetBinCenter, range(histogram.GetNcells()))
    return _pulls(histogram, [*map(function.Eval, centres)], option)


def band_of_fit(histogram: Any, function: Any, xs: Any, deviations: float) -> TGraph:
    """Returns the fit's band of `deviations` sigmas around zero, in units of the bin errors."""
    errors = [histogram.GetBinError(histogram.FindFixBin(x)) or 1.0 for x in xs]
    return TGraphErrors(
        len(xs), xs, None, None, deviations * function._standard_deviations(xs) / errors
    )


def _pulls(histogram: TH1, expected: Sequence[float], option: str) -> TGraph:
    """Returns a graph of (content - expected) / error, for each bin that has an error."""
    graph = TGraphAsymmErrors()
    # As in ROOT, the underflow has a point too.
    for bin in range(histogram.GetNbinsX() + 1):
        excess = histogram.GetBinContent(bin) - expected[bin]
        if "errasym" in option:
            error = histogram.GetBinErrorLow(bin) if excess > 0 else histogram.GetBinErrorUp(bin)
        else:
            error = abs(expected[bin]) ** 0.5 if "errfunc" in option else histogram.GetBinError(bin)
        if error:
            half = histogram.GetBinWidth(bin) / 2
            graph.AddPointError(histogram.GetBinCenter(bin), excess / error, half, half, 0.5, 0.5)
    return graph
