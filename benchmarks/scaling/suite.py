"""Thousands of histograms, of Defines and of files, beside ROOT."""

import shutil
import sys
import tempfile
from pathlib import Path

from ..agreement import Comparison, agreement_section, compare
from ..measure import Launch, started, take_turns
from ..samples import EVENTS, FORMATS
from ..tables import Row, joined, section
from ..toolchain import ROOT_PYTHON, root_environment
from ..verdicts import Verdict, flat_memory, targets_section, worst_at_least
from ..workspace import BUILT, note
from . import worker

# ROOT takes milliseconds for each event, so only the memory is measured on many.
_FEW = 200
_MORE = 10_000
_MANY = 200_000
_NUM_FILES = 2000
_NUM_HISTOGRAMS = worker.NUM_REGIONS * worker.NUM_RANGES * len(worker.OBSERVABLES)
_NUM_VARIED = _NUM_HISTOGRAMS * (1 + 4 * worker.NUM_SOURCES)
# Each bin has two doubles.
_HISTOGRAM_MEGABYTES = _NUM_VARIED * (worker.NUM_BINS + 2) * 16 / 1e6

# One measurement's rows, verdicts and comparisons.
_Section = tuple[list[Row], list[Verdict], list[Comparison]]


def run(scale: float) -> tuple[str, list[Comparison]]:
    """Times large graphs of systematics, long chains of Defines, and chains of many files."""
    BUILT.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=BUILT) as name:
        folder = Path(name)
        few = {format_: folder / f"few-{format_}.root" for format_ in FORMATS}
        EVENTS.write(_FEW, list(few.values()))
        paths = [few["ttree"], folder / "more.root", folder / "many.root"]
        for entries, path in zip((_MORE, _MANY), paths[1:], strict=True):
            EVENTS.write(max(round(entries * scale), 2 * _FEW), [path])
        sections = [_systematics(*paths), _defines(), _chains(few, folder)]
    comparisons = [comparison for *_, compared in sections for comparison in compared]
    report = joined(
        section(
            "Seconds",
            [row for rows, *_ in sections for row in rows],
            "On one thread. ROOT compiles most in a process's first run.",
        ),
        agreement_section(comparisons, ""),
        targets_section(verdict for _, verdicts, _ in sections for verdict in verdicts),
    )
    return report, comparisons


def _launches(*job: object) -> dict[str, Launch]:
    command = ["-m", "benchmarks.scaling.worker"]
    return {
        "ROOT": Launch([str(ROOT_PYTHON), *command, "ROOT", *map(str, job)], root_environment()),
        "Skirret": Launch([sys.executable, *command, "skirret.ROOT", *map(str, job)]),
    }


def _race(title: str, path: Path, *job: object) -> tuple[Row, dict[str, float], list[Comparison]]:
    note(title)
    timings = take_turns(_launches(*job), path, 2)
    seconds = dict[str, float]()
    row = {"Job": title}
    for who, timing in timings.items():
        seconds |= {who: timing.median, f"{who}, first run": timing.first}
    return (
        row | {who: f"{elapsed:.3f}" for who, elapsed in seconds.items()},
        seconds,
        compare(title, timings, 0),
    )


def _peak_megabytes(*job: object) -> float:
    with started(_launches(*job)["Skirret"]) as process:
        process.run()
        return process.peak_megabytes()


def _systematics(few: Path, more: Path, many: Path) -> _Section:
    races = [
        _race(f"Booking {_NUM_HISTOGRAMS:,} histograms with 20 variations", few, "booking", few),
        _race(f"Filling them with {_FEW} events", few, "filling", few),
        _race(f"Filling them with {_MORE:,} events", more, "filling", more),
    ]
    booking, on_few, on_more = (seconds for _, seconds, _ in races)
    # The difference leaves out ROOT's compiling, and what either does once for each histogram.
    filling = {who: on_more[who] - on_few[who] for who in ("ROOT", "Skirret")}
    peak = _peak_megabytes("filling", many)
    allowed = _HISTOGRAM_MEGABYTES + 300
    verdicts = [
        Verdict("Booking: under a second", f"{booking['Skirret']:.2f} s", booking["Skirret"] < 1),
        worst_at_least(
            5,
            "Filling, against Python RDF: at least 5x",
            {
                "whole run": on_more["ROOT"] / on_more["Skirret"],
                "events alone": filling["ROOT"] / filling["Skirret"],
            },
        ),
        Verdict(f"Memory: at most {allowed:.0f} MB", f"{peak:.0f} MB", peak <= allowed),
    ]
    return (
        [row for row, *_ in races],
        verdicts,
        [comparison for *_, compared in races for comparison in compared],
    )


def _defines() -> _Section:
    launches = {count: _launches("defines", count)["Skirret"] for count in (1000, 10_000)}
    seconds = {
        count: timing.median for count, timing in take_turns(launches, Path(__file__), 1).items()
    }
    rows = [
        {"Job": f"A chain of {count:,} Defines", "Skirret": f"{elapsed:.3f}"}
        for count, elapsed in seconds.items()
    ]
    growth = seconds[10_000] / seconds[1000]
    return (
        rows,
        [Verdict("Ten times the Defines: at most 20x the time", f"{growth:.1f}x", growth <= 20)],
        [],
    )


def _chains(few: dict[str, Path], folder: Path) -> _Section:
    rows = []
    leads = {}
    firsts = {}
    growths = {}
    comparisons = []
    for format_, title in FORMATS.items():
        (subfolder := folder / format_).mkdir()
        for idx in range(_NUM_FILES):
            shutil.copyfile(few[format_], subfolder / f"{idx}.root")
        job = f"{_NUM_FILES:,} {title} files of {_FEW} events"
        row, seconds, compared = _race(job, few[format_], "chain", subfolder, _NUM_FILES)
        rows.append(row)
        comparisons += compared
        leads[title] = seconds["ROOT"] / seconds["Skirret"]
        firsts[title] = seconds["ROOT, first run"] / seconds["Skirret, first run"]
        more, fewer = (
            _peak_megabytes("chain", subfolder, count) for count in (_NUM_FILES, _NUM_FILES // 10)
        )
        growths[title] = more / fewer
    verdicts = [
        worst_at_least(10, "Small files, first run, against Python RDF: at least 10x", firsts),
        worst_at_least(10, "Small files, later runs, against Python RDF: at least 10x", leads),
        flat_memory("Memory for ten times the files", growths),
    ]
    return rows, verdicts, comparisons
