"""The same scripts, with their declared C++, on ROOT and on Skirret."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from ..agreement import Comparison, agreement_section, compare
from ..measure import Launch, started, take_turns
from ..samples import EVENTS, FORMATS
from ..tables import Row, joined, section
from ..toolchain import ROOT_PYTHON, root_environment
from ..verdicts import Verdict, targets_section, worst_at_least
from ..workspace import BUILT, note
from .worker import QUERIES

_BUDGET_SECONDS = 2
_START_EVENTS = 200
_START_RUNS = 3
# Libraries round `sin` and `sinh` differently, which can carry an event over a bin's edge.
_TOLERANCE = 10
_DECLARING = """
import statistics, timeit
from skirret import ROOT
code = "int count{0}(const ROOT::RVecF& pt) {{ return Sum(pt > {0}); }} int cut{0} = {0};"
codes = map(code.format, range(5))
declare = lambda: ROOT.gInterpreter.Declare(next(codes))
print(statistics.median(timeit.repeat(declare, number=1, repeat=5)))
"""


class _Starts(NamedTuple):
    """Seconds from a process's start to its first result."""

    root: float
    new_installation: float  # Skirret with nothing compiled.
    new_script: float  # Skirret with only its own C++ compiled.
    cached: float  # Skirret with the script's C++ compiled too.


def run(scale: float) -> tuple[str, list[Comparison]]:
    """Times each script's event loop and start-up, on ROOT and on Skirret."""
    rows = []
    leads = {}
    comparisons = []
    for format_, path in EVENTS.files(scale).items():
        for query in QUERIES:
            note(title := f"{query}, {FORMATS[format_]}")
            timings = take_turns(_launches(query, path), path, _BUDGET_SECONDS)
            root_seconds = timings["ROOT"].median
            skirret_seconds = timings["Skirret"].median
            leads[title] = root_seconds / skirret_seconds
            rows.append(
                {
                    "Query": title,
                    "ROOT": f"{root_seconds:.3f}",
                    "Skirret": f"{skirret_seconds:.3f}",
                    "Ratio": f"{root_seconds / skirret_seconds:.2f}x",
                }
            )
            comparisons += compare(title, timings, _TOLERANCE * max(scale, 1))
    start_rows, start_verdicts = _starts()
    report = joined(
        section("Seconds", rows, "On one thread, after a first run in which both compile."),
        section(
            "Process start to first result",
            start_rows,
            f"Seconds, on {_START_EVENTS} events; the median of {_START_RUNS} processes. A new"
            " installation has yet to precompile our headers.",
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
                    "Code with state, against the same: at least 2x",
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
            on_root, on_skirret = _launches(query, path).values()
            runs = [_start_seconds(on_root, on_skirret, folder) for _ in range(_START_RUNS)]
            seconds[query] = _Starts(*map(statistics.median, zip(*runs, strict=True)))
        declaring = _declaration_seconds(folder)
    titles = ("ROOT", "Skirret, new installation", "Skirret, new script", "Skirret, cached")
    rows = [
        {"Query": query}
        | {title: f"{start:.2f}" for title, start in zip(titles, starts, strict=True)}
        for query, starts in seconds.items()
    ]
    leads = {query: starts.root / starts.new_script for query, starts in seconds.items()}
    _, cold, _, cached = map(max, zip(*seconds.values(), strict=True))
    return rows, [
        Verdict("A new installation's start: under 3 s", f"{cold:.2f} s at worst", cold < 3),
        worst_at_least(3, "A new script's start, against ROOT's: at least 3x", leads),
        Verdict("A cached start: under 0.3 s", f"{cached:.2f} s at worst", cached < 0.3),
        Verdict("A small declaration: under 0.4 s", f"{declaring:.2f} s", declaring < 0.4),
    ]


def _start_seconds(on_root: Launch, on_skirret: Launch, folder: str) -> _Starts:
    """Times a new process to its first result, on ROOT and in each state of Skirret's cache."""
    with (
        tempfile.TemporaryDirectory(dir=folder) as empty,
        tempfile.TemporaryDirectory(dir=folder) as used,
    ):
        _declaration_seconds(used)
        launches = [
            Launch(on_skirret.command, os.environ | {"XDG_CACHE_HOME": cache})
            for cache in (empty, used, used)
        ]
        return _Starts(*map(_first_result, (on_root, *launches)))


def _declaration_seconds(cache: str) -> float:
    """Returns the median time of five small declarations that `cache` has not seen."""
    environment = os.environ | {"XDG_CACHE_HOME": cache}
    return float(subprocess.check_output([sys.executable, "-c", _DECLARING], env=environment))


def _first_result(launch: Launch) -> float:
    start = time.perf_counter()
    with started(launch) as worker:
        worker.run()
        return time.perf_counter() - start
