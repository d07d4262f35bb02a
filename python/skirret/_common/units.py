"""Parses quantities as people write them, such as "50 GB" or "10 Gbps".

Each parser raises a `ValueError` that says what it would accept.
"""

import re
from collections.abc import Callable, Mapping

Reader = Callable[[str], float]

_NUMBER = r"[+-]?(?:\d{1,3}(?:[ '_]\d{3})+|\d[\d_]*|(?=\.\d))(?:\.\d*)?(?:[eE][+-]?\d{1,3})?"
_PREFIXES = {"": 1.0} | {
    prefix + suffix: float(base**power)
    for power, prefix in enumerate("kmgtpe", 1)
    for suffix, base in (("", 1000), ("i", 1024))
}
_LARGEST = 1e24


def _split(text: str) -> tuple[float, str]:
    """Splits a quantity into its number and its unit."""
    text = " ".join(text.split())
    if re.fullmatch(r"\d{1,3}(,\d{3}){2,}\D*|\d{1,3}(,\d{3})+\.\d+\D*", text):
        text = text.replace(",", "")
    if re.match(r"[\d.]+,\d", text):
        raise ValueError(
            "a comma can mean two things; write a point for decimals, and no separator"
        )
    if not (match := re.fullmatch(rf"({_NUMBER})(.*)", text)):
        raise ValueError("it does not start with a number")
    if not 0 <= (number := float(re.sub("[ '_]", "", match[1]))) < _LARGEST:
        raise ValueError("it is negative" if number < 0 else "it is too large")
    return number, match[2].replace(" ", "")


def _unit_error(unit: str, examples: str) -> ValueError:
    problem = f'"{unit}" is no unit for it' if unit else "it needs a unit"
    return ValueError(f"{problem}; take one such as {examples}")


def _in_units(units: Mapping[str, float], examples: str) -> Reader:
    """Returns a parser for `units`, which maps each to its factor. Zero needs no unit."""

    def read(text: str) -> float:
        number, unit = _split(text)
        factor = units.get(unit, units.get(unit.lower()))
        if factor is None and (unit or number):
            raise _unit_error(unit, examples)
        return number * (factor or 0)

    return read


def rate(text: str) -> float:
    """Parses a data rate into bytes per second. A unit that may be bits or bytes is refused."""
    number, unit = _split(text)
    match = re.fullmatch(
        r"([kmgtpe]i?)?(b|bits?|bytes?)(ps|/s|/sec|/second|E)", unit, re.IGNORECASE
    )
    if not match:
        raise _unit_error(unit, "MB/s or Gbps")
    prefix = match[1] or ""
    base = match[2]
    ending = match[3]
    if (unit.islower() and base == "b" and ending != "ps") or (base, ending) == ("B", "PS"):
        raise ValueError(
            f'"{unit}" may be bits or bytes; write {prefix.upper()}bit/s or {prefix.upper()}B/s'
        )
    is_bits = base == "b" or base.lower().startswith("bit") or ending.upper() == "E"
    return number * _PREFIXES[prefix.lower()] / (8 if is_bits else 1)


def size(text: str) -> float:
    """Parses a size such as "50 GB" or "2 TiB" into bytes."""
    if re.fullmatch(r"[KMGTPE]i?b", unit := _split(text)[1]):
        raise ValueError(f'"{unit}" would be bits; write {unit[:-1]}B')
    return _bytes(text)


def fraction(text: str) -> float:
    """Parses a number from 0 to 1, or a percentage."""
    if (number := _ratio(text)) > 1:
        raise ValueError("it is from 0 to 1, or from 0% to 100%")
    return number


def count(text: str) -> int:
    """Parses a whole number, which may have thousands separators."""
    number, unit = _split(text)
    if unit or not number.is_integer():
        raise ValueError("it is a whole number, without a unit")
    return int(number)


def price(text: str) -> tuple[float, str]:
    """Parses a price into its amount and its currency, which is empty if none is given."""
    before, rest = re.fullmatch(r"\s*([^\d\s.+-]*)(.*)", text, re.DOTALL).groups()  # type: ignore[union-attr]
    amount, after = _split(rest)
    match = re.fullmatch(r"([kKM]?)([$€£¥]|[A-Z]{3})?", after + before)
    if not match:
        raise ValueError('a price is a number, or one such as "120 kEUR" or "$5000"')
    return amount * _PREFIXES[match[1].lower()], match[2] or ""


_bytes = _in_units(
    {
        prefix + base: factor
        for prefix, factor in _PREFIXES.items()
        for base in ("b", "byte", "bytes")
    },
    "GB or TiB",
)
_ratio = _in_units({"": 1, "%": 0.01}, "%")
number = _in_units({"": 1}, "none")
duration = _in_units({"s": 1, "sec": 1, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6}, "ms")
frequency = _in_units({"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9}, "MHz")
power = _in_units({"mW": 1e-3, "w": 1, "kw": 1e3, "MW": 1e6}, "W, kW or mW")
area = _in_units(
    {
        f"{name}{square}": factor
        for name, factor in (("mm", 1), ("cm", 100))
        for square in ("2", "^2", "²")
    },
    "mm2",
)
