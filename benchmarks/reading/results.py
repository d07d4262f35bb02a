"""Everything that one run of the reading suite measures."""

from dataclasses import dataclass

from ..agreement import Comparison, compare
from ..cases import Case
from ..measure import Timing, started, take_turns
from ..protocol import Run
from ..workspace import note
from .queries import MEMORY
from .readers import SKIRRET, Reader, readers_of

BUDGET_SECONDS = 1
FEW_FILES = 500
MANY_FILES = 5_000

Timings = dict[Reader, Timing]


@dataclass(frozen=True)
class Memory:
    """The runs and memory of one process that reads a small file thousands of times."""

    timing: Timing
    megabytes: dict[int, float]  # Resident, by the number of files read so far.


@dataclass(frozen=True)
class Results:
    """The suite's measurements, on data of `scale` times the full size."""

    scale: float
    timings: dict[Case, Timings]
    memory: dict[Case, Memory]

    def comparisons(self) -> list[Comparison]:
        comparisons = []
        for case, timings in self.timings.items():
            answering = {who.title: timing for who, timing in timings.items() if who.decodes}
            if case in self.memory:
                answering[f"{SKIRRET.title}, {MANY_FILES:,} times"] = self.memory[case].timing
            comparisons += compare(str(case), answering, case.query.tolerance * max(self.scale, 1))
        return comparisons


def collect(cases: list[Case], scale: float) -> Results:
    """Times each case's readers, and measures Skirret's memory on the small file."""
    timings = {case: _time_all(case) for case in cases}
    memory = {case: _memory(case) for case in cases if case.query == MEMORY}
    return Results(scale, timings, memory)


def _time_all(case: Case) -> Timings:
    launches = {reader: reader.launch(case) for reader in readers_of(case.query)}
    timings = take_turns(launches, case.path, BUDGET_SECONDS)
    for reader, timing in timings.items():
        note(f"{case!s:<32} {reader.title:<22} {timing.median * 1e3:8.1f} ms")
    return timings


def _memory(case: Case) -> Memory:
    note(f"{case!s:<32} {MANY_FILES:,} times, for memory")
    runs: list[Run] = []
    megabytes = {}
    with started(SKIRRET.launch(case)) as worker:
        for files in (FEW_FILES, MANY_FILES):
            runs += [worker.run() for _ in range(files - len(runs))]
            megabytes[files] = worker.resident_megabytes()
    return Memory(Timing(runs), megabytes)
