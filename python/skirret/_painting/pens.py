"""Converts ROOT's line, fill and marker attributes to Matplotlib's keywords."""

from __future__ import annotations

from typing import Any

from skirret._classes.colours import rgba
from skirret._graphics.style import gStyle

Keywords = dict[str, Any]

# The shape of each of ROOT's marker styles. A capital letter means that it is filled.
_MARKERS = {
    **{2: "+", 3: "asterisk", 4: "o", 5: "x", 8: "O", 31: "asterisk"},
    **{20: "O", 21: "S", 22: "Up", 23: "V", 24: "o", 25: "s", 26: "up", 27: "d", 28: "plus"},
    **{29: "Star", 30: "star", 32: "v", 33: "D", 34: "Plus", 35: "d", 36: "s", 37: "up", 38: "o"},
    **{39: "Up", 40: "cross", 41: "Cross", 42: "spark", 43: "Spark", 44: "plus", 45: "Plus"},
    **{46: "cross", 47: "Cross", 48: "Cross", 49: "Plus"},
}
_SYMBOLS = {
    "up": "^",
    "plus": "P",
    "cross": "X",
    "star": "*",
    "spark": (4, 1, 0),
    "asterisk": (8, 2, 0),
}
# From 50 on, ROOT's marker styles cycle through these with ever thicker lines.
_THICKENED = (2, 3, 5, 24, 25, 26, 27, 28, 30, 32, 35, 36, 37, 38, 40, 42, 44, 46)
# The sizes in pixels of the dots, which `SetMarkerSize` does not change.
_DOTS = {6: 2.0, 7: 3.0}
_HATCHES = {4: "//", 5: "\\\\", 6: "|||", 7: "---", 8: "x", 9: "o", 10: "++", 11: "*", 12: "oo"}
_HATCHES |= {13: "xx", 14: "++", 15: "O", 16: "---", 17: "///", 18: "\\\\\\"}
# The digits of a hatch that stand for no slanted lines.
_ANGLES = {0: "-", 5: "", 9: "|"}
# The dotted fill patterns, painted as a solid fill with the opacity of their coverage.
_DOT_COVERAGE = {1: 0.5, 2: 0.25, 3: 0.1}


def line(item: Any) -> Keywords:
    """Returns the keywords for an object's line."""
    width = item.GetLineWidth()
    # The hundreds of a graph's line width belong to its exclusion zone.
    return stroke(item.GetLineColor(), item.GetLineStyle(), abs(width) % 100)


def stroke(colour: int, style: int, width: float) -> Keywords:
    """Returns the keywords for a line with ROOT's colour number, line style and width."""
    lengths = [int(word) / 4 for word in gStyle.GetLineStyleString(style).split()]
    # Matplotlib multiplies the dashes by the width.
    dashes = [
        length / max(width, 1) * min(max(width, 1), 2)
        for length in lengths * (1 + len(lengths) % 2)
    ]
    is_dashed = width > 0 and sum(dashes) > 0
    return {
        "color": rgba(colour),
        "linewidth": width,
        "linestyle": (0, dashes) if is_dashed else "-",
    }


def outline(item: Any) -> Keywords:
    """Returns the keywords for an unfilled patch with an object's line."""
    keywords = line(item)
    return {"edgecolor": keywords.pop("color"), "facecolor": "none", **keywords}


def fill(item: Any) -> Keywords | None:
    """Returns the keywords for a patch with an object's fill and no outline. None if hollow."""
    style = item.GetFillStyle()
    colour = rgba(item.GetFillColor())
    if style < 1000 or style == 4000:
        return None
    pattern = style - 3000
    opacity = (style - 4000) / 100 if 4000 < style <= 4100 else 1.0
    if not 0 < pattern < 1000 or pattern in _DOT_COVERAGE:
        opacity = _DOT_COVERAGE.get(pattern, opacity)
        return {
            "facecolor": (*colour[:3], colour[3] * opacity),
            "edgecolor": "none",
            "linewidth": 0,
        }
    return {"facecolor": "none", "edgecolor": colour, "linewidth": 0, "hatch": _hatch(pattern)}


def data_fill(item: Any) -> Keywords | None:
    """Returns `fill(item)`, but as in ROOT the colour 0 leaves a histogram or function hollow."""
    return fill(item) if item.GetFillColor() else None


def _hatch(pattern: int) -> str:
    """Converts a fill pattern to a hatch. From 100 on, its digits are a spacing and two angles."""
    if pattern < 100:
        return _HATCHES.get(pattern, "xx")
    spacing, first, second = map(int, str(pattern))
    density = min(max(round(7 / (spacing * gStyle["HatchesSpacing"] or 1)), 1), 8)
    lines = (_ANGLES.get(digit, slant) for digit, slant in ((first, "\\"), (second, "/")))
    return "".join(lines) * density


def marker(item: Any) -> Keywords:
    """Returns the keywords for an object's markers, without a connecting line."""
    style = item.GetMarkerStyle() % 1000
    colour = rgba(item.GetMarkerColor())
    thickness = 1
    if style >= 50:
        thickness, idx = divmod(style - 50, len(_THICKENED))
        style = _THICKENED[idx]
        thickness += 2
    name = _MARKERS.get(style, "O")
    size = 8 * item.GetMarkerSize() if style in _MARKERS else _DOTS.get(style, 1.0)
    is_filled = name[0].isupper()
    return {
        "marker": _SYMBOLS.get(name.lower(), name.lower()),
        "markersize": size * (1.25 if name.lower() == "star" else 1),
        "markerfacecolor": colour if is_filled else "none",
        "markeredgecolor": colour,
        "markeredgewidth": 0 if is_filled else thickness,
        "linestyle": "none",
    }
