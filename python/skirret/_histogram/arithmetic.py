"""The methods and operators that scale, add, multiply, divide and rebin histograms."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Real
from typing import Any, TypeVar

from skirret._classes.base import classes, merge_into, unwrapped
from skirret._classes.options import words_in
from skirret._common.errors import ArgumentTypeError, Error, require_integer
from skirret._histogram.axis import TAxis
from skirret._histogram.base import Binned
from skirret._histogram.binning import Binning, binning_of, parse_axes
from skirret._histogram.editing import Editable

Self = TypeVar("Self", bound="Arithmetic")


class Arithmetic(Editable, name=""):
    def Scale(self, c1: float = 1.0, option: str = "") -> None:
        """With the option `"width"`, each bin is also divided by its size."""
        words = words_in(option, "Scale", "width", "nosw2")
        if words != {"nosw2"} and not self._is_profile:
            self.Sumw2()
        self._bins.scale(c1, "width" in words)

    def Normalize(self, option: str = "") -> None:
        """To a density, or with `"sum"` to a sum of one, or with `"max"` to a peak of one."""
        words = words_in(option, "Normalize", "max", "sum")
        total = self.GetMaximum() if "max" in words else self.Integral("" if words else "width")
        if total == 0:
            raise Error(f"{self} is empty, and cannot be normalised")
        self.Scale(1 / total)

    def Add(self, h1: Any, *rest: Any, c1: float = 1.0) -> bool:
        """`Add(h, c=1)` adds to this one. `Add(h1, h2, c1=1, c2=1)` replaces it by a sum.

        A plain sum of histograms with other labels or limits is a `Merge`. `Add`, `Multiply` and
        `Divide` also take a `TF1` and a factor, for the bins within its range.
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
        with self._blaming("Add", other := _histogram(h1, "Add")):
            self._bins.add(other._bins, factor)
        return True

    def Multiply(self, h1: Any, *rest: Any) -> bool:
        """`Multiply(h)`, or `Multiply(h1, h2, c1=1, c2=1)` to replace this one by a product."""
        if _is_function(h1):
            return self._with_function("multiply", h1, *rest)
        words_in("".join(rest[3:]), "Multiply")
        return self._combine("Multiply", "product", *((h1, *rest[:3]) if rest else (self, h1)))

    def Divide(self, h1: Any, *rest: Any) -> bool:
        """`Divide(h)`, or `Divide(h1, h2, c1=1, c2=1, option="")`; `"B"` is binomial."""
        if _is_function(h1):
            return self._with_function("divide", h1, *rest)
        # Scripts often give it the option of a graph's `Divide`, in which ROOT sees just the "b".
        option = re.sub(r"cl=[\d.]+|\([\d., ]*\)|mode", "", "".join(rest[3:]))
        kind = "efficiency" if words_in(option, "Divide", "b") else "ratio"
        self._combine("Divide", kind, *((h1, *rest[:3]) if rest else (self, h1)))
        if rest:
            self._bins.extremes = (None, None)
        return True

    def Eval(self, f1: Any, option: str = "") -> None:
        """Sets each bin to a `TF1`'s value at its centre, or with `"A"` adds that.

        `"R"` keeps to the function's range, and `"S"` draws Poisson's numbers about the values.
        """
        if not _is_function(f1):
            raise ArgumentTypeError(f"Eval takes a TF1, not {type(f1).__name__}")
        self._with_function("evaluate", f1, option)

    def Merge(self, others: Iterable[Any]) -> int:
        """Adds histograms as `hadd` does. Gives the number of entries."""
        merge_into(self, others)
        return int(self.GetEntries())

    def GetAsymmetry(self: Self, h2: Any, c2: float = 1.0, dc2: float = 0.0) -> Self:
        """A new histogram of `(h1 - c2 h2) / (h1 + c2 h2)`, where `dc2` is the error of `c2`."""
        import numpy as np

        other = _histogram(h2, "GetAsymmetry")
        asymmetry = self.Clone(f"Asymmetry_{self._name}-{other._name}")
        asymmetry.SetTitle(f"({self._name} - {other._name})/({self._name}+{other._name})")
        asymmetry.Sumw2()
        top, bottom = asymmetry._detached(), asymmetry._detached()
        top.Add(self, other, 1, -c2)
        bottom.Add(self, other, 1, c2)
        asymmetry.Divide(top, bottom)
        a, b, total = (each._grid("contents") for each in (self, other, bottom))
        da, db = self._grid("errors"), other._grid("errors")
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
        """Joins every `ngroup` bins of x. With a name it makes a copy, which may have `xbins`."""
        if xbins is None:
            return self.RebinX(ngroup, newname)
        if self._dimensions > 1:
            raise Error("only a histogram with one axis can be rebinned to edges")
        edges = _at_edges(self._axes[0], ngroup, xbins)
        return self._rebin_into(self.Clone(newname), [edges], is_by_groups=False)

    def RebinX(self: Self, ngroup: int = 2, newname: str = "") -> Self:
        return self._joined(newname, ngroup)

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
    # NumPy's numbers must leave `2.0 * h` to us, and not make an array of the histogram.
    __array_priority__ = 100.0

    def __truediv__(self: Self, other: Any) -> Self:
        return self._result_of("Divide", other)

    def _result_of(self: Self, method: str, *arguments: Any) -> Self:
        result = self._detached()
        getattr(result, method)(*arguments)
        return result

    @contextmanager
    def _blaming(self, method: str, *others: Binned) -> Iterator[None]:
        try:
            yield
        except Error as error:
            names = " and ".join(dict.fromkeys(map(repr, (self, *others))))
            raise Error(f"{method} cannot take {names}: {error}") from None

    def _combine(
        self, method: str, kind: str, first: Any, second: Any, c1: float = 1.0, c2: float = 1.0
    ) -> bool:
        one, other = _histogram(first, method), _histogram(second, method)
        if one._bins.keeps_squares or other._bins.keeps_squares:
            # It may be an operand itself, whose negative contents then have positive squares.
            self.Sumw2()
        with self._blaming(method, one, other):
            self._bins.combine(kind, [(one._bins, c1), (other._bins, c2)])
        return True

    def _with_function(self, operation: str, *arguments: Any) -> bool:
        from skirret._fit import arithmetic

        return bool(getattr(arithmetic, operation)(self, *arguments))

    def _joined(self: Self, name: str, *counts: int) -> Self:
        """With so many bins of each axis as one. Unless there is a name, it changes itself."""
        self._bins.flush()
        axes = [_in_groups(axis, count) for axis, count in zip(self._axes, counts, strict=False)]
        return self._rebin_into(self.Clone(name) if name else self, axes, is_by_groups=True)

    def _rebin_into(
        self: Self, twin: Self, axes: Sequence[Binning | None], is_by_groups: bool
    ) -> Self:
        """`twin` is this histogram or its clone. ROOT has code of its own for each kind."""
        pairs = zip(self._axes, axes, strict=False)
        loses_bins = is_by_groups and any(new and new[2] < old.GetXmax() for old, new in pairs)
        has_two_axes = self._dimensions == 2
        statistics = self._bins.statistics("kept" if has_two_axes else "")
        ranges = [axis._core.range or (0, 0) for axis in self._axes]
        twin._bins.rebin([*axes, None, None])
        if self._is_profile or (has_two_axes and not any(axes)):
            for axis, shown in zip(twin._axes, ranges, strict=True):
                axis.SetRange(*shown)
        if not loses_bins:
            twin._bins.put_statistics(statistics)
        elif has_two_axes and not self._is_profile:
            twin.ResetStats()
        else:
            twin._bins.put_statistics(twin._bins.statistics("binned"))
        return twin


