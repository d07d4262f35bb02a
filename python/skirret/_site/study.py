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

_MOST_COMBINED = 3

# The least share of its nominal rate that a resource has reached in the benchmark `serving`.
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
    name: str
    values: Values
    # Its price, power and area, where all of its upgrades have one.
    costs: dict[str, float]


def scenarios(site: Description) -> Iterator[Scenario]:
    yield Scenario(BASELINE, site.values, {})
    for size in range(1, _MOST_COMBINED + 1):
        for names in combinations(site.upgrades, size):
            changes = [change for name in names for change in site.upgrades[name].changes.items()]
            values = site.values | dict(changes)
            if size == 1:
                _check(site, values, site.upgrades[names[0]].line)
            # Upgrades that give one parameter different values are alternatives.
            elif len(set(changes)) > len(dict(changes)) or parameters.conflict(values):
                continue
            yield Scenario("+".join(names), values, _costs(site, names, values))
    for name, own in site.scenarios.items():
        values = dict(site.values)
        for variant in (*(site.upgrades[each] for each in own.base), own):
            values |= variant.changes
        _check(site, values, own.line)
        yield Scenario(name, values, {})


def _check(site: Description, values: Values, line: int) -> None:
    if found := parameters.conflict(values):
        raise site.error(line, ": ".join(found))


def _costs(site: Description, names: Sequence[str], values: Values) -> dict[str, float]:
    def of(name: str) -> dict[str, float]:
        changes, known = site.upgrades[name].changes, Counter[str]()
        if all("selection" in key.split(".") for key in changes):
            for cluster in ("storage", "compute"):
                known.update(
                    silicon(values, cluster).get(changes.get(f"{cluster}.selection", ""), {})
                )
        return dict(known) | site.upgrades[name].costs

    first, *others = each = list(map(of, names))
    return {
        kind: sum(own[kind] for own in each) for kind in first if all(kind in own for own in others)
    }


def silicon(values: Values, cluster: str) -> dict[str, dict[str, float]]:
    """What it takes to select columns in all of a cluster's drives, and on extra CPUs."""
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
    shares = dict.fromkeys(
        _TRANSFER_RATES, _WORST_OF_COPIES if is_staged else _WORST_OF_RANGE_READS
    )
    shares["workload.analysis_rate"] = _WORST_OF_CORES
    return {**values, **{key: values[key] * share for key, share in shares.items()}}


def _nested(values: Values) -> str:
    sections: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for key, value in values.items():
        section, name = key.split(".")
        sections[section][name] = value
    return json.dumps(sections)


def _summary(
    scenario: Scenario, bound: Report, outcomes: list[Report], slow_outcomes: list[Report]
) -> Report:
    seconds, first = [each["seconds"] for each in outcomes], outcomes[0]
    width, used = first["timeline"]["bin_seconds"], [load["bytes"] > 0 for load in first["loads"]]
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
        "bottleneck": statistics.mode(each["bottleneck"] for each in outcomes),
        "analytic_bottleneck": bound["bottleneck"],
        "price": scenario.costs.get("price"),
        "power_w": scenario.costs.get("power"),
        "area_mm2": scenario.costs.get("area"),
        "utilisation": {load["resource"]: load["mean"] for load in first["loads"] if load["bytes"]},
        "stages_s": dict(sorted(first["stages"].items(), key=lambda stage: stage[1])),
        "timeline": {"edges_s": edges, "utilisation": over_time},
    }


def ranking(reports: Sequence[Report], cost: str) -> list[Report]:
    """The gain is the speed-up less one. What costs nothing goes first, if it gains anything."""
    priced = [
        (each["name"], each["speedup"] - 1, each[cost])
        for each in reports
        if each[cost] is not None
    ]
    priced.sort(
        key=lambda each: (each[2] == 0 and each[1] > 0, each[1] / (each[2] or 1)), reverse=True
    )
    return [
        {"name": name, "gain": gain, "cost": own, "gain_per_cost": gain / own if own else None}
        for name, gain, own in priced
    ]
