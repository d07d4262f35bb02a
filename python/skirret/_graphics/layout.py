"""Lays out a pad: finds its frame, and turns each drawn object into layers to paint."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from skirret._graphics import frames, options, palettes, statistics
from skirret._graphics.drawing import kind_of, words_for
from skirret._graphics.frames import Frame, Range
from skirret._graphics.options import Words
from skirret._graphics.pad import TPad
from skirret._graphics.paves import TPaletteAxis, TPaveText
from skirret._graphics.shapes import Shape
from skirret._graphics.style import gStyle

_FROM_PALETTE = {"plc": "SetLineColor", "pmc": "SetMarkerColor", "pfc": "SetFillColor"}
_STACKING = frozenset(("nostack", "nostackb", "noclear"))
_AS_GRAPH = frozenset("bcflp*2345")


class Layer(NamedTuple):
    """One thing to paint, with its parsed option: a histogram, graph, function, shape or pad."""

    item: Any
    words: Words


@dataclass
class Scene:
    """A laid-out pad: its frame, if it has axes, and its layers from the bottom up."""

    pad: TPad
    frame: Frame | None = None
    layers: list[Layer] = field(default_factory=list)

    @property
    def num_layers_up_to_last_data(self) -> int:
        """The number of layers up to and including the last histogram, graph or function."""
        return max(
            (idx for idx, layer in enumerate(self.layers, 1) if kind_of(layer.item)), default=0
        )

    def axis_range(self, letter: str) -> Range:
        """Returns the limits of the axis `"x"` or `"y"`, as logarithms if it is logarithmic."""
        if self.frame is None:
            return self.pad_range(letter)
        low, high = map(float, getattr(self.frame, letter))
        return (
            (math.log10(low), math.log10(high))
            if self.pad._member(f"fLog{letter}")
            else (low, high)
        )

    def pad_range(self, letter: str) -> Range:
        """Returns the coordinates of the pad's edges: the axis range plus the margins."""
        if self.frame is None:
            return self.pad._member(f"f{letter.upper()}1"), self.pad._member(f"f{letter.upper()}2")
        low, high = self.axis_range(letter)
        before, after = self.margins(letter)
        length = (high - low) / (1 - before - after)
        return low - before * length, high + after * length

    def margins(self, letter: str) -> Range:
        """Returns the margins before and after an axis. As in ROOT, invalid ones become 0.1."""
        sides = ("Left", "Right") if letter == "x" else ("Bottom", "Top")
        before, after = (self.pad._member(f"f{side}Margin") for side in sides)
        before, after = (margin if 0 <= margin < 1 else 0.1 for margin in (before, after))
        return (before, after) if before + after < 1 else (0.1, 0.1)


def lay_out(pad: TPad) -> Scene:
    """Builds a pad's scene, and creates or updates its statistics boxes, palette and title."""
    scene = Scene(pad)
    drawn = [(item, option, kind_of(item)) for item, option in pad._primitives._with_options()]
    _colour_from_palette(drawn)
    for item, option, kind in drawn:
        if kind is None:
            scene.layers.append(Layer(item, frozenset(option.lower().replace("same", ""))))
        else:
            _LAYER_BUILDERS[kind](scene, item, words_for(item, option))
    # The boxes of statistics lie over all data, and below the shapes that were drawn after those.
    count = scene.num_layers_up_to_last_data
    scene.layers[:count] = sorted(
        scene.layers[:count], key=lambda layer: layer.item._is_made_by_layout
    )
    if scene.frame is not None and gStyle["OptTitle"]:
        _add_title(scene, scene.frame.histogram)
    return scene


