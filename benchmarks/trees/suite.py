"""The same loops over a tree, on PyROOT and on Skirret."""

import sys
from pathlib import Path

from ..agreement import Comparison, agreement_section, compare
from ..measure import Launch, take_turns
from ..samples import Sample
from ..tables import joined, section
from ..toolchain import ROOT_PYTHON, root_environment
from ..verdicts import targets_section, worst_at_least
from ..workspace import note
from .worker import QUERIES

_BUDGET_SECONDS = 2
# PyROOT takes tens of microseconds for an event, so the usual sample would take it minutes.
_EVENTS = Sample("looped-events", "Events", 200_000, preset="events")


def run(scale: float) -> tuple[str, list[Comparison]]:
    """Times each script on PyROOT and on Skirret. Only the loops have a target."""
    path = _EVENTS.files(scale)["ttree"]
    rows = []
    leads = {}
    comparisons = []
    for title in QUERIES:
        note(title)
        timings = take_turns(_launches(title, path), path, _BUDGET_SECONDS)
        root_seconds, skirret_seconds = (timing.median for timing in timings.values())
        if title.startswith("Loop"):
            leads[title] = root_seconds / skirret_seconds
        seconds = {who: f"{timing.median:.3f}" for who, timing in timings.items()}
        rows.append(
            {"Script": title} | seconds | {"Ratio": f"{root_seconds / skirret_seconds:.2f}x"}
        )
        comparisons += compare(title, timings, 0)
    legend = f"{_EVENTS.entries_at(scale):,} events on one thread, from the opening of the file."
    verdict = worst_at_least(5, "`for event in tree`: at least 5x PyROOT", leads)
    report = joined(
        section("Seconds", rows, legend),
        agreement_section(comparisons, ""),
        targets_section([verdict]),
    )
    return report, comparisons


def _launches(title: str, path: Path) -> dict[str, Launch]:
    def command(python: object, engine: str) -> list[str]:
        return [str(python), "-m", "benchmarks.trees.worker", engine, title, str(path)]

    return {
        "PyROOT": Launch(command(ROOT_PYTHON, "ROOT"), root_environment()),
        "Skirret": Launch(command(sys.executable, "skirret.ROOT")),
    }
