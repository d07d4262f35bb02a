"""How long the site planner takes for a scenario. Run as a module, this is also the worker."""

import sys

from skirret import Site
from skirret._site import study

from .agreement import Comparison
from .measure import Launch, started
from .protocol import Run, serve, timed
from .tables import joined, section
from .verdicts import Verdict, targets_section
from .workspace import note

_SCENARIOS = ("baseline", "backbone", "backbone+ssd", "computational-storage")
# The time allowed, by the site's size as a multiple of the paper's.
_MAX_SECONDS = {1: 1, 10: 20}
_MAX_MEGABYTES = 1000


def run(_: float) -> tuple[str, list[Comparison]]:
    """Measures each scenario's time and memory, at the paper's size and at ten times that."""
    rows = {name: {"Scenario": name} for name in _SCENARIOS}
    verdicts = []
    for factor, most_seconds in _MAX_SECONDS.items():
        costs = []
        for name in _SCENARIOS:
            note(f"{name}, {factor} times the paper's site")
            with started(Launch([sys.executable, "-m", __name__, str(factor), name])) as worker:
                seconds = worker.run().seconds
                megabytes = worker.peak_megabytes()
            costs.append((seconds, megabytes))
            rows[name] |= {
                f"{factor}x, s": f"{seconds:.2f}",
                f"{factor}x, MB": f"{megabytes:.0f}",
            }
        seconds, megabytes = map(max, zip(*costs, strict=True))
        verdicts.append(
            Verdict(
                f"{factor}x the paper's site: under {most_seconds} s and {_MAX_MEGABYTES} MB",
                f"{seconds:.2f} s and {megabytes:.0f} MB at worst",
                seconds < most_seconds and megabytes < _MAX_MEGABYTES,
            )
        )
    legend = "One seed on one thread. The larger site has ten times the data, nodes and backbone."
    return joined(
        section("Time and memory", list(rows.values()), legend), targets_section(verdicts)
    ), []


def _simulated(factor: int, name: str) -> Run:
    original = next(
        scenario
        for scenario in study.scenarios(Site(preset="uchicago")._description)
        if scenario.name == name
    )
    grown = ("storage.nodes", "compute.nodes", "workload.data", "network.backbone")
    scaled = original._replace(
        values={**original.values, **{key: factor * original.values[key] for key in grown}}
    )
    return timed(lambda: study.simulate([scaled], 1), digest=lambda _: [])


if __name__ == "__main__":
    serve(lambda: _simulated(int(sys.argv[1]), sys.argv[2]))
