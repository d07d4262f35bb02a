"""The results as Markdown."""

import re

from . import machine
from .agreement import Comparison
from .contestants import FLOOR, PEERS, PYTHON_RDF, SKIRRET, SKIRRET_TWO_THREADS
from .measure import BUDGET_SECONDS, STARTUP_RUNS
from .results import Results, Timings
from .samples import FORMATS
from .targets import verdicts

Row = dict[str, str]  # Cells by their column's heading.


def markdown(results: Results, comparisons: list[Comparison], scale: float) -> str:
    cases = results.timings.items()
    sections = [
        f"Machine: {machine.hardware()}.\n\nSoftware: {machine.software()}.",
        _section("Data", _data(results, scale)),
        _section(
            "Seconds",
            [{"Query": str(case), **_seconds(timings)} for case, timings in cases],
            f"One thread unless stated; the median of the runs that fill {BUDGET_SECONDS} s, after "
            'a first one. ROOT compiles an expression once per process, so "with JIT" gives that.',
        ),
        _section(
            "Ratios",
            [
                {"Query": str(case), **_ratios(timings)}
                for case, timings in cases
                if SKIRRET in timings
            ],
            "Under a peer's name stands its time over Skirret's, both on one thread.",
        ),
        _section(
            "Process start to first result",
            _startup(results),
            f"The dimuon spectrum of the demo's sample; the median of {STARTUP_RUNS} processes.",
        ),
        _section("Skirret's peak memory on two threads", _memory(results)),
        _section(
            "Agreement",
            _agreement(comparisons),
            "Absolute differences, summed over a histogram's bins and flows; the worst of any run.",
        ),
        _section("Targets", _targets(results)),
    ]
    return "\n\n".join(section for section in sections if section)


def _data(results: Results, scale: float) -> list[Row]:
    files = {case.path: case for case in results.timings}
    return [
        {
            "Sample": f"{case.query.sample.name}, {FORMATS[case.format]}",
            "Entries": f"{case.query.sample.entries_at(scale):,}",
            "MB": f"{path.stat().st_size / 1e6:.0f}",
        }
        for path, case in files.items()
    ]


def _seconds(timings: Timings) -> Row:
    row = {contestant.title: f"{timing.median:.3f}" for contestant, timing in timings.items()}
    if PYTHON_RDF in timings:
        row[f"{PYTHON_RDF.title} with JIT"] = f"{timings[PYTHON_RDF].first:.3f}"
    return row


def _ratios(timings: Timings) -> Row:
    ours = timings[SKIRRET].median
    ratios = {}
    if FLOOR in timings:
        ratios["Skirret / floor"] = ours / timings[FLOOR].median
    if SKIRRET_TWO_THREADS in timings:
        ratios["1 / 2 threads"] = ours / timings[SKIRRET_TWO_THREADS].median
    ratios |= {peer.title: timings[peer].median / ours for peer in PEERS if peer in timings}
    if PYTHON_RDF in timings:
        ratios[f"{PYTHON_RDF.title} with JIT"] = timings[PYTHON_RDF].first / ours
    return {heading: f"{ratio:.2f}x" for heading, ratio in ratios.items()}


def _startup(results: Results) -> list[Row]:
    return [
        {"Contestant": contestant.title, "Seconds": f"{timing.median:.3f}"}
        for contestant, timing in results.startup.items()
    ]


def _memory(results: Results) -> list[Row]:
    return [
        {"Query": str(case), "MB": f"{once:.1f}", "MB on ten times the input": f"{tenfold:.1f}"}
        for case, (once, tenfold) in results.memory.items()
    ]


def _agreement(comparisons: list[Comparison]) -> list[Row]:
    """A row for each contestant that differs, or one that says that none does."""
    rows = [
        {
            "Answer": f"{comparison.case}: {comparison.contestant.title}",
            "Against": comparison.reference.title,
            "Difference": f"{comparison.difference:g}",
            "Allowed": f"{comparison.tolerance:g}",
            "Verdict": "agrees" if comparison.agrees else "**DISAGREES**",
        }
        for comparison in comparisons
        if comparison.difference != 0
    ]
    if len(rows) < len(comparisons):
        rows.append({"Answer": "All others" if rows else "All", "Verdict": "identical"})
    return rows


def _targets(results: Results) -> list[Row]:
    words = {True: "met", False: "**missed**", None: "not measured"}
    return [
        {"Target": verdict.target, "Measured": verdict.measured, "Verdict": words[verdict.met]}
        for verdict in verdicts(results)
    ]


def _section(title: str, rows: list[Row], legend: str = "") -> str:
    """A titled table, or nothing if there are no rows."""
    if not rows:
        return ""
    return "\n\n".join(part for part in (f"### {title}", legend, _table(rows)) if part)


def _table(rows: list[Row]) -> str:
    """Padded, so that it reads as well in a terminal as on a page."""
    columns = [_column(heading, [row.get(heading, "") for row in rows]) for heading in rows[0]]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns, strict=True))


def _column(heading: str, cells: list[str]) -> list[str]:
    width = max(3, *map(len, [heading, *cells]))
    if all(re.fullmatch(r"[\d,.]+x?", cell) for cell in cells if cell):
        return [heading.rjust(width), ":".rjust(width, "-"), *(cell.rjust(width) for cell in cells)]
    return [heading.ljust(width), "-" * width, *(cell.ljust(width) for cell in cells)]
