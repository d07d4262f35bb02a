"""The same scripts, with their declared C++, on ROOT and on Skirret."""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from ..agreement import Comparison, agreement_section, compare
from ..measure import Launch, started, take_turns
from ..samples import EVENTS, FORMATS
from ..tables import Row, joined, section
from ..toolchain import ROOT_PYTHON, root_environment
from ..verdicts import Verdict, targets_section, worst_at_least
from ..workspace import BUILT, note
from .worker import QUERIES

_BUDGET_SECONDS, _START_EVENTS, _START_RUNS = 2, 200, 3
# Libraries round `sin` and `sinh` differently, which can carry an event over a bin's edge.
_TOLERANCE = 10


def run(scale: float) -> tuple[str, list[Comparison]]:
    rows, leads, comparisons = [], {}, []
    for form, path in EVENTS.files(scale).items():
        for query in QUERIES:
            note(title := f"{query}, {FORMATS[form]}")
            timings = take_turns(_launches(query, path), path, _BUDGET_SECONDS)
            theirs, ours = timings["ROOT"].median, timings["Skirret"].median
            leads[title] = theirs / ours
            rows.append(
                {
                    "Query": title,
                    "ROOT": f"{theirs:.3f}",
                    "Skirret": f"{ours:.3f}",
                    "Ratio": f"{theirs / ours:.2f}x",
                }
            )
            comparisons += compare(title, timings, _TOLERANCE * max(scale, 1))
    start_rows, start_verdicts = _starts()
    report = joined(
        section("Seconds", rows, "On one thread, after a first run in which both compile."),
        section(
            "Process start to first result",
            start_rows,
            f"Seconds, on {_START_EVENTS} events; the median of {_START_RUNS} processes.",
        ),
        agreement_section(comparisons, ""),
        targets_section(
            [
                worst_at_least(
                    2,
                    "ADL, against the same script on ROOT: at least 2x",
                    {title: lead for title, lead in leads.items() if "ADL" in title},
                ),
                worst_at_least(
                    2,
                    "A shared generator, against the same: at least 2x",
                    {title: lead for title, lead in leads.items() if "ADL" not in title},
                ),
                *start_verdicts,
            ]
        ),
    )
    return report, comparisons


def _launches(query: str, path: Path) -> dict[str, Launch]:
    command = ["-m", "benchmarks.declared.worker"]
    return {
        "ROOT": Launch([str(ROOT_PYTHON), *command, "ROOT", query, str(path)], root_environment()),
        "Skirret": Launch([sys.executable, *command, "skirret.ROOT", query, str(path)]),
    }


def _starts() -> tuple[list[Row], list[Verdict]]:
    seconds = {}
    with tempfile.TemporaryDirectory(dir=BUILT) as folder:
        EVENTS.write(_START_EVENTS, [path := Path(folder) / "few.root"])
        for query in QUERIES:
            theirs, ours = _launches(query, path).values()
            runs = []
            for _ in range(_START_RUNS):
                with tempfile.TemporaryDirectory(dir=folder) as cache:
                    fresh = Launch(ours.command, os.environ | {"XDG_CACHE_HOME": cache})
                    runs.append([_first_result(launch) for launch in (theirs, fresh, fresh)])
            seconds[query] = [statistics.median(each) for each in zip(*runs, strict=True)]
    titles = ("ROOT", "Skirret, compiling", "Skirret, cached")
    rows = [
        {"Query": query} | {title: f"{each:.2f}" for title, each in zip(titles, own, strict=True)}
        for query, own in seconds.items()
    ]
    _, cold, cached = map(max, zip(*seconds.values(), strict=True))
    return rows, [
        Verdict("A start that compiles: under 3 s", f"{cold:.2f} s at worst", cold < 3),
        Verdict("A cached start: under 0.3 s", f"{cached:.2f} s at worst", cached < 0.3),
    ]


def _first_result(launch: Launch) -> float:
    start = time.perf_counter()
    with started(launch) as worker:
        worker.run()
        return time.perf_counter() - start