def _colour_from_palette(drawn: list[tuple[Any, str, str | None]]) -> None:
    """Spreads the palette over the objects that are drawn with `PLC`, `PMC` or `PFC`."""
    to_colour = [
        (member, words)
        for item, option, kind in drawn
        if (words := words_for(item, option) & _FROM_PALETTE.keys())
        for member in (item if kind in ("THStack", "TMultiGraph") else [item])
    ]
    for idx, (item, words) in enumerate(to_colour):
        palette = palettes.current()
        palette_idx = idx * (len(palette) // max(len(to_colour) - 1, 1))
        for word in words:
            getattr(item, _FROM_PALETTE[word])(palette[min(palette_idx, len(palette) - 1)])


def _takes_frame(scene: Scene, words: Words) -> bool:
    """Returns whether an object sets the frame. As in ROOT, a blank pad ignores `SAME`."""
    is_blank = not scene.layers and scene.pad_range("x") == scene.pad_range("y") == (0, 1)
    return scene.frame is None and (is_blank or not options.overlays(words))


def _histogram(scene: Scene, histogram: Any, words: Words) -> None:
    histogram._bins.flush()
    if is_first := _takes_frame(scene, words):
        scene.frame = frames.of_histogram(scene.pad, histogram, words)
    shown = histogram
    if (factor := frames.norm_factor(histogram)) != 1:
        shown = histogram._detached()
        shown.Scale(factor, "nosw2")
    scene.layers.append(Layer(shown, words))
    if options.starting(words, "axi"):
        return
    if "hist" not in words:
        _add_attached(scene, histogram)
    if "z" in words and histogram.GetDimension() == 2:
        _add_palette(scene, histogram)
    if (is_first or "sames" in words) and not histogram.TestBit(histogram.kNoStats):
        _add_statistics(scene, histogram)


def _graph(scene: Scene, graph: Any, words: Words) -> None:
    if all(word.startswith("same") for word in words):
        words = frozenset("alp" if scene.frame is None else "l")
    if "a" in words and scene.frame is None:
        scene.frame = frames.of_graph(scene.pad, graph, words)
    scene.layers.append(Layer(graph, words))
    _add_attached(scene, graph)
    if gStyle["OptFit"] and frames.functions_of(graph):
        _add_statistics(scene, graph)


def _graphs(scene: Scene, group: Any, words: Words) -> None:
    if ("a" in words or not words) and scene.frame is None and group._items:
        scene.frame = frames.of_graphs(scene.pad, group, words)
    for graph, option in group._items._with_options():
        graph_words = options.parse(option, "TGraph") or words
        _graph(
            scene, graph, (graph_words if graph_words & _AS_GRAPH else graph_words | {"l"}) - {"a"}
        )
    _add_attached(scene, group)


def _stack(scene: Scene, stack: Any, words: Words) -> None:
    if not stack._items:
        return
    if _takes_frame(scene, words):
        scene.frame = frames.of_stack(scene.pad, stack, words)
    is_stacked = not options.starting(words, "nostack")
    layers = []
    shown = stack.GetStack() if is_stacked else stack._items
    for idx, (histogram, (_, option)) in enumerate(
        zip(shown, stack._items._with_options(), strict=True)
    ):
        member_words = (words - _STACKING) | options.parse(option, "TH1")
        if "nostackb" in words:
            histogram = histogram._detached()
            member_words |= {"bar"}
            histogram.SetBarWidth(0.9 / stack.GetNhists())
            histogram.SetBarOffset(0.05 + idx * 0.9 / stack.GetNhists())
        layers.append(Layer(histogram, member_words))
    # Each running sum hides the lower part of the next.
    scene.layers += layers[::-1] if is_stacked else layers


def _efficiency(scene: Scene, efficiency: Any, words: Words) -> None:
    if efficiency.GetDimension() == 2:
        return _histogram(scene, efficiency._refreshed(), words or frozenset(("col", "z")))
    words |= {"p"} if options.overlays(words) else {"a", "p"}
    _graph(scene, efficiency._refreshed("e0" if {"e", "0"} <= words else ""), words)
    _add_attached(scene, efficiency)


def _function(scene: Scene, function: Any, words: Words) -> None:
    if _takes_frame(scene, words):
        scene.frame = frames.of_histogram(scene.pad, function.GetHistogram(), words | {"hist"})
    scene.layers.append(Layer(function, words))


def _function_of_two(scene: Scene, function: Any, words: Words) -> None:
    histogram = function.GetHistogram()
    histogram.SetStats(False)
    histogram._members |= {name: function._member(name) for name in ("fLineColor", "fLineWidth")}
    is_plain = all(word.startswith("same") for word in words)
    _histogram(scene, histogram, words | {"cont3"} if is_plain else words)


_LAYER_BUILDERS = {
    **dict.fromkeys(("TH1", "TH2", "TH3"), _histogram),
    **{"TGraph": _graph, "TMultiGraph": _graphs, "THStack": _stack, "TEfficiency": _efficiency},
    **{"TF1": _function, "TF2": _function_of_two},
}


def _add_attached(scene: Scene, owner: Any) -> None:
    """Adds layers for the functions and shapes in an object's list of functions."""
    for item in owner.GetListOfFunctions() if owner._has_functions() else ():
        if (kind := kind_of(item)) in ("TF1", "TF2"):
            if not item.TestBit(item.kNotDraw):
                _LAYER_BUILDERS[kind](scene, item, frozenset(["same"]))
        elif isinstance(item, Shape) and not item._is_made_by_layout:
            scene.layers.append(Layer(item, frozenset()))


def _add_statistics(scene: Scene, owner: Any) -> None:
    if (box := statistics.box_of(owner)) is not None:
        scene.layers.append(Layer(box, frozenset()))


def _add_palette(scene: Scene, histogram: Any) -> None:
    palette = histogram._attached("palette", TPaletteAxis)
    if palette is None:
        left = 1.005 - scene.margins("x")[1]
        bottom, top = scene.margins("y")
        palette = TPaletteAxis(left, bottom, min(left + 0.045, 0.999), 1 - top, histogram)
        histogram.GetListOfFunctions().Add(palette)
    palette._histogram = histogram
    scene.layers.append(Layer(palette, frozenset()))


def _add_title(scene: Scene, histogram: Any) -> None:
    if not (title := histogram.GetTitle()) or histogram.TestBit(histogram.kNoTitle):
        return
    box = scene.pad._decorations.get("title") or _new_title_box(len(title))
    scene.pad._decorations["title"] = box
    box.Clear()
    box.AddText(title)
    scene.layers.append(Layer(box, frozenset()))


def _new_title_box(num_letters: int) -> TPaveText:
    is_in_pixels = gStyle["TitleFontT"] % 10 == 3
    height = gStyle["TitleH"] or (0 if is_in_pixels else 1.1 * gStyle["TitleFontSize"]) or 0.05
    # An invisible box takes all the width that a title may have.
    is_visible = gStyle["TitleBorderSize"] or gStyle["TitleStyle"]
    width = gStyle["TitleW"] or min(0.02 + 0.018 * num_letters if is_visible else 1, 0.76)
    horizontal, vertical = divmod(gStyle["TitleAlign"], 10)
    left = gStyle["TitleX"] - width * (max(horizontal, 1) - 1) / 2
    bottom = gStyle["TitleY"] - height * (max(vertical, 1) - 1) / 2
    box = TPaveText(left, bottom, left + width, bottom + height, "blNDC")
    box.SetName("title")
    box.SetMargin(0.02)
    box.SetBorderSize(gStyle["TitleBorderSize"])
    box.SetFillColor(gStyle["TitleFillColor"])
    box.SetFillStyle(gStyle["TitleStyle"])
    box.SetTextColor(gStyle["TitleTextColor"])
    box.SetTextFont(gStyle["TitleFontT"])
    box.SetTextSize(gStyle["TitleFontSize"] if is_in_pixels else 0)
    box.SetTextAlign(22 if is_visible else 10 * horizontal + 2)
    return box
