"""Converts the histograms of NumPy, and of the libraries that follow the UHI protocol.

Those have no unbinned statistics, so the statistics come from the bins' centres.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skirret import _core
from skirret._common.errors import Error
from skirret._histogram import TH1, histogram_of
from skirret._histogram.binning import Binning

Doubles = NDArray[np.float64]


class _Axis(NamedTuple):
    """An axis of another library's histogram."""

    edges: Doubles
    title: str = ""
    labels: Sequence[str] = ()
    # Whether the library keeps the underflow, and the overflow.
    flows: tuple[bool, bool] = (False, False)


def is_foreign_histogram(value: object) -> bool:
    """Returns whether `value` is a tuple, as NumPy's histograms are, or follows UHI's protocol."""
    return isinstance(value, tuple) or all(
        hasattr(value, name) for name in ("axes", "kind", "variances")
    )


def converted(histogram: Any) -> TH1:
    """Converts a value that `is_foreign_histogram` accepts."""
    return _from_numpy(histogram) if isinstance(histogram, tuple) else _from_plottable(histogram)


def deserialised(fields: Mapping[str, Any]) -> TH1:
    """Builds a histogram from UHI's serialisation, which any library's `_to_uhi_` returns."""
    if fields.get("uhi_schema") != 1:
        raise Error("a histogram that is a dict must follow version 1 of UHI's schema")
    try:
        axes = [*map(_serialised_axis, fields["axes"])]
        storage = fields["storage"]
        if "index" in storage:
            raise Error("UHI's sparse storage is not supported")
        values = storage.get("values")
        variances = storage.get("variances")
        if storage["type"] in ("mean", "weighted_mean") and values is not None:
            weights = np.asarray(storage.get("counts", storage.get("sum_of_weights")), float)
            squares = np.asarray(storage.get("sum_of_weights_squared", weights), float)
            with np.errstate(all="ignore"):
                deltas = np.nan_to_num(variances * (weights - squares / weights))
            histogram = _profile(axes, weights, squares, np.asarray(values), deltas)
        else:
            empty = np.zeros([len(axis.edges) - 1 for axis in axes])
            histogram = _histogram(axes, empty if values is None else values, variances)
    except KeyError as error:
        raise Error(f"the serialised histogram lacks {error}") from None
    metadata = fields.get("metadata", {})
    histogram.SetName(
        str(metadata.get("name") or fields.get("writer_info", {}).get("ROOT", {}).get("name", ""))
    )
    histogram._title = str(metadata.get("label") or "")
    return histogram


def _from_numpy(histogram: tuple[Any, ...]) -> TH1:
    try:
        counts, *edges = histogram
        # `histogramdd` gives the edges of all its axes as one list.
        if len(edges) == 1 and np.ndim(edges[0][0]):
            edges = list(edges[0])
        counts = np.asarray(counts, float)
        edges = [np.asarray(axis_edges, float) for axis_edges in edges]
    except (TypeError, ValueError, IndexError) as error:
        raise Error("a tuple is a histogram: its counts, and then each axis's edges") from error
    if [axis_edges.shape for axis_edges in edges] != [(bins + 1,) for bins in counts.shape]:
        raise Error(f"counts of the shape {counts.shape} need one more edge than bins on each axis")
    return _histogram([*map(_Axis, edges)], counts, None)


def _from_plottable(source: Any) -> TH1:
    axes = [*map(_plottable_axis, source.axes)]
    if source.kind == "COUNT":
        histogram = _histogram(axes, source.values(flow=True), source.variances(flow=True))
    elif hasattr(source, "view"):
        view = source.view(flow=True)
        names = ("count", "count", "value", "_sum_of_deltas_squared")
        if "count" not in view.dtype.names:
            names = (
                "sum_of_weights",
                "sum_of_weights_squared",
                "value",
                "_sum_of_weighted_deltas_squared",
            )
        histogram = _profile(axes, *(view[name] for name in names))
    else:
        raise Error("a profile comes from skirret.open, hist or boost-histogram")
    histogram._title = str(getattr(source, "label", None) or getattr(source, "title", None) or "")
    return histogram


