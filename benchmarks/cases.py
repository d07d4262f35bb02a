"""Queries, and the files that the contestants run them on."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from .measure import Timing
from .samples import FORMATS, Sample

_Who = TypeVar("_Who")


@dataclass(frozen=True)
class Query:
    """A benchmark query: its name in the workers, its title in reports, and the data it reads."""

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
    """Pairs each query with its file in each of `formats` that it has. Writes missing files."""
    return [
        Case(query, format_, query.sample.files(scale)[format_])
        for format_ in FORMATS
        for query in queries
        if format_ in formats and format_ in query.formats
    ]


def speedups(
    timings: Mapping[Case, Mapping[_Who, Timing]], of: _Who, over: _Who
) -> dict[Case, float]:
    """Returns how many times faster `of` is than `over`, for each case that both ran."""
    return {
        case: case_timings[over].median / case_timings[of].median
        for case, case_timings in timings.items()
        if of in case_timings and over in case_timings
    }
