"""The headline: whole jobs on each layout, beside the floor, ROOT and uproot."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ..agreement import Comparison, agreement_section
from ..measure import read_bytes
from ..options import Options, Report
from ..remote.origin import serving
from ..tables import Row, joined, section
from ..verdicts import Verdict, targets_section
from ..workspace import BUILT, note
from .challenge import SAMPLES
from .data import CASES, file_of, hard_links
from .layouts import LAYOUTS, Layout
from .runs import Measured, loop_seconds, measure, process_seconds
from .worker import Job

JOBS = ("top", "plots", "skim", "smear")
_EVENTS = 1_000_000
_SMALL_FILES = 1_000
# A contestant runs again until it reaches either this many runs or this many seconds.
_ROUNDS = 3
_ENOUGH_SECONDS = 3
_TIMEOUT_SECONDS = 120
# The values are sums of weights. Another order of operations also moves a few events over a cut.
_TOLERANCE = 1e-4

FLOOR = "Floor"
FIRST = "First run"
FILLING = "Filling a cache"
SECOND = "Second run"
# This run is not reported. It gives the value that the second run must match.
_EDITED = "The edited job without a cache"
_PEERS = {"Compiled RDF": "compiled", "Python RDF": "ROOT", "uproot": "uproot"}

Runs = dict[str, list[Measured]]


class Case(NamedTuple):
    """A job, and the files that it runs on."""

    job: str
    layout: Layout
    num_files: int = 1
    # Whether the files are on a server that is 30 ms away.
    is_remote: bool = False

    def __str__(self) -> str:
        return f"{self.job}, {self.layout}" + ", remote" * self.is_remote


def one_file(options: Options, is_remote: bool = False) -> Report:
    """Runs the four jobs on one large file of each layout."""
    layouts = _layouts(options)
    return _report([Case(job, layout, 1, is_remote) for layout in layouts for job in JOBS], options)


def many_files(options: Options, is_remote: bool = False) -> Report:
    """Runs the Grand Challenge's shape on many small files, at least one for each sample."""
    num_files = max(round(_SMALL_FILES * options.scale), len(SAMPLES))
    cases = [Case("challenge", layout, num_files, is_remote) for layout in _layouts(options)]
    return _report(cases, options)


def _layouts(options: Options) -> list[Layout]:
    return [LAYOUTS[name] for name in options.layouts]


def _report(cases: list[Case], options: Options) -> Report:
    events = round(_EVENTS * options.scale)
    runs = {case: _measure(case, events) for case in cases if case.job in options.queries}
    comparisons = [comparison for case in runs for comparison in _compare(case, runs[case])]
    legend = (
        f"{events:,} events, one thread. The event loop, and the whole process. The floor is for"
        " local files. The second run follows a late edit, of which `skim` and `smear` have none."
    )
    markdown = joined(
        section("Seconds", [_seconds(case, runs[case]) for case in runs], legend),
        section(
            "Ratios",
            [_ratios(case, runs[case]) for case in runs],
            "A peer's event loop over that of Skirret's first run, and over that of its second.",
        ),
        agreement_section(comparisons, "The relative difference of the job's value."),
        targets_section(_verdicts(runs)),
    )
    return markdown, comparisons


def _measure(case: Case, events: int) -> Runs:
    path = file_of(case.layout, max(1, events // case.num_files))
    note(str(case))
    read_bytes(path)
    with tempfile.TemporaryDirectory(dir=BUILT) as folder, serving() as origin:
        paths = hard_links(path, case.num_files, Path(folder, "files"))
        local = Job(case.job, str(CASES), paths, case.layout.name)
        urls = [origin.publish(Path(link)) for link in paths]
        job = local._replace(paths=urls) if case.is_remote else local
        runs = _skirret_runs(job, local._replace(engine="floor"), f"{folder}/cache")
        for title, engine in _PEERS.items():
            if (engine, job.name) != ("uproot", "smear"):
                runs[title] = _peer_runs(job._replace(engine=engine))
    return runs


def _needs_more(runs: Collection[Measured]) -> bool:
    return len(runs) < _ROUNDS and sum(run.process_seconds for run in runs) < _ENOUGH_SECONDS


def _skirret_runs(job: Job, floor: Job, cache: str) -> Runs:
    job = job._replace(code_edit=time.time_ns())
    compiling = measure(job) if job.has_code else None
    cached = job._replace(cache=cache)
    ways = {FLOOR: floor, FIRST: job, FILLING: cached, SECOND: cached._replace(late_edit=1)}
    runs: Runs = {way: [] for way in ways}
    while _needs_more(runs[FIRST]):
        shutil.rmtree(cache, ignore_errors=True)
        for way, variant in ways.items():
            runs[way].append(measure(variant))
    runs[_EDITED] = [measure(job._replace(late_edit=1))]
    if compiling:
        # The first run of a new script also compiles its C++, which is no part of the event loop.
        whole = compiling.process_seconds
        runs[FIRST] = [run._replace(process_seconds=whole) for run in runs[FIRST]]
    return runs


def _peer_runs(job: Job) -> list[Measured]:
    """Repeats a peer's job, and stops at the first run that times out."""
    runs: list[Measured] = []
    try:
        while _needs_more(runs):
            runs.append(measure(job, _TIMEOUT_SECONDS))
    except subprocess.TimeoutExpired:
        pass
    return runs


def _compare(case: Case, runs: Runs) -> list[Comparison]:
    def compare(title: str, reference: str, tolerance: float) -> Comparison:
        expected = runs[reference][0].outcome.value
        difference = max(abs(run.outcome.value / expected - 1) for run in runs[title])
        return Comparison(f"{case}: {title}", reference, difference, tolerance)

    peers = (compare(title, FIRST, _TOLERANCE) for title in _PEERS if runs.get(title))
    return [compare(FILLING, FIRST, 0), compare(SECOND, _EDITED, 0), *peers]


def _seconds(case: Case, runs: Runs) -> Row:
    def cell(repeats: list[Measured]) -> str:
        if not repeats:
            return f"over {_TIMEOUT_SECONDS}"
        return f"{loop_seconds(repeats):.2f}, {process_seconds(repeats):.2f}"

    return {"Job": str(case)} | {
        title: cell(repeats) for title, repeats in runs.items() if title != _EDITED
    }


def _over_floor(runs: Runs) -> float:
    return loop_seconds(runs[FIRST]) / loop_seconds(runs[FLOOR])


def _ratios(case: Case, runs: Runs) -> Row:
    def leads(peer: list[Measured]) -> str:
        ratios = (loop_seconds(peer) / loop_seconds(runs[way]) for way in (FIRST, SECOND))
        return ", ".join(f"{ratio:.1f}x" for ratio in ratios)

    row = {"Job": str(case), "First run / floor": f"{_over_floor(runs):.2f}x"}
    return row | {title: leads(runs[title]) if runs.get(title) else "" for title in _PEERS}


def _verdicts(runs: dict[Case, Runs]) -> list[Verdict]:
    ratios = [
        (_over_floor(case_runs), case.job)
        for case, case_runs in runs.items()
        if case == Case(case.job, Layout())
    ]
    if not ratios:
        return []
    worst, job = max(ratios)
    target = "Whole jobs on LZMA, against the floor: 1.1x"
    return [Verdict(target, f"{min(ratios)[0]:.2f}x to {worst:.2f}x ({job})", worst <= 1.1)]
