"""The methods and operators that scale, add, multiply, divide and rebin histograms."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any, TypeVar

from skirret._classes.base import classes, merge_into, unwrapped
from skirret._classes.options import parse_options
from skirret._common.errors import ArgumentTypeError, Error, require_integer
from skirret._histogram.axis import TAxis
from skirret._histogram.base import Binned
from skirret._histogram.binning import Binning, binning_of, parse_axes
from skirret._histogram.editing import Editable

Self = TypeVar("Self", bound="Arithmetic")


class Arithmetic(Editable, name=""):
    """The methods of `TH1` that scale, combine and rebin. `+`, `-`, `*` and `/` work too."""

    def Scale(self, c1: float = 1.0, option: str = "") -> None:
        """Multiplies the contents and the errors by `c1`.

        `"width"` also divides each bin by its size. `"nosw2"` does not start to keep the squared
        weights.

        >>> h = ROOT.TH1D("pt", "", 2, 0, 10)
        >>> h.Fill(np.array([1.0, 2.0, 7.0]))
        >>> h.Scale(10, "width")
        >>> h.values().tolist()
        [4.0, 2.0]
        """
        words = parse_options(option, "Scale", "width", "nosw2")
        if words != {"nosw2"} and not self._is_profile:
            self.Sumw2()
        self._bins.scale(c1, "width" in words)

    def Normalize(self, option: str = "") -> None:
        """Scales to a density, or with `"sum"` to a sum of 1, or with `"max"` to a peak of 1."""
        words = parse_options(option, "Normalize", "max", "sum")
        total = self.GetMaximum() if "max" in words else self.Integral("" if words else "width")
        if total == 0:
            raise Error(f"{self} is empty, and cannot be normalised")
        self.Scale(1 / total)

    def Add(self, h1: Any, *rest: Any, c1: float = 1.0) -> bool:
        """Adds a histogram times a factor, or replaces this one by a sum of two. Returns True.

        The forms are `Add(h, c=1)` and `Add(h1, h2, c1=1, c2=1)`. A plain sum of histograms with
        other labels or limits is a `Merge`. `Add`, `Multiply` and `Divide` also take a `TF1` and a
        factor, for the bins within its range.

        >>> data = ROOT.TH1D("data", "", 2, 0, 10)
        >>> data.Fill(np.array([1.0, 2.0, 7.0]))
        >>> background = ROOT.TH1D("background", "", 2, 0, 10)
        >>> background.Fill(np.array([1.0, 7.0]))
        >>> _ = data.Add(background, -0.5)
        >>> data.values().tolist()
        [1.5, 0.5]
        """
        if _is_function(h1):
            return self._with_function("add", h1, *rest or [c1])
        if rest and not isinstance(rest[0], Real):
            if unwrapped(h1) is unwrapped(rest[0]) and [*rest[2:], 1][0] < 0:
                raise Error(
                    'ROOT takes Add(h, h, c1, -c2) to divide by the widths; use Scale(c1, "width")'
                )
            return self._combine("Add", "sum", h1, rest[0], *rest[1:] or [c1])
        (factor,) = rest or [c1]
        with self._naming_operands("Add", other := _histogram(h1, "Add")):
            self._bins.add(other._bins, factor)
        return True

    def Multiply(self, h1: Any, *rest: Any) -> bool:
        """Multiplies bin by bin, and returns True.

        `Multiply(h)` multiplies this histogram. `Multiply(h1, h2, c1=1, c2=1)` replaces it by the
        product of two.
        """
        if _is_function(h1):
            return self._with_function("multiply", h1, *rest)
        parse_options("".join(rest[3:]), "Multiply")
        return self._combine("Multiply", "product", *((h1, *rest[:3]) if rest else (self, h1)))

    def Divide(self, h1: Any, *rest: Any) -> bool:
        """Divides bin by bin, and returns True. A bin whose divisor is zero becomes zero.

        `Divide(h)` divides this histogram. `Divide(h1, h2, c1=1, c2=1, option="")` replaces it by
        the ratio of two, with binomial errors if the option is `"B"`.

        >>> passed = ROOT.TH1D("passed", "", 2, 0, 10)
        >>> passed.Fill(np.array([1.0]))
        >>> total = ROOT.TH1D("total", "", 2, 0, 10)
        >>> total.Fill(np.array([1.0, 2.0]))
        >>> _ = passed.Divide(total)
        >>> passed.values().tolist()
        [0.5, 0.0]
        """
        if _is_function(h1):
            return self._with_function("divide", h1, *rest)
        # Scripts often pass the option of a graph's `Divide`, of which ROOT sees just the "b".
        option = re.sub(r"cl=[\d.]+|\([\d., ]*\)|mode", "", "".join(rest[3:]))
        kind = "efficiency" if parse_options(option, "Divide", "b") else "ratio"
        self._combine("Divide", kind, *((h1, *rest[:3]) if rest else (self, h1)))
        if rest:
            self._bins.extremes = (None, None)
        return True

    def Eval(self, f1: Any, option: str = "") -> None:
        """Sets each bin to a `TF1`'s value at its centre, or with `"A"` adds that value.

        `"R"` keeps to the function's range, and `"S"` draws Poisson counts around the values.
        """
        if not _is_function(f1):
            raise ArgumentTypeError(f"Eval takes a TF1, not {type(f1).__name__}")
        self._with_function("evaluate", f1, option)

    def Merge(self, others: Iterable[Any]) -> int:
        """Adds histograms as `hadd` does, and returns the number of entries."""
        merge_into(self, others)
        return int(self.GetEntries())

    def GetAsymmetry(self: Self, h2: Any, c2: float = 1.0, dc2: float = 0.0) -> Self:
        """Returns a new histogram of `(h - c2 h2) / (h + c2 h2)`. `dc2` is the error of `c2`."""
        import numpy as np

        other = _histogram(h2, "GetAsymmetry")
        asymmetry = self.Clone(f"Asymmetry_{self._name}-{other._name}")
        asymmetry.SetTitle(f"({self._name} - {other._name})/({self._name}+{other._name})")
        asymmetry.Sumw2()
        top = asymmetry._detached()
        bottom = asymmetry._detached()
        top.Add(self, other, 1, -c2)
        bottom.Add(self, other, 1, c2)
        asymmetry.Divide(top, bottom)
        a, b, total = (histogram._grid("contents") for histogram in (self, other, bottom))
        da = self._grid("errors")
        db = other._grid("errors")
        with np.errstate(all="ignore"):
            variances = (
                4 * ((a * c2 * db) ** 2 + (c2 * b * da) ** 2 + (a * b * dc2) ** 2) / total**4
            )
        is_inside = np.pad(np.ones([size - 2 for size in total.shape], bool), 1)
        is_known = is_inside & (total >= 1e-6)
        asymmetry._put_grid("squares", np.where(is_known, variances, asymmetry._grid("squares")))
        return asymmetry

    def Rebin(
        self: Self, ngroup: int = 2, newname: str = "", xbins: Sequence[float] | None = None
    ) -> Self:
        """Merges every `ngroup` bins of x, and returns the result.

        Without `newname` the histogram itself changes. Bins that are left over go to the overflow.
        With `xbins`, the result is a copy that has `ngroup` bins with those edges; unlike in ROOT,
        an edge inside an old bin is an error.

        >>> h = ROOT.TH1D("pt", "", 4, 0, 4)
        >>> h.Fill(np.array([0.5, 1.5, 3.5]))
        >>> h.Rebin(2).values().tolist()
        [2.0, 1.0]
        """
        if xbins is None:
            return self.RebinX(ngroup, newname)
        if self._dimensions > 1:
            raise Error("only a histogram with one axis can be rebinned to edges")
        edges = _at_edges(self._axes[0], ngroup, xbins)
        return self._rebin_into(self.Clone(newname), [edges], is_by_groups=False)

    def RebinX(self: Self, ngroup: int = 2, newname: str = "") -> Self:
        """Merges every `ngroup` bins of x: in place, or in a copy named `newname`."""
        return self._rebinned(newname, ngroup)

    def __imul__(self: Self, factor: Any) -> Self:
        self.Scale(factor)
        return self

    def __add__(self: Self, other: Any) -> Self:
        return self._result_of("Add", other)

    def __sub__(self: Self, other: Any) -> Self:
        return self._result_of("Add", other, -1.0)

    def __mul__(self: Self, other: Any) -> Self:
        return self._result_of("Scale" if isinstance(other, Real) else "Multiply", other)

    __rmul__ = __mul__
    # Makes a NumPy scalar defer to `__rmul__`, and not convert the histogram to an array.
    __array_priority__ = 100.0

    def __truediv__(self: Self, other: Any) -> Self:
        return self._result_of("Divide", other)

    def _result_of(self: Self, method: str, *arguments: Any) -> Self:
        result = self._detached()
        getattr(result, method)(*arguments)
        return result

    @contextmanager
    def _naming_operands(self, method: str, *others: Binned) -> Iterator[None]:
        """Adds the method and the histograms to the message of any `Error` in the block."""
        try:
            yield
        except Error as error:
            names = " and ".join(dict.fromkeys(map(repr, (self, *others))))
            raise Error(f"{method} cannot take {names}: {error}") from None

    def _combine(
        self, method: str, kind: str, first: Any, second: Any, c1: float = 1.0, c2: float = 1.0
    ) -> bool:
        one = _histogram(first, method)
        other = _histogram(second, method)
        if one._bins.keeps_squares or other._bins.keeps_squares:
            # Done first: as an operand itself, its negative contents must get positive squares.
            self.Sumw2()
        with self._naming_operands(method, one, other):
            self._bins.combine(kind, one._bins, c1, other._bins, c2)
        return True

    def _with_function(self, operation: str, *arguments: Any) -> bool:
        from skirret._fit import arithmetic

        return bool(getattr(arithmetic, operation)(self, *arguments))

    def _rebinned(self: Self, name: str, *counts: int) -> Self:
        """Merges `counts` bins on each axis: in a clone if there is a name, and else in place."""
        self._bins.flush()
        axes = [_in_groups(axis, count) for axis, count in zip(self._axes, counts, strict=False)]
        return self._rebin_into(self.Clone(name) if name else self, axes, is_by_groups=True)

    def _rebin_into(
        self: Self, target: Self, axes: Sequence[Binning | None], is_by_groups: bool
    ) -> Self:
        """Rebins `target`, which is `self` or its clone. ROOT's statistics differ for each kind."""
        pairs = zip(self._axes, axes, strict=False)
        loses_bins = is_by_groups and any(new and new.high < old.GetXmax() for old, new in pairs)
        has_two_axes = self._dimensions == 2
        statistics = self._bins.statistics("kept" if has_two_axes else "")
        ranges = [axis._core.range or (0, 0) for axis in self._axes]
        target._bins.rebin([*axes, None, None])
        keeps_ranges = self._is_profile if self._dimensions == 1 else not any(axes)
        if keeps_ranges:
            for axis, shown in zip(target._axes, ranges, strict=True):
                axis.SetRange(*shown)
        if not loses_bins:
            target._bins.put_statistics(statistics)
        elif has_two_axes and not self._is_profile:
            target.ResetStats()
        else:
            target._bins.put_statistics(target._bins.statistics("binned"))
        return target


