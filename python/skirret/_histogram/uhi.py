"""The Unified Histogram Interface, through which hist, mplhep and uproot take a histogram."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from skirret import _core
from skirret._common.errors import Error, require_package
from skirret._histogram.axis import TAxis
from skirret._histogram.base import Binned

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Traits(NamedTuple):
    circular: bool = False
    discrete: bool = False
    underflow: bool = True
    overflow: bool = True


class PlottableAxis:
    """A sequence of the bins' lower and upper edges, or of their labels if each has one."""

    def __init__(self, axis: TAxis) -> None:
        labels = [label for _, label in axis._core.labels() if label]
        self.traits, self.label = Traits(discrete=len(labels) == axis.GetNbins()), axis.GetTitle()
        self._bins: list[Any] = labels if self.traits.discrete else list(pairwise(axis._edges()))

    def __getitem__(self, idx: int) -> Any:
        return self._bins[idx]

    def __len__(self) -> int:
        return len(self._bins)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._bins)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PlottableAxis) and self._bins == other._bins


class Plottable(Binned, name=""):
    """The arrays are copies, with an index for each axis."""

    kind = "COUNT"

    @property
    def axes(self) -> tuple[PlottableAxis, ...]:
        self._bins.flush()
        return tuple(map(PlottableAxis, self._axes))

    @property
    def title(self) -> str:
        return self._title

    def values(self, flow: bool = False, *, writable: bool = False) -> NDArray[Any]:
        if writable:
            raise Error("values() gives a copy; assign to the histogram, as in h[...] = values")
        return _cut(self._grid("contents"), flow)

    def variances(self, flow: bool = False) -> NDArray[Any]:
        """The squares of the bins' errors."""
        return _cut(
            self._grid("errors") ** 2 if self._is_profile else abs(self._grid("squares")), flow
        )

    def counts(self, flow: bool = False) -> NDArray[Any]:
        """The effective number of entries in each bin."""
        import numpy as np

        weights, squares = _cut(self._grid("weights"), flow), _cut(abs(self._grid("squares")), flow)
        return np.divide(weights**2, squares, out=np.zeros(weights.shape), where=squares != 0)  # type: ignore[no-any-return]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """As in PyROOT, all the cells in the order of their global numbers."""
        return self._grid("contents").ravel("F").astype(dtype or float)

    def _to_boost_histogram_(self) -> Any:
        """What `hist.Hist(histogram)` calls."""
        boost = require_package("boost_histogram", "converting a histogram")
        storage = "WeightedMean" if self._is_profile else "Weight"
        fields = {"value": self.values(True), "variance": self.variances(True)}
        if self._is_profile:
            weights, means = self._grid("weights"), fields["value"]
            fields = {
                "sum_of_weights": weights,
                "sum_of_weights_squared": self._grid("squares"),
                "value": means,
                "_sum_of_weighted_deltas_squared": self._grid("squared values")
                - weights * means**2,
            }
        axes = []
        for own in self._axes:
            is_even = not own.IsVariableBinSize()
            axes.append(
                boost.axis.Regular(*own._arguments())
                if is_even
                else boost.axis.Variable(own._edges())
            )
            axes[-1].label = own.GetTitle()
        converted = boost.Histogram(*axes, storage=getattr(boost.storage, storage)())
        for name, cells in fields.items():
            converted.view(flow=True)[name] = cells
        converted.name, converted.label = self._name, self._title
        return converted

    def _to_uhi_(self) -> dict[str, Any]:
        """UHI's serialisation, with the flows."""
        storage: dict[str, Any] = {"type": "double", "values": self.values(True)}
        if self._is_profile:
            storage |= self._serialised_means()
        elif self._bins.keeps_squares:
            storage |= {"type": "weighted", "variances": self.variances(True)}
        elif self._letter in "CSIL":
            storage = {"type": "int", "values": storage["values"].astype("i8")}
        about = {"version": _core.version, "class": self.ClassName(), "name": self._name}
        return {
            "uhi_schema": 1,
            "writer_info": {"skirret": about},
            "metadata": {"name": self._name, "label": self._title},
            "axes": [*map(_serialised, self._axes)],
            "storage": storage,
        }

    def _serialised_means(self) -> dict[str, Any]:
        """The variances are those of the values, as UHI defines them."""
        import numpy as np

        weights, squares = self._grid("weights").copy(), self._grid("squares").copy()
        with np.errstate(all="ignore"):
            deltas = self._grid("squared values") - weights * self._grid("contents") ** 2
            variances = np.nan_to_num(deltas / (weights - squares / weights), posinf=0, neginf=0)
        if not self._bins.keeps_squares:
            return {"type": "mean", "counts": weights, "variances": variances}
        sums = {"sum_of_weights": weights, "sum_of_weights_squared": squares}
        return {"type": "weighted_mean", "variances": variances, **sums}


def _cut(cells: NDArray[Any], flow: bool) -> NDArray[Any]:
    return cells[(slice(None) if flow else slice(1, -1),) * cells.ndim].copy()


def _serialised(axis: TAxis) -> dict[str, Any]:
    import numpy as np

    bins, low, high, edges = axis._binning()
    fields: dict[str, Any] = {"type": "regular", "lower": low, "upper": high, "bins": bins}
    fields = {"type": "variable", "edges": np.array(edges)} if edges else fields
    fields |= {"underflow": True, "overflow": True, "circular": False}
    return fields | ({"metadata": {"label": axis.GetTitle()}} if axis.GetTitle() else {})
