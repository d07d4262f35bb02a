"""Reads a site's description: its parameters, its upgrades and any further scenarios."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from skirret import _core
from skirret._common import units
from skirret._common.errors import Error
from skirret._site import parameters
from skirret._site.parameters import PARAMETERS

BASELINE = "baseline"
_VERSION = 1
_MAX_UPGRADES = 12
_SECTIONS = {key.partition(".")[0] for key in PARAMETERS}
_COSTS: dict[str, Callable[[str], Any]] = {
    "price": units.price,
    "power": units.power,
    "area": units.area,
}


@dataclass
class Variant:
    """An upgrade or a scenario."""

    line: int
    changes: dict[str, Any] = field(default_factory=dict)
    # An upgrade's price, power and area, as far as they are given.
    costs: dict[str, float] = field(default_factory=dict)
    # The upgrades that a scenario starts from.
    base: list[str] = field(default_factory=list)


@dataclass
class Description:
    """A parsed site description. `source` names its file or preset in error messages."""

    source: str
    values: dict[str, Any] = field(default_factory=parameters.defaults)
    upgrades: dict[str, Variant] = field(default_factory=dict)
    scenarios: dict[str, Variant] = field(default_factory=dict)
    currency: str = ""

    def error(self, line: int | None, problem: object) -> Error:
        """Returns an error that names the source, and the line if that is known."""
        return Error(f"{self.source}{f', line {line}' if line else ''}: {problem}")


def parse(text: str, source: str) -> Description:
    """Parses and validates a site's TOML text. An error names the line at fault."""
    site = Description(source)
    lines = dict[str, int]()
    for entry in _entries(text, site):
        lines[".".join(entry.keys)] = entry.line
        try:
            _take(site, entry.keys, entry.line, entry.value)
        except ValueError as problem:
            raise site.error(entry.line, problem) from None
    if missing := [key for key in PARAMETERS if key not in site.values]:
        raise site.error(lines.get(missing[0].partition(".")[0]), f"it lacks {', '.join(missing)}")
    if conflict := parameters.conflict(site.values):
        raise site.error(lines.get(conflict[0]), ": ".join(conflict))
    for name, variant in site.upgrades.items():
        if not variant.changes:
            raise site.error(variant.line, f'the upgrade "{name}" changes nothing')
    for name, variant in site.scenarios.items():
        if unknown := [upgrade for upgrade in variant.base if upgrade not in site.upgrades]:
            raise site.error(
                lines[f"scenarios.{name}.base"], parameters.unknown(unknown[0], site.upgrades)
            )
    return site


def _entries(text: str, site: Description) -> list[_core.TomlEntry]:
    """Parses the TOML into its sections and values. A syntax error names its line."""
    try:
        # Version 1 of the format allows non-breaking spaces.
        return _core.toml_entries(text.replace("\xa0", " "))
    except Error as error:
        line, _, problem = str(error).partition(": ")
        written = [*text.split("\n"), ""][int(line) - 1].partition("=")[2].strip()
        needs_quotes = written and written[0] not in "\"'[{"
        hint = '; a word, or a value with a unit, goes in straight quotes: "100 Gbps"' * bool(
            needs_quotes
        )
        raise site.error(int(line), problem + hint) from None


def _take(site: Description, keys: list[str], line: int, value: str | None) -> None:
    """Records one TOML entry in `site`. Raises `ValueError` if it is invalid."""
    match keys, value:
        case ["version"], str():
            if value != str(_VERSION):
                raise ValueError(f"this Skirret reads version {_VERSION}, not {value}")
        case ["upgrades" | "scenarios"], None:
            pass
        case ["upgrades" | "scenarios" as kind, name], None:
            _add_variant(site, kind, name, line)
        case ["upgrades", name, cost], str() if cost in _COSTS:
            site.upgrades[name].costs[cost] = _cost(site, cost, value)
        case ["scenarios", name, "base"], str():
            names = (upgrade.strip() for upgrade in value.split("+"))
            site.scenarios[name].base = [upgrade for upgrade in names if upgrade != BASELINE]
        case ["upgrades" | "scenarios" as kind, name, *rest], _ if rest:
            other_keys = _COSTS if kind == "upgrades" else ["base"]
            _set(getattr(site, kind)[name].changes, ".".join(rest), value, list(other_keys))
        case ["upgrades" | "scenarios" as kind, *_], _:
            raise ValueError(f"each of the {kind} is a section with a name, such as [{kind}.ssd]")
        case _:
            _set(site.values, ".".join(keys), value, ["version", "upgrades", "scenarios"])


def _add_variant(site: Description, kind: str, name: str, line: int) -> None:
    if not name.strip() or "+" in name or name in (BASELINE, *site.upgrades, *site.scenarios):
        raise ValueError(f'the name "{name}" is taken or empty, or has a "+", which joins names')
    getattr(site, kind)[name] = Variant(line)
    if len(site.upgrades) > _MAX_UPGRADES:
        raise ValueError(f"the limit is {_MAX_UPGRADES} upgrades; make the others scenarios")


def _cost(site: Description, name: str, text: str) -> float:
    try:
        cost = _COSTS[name](text)
    except ValueError as error:
        raise ValueError(f"the {name} cannot be {text!r}: {error}") from None
    cost, currency = cost if name == "price" else (cost, "")
    if currency and site.currency not in ("", currency):
        raise ValueError(f"this price is in {currency}, but an earlier one in {site.currency}")
    site.currency = site.currency or currency
    return float(cost)


def _set(values: dict[str, Any], key: str, text: str | None, others: list[str]) -> None:
    """Parses one parameter into `values`. `others` are further keys to suggest for a typo."""
    if text is not None and key in PARAMETERS:
        values[key] = parameters.read(key, text)
    elif key in PARAMETERS or (text is not None and key in _SECTIONS):
        raise ValueError(f"{key} is a {'value, not a section' if text is None else 'section'}")
    elif key not in _SECTIONS:
        raise parameters.unknown(key, [*PARAMETERS, *_SECTIONS, *others])
