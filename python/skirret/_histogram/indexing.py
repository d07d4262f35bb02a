"""UHI's indexing: `h[3]`, `h[ROOT.uhi.loc(1.5):]`, `h[::ROOT.uhi.rebin(2)]` and `h[:, ::sum]`."""

from __future__ import annotations

import builtins
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from skirret._common.errors import Error
from skirret._histogram.arithmetic import Arithmetic


@dataclass(frozen=True)
class loc:
    """An index for the bin that holds a value or has a label. An integer can be added to it.

    >>> h = ROOT.TH1D("pt", "", 3, 0, 30)
    >>> h[:] = [30, 20, 10]
    >>> h[ROOT.uhi.loc(15.0)], h[ROOT.uhi.loc(15.0) + 1]
    (20.0, 10.0)
    """

    value: float | str
    offset: int = 0

    def __add__(self, offset: int) -> loc:
        return loc(self.value, self.offset + operator.index(offset))

    def __sub__(self, offset: int) -> loc:
        return self + -offset

    def __call__(self, histogram: Any, axis: int) -> int:
        if (bin := histogram._axes[axis].FindFixBin(self.value)) < 0:
            raise _OutOfRangeError(f'axis {axis} has no label "{self.value}"')
        return int(bin) + self.offset


@dataclass(frozen=True)
class rebin:
    """A step of a slice that merges every `ngroup` bins.

    >>> h = ROOT.TH1D("pt", "", 4, 0, 40)
    >>> h[:] = [40, 30, 20, 10]
    >>> h[:: ROOT.uhi.rebin(2)].values().tolist()
    [70.0, 30.0]
    """

    ngroup: int


def underflow(histogram: Any, axis: int) -> int:
    """Returns the underflow bin of an axis. The function itself serves as an index.

    >>> h = ROOT.TH1D("pt", "", 3, 0, 30)
    >>> _ = h.Fill(-1.0)
    >>> h[ROOT.uhi.underflow]
    1.0
    """
    return 0


def overflow(histogram: Any, axis: int) -> int:
    """Returns the overflow bin of an axis. The function itself serves as an index.

    >>> h = ROOT.TH1D("pt", "", 3, 0, 30)
    >>> _ = h.Fill(99.0)
    >>> h[ROOT.uhi.overflow]
    1.0
    """
    return int(histogram._axes[axis].GetNbins()) + 1


class _OutOfRangeError(Error, IndexError):
    """An index that selects no bin."""


class _Slice(NamedTuple):
    """The bins that an index selects on one axis, by ROOT's numbers. `stop` is exclusive."""

    start: int
    stop: int
    # None, `sum`, or a `rebin`.
    action: Any
    is_one_bin: bool = False


