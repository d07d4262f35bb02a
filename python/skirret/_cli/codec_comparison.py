"""Extrapolates the samples of `skirret codecs` to a whole table, and recommends settings."""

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
# The balanced choice is read soonest over a link of this speed, and is not too slow to write.
LINK_MB_PER_SECOND = 125
SLOWEST_WRITE_MB_PER_SECOND = 20


@dataclass(frozen=True)
class Outcome:
    """The size and speed of one way to store some data. Speeds count array bytes, on one core."""

    layout: str
    preconditioner: str
    codec: str
    root_can_read: bool
    bytes: int
    ratio: float
    write_mb_per_second: float
    read_mb_per_second: float

    def convert_options(self) -> list[str]:
        """Returns the options of `skirret convert` for this way, or none if it cannot write it."""
        options = _CONVERT_OPTIONS.get(self.layout)
        return [*options, "--compression", self.codec, "--rewrite"] if options else []


@dataclass(frozen=True)
class Column:
    """One of the largest columns, with its outcomes from smallest to largest."""

    name: str
    stored_bytes: int
    outcomes: list[Outcome]


@dataclass(frozen=True)
class Comparison:
    """The estimates for a table. The fields are the keys of the command's JSON."""

    num_columns: int
    num_sampled: int
    stored_bytes: int
    # The share of `stored_bytes` that is in the sampled columns.
    sampled_bytes: int
    # The outcomes for the whole table, smallest first.
    outcomes: list[Outcome]
    heaviest: list[Column]

    def recommendations(self) -> dict[str, Outcome]:
        """Returns the smallest, the fastest and a balanced outcome that `convert` can write."""
        usable = [
            outcome
            for outcome in self.outcomes
            if outcome.convert_options() and outcome.codec != "none"
        ]
        if not usable:
            return {}
        fast_to_write = [
            outcome
            for outcome in usable
            if outcome.write_mb_per_second >= SLOWEST_WRITE_MB_PER_SECOND
        ]
        return {
            "smallest": usable[0],
            "fastest": max(usable, key=lambda outcome: outcome.read_mb_per_second),
            "balanced": min(fast_to_write or usable, key=_seconds_over_link),
        }


def _seconds_over_link(outcome: Outcome) -> float:
    return 1 / (outcome.ratio * LINK_MB_PER_SECOND) + 1 / outcome.read_mb_per_second


def compare(table: _core.Table, seconds: float, threads: int) -> Comparison:
    """Measures samples of a table for at most `seconds`, and scales them to the whole."""
    measurements = json.loads(table.try_codecs(seconds, threads))
    settings = measurements["settings"]
    columns = measurements["columns"]
    sampled = [
        column for column in columns if column["estimate"] and column["estimate"]["array_bytes"]
    ]
    if not sampled:
        raise Error("it has no entries, or no column that we can read")
    stored, covered = (
        sum(column["stored_bytes"] for column in group) for group in (columns, sampled)
    )

    # Each randomly drawn column stands for an equal share of the unsampled bytes.
    drawn = [column for column in sampled if column["stored_bytes"]]
    drawn = [column for column in drawn if not column["is_among_heaviest"]] or drawn
    weights = {
        column["name"]: (stored - covered) / len(drawn) / column["stored_bytes"] for column in drawn
    }
    weighted = [(column["estimate"], 1 + weights.get(column["name"], 0)) for column in sampled]
    heaviest = [
        Column(
            column["name"], column["stored_bytes"], _outcomes(settings, [(column["estimate"], 1)])
        )
        for column in sampled
        if column["is_among_heaviest"]
    ]
    return Comparison(
        len(columns), len(sampled), stored, covered, _outcomes(settings, weighted), heaviest
    )


def _outcomes(settings: list[dict[str, Any]], weighted: list[tuple[Any, float]]) -> list[Outcome]:
    """Sums weighted estimates into an outcome for each setting that can hold all the columns."""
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
