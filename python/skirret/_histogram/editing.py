"""The methods that fill a histogram, set its bins and change its axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from skirret._classes.options import parse_options
from skirret._common.errors import ArgumentTypeError, Error
from skirret._histogram import defaults
from skirret._histogram.axis import TAxis
from skirret._histogram.binning import binning_of, parse_axes
from skirret._histogram.buffers import doubles
from skirret._histogram.statistics import Summarised

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MIN_BUFFER = 100


class Editable(Summarised, name=""):
    """The methods of `TH1` that fill it, set its bins and change its axes."""

    kNoAxis = 0
    kXaxis = 1
    kYaxis = 2
    kZaxis = 4
    kAllAxes = 7

    def Fill(self, *values_and_weight: Any) -> Any:
        """Fills an entry, and returns its global bin, or -1 if it does not count in statistics.

        It takes a number or a label for each axis, a profile's value, and perhaps a weight. With
        arrays in place of the numbers, it fills an entry for each item, and returns None.

        >>> h = ROOT.TH1D("pt", "", 2, 0, 10)
        >>> h.Fill(7.0, 0.5)
        2
        >>> h.Fill(np.array([1.0, 2.0]))
        >>> h.values().tolist()
        [2.0, 0.5]
        """
        if (
            not values_and_weight
            or not hasattr(values_and_weight[0], "__len__")
            or isinstance(values_and_weight[0], str)
        ):
            return self._bins.fill(values_and_weight)
        count = self._dimensions + self._is_profile
        columns = values_and_weight[:count]
        (weights,) = values_and_weight[count:] or [None]
        return self._fill_columns(
            [*map(doubles, columns)], None if weights is None else doubles(weights)
        )

    def FillN(self, ntimes: int, *arrays: Any) -> None:
        """Fills `ntimes` entries from an array for each value, weights or None, and any stride."""
        count = self._dimensions + self._is_profile
        if len(arrays) not in (count + 1, count + 2):
            raise ArgumentTypeError(f"FillN takes a count, {count} arrays, and weights or None")
        weights = arrays[count]
        stride = [*arrays[count + 1 :], 1][0]

        def column(values: Any) -> NDArray[Any]:
            return doubles(values, max((ntimes - 1) * stride + 1, 0))[::stride]

        has_weights = hasattr(weights, "__len__")
        self._fill_columns([*map(column, arrays[:count])], column(weights) if has_weights else None)

    def SetBinContent(self, *bins_and_content: Any) -> None:
        """Sets a bin: `SetBinContent(bin, content)`, or with a number for each axis.

        As in ROOT, that counts as an entry, and the statistics then come from the bins.

        >>> h = ROOT.TH1D("pt", "", 2, 0, 10)
        >>> h.SetBinContent(2, 9.0)
        >>> h.GetBinError(2), h.GetMean()
        (3.0, 7.5)
        """
        *bins, content = bins_and_content
        cell = self._cell(*bins)
        if cell >= self._bins.num_cells - 1 and self._dimensions == 1:
            self._grow_to(cell)
        self._bins.set_content(cell, content)
        self._bins.note_set_by_hand()

    def AddBinContent(self, *bins_and_weight: Any) -> None:
        """Adds a weight, by default 1, to a bin. Errors, statistics and entries do not change."""
        count = len(bins_and_weight)
        is_by_axis = count > 2 and count >= self._dimensions
        num_bins = self._dimensions if is_by_axis else 1
        (weight,) = bins_and_weight[num_bins:] or [1.0]
        self._bins.add_content(self._cell(*bins_and_weight[:num_bins]), weight)

    def SetBinError(self, *bins_and_error: Any) -> None:
        """Sets a bin's error, which is the last argument. The errors become symmetric."""
        *bins, error = bins_and_error
        self._bins.set_variance(self._cell(*bins), error * error)
        self._members["fBinStatErrOpt"] = self.kNormal

    def SetContent(self, content: Sequence[float]) -> None:
        """Sets all contents from an array by global number, which includes the flow bins."""
        self._bins.put(
            "sums" if self._is_profile else "weights", doubles(content, self.GetNcells()).tobytes()
        )
        self._bins.note_set_by_hand()
        self._bins.entries = self.GetNcells()

    def SetError(self, error: Sequence[float]) -> None:
        """Sets all errors from an array by global number, which includes the flow bins."""
        for cell, value in enumerate(doubles(error, self.GetNcells())):
            self.SetBinError(cell, value)

    def ClearUnderflowAndOverflow(self) -> None:
        """Zeroes the contents and the errors of all flow bins."""
        import numpy as np

        inside = (slice(1, -1),) * self._dimensions
        names = ["sums", "squared values"] if self._is_profile else ["weights", "squares"]
        for name in names[: 1 + bool(self.GetSumw2N())]:
            self._put_grid(name, np.pad(self._grid(name)[inside], 1))

    def Sumw2(self, flag: bool = True) -> None:
        """Keeps each bin's sum of squared weights for its error, or with False drops those sums.

        Filling with a weight, `Scale` and `SetBinError` also start to keep them.
        """
        self._bins.keeps_squares = bool(flag)

    def Reset(self, option: str = "") -> None:
        """Empties the bins, the statistics, the contours and the list of functions.

        `"ICE"` empties only the bins, and `"ICES"` also the statistics. `"M"` also unsets the
        minimum and the maximum.
        """
        words = parse_options(option, "Reset", "ice", "m", "s")
        self._bins.clear("ice" in words and "s" not in words)
        if "m" in words:
            self._bins.extremes = (None, None)
        if "ice" not in words:
            self._members.pop("fContour", None)
            self._members.pop("fFunctions", None)
            self.GetListOfFunctions().Clear()

    def SetBins(self, *binning: Any) -> None:
        """Replaces the axes. As in ROOT, the contents are not moved, and so lose their meaning."""
        axes, rest = parse_axes(binning, self._dimensions)
        if rest:
            raise ArgumentTypeError(f"SetBins takes the bins of {self._dimensions} axes")
        self._bins.reshape([*map(binning_of, axes)])

    def SetCanExtend(self, extendBitMask: int) -> int:
        """Sets which axes grow to hold a value, such as `kXaxis`. Returns the earlier mask."""
        earlier = sum(axis.CanExtend() << idx for idx, axis in enumerate(self._axes))
        for idx, axis in enumerate(self._axes):
            axis.SetCanExtend(bool(extendBitMask >> idx & 1))
        return earlier

    def CanExtendAllAxes(self) -> bool:
        """Returns whether every axis grows to hold a value beyond it."""
        return all(map(TAxis.CanExtend, self._axes))

    def ExtendAxis(self, x: float, axis: TAxis) -> None:
        """Widens one of the histogram's axes to hold `x`, if that axis can extend."""
        if axis not in self._axes:
            raise Error("ExtendAxis takes one of the histogram's own axes")
        if axis.CanExtend():
            axis._core.extend_to(x)

    def LabelsDeflate(self, axis: str = "X") -> None:
        """Drops the bins of an axis that follow its last label."""
        self._one_axis(axis)._core.deflate()

    def LabelsInflate(self, axis: str = "X") -> None:
        """Doubles the number of bins of an axis, to make room for more labels."""
        self._one_axis(axis)._core.inflate()

    def LabelsOption(self, option: str = "h", axis: str = "X") -> None:
        """Turns or sorts the labels of an axis. See `TAxis.LabelsOption`."""
        self._one_axis(axis).LabelsOption(option)

    @staticmethod
    def GetDefaultBufferSize() -> int:
        """Returns how many entries decide the limits of an axis that was given none."""
        return defaults.buffer_size

    @staticmethod
    def SetDefaultBufferSize(buffersize: int = 1000) -> None:
        """Sets how many entries decide the limits of an axis that was given none."""
        defaults.buffer_size = max(int(buffersize), 0)

    def SetBuffer(self, buffersize: int, option: str = "") -> None:
        """Buffers so many entries, at least 100, before they are binned. 0 ends the buffer."""
        self._bins.start_buffer(max(buffersize, _MIN_BUFFER) if buffersize > 0 else 0)

    def GetBufferLength(self) -> int:
        """Returns the number of entries in the buffer."""
        return self._bins.num_buffered

    def GetBufferSize(self) -> int:
        """Returns the buffer's capacity in doubles, as ROOT lays it out. 0 without a buffer."""
        capacity = self._bins.buffer_capacity
        return capacity and 1 + capacity * (1 + self._dimensions + self._is_profile)

    def BufferEmpty(self, action: int = 0) -> int:
        """Bins the buffered entries and returns their count. A positive `action` ends buffering."""
        count = self.GetBufferLength()
        self._bins.flush()
        if action > 0:
            self._bins.start_buffer(0)
        return count

    def _fill_columns(self, columns: Sequence[NDArray[Any]], weights: NDArray[Any] | None) -> None:
        """Fills arrays of doubles, exactly as `Fill` would entry by entry."""
        import numpy as np

        arrays = [*columns, np.ones(len(columns[0])) if weights is None else weights]
        self._bins.fill_columns([np.asarray(column, float).tobytes() for column in arrays])

    def _extend(self, axis: int, value: float) -> None:
        """Extends an axis to hold `value`. C++ calls this, and fills by itself otherwise."""
        self._axes[axis].FindBin(value)

    def _one_axis(self, letter: str) -> TAxis:
        axes = [axis for axis in self._axes_named(letter[:1]) if axis in self._axes]
        if not axes:
            raise Error(f'the histogram has no axis "{letter}"')
        return axes[0]

    def _grow_to(self, cell: int) -> None:
        """Adds bins to an extendable axis, as ROOT does, until `cell` is not the overflow."""
        axis = self._axes[0]
        while cell > axis.GetNbins() and (axis.CanExtend() or axis.GetTimeDisplay()):
            axis._core.inflate()
