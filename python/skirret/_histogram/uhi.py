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
    """UHI's description of an axis: whether it wraps around, has labels, and has flow bins."""

    circular: bool = False
    discrete: bool = False
    underflow: bool = True
    overflow: bool = True


class PlottableAxis:
    """UHI's view of an axis: a sequence of the bins' edge pairs, or of labels if all have one."""

    def __init__(self, axis: TAxis) -> None:
        labels = [label for _, label in axis._core.labels() if label]
        self.traits = Traits(discrete=len(labels) == axis.GetNbins())
        self.label = axis.GetTitle()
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
    """The methods of `TH1` that UHI asks for. The arrays are copies, with a dimension per axis."""

    kind = "COUNT"

    @property
    def axes(self) -> tuple[PlottableAxis, ...]:
        """The axes, each as a sequence of its bins."""
        self._bins.flush()
        return tuple(map(PlottableAxis, self._axes))

    @property
    def title(self) -> str:
        """The title, as `GetTitle` returns it."""
        return self._title

    def values(self, flow: bool = False, *, writable: bool = False) -> NDArray[Any]:
        """Returns the contents as a NumPy array. `flow` includes the underflows and overflows.

        >>> h = ROOT.TH1D("pt", "", 2, 0, 10)
        >>> h.Fill(np.array([1.0, 99.0]))
        >>> h.values().tolist(), h.values(flow=True).tolist()
        ([1.0, 0.0], [0.0, 1.0, 0.0, 1.0])
        """
        if writable:
            raise Error("values() gives a copy; assign to the histogram, as in h[...] = values")
        return _cut(self._grid("contents"), flow)

    def variances(self, flow: bool = False) -> NDArray[Any]:
        """Returns the squares of the bins' errors, in the shape of `values`."""
        return _cut(
            self._grid("errors") ** 2 if self._is_profile else abs(self._grid("squares")), flow
        )

    def counts(self, flow: bool = False) -> NDArray[Any]:
        """Returns the effective number of entries in each bin, in the shape of `values`."""
        import numpy as np

        weights = _cut(self._grid("weights"), flow)
        squares = _cut(abs(self._grid("squares")), flow)
        return np.divide(weights**2, squares, out=np.zeros(weights.shape), where=squares != 0)  # type: ignore[no-any-return]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """Returns all bins in the order of their global numbers, as PyROOT does."""
        return self._grid("contents").ravel("F").astype(dtype or float)

    def _to_boost_histogram_(self) -> Any:
        """Converts to boost-histogram, whose `Histogram(histogram)` calls this."""
        boost = require_package("boost_histogram", "converting a histogram")
        storage = "WeightedMean" if self._is_profile else "Weight"
        fields = {"value": self.values(True), "variance": self.variances(True)}
        if self._is_profile:
            weights = self._grid("weights")
            means = fields["value"]
            fields = {
                "sum_of_weights": weights,
                "sum_of_weights_squared": self._grid("squares"),
                "value": means,
                "_sum_of_weighted_deltas_squared": self._grid("squared values")
                - weights * means**2,
            }
        categories = self._split_off_categories(fields)
        axes = []
        for axis, labels in zip(self._axes, categories, strict=True):
            if labels:
                axes.append(boost.axis.StrCategory(labels))
            elif axis.IsVariableBinSize():
                axes.append(boost.axis.Variable(axis._edges()))
            else:
                axes.append(boost.axis.Regular(*axis._arguments()))
            axes[-1].label = axis.GetTitle()
        converted = boost.Histogram(*axes, storage=getattr(boost.storage, storage)())
        for name, cells in fields.items():
            converted.view(flow=True)[name] = cells
        converted.name = self._name
        converted.label = self._title
        return converted

    def _to_uhi_(self) -> dict[str, Any]:
        """Returns UHI's serialisation, with the flow bins."""
        storage: dict[str, Any] = {"type": "double", "values": self.values(True)}
        if self._is_profile:
            storage |= self._serialised_means()
        elif self._bins.keeps_squares:
            storage |= {"type": "weighted", "variances": self.variances(True)}
        elif self._letter in "CSIL":
            storage = {"type": "int", "values": storage["values"].astype("i8")}
        categories = self._split_off_categories(storage)
        about = {"version": _core.version, "class": self.ClassName(), "name": self._name}
        return {
            "uhi_schema": 1,
            "writer_info": {"skirret": about},
            "metadata": {"name": self._name, "label": self._title},
            "axes": [*map(_serialised, self._axes, categories)],
            "storage": storage,
        }

    def _split_off_categories(self, arrays: dict[str, Any]) -> list[list[str]]:
        """Returns each axis's categories, if any, and drops those axes' underflows from `arrays`.

        UHI's categories are distinct and have no underflow, so other labelled axes stay numeric.
        """
        import numpy as np

        grids = [name for name, value in arrays.items() if isinstance(value, np.ndarray)]
        categories = []
        for idx, axis in enumerate(self.axes):
            has_underflow = any(arrays[name].take(0, idx).any() for name in grids)
            fits = axis.traits.discrete and len(set(axis)) == len(axis) and not has_underflow
            categories.append(list(axis) if fits else [])
            if fits:
                arrays.update({name: np.delete(arrays[name], 0, idx) for name in grids})
        return categories

    def _serialised_means(self) -> dict[str, Any]:
        """Returns a profile's storage. As UHI defines them, the variances are the values'."""
        import numpy as np

        weights = self._grid("weights").copy()
        squares = self._grid("squares").copy()
        with np.errstate(all="ignore"):
            deltas = self._grid("squared values") - weights * self._grid("contents") ** 2
            variances = np.nan_to_num(deltas / (weights - squares / weights), posinf=0, neginf=0)
        if not self._bins.keeps_squares:
            return {"type": "mean", "counts": weights, "variances": variances}
        sums = {"sum_of_weights": weights, "sum_of_weights_squared": squares}
        return {"type": "weighted_mean", "variances": variances, **sums}


def _cut(cells: NDArray[Any], flow: bool) -> NDArray[Any]:
    return cells[(slice(None) if flow else slice(1, -1),) * cells.ndim].copy()


def _serialised(axis: TAxis, categories: list[str]) -> dict[str, Any]:
    import numpy as np

    bins, low, high, edges = axis._binning()
    fields: dict[str, Any] = {"type": "regular", "lower": low, "upper": high, "bins": bins}
    fields = {"type": "variable", "edges": np.array(edges)} if edges else fields
    fields |= {"underflow": True, "overflow": True, "circular": False}
    if categories:
        fields = {"type": "category_str", "categories": categories, "flow": True}
    return fields | ({"metadata": {"label": axis.GetTitle()}} if axis.GetTitle() else {})
