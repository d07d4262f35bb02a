"""Where ROOT puts the ticks of an axis, and what it writes at them."""

from __future__ import annotations

import math
import time
from typing import NamedTuple

_TIME_STEPS = (1, 2, 5, 10, 15, 30, *(60 * x for x in (1, 2, 5, 10, 15, 30)))
_TIME_STEPS += (
    *(3600 * x for x in (1, 2, 3, 6, 12)),
    *(86400 * x for x in (1, 2, 7, 14, 30, 91, 182)),
)


class Ticks(NamedTuple):
    major: list[float]
    minor: list[float]
    # Each in ROOT's notation, with its place.
    labels: list[tuple[float, str]]
    # The power of ten that has been taken out of the labels.
    exponent: int = 0


def linear(
    low: float, high: float, divisions: int, most_digits: int | None, strips_zeros: bool
) -> Ticks:
    """`divisions` is ROOT's number. With `most_digits`, longer labels lose a power of ten."""
    secondary, primary = divmod(abs(divisions) % 10_000, 100)
    if not primary:
        return Ticks([], [], [])
    if divisions < 0:
        step = (high - low) / primary
        major = [low + idx * step for idx in range(primary + 1)]
        minor = [low + idx * step / secondary for idx in range(primary * secondary)]
    else:
        step = _round_step((high - low) / max(primary, 2))
        # If that gives just half of the divisions, ROOT tries for one more.
        if (
            primary > 5
            and 2 * (math.floor(high / step + 1.00001) - math.floor(low / step)) == primary
        ):
            step = _round_step((high - low) / (primary + 1))
        major = _multiples(step, low, high)
        minor = _multiples(_round_step(step / secondary), low, high) if secondary > 1 else []
    exponent = _exponent(max(abs(low), abs(high)), most_digits) if most_digits else 0
    shown = [value / 10.0**exponent for value in major]
    decimals = next(
        (
            n
            for n in range(15)
            if all(abs(round(x, n) - x) < 1e-3 * step / 10.0**exponent for x in shown)
        ),
        15,
    )
    texts = (_number(value, decimals, strips_zeros) for value in shown)
    return Ticks(major, minor, list(zip(major, texts, strict=True)), exponent)


def logarithmic(low: float, high: float, divisions: int, has_more: bool, is_plain: bool) -> Ticks:
    """With `has_more`, or too few decades, values between the decades have labels too."""
    powers = range(math.floor(math.log10(low)), min(math.ceil(math.log10(high)) + 1, 309))
    inside = [
        (digit, power)
        for power in powers
        for digit in range(1, 10)
        if low * (1 - 1e-9) <= digit * 10.0**power <= high * (1 + 1e-9)
    ]
    decades = [(digit, power) for digit, power in inside if digit == 1]
    if len(inside) < 2:
        return linear(low, high, divisions, None, True)
    labelled = decades[:: math.ceil(len(decades) / (abs(divisions) % 100 or 1)) or 1]
    if has_more or not decades:
        digits = range(10) if len(inside) < 12 else (1, 2, 3, 5) if len(inside) < 30 else (1, 3)
        labelled = [(digit, power) for digit, power in inside if digit in digits]
    labels = [(digit * 10.0**power, _power(digit, power, is_plain)) for digit, power in labelled]
    minor = [digit * 10.0**power for digit, power in inside if digit > 1 and len(decades) < 20]
    return Ticks([10.0**power for _, power in decades], minor, labels if divisions else [])


def of_time(low: float, high: float, divisions: int, form: str, offset: float) -> Ticks:
    """The values are seconds since `offset`, or since the date that follows `%F` in the format."""
    form, _, start = form.partition("%F")
    if start:
        import calendar

        offset = calendar.timegm(time.strptime(start[:19], "%Y-%m-%d %H:%M:%S"))
    least = (high - low) / max(abs(divisions) % 100, 2)
    step = next((step for step in _TIME_STEPS if step >= least), 0) or 31_557_600 * _round_step(
        least / 31_557_600
    )
    major = [value - offset for value in _multiples(step, low + offset, high + offset)]
    form = form or ("%H:%M:%S" if step < 60 else "%H:%M" if step < 86400 else "%d/%m/%y")
    return Ticks(major, [], [(x, time.strftime(form, time.gmtime(x + offset))) for x in major])


def _round_step(least: float) -> float:
    """The next of 1, 2 and 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(digit * power for digit in (1, 2, 5, 10, 20) if digit * power >= least * (1 - 1e-9))


def _multiples(step: float, low: float, high: float) -> list[float]:
    return [
        idx * step
        for idx in range(math.ceil(low / step - 1e-6), math.floor(high / step + 1e-6) + 1)
    ]


def _exponent(largest: float, most_digits: int) -> int:
    """A multiple of three."""
    if largest >= 10.0**most_digits:
        return 3 * math.ceil((math.log10(largest) - most_digits + 1) / 3 - 1e-9)
    if largest < 10.0 ** (3 - most_digits) / 10 and largest < 1:
        return -3 * math.ceil((2 - most_digits - math.log10(largest)) / 3 + 1e-9)
    return 0


def _number(value: float, decimals: int, strips_zeros: bool) -> str:
    text = f"{round(value, decimals) + 0.0:.{decimals}f}".replace("-", "\N{MINUS SIGN}")
    return text.rstrip("0").rstrip(".") if decimals and strips_zeros else text


def _power(digit: int, power: int, is_plain: bool) -> str:
    if is_plain or power in (0, 1):
        return _number(digit * 10.0**power, max(-power, 0), True)
    factor = f"{digit}#times" if digit > 1 else ""
    return f"{factor}10^{{{_number(power, 0, True)}}}"
