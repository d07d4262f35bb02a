"""Luminosity masks and scale factors, as steps that carry their tables along."""

from __future__ import annotations

import base64
import re
from array import array
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any

from skirret._common import locations
from skirret._common.errors import ArgumentTypeError, Error
from skirret._frame.result import Result
from skirret._histogram import TH1

_BLOCKS_PER_RUN = 2**32
_MOST_RUNS = 10**9


def _table(typecode: str, numbers: Iterable[Any]) -> str:
    """Some 64-bit numbers, as a plan holds them."""
    return base64.b64encode(array(typecode, numbers)).decode()


def luminosity_mask(golden: Any, run_and_block: Sequence[str]) -> object:
    if isinstance(golden, Mapping):
        spans = _spans(tuple(golden.items()), "the luminosity mask")
    else:
        # Pairs, since joining files in an editor repeats runs.
        spans = _spans(locations.read_json(golden, tuple), str(golden))
    # An event passes if an odd number of bounds lie at or below it.
    bounds: list[int] = []
    for start, stop in sorted(spans):
        if bounds and start <= bounds[-1]:
            bounds[-1] = max(bounds[-1], stop)
        else:
            bounds += [start, stop]
    lookup = {"kind": "luminosity", "bounds": _table("Q", bounds or [0, 0])}
    return {"lookup": lookup, "columns": run_and_block}


def _spans(runs: Any, source: str) -> list[tuple[int, int]]:
    if not isinstance(runs, tuple):
        raise Error(f'{source}: it must map runs to blocks, as in {{"273158": [[1, 1283]]}}')
    spans = []
    for key, ranges in runs:
        if isinstance(ranges, str) and re.match(r"[_#/$]|comment", str(key), re.IGNORECASE):
            continue
        if (run := _whole_number(key)) is None or run >= _MOST_RUNS:
            raise Error(f"{source}: {key!r} is not the number of a run")
        for each in ranges if isinstance(ranges, list | tuple) else [ranges]:
            is_pair = isinstance(each, list | tuple) and len(each) == 2
            first, last = map(_whole_number, each) if is_pair else (None, None)
            if first is None or last is None or first > last:
                raise Error(
                    f"{source}: run {run} has {each!r} in place of a first and a last block"
                )
            first, last = (
                run * _BLOCKS_PER_RUN + min(end, _BLOCKS_PER_RUN - 1) for end in (first, last)
            )
            spans.append((first, last + 1))
    return spans


def _whole_number(given: object) -> int | None:
    """From `1`, `1.0` or `"1"`, as scripts and spreadsheets write it. None if it is no such."""
    found = re.fullmatch(r"\s*([0-9]{1,30})(\.0*)?\s*", str(given))
    return int(found[1]) if found else None


def bin_content(given: Any, columns: Sequence[str], shift: float, clamp: bool) -> object:
    histogram = _as_histogram(given)
    if len(columns) != len(histogram._axes):
        raise Error(f"the histogram has {len(histogram._axes)} axes, so it needs as many columns")
    if not isinstance(shift, int | float):
        raise ArgumentTypeError(f"shift is a number of standard deviations, not {shift!r}")
    histogram._bins.flush()
    counts = [axis.GetNbins() for axis in histogram._axes]
    sides = [(1, *range(1, bins + 1), bins) if clamp else range(bins + 2) for bins in counts]
    cells = [histogram.GetBin(*bins) for bins in product(*sides)]
    table = (
        histogram.GetBinContent(cell) + (shift and shift * histogram.GetBinError(cell))
        for cell in cells
    )
    edges = [_table("d", axis._edges()) for axis in histogram._axes]
    lookup = {"kind": "bins", "edges": edges, "contents": _table("d", table)}
    return {"lookup": lookup, "columns": columns}


def _as_histogram(given: Any) -> TH1:
    given = given.GetValue() if isinstance(given, Result) else given
    if isinstance(given, TH1):
        return given
    from skirret._histogram.foreign import converted, is_foreign_histogram

    if not is_foreign_histogram(given):
        raise ArgumentTypeError(f"a {type(given).__name__} is no histogram")
    return converted(given)
