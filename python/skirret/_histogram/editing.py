"""The methods that fill a histogram, set its bins and change its axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from skirret._classes.options import words_in
from skirret._common.errors import ArgumentTypeError, Error
from skirret._histogram import defaults
from skirret._histogram.axis import TAxis
from skirret._histogram.binning import binning_of, parse_axes
from skirret._histogram.buffers import doubles
from skirret._histogram.statistics import Summarised

if TYPE_CHECKING:
    from numpy.typing import NDArray

_LEAST_BUFFER = 100


class Editable(Summarised, name=""):
    kNoAxis, kXaxis, kYaxis, kZaxis, kAllAxes = 0, 1, 2, 4, 7

    def Fill(self, *values_and_weight: Any) -> Any:
        """Takes a number or a label for each axis, a profile's value, and perhaps a weight.

        With arrays in place of the numbers, it fills an entry for each of their items.
        """
        if (
            not values_and_weight
            or not hasattr(values_and_weight[0], "__len__")
            or isinstance(values_and_weight[0], str)
        ):
            return self._bins.fill(values_and_weight)
        count = self._dimensions + self._is_profile
        columns, (weights,) = values_and_weight[:count], values_and_weight[count:] or [None]
        return self._fill_columns(
            [*map(doubles, columns)], None if weights is None else doubles(weights)
        )

    def FillN(self, ntimes: int, *arrays: Any) -> None:
        """Takes an array for each value, one of weights or None, and perhaps a stride."""
        count = self._dimensions + self._is_profile
        if len(arrays) not in (count + 1, count + 2):
            raise ArgumentTypeError(f"FillN takes a count, {count} arrays, and weights or None")
        weights, stride = arrays[count], [*arrays[count + 1 :], 1][0]

        def column(given: Any) -> NDArray[Any]:
            return doubles(given, max((ntimes - 1) * stride + 1, 0))[::stride]

        has_weights = hasattr(weights, "__len__")
        self._fill_columns([*map(column, arrays[:count])], column(weights) if has_weights else None)

    def SetBinContent(self, *bins_and_content: Any) -> None:
        *bins, content = bins_and_content
        cell = self._cell(*bins)
        if cell >= self._bins.num_cells - 1 and self._dimensions == 1:
            self._grow_to(cell)
        self._bins.set_content(cell, content)
        self._bins.note_set_by_hand()

    def AddBinContent(self, *bins_and_weight: Any) -> None:
        """Changes the content alone: no error, no statistics and no entries."""
        count = len(bins_and_weight)
        is_by_axis = count > 2 and count >= self._dimensions
        num_bins = self._dimensions if is_by_axis else 1
        (weight,) = bins_and_weight[num_bins:] or [1.0]
        self._bins.add_content(self._cell(*bins_and_weight[:num_bins]), weight)

    def SetBinError(self, *bins_and_error: Any) -> None:
        *bins, error = bins_and_error
        self._bins.set_variance(self._cell(*bins), error * error)
        self._members["fBinStatErrOpt"] = self.kNormal

    def SetContent(self, content: Sequence[float]) -> None:
        """Sets all cells, flows too."""
        self._bins.put(
            "sums" if self._is_profile else "weights", doubles(content, self.GetNcells()).tobytes()
        )
        self._bins.note_set_by_hand()
        self._bins.entries = self.GetNcells()

    def SetError(self, error: Sequence[float]) -> None:
        for cell, own in enumerate(doubles(error, self.GetNcells())):
            self.SetBinError(cell, own)

    def ClearUnderflowAndOverflow(self) -> None:
        import numpy as np

        inside = (slice(1, -1),) * self._dimensions
        names = ["sums", "squared values"] if self._is_profile else ["weights", "squares"]
        for name in names[: 1 + bool(self.GetSumw2N())]:
            self._put_grid(name, np.pad(self._grid(name)[inside], 1))

    def Sumw2(self, flag: bool = True) -> None:
        """Keeps the errors apart from the contents. Weights, `Scale` and `SetBinError` do too."""
        self._bins.keeps_squares = bool(flag)

    def Reset(self, option: str = "") -> None:
        """`"ICE"` keeps the statistics, unless it is `"ICES"`. `"M"` also unsets the extremes."""
        words = words_in(option, "Reset", "ice", "m", "s")
        self._bins.clear("ice" in words and "s" not in words)
        if "m" in words:
            self._bins.extremes = (None, None)
        if "ice" not in words:
            self._members.pop("fContour", None)
            self._members.pop("fFunctions", None)
            self.GetListOfFunctions().Clear()

    def SetBins(self, *binning: Any) -> None:
        """Gives it other axes. As in ROOT, the contents are not moved, and so mean nothing."""
        axes, rest = parse_axes(binning, self._dimensions)
        if rest:
            raise ArgumentTypeError(f"SetBins takes the bins of {self._dimensions} axes")
        self._bins.reshape([*map(binning_of, axes)])

    def SetCanExtend(self, extendBitMask: int) -> int:
        """Says which axes grow to hold a value, such as `kXaxis`. Gives the earlier choice."""
        earlier = sum(axis.CanExtend() << idx for idx, axis in enumerate(self._axes))
        for idx, axis in enumerate(self._axes):
            axis.SetCanExtend(bool(extendBitMask >> idx & 1))
        return earlier

    def CanExtendAllAxes(self) -> bool:
        return all(map(TAxis.CanExtend, self._axes))

    def ExtendAxis(self, x: float, axis: TAxis) -> None:
        if axis not in self._axes:
            raise Error("ExtendAxis takes one of the histogram's own axes")
        if axis.CanExtend():
            axis._core.extend_to(x)

    def LabelsDeflate(self, axis: str = "X") -> None:
        """Cuts an axis off after its last label."""
        self._one_axis(axis)._core.deflate()

    def LabelsInflate(self, axis: str = "X") -> None:
        self._one_axis(axis)._core.inflate()

    def LabelsOption(self, option: str = "h", axis: str = "X") -> None:
        self._one_axis(axis).LabelsOption(option)

    @staticmethod
    def GetDefaultBufferSize() -> int:
        return defaults.buffer_size

    @staticmethod
    def SetDefaultBufferSize(buffersize: int = 1000) -> None:
        """How many entries the limits of an axis that is given none are fitted to."""
        defaults.buffer_size = max(int(buffersize), 0)

    def SetBuffer(self, buffersize: int, option: str = "") -> None:
        self._bins.start_buffer(max(buffersize, _LEAST_BUFFER) if buffersize > 0 else 0)

    def GetBufferLength(self) -> int:
        return self._bins.buffer()[1]

    def GetBufferSize(self) -> int:
        capacity = self._bins.buffer()[0]
        return capacity and 1 + capacity * (1 + self._dimensions + self._is_profile)

    def BufferEmpty(self, action: int = 0) -> int:
        """Fills the buffer's entries into the bins. A positive `action` also ends the buffer."""
        count = self.GetBufferLength()
        self._bins.flush()
        if action > 0:
            self._bins.start_buffer(0)
        return count

    def _fill_columns(self, columns: Sequence[NDArray[Any]], weights: NDArray[Any] | None) -> None:
        """Fills arrays of doubles, exactly as `Fill` would entry by entry."""
        import numpy as np

        arrays = [*columns, np.ones(len(columns[0])) if weights is None else weights]
        self._bins.fill_columns([np.asarray(each, float).tobytes() for each in arrays])

    def _extend(self, axis: int, value: float) -> None:
        """For C++, which fills by itself while no axis must grow."""
        self._axes[axis].FindBin(value)

    def _one_axis(self, letter: str) -> TAxis:
        axes = [each for each in self._axes_named(letter[:1]) if each in self._axes]
        if not axes:
            raise Error(f'the histogram has no axis "{letter}"')
        return axes[0]

    def _grow_to(self, cell: int) -> None:
        """As in ROOT, an axis that can extend gets more bins until this one is no flow."""
        axis = self._axes[0]
        while cell > axis.GetNbins() and (axis.CanExtend() or axis.GetTimeDisplay()):
            axis._core.inflate()