def _plottable_axis(axis: Any) -> _Axis:
    title = str(getattr(axis, "label", None) or "")
    bins = list(axis)
    flows = (getattr(axis.traits, "underflow", False), getattr(axis.traits, "overflow", False))
    if not axis.traits.discrete:
        return _Axis(np.array([*(low for low, _ in bins), bins[-1][1]], float), title, (), flows)
    return _of_categories(bins, title, flows)


def _serialised_axis(axis: Mapping[str, Any]) -> _Axis:
    title = str(axis.get("metadata", {}).get("label") or "")
    flows = (axis.get("underflow", False), axis.get("overflow", axis.get("flow", False)))
    if axis["type"] == "regular":
        return _Axis(np.linspace(axis["lower"], axis["upper"], axis["bins"] + 1), title, (), flows)
    if axis["type"] == "variable":
        return _Axis(np.asarray(axis["edges"], float), title, (), flows)
    return _of_categories([0, 1] if axis["type"] == "boolean" else axis["categories"], title, flows)


def _of_categories(bins: Sequence[Any], title: str, flows: tuple[bool, bool]) -> _Axis:
    """Converts a categorical axis. Consecutive integers stay numbers, and others become labels."""
    edges = np.arange(len(bins) + 1.0)
    if all(isinstance(category, int | np.integer) for category in bins) and np.all(
        np.diff(bins) == 1
    ):
        return _Axis(edges + next(iter(bins), 0), title, (), flows)
    return _Axis(edges, title, [str(category) for category in bins], flows)


def _binning(edges: Doubles) -> Binning:
    if len(edges) < 2 or not (np.all(np.isfinite(edges)) and np.all(np.diff(edges) > 0)):
        raise Error("an axis needs at least two edges, which are finite and increase")
    even = np.linspace(edges[0], edges[-1], len(edges))
    is_even = np.allclose(edges, even, rtol=0, atol=1e-12 * (even[1] - even[0]) * len(edges))
    return Binning(len(edges) - 1, edges[0], edges[-1], [] if is_even else edges.tolist())


def _filled(axes: list[_Axis], arrays: dict[str, Any]) -> TH1:
    """Builds a histogram from arrays by the core's names. Each may lack any of its flow bins."""
    if not 1 <= len(axes) <= 3:
        raise Error(f"a histogram in a ROOT file has from 1 to 3 axes, not {len(axes)}")
    limits = [0.0, 0.0] if "sums" in arrays else None
    histogram = histogram_of(_core.Histogram.empty([_binning(axis.edges) for axis in axes], limits))
    histogram.Sumw2("squares" in arrays)
    for name, sums in arrays.items():
        sizes = np.shape(sums)
        missing = [len(axis.edges) + 1 - size for axis, size in zip(axes, sizes, strict=False)]
        if len(sizes) != len(axes) or not set(missing) <= {0, 1, 2}:
            raise Error(f"its {name} of the shape {sizes} do not fit its axes")
        padding = [
            (int(not axis.flows[0]), int(axis.flows[0])) if count == 1 else (count // 2,) * 2
            for axis, count in zip(axes, missing, strict=True)
        ]
        histogram._put_grid(name, np.pad(np.asarray(sums, float), padding))
    histogram._bins.put_statistics(histogram._bins.statistics("binned"))
    # The effective number, which is the number of fills if they had no weights.
    weights = histogram._grid("weights").sum()
    squares = histogram._grid("squares").sum()
    histogram.SetEntries(weights**2 / squares if squares > 0 else 0.0)
    for new_axis, axis in zip(histogram._axes, axes, strict=True):
        new_axis.SetTitle(axis.title)
        for bin, label in enumerate(axis.labels, 1):
            new_axis.SetBinLabel(bin, label)
    return histogram


def _histogram(axes: list[_Axis], contents: Any, variances: Any) -> TH1:
    return _filled(
        axes, {"weights": contents} | ({} if variances is None else {"squares": variances})
    )


def _profile(
    axes: list[_Axis], weights: Doubles, squares: Doubles, means: Doubles, deltas: Doubles
) -> TH1:
    """Builds a profile. `deltas` are the weighted sums of the squared distances from the means."""
    of_values = {"sums": weights * means, "squared values": deltas + weights * means**2}
    return _filled(axes, {"weights": weights, "squares": squares, **of_values})
