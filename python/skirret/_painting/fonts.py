"""Maps ROOT's font numbers to Matplotlib's fonts."""

from __future__ import annotations

import functools
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from matplotlib.font_manager import FontProperties, fontManager

# The family, and "b" or "i" for bold or italic, by the font's number without its last digit.
_FACES = {
    **{
        1: "serif i",
        2: "serif b",
        3: "serif bi",
        13: "serif",
        12: "serif",
        14: "serif",
        15: "serif i",
    },
    **{4: "sans", 5: "sans i", 6: "sans b", 7: "sans bi"},
    **{8: "mono", 9: "mono i", 10: "mono b", 11: "mono bi"},
}
# The first installed font of each family is used. The rest supply characters that it lacks.
_FAMILIES = {
    "sans": [
        "TeX Gyre Heros",
        "Helvetica",
        "Arial",
        "Liberation Sans",
        "DejaVu Sans",
        "STIXGeneral",
    ],
    "serif": ["STIXGeneral", "DejaVu Serif"],
    "mono": ["DejaVu Sans Mono", "STIXGeneral"],
}


class Face(NamedTuple):
    """A typeface: font families in order of preference, a weight and a slant."""

    families: tuple[str, ...]
    is_bold: bool = False
    is_italic: bool = False

    @classmethod
    def of_root(cls, font: int) -> Face:
        """Returns the typeface for one of ROOT's font numbers, such as 42."""
        family, _, letters = _FACES.get(font // 10, "sans").partition(" ")
        return cls(_installed(family), "b" in letters, "i" in letters)

    def at(self, size: float) -> FontProperties:
        """Returns Matplotlib's font properties for this typeface at `size` points."""
        return FontProperties(
            family=list(self.families),
            weight="bold" if self.is_bold else "normal",
            style="italic" if self.is_italic else "normal",
            size=size,
        )


@functools.cache
def _installed(family: str) -> tuple[str, ...]:
    """Returns the installed fonts of a family.

    It registers the Helvetica of the package `mplhep-data`, so that texts are as wide as in ROOT.
    """
    if family == "sans" and (package := find_spec("mplhep_data")) and package.origin:
        for path in Path(package.origin).parent.glob("fonts/texgyreheros/texgyreheros-*.otf"):
            fontManager.addfont(path)
    names = set(fontManager.get_font_names())
    return tuple(name for name in _FAMILIES[family] if name in names)
