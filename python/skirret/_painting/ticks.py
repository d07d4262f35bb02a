"""Chooses the ticks of an axis and their labels, as ROOT does."""

from __future__ import annotations

import calendar
import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from skirret._graphics.style import gStyle

_MINUTE = 60
_HOUR = 3600
_DAY = 86_400
_YEAR = 31_557_600
_TIME_STEPS = [unit * count for unit in (1, _MINUTE) for count in (1, 2, 5, 10, 15, 30)]
_TIME_STEPS += [_HOUR * count for count in (1, 2, 3, 6, 12)]
_TIME_STEPS += [_DAY * count for count in (1, 2, 7, 14, 30, 91, 182)]


class Ticks(NamedTuple):
    """The positions of an axis's ticks, and its labels."""

    major: list[float]
    minor: list[float]
    # Each label's value on the axis, and its text in ROOT's notation.
    labels: list[tuple[float, str]]
    # The power of ten that has been taken out of the labels.
    exponent: int = 0
    are_of_bins: bool = False


def of_axis(root_axis: Any, limits: Sequence[float], is_log: bool) -> Ticks:
    """Returns the ticks of a `TAxis` or a `TGaxis` between `limits`."""
    low, high = limits
    if hasattr(root_axis, "GetLabels") and root_axis.GetLabels() is not None:
        return _of_bins(root_axis, low, high)
    if root_axis.GetNdivisions() % 100 == 0:
        return Ticks([], [], [])
    if is_log and (ticks := _logarithmic(root_axis, low, high)):
        return ticks
    return (
        _of_time(root_axis, low, high)
        if root_axis.GetTimeDisplay()
        else _linear(root_axis, low, high)
    )


def _of_bins(root_axis: Any, low: float, high: float) -> Ticks:
    bins = range(root_axis.GetFirst(), root_axis.GetLast() + 1)
    edges = [*map(root_axis.GetBinLowEdge, bins), root_axis.GetBinUpEdge(bins[-1])]
    labels = [(root_axis.GetBinCenter(bin), root_axis.GetBinLabel(bin)) for bin in bins]
    shown = [(place, text) for place, text in labels if text and low <= place <= high]
    return Ticks(edges, [], shown, are_of_bins=True)


def _linear(root_axis: Any, low: float, high: float) -> Ticks:
    secondary, primary = divmod(abs(root_axis.GetNdivisions()) % 10_000, 100)
    if root_axis.GetNdivisions() < 0:
        step = (high - low) / primary
        major = [low + idx * step for idx in range(primary + 1)]
        minor = [low + idx * step / secondary for idx in range(primary * secondary)]
    else:
        step = _major_step(low, high, primary)
        major = _multiples(step, low, high)
        minor = _multiples(_round_step(step / secondary), low, high) if secondary > 1 else []
    most_digits = root_axis.GetMaxDigits() or gStyle["AxisMaxDigits"]
    exponent = 0 if root_axis.GetNoExponent() else _exponent(max(abs(low), abs(high)), most_digits)
    shown = [value / 10.0**exponent for value in major]
    decimals = _decimals(shown, tolerance=1e-3 * step / 10.0**exponent)
    strips_zeros = gStyle["StripDecimals"] and not root_axis.GetDecimals()
    places = [value + step / 2 for value in major[:-1]] if root_axis.GetCenterLabels() else major
    texts = (_number(value, decimals, strips_zeros) for value in shown)
    return Ticks(major, minor, list(zip(places, texts, strict=False)), exponent)


