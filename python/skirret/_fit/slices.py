"""`FitSlicesX` and `FitSlicesY`: a fit for each row or column of a histogram."""

from __future__ import annotations

import re
from array import array
from typing import Any

from skirret._classes import directory
from skirret._classes.messages import warn_as_root
from skirret._common.errors import require_text
from skirret._fit import fitting
from skirret._fit.function import TF1
from skirret._fit.options import OF_HISTOGRAMS, Options
from skirret._histogram import TH1D, TH2
from skirret._histogram.axis import TAxis


def fit_slices(
    histogram: TH2, along: int, model: Any, bins: tuple[int, int], cut: int, option: str, into: Any
) -> None:
    """Fits along one axis for each of these `bins` of the other, if it has `cut` entries.

    `"G2"` to `"G5"` join so many bins for each fit, and `"S"` then slides on by one at a time.
    """
    inner, outer = histogram._axes[along], histogram._axes[1 - along]
    function = fitting.function_for(model or "gaus")
    if not model:
        function.SetRange(inner.GetXmin(), inner.GetXmax())
    grouping = re.search("g([2-5])", option := require_text(option, "an option").lower())
    options = Options(re.sub("g[2-5]", "", option), OF_HISTOGRAMS)
    group = int(grouping[1]) if grouping else 1
    stride = 1 if options.gives_result else group
    first, last = _limits(outer, *bins)
    outputs = _new_outputs(histogram.GetName(), function, outer, first, last, stride)
    start, failed = array("d", function._parameters), []
    for bin in range(first, last - group + 2, stride):
        projection = histogram._projection(along, "_slice", bin, bin + group - 1, "e")
        projection.SetDirectory(None)
        if projection.GetEntries() <= 0 or projection.GetEntries() < cut:
            continue
        function.SetParameters(start)
        result = fitting.fitted(
            projection, function, options, fitting.ranges_for(function, options)
        )
        if result is None:
            continue
        fitting.report(result, options)
        num_points = function.GetNumberFitPoints()
        if num_points > function.GetNpar() and num_points >= cut:
            _record(function, outputs, outputs[0].FindBin(outer.GetBinCenter(bin + group // 2)))
            failed += [] if result.IsValid() else [str(bin)]
    if failed:
        warn_as_root(
            "FitSlices", f"the fits of {histogram} have failed in bins {', '.join(failed)}"
        )
    if into is not None:
        into.SetOwner()
        for idx, output in enumerate(outputs):
            into.AddAt(output, idx)


def _limits(axis: TAxis, first: int, last: int) -> tuple[int, int]:
    """By default the bins are those of the axis's range, or else all with the flows."""
    if last < first and axis._core.range:
        return axis.GetFirst(), axis.GetLast()
    overflow = axis.GetNbins() + 1
    first, last = max(first, 0), last if 0 <= last <= overflow else overflow
    return (first, last) if first <= last else (0, overflow)


def _new_outputs(
    name: str, function: TF1, axis: TAxis, first: int, last: int, stride: int
) -> list[TH1D]:
    """A histogram for each parameter, and one for the chi-square."""
    if not axis._core.range:
        first, last = 1, axis.GetNbins()
    edges = axis._edges()[max(first, 1) - 1 : last + 1]
    count = len(edges) - 1
    binning = (count, edges) if axis.IsVariableBinSize() else (count // stride, edges[0], edges[-1])
    titles = {
        f"{name}_{idx}": f"Fitted value of par[{idx}]={parameter}"
        for idx, parameter in enumerate(function._names)
    }
    outputs = []
    for own_name, title in (titles | {f"{name}_chi2": "chisquare"}).items():
        if (earlier := directory.current().FindObject(own_name)) is not None:
            earlier.Delete()
        outputs.append(output := TH1D(own_name, title, *binning))
        output.GetXaxis().SetTitle(axis.GetTitle())
        if home := output.GetDirectory():
            # The script will ask the directory for it.
            output._join(home, is_kept=True)
    return outputs


def _record(function: TF1, outputs: list[TH1D], bin: int) -> None:
    for output, value, error in zip(outputs, function._parameters, function._errors, strict=False):
        output.SetBinContent(bin, value)
        output.SetBinError(bin, error)
    num_spare_points = function.GetNumberFitPoints() - function.GetNpar()
    outputs[-1].SetBinContent(bin, function.GetChisquare() / num_spare_points)
