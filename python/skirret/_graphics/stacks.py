"""`THStack` and `TMultiGraph`: several histograms or graphs on one set of axes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from skirret._classes.base import Members, TNamed, merge_into, require_object, restored
from skirret._classes.graph import TGraph
from skirret._classes.lists import TList, TObjArray
from skirret._classes.with_functions import WithFunctions
from skirret._common.errors import Error
from skirret._graphics import frames, options
from skirret._histogram import TH1
from skirret._histogram.axis import TAxis
from skirret._histogram.styles import UNSET


class Group(TNamed, name=""):
    """The base of `THStack` and `TMultiGraph`: a list of objects that share their axes."""

    _defaults: ClassVar[Members] = {"fMinimum": UNSET, "fMaximum": UNSET}
    # The member that stores the items, and the class that they must have.
    _list_name: ClassVar[str]
    _item_class: ClassVar[type[Any]]
    # The histogram that holds the axes, created on first use.
    _frame: TH1 | None = None

    def __init__(self, name: str = "", title: str = "") -> None:
        super().__init__(name, title)
        self._items = TList()

    def Add(self, item: Any, option: str = "") -> None:
        """Appends an item, without copying it. `option` is for drawing that item."""
        item = require_object(item, self._item_class, f"a {self.ClassName()}")
        options.parse(option, self._item_class.Class_Name())
        self._items.Add(item, option)

    def RecursiveRemove(self, item: Any) -> None:
        """Removes an item from the list."""
        self._items.Remove(item)

    def SetTitle(self, title: str = "") -> None:
        """Sets the title, and optionally those of the axes: `"Dimuons;mass;events"`."""
        super().SetTitle(title)
        if self._frame is not None:
            self._frame.SetTitle(title)

    def SetMinimum(self, minimum: float = UNSET) -> None:
        """Sets the lower end of the y axis. Without an argument it is automatic again."""
        self._members["fMinimum"] = float(minimum)

    def SetMaximum(self, maximum: float = UNSET) -> None:
        """Sets the upper end of the y axis. Without an argument it is automatic again."""
        self._members["fMaximum"] = float(maximum)

    def GetHistogram(self) -> TH1:
        """Returns the empty histogram that holds the axes. There must be at least one item."""
        if self._frame is None:
            if not self._items:
                raise Error(f'the {self.ClassName()} "{self._name}" is empty, and has no axes yet')
            self._frame = self._new_frame()
        return self._frame

    def GetXaxis(self) -> TAxis:
        """Returns the shared x axis. It exists once there is an item, even before `Draw`."""
        return self.GetHistogram().GetXaxis()

    def GetYaxis(self) -> TAxis:
        """Returns the shared y axis. It exists once there is an item, even before `Draw`."""
        return self.GetHistogram().GetYaxis()

    def Merge(self, others: Iterable[Any]) -> int:
        """Merges others of the same class into this one, and returns its number of items."""
        merge_into(self, others)
        return len(self._items)

    def Print(self, option: str = "") -> None:
        """Prints each item with this option."""
        for item in self._items:
            item.Print(option)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def _new_frame(self) -> TH1:
        raise NotImplementedError

    def _stored(self) -> Members:
        frame = None if self._frame is None else self._frame._stored()
        return super()._stored() | {self._list_name: self._items._stored(), "fHistogram": frame}

    def _restore(self, members: Members) -> None:
        items = members.pop(self._list_name, None)
        frame = members.pop("fHistogram", None)
        self._items = restored(items) if items else TList()
        self._frame = restored(frame) if frame and "bins" in frame else None
        super()._restore(members)


class THStack(Group):
    """Histograms that are drawn on top of each other, or with `"nostack"` overlaid.

    >>> stack = ROOT.THStack("backgrounds", ";mass (GeV);events")
    >>> for name, count in (("top", 20), ("diboson", 5)):
    ...     histogram = ROOT.TH1D(name, "", 1, 60, 120)
    ...     histogram.SetBinContent(1, count)
    ...     stack.Add(histogram)
    >>> stack.GetMaximum(), stack.GetMaximum("nostack")
    (25.0, 20.0)
    """

    _list_name = "fHists"
    _item_class = TH1

    def GetHists(self) -> TList | None:
        """Returns the live list of histograms, or None if there are none."""
        return self._items or None

    def GetNhists(self) -> int:
        """Returns the number of histograms."""
        return len(self._items)

    def GetStack(self) -> TObjArray | None:
        """Returns the running sums of the histograms, ending with the total. None if empty."""
        sums: list[Any] = []
        for histogram in self._items:
            total = histogram._detached()
            if sums:
                total.Add(sums[-1])
            sums.append(total)
        return TObjArray._of(sums) or None

    def GetMaximum(self, option: str = "") -> float:
        """Returns the total's highest content, or with `"nostack"` any histogram's.

        With `"e"`, each histogram's error bars count too.
        """
        return self._extreme(1, option)

    def GetMinimum(self, option: str = "") -> float:
        """Returns the total's lowest content. It takes the options of `GetMaximum`."""
        return self._extreme(-1, option)

    def Modified(self) -> None:
        """Discards the axes and their attributes, so that they are rebuilt from the histograms."""
        self._frame = None

    def _total(self) -> TH1:
        if not (sums := self.GetStack()):
            raise Error(f'the stack "{self._name}" is empty')
        return sums.Last()  # type: ignore[no-any-return]

    def _extreme(self, sign: int, option: str, is_log: bool = False) -> float:
        words = options.parse(option, "THStack")
        is_stacked = not options.starting(words, "nostack")
        extremes = []
        for histogram in list(self.GetStack() or ())[-1:] if is_stacked else self._items:
            extreme = histogram.GetMaximum() if sign > 0 else histogram.GetMinimum()
            extremes.append(histogram.GetMinimum(0) if is_log and extreme <= 0 else extreme)
        for histogram in self._items if options.starting(words, "e") else ():
            extremes += (
                histogram.GetBinContent(*bins) + sign * histogram.GetBinError(*bins)
                for bins in histogram._bins_in()
            )
        usable = (extreme for extreme in extremes if extreme > 0 or not is_log)
        return sign * max((sign * extreme for extreme in usable), default=0.0)

    def _new_frame(self) -> TH1:
        first = self._items.First()
        if first.GetDimension() > 1:
            raise Error("only a stack of histograms with one axis can be drawn")
        axes = [histogram.GetXaxis() for histogram in self._items]
        limits = min(axis.GetXmin() for axis in axes), max(axis.GetXmax() for axis in axes)
        frame = frames.empty_histogram(self._name, self._title, limits, first.GetNbinsX())
        if limits == (axes[0].GetXmin(), axes[0].GetXmax()):
            frame.SetBins(*axes[0]._arguments())
        for bin, label in axes[0]._core.labels():
            frame.GetXaxis().SetBinLabel(bin, label)
        return frame