def _logarithmic(root_axis: Any, low: float, high: float) -> Ticks | None:
    """Returns the ticks of a log axis. None if the range is so narrow that it gets linear ones."""
    powers = range(math.floor(math.log10(low)), min(math.ceil(math.log10(high)), 308) + 1)
    inside = {
        value: (digit, power)
        for power in powers
        for digit in range(1, 10)
        if low * (1 - 1e-9) <= (value := digit * 10.0**power) <= high * (1 + 1e-9)
    }
    if len(inside) < 2:
        return None
    decades = [value for value, (digit, _) in inside.items() if digit == 1]
    if root_axis.GetMoreLogLabels() or not decades:
        digits = range(10) if len(inside) < 12 else (1, 2, 3, 5) if len(inside) < 30 else (1, 3)
        labelled = [value for value, (digit, _) in inside.items() if digit in digits]
    else:
        labelled = decades[:: math.ceil(len(decades) / (abs(root_axis.GetNdivisions()) % 100))]
    minor = [value for value in inside if value not in decades] if len(decades) < 20 else []
    labels = [(value, _power(*inside[value], root_axis.GetNoExponent())) for value in labelled]
    return Ticks(decades, minor, labels)


def _of_time(root_axis: Any, low: float, high: float) -> Ticks:
    """Returns the ticks of a time axis, in seconds since the style's offset or the `%F` date."""
    form, _, start = root_axis.GetTimeFormat().partition("%F")
    offset = gStyle["TimeOffset"]
    if start:
        offset = calendar.timegm(time.strptime(start[:19], "%Y-%m-%d %H:%M:%S"))
    min_step = (high - low) / max(abs(root_axis.GetNdivisions()) % 100, 2)
    step = next(
        (step for step in _TIME_STEPS if step >= min_step), _YEAR * _round_step(min_step / _YEAR)
    )
    form = form or ("%H:%M:%S" if step < _MINUTE else "%H:%M" if step < _DAY else "%d/%m/%y")
    moments = _multiples(step, low + offset, high + offset)
    labels = [(moment - offset, time.strftime(form, time.gmtime(moment))) for moment in moments]
    return Ticks([place for place, _ in labels], [], labels)


def _major_step(low: float, high: float, divisions: int) -> float:
    """Returns a round step. If that gives just half of the divisions, ROOT tries for one more."""
    step = _round_step((high - low) / max(divisions, 2))
    count = math.floor(high / step + 1.00001) - math.floor(low / step)
    is_too_coarse = divisions > 5 and 2 * count == divisions
    return _round_step((high - low) / (divisions + 1)) if is_too_coarse else step


def _round_step(step: float) -> float:
    """Rounds up to 1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(step))
    return next(digit * power for digit in (1, 2, 5, 10, 20) if digit * power >= step * (1 - 1e-9))


def _multiples(step: float, low: float, high: float) -> list[float]:
    # A limit may have been rounded to a float.
    below, above = (min(1e-9 + 1e-7 * abs(limit / step), 0.01) for limit in (low, high))
    first = math.ceil(low / step - below)
    last = math.floor(high / step + above)
    return [idx * step for idx in range(first, last + 1)]


def _exponent(largest: float, most_digits: int) -> int:
    """Returns the power of ten, a multiple of three, that keeps labels short enough."""
    digits = math.log10(largest)
    if digits >= most_digits:
        return 3 * math.ceil((digits - most_digits + 1) / 3 - 1e-9)
    if digits < min(2 - most_digits, 0):
        return -3 * math.ceil((2 - most_digits - digits) / 3 + 1e-9)
    return 0


def _decimals(values: list[float], tolerance: float) -> int:
    """Returns the fewest decimals that show all the values within `tolerance`."""
    for decimals in range(15):
        if all(abs(round(value, decimals) - value) < tolerance for value in values):
            break
    return decimals


def _number(value: float, decimals: int, strips_zeros: bool = True) -> str:
    text = f"{round(value, decimals) + 0.0:.{decimals}f}".replace("-", "\N{MINUS SIGN}")
    return text.rstrip("0").rstrip(".") if decimals and strips_zeros else text


def _power(digit: int, power: int, is_plain: bool) -> str:
    if is_plain or power in (0, 1):
        return _number(digit * 10.0**power, max(-power, 0))
    factor = f"{digit}#times" if digit > 1 else ""
    return f"{factor}10^{{{_number(power, 0)}}}"
