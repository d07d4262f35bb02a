"""The analysis suite's results as Markdown."""

from ..agreement import agreement_section
from ..samples import data_section
from ..tables import Row, joined, section
from ..verdicts import targets_section
from .contestants import FLOOR, PEERS, PYTHON_RDF, SKIRRET, SKIRRET_TWO_THREADS
from .results import BUDGET_SECONDS, STARTUP_RUNS, Results, Timings
from .targets import verdicts


def markdown(results: Results) -> str:
    """Formats the suite's tables: data, times, ratios, memory, agreement and targets."""
    cases = results.timings.items()
    return joined(
        data_section([(case.query.sample, case.format) for case, _ in cases], results.scale),
        section(
            "Seconds",
            [{"Query": str(case), **_seconds(timings)} for case, timings in cases],
            f"One thread unless stated; the median of the runs that fill {BUDGET_SECONDS} s, after "
            'a first one. ROOT compiles an expression once per process, so "with JIT" gives that.',
        ),
        section(
            "Ratios",
            [
                {"Query": str(case), **ratios(timings)}
                for case, timings in cases
                if SKIRRET in timings
            ],
            "Under a peer's name stands its time over Skirret's, both on one thread.",
        ),
        section(
            "Process start to first result",
            _startup(results),
            f"The dimuon spectrum of the demo's sample; the median of {STARTUP_RUNS} processes.",
        ),
        section("Ten times the input", _growth(results), "Skirret on two threads."),
        agreement_section(
            results.comparisons(),
            "Absolute differences, summed over a histogram's bins and flows; the worst of any run.",
        ),
        targets_section(verdicts(results)),
    )


def _seconds(timings: Timings) -> Row:
    row = {contestant.title: f"{timing.median:.3f}" for contestant, timing in timings.items()}
    if PYTHON_RDF in timings:
        row[f"{PYTHON_RDF.title} with JIT"] = f"{timings[PYTHON_RDF].first:.3f}"
    return row


def ratios(timings: Timings) -> Row:
    """Formats one case's row of ratios between Skirret's time and the other contestants'."""
    skirret_seconds = timings[SKIRRET].median
    by_heading = {}
    if FLOOR in timings:
        by_heading["Skirret / floor"] = skirret_seconds / timings[FLOOR].median
    if SKIRRET_TWO_THREADS in timings:
        by_heading["1 / 2 threads"] = skirret_seconds / timings[SKIRRET_TWO_THREADS].median
    by_heading |= {
        peer.title: timings[peer].median / skirret_seconds for peer in PEERS if peer in timings
    }
    if PYTHON_RDF in timings:
        by_heading[f"{PYTHON_RDF.title} with JIT"] = timings[PYTHON_RDF].first / skirret_seconds
    return {heading: f"{ratio:.2f}x" for heading, ratio in by_heading.items()}


def _startup(results: Results) -> list[Row]:
    return [
        {"Contestant": contestant.title, "Seconds": f"{timing.median:.3f}"}
        for contestant, timing in results.startup.items()
    ]


def _growth(results: Results) -> list[Row]:
    return [
        {
            "Query": str(case),
            "Peak MB": f"{once.peak_megabytes:.1f}",
            "Peak MB, tenfold": f"{tenfold.peak_megabytes:.1f}",
            "Time, tenfold": f"{tenfold.seconds / once.seconds:.1f}x",
        }
        for case, (once, tenfold) in results.growth.items()
    ]