class Indexable(Arithmetic, name=""):
    """UHI's indexing of a `TH1`. Bins count from 0, and what a slice cuts off goes to the flows."""

    def __getitem__(self, index: Any) -> Any:
        """Returns a bin's content or a sum of bins, or a new histogram if any axis is sliced."""
        slices = self._slices(index, has_flows=True)
        ranges = [(selected.start, selected.stop - 1) for selected in slices]
        if all(selected.is_one_bin for selected in slices):
            return self.GetBinContent(*(selected.start for selected in slices))
        if not (
            kept := [
                idx for idx, selected in enumerate(slices) if selected.action is not builtins.sum
            ]
        ):
            is_empty = any(last < first for first, last in ranges)
            return 0.0 if is_empty else self._bins.integral(ranges, False).value
        if any(slices[idx].stop <= max(slices[idx].start, 1) for idx in kept):
            raise _OutOfRangeError("a slice of a histogram needs at least one bin")
        result = self._summed(kept, ranges) if len(kept) < len(slices) else self._detached()
        result._bins.crop([ranges[idx] for idx in kept])
        result.ResetStats()
        counts = [getattr(slices[idx].action, "ngroup", 1) for idx in kept]
        return result._rebinned("", *counts) if max(counts) > 1 else result

    def __setitem__(self, index: Any, value: Any) -> None:
        """Sets the contents of a bin or a slice. An array may include the flow bins."""
        import numpy as np

        def shape_of(slices: list[_Slice]) -> list[int]:
            return [selected.stop - selected.start for selected in slices]

        values = np.asarray(value, float)
        slices = self._slices(index, has_flows=True)
        if values.ndim == 0 or values.size != np.prod(shape_of(slices)):
            slices = self._slices(index, has_flows=False)
        if all(selected.is_one_bin for selected in slices):
            return self.SetBinContent(*(selected.start for selected in slices), float(values))
        if self._is_profile or any(
            selected.action and not selected.is_one_bin for selected in slices
        ):
            raise Error("only a plain slice of a histogram that is no profile can be assigned to")
        shape = shape_of(slices)
        grid = self._grid("weights").copy()
        try:
            cells = (
                values.reshape(shape)
                if values.size == np.prod(shape)
                else np.broadcast_to(values, shape)
            )
        except ValueError:
            raise Error(f"the slice has {np.prod(shape)} bins, and not {values.size}") from None
        grid[tuple(slice(selected.start, selected.stop) for selected in slices)] = cells
        self._put_grid("weights", grid)
        self.ResetStats()

    def __iter__(self) -> Iterator[float]:
        """Yields every content as PyROOT does: with the flow bins, and the last axis fastest."""
        return map(float, self._grid("contents").flat)

    def __len__(self) -> int:
        return self.GetNcells()

    def _slices(self, index: Any, has_flows: bool) -> list[_Slice]:
        self._bins.flush()
        count = self._dimensions
        if isinstance(index, dict):
            index = tuple(index.get(idx, slice(None)) for idx in range(count))
        items = list(index) if isinstance(index, tuple) else [index]
        if dots := [idx for idx, item in enumerate(items) if item is ...]:
            items[dots[0] : dots[0] + 1] = [slice(None)] * (count + 1 - len(items))
        if len(items) != count or len(dots) > 1:
            raise _OutOfRangeError(f"the histogram needs an index for each of its {count} axes")
        return [self._slice(item, axis, has_flows) for axis, item in enumerate(items)]

    def _slice(self, index: Any, axis: int, has_flows: bool) -> _Slice:
        if isinstance(index, rebin) or index is builtins.sum:
            index = slice(None, None, index)
        if not isinstance(index, slice):
            bin = self._bin_at(index, axis, is_stop=False)
            return _Slice(bin, bin + 1, builtins.sum, is_one_bin=True)
        if not (index.step is None or index.step is builtins.sum or isinstance(index.step, rebin)):
            raise Error(f"the step of a slice is sum or ROOT.uhi.rebin(n), not {index.step!r}")
        start = (
            int(not has_flows) if index.start is None else self._bin_at(index.start, axis, False)
        )
        stop = (
            overflow(self, axis) + has_flows
            if index.stop is None
            else self._bin_at(index.stop, axis, True)
        )
        if start > stop:
            raise _OutOfRangeError(f"a slice of axis {axis} ends before it starts")
        return _Slice(start, stop, index.step)

    def _bin_at(self, index: Any, axis: int, is_stop: bool) -> int:
        count = self._axes[axis].GetNbins()
        if callable(index):
            bin = count + 1 if index is len else index(self, axis)
            first = 0
            last = count + 1
        else:
            bin = operator.index(index) + 1
            first = 1
            last = count
            bin += count * (bin < 1)
        if not first <= bin <= last + is_stop:
            raise _OutOfRangeError(f"axis {axis} has {count} bins, and none at {index}")
        return int(bin)

    def _summed(self, kept: list[int], ranges: list[tuple[int, int]]) -> Any:
        """Returns the histogram summed over `ranges` on all axes but `kept`."""
        from skirret._histogram.profile import histogram_of

        summed = [
            (0, size - 1) if idx in kept else ranges[idx]
            for idx, size in enumerate(self._bins.shape)
        ]
        result = histogram_of(self._bins.project(kept, summed, False), self._name)
        result._title = self._title
        for axis, idx in zip(result._axes, kept, strict=True):
            axis.ImportAttributes(self._axes[idx])
        return result
