"""`THn` and `THnSparse`: histograms of any number of axes. Both keep only their filled bins."""

from __future__ import annotations

import math
from collections.abc import Iterable, MutableSequence, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from skirret import _core
from skirret._classes.base import (
    Members,
    TNamed,
    merge_into,
    require_object,
    split_title,
    with_base_doc,
)
from skirret._classes.lists import TObjArray
from skirret._classes.options import parse_options
from skirret._common.errors import ArgumentTypeError, Error, require_text
from skirret._histogram import TH1, defaults, histogram_of
from skirret._histogram.axis import TAxis, new_axis_members
from skirret._histogram.binning import Binning, binning_of, parse_axes
from skirret._histogram.buffers import give

if TYPE_CHECKING:
    from numpy.typing import NDArray

# A bin's number, or its number on each axis.
Bin = int | Sequence[int]
Self = TypeVar("Self", bound="THnBase")

_MAX_CELLS = 1 << 27


class THnBase(TNamed):
    """The base of the histograms with any number of axes, `THn` and `THnSparse`.

    The forms are `THnD(name, title, dim, bins, lows, highs)`, the same with a list of edges for
    each axis in place of the limits, and `THnD(name, title, axes)`. A method that takes a bin takes
    its number, or a list with its number on each axis.

    >>> h = ROOT.THnD("muons", "", 2, [4, 2], [0, -2], [100, 2])
    >>> _ = h.Fill([30.0, 1.0])
    >>> h.Projection(0).values().tolist()
    [0.0, 1.0, 0.0, 0.0]
    """

    _letter: ClassVar[str]
    _is_sparse: ClassVar[bool] = False

    def __init__(self, name: str, title: str, dim: Any, *binning: Any) -> None:
        if not hasattr(type(self), "_letter"):
            raise Error(f"{self._class_name} is only a base; make a THnD or a THnSparseD")
        models = list(dim) if hasattr(dim, "__len__") else []
        axes = [axis._binning() for axis in models] or _parse_axes(dim, *binning)
        self._start(_core.Histogram.empty(axes, is_sparse=True), require_text(name, "a name"))
        for axis, model in zip(self._axes, models, strict=False):
            axis.ImportAttributes(model)
        self.SetTitle(title)

    @classmethod
    def _of(cls: type[Self], bins: _core.Histogram, name: str) -> Self:
        histogram = cls.__new__(cls)
        histogram._start(bins, name)
        return histogram

    def SetTitle(self, title: str = "") -> None:
        """Sets the title. Those of the axes may follow, as in `"Dimuons;mass;pt"`."""
        self._title, *others = split_title(title)
        for axis, other in zip(self._axes, others, strict=False):
            axis.SetTitle(other)

    def GetNdimensions(self) -> int:
        """Returns the number of axes."""
        return len(self._axes)

    def GetAxis(self, dim: int) -> TAxis:
        """Returns an axis, counted from 0. Changes to it apply to the histogram."""
        if not 0 <= dim < len(self._axes):
            raise Error(f"the histogram has the axes 0 to {len(self._axes) - 1}, and no axis {dim}")
        return self._axes[dim]

    def GetListOfAxes(self) -> TObjArray:
        """Returns the axes themselves, in order."""
        return TObjArray._of(self._axes)

    def SetBinEdges(self, idim: int, bins: Sequence[float]) -> None:
        """Gives axis `idim` other edges, for the same number of bins."""
        self.GetAxis(idim).Set(self.GetAxis(idim).GetNbins(), bins)

    def GetNbins(self) -> int:
        """Returns the number of bins with the flows, or for a `THnSparse` of the filled ones."""
        return self._bins.num_cells if self._is_sparse else math.prod(self._bins.shape)

    def GetEntries(self) -> float:
        """Returns how many entries were filled, whatever their weights."""
        return self._bins.entries

    def SetEntries(self, entries: float) -> None:
        """Overrides the number of entries. The bins stay as they are."""
        self._bins.entries = entries

    def GetCalculateErrors(self) -> bool:
        """Returns whether the squared weights are kept."""
        return self._bins.keeps_squares

    def Sumw2(self) -> None:
        """Keeps the squared weights and the statistics from now on. A weighted `Fill` does not."""
        self._bins.keeps_squares = True

    def CalculateErrors(self, calc: bool = True) -> None:
        """Sets whether the squared weights are kept. False also clears the statistics."""
        self._bins.keeps_squares = bool(calc)
        if not calc:
            self._forget_statistics()

    def GetSumw(self) -> float:
        """Returns the sum of the weights, flows included. As in ROOT, it needs `Sumw2`."""
        return self._bins.statistics().weights

    def GetSumw2(self) -> float:
        """Returns the sum of the squared weights, or -1 without `Sumw2`."""
        return self._bins.statistics().squared_weights if self.GetCalculateErrors() else -1.0

    def GetSumwx(self, dim: int) -> float:
        """Returns the weighted sum of the values on an axis. It needs `Sumw2`."""
        return self._bins.statistics().moments[self.GetAxis(dim)._idx][0]

    def GetSumwx2(self, dim: int) -> float:
        """Returns the weighted sum of the squared values on an axis. It needs `Sumw2`."""
        return self._bins.statistics().moments[self.GetAxis(dim)._idx][1]

    def Fill(self, *point_and_weight: Any) -> int:
        """Fills a point, given as an array or as values, and any weight. Returns its bin."""
        first, *rest = point_and_weight
        numbers = (
            (*self._one_for_each_axis(first), *rest)
            if hasattr(first, "__len__")
            else point_and_weight
        )
        return self._number_of(self._bins.fill(tuple(map(float, numbers))))

    def GetBin(self, at: Sequence[Any], allocate: bool = False) -> int:
        """Returns the number of the bin at some bin numbers (integers) or at a point (floats).

        For an empty bin of a `THnSparse` it returns -1, unless `allocate` creates the bin.
        """
        at = self._one_for_each_axis(at)
        is_bins = all(hasattr(coordinate, "__index__") for coordinate in at)
        bins = self._bins_of(at if is_bins else [*map(TAxis.FindFixBin, self._axes, at)])
        if not self._is_sparse:
            return self._dense_number(bins)
        return -1 if (cell := self._bins.cell(bins, allocate)) is None else cell

    def GetBinContent(self, bin: Bin, coordinates: MutableSequence[int] | None = None) -> float:
        """Returns a bin's content. `coordinates` receives the bin's number on each axis."""
        bins = self._bins_of(bin)
        if coordinates is not None:
            give(coordinates, bins)
        return 0.0 if (cell := self._bins.cell(bins)) is None else self._bins.content(cell)

    def GetBinError2(self, bin: Bin) -> float:
        """Returns a bin's sum of squared weights, or its content without `Sumw2`."""
        cell = self._bins.cell(self._bins_of(bin))
        return 0.0 if cell is None else self._bins.item("squares", cell)

    def GetBinError(self, bin: Bin) -> float:
        """Returns the square root of `GetBinError2`, or NaN if that is negative."""
        return math.sqrt(variance) if (variance := self.GetBinError2(bin)) >= 0 else math.nan

    def SetBinContent(self, bin: Bin, v: float) -> None:
        """Sets a bin's content. As in ROOT, a `THnSparse` counts that as an entry."""
        self._bins.set_content(self._cell_for(bin), v)
        self._bins.entries += self._is_sparse

    def AddBinContent(self, bin: Bin, v: float = 1.0) -> None:
        """Adds to a bin's content. The number of entries stays as it is."""
        self._bins.add_content(self._cell_for(bin), v)

    def SetBinError2(self, bin: Bin, e2: float) -> None:
        """Sets the square of a bin's error, and starts to keep the squared weights."""
        self.Sumw2()
        self._bins.set_variance(self._cell_for(bin), e2)

    def SetBinError(self, bin: Bin, e: float) -> None:
        """Sets a bin's error, and starts to keep the squared weights."""
        self.SetBinError2(bin, e * e)

    def Integral(self, respectAxisRange: bool) -> float:
        """Returns the sum of all bins with the flows, or only within the ranges that axes have."""
        everything = [(0, size - 1) for size in self._bins.shape]
        return self._bins.integral(self._ranges() if respectAxisRange else everything, False).value

    def Reset(self, option: str = "") -> None:
        """Empties the bins and the statistics, whatever the option."""
        parse_options(option, "Reset", "ice", "m", "s")
        self._bins.clear(False)

    def Scale(self, c: float) -> None:
        """Multiplies the contents, and any errors that are kept, by `c`."""
        self._bins.scale(c, False)

    def Add(self, h: Any, c: float = 1.0) -> None:
        """Adds `c` times another histogram with the same bins."""
        self._bins.add(require_object(h, THnBase, "Add")._bins, c)

    def Multiply(self, h: Any) -> None:
        """Multiplies bin by bin by another histogram with the same bins."""
        self._combine("product", self, h)

    def Divide(
        self, h1: Any, h2: Any = None, c1: float = 1, c2: float = 1, option: str = ""
    ) -> None:
        """Divides by `h1`, or replaces this one by `c1 h1 / (c2 h2)`. `"B"` is binomial."""
        kind = "efficiency" if parse_options(option, "Divide", "b") else "ratio"
        upper, lower = (self, h1) if h2 is None else (h1, h2)
        self._combine(kind, upper, lower, c1, c2)

    def Merge(self, others: Iterable[Any]) -> int:
        """Adds histograms as `hadd` does, and returns the number of entries."""
        merge_into(self, others)
        return int(self.GetEntries())

    def Rebin(self: Self, group: int | Sequence[int]) -> Self:
        """Returns a new histogram with every `group` bins as one: on all axes, or for each."""
        counts = (
            self._one_for_each_axis(group)
            if hasattr(group, "__len__")
            else [group] * len(self._axes)
        )
        clone = self.Clone("_".join([self._name, *map(str, counts)]))
        clone._bins.rebin([*map(_in_groups, self._axes, counts)])
        clone._forget_statistics()
        return clone

    def Projection(self, *arguments: Any) -> Any:
        """Returns the projection onto some axes, summed over the ranges of the others.

        `Projection(x)`, `Projection(y, x)` and `Projection(x, y, z)` return a `TH1D`, `TH2D` and
        `TH3D`. `Projection(count, axes)` is `ProjectionND`. The option `"E"` keeps errors, and
        `"A"` or `"O"` the whole of the new axes.
        """
        has_option = bool(arguments) and isinstance(arguments[-1], str)
        dims, option = (arguments[:-1], arguments[-1]) if has_option else (arguments, "")
        if len(dims) == 2 and hasattr(dims[1], "__len__"):
            return self.ProjectionND(*arguments)
        if not 1 <= len(dims) <= 3:
            raise ArgumentTypeError("Projection takes the numbers of one to three axes")
        projection: TH1 = self._projected(dims[::-1] if len(dims) == 2 else dims, option, False)
        if defaults.joins_directory:
            projection._join_current(replaces=True, is_kept=True)
        return projection

    def ProjectionND(self: Self, ndim: int, dim: Sequence[int], option: str = "") -> Self:
        """Returns the projection onto the first `ndim` axes in `dim`, in this histogram's class."""
        return self._projected([*map(int, list(dim)[:ndim])], option, True)  # type: ignore[no-any-return]

    def values(self, flow: bool = False) -> NDArray[Any]:
        """Returns the contents as a dense NumPy array. `flow` includes the flow bins."""
        import numpy as np

        if math.prod(self._bins.shape) > _MAX_CELLS:
            raise Error(f"that would be over {_MAX_CELLS} bins; take a Projection of fewer")
        contents = np.zeros(self._bins.shape)
        for cell in range(self._bins.num_cells):
            contents[tuple(self._bins.bins_of(cell))] = self._bins.content(cell)
        return contents if flow else contents[(slice(1, -1),) * contents.ndim]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_axes"}

    def __repr__(self) -> str:
        shape = " by ".join(str(axis.GetNbins()) for axis in self._axes)
        return f'<{self.ClassName()} "{self._name}": {shape} bins, {self.GetEntries():.0f} entries>'

    @cached_property
    def _axes(self) -> list[TAxis]:
        items = self._members["fAxes"]["items"]
        return [TAxis._on(self._bins, idx, members) for idx, (members, _) in enumerate(items)]

    def _start(self, bins: _core.Histogram, name: str) -> None:
        self._bins = bins
        self._name = name
        bins.round_to(self._letter)
        axes = [(new_axis_members(f"axis{idx}"), "") for idx in range(len(bins.shape))]
        self._members["fAxes"] = {"class": "TObjArray", "items": axes}

    def _stored(self) -> Members:
        return super()._stored() | {"bins": self._bins}

    def _restore(self, members: Members) -> None:
        bins = members.pop("bins")
        if "_bins" in vars(self):
            # The axes that a script holds must stay those of this histogram.
            self._bins.assign(bins)
            members["fAxes"] = self._members["fAxes"]
        else:
            self._bins = bins
        super()._restore(members)

    def _forget_statistics(self) -> None:
        self._bins.put_statistics(_core.Statistics(0.0, 0.0, [], [0.0] * 3))

    def _one_for_each_axis(self, values: Any) -> list[Any]:
        if len(values) != len(self._axes):
            raise ArgumentTypeError(f"a bin needs a value for each of {len(self._axes)} axes")
        return list(values)

    def _bins_of(self, bin: Any) -> list[int]:
        shape = self._bins.shape
        if hasattr(bin, "__len__"):
            bins = [*map(int, self._one_for_each_axis(bin))]
            if not all(0 <= idx < size for idx, size in zip(bins, shape, strict=True)):
                raise Error(f"the histogram has no bin {bins}")
            return bins
        if not 0 <= (number := int(bin)) < self.GetNbins():
            raise Error(f"the histogram has {self.GetNbins()} bins, and no bin {number}")
        if self._is_sparse:
            return self._bins.bins_of(number)
        return [number // math.prod(shape[dim + 1 :]) % size for dim, size in enumerate(shape)]

    def _dense_number(self, bins: Sequence[int]) -> int:
        number = 0
        for bin, size in zip(bins, self._bins.shape, strict=True):
            number = number * size + bin
        return number

    def _number_of(self, cell: int) -> int:
        return cell if self._is_sparse else self._dense_number(self._bins.bins_of(cell))

    def _cell_for(self, bin: Bin) -> int:
        return self._bins.cell(self._bins_of(bin), True) or 0

    def _ranges(self) -> list[tuple[int, int]]:
        return [axis._core.range or (0, axis.GetNbins() + 1) for axis in self._axes]

    def _combine(self, kind: str, first: Any, second: Any, c1: float = 1, c2: float = 1) -> None:
        one, other = (
            require_object(operand, THnBase, "this operation") for operand in (first, second)
        )
        entries = one.GetEntries()
        self._bins.combine(kind, one._bins, c1, other._bins, c2)
        self._bins.entries = entries

    def _projected(self, dims: Sequence[int], option: str, is_own_class: bool) -> Any:
        words = parse_options(option, "Projection", *"eao")
        axes = [*map(self.GetAxis, dims)]
        ranges = self._ranges()
        if "a" in words:
            ranges = [
                (0, size - 1) if dim in dims else ranges[dim]
                for dim, size in enumerate(self._bins.shape)
            ]
        bins = self._bins.project(list(dims), ranges, "o" not in words, is_own_class)
        bins.entries = self.GetEntries()
        bins.keeps_squares |= "e" in words
        name = "_".join([self._name, "proj", *map(str, dims)])
        projection: Any = self._of(bins, name) if is_own_class else histogram_of(bins, name)
        projection._title = f"{self._title} projection {''.join(map(TAxis.GetTitle, axes))}"
        for new_axis, source in zip(projection._axes, axes, strict=True):
            new_axis.SetTitle(source.GetTitle())
        total = bins.integral([(0, size - 1) for size in bins.shape], False).value
        # If the ranges have left something out, ROOT estimates the entries.
        is_whole = math.isclose(total, self.Integral(False), rel_tol=1e-12)
        if not is_whole and is_own_class:
            bins.entries = total
        elif not is_whole:
            projection.ResetStats()
            entries = projection.GetEffectiveEntries()
            bins.entries = entries if bins.keeps_squares else math.floor(entries + 0.5)
        return projection


class THn(THnBase):
    """A histogram of any number of axes that numbers all its bins, with the last axis fastest.

    Unlike ROOT's, it takes memory only for the filled ones. See `THnBase` for the constructor.

    >>> h = ROOT.THnD("muons", "", 2, [4, 2], [0, -2], [100, 2])
    >>> h.Fill([30.0, 1.0]), h.GetNbins()
    (10, 24)
    """


class THnSparse(THnBase):
    """A histogram of any number of axes that numbers only its filled bins, in order of filling.

    See `THnBase` for the constructor.

    >>> h = ROOT.THnSparseD("muons", "", 2, [4, 2], [0, -2], [100, 2])
    >>> h.Fill([30.0, 1.0]), h.GetNbins()
    (0, 1)
    """

    _is_sparse = True

    def GetSparseFractionBins(self) -> float:
        """Returns the fraction of all bins, flows included, that are filled."""
        return self.GetNbins() / math.prod(self._bins.shape)


def _parse_axes(dim: int, nbins: Any, *limits: Any) -> list[Binning]:
    """Parses a constructor's axes. ROOT's chunk size may follow the limits, and is ignored."""
    lists = [nbins, *(limit for limit in limits if hasattr(limit, "__len__"))]
    if len(lists) == 1:
        lists += [[0.0] * dim, [1.0] * dim]
    if any(len(values) < dim for values in lists):
        raise Error(f"each list needs a value for each of the {dim} axes")
    axes, _ = parse_axes([values[idx] for idx in range(dim) for values in lists], dim)
    if any("low" not in axis for axis in axes):
        raise Error("the limits of each axis must increase")
    return [*map(binning_of, axes)]


def _in_groups(axis: TAxis, count: int) -> Binning | None:
    """Returns the binning with every `count` bins as one. Unlike in `TH1`, leftovers make a bin."""
    if count <= 1:
        return None
    bins = -(-axis.GetNbins() // count)
    if not axis.IsVariableBinSize() and axis.GetNbins() % count:
        raise Error(f"{axis.GetNbins()} equal bins cannot be rebinned by {count}")
    edges = [*axis._edges()[:-1:count], axis.GetXmax()]
    return Binning(bins, edges[0], edges[-1], edges if axis.IsVariableBinSize() else [])


@with_base_doc
class THnD(THn, name="THnT<double>"):
    """A `THn` whose contents are doubles."""

    _letter = "D"


@with_base_doc
class THnSparseD(THnSparse, name="THnSparseT<TArrayD>"):
    """A `THnSparse` whose contents are doubles."""

    _letter = "D"


@with_base_doc
class THnF(THn, name="THnT<float>"):
    """A `THn` whose contents are single-precision floats."""

    _letter = "F"


@with_base_doc
class THnSparseF(THnSparse, name="THnSparseT<TArrayF>"):
    """A `THnSparse` whose contents are single-precision floats."""

    _letter = "F"


@with_base_doc
class THnL(THn, name="THnT<Long64_t>"):
    """A `THn` whose contents are 64-bit integers."""

    _letter = "L"


@with_base_doc
class THnSparseL(THnSparse, name="THnSparseT<TArrayL64>"):
    """A `THnSparse` whose contents are 64-bit integers."""

    _letter = "L"


@with_base_doc
class THnI(THn, name="THnT<int>"):
    """A `THn` whose contents are 32-bit integers."""

    _letter = "I"


@with_base_doc
class THnSparseI(THnSparse, name="THnSparseT<TArrayI>"):
    """A `THnSparse` whose contents are 32-bit integers."""

    _letter = "I"


@with_base_doc
class THnS(THn, name="THnT<short>"):
    """A `THn` whose contents are 16-bit integers."""

    _letter = "S"


@with_base_doc
class THnSparseS(THnSparse, name="THnSparseT<TArrayS>"):
    """A `THnSparse` whose contents are 16-bit integers."""

    _letter = "S"


@with_base_doc
class THnC(THn, name="THnT<char>"):
    """A `THn` whose contents are 8-bit integers."""

    _letter = "C"


@with_base_doc
class THnSparseC(THnSparse, name="THnSparseT<TArrayC>"):
    """A `THnSparse` whose contents are 8-bit integers."""

    _letter = "C"