def _is_function(value: Any) -> bool:
    """Tests for a `TF1` without importing the class: none can exist before that import."""
    return "TF1" in classes and issubclass(type(value), classes["TF1"])


def _histogram(value: Any, user: str) -> Binned:
    if not isinstance(histogram := unwrapped(value), Binned):
        raise ArgumentTypeError(f"{user} takes a histogram, not {type(histogram).__name__}")
    return histogram


def _require_count(axis: TAxis, count: int) -> int:
    if not 1 <= require_integer(count, "the number of bins") <= axis.GetNbins():
        raise Error(f"{axis.GetNbins()} bins cannot be rebinned by {count}")
    return count


def _in_groups(axis: TAxis, count: int) -> Binning | None:
    """Returns the binning with every `count` bins as one. Leftover bins go to the overflow."""
    if _require_count(axis, count) == 1:
        return None
    edges = axis._edges()[::count]
    return Binning(len(edges) - 1, edges[0], edges[-1], edges if axis.IsVariableBinSize() else [])


def _at_edges(axis: TAxis, count: int, edges: Sequence[float]) -> Binning:
    """Returns the binning with these edges. One inside a bin is an error, where ROOT only warns."""
    (fields,), _ = parse_axes([_require_count(axis, count), edges], 1)
    for edge in fields["edges"]:
        bin = min(max(axis.FindFixBin(edge), 1), axis.GetNbins())
        distance = min(abs(edge - axis.GetBinLowEdge(bin)), abs(edge - axis.GetBinUpEdge(bin)))
        if axis.GetXmin() < edge < axis.GetXmax() and distance > 1e-6 * axis.GetBinWidth(bin):
            raise Error(
                f"the new edge {edge} lies inside an old bin, whose contents cannot be split"
            )
    return binning_of(fields)
