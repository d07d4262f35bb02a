"""`TRatioPlot`: two histograms, or one and its fit, above their ratio or their difference."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from skirret._classes.base import TObject, require_object, unwrapped
from skirret._classes.graph import TGraph
from skirret._classes.graph_errors import TGraphAsymmErrors, TGraphErrors
from skirret._classes.options import words_in
from skirret._errors import Error
from skirret._graphics import frames
from skirret._graphics.drawing import words_for
from skirret._graphics.pad import TPad, current_or_new
from skirret._graphics.stacks import THStack
from skirret._histogram import TH1
from skirret._histogram.axis import TAxis
from skirret._histogram.buffers import doubles

_BAND_COLOURS = (416, 400)


class _LowerPad(TPad, name=""):
    """Its x axis, its grid lines and its margins follow the plot whenever it is laid out."""

    _plot: TRatioPlot

    def _scene(self) -> Any:
        from skirret._graphics.layout import Layer

        scene, upper = super()._scene(), self._plot._upper._scene().frame
        if scene.frame is not None and upper is not None:
            scene.frame.x = upper.x
            scene.frame.histogram.GetXaxis().ImportAttributes(upper.histogram.GetXaxis())
            for bin, label in upper.histogram.GetXaxis()._core.labels():
                scene.frame.histogram.GetXaxis().SetBinLabel(bin, label)
            lines = map(self._plot._gridline, self._plot._gridlines, [upper.x] * 100)
            scene.layers[:0] = [Layer(line, frozenset("l")) for line in lines]
        return scene


class TRatioPlot(TObject):
    """`TRatioPlot(h1, h2, option)` divides; either may be a stack. `TRatioPlot(h)` shows pulls.

    The option is `"pois"` or another of a graph's `Divide`, `"divsym"`, `"diff"` or `"diffsig"`.
    """

    def __init__(self, h1: Any, h2: Any = "", option: str = "pois") -> None:
        self._first = (
            h1
            if isinstance(h1 := unwrapped(h1), THStack)
            else require_object(h1, TH1, "TRatioPlot")
        )
        self._second = None if isinstance(h2, str) else unwrapped(h2)
        self._option = (h2 if isinstance(h2, str) else option).lower()
        if self._second is None and not frames.functions_of(self._first):
            raise Error("a TRatioPlot of one histogram needs that to have been fitted")
        is_pull = self._second is None or "diffsig" in self._option
        self._gridlines = (
            [1.0, 0.0, -1.0] if is_pull else [0.0] if "diff" in self._option else [0.7, 1.0, 1.3]
        )
        self._draw_options = {
            "h1": "E" if self._second is None else "hist",
            "h2": "E",
            "graph": "AP",
            "fit": "L",
        }
        self._factors, self._band_colours = [1.0, 1.0], _BAND_COLOURS
        self._upper, self._lower = TPad("upper_pad"), _LowerPad("lower_pad")
        self._lower._plot = self
        self._upper._shows_x_labels = False
        for pad in (self._upper, self._lower):
            pad._is_measured_by_mother = True
            pad.SetFillStyle(0)
        self.SetSplitFraction(0.3)
        self.SetLeftMargin(0.1)
        self.SetRightMargin(0.1)
        self._upper.SetMargin(0.1, 0.1, 0.05, 0.1)
        self._lower.SetMargin(0.1, 0.1, 0.3, 0.05)
        self._graph = self._computed()

    def Draw(self, option: str = "") -> None:
        words = words_in(
            option,
            "Draw",
            "nogrid",
            "grid",
            "noconfint",
            "confint",
            "nohide",
            "f?hideup",
            "hideup",
            "hidelow",
            "fhideup",
            "fhidelow",
        )
        if "nogrid" in words:
            self._gridlines = []
        mother = current_or_new()
        mother.Clear()
        for pad in (self._upper, self._lower):
            pad.Clear()
            pad.SetLogx(mother.GetLogx())
            pad.SetGrid(mother.GetGridx(), mother.GetGridy())
            pad.SetTicks(mother.GetTickx(), mother.GetTicky())
            mother._append(pad)
        self._upper.SetLogy(mother.GetLogy())
        self._upper._append(self._first, self._draw_options["h1"])
        if self._second is not None:
            self._upper._append(self._second, f"{self._draw_options['h2']} same")
        self._lower._append(self._graph, f"a {self._draw_options['graph']}")
        self._add_bands([] if self._second is not None or "noconfint" in words else self._bands())

    def GetUpperPad(self) -> TPad:
        return self._upper

    def GetLowerPad(self) -> TPad:
        return self._lower

    def GetLowerRefGraph(self) -> TGraph:
        return self._graph

    GetCalculationOutputGraph = GetLowerRefGraph

    def GetLowerRefXaxis(self) -> TAxis:
        return self.GetXaxis()

    def GetLowerRefYaxis(self) -> TAxis:
        return self._graph.GetYaxis()

    def GetUpperRefObject(self) -> Any:
        return self._first

    def GetXaxis(self) -> TAxis:
        return self._first.GetXaxis()

    def GetUpperRefYaxis(self) -> TAxis:
        return self._first.GetYaxis()

    GetUpperRefXaxis, GetUpYaxis, GetLowYaxis = GetXaxis, GetUpperRefYaxis, GetLowerRefYaxis

    def SetH1DrawOpt(self, opt: str) -> None:
        words_for(self._first, opt)
        self._draw_options["h1"] = opt

    def SetH2DrawOpt(self, opt: str) -> None:
        words_for(self._second or self._first, opt)
        self._draw_options["h2"] = opt

    def SetGraphDrawOpt(self, opt: str) -> None:
        words_for(self._graph, opt)
        self._draw_options["graph"] = opt

    def SetC1(self, c1: float) -> None:
        """A factor of the first histogram, in the lower part."""
        self._factors[0] = float(c1)
        self._graph = self._computed()

    def SetC2(self, c2: float) -> None:
        self._factors[1] = float(c2)
        self._graph = self._computed()

    def SetGridlines(self, gridlines: Sequence[float], numGridlines: int | None = None) -> None:
        self._gridlines = doubles(gridlines, numGridlines).tolist()

    def SetConfidenceIntervalColors(self, ci1: int = 400, ci2: int = 416) -> None:
        self._band_colours = (ci2, ci1)

    def SetSplitFraction(self, sf: float) -> None:
        """The share of the height that the lower part takes."""
        self._upper.SetPad(0, sf, 1, 1)
        self._lower.SetPad(0, 0, 1, sf)

    def SetLeftMargin(self, margin: float) -> None:
        self._upper.SetLeftMargin(margin)
        self._lower.SetLeftMargin(margin)

    def SetRightMargin(self, margin: float) -> None:
        self._upper.SetRightMargin(margin)
        self._lower.SetRightMargin(margin)

    def SetUpTopMargin(self, margin: float) -> None:
        self._upper.SetTopMargin(margin)

    def SetUpBottomMargin(self, margin: float) -> None:
        self._upper.SetBottomMargin(margin)

    def SetLowTopMargin(self, margin: float) -> None:
        self._lower.SetTopMargin(margin)

    def SetLowBottomMargin(self, margin: float) -> None:
        self._lower.SetBottomMargin(margin)

    def GetSeparationMargin(self) -> float:
        upper, lower = self._upper, self._lower
        return float(
            upper.GetBottomMargin() * upper.GetHNDC() + lower.GetTopMargin() * lower.GetHNDC()
        )

    def SetSeparationMargin(self, margin: float) -> None:
        """The gap between the two parts, as a share of the whole height."""
        self._upper.SetBottomMargin(margin / 2 / self._upper.GetHNDC())
        self._lower.SetTopMargin(margin / 2 / self._lower.GetHNDC())

    def _computed(self) -> TGraph:
        top = self._total(self._first, self._factors[0])
        graph = self._pulls(top) if self._second is None else self._compared(top)
        graph.SetTitle("")
        # Its axes have the bins of the histogram, whose labels they take.
        graph.GetHistogram().SetBins(*top.GetXaxis()._arguments())
        graph.GetYaxis().SetNdivisions(505)
        return graph

    @staticmethod
    def _total(item: Any, factor: float) -> Any:
        histogram = item.GetStack().Last() if isinstance(item, THStack) else item
        total = require_object(histogram, TH1, "TRatioPlot")._detached()
        if factor != 1:
            total.Scale(factor)
        return total

    def _compared(self, top: Any) -> TGraph:
        bottom = self._total(self._second, self._factors[1])
        if "diffsig" in self._option:
            return _pulls(
                top, [bottom.GetBinContent(bin) for bin in range(top.GetNcells())], self._option
            )
        if "diff" in self._option:
            top.Add(bottom, -1)
        elif "divsym" in self._option:
            top.Sumw2()
            top.Divide(bottom)
        else:
            ratio = TGraphAsymmErrors()
            ratio.Divide(top, bottom, self._option)
            return ratio
        return TGraphErrors(top)

    def _pulls(self, histogram: Any) -> TGraph:
        function = frames.functions_of(self._first)[0]
        centres = map(histogram.GetBinCenter, range(histogram.GetNcells()))
        return _pulls(histogram, [*map(function.Eval, centres)], self._option)

    def _bands(self) -> list[TGraph]:
        """The fit's intervals of two and of one standard deviation, in units of the bins' errors."""
        function = frames.functions_of(self._first)[0]
        if (spreads := function._spreads(self._graph.GetX())) is None:
            return []
        errors = [
            self._first.GetBinError(self._first.FindBin(x)) or 1.0 for x in self._graph.GetX()
        ]
        bands: list[TGraph] = []
        for width, colour in zip((2, 1), self._band_colours, strict=True):
            count, xs = self._graph.GetN(), self._graph.GetX()
            bands.append(TGraphErrors(count, xs, 0 * xs, 0 * xs, width * spreads / errors))
            bands[-1].SetFillColor(colour)
        return bands

    def _add_bands(self, bands: list[TGraph]) -> None:
        for band in bands:
            self._lower._append(band, "3")
        if bands:
            self._lower._append(self._graph, self._draw_options["graph"].lower().replace("a", ""))

    @staticmethod
    def _gridline(height: float, x_range: tuple[float, float]) -> TGraph:
        line = TGraph(2, x_range, [height, height])
        line._members |= {"fLineColor": 1, "fLineStyle": 2, "fLineWidth": 1}
        return line


def _pulls(histogram: Any, expected: list[float], option: str) -> TGraph:
    """For each bin that has an error, by how many of those its content exceeds what is expected."""
    graph = TGraphAsymmErrors()
    for bin in range(1, histogram.GetNbinsX() + 1):
        excess = histogram.GetBinContent(bin) - expected[bin]
        if "errasym" in option:
            error = histogram.GetBinErrorLow(bin) if excess > 0 else histogram.GetBinErrorUp(bin)
        else:
            error = abs(expected[bin]) ** 0.5 if "errfunc" in option else histogram.GetBinError(bin)
        if error:
            half = histogram.GetBinWidth(bin) / 2
            graph.AddPointError(histogram.GetBinCenter(bin), excess / error, half, half, 0.5, 0.5)
    return graph
