"""Each way to get at a file on a storage server, over a slow link and over a long one."""

import sys
import tempfile
from contextlib import ExitStack
from itertools import product
from typing import Any, NamedTuple

from ..agreement import Comparison, agreement_section, compare
from ..analyses.queries import QUERIES
from ..cases import Case, Query, make_cases
from ..link import Link
from ..measure import Launch, take_turns
from ..samples import EVENTS, FORMATS, LHCB
from ..servers import start
from ..tables import Row, joined, section
from ..verdicts import Verdict, targets_section, worst_at_least
from ..workspace import BUILT, note
from . import crowd, prediction
from .worker import RANGES, SELECTION, WAYS, WHOLE

_BUDGET_SECONDS = 3
_TOO_LONG_SECONDS = 8
_SLOW = Link(12.5e6, 0)
_LONG = Link(125e6, 0.03)
_SELECTIONS = [QUERIES["lhcb"], Query("four_leptons", "Four leptons", EVENTS, ())]
# Where pushing down has the least to gain: few bytes, much computing, or nearly every row kept.
_UNPROMISING = [QUERIES["adl1"], QUERIES["adl6"], Query("rows", "Most rows", EVENTS, ())]


class Measured(NamedTuple):
    """One case's time and traffic, for each way to access the file."""

    title: str
    seconds: dict[str, float]
    megabytes: dict[str, float]


def run(scale: float) -> tuple[str, list[Comparison]]:
    """Times each way over both links, then tests many clients and the planner's predictions."""
    selections, others = (
        make_cases(queries, FORMATS, scale) for queries in (_SELECTIONS, _UNPROMISING)
    )
    comparisons: list[Comparison] = []
    with start.storage(selections[0].path.parent) as storage:
        slow, long = (
            [_measure(case, link, WAYS, storage, comparisons) for case in selections]
            for link in (_SLOW, _LONG)
        )
        hard = [_measure(case, _LONG, (RANGES, WHOLE), storage, comparisons) for case in others]
        note("A crowd")
        of_crowd = crowd.verdict(storage, LHCB.files(scale)["rntuple"])
    predicted, of_planner = _predictions(selections, {_SLOW: slow, _LONG: long})
    report = joined(
        section(f"Seconds at {_SLOW}", [_row(result.title, result.seconds) for result in slow]),
        section(f"Seconds at {_LONG}", [_row(result.title, result.seconds) for result in long]),
        section("Megabytes on the wire", [_row(result.title, result.megabytes) for result in long]),
        section(
            "Where there is little to gain",
            [
                _row(
                    result.title,
                    {RANGES: result.seconds[RANGES], "Automatic": result.seconds[WHOLE]},
                )
                for result in hard
            ],
            f"Seconds at {_LONG}.",
        ),
        section(
            "The planner's predictions", predicted, "Seconds, how far off, and the range's end."
        ),
        agreement_section(comparisons, ""),
        targets_section([*_verdicts(slow, long, hard), of_crowd, of_planner]),
    )
    return report, comparisons


def _measure(
    case: Case, link: Link, ways: tuple[str, ...], storage: Any, comparisons: list[Comparison]
) -> Measured:
    note(f"{case}, at {link}")
    link.bytes_sent.clear()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(dir=BUILT))
        contestants = {}
        for way in ways:
            url = f"http://127.0.0.1:{stack.enter_context(link.relay(storage.port, way))}"
            job = [way, case.query.name, case.query.sample.table, f"{url}/{case.path.name}", folder]
            contestants[way] = Launch([sys.executable, "-m", f"{__package__}.worker", *job])
        timings = take_turns(contestants, case.path, _BUDGET_SECONDS, _TOO_LONG_SECONDS)
    comparisons += compare(f"{case}, at {link}", timings, 0)
    return Measured(
        str(case),
        {way: timing.median for way, timing in timings.items()},
        {way: link.bytes_sent[way] / len(timing.runs) / 1e6 for way, timing in timings.items()},
    )


def _row(title: str, figures: dict[str, float]) -> Row:
    return {"Query": title} | {way: f"{figure:.2f}" for way, figure in figures.items()}


def _verdicts(slow: list[Measured], long: list[Measured], hard: list[Measured]) -> list[Verdict]:
    share, where = max(
        (result.megabytes[WHOLE] / result.megabytes[RANGES], result.title) for result in long
    )
    leads = {result.title: result.seconds[RANGES] / result.seconds[WHOLE] for result in slow}
    cost, worst = max(
        (result.seconds[way] / result.seconds[RANGES], result.title)
        for result, way in product([*slow, *long, *hard], (SELECTION, WHOLE))
        if way in result.seconds
    )
    return [
        Verdict(
            "Pushdown's bytes: under 1% of range reads'",
            f"{share:.2%} at worst ({where})",
            share < 0.01,
        ),
        worst_at_least(20, f"Pushdown against range reads at {_SLOW}: at least 20x", leads),
        Verdict(
            "The automatic choice: at most 1.1x the time of range reads",
            f"{cost:.2f}x at worst ({worst})",
            cost <= 1.1,
        ),
    ]


def _predictions(
    cases: list[Case], measured: dict[Link, list[Measured]]
) -> tuple[list[Row], Verdict]:
    rows = []
    errors = []
    for link, of_link in measured.items():
        for case, result in zip(cases, of_link, strict=True):
            rows.append(row := {"Query": str(case), "Link": str(link)})
            for way in prediction.ACCESS:
                seconds, most_seconds = prediction.seconds(case, link, way)
                errors.append(seconds / result.seconds[way] - 1)
                row[way] = f"{seconds:.2f} ({errors[-1]:+.0%}), up to {most_seconds:.2f}"
    num_near = sum(abs(error) <= 0.15 for error in errors)
    summary = f"{num_near} of {len(errors)}; {max(errors, key=abs):+.0%} at worst"
    return rows, Verdict("The planner's predictions: within 15%", summary, num_near == len(errors))
