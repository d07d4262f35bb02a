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
    """Fits along axis `along` in each of the other's `bins` that has at least `cut` entries.

    `"G2"` to `"G5"` merge that many bins for each fit, and `"S"` then slides on by one bin at a
    time. The output histograms go to the current directory, and to the array `into` if there is
    one.
    """
    inner = histogram._axes[along]
    outer = histogram._axes[1 - along]
    function = fitting.function_for(model or "gaus")
    if not model:
        function.SetRange(inner.GetXmin(), inner.GetXmax())
    grouping = re.search("g([2-5])", option := require_text(option, "an option").lower())
    options = Options(re.sub("g[2-5]", "", option), OF_HISTOGRAMS)
    group = int(grouping[1]) if grouping else 1
    stride = 1 if options.gives_result else group
    first, last = _limits(outer, *bins)
    outputs = _new_outputs(histogram.GetName(), function, outer, first, last, stride)
    start = array("d", function._parameters)
    failed = []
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
    """Returns the first and last bin to fit: by default the axis's range, or all with flows."""
    if last < first and axis._core.range:
        return axis.GetFirst(), axis.GetLast()
    overflow = axis.GetNbins() + 1
    first = max(first, 0)
    last = last if 0 <= last <= overflow else overflow
    return (first, last) if first <= last else (0, overflow)


def _new_outputs(
    name: str, function: TF1, axis: TAxis, first: int, last: int, stride: int
) -> list[TH1D]:
    """Creates a histogram for each parameter, and one for the chi-square."""
    if not axis._core.range:
        first = 1
        last = axis.GetNbins()
    edges = axis._edges()[max(first, 1) - 1 : last + 1]
    count = len(edges) - 1
    binning = (count, edges) if axis.IsVariableBinSize() else (count // stride, edges[0], edges[-1])
    titles = {
        f"{name}_{idx}": f"Fitted value of par[{idx}]={parameter}"
        for idx, parameter in enumerate(function._names)
    }
    outputs = []
    for output_name, title in (titles | {f"{name}_chi2": "chisquare"}).items():
        if (earlier := directory.current().FindObject(output_name)) is not None:
            earlier.Delete()
        outputs.append(output := TH1D(output_name, title, *binning))
        output.GetXaxis().SetTitle(axis.GetTitle())
        if owner := output.GetDirectory():
            # The directory keeps it alive, since the script will look it up there by name.
            output._join(owner, is_kept=True)
    return outputs


def _record(function: TF1, outputs: list[TH1D], bin: int) -> None:
    for output, value, error in zip(outputs, function._parameters, function._errors, strict=False):
        output.SetBinContent(bin, value)
        output.SetBinError(bin, error)
    num_spare_points = function.GetNumberFitPoints() - function.GetNpar()
    outputs[-1].SetBinContent(bin, function.GetChisquare() / num_spare_points)
