"""Everything that one run of the analysis suite measures."""

from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from ..agreement import Comparison, compare
from ..cases import Case
from ..measure import Timing, started, take_turns, time_startup
from ..workspace import note
from .contestants import FLOOR, PEERS, PYTHON_RDF, SKIRRET, SKIRRET_TWO_THREADS, Contestant
from .queries import STARTUP

BUDGET_SECONDS = 2
STARTUP_RUNS = 3

Timings = dict[Contestant, Timing]


class Cost(NamedTuple):
    """The memory and time that Skirret takes for a query on two threads."""

    peak_megabytes: float
    seconds: float


class Growth(NamedTuple):
    """A query's cost on one file, and on a chain of ten copies of it."""

    once: Cost
    tenfold: Cost


@dataclass(frozen=True)
class Results:
    """The suite's measurements, on data of `scale` times the full size."""

    scale: float
    timings: dict[Case, Timings]
    startup: Timings
    growth: dict[Case, Growth]

    def comparisons(self) -> list[Comparison]:
        return compare_answers({**self.timings, STARTUP: self.startup}, self.scale)


def compare_answers(timings_by_case: dict[Case, Timings], scale: float) -> list[Comparison]:
    """Compares each case's answers, with a peer as the reference if one ran."""
    comparisons = []
    for case, timings in timings_by_case.items():
        peers_first = sorted(timings, key=lambda who: who not in PEERS)
        answering = {who.title: timings[who] for who in peers_first if who != FLOOR}
        comparisons += compare(str(case), answering, case.query.tolerance * max(scale, 1))
    return comparisons


def collect(cases: list[Case], contestants: list[Contestant], scale: float) -> Results:
    """Times each contestant on each case, then measures start-up and growth with the input."""
    timings = {case: time_all(contestants, case) for case in cases}

    note("Measuring start-up, and ten times the input")
    starters = [contestant for contestant in (SKIRRET, PYTHON_RDF) if contestant in contestants]
    startup: Timings = {who: time_startup(who.launch(STARTUP), STARTUP_RUNS) for who in starters}
    growth = {
        case: Growth(_cost(case, copies=1), _cost(case, copies=10))
        for case in cases
        if SKIRRET_TWO_THREADS in contestants
    }
    return Results(scale, timings, startup, growth)


def time_all(contestants: list[Contestant], case: Case) -> Timings:
    """Times the contestants on one case, and reports each median as progress."""
    timings = take_turns({who: who.launch(case) for who in contestants}, case.path, BUDGET_SECONDS)
    for contestant, timing in timings.items():
        note(f"{case!s:<16} {contestant.title:<19} {timing.median:7.3f} s")
    return timings


def _cost(case: Case, copies: int) -> Cost:
    with started(SKIRRET_TWO_THREADS.launch(case, copies)) as worker:
        worker.run()
        peak = worker.peak_megabytes()
        return Cost(peak, median(worker.run().seconds for _ in range(3 if copies == 1 else 1)))
