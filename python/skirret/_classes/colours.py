"""ROOT's numbers for colours, and the colour that each stands for."""

from __future__ import annotations

import colorsys
import functools
import operator
import re
from typing import Any

from skirret._common.errors import Error

# Red, green, blue and opacity, each from 0 to 1.
Rgba = tuple[float, float, float, float]

_PETROFF = {
    "kP6": "Blue Yellow Red Grape Gray Violet",
    "kP8": "Blue Orange Red Pink Green Cyan Azure Gray",
    "kP10": "Blue Yellow Red Gray Violet Brown Orange Green Ash Cyan",
}
_FROM_100 = ["kGrape", "kBrown", "kAsh"]
_FROM_100 += [prefix + name for prefix, names in _PETROFF.items() for name in names.split()]

COLOURS = {
    **{"kWhite": 0, "kBlack": 1, "kGray": 920},
    **{"kYellow": 400, "kGreen": 416, "kCyan": 432, "kBlue": 600, "kMagenta": 616, "kRed": 632},
    **{"kOrange": 800, "kSpring": 820, "kTeal": 840, "kAzure": 860, "kViolet": 880, "kPink": 900},
    **{name: number for number, name in enumerate(_FROM_100, 100)},
}
_NAMES = COLOURS | {
    **{"black": 1, "red": 2, "green": 3, "blue": 4, "yellow": 5, "magenta": 6, "cyan": 7},
    **{"white": 10, "k": 1, "w": 0, "r": 632, "g": 416, "b": 600, "y": 400, "m": 616, "c": 432},
}

# Consecutive colours in hexadecimal, by the number of the first.
_CONSECUTIVE = {
    0: "fff 000 f00 0f0 00f ff0 f0f 0ff 59d454 5954d9 fefefe c0b6ac 4d4d4d 666 808080 999 b2b2b2"
    " ccc e5e5e5 f2f2f2 ccc7ab ccc7ab c2bfa8 bab5a3 b2a696 b8a39c ad998c 9c8f82 876657 b0cfc7"
    " 85c2a3 8aa8a1 829e8c adbdc7 7a8f99 758a91 698296 6e7a85 7d99d1 80809c aba6bf d4cf87 deba87"
    " bd9e82 c7997d bf8278 cf5e61 ab8f94 a6787a 946970 d45954",
    100: "6f2da8 a52a2a b2beb5 5790fc f89c20 e42536 964a8b 9c9ca1 7a21dd 1845fb ff5e02 c91f16"
    " c849a9 adad7d 86c8dd 578dff 656364 3f90da ffa90e bd1f01 94a4a2 832db6 a96b59 e76300 b9ac70"
    " 717581 92dadd",
    791: "fc9 c96 963 960 c93 fc6 f90 fc3 c90 fc0 f93 c60 630 930 c63 f96 f60 f63 c30 f30",
    811: "9f3 6c0 360 390 6c3 9f6 6f0 6f3 3c0 3f0 cf9 9c6 693 690 9c3 cf6 9f0 cf3 9c0 cf0",
    831: "9fc 6c9 396 096 3c9 6fc 0f6 3fc 0c9 0fc 3f9 0c6 063 093 3c6 6f9 0f9 3f6 0c3 0f3",
    851: "9cf 69c 369 039 36c 69f 06f 36f 03c 03f 39f 06c 036 069 39c 6cf 09f 3cf 09c 0cf",
    871: "c9f 96c 639 609 93c c6f 90f c3f 90c c0f 93f 60c 306 309 63c 96f 60f 63f 30c 30f",
    891: "f39 c06 603 903 c36 f69 f06 f36 c03 f03 f9c c69 936 906 c39 f6c f09 c09 f3c f09",
    920: "ccc 999 666 333",
}
# The shades from kRed - 10 to kRed + 4: the digit of the channels that are on, and of the others.
_SHADES = "fc f9 c9 f6 c6 96 f3 c3 93 63 f0 c0 90 60 30"
_CHANNELS = {400: "rg", 416: "g", 432: "gb", 600: "b", 616: "rb", 632: "r"}
_FIRST_FREE = 1179
_BLACK = (0.0, 0.0, 0.0, 1.0)


def from_hex(digits: str) -> Rgba:
    """Parses the hexadecimal digits `"rgb"`, `"rrggbb"` or `"rrggbbaa"`."""
    digits = "".join(digit * 2 for digit in digits) if len(digits) == 3 else digits
    red, green, blue, alpha = (byte / 255 for byte in bytes.fromhex(digits.ljust(8, "f")))
    return red, green, blue, alpha


@functools.cache
def defined() -> dict[int, Rgba]:
    """Returns the one table of all colours by number. A script's own colours are added to it."""
    table = {
        number: from_hex(digits)
        for first, colours in _CONSECUTIVE.items()
        for number, digits in enumerate(colours.split(), first)
    }
    for pure, channels in _CHANNELS.items():
        for number, (on, off) in enumerate(map(tuple, _SHADES.split()), pure - 10):
            table[number] = from_hex("".join(on if x in channels else off for x in "rgb"))
    for number in range(51, 100):
        hue = 280 / 360 * (100 - number) / 50
        table[number] = (*colorsys.hls_to_rgb(hue, 0.5, 1), 1.0)
    return dict(sorted(table.items()))


def rgba(number: int) -> Rgba:
    """Returns the colour of a number. An unknown one is black."""
    return defined().get(number, _BLACK)


def free_number() -> int:
    """Returns the number for the next new colour."""
    return max(max(defined()) + 1, _FIRST_FREE)


def number_of(colour: Rgba) -> int:
    """Returns the number of the first colour that is the same in 8 bits, adding one if none is."""
    for number, candidate in defined().items():
        if all(abs(left - right) < 1 / 510 for left, right in zip(colour, candidate, strict=True)):
            return number
    defined()[number := free_number()] = colour
    return number


def with_opacity(colour: Any, alpha: float) -> int:
    """Returns the number of `colour` with another opacity, which is clamped to 0 to 1."""
    return number_of((*rgba(colour_index(colour))[:3], min(max(float(alpha), 0), 1)))


def colour_index(colour: Any) -> int:
    """Returns the number for a number, `"kRed+2"`, `"#rrggbb"` or a tuple of channels (0 to 1)."""
    if isinstance(colour, tuple | list):
        red, green, blue, alpha = (min(max(float(x), 0), 1) for x in (*colour, 1)[:4])
        return number_of((red, green, blue, alpha))
    if not isinstance(colour, str):
        return operator.index(colour)
    if re.fullmatch(r"#[0-9a-fA-F]{6}([0-9a-fA-F]{2})?", colour):
        return number_of(from_hex(colour[1:]))
    named = re.fullmatch(r"(\w+) *(?:([+-]) *([0-9]{1,3}))?", colour)
    if not named or named[1] not in _NAMES:
        raise Error(f'there is no colour "{colour}"; one is "red", "kAzure-9" or "#ff8800"')
    return _NAMES[named[1]] + (int(named[2] + named[3]) if named[2] else 0)
