"""`TColor`."""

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
    """`TColor(number, r, g, b[, name, a])` defines a colour. `TColor(r, g, b[, a])` adds one."""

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
        self._number, self._name = require_integer(number, "a colour's number"), name
        colours.defined()[number] = _clipped(red, green, blue, alpha)

    @classmethod
    def _of(cls, number: int) -> TColor | None:
        colour = cls()
        colour._number = number
        return colour if number in colours.defined() else None

    @staticmethod
    def GetColor(*channels: Any) -> int:
        """The number of `"#rrggbb"`, of three integers up to 255, or of three reals up to 1."""
        if len(channels) == 1:
            return colours.colour_index(*channels)
        are_bytes = all(isinstance(channel, Integral) for channel in channels[:3])
        shares = [channel / 255 if are_bytes else channel for channel in channels[:3]]
        return colours.colour_index((*shares, *channels[3:]))

    @staticmethod
    def GetColorTransparent(color: Any, a: float) -> int:
        return colours.with_opacity(color, a)

    @staticmethod
    def GetColorDark(color: Any) -> int:
        return _with_lightness(color, 0.7)

    @staticmethod
    def GetColorBright(color: Any) -> int:
        return _with_lightness(color, 1.2)

    @staticmethod
    def GetFreeColorIndex() -> int:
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
        """Makes a palette the current one, and gives the number of its first colour."""
        stops = [_clipped(*rgb, alpha) for rgb in zip(Red, Green, Blue, strict=False)]
        palettes.use(palettes.gradient(list(Stops)[:Number], stops[:Number], NColors))
        return palettes.current()[0]

    @staticmethod
    def SetPalette(ncolors: int = 57, colors: Any = None, alpha: float = 1.0) -> None:
        """One of ROOT's, such as `kViridis`, or so many colours of an array."""
        if hasattr(colors, "__len__") and ncolors > 0:
            palettes.use([*map(colours.colour_index, list(colors)[:ncolors])])
        else:
            palettes.choose(require_integer(ncolors, "a palette"), alpha)

    @staticmethod
    def InvertPalette() -> None:
        palettes.current().reverse()

    @staticmethod
    def GetPalette() -> list[int]:
        return list(palettes.current())

    @staticmethod
    def GetNumberOfColors() -> int:
        return len(palettes.current())

    @staticmethod
    def GetColorPalette(i: int) -> int:
        return palettes.current()[i % len(palettes.current())]

    def GetNumber(self) -> int:
        return self._number

    def GetRed(self) -> float:
        return colours.rgba(self._number)[0]

    def GetGreen(self) -> float:
        return colours.rgba(self._number)[1]

    def GetBlue(self) -> float:
        return colours.rgba(self._number)[2]

    def GetAlpha(self) -> float:
        return colours.rgba(self._number)[3]

    def SetRGB(self, r: float, g: float, b: float) -> None:
        colours.defined()[self._number] = _clipped(r, g, b, self.GetAlpha())

    def SetAlpha(self, a: float) -> None:
        colours.defined()[self._number] = _clipped(*colours.rgba(self._number)[:3], a)

    def AsHexString(self) -> str:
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
