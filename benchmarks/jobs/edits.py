"""What a job costs on ROOT, and on Skirret without a cache, filling one, and after an edit."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter

import skirret

from ..agreement import Comparison, agreement_section
from ..measure import read_bytes
from ..tables import Row, joined, section
from ..verdicts import Verdict, flat_memory, targets_section, worst_at_least
from ..workspace import BUILT, note
from .data import CASES, file_of, hard_links
from .layouts import Layout
from .runs import Measured, loop_seconds, measure, process_seconds
from .worker import Job

_EVENTS = 2_000_000
_ROUNDS = 3
_WAYS = ROOT, UNCACHED, FILLING, LATE_EDIT, FIRST_EDIT, UNEDITED = (
    "ROOT",
    "No cache",
    "Filling the cache",
    "After a late edit",
    "After an edit to the first cut",
    "Nothing edited",
)
_LEAD_AFTER_LATE_EDIT = {"top": 100, "plots": 60, "skim": 15}
# The values are sums of weights, which ROOT adds up in another order.
_TOLERANCE = 1e-9
_MANY_FILES = 100

Runs = dict[str, list[Measured]]


def run(scale: float) -> tuple[str, list[Comparison]]:
    """Times each job before and after edits, and measures its cache's size and its memory."""
    path = _nanoaod(scale)
    read_bytes(path)
    runs = {}
    sizes = []
    comparisons = []
    with tempfile.TemporaryDirectory(dir=BUILT) as folder:
        jobs = [
            Job(name, str(CASES), [str(path)], cache=f"{folder}/{name}")
            for name in _LEAD_AFTER_LATE_EDIT
        ]
        for job in jobs:
            note(job.name)
            runs[job.name], size = _rounds(job)
            sizes.append(size)
            comparisons += _compare(job, runs[job.name])
        many_files = _many_files(jobs[0], Path(folder), scale)
        memory_rows, memory_verdicts = _memory(jobs, Path(folder))
        opening = _opening(Path(folder))
    events = f"{round(_EVENTS * scale):,} events, a new process, one thread."
    report = joined(
        section("Seconds", _rows(runs), f"{events} The event loop, and the whole process."),
        section("The cache's megabytes, once it is filled", sizes),
        section("Peak megabytes on two threads", memory_rows),
        agreement_section(comparisons, "The relative difference of the job's value."),
        targets_section([*_verdicts(runs), many_files, opening, *memory_verdicts]),
    )
    return report, comparisons


def _nanoaod(scale: float) -> Path:
    return file_of(Layout(), max(1, round(_EVENTS * scale)))


def _edits(job: Job) -> dict[str, Job]:
    return {
        LATE_EDIT: job._replace(late_edit=1),
        FIRST_EDIT: job._replace(first_edit=1),
        UNEDITED: job,
    }


def _rounds(job: Job) -> tuple[Runs, Row]:
    """Runs the job in every way. Each round empties the cache, so that its edits are new."""
    ways = {ROOT: job._replace(engine="ROOT"), UNCACHED: job._replace(cache=""), FILLING: job}
    runs: Runs = {way: [] for way in _WAYS}
    for _ in range(_ROUNDS):
        shutil.rmtree(job.cache, ignore_errors=True)
        for way, variant in (ways | _edits(job)).items():
            runs[way].append(measure(variant))
            if way == FILLING:
                size = _size(job, runs[way][-1])
    return runs, size


def _size(job: Job, filling: Measured) -> Row:
    command = [sys.executable, "-m", "skirret", "cache", "stats", job.cache, "--json"]
    layers = json.loads(subprocess.check_output(command))["layers"]
    sizes = {"Read from the file": filling.outcome.origin_bytes}
    sizes |= {name.title(): layer["bytes"] for name, layer in layers.items()}
    return {"Job": job.name} | {title: f"{size / 1e6:.1f}" for title, size in sizes.items()}


def _compare(job: Job, runs: Runs) -> list[Comparison]:
    """Compares uncached runs with ROOT's, and cached runs with uncached ones, to the bit."""

    def against(reference: str, expected: Measured, way: str, tolerance: float) -> Comparison:
        value = expected.outcome.value
        difference = max(abs(measured.outcome.value / value - 1) for measured in runs[way])
        return Comparison(f"{job.name}: {way}", reference, difference, tolerance)

    fresh = {FILLING: runs[UNCACHED][0]}
    fresh |= {way: measure(edited._replace(cache="")) for way, edited in _edits(job).items()}
    return [
        against(ROOT, runs[ROOT][0], UNCACHED, _TOLERANCE),
        *(against(UNCACHED, expected, way, 0) for way, expected in fresh.items()),
    ]


