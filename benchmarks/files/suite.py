"""Reading every histogram of a file, and merging files of histograms and of trees."""

import shutil
import subprocess
import sys
from pathlib import Path

from ..agreement import Comparison, agreement_section, compare
from ..measure import Launch, take_turns
from ..samples import Sample, folder_at
from ..tables import joined, section
from ..toolchain import ROOT_PYTHON, root_environment
from ..verdicts import Verdict, targets_section, worst_at_least
from ..workspace import PEERS, REPOSITORY, build_once, fingerprint, note

_BUDGET_SECONDS = 3
_NUM_INPUTS = 100
_WORKER = ["-m", "benchmarks.files.worker"]
_EVENTS = Sample("merged-events", "Events", 20_000, preset="events")
# `hadd` adds a `TH1F`'s bins as floats, and each of 100 bins may round 100 times.
_TOLERANCE = 10.0


def run(scale: float) -> tuple[str, list[Comparison]]:
    """Times reading against PyROOT, and merging against `hadd`."""
    few, many, per_input = (max(round(count * scale), 1) for count in (500, 5000, 1000))
    output = folder_at(scale) / "merged.root"
    histograms = _histogram_files(scale, per_input, _NUM_INPUTS)
    trees = _tree_files(scale)
    jobs = {
        f"Read {few:,} histograms": _readers(*_histogram_files(scale, few, 1)),
        f"Read {many:,} histograms": _readers(*_histogram_files(scale, many, 1)),
        f"Merge {_NUM_INPUTS} files of {per_input:,} histograms": _mergers(output, histograms),
        f"Merge {_NUM_INPUTS} trees": _mergers(output, trees),
        f"Merge {_NUM_INPUTS} trees, `-fk`": _mergers(output, trees, "-fk"),
    }
    rows = []
    leads = {}
    seconds = []
    comparisons = []
    for title, launches in jobs.items():
        note(title)
        timings = take_turns(launches, trees[0], _BUDGET_SECONDS)
        root_seconds, skirret_seconds = (timing.median for timing in timings.values())
        leads[title] = root_seconds / skirret_seconds
        seconds.append(skirret_seconds)
        cells = {
            "ROOT": f"{root_seconds:.3f}",
            "Skirret": f"{skirret_seconds:.3f}",
            "Ratio": f"{root_seconds / skirret_seconds:.2f}x",
        }
        rows.append({"Job": title} | cells)
        comparisons += compare(title, timings, _TOLERANCE if "files" in title else 1e-6)
    output.unlink()
    growth = seconds[1] / many / (seconds[0] / few)
    reads = {title: lead for title, lead in leads.items() if title.startswith("Read")}
    merges = {title: lead for title, lead in leads.items() if title.startswith("Merge")}
    verdicts = [
        worst_at_least(1, "Reading histograms: no slower than PyROOT", reads),
        Verdict("Reading ten times as many: under 1.2x for each", f"{growth:.2f}x", growth < 1.2),
        worst_at_least(2, "Merging: at least 2x `hadd`", merges),
    ]
    legend = (
        "Reading is a `Get` and an `Integral` for each key. A merge is the whole process, "
        f"on one thread. Each tree has {_EVENTS.entries_at(scale):,} events."
    )
    report = joined(
        section("Seconds", rows, legend),
        agreement_section(comparisons, ""),
        targets_section(verdicts),
    )
    return report, comparisons


def _histogram_files(scale: float, count: int, num_files: int) -> list[Path]:
    paths = [folder_at(scale) / f"histograms-{count}" / f"{idx}.root" for idx in range(num_files)]
    command = [str(ROOT_PYTHON), *_WORKER, "write", str(count), *map(str, paths)]
    build_once(
        paths,
        fingerprint([Path(__file__).with_name("worker.py")]),
        lambda: subprocess.run(command, cwd=REPOSITORY, env=root_environment(), check=True),
    )
    return paths


def _tree_files(scale: float) -> list[Path]:
    original = _EVENTS.files(scale)["ttree"]
    paths = [folder_at(scale) / "merged-events" / f"{idx}.root" for idx in range(_NUM_INPUTS)]
    build_once(paths, fingerprint([original]), lambda: [shutil.copy(original, p) for p in paths])
    return paths


def _readers(path: Path) -> dict[str, Launch]:
    return {
        "ROOT": Launch([str(ROOT_PYTHON), *_WORKER, "read", "ROOT", str(path)], root_environment()),
        "Skirret": Launch([sys.executable, *_WORKER, "read", "skirret.ROOT", str(path)]),
    }


def _mergers(output: Path, inputs: list[Path], *flags: str) -> dict[str, Launch]:
    worker = [sys.executable, *_WORKER, "merge", str(output)]
    arguments = [*flags, str(output), *map(str, inputs)]
    skirret = [str(Path(sys.executable).with_name("skirret")), "merge", "-j", "1"]
    return {
        "ROOT": Launch([*worker, str(PEERS / "bin" / "hadd"), *arguments], root_environment()),
        "Skirret": Launch([*worker, *skirret, *arguments]),
    }
