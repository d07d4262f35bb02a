"""Checks that every run of every contestant gave the same bin contents."""

import math
from dataclasses import dataclass

from .contestants import FLOOR, PEERS, Contestant
from .queries import STARTUP, Case
from .results import Results, Timings
from .worker import Histograms


@dataclass(frozen=True)
class Comparison:
    case: Case
    contestant: Contestant
    reference: Contestant
    difference: float
    tolerance: float

    @property
    def agrees(self) -> bool:
        return self.difference <= self.tolerance


def compare(results: Results, scale: float) -> list[Comparison]:
    return [
        comparison
        for case, timings in {**results.timings, STARTUP: results.startup}.items()
        for comparison in _compare_case(case, timings, case.query.tolerance * max(scale, 1))
    ]


def _compare_case(case: Case, timings: Timings, tolerance: float) -> list[Comparison]:
    answering = [contestant for contestant in timings if contestant != FLOOR]
    if len(answering) < 2:
        return []
    reference = next((peer for peer in PEERS if peer in answering), answering[0])
    expected = timings[reference].runs[0].histograms
    return [
        Comparison(
            case,
            contestant,
            reference,
            max(_difference(run.histograms, expected) for run in timings[contestant].runs),
            tolerance,
        )
        for contestant in answering
    ]


def _difference(actual: Histograms, expected: Histograms) -> float:
    """The sum over bins of the absolute difference, in the histogram where that is largest."""
    if list(map(len, actual)) != list(map(len, expected)):
        return math.inf
    return max(
        sum(abs(a - b) for a, b in zip(ours, theirs, strict=True))
        for ours, theirs in zip(actual, expected, strict=True)
    )
