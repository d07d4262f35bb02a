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
    """The bin that holds a value or has a label. A whole number can be added to it."""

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
    """As the step of a slice, it joins so many bins."""

    ngroup: int


def underflow(histogram: Any, axis: int) -> int:
    return 0


def overflow(histogram: Any, axis: int) -> int:
    return int(histogram._axes[axis].GetNbins()) + 1


class _OutOfRangeError(Error, IndexError):
    pass


class _Slice(NamedTuple):
    """What an index says of one axis. The bins are ROOT's, and `stop` is the first beyond."""

    start: int
    stop: int
    # None, `sum`, or a `rebin`.
    action: Any
    is_one_bin: bool = False


class Indexable(Arithmetic, name=""):
    """Bins count from 0 here. What a slice cuts off goes to the flows."""

    def __getitem__(self, index: Any) -> Any:
        slices = self._slices(index, has_flows=True)
        ranges = [(each.start, each.stop - 1) for each in slices]
        if all(each.is_one_bin for each in slices):
            return self.GetBinContent(*(each.start for each in slices))
        if not (
            kept := [idx for idx, each in enumerate(slices) if each.action is not builtins.sum]
        ):
            is_empty = any(last < first for first, last in ranges)
            return 0.0 if is_empty else self._bins.integral(ranges, False)[0]
        if any(slices[idx].stop <= max(slices[idx].start, 1) for idx in kept):
            raise _OutOfRangeError("a slice of a histogram needs at least one bin")
        result = self._summed(kept, ranges) if len(kept) < len(slices) else self._detached()
        result._bins.crop([ranges[idx] for idx in kept])
        result.ResetStats()
        counts = [getattr(slices[idx].action, "ngroup", 1) for idx in kept]
        return result._joined("", *counts) if max(counts) > 1 else result

    def __setitem__(self, index: Any, value: Any) -> None:
        import numpy as np

        def shape_of(slices: list[_Slice]) -> list[int]:
            return [each.stop - each.start for each in slices]

        values, slices = np.asarray(value, float), self._slices(index, has_flows=True)
        if values.ndim == 0 or values.size != np.prod(shape_of(slices)):
            slices = self._slices(index, has_flows=False)
        if all(each.is_one_bin for each in slices):
            return self.SetBinContent(*(each.start for each in slices), float(values))
        if self._is_profile or any(each.action and not each.is_one_bin for each in slices):
            raise Error("only a plain slice of a histogram that is no profile can be assigned to")
        shape, grid = shape_of(slices), self._grid("weights").copy()
        try:
            cells = (
                values.reshape(shape)
                if values.size == np.prod(shape)
                else np.broadcast_to(values, shape)
            )
        except ValueError:
            raise Error(f"the slice has {np.prod(shape)} bins, and not {values.size}") from None
        grid[tuple(slice(each.start, each.stop) for each in slices)] = cells
        self._put_grid("weights", grid)
        self.ResetStats()

    def __iter__(self) -> Iterator[float]:
        """As in PyROOT, all cells with the flows, and the last axis fastest."""
        return map(float, self._grid("contents").flat)

    def __len__(self) -> int:
        return self.GetNcells()

    def _slices(self, index: Any, has_flows: bool) -> list[_Slice]:
        self._bins.flush()
        count = self._dimensions
        if isinstance(index, dict):
            index = tuple(index.get(idx, slice(None)) for idx in range(count))
        given = list(index) if isinstance(index, tuple) else [index]
        if dots := [idx for idx, each in enumerate(given) if each is ...]:
            given[dots[0] : dots[0] + 1] = [slice(None)] * (count + 1 - len(given))
        if len(given) != count or len(dots) > 1:
            raise _OutOfRangeError(f"the histogram needs an index for each of its {count} axes")
        return [self._slice(each, axis, has_flows) for axis, each in enumerate(given)]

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
            bin, first, last = count + 1 if index is len else index(self, axis), 0, count + 1
        else:
            bin, first, last = operator.index(index) + 1, 1, count
            bin += count * (bin < 1)
        if not first <= bin <= last + is_stop:
            raise _OutOfRangeError(f"axis {axis} has {count} bins, and none at {index}")
        return int(bin)

    def _summed(self, kept: list[int], ranges: list[tuple[int, int]]) -> Any:
        """The sum over the given ranges of all axes but `kept`."""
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
