"""Checks that every run of every contestant gave the same answer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from .measure import Timing
from .protocol import Answer
from .tables import section


@dataclass(frozen=True)
class Comparison:
    """How far a contestant's answer is from that of the `reference` contestant."""

    subject: str
    reference: str
    difference: float
    tolerance: float

    @property
    def agrees(self) -> bool:
        return self.difference <= self.tolerance


def compare(case: str, timings: Mapping[str, Timing], tolerance: float) -> list[Comparison]:
    """Compares every run of each contestant, keyed by title, with the first one's first run."""
    if len(timings) < 2:
        return []
    reference = next(iter(timings))
    expected = timings[reference].runs[0].answer
    return [
        Comparison(
            f"{case}: {title}",
            reference,
            max(_difference(run.answer, expected) for run in timing.runs),
            tolerance,
        )
        for title, timing in timings.items()
    ]


def agreement_section(comparisons: list[Comparison], legend: str) -> str:
    """Formats a table with a row for each answer that differs, and one for all identical ones."""
    rows = [
        {
            "Answer": comparison.subject,
            "Against": comparison.reference,
            "Difference": f"{comparison.difference:g}",
            "Allowed": f"{comparison.tolerance:g}",
            "Verdict": "agrees" if comparison.agrees else "**DISAGREES**",
        }
        for comparison in comparisons
        if comparison.difference != 0
    ]
    if len(rows) < len(comparisons):
        rows.append({"Answer": "All others" if rows else "All", "Verdict": "identical"})
    return section("Agreement", rows, legend)


def _difference(actual: Answer, expected: Answer) -> float:
    """Sums the absolute differences in each row, and returns the largest sum."""
    if list(map(len, actual)) != list(map(len, expected)):
        return math.inf
    return max(
        sum(abs(a - b) for a, b in zip(actual_row, expected_row, strict=True))
        for actual_row, expected_row in zip(actual, expected, strict=True)
    )