class TMultiGraph(Group, WithFunctions):
    """Graphs that are drawn on one set of axes, which covers them all.

    >>> graphs = ROOT.TMultiGraph()
    >>> graphs.Add(ROOT.TGraph(2, [0, 10], [1, 2]), "L")
    >>> graphs.Add(ROOT.TGraph(2, [5, 20], [3, 1]), "P")
    >>> graphs.GetXaxis().GetXmin(), graphs.GetXaxis().GetXmax()
    (-1.0, 21.0)
    """

    _list_name = "fGraphs"
    _item_class = TGraph

    def Add(self, item: Any, option: str = "") -> None:
        """Appends a graph, or all those of another `TMultiGraph`, with a draw option for them."""
        for graph in item if isinstance(item, TMultiGraph) else [item]:
            super().Add(graph, option)

    def GetListOfGraphs(self) -> TList | None:
        """Returns the live list of graphs, or None if there are none."""
        return self._items or None

    def _extent(self, letter: str) -> tuple[float, float]:
        extents = [graph._extent(letter) for graph in self._items if graph.GetN()] or [(0.0, 1.0)]
        low = min(low for low, _ in extents)
        high = max(high for _, high in extents)
        return low, high + (low == high)

    def _with_margin(self, letter: str) -> tuple[float, float]:
        """Returns the extent plus 5% on each side. In y, the margin stops at zero."""
        low, high = self._extent(letter)
        start = low - 0.05 * (high - low)
        end = high + 0.05 * (high - low)
        if letter == "Y":
            return 0.0 if start < 0 <= low else start, 0.0 if high <= 0 < end else end
        return start, end

    def _new_frame(self) -> TH1:
        bins = max(100, *(graph.GetN() for graph in self._items))
        frame = frames.empty_histogram(self._name, self._title, self._with_margin("X"), bins)
        frame.GetYaxis().SetLimits(*self._with_margin("Y"))
        return frame