def _rows(runs: dict[str, Runs]) -> list[Row]:
    return [
        {"Run": way}
        | {
            job: f"{loop_seconds(job_runs[way]):.3f}, {process_seconds(job_runs[way]):.2f}"
            for job, job_runs in runs.items()
        }
        for way in _WAYS
    ]


def _verdicts(runs: dict[str, Runs]) -> list[Verdict]:
    def ratios(upper: str, lower: str) -> dict[str, float]:
        return {
            job: loop_seconds(job_runs[upper]) / loop_seconds(job_runs[lower])
            for job, job_runs in runs.items()
        }

    late = ratios(ROOT, LATE_EDIT)
    filling, where = max((ratio, job) for job, ratio in ratios(FILLING, UNCACHED).items())
    return [
        *(
            Verdict(f"`{job}`, the second run: {goal}x", f"{late[job]:.1f}x", late[job] >= goal)
            for job, goal in _LEAD_AFTER_LATE_EDIT.items()
        ),
        worst_at_least(12, "After an edit to the first cut: 12x", ratios(ROOT, FIRST_EDIT)),
        Verdict("Filling: at most 1.25x", f"{filling:.2f}x at worst ({where})", filling <= 1.25),
    ]


def _many_files(job: Job, folder: Path, scale: float) -> Verdict:
    note(f"{_MANY_FILES} files")
    paths = hard_links(_nanoaod(scale / _MANY_FILES), _MANY_FILES, folder / "many")
    job = job._replace(paths=paths)
    measure(job)
    seconds = process_seconds(measure(job) for _ in range(3 * _ROUNDS))
    target = f"Nothing edited, {_MANY_FILES} files: 0.3 s for the process"
    return Verdict(target, f"{seconds:.3f} s", seconds <= 0.3)


def _memory(jobs: list[Job], folder: Path) -> tuple[list[Row], list[Verdict]]:
    note("Memory")
    paths = hard_links(jobs[0].paths[0], 10, folder / "ten")
    rows = []
    peaks = {}
    for job in jobs:
        for count in (1, 10):
            unedited = job._replace(paths=paths[:count], threads=2, cache=f"{folder}/memory")
            ways = {FILLING: unedited} | _edits(unedited)
            megabytes = {
                way: measure(variant).outcome.peak_megabytes for way, variant in ways.items()
            }
            shutil.rmtree(unedited.cache)
            peaks[job.name, count] = max(megabytes.values())
            cells = {way: f"{peak:.0f}" for way, peak in megabytes.items()}
            rows.append({"Job": job.name, "Files": str(count)} | cells)
    growth = {job.name: peaks[job.name, 10] / peaks[job.name, 1] for job in jobs}
    most = max(peaks.values())
    return rows, [
        Verdict("Memory: under 300 MB", f"{most:.0f} MB at worst", most < 300),
        flat_memory("Memory at ten times the input", growth),
    ]


def _opening(folder: Path) -> Verdict:
    """Measures what each further file of 1,500 branches adds to a run whose result is cached."""
    columns = {f"column{idx}": [float(idx)] * 10 for idx in range(1500)}
    skirret.write(folder / "wide.root", {"Events": columns}, format="ttree")
    paths = hard_links(folder / "wide.root", 1 + _MANY_FILES, folder / "wide")
    skirret.EnableImplicitMT(1)

    def seconds(count: int) -> float:
        start = perf_counter()
        frame = skirret.RDataFrame("Events", paths[:count], cache=folder / "opening")
        frame.Filter("column7 + column700 > 0").Sum("column1400").GetValue()
        return perf_counter() - start

    seconds(len(paths))
    added = median(seconds(len(paths)) - seconds(1) for _ in range(3 * _ROUNDS))
    milliseconds = added / _MANY_FILES * 1e3
    return Verdict("A file of 1,500 branches: 1 ms", f"{milliseconds:.2f} ms", milliseconds < 1)
