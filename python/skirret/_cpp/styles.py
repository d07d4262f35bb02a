"""Lets macros such as `tdrstyle.C` set up Python's styles. See `styles.hpp`."""

from __future__ import annotations

import re
from collections.abc import Collection
from importlib import import_module
from typing import Any

from skirret._classes.colours import COLOURS
from skirret._common.errors import Error

_COMMAND = re.compile(r"Set[A-Z]\w*|Draw\w*|cd|AddText|RedrawAxis|Modified|Update")
_QUESTION = re.compile(r"Get[A-Z]\w*")


def preamble(words: Collection[str]) -> list[str]:
    """Returns the lines that must precede `styles.hpp`: the methods in `words`, and the colours."""
    kinds = [_named(name) for name in ("TStyle", "TLatex", "TPaveText", "TPad")]
    methods = sorted({name for kind in kinds for name in dir(kind)}.intersection(words))
    macros = [
        *(f"SKIRRET_COMMAND({name})" for name in methods if _COMMAND.fullmatch(name)),
        *(f"SKIRRET_QUESTION({name})" for name in methods if _QUESTION.fullmatch(name)),
    ]
    colours = (f"constexpr short {name} = {number};" for name, number in COLOURS.items())
    return [f"#define SKIRRET_DRAWN_METHODS {' '.join(macros)}", *colours]


def new(name: str, *arguments: object) -> Any:
    """Constructs the class of this name, or returns the global, such as `gStyle`."""
    return _named(name)(*arguments) if name.startswith("T") else _named(name)


def call(owner: Any, method: str, *arguments: object) -> float | None:
    """Calls a method of a style, a pad or a text. Only a getter's result, a number, is returned."""
    value = getattr(owner, method)(*arguments)
    if not _QUESTION.fullmatch(method):
        return None
    if not isinstance(value, int | float):
        raise Error(f"C++ can ask a style or a pad only for numbers, and {method} gives none")
    return value


def call_root(method: str, *arguments: object) -> None:
    """Calls a method of `gROOT`."""
    getattr(_named("gROOT"), method)(*arguments)


def _named(name: str) -> Any:
    return getattr(import_module("skirret.ROOT"), name)
