"""`TColor`: defines colours and palettes, and looks up their numbers."""

from __future__ import annotations

import colorsys
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from skirret._classes import colours
from skirret._classes.base import Members, TNamed
from skirret._common.errors import ArgumentTypeError, require_integer
from skirret._graphics import palettes


class TColor(TNamed):
    """A numbered colour, whose red, green, blue and opacity are from 0 to 1.

    `TColor(number, r, g, b[, name, a])` defines that number, and `TColor(r, g, b[, a])` takes a
    free one.

    >>> ROOT.gROOT.GetColor(ROOT.kRed).AsHexString()
    '#ff0000'
    """

    def __init__(self, *arguments: Any) -> None:
        self._number = 0
        if len(arguments) >= 4 and isinstance(arguments[0], Integral):
            self._define(*arguments)
        elif len(arguments) in (3, 4):
            red, green, blue, *alpha = arguments
            self._define(colours.free_number(), red, green, blue, "", *alpha)
        elif arguments:
            raise ArgumentTypeError("a TColor takes a number, and red, green and blue from 0 to 1")

    def _define(
        self, number: int, red: float, green: float, blue: float, name: str = "", alpha: float = 1
    ) -> None:
        self._number = require_integer(number, "a colour's number")
        self._name = name
        colours.defined()[number] = _clipped(red, green, blue, alpha)

    @classmethod
    def _of(cls, number: int) -> TColor | None:
        """Returns the colour with this number, or None if it is not defined."""
        colour = cls()
        colour._number = number
        return colour if number in colours.defined() else None

    @staticmethod
    def GetColor(*channels: Any) -> int:
        """Returns the number of a colour, and defines the colour if it is new.

        It takes `"#rrggbb"`, three integers up to 255, or three floats up to 1.

        >>> ROOT.TColor.GetColor("#ff0000") == ROOT.TColor.GetColor(255, 0, 0)
        True
        """
        if len(channels) == 1:
            return colours.colour_index(*channels)
        are_bytes = all(isinstance(channel, Integral) for channel in channels[:3])
        fractions = [channel / 255 if are_bytes else channel for channel in channels[:3]]
        return colours.colour_index((*fractions, *channels[3:]))

    @staticmethod
    def GetColorTransparent(color: Any, a: float) -> int:
        """Returns the number of a colour like `color`, but with the opacity `a`."""
        return colours.with_opacity(color, a)

    @staticmethod
    def GetColorDark(color: Any) -> int:
        """Returns the number of a colour with 0.7 times the lightness of `color`."""
        return _with_lightness(color, 0.7)

    @staticmethod
    def GetColorBright(color: Any) -> int:
        """Returns the number of a colour with 1.2 times the lightness of `color`."""
        return _with_lightness(color, 1.2)

    @staticmethod
    def GetFreeColorIndex() -> int:
        """Returns a number that no colour has yet."""
        return colours.free_number()

    @staticmethod
    def CreateGradientColorTable(
        Number: int,
        Stops: Sequence[float],
        Red: Sequence[float],
        Green: Sequence[float],
        Blue: Sequence[float],
        NColors: int,
        alpha: float = 1.0,
    ) -> int:
        """Makes a gradient the current palette, and returns the number of its first colour.

        Its `NColors` colours pass through `Number` given ones, whose positions from 0 to 1 are
        `Stops`.
        """
        stops = [_clipped(*rgb, alpha) for rgb in zip(Red, Green, Blue, strict=False)]
        palettes.use(palettes.gradient(list(Stops)[:Number], stops[:Number], NColors))
        return palettes.current()[0]

    @staticmethod
    def SetPalette(ncolors: int = 57, colors: Any = None, alpha: float = 1.0) -> None:
        """Chooses one of ROOT's palettes, such as `kViridis`, or `ncolors` of `colors`."""
        if hasattr(colors, "__len__") and ncolors > 0:
            palettes.use([*map(colours.colour_index, list(colors)[:ncolors])])
        else:
            palettes.choose(require_integer(ncolors, "a palette"), alpha)

    @staticmethod
    def InvertPalette() -> None:
        """Reverses the order of the current palette's colours."""
        palettes.current().reverse()

    @staticmethod
    def GetPalette() -> list[int]:
        """Returns the numbers of the current palette's colours, as a list."""
        return list(palettes.current())

    @staticmethod
    def GetNumberOfColors() -> int:
        """Returns how many colours the current palette has."""
        return len(palettes.current())

    @staticmethod
    def GetColorPalette(i: int) -> int:
        """Returns the number of the palette's colour at index `i`, which wraps around."""
        return palettes.current()[i % len(palettes.current())]

    def GetNumber(self) -> int:
        """Returns the number that setters such as `SetLineColor` take for this colour."""
        return self._number

    def GetRed(self) -> float:
        """Returns the red component, from 0 to 1."""
        return colours.rgba(self._number)[0]

    def GetGreen(self) -> float:
        """Returns the green component, from 0 to 1."""
        return colours.rgba(self._number)[1]

    def GetBlue(self) -> float:
        """Returns the blue component, from 0 to 1."""
        return colours.rgba(self._number)[2]

    def GetAlpha(self) -> float:
        """Returns the opacity, from 0 for transparent to 1."""
        return colours.rgba(self._number)[3]

    def SetRGB(self, r: float, g: float, b: float) -> None:
        """Redefines the colour, for every object that uses its number. The opacity stays."""
        colours.defined()[self._number] = _clipped(r, g, b, self.GetAlpha())

    def SetAlpha(self, a: float) -> None:
        """Sets the opacity, from 0 to 1, for every object that uses the colour's number."""
        colours.defined()[self._number] = _clipped(*colours.rgba(self._number)[:3], a)

    def AsHexString(self) -> str:
        """Returns the colour as `"#rrggbb"`, without its opacity."""
        return "#" + bytes(round(255 * x) for x in colours.rgba(self._number)[:3]).hex()

    def _stored(self) -> Members:
        names = ("fRed", "fGreen", "fBlue", "fAlpha")
        channels = dict(zip(names, colours.rgba(self._number), strict=True))
        return super()._stored() | channels | {"fNumber": self._number}


def _clipped(*channels: float) -> colours.Rgba:
    red, green, blue, alpha = (min(max(float(channel), 0.0), 1.0) for channel in channels)
    return red, green, blue, alpha


def _with_lightness(colour: Any, factor: float) -> int:
    *rgb, alpha = colours.rgba(colours.colour_index(colour))
    hue, lightness, saturation = colorsys.rgb_to_hls(*rgb)
    return colours.number_of(
        (*colorsys.hls_to_rgb(hue, min(lightness * factor, 1), saturation), alpha)
    )