def _is_function(given: Any) -> bool:
    """Tells without loading `TF1`, since there can be none before that is loaded."""
    return "TF1" in classes and issubclass(type(given), classes["TF1"])


def _histogram(given: Any, user: str) -> Binned:
    if not isinstance(histogram := unwrapped(given), Binned):
        raise ArgumentTypeError(f"{user} takes a histogram, not {type(histogram).__name__}")
    return histogram


def _require_count(axis: TAxis, count: int) -> int:
    if not 1 <= require_integer(count, "the number of bins") <= axis.GetNbins():
        raise Error(f"{axis.GetNbins()} bins cannot be rebinned by {count}")
    return count


def _in_groups(axis: TAxis, count: int) -> Binning | None:
    """With every `count` bins as one. Any that are left over go to the overflow."""
    if _require_count(axis, count) == 1:
        return None
    edges = axis._edges()[::count]
    return len(edges) - 1, edges[0], edges[-1], edges if axis.IsVariableBinSize() else []


def _at_edges(axis: TAxis, count: int, given: Sequence[float]) -> Binning:
    """With an edge inside a bin, ROOT warns and gives bins of other values than they say."""
    (fields,), _ = parse_axes([_require_count(axis, count), given], 1)
    for edge in fields["edges"]:
        bin = min(max(axis.FindFixBin(edge), 1), axis.GetNbins())
        distance = min(abs(edge - axis.GetBinLowEdge(bin)), abs(edge - axis.GetBinUpEdge(bin)))
        if axis.GetXmin() < edge < axis.GetXmax() and distance > 1e-6 * axis.GetBinWidth(bin):
            raise Error(
                f"the new edge {edge} lies inside an old bin, whose contents cannot be split"
            )
    return binning_of(fields)
