"""The reading suite's results as Markdown."""

from ..agreement import agreement_section
from ..cases import speedups
from ..measure import Timing
from ..samples import FORMATS, data_section
from ..tables import Row, joined, section
from ..verdicts import targets_section
from .queries import BULK, SUM
from .readers import FLOOR, SKIRRET, UPROOT
from .results import BUDGET_SECONDS, Results
from .targets import verdicts


def markdown(results: Results) -> str:
    """Formats the suite's tables: data, times, memory, agreement and targets."""
    used = [(case.query.sample, case.format) for case in results.timings]
    return joined(
        "One thread, from opening the file; the median of the runs that fill "
        f"{BUDGET_SECONDS} s, after a first one.",
        data_section(used, results.scale),
        section("Floats", _floats(results)),
        section(
            "Columns as Awkward arrays",
            _arrays(results),
            "Milliseconds. The floor opens the file, and reads and decompresses the pages.",
        ),
        section(
            "Skirret's resident memory",
            _memory(results),
            "One process opens the small file again and again, and reads from it each time.",
        ),
        agreement_section(
            results.comparisons(),
            "The floats' sums, and checksums of the arrays; the worst of any run.",
        ),
        targets_section(verdicts(results)),
    )


def _milliseconds(timing: Timing) -> str:
    return f"{timing.median * 1e3:,.1f}"


def _floats(results: Results) -> list[Row]:
    return [
        {"Query": str(case), "Reader": reader.title, "Milliseconds": _milliseconds(timing)}
        for case, timings in results.timings.items()
        for reader, timing in timings.items()
        if case.query in (BULK, SUM)
    ]


def _arrays(results: Results) -> list[Row]:
    over_floor = speedups(results.timings, of=FLOOR, over=SKIRRET)
    return [
        {
            "Columns": str(case),
            **{who.title: _milliseconds(timing) for who, timing in results.timings[case].items()},
            "uproot / Skirret": f"{speedup:.2f}x",
            "Skirret / floor": f"{over_floor[case]:.2f}x",
        }
        for case, speedup in speedups(results.timings, of=SKIRRET, over=UPROOT).items()
    ]


def _memory(results: Results) -> list[Row]:
    return [
        {
            "Format": FORMATS[case.format],
            **{f"MB after {files:,} files": f"{mb:.1f}" for files, mb in memory.megabytes.items()},
        }
        for case, memory in results.memory.items()
    ]
