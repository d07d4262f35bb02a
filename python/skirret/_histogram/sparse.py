"""`THnD` and `THnSparseD`, as a frame's actions give them. Both keep only the filled bins."""

from __future__ import annotations

import copy
import math
from collections.abc import MutableSequence, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from skirret._errors import ArgumentTypeError, Error
from skirret._histogram import Histogram, stored_histogram
from skirret._histogram.axis import Axis
from skirret._histogram.options import words_in
from skirret._histogram.titled import Titled

if TYPE_CHECKING:
    from numpy.typing import NDArray

# A bin's number, or its number on each axis.
Bin = int | Sequence[int]

_MOST_CELLS = 1 << 27


class HistogramND(Titled[Axis]):
    """A dense one numbers all its bins, with the last axis counting fastest. A sparse one numbers
    the filled ones, in the order in which they were first filled.
    """

    def __init__(
        self, axes: list[Axis], filled: dict[str, Any], is_sparse: bool, is_weighted: bool
    ) -> None:
        """`filled` is what the core has computed."""
        import numpy as np

        def rows(name: str, width: int) -> NDArray[Any]:
            return np.asarray(filled[name].trees()[0][1]).reshape(-1, width)

        super().__init__(axes)
        self._is_sparse, self._keeps_squares = is_sparse, is_weighted
        self._entries = float(filled["entries"])
        self._coordinates = rows("coordinates", len(axes))
        # For each filled bin, the sums of the weights and of their squares.
        self._sums = rows("sums", 2)
        self._moments = rows("moments", 2)
        self._shape = tuple(axis.GetNbins() + 2 for axis in axes)

    @classmethod
    def _public_name(cls) -> str:
        return "THn"

    def ClassName(self) -> str:
        return "THnSparseT<TArrayD>" if self._is_sparse else "THnT<double>"

    def GetNdimensions(self) -> int:
        return len(self._axes)

    def GetAxis(self, dim: int) -> Axis:
        if not 0 <= dim < len(self._axes):
            raise Error(f"the histogram has the axes 0 to {len(self._axes) - 1}, and no axis {dim}")
        return self._axes[dim]

    def GetNbins(self) -> int:
        return len(self._sums) if self._is_sparse else math.prod(self._shape)

    def GetEntries(self) -> float:
        return self._entries

    def GetCalculateErrors(self) -> bool:
        return self._keeps_squares

    def GetSumw(self) -> float:
        """As in ROOT, the sums are kept only with weights, and take in the flows."""
        return float(self._sums[:, 0].sum()) if self._keeps_squares else 0.0

    def GetSumw2(self) -> float:
        return float(self._sums[:, 1].sum()) if self._keeps_squares else -1.0

    def GetSumwx(self, dim: int) -> float:
        self.GetAxis(dim)
        return float(self._moments[dim, 0]) if self._keeps_squares else 0.0

    def GetSumwx2(self, dim: int) -> float:
        self.GetAxis(dim)
        return float(self._moments[dim, 1]) if self._keeps_squares else 0.0

    def GetBin(self, at: Sequence[float]) -> int:
        """Integers are bins, and reals a point. It gives -1 for an empty bin of a sparse one."""
        if not all(hasattr(each, "__index__") for each in at):
            at = [*map(Axis.FindFixBin, self._axes, self._one_for_each_axis(at))]
        coordinates = self._coordinates_of(at)  # type: ignore[arg-type]
        if self._is_sparse:
            return self._idxs.get(coordinates, -1)
        number = 0
        for bin, size in zip(coordinates, self._shape, strict=True):
            number = number * size + bin
        return number

    def GetBinContent(self, bin: Bin, coordinates: MutableSequence[int] | None = None) -> float:
        """`coordinates` is given the bin's number on each axis."""
        own = self._coordinates_of(bin)
        for dim, each in enumerate(own if coordinates is not None else ()):
            coordinates[dim] = each  # type: ignore[index]
        return self._sum(own, 0)

    def GetBinError2(self, bin: Bin) -> float:
        return self._sum(self._coordinates_of(bin), 1)

    def GetBinError(self, bin: Bin) -> float:
        return math.sqrt(self.GetBinError2(bin))

    def values(self, flow: bool = False) -> NDArray[Any]:
        """The contents of all bins, as an array with a dimension for each axis."""
        contents = self._summed(range(len(self._axes)), 0)
        return contents if flow else contents[(slice(1, -1),) * len(self._axes)]

    def Projection(self, *arguments: Any) -> Histogram:
        """`Projection(x)`, `Projection(y, x)` or `Projection(x, y, z)`, perhaps with `"E"`."""
        option = arguments[-1] if arguments and isinstance(arguments[-1], str) else None
        dims = arguments if option is None else arguments[:-1]
        if not 1 <= len(dims) <= 3:
            raise ArgumentTypeError("Projection takes the numbers of one to three axes")
        dims = dims[::-1] if len(dims) == 2 else dims
        axes = [copy.deepcopy(self.GetAxis(dim)) for dim in dims]
        keeps_squares = "e" in words_in(option or "", "Projection", "e") or self._keeps_squares
        titles = "".join(axis.GetTitle() for axis in axes)
        fields = {
            "name": "_".join([self._name, "proj", *map(str, dims)]),
            "title": f"{self._title} projection {titles}",
            "axes": [axis._fields() for axis in axes],
            "contents_title": "",
            "entries": self._entries,
            "contents": self._summed(dims, 0).tobytes("F"),
            "squares": self._summed(dims, 1).tobytes("F") if keeps_squares else b"",
            # Without a sum of weights, the statistics come from the bins.
            "weights": 0.0,
            "squared_weights": 0.0,
            "moments": [[0.0, 0.0] for _ in axes],
            "profile": None,
        }
        return stored_histogram(fields)

    def __repr__(self) -> str:
        shape = " by ".join(str(axis.GetNbins()) for axis in self._axes)
        return f'<{self.ClassName()} "{self._name}": {shape} bins, {self._entries:.0f} entries>'

    @cached_property
    def _idxs(self) -> dict[tuple[int, ...], int]:
        """The place of each filled bin, by its coordinates."""
        return {tuple(each): idx for idx, each in enumerate(self._coordinates.tolist())}

    def _one_for_each_axis(self, values: Sequence[Any]) -> Sequence[Any]:
        if len(values) != len(self._axes):
            raise ArgumentTypeError(f"a bin needs a value for each of {len(self._axes)} axes")
        return values

    def _coordinates_of(self, bin: Bin) -> tuple[int, ...]:
        if hasattr(bin, "__len__"):
            coordinates = tuple(map(int, self._one_for_each_axis(bin)))  # type: ignore[arg-type]
            if not all(
                0 <= each < size for each, size in zip(coordinates, self._shape, strict=True)
            ):
                raise Error(f"the histogram has no bin {list(coordinates)}")
            return coordinates
        if not 0 <= (number := int(bin)) < self.GetNbins():
            raise Error(f"the histogram has {self.GetNbins()} bins, and no bin {number}")
        if self._is_sparse:
            return tuple(self._coordinates[number].tolist())
        strides = (math.prod(self._shape[dim + 1 :]) for dim in range(len(self._shape)))
        return tuple(
            number // stride % size for stride, size in zip(strides, self._shape, strict=True)
        )

    def _sum(self, coordinates: tuple[int, ...], which: int) -> float:
        idx = self._idxs.get(coordinates)
        return 0.0 if idx is None else float(self._sums[idx, which])

    def _summed(self, dims: Sequence[int], which: int) -> NDArray[Any]:
        """One of the sums, added up over all axes but these."""
        import numpy as np

        shape = [self._shape[dim] for dim in dims]
        if math.prod(shape) > _MOST_CELLS:
            raise Error(f"that would be over {_MOST_CELLS} bins; take a Projection of fewer")
        total = np.zeros(shape)
        np.add.at(total, tuple(self._coordinates[:, dim] for dim in dims), self._sums[:, which])
        return total
