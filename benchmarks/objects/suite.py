"""Analyses of stored objects, and a join, against compiled RDataFrame."""

import subprocess
import sys
from pathlib import Path

from ..agreement import Comparison, agreement_section, compare
from ..measure import Launch, started, take_turns
from ..samples import FORMATS, folder_at
from ..tables import Row, joined, section
from ..toolchain import compiled, dictionary, root_environment, with_headers
from ..verdicts import Verdict, targets_section, worst_at_least
from ..workspace import build_once, fingerprint, note

_HERE = Path(__file__).resolve().parent
_BUDGET_SECONDS = 3
_ENTRIES = {"edm4hep": 300_000, "delphes": 2_000_000, "vectors": 1_000_000, "join": 10_000_000}
# Each analysis's name in the workers and its sample, by its title.
_ANALYSES = {
    "EDM4hep, declared functions": ("functions", "edm4hep"),
    "EDM4hep, expressions": ("members", "edm4hep"),
    "Delphes": ("delphes", "delphes"),
}
_VECTORS = {"Flat lists": "flat", "GenVector": "newer", "TLorentzVector": "older"}

# One measurement's Markdown, verdicts and comparisons.
_Section = tuple[str, list[Verdict], list[Comparison]]


def run(scale: float) -> tuple[str, list[Comparison]]:
    """Times the analyses of objects, the stored vectors and the join."""
    sections = [_analyses(scale), _vectors(scale), _join(scale)]
    reports = [report for report, _, _ in sections]
    targets = targets_section(verdict for _, verdicts, _ in sections for verdict in verdicts)
    comparisons = [comparison for _, _, compared in sections for comparison in compared]
    return joined(*reports, agreement_section(comparisons, ""), targets), comparisons


def _analyses(scale: float) -> _Section:
    rows = []
    leads = {}
    comparisons = []
    for name, (query, sample) in _ANALYSES.items():
        for format_, path in _files(sample, scale).items():
            note(title := f"{name}, {FORMATS[format_]}")
            timings = take_turns(_launches(query, path), path, _BUDGET_SECONDS)
            root_seconds, skirret_seconds = (timing.median for timing in timings.values())
            leads[title] = root_seconds / skirret_seconds
            seconds = {who: f"{timing.median:.3f}" for who, timing in timings.items()}
            rows.append({"Query": title} | seconds | {"Ratio": f"{leads[title]:.2f}x"})
            comparisons += compare(title, timings, 0)
    verdict = worst_at_least(3, "Objects, against compiled RDataFrame: at least 3x", leads)
    return section("Seconds", rows, "On one thread."), [verdict], comparisons


def _vectors(scale: float) -> _Section:
    note("Stored vectors")
    (path,) = _files("vectors", scale).values()
    launches = {title: _skirret(query, path) for title, query in _VECTORS.items()}
    timings = take_turns(launches, path, _BUDGET_SECONDS)
    flat, *stored = timings
    speeds = {title: timings[flat].median / timings[title].median for title in stored}
    rows = [{title: f"{timing.median:.3f}" for title, timing in timings.items()}]
    return (
        section("Stored vectors", rows, "Skirret's seconds for a dijet mass, from the same jets."),
        [worst_at_least(1, "Stored vectors: as fast as flat lists", speeds)],
        compare("Stored vectors", timings, 0),
    )


def _join(scale: float) -> _Section:
    note("Join")
    (path,) = _files("join", scale).values()
    launches = _launches("join", path)
    timings = take_turns(launches, path, _BUDGET_SECONDS)
    rows: list[Row] = []
    for who, launch in launches.items():
        with started(launch) as worker:
            worker.run()
            peak = worker.peak_megabytes()
        rows.append({"Who": who, "Seconds": f"{timings[who].median:.2f}", "Peak MB": f"{peak:.0f}"})
    root_seconds, skirret_seconds = (timing.median for timing in timings.values())
    legend = (
        f"A friend of {_entries('join', scale):,} shuffled entries, on one thread, with building"
        " the index. ROOT is at its fastest, with all of the friend's baskets loaded."
    )
    verdict = Verdict(
        "A join: faster than ROOT's",
        f"{root_seconds / skirret_seconds:.2f}x",
        root_seconds > skirret_seconds,
    )
    return section("Join", rows, legend), [verdict], compare("Join", timings, 0)


def _skirret(query: str, path: Path) -> Launch:
    return Launch([sys.executable, "-m", "benchmarks.objects.worker", query, str(path)])


def _launches(query: str, path: Path) -> dict[str, Launch]:
    command = [str(_program("rdataframe")), query, "", "Events", str(path)]
    return {"Compiled RDF": Launch(command, root_environment()), "Skirret": _skirret(query, path)}


def _program(stem: str) -> Path:
    classes = dictionary("objects", _HERE / "classes.hpp", _HERE / "LinkDef.h")
    return compiled(f"objects-{stem}", _HERE / f"{stem}.cpp", classes)


def _entries(sample: str, scale: float) -> int:
    return max(1, round(_ENTRIES[sample] * scale))


def _files(sample: str, scale: float) -> dict[str, Path]:
    """Returns a sample's files by format, and writes any missing. Only EDM4hep fits an RNTuple."""
    formats = FORMATS if sample == "edm4hep" else ["ttree"]
    files = {format_: folder_at(scale) / f"{sample}-{format_}.root" for format_ in formats}
    arguments = [sample, str(_entries(sample, scale)), *(path.name for path in files.values())]

    def write() -> None:
        command = [str(_program("generator")), *arguments]
        subprocess.run(command, cwd=folder_at(scale), env=root_environment(), check=True)

    inputs = fingerprint(with_headers(_HERE / "generator.cpp"), arguments)
    build_once(list(files.values()), inputs, write)
    return files
