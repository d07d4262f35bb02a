"""The Unified Histogram Interface, through which hist, mplhep and uproot take a histogram."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from skirret._errors import require_package
from skirret._histogram.axis import Axis
from skirret._histogram.base import Readable

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Traits(NamedTuple):
    circular: bool = False
    discrete: bool = False
    underflow: bool = True
    overflow: bool = True


class PlottableAxis:
    """A sequence of the bins' lower and upper edges."""

    traits = Traits()

    def __init__(self, axis: Axis) -> None:
        self._bins, self.label = list(pairwise(axis._edges())), axis.GetTitle()

    def __getitem__(self, idx: int) -> tuple[float, float]:
        return self._bins[idx]

    def __len__(self) -> int:
        return len(self._bins)

    def __iter__(self) -> Iterator[tuple[float, float]]:
        return iter(self._bins)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PlottableAxis) and self._bins == other._bins


class Plottable(Readable):
    """The arrays are copies, with an index for each axis."""

    kind = "COUNT"

    @property
    def axes(self) -> tuple[PlottableAxis, ...]:
        return tuple(map(PlottableAxis, self._axes))

    @property
    def title(self) -> str:
        return self._title

    def values(self, flow: bool = False) -> NDArray[Any]:
        return self._cut(self._view(self._contents), flow)

    def variances(self, flow: bool = False) -> NDArray[Any]:
        return self._cut(abs(self._variances()), flow)

    def counts(self, flow: bool = False) -> NDArray[Any]:
        """The effective number of entries in each bin."""
        return ratio(self.values(flow) ** 2, self.variances(flow))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """As in PyROOT, all the cells in the order of their global numbers."""
        return self.values(True).ravel("F").astype(dtype or float)

    def _cut(self, cells: NDArray[Any], flow: bool) -> NDArray[Any]:
        return cells[(slice(None) if flow else slice(1, -1),) * cells.ndim].copy()

    def _to_boost_histogram_(self) -> Any:
        """What `hist.Hist(histogram)` calls."""
        boost = require_package("boost_histogram", "converting a histogram")
        axes = []
        for own in self._axes:
            is_even = not own._uneven_edges
            axes.append(
                boost.axis.Regular(*own._arguments())
                if is_even
                else boost.axis.Variable(own._edges())
            )
            axes[-1].label = own.GetTitle()
        storage, fields = self._boost_fields()
        converted = boost.Histogram(*axes, storage=getattr(boost.storage, storage)())
        for name, cells in fields.items():
            converted.view(flow=True)[name] = cells
        converted.name, converted.label = self._name, self._title
        return converted

    def _boost_fields(self) -> tuple[str, dict[str, NDArray[Any]]]:
        return "Weight", {"value": self.values(True), "variance": self.variances(True)}


def ratio(upper: NDArray[Any], lower: NDArray[Any]) -> NDArray[Any]:
    """Zero where the lower one is."""
    import numpy as np

    return np.divide(upper, lower, out=np.zeros(upper.shape), where=lower != 0)  # type: ignore[no-any-return]
