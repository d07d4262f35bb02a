"""Everything that one run of the benchmark measures."""

from dataclasses import dataclass
from typing import NamedTuple

from .contestants import PYTHON_RDF, SKIRRET, SKIRRET_TWO_THREADS, Contestant
from .measure import Timing, peak_megabytes, time_query, time_startup
from .queries import STARTUP, Case
from .workspace import note

Timings = dict[Contestant, Timing]


class PeakMemory(NamedTuple):
    """Megabytes, for the file and for a chain of ten times the file."""

    once: float
    tenfold: float


@dataclass(frozen=True)
class Results:
    timings: dict[Case, Timings]
    startup: Timings
    memory: dict[Case, PeakMemory]

    def speedups(self, of: Contestant, over: Contestant) -> dict[Case, float]:
        """How many times faster one contestant is than another, wherever both ran."""
        return {
            case: timings[over].median / timings[of].median
            for case, timings in self.timings.items()
            if of in timings and over in timings
        }


def collect(cases: list[Case], contestants: list[Contestant]) -> Results:
    timings = {case: _time_all(contestants, case) for case in cases}

    note("Measuring start-up and memory")
    starters = [contestant for contestant in (SKIRRET, PYTHON_RDF) if contestant in contestants]
    startup: Timings = {contestant: time_startup(contestant, STARTUP) for contestant in starters}
    memory = {case: _peak_memory(case) for case in cases if SKIRRET_TWO_THREADS in contestants}
    return Results(timings, startup, memory)


def _time_all(contestants: list[Contestant], case: Case) -> Timings:
    timings = time_query(contestants, case)
    for contestant, timing in timings.items():
        note(f"{case!s:<16} {contestant.title:<19} {timing.median:7.3f} s")
    return timings


def _peak_memory(case: Case) -> PeakMemory:
    return PeakMemory(*(peak_megabytes(SKIRRET_TWO_THREADS, case, copies) for copies in (1, 10)))
