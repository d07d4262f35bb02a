"""ROOT's numbers for colours."""

import operator
from typing import Any

from skirret._errors import Error

COLOURS = {
    "kWhite": 0,
    "kBlack": 1,
    "kGray": 920,
    "kRed": 632,
    "kGreen": 416,
    "kBlue": 600,
    "kYellow": 400,
    "kMagenta": 616,
    "kCyan": 432,
    "kOrange": 800,
    "kSpring": 820,
    "kTeal": 840,
    "kAzure": 860,
    "kViolet": 880,
    "kPink": 900,
}


def colour_index(colour: Any) -> int:
    """From a number, or from a name such as `"kRed"` or `"kRed+2"`."""
    if not isinstance(colour, str):
        return operator.index(colour)
    name = colour.rstrip("+-0123456789")
    if name not in COLOURS:
        raise Error(f'there is no colour "{colour}", only {", ".join(COLOURS)}')
    return COLOURS[name] + int(colour[len(name) :] or 0)
