"""Converts histograms, graphs, efficiencies and functions to and from their *states*.

A state is the list of fields in which such an object crosses between Python and C++.
`histograms.hpp`, `graphs.hpp`, `tefficiency.hpp` and `tf1.hpp` are the other side.
"""

from __future__ import annotations

import math
from array import array
from typing import Any

from skirret import _core
from skirret._classes.base import classes
from skirret._classes.efficiency import TEfficiency
from skirret._classes.graph import TGraph
from skirret._common.errors import Error
from skirret._cpp import functions
from skirret._fit.function import TF1
from skirret._histogram import TH1
from skirret._histogram.axis import TAxis
from skirret._histogram.binning import Binning

Linkable = TH1 | TGraph | TEfficiency | TF1

# The arrays of errors that C++ keeps for a graph, in its order.
_ERRORS = ("fEXlow", "fEXhigh", "fEYlow", "fEYhigh")
_OF_EFFICIENCY = ("fStatisticOption", "fConfLevel", "fBeta_alpha", "fBeta_beta", "fBits")
_HAS_BIN_PRIORS = 1 << 17
_OPTIONS = ("is_average", "is_unweighted", "counts_flows")


def state_of(item: Linkable) -> list[Any]:
    """Returns an object's state, which starts with its class, name and title."""
    if isinstance(item, TH1):
        fields = _of_histogram(item)
    elif isinstance(item, TGraph):
        errors = [name for name in map(item._row_for, _ERRORS) if name]
        fields = [[array("d", item._row(name).tobytes()) for name in ("fX", "fY", *errors)]]
    elif isinstance(item, TF1):
        fields = functions.state_of(item)
    elif item.TestBit(_HAS_BIN_PRIORS):
        raise Error("C++ cannot take a TEfficiency that has a prior for each bin")
    else:
        settings = (item._member(name) or 0 for name in _OF_EFFICIENCY)
        fields = [state_of(item._passed), state_of(item._total), *settings]
    return [item.ClassName(), item.GetName(), item.GetTitle(), *fields]


def from_state(state: list[Any]) -> Linkable:
    """Builds an object from its state. A profile comes back as the histogram of its means."""
    class_name, name, title, *fields = state
    item: Any
    if class_name == "TEfficiency":
        item = TEfficiency.__new__(TEfficiency)
        item._passed, item._total = fields[:2]
        item._members = dict(zip(_OF_EFFICIENCY, fields[2:], strict=True))
    elif class_name in ("TF1", "TF2"):
        item = functions.from_state(class_name, fields)
    elif class_name.startswith("TGraph"):
        (rows,) = fields
        rows = [*rows[:3], rows[4]] if class_name == "TGraphErrors" else rows
        item = classes[class_name](len(rows[0]), *rows)
    else:
        item = _histogram(class_name, *fields)
    item._name = name
    item._title = title
    return item  # type: ignore[no-any-return]


def take_over(item: Any, changed: Any) -> None:
    """Copies the numbers of `changed`, the copy from C++, into `item`. Its other settings stay."""
    if isinstance(item, TGraph):
        item._room = changed._room
        item._count = changed._count
    elif isinstance(item, TEfficiency):
        take_over(item._passed, changed._passed)
        take_over(item._total, changed._total)
        item._members |= changed._members
    elif isinstance(item, TF1):
        functions.take_over(item, changed)
    elif not item._is_profile:
        for name in _OPTIONS:
            changed._bins.flag(name, item._bins.flag(name))
        changed._bins.norm_factor = item._bins.norm_factor
        item._bins.assign(changed._bins)


def _of_histogram(histogram: TH1) -> list[Any]:
    bins = histogram._bins
    contents = histogram._list("contents")
    squares = histogram._list("squares") if bins.keeps_squares else array("d")
    if histogram._is_profile:
        squares = array("d", (error * error for error in histogram._list("errors")))
    statistics = array("d", histogram._flat_statistics("kept"))
    extremes = array("d", (math.nan if extreme is None else extreme for extreme in bins.extremes))
    axes = [*map(_of_axis, histogram._axes)]
    return [axes, contents, squares, bins.entries, statistics, extremes]


def _of_axis(axis: TAxis) -> list[Any]:
    flags = [not axis.IsVariableBinSize(), axis.CanExtend(), axis.IsAlphanumeric()]
    return [
        array("d", axis._edges()),
        array("d", axis._core.range or ()),
        axis._core.labels(),
        *flags,
    ]


def _histogram(
    class_name: str,
    axes: list[Any],
    contents: Any,
    squares: Any,
    entries: float,
    statistics: Any,
    extremes: Any,
) -> TH1:
    binnings = [
        Binning(len(edges) - 1, edges[0], edges[-1], [] if is_even else [*edges])
        for edges, _, _, is_even, *_ in axes
    ]
    kind: Any = classes[f"TH{len(axes)}D" if class_name.startswith("TProfile") else class_name]
    histogram: TH1 = kind._of(bins := _core.Histogram.empty(binnings))
    bins.put("weights", contents.tobytes())
    if squares:
        bins.keeps_squares = True
        bins.put("squares", squares.tobytes())
    bins.entries = entries
    bins.extremes = (
        None if math.isnan(extremes[0]) else extremes[0],
        None if math.isnan(extremes[1]) else extremes[1],
    )
    histogram.PutStats(statistics)
    for axis, (_, shown, labels, _, can_extend, is_alphanumeric) in zip(
        histogram._axes, axes, strict=True
    ):
        axis._core.range = (int(shown[0]), int(shown[1])) if shown else None
        for bin, label in labels:
            axis.SetBinLabel(bin, label)
        axis.SetCanExtend(can_extend)
        axis.SetAlphanumeric(is_alphanumeric)
    return histogram
