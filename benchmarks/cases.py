"""A job for the contestants, and the files that they do it on."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from .measure import Timing
from .samples import FORMATS, Sample

_Who = TypeVar("_Who")


@dataclass(frozen=True)
class Query:
    name: str
    title: str
    sample: Sample
    columns: tuple[str, ...]
    # How far two answers to the full-size sample may differ, summed over a row of the answer.
    tolerance: float = 0
    formats: Collection[str] = tuple(FORMATS)


@dataclass(frozen=True)
class Case:
    """One query on one file."""

    query: Query
    format: str
    path: Path

    def __str__(self) -> str:
        return f"{self.query.title}, {FORMATS[self.format]}"


def make_cases(queries: list[Query], formats: Collection[str], scale: float) -> list[Case]:
    """Each query in each of its formats that is wanted. This writes any file that is missing."""
    return [
        Case(query, format_, query.sample.files(scale)[format_])
        for format_ in FORMATS
        for query in queries
        if format_ in formats and format_ in query.formats
    ]


def speedups(
    timings: Mapping[Case, Mapping[_Who, Timing]], of: _Who, over: _Who
) -> dict[Case, float]:
    """How many times faster one contestant is than another, wherever both ran."""
    return {
        case: ran[over].median / ran[of].median
        for case, ran in timings.items()
        if of in ran and over in ran
    }
