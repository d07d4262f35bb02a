"""Puts the samples of `skirret codecs` together, and recommends."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from skirret import _core
from skirret._common.errors import Error

_SMALL_BASKET_BYTES = 32_000
_CONVERT_OPTIONS = {
    "rntuple": ["--format", "rntuple"],
    "cluster_baskets": ["--format", "ttree"],
    "small_baskets": ["--format", "ttree", "--basket-size", str(_SMALL_BASKET_BYTES)],
}
# The balance is what is read soonest over a link of this speed, and not too slow to write.
LINK_MB_PER_SECOND = 125
SLOWEST_WRITE_MB_PER_SECOND = 20


@dataclass(frozen=True)
class Outcome:
    """Of one way to store a column or the table. Speeds are in megabytes of arrays, on one core."""

    layout: str
    preconditioner: str
    codec: str
    root_can_read: bool
    bytes: int
    ratio: float
    write_mb_per_second: float
    read_mb_per_second: float

    def convert_options(self) -> list[str]:
        """Empty if `convert` cannot write this."""
        options = _CONVERT_OPTIONS.get(self.layout)
        return [*options, "--compression", self.codec, "--rewrite"] if options else []


@dataclass(frozen=True)
class Column:
    name: str
    stored_bytes: int
    outcomes: list[Outcome]


@dataclass(frozen=True)
class Survey:
    num_columns: int
    num_sampled: int
    stored_bytes: int
    # What the sampled columns take of those.
    sampled_bytes: int
    # These are the smallest first.
    outcomes: list[Outcome]
    heaviest: list[Column]

    def recommendations(self) -> dict[str, Outcome]:
        usable = [each for each in self.outcomes if each.convert_options() and each.codec != "none"]
        if not usable:
            return {}
        brisk = [each for each in usable if each.write_mb_per_second >= SLOWEST_WRITE_MB_PER_SECOND]
        return {
            "smallest": usable[0],
            "fastest": max(usable, key=lambda each: each.read_mb_per_second),
            "balanced": min(brisk or usable, key=_seconds_over_link),
        }


def _seconds_over_link(outcome: Outcome) -> float:
    return 1 / (outcome.ratio * LINK_MB_PER_SECOND) + 1 / outcome.read_mb_per_second


def survey(table: _core.Table, seconds: float, threads: int) -> Survey:
    found = json.loads(table.survey(seconds, threads))
    settings, columns = found["settings"], found["columns"]
    sampled = [
        column for column in columns if column["estimate"] and column["estimate"]["array_bytes"]
    ]
    if not sampled:
        raise Error("it has no entries, or no column that we can read")
    stored, covered = (sum(each["stored_bytes"] for each in group) for group in (columns, sampled))

    # Each column that was drawn by chance stands for an equal part of the bytes that were not.
    drawn = [each for each in sampled if each["stored_bytes"]]
    drawn = [each for each in drawn if not each["is_among_heaviest"]] or drawn
    weights = {
        each["name"]: (stored - covered) / len(drawn) / each["stored_bytes"] for each in drawn
    }
    weighted = [(each["estimate"], 1 + weights.get(each["name"], 0)) for each in sampled]
    heaviest = [
        Column(each["name"], each["stored_bytes"], _outcomes(settings, [(each["estimate"], 1)]))
        for each in sampled
        if each["is_among_heaviest"]
    ]
    return Survey(
        len(columns), len(sampled), stored, covered, _outcomes(settings, weighted), heaviest
    )


def _outcomes(settings: list[dict[str, Any]], weighted: list[tuple[Any, float]]) -> list[Outcome]:
    """Of the settings that can hold all of these columns."""
    array_bytes = sum(estimate["array_bytes"] * weight for estimate, weight in weighted)
    outcomes = []
    for idx, setting in enumerate(settings):
        trials = [(estimate["measured"][idx], weight) for estimate, weight in weighted]
        if all(measured for measured, _ in trials):
            size, writing, reading = (
                max(sum(measured[key] * weight for measured, weight in trials), 1e-9)
                for key in ("bytes", "write_seconds", "read_seconds")
            )
            outcomes.append(
                Outcome(
                    **setting,
                    bytes=round(size),
                    ratio=array_bytes / max(size, 1),
                    write_mb_per_second=array_bytes / writing / 1e6,
                    read_mb_per_second=array_bytes / reading / 1e6,
                )
            )
    return sorted(outcomes, key=lambda outcome: outcome.bytes)
