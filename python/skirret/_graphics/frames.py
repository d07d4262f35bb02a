"""The *frame* of a pad: its axes, with the ranges that ROOT chooses for what is drawn first."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from skirret import _core
from skirret._common.errors import Error
from skirret._graphics import options
from skirret._graphics.options import Words
from skirret._graphics.style import gStyle
from skirret._histogram import TH1, TH1F
from skirret._histogram.axis import TAxis
from skirret._histogram.binning import Binning
from skirret._histogram.styles import UNSET

if TYPE_CHECKING:
    from skirret._graphics.pad import TPad

Range = tuple[float, float]


@dataclass
class Frame:
    """The axis ranges of a pad, and the histogram and draw option that they come from."""

    # The histogram that supplies the title and the attributes of the axes.
    histogram: TH1
    x: Range
    y: Range
    words: Words
    z: Range | None = None

    @property
    def is_3d(self) -> bool:
        """Whether the frame is drawn in three dimensions."""
        return self.histogram.GetDimension() == 3 or bool(
            options.starting(self.words, "lego", "surf")
        )


def empty_histogram(name: str, title: str, limits: Range, bins: int) -> TH1F:
    """Creates a histogram that only serves as axes: in no directory, without statistics."""
    if not limits[0] < limits[1]:
        raise Error(f"an axis must increase, and cannot go from {limits[0]} to {limits[1]}")
    histogram = TH1F._of(_core.Histogram.empty([Binning(bins, *limits, [])]), name)
    histogram.SetTitle(title)
    histogram.SetStats(False)
    return histogram


def of_histogram(pad: TPad, histogram: TH1, words: Words) -> Frame:
    """Returns the frame for a histogram of one, two or three axes."""
    histogram._bins.flush()
    x = shown_range(histogram.GetXaxis(), pad.GetLogx(), histogram)
    if histogram.GetDimension() == 1:
        return Frame(histogram, x, _contents_range(histogram, words, pad.GetLogy()), words)
    y = shown_range(histogram.GetYaxis(), pad.GetLogy())
    if histogram.GetDimension() == 3:
        return Frame(histogram, x, y, words, shown_range(histogram.GetZaxis(), False))
    return Frame(histogram, x, y, words, levels_range(histogram, pad.GetLogz()))


def of_graph(pad: TPad, graph: Any, words: Words) -> Frame:
    """Returns the frame for a graph that is drawn with `A`."""
    histogram = graph.GetHistogram()
    # A range that the script has set on the axes overrides the graph's own.
    y = _histogram_limits_or(
        histogram, (histogram.GetYaxis().GetXmin(), histogram.GetYaxis().GetXmax())
    )
    if pad.GetLogy() and y[0] <= 0:
        least = graph._extent("Y")[0]
        y = (0.9 * least if least > 0 else 0.001 * y[1], y[1])
    return Frame(
        histogram, _range_of_points(pad, histogram, graph), _checked(y, pad.GetLogy()), words
    )


def of_graphs(pad: TPad, group: Any, words: Words) -> Frame:
    """Returns the frame for a `TMultiGraph`, which covers all its graphs."""
    histogram = group.GetHistogram()
    y = group._with_margin("Y")
    if pad.GetLogy():
        low, high = _checked(group._extent("Y"), True)
        y = _with_log_margins(low, high)
    y = _histogram_limits_or(histogram, _group_limits_or(group, y))
    return Frame(
        histogram, _range_of_points(pad, histogram, group), _checked(y, pad.GetLogy()), words
    )


def of_stack(pad: TPad, stack: Any, words: Words) -> Frame:
    """Returns the frame for a `THStack`, which covers its total, or with `nostack` each member."""
    histogram = stack.GetHistogram()
    option = " ".join(words)
    is_log = bool(pad.GetLogy())
    low = stack._extreme(-1, option, is_log)
    high = stack._extreme(1, option)
    if is_log:
        high = _group_limits_or(stack, (0, high))[1]
        low, high = _checked(
            _group_limits_or(stack, (0.9 * low if 0 < low <= high else 0.0, high)), True
        )
        y = _with_log_margins(low, high)
        y = _group_limits_or(stack, y) if options.starting(words, "nostack") else y
    else:
        y = _group_limits_or(stack, (min(low, 0), high * (1 + gStyle["HistTopMargin"])))
    x = shown_range(histogram.GetXaxis(), pad.GetLogx())
    return Frame(histogram, x, _checked(y, is_log), words)


def shown_range(axis: TAxis, is_log: bool, histogram: TH1 | None = None) -> Range:
    """Returns the displayed range of an axis.

    A logarithmic axis starts with the first bin above zero, or inside a filled bin that starts at
    0.
    """
    low = axis.GetBinLowEdge(axis.GetFirst())
    high = axis.GetBinUpEdge(axis.GetLast())
    if not is_log or low > 0:
        return _checked((low, high), is_log)
    for bin in range(axis.GetFirst(), axis.GetLast() + 1):
        is_filled = histogram and histogram.GetDimension() == 1 and histogram.GetBinContent(bin)
        if (edge := axis.GetBinLowEdge(bin)) > 0 or (edge == 0 and is_filled):
            return edge or 0.001 * axis.GetBinUpEdge(bin), high
    return _checked((low, high), True)


def levels_range(histogram: TH1, is_log: bool) -> Range:
    """Returns the contents that the lowest and the highest colour stand for."""
    low = histogram.GetMinimum()
    high = histogram.GetMaximum()
    if is_log and low <= 0 < high:
        low = min(1.0, 0.001 * high)
    return _checked((low, high) if high > 0 or not is_log else (0.1, 1.0), is_log)


def _contents_range(histogram: TH1, words: Words, is_log: bool) -> Range:
    """Returns the y range for a histogram of one axis, with ROOT's margins."""
    values = [value for value in _heights(histogram, words, is_log) if math.isfinite(value)]
    high = max(values, default=0.0)
    low = min((value for value in values if value > 0 or not is_log), default=0.0)
    factor = norm_factor(histogram)
    set_minimum, set_maximum = histogram._bins.extremes
    low, high = _histogram_limits_or(histogram, (low, high))
    if is_log and high <= 0:
        low = 0.01
        high = 10.0
    low, high = _checked((low * factor, high * factor), is_log)
    if is_log:
        return low * (0.5 if set_minimum is None else 1), high * (
            2 * 0.9 / 0.95 if set_maximum is None else 1
        )
    margin = gStyle["HistTopMargin"]
    if set_minimum is None:
        starts_at_zero = "min0" in words or gStyle["HistMinimumZero"]
        lowered = low - margin * (high - low)
        low = 0.0 if low >= 0 and (lowered <= 0 or starts_at_zero) else lowered
    return low, high + (margin * (high - low) if set_maximum is None else 0)


