"""`TAxis`: the bins of one axis of a histogram, and how it is drawn."""

from __future__ import annotations

from typing import Any

from skirret import _core
from skirret._classes.attributes import TAttAxis
from skirret._classes.base import Members
from skirret._classes.drawn_axis import DrawnAxis
from skirret._classes.lists import THashList
from skirret._classes.values import TObjString
from skirret._common.errors import ArgumentTypeError, Error, require_text
from skirret._histogram.binning import Binning, binning_of, parse_axes
from skirret._histogram.buffers import TArrayD

_HAS_RANGE, _IS_INTEGER = 1 << 11, 1 << 22


class TAxis(DrawnAxis):
    """Bins numbered from 1. Bin 0 is the underflow, and the last plus one the overflow."""

    kAxisRange, kIsInteger = _HAS_RANGE, _IS_INTEGER

    # For the axis that a histogram's contents are drawn along, that histogram's numbers.
    _of_contents: _core.Histogram | None = None

    def __init__(self, *binning: Any) -> None:
        """`TAxis(bins, low, high)` or `TAxis(bins, edges)` makes one that is in no histogram."""
        axes, rest = parse_axes(binning or (1, 0, 1), 1)
        if rest:
            raise ArgumentTypeError("a TAxis takes a number of bins, and limits or edges")
        self._attach(_core.Histogram.empty([binning_of(axes[0])], is_sparse=True), 0)

    @classmethod
    def _on(cls, bins: _core.Histogram, idx: int, members: Members) -> TAxis:
        """A face on an axis of a histogram, which keeps its `members`."""
        axis = cls.__new__(cls)
        axis._members = members
        axis._attach(bins, idx)
        return axis

    def GetNbins(self) -> int:
        return self._core.bins

    def GetXmin(self) -> float:
        return self._core.limits[0]

    def GetXmax(self) -> float:
        return self._core.limits[1]

    def GetXbins(self) -> TArrayD:
        """The edges, or nothing if the bins are equal."""
        return TArrayD._of(self._core.uneven_edges)

    def IsVariableBinSize(self) -> bool:
        return bool(self._core.uneven_edges)

    def GetBinWidth(self, bin: int) -> float:
        return self._core.width(bin)

    def GetBinLowEdge(self, bin: int) -> float:
        return self._core.low_edge(bin)

    def GetBinUpEdge(self, bin: int) -> float:
        return self._core.up_edge(bin)

    def GetBinCenter(self, bin: int) -> float:
        return self._core.centre(bin)

    def GetBinCenterLog(self, bin: int) -> float:
        low, high = self.GetBinLowEdge(bin), self.GetBinUpEdge(bin)
        return float((low * high) ** 0.5) if low > 0 else self.GetBinCenter(bin)

    def FindBin(self, x: float | str) -> int:
        """An axis that can extend grows to hold the value, or the label."""
        if isinstance(x, str):
            return self._core.bin_for_label(x) or -1
        return self._core.bin_for(x)

    def FindFixBin(self, x: float | str) -> int:
        if isinstance(x, str):
            return self._core.bin_of_label(x) or -1
        return self._core.bin_of(x)

    def GetBinLabel(self, bin: int) -> str:
        return self._core.label(bin)

    def SetBinLabel(self, bin: int, label: str) -> None:
        self._core.set_label(bin, require_text(label, "a label"))

    def GetLabels(self) -> THashList | None:
        """Copies of the labels, each with its bin as its unique id. None if there are none."""
        labels = []
        for bin, label in self._core.labels():
            labels.append(TObjString(label))
            labels[-1].SetUniqueID(bin)
        return THashList._of(labels) if labels else None

    def GetFirst(self) -> int:
        return (self._core.range or (1, 0))[0]

    def GetLast(self) -> int:
        return (self._core.range or (1, self.GetNbins()))[1]

    def SetRange(self, first: int = 0, last: int = 0) -> None:
        """Only these bins are then drawn, and count in the statistics. Without any, all do."""
        overflow = self.GetNbins() + 1
        is_reset = last < first or last < 0 or first > overflow or first == last == 0
        self._core.range = None if is_reset else (max(first, 0), min(last, overflow))

    def SetRangeUser(self, ufirst: float, ulast: float) -> None:
        """The same by values. For the axis of the contents, it sets the minimum and the maximum."""
        if self._of_contents is not None:
            self._of_contents.extremes = (ufirst, ulast)
            return
        first, last = self.FindFixBin(ufirst), self.FindFixBin(ulast)
        first += self.GetBinUpEdge(first) <= ufirst
        last -= self.GetBinLowEdge(last) >= ulast
        self.SetRange(first, last)

    def UnZoom(self) -> None:
        self.SetRange()
        if self._of_contents is not None:
            self._of_contents.extremes = (None, None)

    def SetLimits(self, xmin: float, xmax: float) -> None:
        """The bins keep their contents, and stand for other values."""
        self._core.limits = (xmin, xmax)

    def Set(self, *binning: Any) -> None:
        """Gives it other limits or edges. A histogram's `SetBins` also changes their number."""
        axes, _ = parse_axes(binning, 1)
        bins, low, high, edges = binning_of(axes[0])
        if self._bins.num_cells == 0 and len(self._bins.shape) == 1:
            self._bins.assign(_core.Histogram.empty([(bins, low, high, edges)], is_sparse=True))
        elif bins != self.GetNbins():
            raise Error(
                f"the axis has {self.GetNbins()} bins; the histogram's SetBins changes that"
            )
        self._core.limits, self._core.uneven_edges = (low, high), edges

    def CanExtend(self) -> bool:
        return self._core.flag("can_extend")

    def SetCanExtend(self, canExtend: bool) -> None:
        self._core.flag("can_extend", bool(canExtend))

    def IsAlphanumeric(self) -> bool:
        return self._core.flag("is_alphanumeric")

    def CanBeAlphanumeric(self) -> bool:
        return not self._core.flag("stays_numeric")

    def SetAlphanumeric(self, alphanumeric: bool = True) -> None:
        self._core.flag("is_alphanumeric", bool(alphanumeric))

    def SetNoAlphanumeric(self, noalpha: bool = True) -> None:
        self._core.flag("stays_numeric", bool(noalpha))
        if self.IsAlphanumeric():
            self.SetCanExtend(False)
            self.SetAlphanumeric(False)

    def LabelsOption(self, option: str = "h") -> None:
        """Turns the labels with `h`, `v`, `d` or `u`, and sorts them with `a`, `<` or `>`."""
        from skirret._histogram.labels import arrange_labels

        arrange_labels(self, option)

    def ImportAttributes(self, axis: TAxis) -> None:
        """Takes the title and the style of another."""
        bits = self.kCenterTitle | self.kCenterLabels | self.kRotateTitle | self.kNoExponent
        bits |= self.kTickPlus | self.kTickMinus | self.kMoreLogLabels
        for name in (*TAttAxis._defaults, "fTimeFormat"):
            self._members[name] = axis._member(name)
        self.SetTitle(axis.GetTitle())
        self.SetDecimals(axis.GetDecimals())
        self._bits = self._bits & ~bits | axis._bits & bits

    def __deepcopy__(self, memo: dict[int, Any]) -> TAxis:
        """A copy belongs to no histogram."""
        twin = TAxis(*self._arguments())
        twin._members = dict(self._members)
        for bin, label in self._core.labels():
            twin.SetBinLabel(bin, label)
        twin._core.range = self._core.range
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        return TAxis._on, (self._bins, self._idx, self._members)

    @property
    def _name(self) -> str:
        return str(self._members.get("fName", ""))

    @_name.setter
    def _name(self, name: str) -> None:
        self._members["fName"] = name

    @property
    def _title(self) -> str:
        return str(self._members.get("fTitle", ""))

    @_title.setter
    def _title(self, title: str) -> None:
        self._members["fTitle"] = title

    @property
    def _bits(self) -> int:
        """Two of them are the core's."""
        kept = int(self._members.get("fBits", 0)) & ~(_HAS_RANGE | _IS_INTEGER)
        return (
            kept | _HAS_RANGE * bool(self._core.range) | _IS_INTEGER * self._core.flag("is_integer")
        )

    @_bits.setter
    def _bits(self, bits: int) -> None:
        self._members["fBits"] = bits
        self._core.flag("is_integer", bool(bits & _IS_INTEGER))
        self._core.range = (self.GetFirst(), self.GetLast()) if bits & _HAS_RANGE else None

    def _attach(self, bins: _core.Histogram, idx: int) -> None:
        self._bins, self._idx, self._core = bins, idx, bins.axis(idx)

    def _binning(self) -> Binning:
        return (self._core.bins, *self._core.limits, self._core.uneven_edges)

    def _arguments(self) -> tuple[Any, ...]:
        """As a constructor or a model takes them."""
        bins, low, high, edges = self._binning()
        return (bins, edges) if edges else (bins, low, high)

    def _edges(self) -> list[float]:
        return self._core.edges()

    def _stored(self) -> Members:
        return super()._stored() | {"bins": self.__deepcopy__({})._bins}

    def _restore(self, members: Members) -> None:
        self._attach(members.pop("bins"), 0)
        self._members = members


def new_axis_members(name: str) -> Members:
    """Those of a new histogram's axis. ROOT places the title of y by the width of its labels."""
    offset = 0.0 if name == "yaxis" else 1.0
    return TAxis._defaults | {"class": "TAxis", "fName": name, "fTitleOffset": offset}
