"""`TRatioPlot`: two histograms, or one and its fit, above their ratio or their difference."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from skirret._classes.base import TObject, require_object, unwrapped
from skirret._classes.colours import COLOURS, colour_index
from skirret._classes.graph import TGraph
from skirret._classes.options import parse_options
from skirret._common.errors import Error
from skirret._graphics import frames, residuals
from skirret._graphics.drawing import words_for
from skirret._graphics.layout import Layer, Scene
from skirret._graphics.pad import TPad, current_or_new
from skirret._graphics.stacks import THStack
from skirret._histogram import TH1
from skirret._histogram.axis import TAxis
from skirret._histogram.buffers import doubles

_OPTIONS = ("nogrid", "grid", "noconfint", "confint", "nohide", "fhideup", "fhidelow", "hideup")


class _UpperPad(TPad, name=""):
    """The upper pad of a ratio plot, which leaves the x labels to the lower one."""

    _is_sized_by_mother = True
    _shows_x_labels = False


class _LowerPad(TPad, name=""):
    """The lower pad of a ratio plot. Its layout copies the upper x axis and adds grid lines."""

    _is_sized_by_mother = True
    _upper: TPad
    _gridlines: list[float]

    def _scene(self) -> Scene:
        scene = super()._scene()
        upper = self._upper._scene().frame
        if scene.frame is None or upper is None:
            return scene
        scene.frame.x = upper.x
        lower_axis = scene.frame.histogram.GetXaxis()
        upper_axis = upper.histogram.GetXaxis()
        lower_axis.ImportAttributes(upper_axis)
        for bin, label in upper_axis._core.labels():
            lower_axis.SetBinLabel(bin, label)
        for height in self._gridlines:
            line = TGraph(2, upper.x, [height, height])
            line._members |= {"fLineColor": 1, "fLineStyle": 2, "fLineWidth": 1}
            scene.layers.append(Layer(line, frozenset("l")))
        return scene


class TRatioPlot(TObject):
    """Two histograms above their ratio or difference, or a fitted one above its pulls.

    In `TRatioPlot(h1, h2, option)` either may be a `THStack`. The option is `"pois"` or another of
    a graph's `Divide`, `"divsym"`, `"diff"` or `"diffsig"`. `TRatioPlot(h)` shows the pulls of a
    fit.

    >>> data, model = ROOT.TH1D("data", "", 1, 0, 1), ROOT.TH1D("model", "", 1, 0, 1)
    >>> data.SetBinContent(1, 30)
    >>> model.SetBinContent(1, 20)
    >>> ROOT.TRatioPlot(data, model, "divsym").GetLowerRefGraph().GetPointY(0)
    1.5
    """

    def __init__(self, h1: Any, h2: Any = "", option: str = "pois") -> None:
        is_of_fit = isinstance(h2, str)
        self._first = _operand(h1)
        self._second = None if is_of_fit else _operand(h2)
        self._option = (h2 if is_of_fit else option).lower()
        if is_of_fit and not frames.functions_of(require_object(h1, TH1, "TRatioPlot")):
            raise Error("a TRatioPlot of one histogram needs that to have been fitted")
        self._draw_options = {"h1": "E" if is_of_fit else "hist", "h2": "E", "graph": "AP"}
        self._factors = [1.0, 1.0]
        self.SetConfidenceIntervalColors()
        self._upper = _UpperPad("upper_pad")
        self._lower = _LowerPad("lower_pad")
        self._lower._upper = self._upper
        self.SetSplitFraction(0.3)
        self._upper.SetMargin(0.1, 0.1, 0.05, 0.1)
        self._lower.SetMargin(0.1, 0.1, 0.3, 0.05)
        if is_of_fit or "diffsig" in self._option:
            self.SetGridlines([-1, 0, 1])
        else:
            self.SetGridlines([0] if "diff" in self._option else [0.7, 1, 1.3])
        self._compute()

    def Draw(self, option: str = "") -> None:
        """Clears the current pad, and draws the two parts in it.

        `"nogrid"` leaves out the horizontal lines, and `"noconfint"` the bands of a fit. `"hideup"`
        and `"hidelow"` hide the upper or the lower y label where the parts meet.
        """
        words = parse_options(option, "Draw", *_OPTIONS, "hidelow")
        if "nogrid" in words:
            self.SetGridlines([])
        if words & {"fhideup", "hideup"}:
            self.GetUpperRefYaxis().ChangeLabel(1, -1, 0)
        if words & {"fhidelow", "hidelow"}:
            self.GetLowerRefYaxis().ChangeLabel(-1, -1, 0)
        mother = current_or_new()
        mother.Clear()
        for pad in (self._upper, self._lower):
            pad.Clear()
            pad.SetFillStyle(4000)
            pad.SetLogx(mother.GetLogx())
            pad.SetGrid(mother.GetGridx(), mother.GetGridy())
            pad.SetTicks(mother.GetTickx(), mother.GetTicky())
            mother._append(pad)
        self._upper.SetLogy(mother.GetLogy())
        self._upper._append(self._first, self._draw_options["h1"])
        self._lower._append(self._graph, f"a {self._draw_options['graph']}")
        if self._second is not None:
            self._upper._append(self._second, f"{self._draw_options['h2']} same")
        elif "noconfint" not in words:
            self._draw_bands()

    def GetUpperPad(self) -> TPad:
        """Returns the pad with the histograms."""
        return self._upper

    def GetLowerPad(self) -> TPad:
        """Returns the pad with the ratio, the difference or the pulls."""
        return self._lower

    def GetUpperRefObject(self) -> Any:
        """Returns the first histogram or stack, which sets the upper pad's axes."""
        return self._first

    def GetLowerRefGraph(self) -> TGraph:
        """Returns the graph of the ratio, the difference or the pulls."""
        return self._graph

    def GetXaxis(self) -> TAxis:
        """Returns the x axis, which both pads share."""
        return self._first.GetXaxis()

    def GetUpperRefYaxis(self) -> TAxis:
        """Returns the y axis of the upper pad."""
        return self._first.GetYaxis()

    def GetLowerRefYaxis(self) -> TAxis:
        """Returns the y axis of the lower pad."""
        return self._graph.GetYaxis()

    GetUpperRefXaxis = GetLowerRefXaxis = GetXaxis
    GetUpYaxis = GetUpperRefYaxis
    GetLowYaxis = GetLowerRefYaxis
    GetCalculationOutputGraph = GetLowerRefGraph

    def SetH1DrawOpt(self, opt: str) -> None:
        """Sets the first histogram's draw option, by default `"hist"`, or `"E"` for a fit."""
        self._set_option("h1", self._first, opt)

    def SetH2DrawOpt(self, opt: str) -> None:
        """Sets the second histogram's draw option, by default `"E"`."""
        self._set_option("h2", self._second or self._first, opt)

    def SetGraphDrawOpt(self, opt: str) -> None:
        """Sets the lower graph's draw option, by default `"AP"`."""
        self._set_option("graph", self._graph, opt)

    def SetC1(self, c1: float) -> None:
        """Scales the first histogram in the lower graph only, and recomputes that."""
        self._factors[0] = float(c1)
        self._compute()

    def SetC2(self, c2: float) -> None:
        """Scales the second histogram in the lower graph only, and recomputes that."""
        self._factors[1] = float(c2)
        self._compute()

    def SetGridlines(self, gridlines: Sequence[float], numGridlines: int | None = None) -> None:
        """Sets the y values of the dashed lines across the lower pad."""
        self._lower._gridlines = doubles(gridlines, numGridlines).tolist()

    def SetConfidenceIntervalColors(
        self, ci1: Any = COLOURS["kYellow"], ci2: Any = COLOURS["kGreen"]
    ) -> None:
        """Sets the colours of a fit's one-sigma and two-sigma bands."""
        self._band_colours = {2: colour_index(ci2), 1: colour_index(ci1)}

    def SetSplitFraction(self, sf: float) -> None:
        """Sets the fraction of the height that the lower pad takes, by default 0.3."""
        self._upper.SetPad(0, sf, 1, 1)
        self._lower.SetPad(0, 0, 1, sf)

    def SetLeftMargin(self, margin: float) -> None:
        """Sets the left margin of both pads, as a fraction of their width."""
        self._upper.SetLeftMargin(margin)
        self._lower.SetLeftMargin(margin)

    def SetRightMargin(self, margin: float) -> None:
        """Sets the right margin of both pads, as a fraction of their width."""
        self._upper.SetRightMargin(margin)
        self._lower.SetRightMargin(margin)

    def SetUpTopMargin(self, margin: float) -> None:
        """Sets the upper pad's top margin, as a fraction of that pad's height."""
        self._upper.SetTopMargin(margin)

    def SetUpBottomMargin(self, margin: float) -> None:
        """Sets the upper pad's bottom margin, as a fraction of that pad's height."""
        self._upper.SetBottomMargin(margin)

    def SetLowTopMargin(self, margin: float) -> None:
        """Sets the lower pad's top margin, as a fraction of that pad's height."""
        self._lower.SetTopMargin(margin)

    def SetLowBottomMargin(self, margin: float) -> None:
        """Sets the lower pad's bottom margin, as a fraction of that pad's height."""
        self._lower.SetBottomMargin(margin)

    def GetSeparationMargin(self) -> float:
        """Returns the gap between the two frames, as a fraction of the whole height."""
        above = self._upper.GetBottomMargin() * self._upper.GetHNDC()
        return float(above + self._lower.GetTopMargin() * self._lower.GetHNDC())

    def SetSeparationMargin(self, margin: float) -> None:
        """Sets the gap between the two frames, as a fraction of the whole height."""
        self._upper.SetBottomMargin(margin / 2 / self._upper.GetHNDC())
        self._lower.SetTopMargin(margin / 2 / self._lower.GetHNDC())

    def _set_option(self, part: str, item: Any, option: str) -> None:
        words_for(item, option)
        self._draw_options[part] = option

    def _compute(self) -> None:
        top = _total(self._first, self._factors[0])
        if self._second is None:
            self._graph = residuals.of_fit(top, frames.functions_of(top)[0], self._option)
        else:
            bottom = _total(self._second, self._factors[1])
            self._graph = residuals.of_histograms(top, bottom, self._option)
        self._graph.SetTitle("")
        # The graph's axis gets the histogram's bins, so that it can take their labels.
        self._graph.GetHistogram().SetBins(*top.GetXaxis()._arguments())
        self._graph.GetYaxis().SetNdivisions(505)

    def _draw_bands(self) -> None:
        function = frames.functions_of(self._first)[0]
        for deviations, colour in self._band_colours.items():
            band = residuals.band_of_fit(self._first, function, self._graph.GetX(), deviations)
            band.SetFillColor(colour)
            self._lower._append(band, "3")
        self._lower._append(self._graph, self._draw_options["graph"].lower().replace("a", ""))


def _operand(argument: Any) -> TH1 | THStack:
    item = unwrapped(argument)
    return item if isinstance(item, THStack) else require_object(item, TH1, "TRatioPlot")


def _total(item: TH1 | THStack, factor: float) -> TH1:
    """Returns a scaled copy of a histogram, or of the sum of a stack."""
    total = item._total() if isinstance(item, THStack) else item._detached()
    if factor != 1:
        total.Scale(factor)
    return total
