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

_HAS_RANGE = 1 << 11
_IS_INTEGER = 1 << 22


class TAxis(DrawnAxis):
    """An axis of a histogram. Bins count from 1; 0 is the underflow, and `n + 1` the overflow.

    >>> axis = ROOT.TAxis(10, 0, 100)
    >>> axis.FindBin(25.0), axis.GetBinLowEdge(3), axis.GetBinCenter(3)
    (3, 20.0, 25.0)
    """

    kAxisRange = _HAS_RANGE
    kIsInteger = _IS_INTEGER

    # The histogram whose contents are drawn along this axis, as along y of a `TH1`. Else None.
    _of_contents: _core.Histogram | None = None

    def __init__(self, *binning: Any) -> None:
        """`TAxis(bins, low, high)` or `TAxis(bins, edges)` makes an axis without a histogram."""
        axes, rest = parse_axes(binning or (1, 0, 1), 1)
        if rest:
            raise ArgumentTypeError("a TAxis takes a number of bins, and limits or edges")
        self._attach(_core.Histogram.empty([binning_of(axes[0])], is_sparse=True), 0)

    @classmethod
    def _on(cls, bins: _core.Histogram, idx: int, members: Members) -> TAxis:
        """Wraps axis `idx` of a core histogram. `members` is shared with the owner, not copied."""
        axis = cls.__new__(cls)
        axis._members = members
        axis._attach(bins, idx)
        return axis

    def GetNbins(self) -> int:
        """Returns the number of bins, without the underflow and the overflow."""
        return self._core.bins

    def GetXmin(self) -> float:
        """Returns the lower edge of the first bin, whatever the range."""
        return self._core.limits[0]

    def GetXmax(self) -> float:
        """Returns the upper edge of the last bin, whatever the range."""
        return self._core.limits[1]

    def GetXbins(self) -> TArrayD:
        """Returns the edges of variable bins. The array is empty if the bins are equal."""
        return TArrayD._of(self._core.uneven_edges)

    def IsVariableBinSize(self) -> bool:
        """Returns whether the axis was given by its edges."""
        return bool(self._core.uneven_edges)

    def GetBinWidth(self, bin: int) -> float:
        """Returns the distance between a bin's edges."""
        return self._core.width(bin)

    def GetBinLowEdge(self, bin: int) -> float:
        """Returns the lower edge, which belongs to the bin."""
        return self._core.low_edge(bin)

    def GetBinUpEdge(self, bin: int) -> float:
        """Returns the upper edge, which belongs to the next bin."""
        return self._core.up_edge(bin)

    def GetBinCenter(self, bin: int) -> float:
        """Returns the midpoint of a bin's edges."""
        return self._core.centre(bin)

    def GetBinCenterLog(self, bin: int) -> float:
        """Returns the geometric mean of a bin's edges if they are positive, else their midpoint."""
        low = self.GetBinLowEdge(bin)
        high = self.GetBinUpEdge(bin)
        return float((low * high) ** 0.5) if low > 0 else self.GetBinCenter(bin)

    def FindBin(self, x: float | str) -> int:
        """Returns the bin of a value or a label. An axis that can extend grows to hold it."""
        if isinstance(x, str):
            return self._core.bin_for_label(x) or -1
        return self._core.bin_for(x)

    def FindFixBin(self, x: float | str) -> int:
        """Returns the bin of a value or a label, and never extends. An unknown label gives -1."""
        if isinstance(x, str):
            return self._core.bin_of_label(x) or -1
        return self._core.bin_of(x)

    def GetBinLabel(self, bin: int) -> str:
        """Returns a bin's label, or `""`."""
        return self._core.label(bin)

    def SetBinLabel(self, bin: int, label: str) -> None:
        """Labels a bin, so that it can be found and filled by that text."""
        self._core.set_label(bin, require_text(label, "a label"))

    def GetLabels(self) -> THashList | None:
        """Returns copies of the labels, each with its bin as its unique id. None without labels."""
        labels = []
        for bin, label in self._core.labels():
            labels.append(TObjString(label))
            labels[-1].SetUniqueID(bin)
        return THashList._of(labels) if labels else None

    def GetFirst(self) -> int:
        """Returns the first bin of the range, by default 1."""
        return (self._core.range or (1, 0))[0]

    def GetLast(self) -> int:
        """Returns the last bin of the range, by default the last before the overflow."""
        return (self._core.range or (1, self.GetNbins()))[1]

    def SetRange(self, first: int = 0, last: int = 0) -> None:
        """Limits drawing and statistics to these bins, inclusive. Without arguments, to all."""
        overflow = self.GetNbins() + 1
        is_reset = last < first or last < 0 or first > overflow or first == last == 0
        self._core.range = None if is_reset else (max(first, 0), min(last, overflow))

    def SetRangeUser(self, ufirst: float, ulast: float) -> None:
        """Sets the range by values. On the axis of the contents, it sets the minimum and maximum.

        >>> axis = ROOT.TAxis(10, 0, 100)
        >>> axis.SetRangeUser(20, 50)
        >>> axis.GetFirst(), axis.GetLast()
        (3, 5)
        """
        if self._of_contents is not None:
            self._of_contents.extremes = (ufirst, ulast)
            return
        first = self.FindFixBin(ufirst)
        last = self.FindFixBin(ulast)
        first += self.GetBinUpEdge(first) <= ufirst
        last -= self.GetBinLowEdge(last) >= ulast
        self.SetRange(first, last)

    def UnZoom(self) -> None:
        """Clears the range. On the axis of the contents, it also clears the minimum and maximum."""
        self.SetRange()
        if self._of_contents is not None:
            self._of_contents.extremes = (None, None)

    def SetLimits(self, xmin: float, xmax: float) -> None:
        """Moves the ends of the axis. The bins keep their contents, and stand for other values."""
        self._core.limits = (xmin, xmax)

    def Set(self, *binning: Any) -> None:
        """Sets other limits or edges. To change the number of a histogram's bins, use `SetBins`."""
        axes, _ = parse_axes(binning, 1)
        bins, low, high, edges = binning_of(axes[0])
        if self._bins.num_cells == 0 and len(self._bins.shape) == 1:
            self._bins.assign(
                _core.Histogram.empty([Binning(bins, low, high, edges)], is_sparse=True)
            )
        elif bins != self.GetNbins():
            raise Error(
                f"the axis has {self.GetNbins()} bins; the histogram's SetBins changes that"
            )
        self._core.limits = (low, high)
        self._core.uneven_edges = edges

    def CanExtend(self) -> bool:
        """Returns whether the axis grows to hold a value or a label that it lacks."""
        return self._core.flag("can_extend")

    def SetCanExtend(self, canExtend: bool) -> None:
        """Sets whether the axis grows to hold a value or a label that it lacks."""
        self._core.flag("can_extend", bool(canExtend))

    def IsAlphanumeric(self) -> bool:
        """Returns whether the bins stand for labels, and not for numbers."""
        return self._core.flag("is_alphanumeric")

    def CanBeAlphanumeric(self) -> bool:
        """Returns whether labels may make the axis alphanumeric. See `SetNoAlphanumeric`."""
        return not self._core.flag("stays_numeric")

    def SetAlphanumeric(self, alphanumeric: bool = True) -> None:
        """Sets whether the bins stand for labels, and not for numbers."""
        self._core.flag("is_alphanumeric", bool(alphanumeric))

    def SetNoAlphanumeric(self, noalpha: bool = True) -> None:
        """Keeps the axis numeric even if every bin has a label."""
        self._core.flag("stays_numeric", bool(noalpha))
        if self.IsAlphanumeric():
            self.SetCanExtend(False)
            self.SetAlphanumeric(False)

    def LabelsOption(self, option: str = "h") -> None:
        """Turns the labels (`h`, `v`, `d`, `u`), or sorts by label (`a`) or content (`<`, `>`)."""
        from skirret._histogram.labels import arrange_labels

        arrange_labels(self, option)

    def ImportAttributes(self, axis: TAxis) -> None:
        """Copies the title and the style of another axis."""
        bits = self.kCenterTitle | self.kCenterLabels | self.kRotateTitle | self.kNoExponent
        bits |= self.kTickPlus | self.kTickMinus | self.kMoreLogLabels
        for name in (*TAttAxis._defaults, "fTimeFormat"):
            self._members[name] = axis._member(name)
        self.SetTitle(axis.GetTitle())
        self.SetDecimals(axis.GetDecimals())
        self._bits = self._bits & ~bits | axis._bits & bits

    def __deepcopy__(self, memo: dict[int, Any]) -> TAxis:
        """Returns a copy that belongs to no histogram."""
        clone = TAxis(*self._arguments())
        clone._members = dict(self._members)
        for bin, label in self._core.labels():
            clone.SetBinLabel(bin, label)
        clone._core.range = self._core.range
        return clone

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
        """The status bits. The core holds `kAxisRange` and `kIsInteger`."""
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
        self._bins = bins
        self._idx = idx
        self._core = bins.axis(idx)

    def _binning(self) -> Binning:
        return Binning(self._core.bins, *self._core.limits, self._core.uneven_edges)

    def _arguments(self) -> tuple[Any, ...]:
        """Returns the binning as a constructor or a model takes it."""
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
    """Returns the members of a new axis. An offset of 0 lets ROOT place y's title by its labels."""
    offset = 0.0 if name == "yaxis" else 1.0
    return TAxis._defaults | {"class": "TAxis", "fName": name, "fTitleOffset": offset}