def _heights(histogram: TH1, words: Words, is_log: bool) -> list[float]:
    """Returns the values that the y axis must cover: contents, error bars and fitted functions."""
    has_errors = options.has_errors(bool(histogram.GetSumw2N()), words)
    functions = [] if "hist" in words else functions_of(histogram)
    heights = []
    for (bin,) in histogram._bins_in():
        heights.append(content := histogram.GetBinContent(bin))
        if has_errors:
            heights.append(content + histogram.GetBinErrorUp(bin))
            lower = content - histogram.GetBinErrorLow(bin)
            heights += [lower] if not is_log or lower > 0.01 * abs(content) else []
        for function in functions:
            if function.GetXmin() <= (centre := histogram.GetBinCenter(bin)) <= function.GetXmax():
                value = function.Eval(centre)
                lowers = is_log and content > 0 and value > 0.3 * content
                heights += [value] if value > content or lowers else []
    return heights


def functions_of(item: Any) -> list[Any]:
    """Returns the functions that are attached to a histogram or a graph, as by a fit."""
    from skirret._graphics.drawing import kind_of

    listed = item.GetListOfFunctions() if item._has_functions() else ()
    return [function for function in listed if kind_of(function) in ("TF1", "TF2")]


def norm_factor(histogram: TH1) -> float:
    """Returns the factor by which `SetNormFactor` scales the contents when they are drawn."""
    norm = histogram.GetNormFactor()
    return norm / total if norm > 0 and (total := histogram.Integral()) else 1.0


def _range_of_points(pad: TPad, histogram: TH1, points: Any) -> Range:
    low, high = shown_range(histogram.GetXaxis(), False)
    if pad.GetLogx() and low <= 0:
        least = points._extent("X")[0]
        low = 0.9 * least if least > 0 else min(1.0, 0.001 * high)
    return _checked((low, high), pad.GetLogx())


def _with_log_margins(low: float, high: float) -> Range:
    decades = math.log10(high / low)
    return low / (1 + 0.5 * decades), high * (1 + 0.2 * decades)


def _histogram_limits_or(histogram: TH1, default: Range) -> Range:
    """Returns `default`, overridden by the histogram's `SetMinimum` and `SetMaximum`."""
    low, high = histogram._bins.extremes
    return default[0] if low is None else low, default[1] if high is None else high


def _group_limits_or(group: Any, default: Range) -> Range:
    """Returns `default`, overridden by the group's `SetMinimum` and `SetMaximum`."""
    low = group._member("fMinimum")
    high = group._member("fMaximum")
    return default[0] if low == UNSET else low, default[1] if high == UNSET else high


def _checked(limits: Range, is_log: bool) -> Range:
    """Repairs an empty range, or a logarithmic one that is not positive, as ROOT does."""
    low, high = limits
    if not (math.isfinite(low) and math.isfinite(high)):
        raise Error(f"an axis cannot go from {low} to {high}")
    if is_log:
        high = high if high > 0 else 10.0
        return low if 0 < low < high else 0.001 * high, high
    if low < high:
        return low, high
    return (0.0, 2 * max(high, low)) if low > 0 else (2 * low, 0.0) if low < 0 else (0.0, 1.0)
