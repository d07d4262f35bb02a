"""Projections of two or three axes onto fewer, as histograms or as profiles."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from skirret import _core
from skirret._classes import directory
from skirret._classes.base import classes
from skirret._classes.options import parse_options
from skirret._common.errors import Error
from skirret._histogram import defaults
from skirret._histogram.editing import Editable

Range = tuple[int, int]

_STYLE = ("fLineColor", "fFillColor", "fMarkerColor", "fMarkerStyle")


def range_of(histogram: Editable, idx: int, first: int = 0, last: int = -1) -> Range:
    """Returns the bins of an axis to sum over: by default its range, or else all with the flows."""
    axis = histogram._axes[idx]
    if last < first and axis._core.range:
        return axis._core.range
    overflow = axis.GetNbins() + 1
    return max(first, 0), last if 0 <= last <= overflow else overflow


def projected(
    source: Editable,
    name: str,
    title: str,
    kept: Sequence[int],
    ranges: Sequence[Range],
    words: set[str],
) -> Any:
    """Sums the cells in `ranges` over all axes but `kept`, with ROOT's entries and statistics.

    With "e" among the `words` it keeps errors, and with "o" the whole of an axis that has a range.
    """
    bins = source._bins.project(list(kept), list(ranges), "o" not in words)
    bins.entries = 1
    bins.keeps_squares |= "e" in words or defaults.keeps_squares
    projection = _wrapped(source, bins, name, title, kept)
    total = projection.GetSumOfAllWeights(True)
    weights = source._bins.statistics("kept").weights
    is_all = weights != 0 and abs(weights - total) < abs(weights) * (
        1e-6 if source._letter == "F" else 1e-12
    )
    has_entries = is_all
    if source._dimensions == 2:
        summed = source._bins.shape[1 - kept[0]]
        margin = int(not source._bins.flag("counts_flows"))
        is_all |= ranges[1 - kept[0]] == (margin, summed - 1 - margin)
        has_entries = is_all and ranges[1 - kept[0]] == (0, summed - 1)
    if is_all:
        _take_statistics(projection._bins, source._bins, kept)
    elif source._dimensions == 3:
        projection.ResetStats()
    if has_entries and not words & {"nuf", "nof"}:
        projection.SetEntries(source.GetEntries())
    elif projection.GetSumw2N():
        projection.SetEntries(projection.GetEffectiveEntries())
    else:
        projection.SetEntries(
            math.floor(0.5 + (total if len(kept) == 1 else projection.GetEffectiveEntries()))
        )
    return projection


def profiled(
    source: Editable,
    name: str,
    title: str,
    kept: Sequence[int],
    ranges: Sequence[Range],
    option: str,
) -> Any:
    """Returns the profile, on the axes `kept`, of the centres of the remaining axis's bins."""
    words = parse_options(option, "a profile", *"osig")
    (averaged,) = set(range(source._dimensions)) - set(kept)
    bins = source._bins.project_to_profile(list(kept), averaged, list(ranges), "o" not in words)
    profile = _wrapped(source, bins, name, title, kept)
    profile.SetErrorOption("".join(words - {"o"}))
    profile.ResetStats()
    profile.SetEntries(profile.GetEffectiveEntries())
    return profile


def _take_statistics(bins: _core.Histogram, source: _core.Histogram, kept: Sequence[int]) -> None:
    sums = source.statistics()
    moments = [sums.moments[idx] for idx in kept]
    products = [sums.products[sum(kept) - 1] if len(kept) == 2 else 0.0, 0.0, 0.0]
    bins.put_statistics(_core.Statistics(sums.weights, sums.squared_weights, moments, products))


def _wrapped(
    source: Editable, bins: _core.Histogram, name: str, title: str, kept: Sequence[int]
) -> Any:
    """Wraps `bins` in a histogram. As in ROOT, an earlier projection of that name is refilled."""
    suffix = "" if len(kept) == 1 else f"{len(kept)}D"
    kind: Any = classes[f"TProfile{suffix}" if bins.is_profile else f"TH{len(kept)}D"]
    histogram = directory.memory.FindObject(name) or directory.current().FindObject(name)
    if histogram is None or not isinstance(histogram, Editable):
        histogram = kind._of(bins, name)
        histogram.SetTitle(title)
        if defaults.joins_directory:
            histogram._join_current(is_kept=True)
    elif type(histogram) is kind and histogram is not source:
        bins.keeps_squares |= histogram._bins.keeps_squares
        bins.extremes = histogram._bins.extremes
        histogram.Reset()
        histogram._bins.assign(bins)
        histogram._follow_stat_overflows()
    else:
        raise Error(
            f'"{name}" is a {histogram.ClassName()} already; give the projection another name'
        )
    for axis, idx in zip(histogram._axes, kept, strict=True):
        axis.ImportAttributes(source._axes[idx])
    histogram._members |= {member: source._member(member) for member in _STYLE}
    return histogram
