"""Writes the lines of the statistics box."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from skirret._graphics import frames
from skirret._graphics.paves import TPaveStats
from skirret._graphics.style import gStyle
from skirret._histogram import TH1

# The lines for each axis: the digit of `OptStat`, the name, and the getter.
_MOMENTS = ((2, "Mean", "GetMean"), (3, "Std Dev", "GetStdDev"))
_HIGHER_MOMENTS = ((7, "Skewness", "GetSkewness"), (8, "Kurtosis", "GetKurtosis"))


def box_of(owner: Any) -> TPaveStats | None:
    """Creates or refreshes a histogram's or graph's statistics box. None if it has no lines."""
    earlier: TPaveStats | None = owner._attached("stats", TPaveStats)
    box = earlier or TPaveStats()
    lines = list(_of_histogram(owner, box)) if isinstance(owner, TH1) else []
    fit_lines = list(_of_fit(owner, box))
    if not lines + fit_lines:
        return None
    if earlier is None:
        # ROOT leaves room for two lines where a digit of the mode is 2, and for one more of a fit.
        num_doubled = sum("#pm" in line or "(w)" in line for line in lines)
        _place(box, len(lines) + num_doubled, len(fit_lines) + bool(fit_lines))
        owner.GetListOfFunctions().AddFirst(box)
    box.Clear()
    for line in lines + fit_lines:
        box.AddText(line)
    return box


def _place(box: TPaveStats, num_lines: int, num_fit_lines: int) -> None:
    has_size = gStyle["StatFontSize"] > 0 and gStyle["StatFont"] % 10 < 3
    line_height = gStyle["StatFontSize"] if has_size else gStyle["StatH"] / 4
    right = gStyle["StatX"]
    top = gStyle["StatY"]
    box.SetX1NDC(right - gStyle["StatW"] * (1.8 if num_fit_lines else 1))
    box.SetY1NDC(top - line_height * (num_lines + num_fit_lines))
    box.SetX2NDC(right)
    box.SetY2NDC(top)


def _digits(mode: int, default: int) -> list[int]:
    """Returns a mode's nine digits, the lowest first. The mode 1 stands for `default`."""
    return [(default if mode == 1 else mode) // 10**place % 10 for place in range(9)]


def _of_histogram(histogram: TH1, box: TPaveStats) -> Iterator[str]:
    digits = _digits(box.GetOptStat(), 1111)
    form = f"%{box.GetStatFormat()}"
    letters = " x", " y", " z"
    axes = [""] if histogram.GetDimension() == 1 else letters[: histogram.GetDimension()]
    if histogram._is_profile and histogram.GetDimension() == 1:
        axes = ["", " y"]

    def moments(kinds: tuple[tuple[int, str, str], ...]) -> Iterator[str]:
        for place, name, getter in kinds:
            counted = axes if kinds is _MOMENTS else axes[: histogram.GetDimension()]
            for number, letter in enumerate(counted if digits[place] else (), 1):
                value, error = (form % getattr(histogram, getter)(number + x) for x in (0, 10))
                yield f"{name}{letter} = {value}" + f" #pm {error}" * (digits[place] == 2)

    if digits[0]:
        yield histogram.GetName()
    if digits[1]:
        entries = histogram.GetEntries()
        yield f"Entries = {entries:.0f}" if abs(entries) < 1e7 else f"Entries = {entries:.7g}"
    yield from moments(_MOMENTS)
    for place, name, cell in ((4, "Underflow", 0), (5, "Overflow", histogram.GetNcells() - 1)):
        if digits[place] and histogram.GetDimension() == 1:
            yield f"{name} = {form % histogram.GetBinContent(cell)}"
    if digits[6]:
        option = "width" if digits[6] == 2 else ""
        yield f"Integral{'(w)' * bool(option)} = {form % histogram.Integral(option)}"
    yield from moments(_HIGHER_MOMENTS)


def _of_fit(owner: Any, box: TPaveStats) -> Iterator[str]:
    values, errors, chi_square, probability = _digits(box.GetOptFit(), 111)[:4]
    form = f"%{box.GetFitFormat()}"
    for function in frames.functions_of(owner)[:1]:
        if chi_square:
            yield f"#chi^{{2}} / ndf = {form % function.GetChisquare()} / {function.GetNDF()}"
        if probability:
            yield f"Prob = {form % function.GetProb()}"
        for idx in range(function.GetNpar() if values or errors else 0):
            value = function.GetParameter(idx)
            error = function.GetParError(idx)
            # A parameter without an error was fixed.
            if error or values == 2:
                number = _with_error(value, error, form) if errors else form % value
                yield f"{function.GetParName(idx)} = {number}"


def _with_error(value: float, error: float, form: str) -> str:
    """Formats a value and its error with equal decimals, unless that would hide the error."""
    shown = (form % value).strip()
    decimals = len(shown.partition(".")[2]) or int(error < 1)
    rounded = f"{error:.{decimals}f}"
    is_hidden = "e" in shown.lower() or not float(rounded)
    return f"{shown} #pm {f'{error:.2g}' if is_hidden else rounded}"
