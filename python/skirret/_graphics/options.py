"""The options of `Draw`, as sets of words."""

from __future__ import annotations

import re

from skirret._common.errors import Error, require_text

Words = frozenset[str]

_COMMON = r"sames|same0?|plc|pmc|pfc|[xy]\+|goff"
_OF_ONE_AXIS = r"axi[sg]|hist|func|min0|h?bar[0-4]?|text[0-9]{0,2}|lf2|ex0|x0|e[0-6]?|p0|\]\[|ah"
_OF_TWO_AXES = r"axi[sg]|col[012]?|box1?|cont[0-4]?|lego[0-4]?|surf[0-7]?|text[0-9]{0,2}|min0|[fb]b"
_OF_GRAPH = r"hist|r[xy]|\|\||\[\]"
_STACKING = r"nostackb?|noclear"
# Each pattern ends with letters that ROOT ignores, and that scripts often have.
_PATTERNS = {
    "TH1": rf"{_COMMON}|{_OF_ONE_AXIS}|norm|nostack|colz|[abclp*]|[hfosz019]",
    "TH2": rf"{_COMMON}|{_OF_TWO_AXES}|scat|hist|func|norm|[az0ep]|[hcls129]",
    "TGraph": rf"{_COMMON}|{_OF_GRAPH}|[abcfilpxz*0-5]|[ehrs9]",
}
_PATTERNS |= {
    "TH3": rf"{_COMMON}|box[1-3]?|scat|iso|lego|col|z",
    "THStack": rf"{_STACKING}|{_PATTERNS['TH1']}",
    "TMultiGraph": _PATTERNS["TGraph"],
    "TF1": _PATTERNS["TH1"],
    "TF2": _PATTERNS["TH2"],
}


def parse(option: str, kind: str) -> Words:
    """Splits a draw option into words, for the base class `kind`. An unknown word is an error."""
    text = require_text(option, "an option").lower()
    pattern = _PATTERNS[kind]
    for token in re.split(r"[\s,;]+", text):
        if re.sub(pattern, "", token):
            raise Error(f'drawing a {kind} has no option "{token}"')
    return frozenset(re.findall(pattern, text))


def starting(words: Words, *prefixes: str) -> str:
    """Returns the alphabetically first word with one of the prefixes, or `""`."""
    return min((word for word in words if word.startswith(prefixes)), default="")


def overlays(words: Words) -> bool:
    """Returns whether the option has `SAME` or a variant of it."""
    return bool(starting(words, "same"))


def has_errors(histogram_keeps_them: bool, words: Words) -> bool:
    """Returns whether a histogram of one axis is drawn with error bars."""
    return bool(starting(words, "e")) or (histogram_keeps_them and "hist" not in words)
