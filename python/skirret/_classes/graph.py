"""`TGraph`: points in a plane. Its subclasses add their errors."""

from __future__ import annotations

import copy
import math
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from skirret import _core
from skirret._classes import current_style
from skirret._classes.attributes import TAttFill, TAttLine, TAttMarker, accessors, text
from skirret._classes.base import Members, TNamed, merge_into, restored, split_title, unwrapped
from skirret._classes.options import parse_options
from skirret._classes.with_functions import WithFunctions
from skirret._common import locations
from skirret._common.errors import ArgumentTypeError, Error, require_integer
from skirret._histogram import TH1, TH1F
from skirret._histogram.axis import TAxis
from skirret._histogram.binning import Binning
from skirret._histogram.buffers import doubles, give
from skirret._histogram.styles import UNSET

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

    from skirret._fit.result import TFitResultPtr

_MAX_POINTS = 2**28
_IS_CLIPPED = 1 << 10
_HAS_STALE_AXES = 1 << 17


class TGraph(TNamed, WithFunctions, TAttLine, TAttFill, TAttMarker):
    """A sequence of points in a plane.

    `TGraph(n, x, y)` copies two arrays, and `TGraph(n)` has `n` points at the origin. It also takes
    a histogram, another graph, or the name of a text file.

    >>> graph = ROOT.TGraph(3, np.array([1.0, 2.0, 3.0]), np.array([2.0, 4.0, 8.0]))
    >>> graph.GetN(), graph.GetPointY(2)
    (3, 8.0)
    """

    _defaults: ClassVar[Members] = {
        "fBits": _IS_CLIPPED,
        "fFillStyle": 1000,
        "fMinimum": UNSET,
        "fMaximum": UNSET,
        "fOption": "",
    }
    _style_settings = current_style.LINE | current_style.MARKER
    # The members that hold a number for each point.
    _row_names: ClassVar[tuple[str, ...]] = ("fX", "fY")
    # The empty histogram that holds the graph's axes. It is made when they are first needed.
    _frame: TH1F | None = None

    def __init__(self, source: Any = None, *arguments: Any) -> None:
        import numpy as np

        # A row for each of `_row_names`. The columns from `_count` on are spare capacity.
        self._room = np.zeros((len(self._row_names), 0))
        self._count = 0
        if source is not None:
            self._name = self._title = "Graph"
        if isinstance(source := unwrapped(source), TGraph):
            self._copy_graph(source)
        elif isinstance(source, TH1):
            self._copy_histogram(source, *arguments)
        elif isinstance(source, str):
            self._read_text(source, *arguments)
        elif hasattr(source, "__len__"):
            self._take_arrays(len(source), source, *arguments)
        elif source is not None:
            self._take_arrays(require_integer(source, "the number of points"), *arguments)

    def SetName(self, name: str = "") -> None:
        """Sets the name, also of the histogram that holds the axes."""
        super().SetName(name)
        if self._frame is not None:
            self._frame.SetName(name)

    def SetTitle(self, title: str = "") -> None:
        """Sets the title. Those of the axes may follow, as in `"Dimuons;mass;events"`."""
        self._title, *others = split_title(title)
        if others or self._frame is not None:
            is_stale = self._frame is None or self.TestBit(_HAS_STALE_AXES)
            self.GetHistogram().SetTitle(title)
            self.SetBit(_HAS_STALE_AXES, is_stale)

    def GetN(self) -> int:
        """Returns the number of points."""
        return self._count

    def GetX(self) -> NDArray[Any]:
        """Returns the x values as a NumPy view. Writing to it changes the points."""
        return self._row("fX")

    def GetY(self) -> NDArray[Any]:
        """Returns the y values as a NumPy view. Writing to it changes the points."""
        return self._row("fY")

    def GetPointX(self, i: int) -> float:
        """Returns the x of point `i`, counted from 0. As in ROOT, it is -1 if there is none."""
        return self._value("fX", i)

    def GetPointY(self, i: int) -> float:
        """Returns the y of point `i`, counted from 0. As in ROOT, it is -1 if there is none."""
        return self._value("fY", i)

    def GetPoint(self, i: int, x: Any, y: Any) -> int:
        """Writes point `i` into two `ctypes` numbers. Returns `i`, or -1 if there is none."""
        if not 0 <= i < self._count:
            return -1
        give(x, [self.GetPointX(i)])
        give(y, [self.GetPointY(i)])
        return i

    def GetErrorXlow(self, i: int) -> float:
        """Returns the error to the left of a point, or -1 if there is no such point or error."""
        return self._value(self._row_for("fEXlow"), i)

    def GetErrorXhigh(self, i: int) -> float:
        """Returns the error to the right of a point, or -1 if there is no such point or error."""
        return self._value(self._row_for("fEXhigh"), i)

    def GetErrorYlow(self, i: int) -> float:
        """Returns the error below a point, or -1 if there is no such point or error."""
        return self._value(self._row_for("fEYlow"), i)

    def GetErrorYhigh(self, i: int) -> float:
        """Returns the error above a point, or -1 if there is no such point or error."""
        return self._value(self._row_for("fEYhigh"), i)

    def GetErrorX(self, i: int) -> float:
        """Returns the x error of a point: the root mean square of its two sides."""
        return _mean_error(self.GetErrorXlow(i), self.GetErrorXhigh(i))

    def GetErrorY(self, i: int) -> float:
        """Returns the y error of a point: the root mean square of its two sides."""
        return _mean_error(self.GetErrorYlow(i), self.GetErrorYhigh(i))

    def Set(self, n: int) -> None:
        """Changes the number of points. New ones are zero."""
        import numpy as np

        if (count := max(require_integer(n, "the number of points"), 0)) > _MAX_POINTS:
            raise Error(f"a graph has at most {_MAX_POINTS} points")
        self._room[:, count : self._count] = 0
        if count > self._room.shape[1]:
            more = max(count, 2 * self._count) - self._room.shape[1]
            self._room = np.pad(self._room, [(0, 0), (0, more)])
        self._count = count

    def SetPoint(self, i: int, x: float, y: float) -> None:
        """Sets point `i`. The graph grows to have it, with any new points before it at zero.

        >>> graph = ROOT.TGraph()
        >>> graph.SetPoint(2, 5.0, 7.0)
        >>> graph.GetY().tolist()
        [0.0, 0.0, 7.0]
        """
        self._set(i, fX=x, fY=y)

    def SetPointX(self, i: int, x: float) -> None:
        """Sets the x of point `i`, and grows the graph if need be."""
        self._set(i, fX=x)

    def SetPointY(self, i: int, y: float) -> None:
        """Sets the y of point `i`, and grows the graph if need be."""
        self._set(i, fY=y)

    def AddPoint(self, x: float, y: float) -> None:
        """Appends a point after the last one."""
        self.SetPoint(self._count, x, y)

    def InsertPointBefore(self, ipoint: int, x: float, y: float) -> None:
        """Inserts a point at index `ipoint`, and moves the later ones up."""
        if not 0 <= ipoint <= self._count:
            raise Error(f"the graph has {self._count} points, and none at {ipoint}")
        self.AddPoint(x, y)
        self._rows[:, ipoint:] = self._rows[:, [-1, *range(ipoint, self._count - 1)]]

    def RemovePoint(self, ipoint: int) -> int:
        """Removes a point. Returns its index, or -1 if there is none."""
        if not 0 <= ipoint < self._count:
            return -1
        self._rows[:, ipoint:-1] = self._rows[:, ipoint + 1 :]
        self.Set(self._count - 1)
        return ipoint

    def MovePoints(self, dx: float, dy: float) -> None:
        """Shifts all points by `dx` and `dy`."""
        self._rows[:2] += [[dx], [dy]]

    def Scale(self, c1: float = 1.0, option: str = "y") -> None:
        """Multiplies the coordinates that the option names (`"x"`, `"y"`), and their errors."""
        letters = parse_options(option, "Scale", *"xy")
        for name in self._row_names:
            if name.removeprefix("fE").removeprefix("f")[0].lower() in letters:
                self._row(name)[...] *= c1

    def Sort(self) -> None:
        """Sorts the points by increasing x. Ties keep their order."""
        self._rows[...] = self._rows[:, self.GetX().argsort(kind="stable")]

    def Merge(self, others: Iterable[Any]) -> int:
        """Appends the points of other graphs, and returns the new number of points."""
        merge_into(self, others)
        return self._count

    def GetMean(self, axis: int = 1) -> float:
        """Returns the mean of x (axis 1) or y (axis 2), or 0 without points."""
        return float(self._along(axis).mean()) if self._count else 0.0

    def GetRMS(self, axis: int = 1) -> float:
        """Returns the standard deviation of x (axis 1) or y (axis 2), or 0 without points."""
        return float(self._along(axis).std()) if self._count else 0.0

    def GetCovariance(self) -> float:
        """Returns the covariance of x and y. The errors play no part."""
        return (
            float((self.GetX() * self.GetY()).mean()) - self.GetMean(1) * self.GetMean(2)
            if self._count
            else 0.0
        )

    def GetCorrelationFactor(self) -> float:
        """Returns the correlation of x and y, or 0 if either is constant."""
        spreads = self.GetRMS(1) * self.GetRMS(2)
        return self.GetCovariance() / spreads if spreads else 0.0

    def Integral(self, first: int = 0, last: int = -1) -> float:
        """Returns the area of the closed polygon through the points `first` to `last`."""
        import numpy as np

        xs, ys = self._rows[:2, max(first, 0) : None if last < 0 else last + 1]
        return abs(float(((ys + np.roll(ys, -1)) * (np.roll(xs, -1) - xs)).sum())) / 2

    def Eval(self, x: float, spline: Any = None, option: str = "") -> float:
        """Returns y at `x`, interpolated linearly, or extrapolated from the two nearest points.

        The option `"S"` uses a cubic spline, which needs a C++ compiler.

        >>> ROOT.TGraph(2, np.array([0.0, 10.0]), np.array([0.0, 5.0])).Eval(4.0)
        2.0
        """
        if spline or parse_options(option, "Eval", "s"):
            from skirret._cpp.calls import evaluate

            return float(
                spline.Eval(x)
                if spline
                else evaluate('($0).Eval($1, nullptr, "S")', self, float(x))
            )
        xs = self.GetX().tolist()
        ys = self.GetY().tolist()
        if len(xs) < 2 or x in xs:
            return float(ys[xs.index(x)] if len(xs) > 1 else sum(ys))
        below, above = (_nearest(xs, x, side) for side in (-1, 1))
        one, other = (below[0], above[0]) if below and above else below or above or (0, 0)
        if xs[one] == xs[other]:
            return float(ys[other if not above else one])
        return float(ys[other] + (x - xs[other]) * (ys[one] - ys[other]) / (xs[one] - xs[other]))

    def Fit(
        self, f1: Any, option: str = "", goption: str = "", xmin: float = 0.0, xmax: float = 0.0
    ) -> TFitResultPtr:
        """Fits a `TF1`, or the function of that name, and keeps a copy in the list of functions.

        `goption` is the option for drawing, and `xmin` and `xmax` limit the fit.

        >>> graph = ROOT.TGraph(3, np.array([0.0, 1.0, 2.0]), np.array([1.0, 3.0, 5.0]))
        >>> result = graph.Fit("pol1", "QS0")
        >>> round(result.Parameter(1), 3)
        2.0
        """
        from skirret._fit.fitting import fit

        return fit(self, f1, option, goption, xmin, xmax)

    def ComputeRange(self, xmin: Any, ymin: Any, xmax: Any, ymax: Any) -> None:
        """Writes the bounds of the points, with their errors, into four `ctypes` numbers."""
        left, right = self._extent("X")
        bottom, top = self._extent("Y")
        for target, value in zip((xmin, ymin, xmax, ymax), (left, bottom, right, top), strict=True):
            give(target, [value])

    def GetHistogram(self) -> TH1F:
        """Returns the empty histogram that holds the axes, with a 10% margin around the points."""
        if self._frame is None or self.TestBit(_HAS_STALE_AXES):
            self._fit_frame()
        assert self._frame is not None
        return self._frame

    def GetXaxis(self) -> TAxis:
        """Returns the x axis that the graph is drawn with."""
        return self.GetHistogram().GetXaxis()

    def GetYaxis(self) -> TAxis:
        """Returns the y axis that the graph is drawn with."""
        return self.GetHistogram().GetYaxis()

    def GetMinimum(self) -> float:
        """Returns the lower end of y that was set, or -1111. It does not look at the points."""
        return float(self._member("fMinimum"))

    def GetMaximum(self) -> float:
        """Returns the upper end of y that was set, or -1111. It does not look at the points."""
        return float(self._member("fMaximum"))

    def SetMinimum(self, minimum: float = UNSET) -> None:
        """Sets the lower end of the y axis for drawing."""
        self._members["fMinimum"] = float(minimum)
        self.GetHistogram().SetMinimum(minimum)

    def SetMaximum(self, maximum: float = UNSET) -> None:
        """Sets the upper end of the y axis for drawing."""
        self._members["fMaximum"] = float(maximum)
        self.GetHistogram().SetMaximum(maximum)

    GetOption, SetOption = accessors("fOption", text, " ", about="the default option for drawing")

    def Print(self, option: str = "") -> None:
        """Prints each point on a line, with its errors."""
        labels = [
            name[1:].lower().replace("low", "l").replace("high", "h") for name in self._row_names
        ]
        for idx, values in enumerate(self._rows.T):
            print(
                ", ".join(
                    f"{label}[{idx}]={value:g}" for label, value in zip(labels, values, strict=True)
                )
            )

    def plot(self, ax: Axes | None = None, **style: Any) -> Axes:
        """Draws with Matplotlib, on `ax` or on the current axes. `style` goes to `errorbar`."""
        from skirret._painting.plots import plot_graph

        return plot_graph(self, ax, style)

    def __repr__(self) -> str:
        return f'<{self.ClassName()} "{self._name}": {self._count} points>'

    @property
    def _rows(self) -> NDArray[Any]:
        return self._room[:, : self._count]

    def _row(self, name: str) -> NDArray[Any]:
        return self._room[self._row_names.index(name), : self._count]

    def _row_for(self, error: str) -> str | None:
        """Names the row that holds an error such as "fEXlow". None if the graph has no errors."""
        return next((name for name in (error, error[:3]) if name in self._row_names), None)

    def _errors(self, letter: str) -> NDArray[Any]:
        """Returns the errors of "X" or "Y": a row of the lower ones, and a row of the upper."""
        import numpy as np

        names = (self._row_for(f"fE{letter}{side}") for side in ("low", "high"))
        return np.array([self._row(name) if name else np.zeros(self._count) for name in names])

    def _along(self, axis: int) -> NDArray[Any]:
        if axis not in (1, 2):
            raise Error(f"a graph has the axes 1 and 2, and no axis {axis}")
        return self._row(self._row_names[axis - 1])

    def _value(self, name: str | None, idx: int) -> float:
        is_there = 0 <= require_integer(idx, "a point") < self._count
        return float(self._row(name)[idx]) if is_there and name else -1.0

    def _set(self, idx: int, **values: float) -> None:
        """Sets some rows of a point. The graph grows to have that point."""
        if require_integer(idx, "a point") < 0:
            raise Error(f"a graph has no point {idx}")
        numbers = [*map(float, values.values())]
        if idx >= self._count:
            self.Set(idx + 1)
        for name, number in zip(values, numbers, strict=True):
            self._room[self._row_names.index(name), idx] = number
        if self._frame is not None and ("fX" in values or "fY" in values):
            self.SetBit(_HAS_STALE_AXES)

    def _extent(self, letter: str) -> tuple[float, float]:
        """Returns the least and the greatest of "X" or "Y", with the errors."""
        if not self._count:
            return 0.0, 0.0
        values = self._row(f"f{letter}")
        below, above = self._errors(letter)
        return float((values - below).min()), float((values + above).max())

    def _fit_frame(self) -> None:
        """Creates or resizes `_frame` to cover the points, with ROOT's margins."""

        def with_margin(low: float, high: float) -> tuple[float, float]:
            high += low == high
            return low - 0.1 * (high - low), high + 0.1 * (high - low)

        left, right = self._extent("X")
        bottom, top = self._extent("Y")
        xmin, xmax = with_margin(left, right)
        ymin, ymax = with_margin(bottom, top)
        xmin = 0.0 if xmin < 0 <= left else xmin
        xmax = 0.0 if xmax > 0 >= right + (left == right) else xmax
        ymin = ymin if self.GetMinimum() == UNSET else self.GetMinimum()
        ymax = ymax if self.GetMaximum() == UNSET else self.GetMaximum()
        ymin = 0.9 * bottom if ymin < 0 <= bottom else ymin
        binning = Binning(max(self._count, 100), xmin, xmax, [])
        if self._frame is None:
            self._frame = TH1F._of(_core.Histogram.empty([binning]), self._name or "Graph")
            self._frame._title = self._title
            self._frame.SetStats(False)
        self._frame._bins.reshape([binning])
        self._frame._bins.extremes = (ymin, ymax)
        self._frame.GetYaxis().SetLimits(ymin, ymax)
        self.ResetBit(_HAS_STALE_AXES)

    def _take_arrays(self, count: int, *arrays: Any) -> None:
        if len(arrays) > len(self._row_names):
            raise ArgumentTypeError(
                f"a {self.ClassName()} takes at most {len(self._row_names)} arrays"
            )
        self.Set(count)
        for row, values in zip(
            self._rows, [range(count), *arrays] if len(arrays) == 1 else arrays, strict=False
        ):
            if hasattr(values, "__len__"):
                row[...] = doubles(values, self._count)
            elif values:
                raise ArgumentTypeError(f"a graph takes arrays of numbers, not {values!r}")

    def _copy_graph(self, other: TGraph) -> None:
        self.Set(other._count)
        for name in self._row_names:
            if (
                source_row := name if name in other._row_names else other._row_for(name)
            ) is not None:
                self._row(name)[...] = other._row(source_row)
        self._name = other._name
        self._title = other._title
        self._members = dict(other._members)
        self._frame = copy.deepcopy(other._frame)
        self._copy_functions_of(other)

    def _copy_histogram(self, histogram: TH1) -> None:
        histogram._bins.flush()
        axis = histogram._only_axis("a graph")
        for bin in range(1, axis.bins + 1):
            half = axis.width(bin) / 2
            error = histogram.GetBinError(bin)
            values = {
                "fX": axis.centre(bin),
                "fY": histogram.GetBinContent(bin),
                "fEX": half,
                "fEY": error,
            }
            values |= {"fEXlow": half, "fEXhigh": half}
            values |= {
                "fEYlow": histogram.GetBinErrorLow(bin),
                "fEYhigh": histogram.GetBinErrorUp(bin),
            }
            self._set(bin - 1, **{name: values[name] for name in self._row_names})
        self._name = f"Graph_from_{histogram.GetName()}"
        self._title = histogram.GetTitle()
        self._take_style_of(histogram)

    def _take_style_of(self, other: Any) -> None:
        for name in (*TAttLine._defaults, *TAttFill._defaults, *TAttMarker._defaults):
            self._members[name] = other._member(name)

    def _read_text(self, filename: str, format: str = "", option: str = "") -> None:
        """Appends the points of a text file. As in ROOT, lines that do not parse are skipped.

        `format` has `%lg` for each column to take, and `%*s` for each to skip. `option` has any
        delimiters beside white space.
        """
        fields = re.findall(r"%(\*?)l?[gfes]", format) or [""] * len(self._row_names)
        names = self._columns_of_text(fields.count(""))
        path = locations.output(filename)
        delimiters = re.escape(option + re.sub(r"%\*?l?[gfes]|\s", "", format))
        lines = locations.read_text(path, f"{path}: cannot read it", "replace").splitlines()
        for line in lines:
            words = re.split(rf"[\s{delimiters}]+", line.strip())
            try:
                numbers = [
                    float(word) for word, skips in zip(words, fields, strict=False) if not skips
                ]
            except ValueError:
                continue
            if len(words) >= len(fields):
                self._set(self._count, **dict(zip(names, numbers, strict=True)))
        if not self._count and any(map(str.strip, lines)):
            raise Error(
                f"{path}: no line has {len(names)} numbers that white space or {option!r} parts"
            )
        self._title = filename if type(self) is TGraph else self._title

    def _columns_of_text(self, count: int) -> Sequence[str]:
        """Names the rows that `count` columns of text fill. The x errors are left out first."""
        of_y = [name for name in self._row_names if not name.startswith("fEX")]
        for names in (self._row_names, of_y, self._row_names[:2]):
            if len(names) == count:
                return names
        raise Error(f"a {self.ClassName()} cannot be read from {count} columns")

    def _stored(self) -> Members:
        rows = {name: self._row(name).tobytes() for name in self._row_names}
        frame = None if self._frame is None else self._frame._stored()
        return super()._stored() | rows | {"fNpoints": self._count, "fHistogram": frame}

    def _restore(self, members: Members) -> None:
        import numpy as np

        rows = [np.frombuffer(members.pop(name, b"")) for name in self._row_names]
        self._count = len(rows[0])
        self._room = np.array([row if len(row) == self._count else 0 * rows[0] for row in rows])
        frame = members.pop("fHistogram", None)
        self._frame = restored(frame) if frame and "bins" in frame else None
        super()._restore(members)


def _mean_error(low: float, high: float) -> float:
    return low if low == high else math.sqrt((low * low + high * high) / 2)


def _nearest(xs: list[float], x: float, side: int) -> tuple[int, ...]:
    """Finds the nearest point on one side of `x`, and the one that it displaced, as ROOT does."""
    nearest: tuple[int, ...] = ()
    for idx in (idx for idx, point_x in enumerate(xs) if side * (point_x - x) > 0):
        is_nearer = not nearest or abs(xs[idx] - x) < abs(xs[nearest[0]] - x)
        nearest = ((idx, *nearest) if is_nearer else (*nearest, idx))[:2]
    return nearest
