"""A histogram's state, and the methods that read its axes and its bins."""

from __future__ import annotations

import math
import sys
from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from skirret import _core
from skirret._classes import current_style
from skirret._classes.attributes import TAttFill, TAttLine, TAttMarker
from skirret._classes.base import Members, require_own, split_title
from skirret._classes.directory import Owned
from skirret._classes.options import parse_options
from skirret._classes.with_functions import WithFunctions
from skirret._common.errors import ArgumentTypeError, Error
from skirret._histogram import defaults
from skirret._histogram.axis import TAxis, new_axis_members
from skirret._histogram.buffers import TArrayD, give

if TYPE_CHECKING:
    from numpy.typing import NDArray

Self = TypeVar("Self", bound="Binned")

_AXES = {"fXaxis": "xaxis", "fYaxis": "yaxis", "fZaxis": "zaxis"}
_FLAGS = {"is_average": 1 << 18, "is_unweighted": 1 << 19}
_NUMPY_TYPES = {"C": "i1", "S": "i2", "I": "i4", "L": "i8", "F": "f4", "D": "f8"}
_NOT_PICKLED = ("_all_axes", "_axes", "_deferred")
# The greatest `float`, from which ROOT starts to look for an extreme.
_MOST = 3.4028234663852886e38


class Binned(Owned, WithFunctions, TAttLine, TAttFill, TAttMarker, name=""):
    """The base of `TH1`: its axes, its bins, and the methods that read them.

    A method that takes a bin takes a number for each axis, or ROOT's one global number.
    """

    kNormal, kPoisson, kPoisson2 = range(3)
    kIgnore, kConsider, kNeutral = range(3)
    kIsAverage, kIsNotW = _FLAGS.values()

    _defaults: ClassVar[Members] = {
        "fLineColor": 602,
        "fBarOffset": 0,
        "fBarWidth": 1000,
        "fOption": "",
        "fBinStatErrOpt": kNormal,
        "fStatOverflows": kNeutral,
        "fScalefactor": 1.0,
    }
    _style_settings = current_style.HISTOGRAM
    _dimensions: ClassVar[int]
    # The last letter of the class, which gives the type of the contents, as in `TH1F`.
    _letter: ClassVar[str]
    _is_profile: ClassVar[bool] = False
    _bins: _core.Histogram
    _deferred: _core.Deferred

    @classmethod
    def _of(cls: type[Self], bins: _core.Histogram, name: str = "") -> Self:
        """Wraps a core histogram. The result is in no directory."""
        histogram = cls.__new__(cls)
        histogram._start(bins, name)
        return histogram

    def SetTitle(self, title: str = "") -> None:
        """Sets the title. Those of the axes may follow, as in `"Dimuons;mass;events"`.

        `#;` stands for a literal `;`.
        """
        self._title, *others = split_title(title)
        for member, other in zip(_AXES, others, strict=False):
            self._members[member]["fTitle"] = other

    def GetDimension(self) -> int:
        """Returns the number of axes: 1, 2 or 3."""
        return self._dimensions

    def GetXaxis(self) -> TAxis:
        """Returns the x axis. Changes to it apply to the histogram."""
        return self._all_axes[0]

    def GetYaxis(self) -> TAxis:
        """Returns the y axis. In one dimension, the contents are drawn along it."""
        return self._all_axes[1]

    def GetZaxis(self) -> TAxis:
        """Returns the z axis. In two dimensions, the contents are drawn along it."""
        return self._all_axes[2]

    def GetNbinsX(self) -> int:
        """Returns the number of bins in x, without the underflow and the overflow."""
        return self._bins.shape[0] - 2

    def GetNbinsY(self) -> int:
        """Returns the number of bins in y, or 1 in one dimension."""
        return self._all_axes[1]._core.bins

    def GetNbinsZ(self) -> int:
        """Returns the number of bins in z, or 1 in fewer than three dimensions."""
        return self._all_axes[2]._core.bins

    def GetNcells(self) -> int:
        """Returns the number of global bins, with all underflows and overflows."""
        return self._bins.num_cells

    GetSize = GetNcells

    def GetBinLowEdge(self, bin: int) -> float:
        """Returns the lower edge of a bin. With several axes, ask the axis instead."""
        return self._only_axis("GetBinLowEdge").low_edge(bin)

    def GetBinCenter(self, bin: int) -> float:
        """Returns the centre of a bin. With several axes, ask the axis instead."""
        return self._only_axis("GetBinCenter").centre(bin)

    def GetBinWidth(self, bin: int) -> float:
        """Returns the width of a bin. With several axes, ask the axis instead."""
        return self._only_axis("GetBinWidth").width(bin)

    def GetBin(self, *bins: int) -> int:
        """Returns the global number of a bin. As in ROOT, numbers are clamped to the flow bins."""
        return self._bins.cell(bins) or 0

    def GetBinXYZ(self, binglobal: int, binx: Any, biny: Any, binz: Any) -> None:
        """Writes a global bin's number on each axis into three `ctypes` integers."""
        for target, bin in zip(
            (binx, biny, binz), [*self._bins.bins_of(binglobal), 0, 0], strict=False
        ):
            give(target, [bin])

    def FindBin(self, *point: float) -> int:
        """Returns the global bin that holds a point. An axis that can extend grows to hold it."""
        return self.GetBin(*map(TAxis.FindBin, self._axes, (*point, 0, 0)))

    def FindFixBin(self, *point: float) -> int:
        """Returns the global bin that holds a point, and never extends an axis."""
        return self.GetBin(*map(TAxis.FindFixBin, self._axes, (*point, 0, 0)))

    def IsBinUnderflow(self, bin: int, axis: int = 0) -> bool:
        """Returns whether a global bin is an underflow of `axis` (1 to 3), or by default of any."""
        bins = self._bins.bins_of(bin)
        return 0 in (bins[axis - 1 : axis] if axis else bins)

    def IsBinOverflow(self, bin: int, axis: int = 0) -> bool:
        """Returns whether a global bin is an overflow of `axis` (1 to 3), or by default of any."""
        pairs = zip(self._bins.bins_of(bin), self._bins.shape, strict=True)
        are_last = [idx == size - 1 for idx, size in pairs]
        return any(are_last[axis - 1 : axis] if axis else are_last)

    def GetBinContent(self, bin: int, *others: int) -> float:
        """Returns the sum of the weights in a bin, or for a profile the mean.

        >>> h = ROOT.TH1D("pt", "", 2, 0, 10)
        >>> h.Fill(np.array([1.0, 2.0, 99.0]))
        >>> h.GetBinContent(1), h.GetBinContent(3)  # Bin 3 is the overflow
        (2.0, 1.0)
        """
        return self._bins.content(self._cell(bin, *others) if others else bin)

    def GetBinError(self, bin: int, *others: int) -> float:
        """Returns a bin's error: the root of its squared weights, or else of its content."""
        return self._bins.error(self._cell(bin, *others) if others else bin)

    def GetBinErrorSqUnchecked(self, bin: int) -> float:
        """Returns the square of a global bin's error."""
        return self.GetBinError(bin) ** 2 if self._is_profile else self._bins.item("squares", bin)

    def GetBinErrorLow(self, *bins: int) -> float:
        """Returns a bin's lower error, which `SetBinErrorOption` can make asymmetric."""
        count, tail = self._poisson(*bins)
        if tail is None:
            return self.GetBinError(*bins)
        return count - _core.gamma_quantile(tail, int(count)) if int(count) else 0.0

    def GetBinErrorUp(self, *bins: int) -> float:
        """Returns a bin's upper error, which `SetBinErrorOption` can make asymmetric."""
        count, tail = self._poisson(*bins)
        if tail is None:
            return self.GetBinError(*bins)
        return _core.gamma_quantile(1 - tail, int(count) + 1) - count

    def GetBinErrorOption(self) -> int:
        """Returns the kind of errors: `kNormal`, `kPoisson` or `kPoisson2`."""
        return int(self._member("fBinStatErrOpt"))

    def SetBinErrorOption(self, option: int) -> None:
        """Chooses symmetric errors (`kNormal`) or Poisson intervals.

        `kPoisson` covers 68%, and `kPoisson2` 95%. A weighted histogram keeps symmetric errors.
        """
        if option not in (self.kNormal, self.kPoisson, self.kPoisson2):
            raise Error(f"the option is kNormal, kPoisson or kPoisson2, not {option!r}")
        self._members["fBinStatErrOpt"] = int(option)

    def GetArray(self) -> NDArray[Any]:
        """Returns all bins in the order of their global numbers, as a read-only NumPy copy."""
        import numpy as np

        sums = np.frombuffer(self._bins.array("sums" if self._is_profile else "weights"))
        return np.frombuffer(
            sums.astype(_NUMPY_TYPES[self._letter]).tobytes(), _NUMPY_TYPES[self._letter]
        )

    def GetSumw2(self) -> TArrayD:
        """Returns a writable view of each bin's squared weights, or a profile's squared values."""
        return self._array("squared values" if self._is_profile else "squares")

    def GetSumw2N(self) -> int:
        """Returns the size of `GetSumw2`, which is 0 unless the squares are kept."""
        return self.GetSumw2().GetSize()

    def Integral(self, *arguments: Any) -> float:
        """Returns the sum of the bins in the axes' ranges, by default without the flow bins.

        It also takes a first and a last bin for each axis. With `"width"` at the end, each bin is
        multiplied by its size.

        >>> h = ROOT.TH1D("pt", "", 2, 0, 10)
        >>> h.Fill(np.array([1.0, 7.0, 99.0]))
        >>> h.Integral(), h.Integral(2, 3), h.Integral("width")
        (2.0, 2.0, 10.0)
        """
        return self._integral(*arguments).value

    def IntegralAndError(self, *arguments: Any) -> float:
        """Returns the `Integral`, and writes its error into a `ctypes.c_double` after the bins."""
        count = 2 * self._dimensions
        if len(arguments) <= count:
            raise ArgumentTypeError("IntegralAndError takes two bins for each axis, and an error")
        integral = self._integral(*arguments[:count], *arguments[count + 1 :])
        give(arguments[count], [integral.error])
        return integral.value

    def GetSumOfWeights(self) -> float:
        """Returns the sum of the contents without the flow bins, whatever the axes' ranges."""
        return self.GetSumOfAllWeights(False)

    def GetSumOfAllWeights(self, includeOverflow: bool) -> float:
        """Returns the sum of the contents, with or without the underflows and overflows."""
        margin = int(not includeOverflow)
        ranges = [(margin, size - 1 - margin) for size in self._bins.shape]
        return self._bins.integral(ranges, False).value

    def GetMaximumBin(self, *places: Any) -> int:
        """Returns the global number of the highest bin in range.

        Any `ctypes` integers that are passed receive its number on each axis.
        """
        return self._extreme_bin(1, places)

    def GetMinimumBin(self, *places: Any) -> int:
        """Returns the global number of the lowest bin in range.

        Any `ctypes` integers that are passed receive its number on each axis.
        """
        return self._extreme_bin(-1, places)

    def GetMaximum(self, maxval: float = _MOST) -> float:
        """Returns the maximum that was set, or else the greatest content below `maxval`."""
        return self._extreme(1, maxval, self._bins.extremes[1])

    def GetMinimum(self, minval: float = -_MOST) -> float:
        """Returns the minimum that was set, or else the least content above `minval`."""
        return self._extreme(-1, minval, self._bins.extremes[0])

    def GetMinimumAndMaximum(self, min: Any, max: Any) -> None:
        """Writes the least and the greatest content in range into two `ctypes` numbers."""
        give(min, [self._extreme(-1, -math.inf, None)])
        give(max, [self._extreme(1, math.inf, None)])

    def FindFirstBinAbove(
        self, threshold: float = 0, axis: int = 1, firstBin: int = 1, lastBin: int = -1
    ) -> int:
        """Returns the first bin along `axis` (1 to 3) with a content above `threshold`, or -1."""
        return min(self._bins_above(threshold, axis, firstBin, lastBin), default=-1)

    def FindLastBinAbove(
        self, threshold: float = 0, axis: int = 1, firstBin: int = 1, lastBin: int = -1
    ) -> int:
        """Returns the last bin along `axis` (1 to 3) with a content above `threshold`, or -1."""
        return max(self._bins_above(threshold, axis, firstBin, lastBin), default=-1)

    def Print(self, option: str = "") -> None:
        """Prints a summary. `"all"` or `"range"` also lists the bins, and `"base"` the axes."""
        words = parse_options(option, "Print", "all", "range", "base")
        entries = int(self._bins.entries)
        total = self.GetSumOfWeights()
        print(f"TH1.Print Name  = {self._name}, Entries= {entries}, Total sum= {total:g}")
        if words & {"all", "range"}:
            everything = [(0, size - 1) for size in self._bins.shape]
            sys.stdout.writelines(
                map(self._line, self._bins_in(everything if "all" in words else None))
            )
        elif words:
            axes = (
                f"Nbins{x.upper()}= {axis.GetNbins()},"
                f" {x}min= {axis.GetXmin():g}, {x}max={axis.GetXmax():g}"
                for x, axis in zip("xyz", self._axes, strict=False)
            )
            print(f"          Title = {self._title}\n          {', '.join(axes)}")

    def Clone(self: Self, newname: str = "") -> Self:
        """Returns a copy, under `newname` if that is given. It joins the current directory.

        >>> ROOT.TH1D("pt", "", 2, 0, 10).Clone("ratio")
        <TH1D "ratio": 2 bins from 0 to 10, 0 entries>
        """
        clone = self._detached()
        clone._name = self._name
        clone.SetName(newname or self._name)
        if defaults.joins_directory:
            clone._join_current()
        return clone

    def Copy(self, other: Any) -> None:
        """Overwrites `other`, a histogram of the same class, with a copy of this one."""
        other = require_own(other, type(self), "Copy")
        clone = self._detached()
        other._leave_directory()
        other._restore(clone._stored())
        if defaults.joins_directory:
            other._join_current()

    def __copy__(self: Self) -> Self:
        return self.Clone()

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__() | {"_members": self._members}
        return {name: state[name] for name in state if name not in _NOT_PICKLED}

    def __repr__(self) -> str:
        axes = " by ".join(
            f"{axis.GetNbins()} bins from {axis.GetXmin():g} to {axis.GetXmax():g}"
            for axis in self._axes
        )
        return f'<{self._class_name} "{self._name}": {axes}, {self._bins.entries:.0f} entries>'

    @cached_property
    def _members(self) -> Members:  # type: ignore[override]
        """The members of a histogram from a file, which are converted when first needed."""
        return self._deferred.members()

    @cached_property
    def _all_axes(self) -> list[TAxis]:
        """All three axes. The contents are drawn along the first that the bins do not use."""
        axes = []
        for idx, member in enumerate(_AXES):
            is_binned = idx < self._dimensions
            bins = self._bins if is_binned else TAxis()._bins
            axes.append(TAxis._on(bins, idx * is_binned, self._members[member]))
            axes[-1]._of_contents = self._bins if idx == self._dimensions else None
        return axes

    @cached_property
    def _axes(self) -> list[TAxis]:
        return self._all_axes[: self._dimensions]

    @property
    def _bits(self) -> int:
        """The status bits. The core holds those in `_FLAGS`."""
        kept = int(self._members.get("fBits", 0)) & ~sum(_FLAGS.values())
        return kept | sum(bit for name, bit in _FLAGS.items() if self._bins.flag(name))

    @_bits.setter
    def _bits(self, bits: int) -> None:
        self._members["fBits"] = bits
        for name, bit in _FLAGS.items():
            self._bins.flag(name, bool(bits & bit))

    def _start(self, bins: _core.Histogram, name: str) -> None:
        self._bins = bins
        self._name = name
        self._members = {member: new_axis_members(axis) for member, axis in _AXES.items()}
        bins.round_to(self._letter)
        self._follow_stat_overflows()
        if current_style.changes:
            self._take_style(current_style.changes)

    def _follow_stat_overflows(self) -> None:
        """Tells the core whether the flow bins count in the statistics."""
        setting = self._member("fStatOverflows")
        is_neutral = setting == self.kNeutral
        self._bins.flag(
            "counts_flows", defaults.counts_flows if is_neutral else setting == self.kConsider
        )

    def _detached(self: Self, kind: type[Self] | None = None) -> Self:
        """Returns a copy in no directory, perhaps of another class with as many axes."""
        clone = (kind or type(self))._of(self._bins.copy(), self._name)
        clone._title = self._title
        clone._members = self._members | {member: dict(self._members[member]) for member in _AXES}
        clone._copy_functions_of(self)
        # ROOT's copies lose this setting.
        clone._members["fStatOverflows"] = self.kNeutral
        clone._follow_stat_overflows()
        return clone

    def _stored(self) -> Members:
        return super()._stored() | {"bins": self._bins}

    def _restore(self, members: Members) -> None:
        bins = members.pop("bins")
        if "_bins" in vars(self):
            # The axes that a script holds must stay those of this histogram.
            self._bins.assign(bins)
            for member in _AXES:
                self._members[member].update(members[member])
                members[member] = self._members[member]
        else:
            self._bins = bins
        super()._restore(members)
        if "deferred" in members:
            self._deferred = members["deferred"]
            del self._members
        if defaults.counts_flows:
            self._follow_stat_overflows()

    def _only_axis(self, user: str) -> _core.Axis:
        if self._dimensions > 1:
            raise Error(f"{user} is for histograms with one axis; ask an axis of this one")
        return self._all_axes[0]._core

    def _axes_named(self, letters: str) -> list[TAxis]:
        words = parse_options(letters, "the choice of axes", *"xyz")
        return [axis for x, axis in zip("xyz", self._all_axes, strict=True) if x in words]

    def _cell(self, *bins: int) -> int:
        """Returns a global bin. Unlike `GetBin`, it takes a single number to be global already."""
        if len(bins) == 1:
            return bins[0]
        if not self._dimensions <= len(bins) <= 3:
            raise ArgumentTypeError(f"a bin needs a number for each of {self._dimensions} axes")
        return self._bins.cell(bins) or 0

    def _bins_in(
        self, ranges: Sequence[tuple[int, int]] | None = None
    ) -> Iterator[tuple[int, ...]]:
        """Yields the bins within a range of each axis, by default its own. x varies fastest."""
        per_axis = [range(first, last + 1) for first, last in ranges or self._bins.shown()]
        return (bins[::-1] for bins in product(*per_axis[::-1]))

    def _list(self, name: str) -> array[float]:
        """Returns a flat copy of one of the core's arrays."""
        return array("d", self._bins.array(name))

    def _grid(self, name: str) -> NDArray[Any]:
        """Returns a read-only copy of one of the core's arrays, with a dimension for each axis."""
        import numpy as np

        return np.frombuffer(self._bins.array(name)).reshape(self._bins.shape, order="F")

    def _put_grid(self, name: str, grid: NDArray[Any]) -> None:
        self._bins.put(name, grid.astype(float).tobytes("F"))

    def _array(self, name: str) -> TArrayD:
        bins = self._bins

        def size() -> int:
            return bins.num_cells if name != "squares" or bins.keeps_squares else 0

        return TArrayD(
            lambda: array("d", bins.array(name))[: size()],
            size,
            lambda cell: bins.item(name, cell),
            lambda cell, value: bins.put(name, array("d", [value]).tobytes(), cell),
        )

    def _poisson(self, *bins: int) -> tuple[float, float | None]:
        """Returns a bin's count, and the probability in each tail: None for symmetric errors."""
        count = self.GetBinContent(*bins)
        option = self.GetBinErrorOption()
        if option == self.kNormal or not 0 <= count < math.inf:
            return count, None
        statistics = self._bins.statistics("kept")
        if self.GetSumw2N() and statistics.weights != statistics.squared_weights:
            return count, None
        return count, 0.025 if option == self.kPoisson2 else (1 - 0.682689492) / 2

    def _integral(self, *arguments: Any) -> _core.Integral:
        self._bins.flush()
        if not arguments:
            return self._bins.integral(self._bins.shown(), False)
        has_option = isinstance(arguments[-1], str)
        limits = arguments[: len(arguments) - has_option]
        if len(limits) not in (0, 2 * self._dimensions):
            raise ArgumentTypeError(f"Integral needs arguments for each of {self._dimensions} axes")
        # In ROOT, a last bin before the first one means up to the overflow.
        ranges = [
            (max(first, 0), last if last >= max(first, 0) else size - 1)
            for size, first, last in zip(self._bins.shape, limits[::2], limits[1::2], strict=False)
        ]
        by_volume = has_option and bool(parse_options(arguments[-1], "Integral", "width"))
        return self._bins.integral(ranges or self._bins.shown(), by_volume)

    def _extreme(self, sign: int, limit: float, stored: float | None) -> float:
        if stored is not None:
            return stored
        cell = self._bins.extreme_cell(sign, limit)
        return -sign * _MOST if cell is None else self._bins.content(cell)

    def _extreme_bin(self, sign: int, places: Sequence[Any]) -> int:
        cell = self._bins.extreme_cell(sign, sign * math.inf) or 0
        if places:
            for target, bin in zip(places, [*self._bins.bins_of(cell), 1, 1], strict=False):
                give(target, [bin])
        return cell

    def _bins_above(self, threshold: float, axis: int, first: int, last: int) -> list[int]:
        if not 1 <= axis <= self._dimensions:
            raise Error(f"the histogram has no axis {axis}; they are numbered from 1")
        ranges = [(1, size - 2) for size in self._bins.shape]
        count = ranges[axis - 1][1]
        ranges[axis - 1] = (max(first, 1), last if 0 <= last <= count else count)
        above = (bins for bins in self._bins_in(ranges) if self.GetBinContent(*bins) > threshold)
        return [bins[axis - 1] for bins in above]

    def _line(self, bins: tuple[int, ...]) -> str:
        """Formats one bin for `Print`."""
        place = "".join(f"[{bin}]" for bin in bins)
        fields = [f" fSumw{place}={self.GetBinContent(*bins):g}"]
        for x, axis, bin in zip("xyz", self._axes, bins, strict=False):
            fields.append(f"{x}={axis.GetBinCenter(bin):g}")
        if self.GetSumw2N():
            fields.append(f"error={self.GetBinError(*bins):g}")
        return ", ".join(fields) + "\n"
