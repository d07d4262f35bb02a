"""Takes the histograms of NumPy, and of the libraries that follow the UHI protocol."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skirret._errors import Error
from skirret._histogram.options import StoredOptions

Doubles = NDArray[np.float64]
Fields = dict[str, Any]


def is_foreign_histogram(value: object) -> bool:
    return isinstance(value, tuple) or all(
        hasattr(value, name) for name in ("axes", "kind", "variances")
    )


def fields_of(histogram: Any) -> Fields:
    """As the core takes them. The statistics are those of the bins' centres."""
    return _from_numpy(histogram) if isinstance(histogram, tuple) else _from_uhi(histogram)


def _from_numpy(histogram: tuple[Any, ...]) -> Fields:
    try:
        counts, *edges = histogram
        # `histogramdd` gives the edges of all its axes as one list.
        if len(edges) == 1 and np.ndim(edges[0][0]):
            edges = list(edges[0])
        counts, edges = np.asarray(counts, float), [np.asarray(each, float) for each in edges]
    except (TypeError, ValueError, IndexError) as error:
        raise Error("a tuple is a histogram: its counts, and then each axis's edges") from error
    if [each.shape for each in edges] != [(bins + 1,) for bins in counts.shape]:
        raise Error(f"counts of the shape {counts.shape} need one more edge than bins on each axis")
    _check_dimensions(len(edges))
    return _fields([_axis(each) for each in edges], np.pad(counts, 1), None)


def _from_uhi(histogram: Any) -> Fields:
    _check_dimensions(len(histogram.axes))
    axes = [_uhi_axis(axis) for axis in histogram.axes]

    def with_flows(sums: Any) -> Doubles:
        padding = [
            (0, 0)
            if size == len(axis) + 2
            else (int(not axis.traits.underflow), int(not axis.traits.overflow))
            for axis, size in zip(histogram.axes, np.shape(sums), strict=True)
        ]
        return np.pad(np.asarray(sums, float), padding)

    title = str(getattr(histogram, "label", None) or getattr(histogram, "title", None) or "")
    if histogram.kind == "COUNT":
        variances = histogram.variances(flow=True)
        squares = None if variances is None else with_flows(variances)
        return _fields(axes, with_flows(histogram.values(flow=True)), squares) | {"title": title}
    if len(axes) != 1 or not hasattr(histogram, "view"):
        raise Error("a profile has one axis, and comes from skirret.open, hist or boost-histogram")
    view = histogram.view(flow=True)
    names = ("count", "count", "_sum_of_deltas_squared")
    if "count" not in view.dtype.names:
        names = ("sum_of_weights", "sum_of_weights_squared", "_sum_of_weighted_deltas_squared")
    weights, squared_weights, deltas, means = (with_flows(view[name]) for name in (*names, "value"))
    sums, squares = weights * means, deltas + weights * means**2
    fields = _fields(axes, weights, squared_weights)
    return fields | {
        "title": title,
        "contents": sums.tobytes(),
        "squares": squares.tobytes(),
        "moments": [*fields["moments"], [sums[1:-1].sum(), squares[1:-1].sum()]],
        "profile": (weights.tobytes(), squared_weights.tobytes(), 0, [0.0, 0.0]),
    }


def _check_dimensions(count: int) -> None:
    if not 1 <= count <= 3:
        raise Error(f"a histogram in a ROOT file has from 1 to 3 axes, not {count}")


def _uhi_axis(axis: Any) -> tuple[Any, ...]:
    title, bins = str(getattr(axis, "label", None) or ""), list(axis)
    if not axis.traits.discrete:
        return _axis(np.array([*(low for low, _ in bins), bins[-1][1]], float), title)
    if all(isinstance(each, int | np.integer) for each in bins) and np.all(np.diff(bins) == 1):
        return _axis(np.arange(len(bins) + 1.0) + next(iter(bins), 0), title)
    return _axis(np.arange(len(bins) + 1.0), title, [str(each) for each in bins])


def _axis(edges: Doubles, title: str = "", labels: Sequence[str] = ()) -> tuple[Any, ...]:
    if len(edges) < 2 or not (np.all(np.isfinite(edges)) and np.all(np.diff(edges) > 0)):
        raise Error("an axis needs at least two edges, which are finite and increase")
    even = np.linspace(edges[0], edges[-1], len(edges))
    is_even = np.allclose(edges, even, rtol=0, atol=1e-12 * (even[1] - even[0]) * len(edges))
    uneven = [] if is_even else edges.tolist()
    return (
        len(edges) - 1,
        edges[0],
        edges[-1],
        title,
        uneven,
        list(enumerate(labels, 1)),
        None,
        False,
    )


def _fields(axes: list[tuple[Any, ...]], contents: Doubles, squares: Doubles | None) -> Fields:
    inside = (slice(1, -1),) * len(axes)
    weights, variances = contents[inside], contents if squares is None else squares
    edges = [
        np.array(uneven or np.linspace(low, high, bins + 1))
        for bins, low, high, _, uneven, *_ in axes
    ]
    centres = np.meshgrid(
        *((each[1:] + each[:-1]) / 2 for each in edges), indexing="ij", sparse=True
    )
    crossed = [(weights * a * b).sum() for a, b in combinations(centres, 2)]
    total_variance = variances.sum()
    return {
        "name": "",
        "title": "",
        "axes": axes,
        "contents_title": "",
        # The effective number, which is the number of fills if they had no weights.
        "entries": contents.sum() ** 2 / total_variance if total_variance > 0 else 0.0,
        "contents": contents.tobytes("F"),
        "squares": b"" if squares is None else squares.tobytes("F"),
        "weights": weights.sum(),
        "squared_weights": variances[inside].sum(),
        "moments": [[(weights * x).sum(), (weights * x * x).sum()] for x in centres],
        "cross_moments": [*crossed, 0.0, 0.0, 0.0][:3],
        "profile": None,
        "options": vars(StoredOptions()),
    }
