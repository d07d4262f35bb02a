"""Simulates a site's scenarios, and compares them."""

from __future__ import annotations

import json
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from skirret import _core
from skirret._common import config
from skirret._site import parameters
from skirret._site.description import BASELINE, Description
from skirret._site.parameters import Values

_MAX_COMBINED = 3

# The lowest fraction of its nominal rate that a resource reached in the benchmark `serving`.
# Range reads also bring the gaps between pages, and cores wait for each other.
_WORST_OF_CORES = 0.6
_WORST_OF_COPIES = 0.95
_WORST_OF_RANGE_READS = 0.75
_TRANSFER_RATES = (
    "network.backbone",
    *(
        f"{side}.{rate}"
        for side in ("storage", "compute")
        for rate in ("link", "disk_read", "disk_write")
    ),
)

Report = dict[str, Any]


class Scenario(NamedTuple):
    """A named, complete set of parameter values to simulate."""

    name: str
    values: Values
    # The total price, power and area, each only if all of the scenario's upgrades have one.
    costs: dict[str, float]


def scenarios(site: Description) -> Iterator[Scenario]:
    """Yields the baseline, each combination of up to three upgrades, and the named scenarios."""
    yield Scenario(BASELINE, site.values, {})
    for size in range(1, _MAX_COMBINED + 1):
        for names in combinations(site.upgrades, size):
            changes = [change for name in names for change in site.upgrades[name].changes.items()]
            values = site.values | dict(changes)
            if size == 1:
                _check(site, values, site.upgrades[names[0]].line)
            # Upgrades that give one parameter different values are alternatives.
            elif len(set(changes)) > len(dict(changes)) or parameters.conflict(values):
                continue
            yield Scenario("+".join(names), values, _costs(site, names, values))
    for name, scenario in site.scenarios.items():
        values = dict(site.values)
        for variant in (*(site.upgrades[upgrade] for upgrade in scenario.base), scenario):
            values |= variant.changes
        _check(site, values, scenario.line)
        yield Scenario(name, values, {})


def _check(site: Description, values: Values, line: int) -> None:
    if conflict := parameters.conflict(values):
        raise site.error(line, ": ".join(conflict))


def _costs(site: Description, names: Sequence[str], values: Values) -> dict[str, float]:
    """Sums the upgrades' costs. One that only adds selectors defaults to their area and power."""

    def costs_of(name: str) -> dict[str, float]:
        changes = site.upgrades[name].changes
        estimated = Counter[str]()
        if all("selection" in key.split(".") for key in changes):
            for cluster in ("storage", "compute"):
                estimated.update(
                    silicon(values, cluster).get(changes.get(f"{cluster}.selection", ""), {})
                )
        return dict(estimated) | site.upgrades[name].costs

    first, *others = all_costs = list(map(costs_of, names))
    return {
        kind: sum(costs[kind] for costs in all_costs)
        for kind in first
        if all(kind in costs for costs in others)
    }


def silicon(values: Values, cluster: str) -> dict[str, dict[str, float]]:
    """Returns the area and power to select columns in a cluster's drives, and on extra CPUs."""
    nodes = values[f"{cluster}.nodes"]
    return {
        selector: {
            kind: nodes * values[count] * values[f"selection.{part}_{kind}"]
            for kind in ("area", "power")
        }
        for selector, part, count in (
            ("drives", "drive_core", f"{cluster}.disks_per_node"),
            ("cpus", "cpu", "selection.cpus_per_node"),
        )
    }


def simulate(chosen: Sequence[Scenario], seeds: int) -> list[Report]:
    """Returns a report on each scenario. Speed-ups are over the first."""
    nominal = _run([scenario.values for scenario in chosen], seeds)
    derated = _run([_derated(scenario.values) for scenario in chosen], seeds)
    reports = [
        _summary(scenario, runs["bound"], runs["outcomes"], slow_runs["outcomes"])
        for scenario, runs, slow_runs in zip(chosen, nominal, derated, strict=True)
    ]
    for report in reports:
        report["speedup"] = reports[0]["simulated_s"] / report["simulated_s"]
    return reports


def _run(sites: Sequence[Values], seeds: int) -> list[Report]:
    return list(json.loads(_core.simulate(list(map(_nested, sites)), seeds, config.threads())))


def _derated(values: Values) -> Values:
    """Returns the site with its rates at their worst, which gives the upper end of a range."""
    is_staged = values["workload.access"] == "staging"
    factors = dict.fromkeys(
        _TRANSFER_RATES, _WORST_OF_COPIES if is_staged else _WORST_OF_RANGE_READS
    )
    factors["workload.analysis_rate"] = _WORST_OF_CORES
    return {**values, **{key: values[key] * factor for key, factor in factors.items()}}


def _nested(values: Values) -> str:
    """Returns the values as the JSON that the simulator takes, with an object per section."""
    sections: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in values.items():
        section, name = key.split(".")
        sections[section][name] = value
    return json.dumps(sections)


def _summary(
    scenario: Scenario, bound: Report, outcomes: list[Report], slow_outcomes: list[Report]
) -> Report:
    seconds = [outcome["seconds"] for outcome in outcomes]
    first = outcomes[0]
    width = first["timeline"]["bin_seconds"]
    used = [load["bytes"] > 0 for load in first["loads"]]
    edges = [
        min(idx * width, seconds[0]) for idx in range(int(seconds[0] / width * (1 - 1e-9)) + 2)
    ]
    over_time = {
        load["resource"]: [
            min(busy / (end - start), 1)
            for busy, start, end in zip(bins, edges, edges[1:], strict=False)
        ]
        for load, bins, is_used in zip(first["loads"], first["timeline"]["busy"], used, strict=True)
        if is_used
    }
    return {
        "name": scenario.name,
        "simulated_s": statistics.fmean(seconds),
        "spread_s": statistics.stdev(seconds) if len(seconds) > 1 else None,
        "range_s": [min(seconds), max(run["seconds"] for run in outcomes + slow_outcomes)],
        "analytic_s": bound["seconds"],
        "speedup": 1.0,
        "bottleneck": statistics.mode(outcome["bottleneck"] for outcome in outcomes),
        "analytic_bottleneck": bound["bottleneck"],
        "price": scenario.costs.get("price"),
        "power_w": scenario.costs.get("power"),
        "area_mm2": scenario.costs.get("area"),
        "utilisation": {load["resource"]: load["mean"] for load in first["loads"] if load["bytes"]},
        "stages_s": dict(sorted(first["stages"].items(), key=lambda stage: stage[1])),
        "timeline": {"edges_s": edges, "utilisation": over_time},
    }


def ranking(reports: Sequence[Report], cost: str) -> list[Report]:
    """Ranks scenarios by gain, the speed-up less one, per unit of `cost`. Free gains go first."""

    def row(report: Report) -> Report:
        gain = report["speedup"] - 1
        gain_per_cost = gain / report[cost] if report[cost] else None
        return {
            "name": report["name"],
            "gain": gain,
            "cost": report[cost],
            "gain_per_cost": gain_per_cost,
        }

    def merit(row: Report) -> tuple[bool, float]:
        return row["cost"] == 0 and row["gain"] > 0, row["gain"] / (row["cost"] or 1)

    rows = [row(report) for report in reports if report[cost] is not None]
    return sorted(rows, key=merit, reverse=True)
