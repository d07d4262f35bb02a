"""The axes that users give to a model or a constructor."""

import math
import operator
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from skirret._common.errors import ArgumentTypeError, Error

# The number of bins, their limits, and their edges unless they are equal.
Binning = tuple[int, float, float, list[float]]


def parse_axes(arguments: Sequence[Any], count: int) -> tuple[list[dict[str, Any]], list[Any]]:
    """Each axis as the core takes it, and the other arguments. One to be fitted has no limits."""
    axes, rest = [], list(arguments)
    for _ in range(count):
        has_edges = len(rest) > 1 and hasattr(rest[1], "__len__") and not isinstance(rest[1], str)
        given, rest = rest[: 3 - has_edges], rest[3 - has_edges :]
        try:
            bins = operator.index(given[0])
            axes.append(_uneven(bins, given[1]) if has_edges else _even(bins, given[1], given[2]))
        except (TypeError, IndexError):
            found = ", ".join(map(repr, given))
            raise ArgumentTypeError(
                f"a histogram needs a whole number of bins and two limits or edges, not {found}"
            ) from None
    return axes, rest


def _even(bins: int, low: float, high: float) -> dict[str, Any]:
    if not (math.isfinite(low) and math.isfinite(high) and 0 < bins < 2**63):
        raise Error(f"a histogram cannot have {bins} bins from {low} to {high}")
    return {"bins": bins, **({"low": float(low), "high": float(high)} if low < high else {})}


def _uneven(bins: int, given: Any) -> dict[str, Any]:
    if not 0 < bins < len(given):
        raise Error(f"{bins} bins need one edge more, but there are {len(given)}")
    edges = list(given)[: bins + 1]
    if not (all(map(math.isfinite, edges)) and all(a < b for a, b in pairwise(edges))):
        raise Error(f"the edges of bins must be finite and increase, unlike {edges}")
    return {
        "bins": bins,
        "low": float(edges[0]),
        "high": float(edges[-1]),
        "edges": [*map(float, edges)],
    }


def finite_limits(given: Sequence[Any]) -> list[float]:
    if len(given) != 2 or not all(
        hasattr(each, "__float__") and math.isfinite(each) for each in given
    ):
        raise ArgumentTypeError(f"a profile's limits are two finite numbers, not {given!r}")
    return [float(each) for each in given]


def binning_of(axis: dict[str, Any]) -> Binning:
    """One of the axes that `parse_axes` gives, as the core's histogram takes it."""
    return axis["bins"], axis.get("low", 0.0), axis.get("high", 0.0), axis.get("edges", [])
