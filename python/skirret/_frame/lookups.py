"""Luminosity masks and histogram lookups, as steps whose tables are data in the plan."""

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
_MAX_RUNS = 10**9


def _table(typecode: str, numbers: Iterable[Any]) -> str:
    """Encodes 64-bit numbers in base64, as a plan holds them."""
    return base64.b64encode(array(typecode, numbers)).decode()


def luminosity_mask(golden: Any, run_and_block: Sequence[str]) -> object:
    """Returns the plan's code for a filter on a golden JSON file, or on its dict."""
    if isinstance(golden, Mapping):
        block_ranges = _block_ranges(tuple(golden.items()), "the luminosity mask")
    else:
        # Objects are kept as pairs, since files that were joined in an editor may repeat a run.
        block_ranges = _block_ranges(locations.read_json(golden, tuple), str(golden))
    # An event passes if an odd number of bounds lie at or below it.
    bounds: list[int] = []
    for start, stop in sorted(block_ranges):
        if bounds and start <= bounds[-1]:
            bounds[-1] = max(bounds[-1], stop)
        else:
            bounds += [start, stop]
    lookup = {"kind": "luminosity", "bounds": _table("Q", bounds or [0, 0])}
    return {"lookup": lookup, "columns": run_and_block}


def _block_ranges(runs: Any, source: str) -> list[tuple[int, int]]:
    """Returns half-open ranges of `run * 2**32 + block`, from pairs of a run and its blocks."""
    if not isinstance(runs, tuple):
        raise Error(f'{source}: it must map runs to blocks, as in {{"273158": [[1, 1283]]}}')
    block_ranges = []
    for key, ranges in runs:
        if isinstance(ranges, str) and re.match(r"[_#/$]|comment", str(key), re.IGNORECASE):
            continue
        if (run := _whole_number(key)) is None or run >= _MAX_RUNS:
            raise Error(f"{source}: {key!r} is not the number of a run")
        for pair in ranges if isinstance(ranges, list | tuple) else [ranges]:
            is_pair = isinstance(pair, list | tuple) and len(pair) == 2
            first, last = map(_whole_number, pair) if is_pair else (None, None)
            if first is None or last is None or first > last:
                raise Error(
                    f"{source}: run {run} has {pair!r} in place of a first and a last block"
                )
            first, last = (
                run * _BLOCKS_PER_RUN + min(end, _BLOCKS_PER_RUN - 1) for end in (first, last)
            )
            block_ranges.append((first, last + 1))
    return block_ranges


def _whole_number(value: object) -> int | None:
    """Parses `1`, `1.0` or `"1"`, as scripts and spreadsheets write it. None for anything else."""
    match = re.fullmatch(r"\s*([0-9]{1,30})(\.0*)?\s*", str(value))
    return int(match[1]) if match else None


def bin_content(source: Any, columns: Sequence[str], shift: float, clamp: bool) -> object:
    """Returns the plan's code for `DefineLookup`: a histogram's edges and shifted contents."""
    histogram = _as_histogram(source)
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


def _as_histogram(source: Any) -> TH1:
    source = source.GetValue() if isinstance(source, Result) else source
    if isinstance(source, TH1):
        return source
    from skirret._histogram.foreign import converted, is_foreign_histogram

    if not is_foreign_histogram(source):
        raise ArgumentTypeError(f"a {type(source).__name__} is no histogram")
    return converted(source)
