"""Parses the axes that users give to a model or a constructor."""

import math
import operator
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from skirret._common.errors import ArgumentTypeError, Error


class Binning(NamedTuple):
    """The bins of one axis. For speed, the core reads the fields by position."""

    bins: int
    low: float
    high: float
    # Empty for equal bins.
    edges: list[float]


def parse_axes(arguments: Sequence[Any], count: int) -> tuple[list[dict[str, Any]], list[Any]]:
    """Parses `count` axes, and returns them with the remaining arguments.

    An axis whose limits do not increase has no "low" and "high": it is to be fitted to the data.
    """
    axes = []
    rest = list(arguments)
    for _ in range(count):
        has_edges = len(rest) > 1 and hasattr(rest[1], "__len__") and not isinstance(rest[1], str)
        spec = rest[: 3 - has_edges]
        rest = rest[3 - has_edges :]
        try:
            bins = operator.index(spec[0])
            axes.append(_uneven(bins, spec[1]) if has_edges else _even(bins, spec[1], spec[2]))
        except (TypeError, IndexError):
            shown = ", ".join(map(repr, spec))
            raise ArgumentTypeError(
                f"a histogram needs a whole number of bins and two limits or edges, not {shown}"
            ) from None
    return axes, rest


def _even(bins: int, low: float, high: float) -> dict[str, Any]:
    if not (math.isfinite(low) and math.isfinite(high) and 0 < bins < 2**63):
        raise Error(f"a histogram cannot have {bins} bins from {low} to {high}")
    return {"bins": bins, **({"low": float(low), "high": float(high)} if low < high else {})}


def _uneven(bins: int, values: Any) -> dict[str, Any]:
    if not 0 < bins < len(values):
        raise Error(f"{bins} bins need one edge more, but there are {len(values)}")
    edges = list(values)[: bins + 1]
    if not (all(map(math.isfinite, edges)) and all(a < b for a, b in pairwise(edges))):
        raise Error(f"the edges of bins must be finite and increase, unlike {edges}")
    return {
        "bins": bins,
        "low": float(edges[0]),
        "high": float(edges[-1]),
        "edges": [*map(float, edges)],
    }


def finite_limits(limits: Sequence[Any]) -> list[float]:
    """Validates the two limits of a profile's values, and returns them as floats."""
    if len(limits) != 2 or not all(
        hasattr(limit, "__float__") and math.isfinite(limit) for limit in limits
    ):
        raise ArgumentTypeError(f"a profile's limits are two finite numbers, not {limits!r}")
    return [float(limit) for limit in limits]


def binning_of(axis: dict[str, Any]) -> Binning:
    """Converts an axis from `parse_axes` to what the core's histogram takes."""
    return Binning(axis["bins"], axis.get("low", 0.0), axis.get("high", 0.0), axis.get("edges", []))
