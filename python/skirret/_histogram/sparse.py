"""`THn` and `THnSparse`: histograms of any number of axes. Both keep only their filled bins."""

from __future__ import annotations

import math
from collections.abc import Iterable, MutableSequence, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from skirret import _core
from skirret._classes.base import Members, TNamed, merge_into, require_object, split_title
from skirret._classes.lists import TObjArray
from skirret._classes.options import words_in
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

_MOST_CELLS = 1 << 27


class THnBase(TNamed):
    """`THnD(name, title, axes, bins, lows, highs)`, or with a list of edges for each axis.

    A `THn` numbers all its bins, with the last axis counting fastest. A `THnSparse` numbers the
    filled ones, in the order in which they were first filled.
    """

    _letter: ClassVar[str]
    _is_sparse: ClassVar[bool] = False

    def __init__(self, name: str, title: str, dim: Any, *binning: Any) -> None:
        if not hasattr(type(self), "_letter"):
            raise Error(f"{self._class_name} is only a base; make a THnD or a THnSparseD")
        given_axes = list(dim) if hasattr(dim, "__len__") else []
        axes = [axis._binning() for axis in given_axes] or _parse_axes(dim, *binning)
        self._start(_core.Histogram.empty(axes, is_sparse=True), require_text(name, "a name"))
        for own, given in zip(self._axes, given_axes, strict=False):
            own.ImportAttributes(given)
        self.SetTitle(title)

    @classmethod
    def _of(cls: type[Self], bins: _core.Histogram, name: str) -> Self:
        histogram = cls.__new__(cls)
        histogram._start(bins, name)
        return histogram

    def SetTitle(self, title: str = "") -> None:
        """It may go on with those of the axes, as in `"Dimuons;mass;pt"`."""
        self._title, *others = split_title(title)
        for axis, other in zip(self._axes, others, strict=False):
            axis.SetTitle(other)

    def GetNdimensions(self) -> int:
        return len(self._axes)

    def GetAxis(self, dim: int) -> TAxis:
        if not 0 <= dim < len(self._axes):
            raise Error(f"the histogram has the axes 0 to {len(self._axes) - 1}, and no axis {dim}")
        return self._axes[dim]

    def GetListOfAxes(self) -> TObjArray:
        return TObjArray._of(self._axes)

    def SetBinEdges(self, idim: int, bins: Sequence[float]) -> None:
        self.GetAxis(idim).Set(self.GetAxis(idim).GetNbins(), bins)

    def GetNbins(self) -> int:
        return self._bins.num_cells if self._is_sparse else math.prod(self._bins.shape)

    def GetEntries(self) -> float:
        return self._bins.entries

    def SetEntries(self, entries: float) -> None:
        self._bins.entries = entries

    def GetCalculateErrors(self) -> bool:
        return self._bins.keeps_squares

    def Sumw2(self) -> None:
        """Keeps the errors and the sums of weights, from now on. A weight alone does not."""
        self._bins.keeps_squares = True

    def CalculateErrors(self, calc: bool = True) -> None:
        self._bins.keeps_squares = bool(calc)
        if not calc:
            self._forget_statistics()

    def GetSumw(self) -> float:
        """As in ROOT, the sums are kept only with the errors, and take in the flows."""
        return self._bins.statistics()[0]

    def GetSumw2(self) -> float:
        return self._bins.statistics()[1] if self.GetCalculateErrors() else -1.0

    def GetSumwx(self, dim: int) -> float:
        return self._bins.statistics()[2][self.GetAxis(dim)._idx][0]

    def GetSumwx2(self, dim: int) -> float:
        return self._bins.statistics()[2][self.GetAxis(dim)._idx][1]

    def Fill(self, *point_and_weight: Any) -> int:
        """Takes an array with a value for each axis, or the values, and perhaps a weight."""
        first, *rest = point_and_weight
        given = (
            (*self._one_for_each_axis(first), *rest)
            if hasattr(first, "__len__")
            else point_and_weight
        )
        return self._number_of(self._bins.fill(tuple(map(float, given))))

    def GetBin(self, at: Sequence[Any], allocate: bool = False) -> int:
        """Integers are bins, and reals a point. A sparse one adds the bin, or else gives -1."""
        at = self._one_for_each_axis(at)
        is_bins = all(hasattr(each, "__index__") for each in at)
        bins = self._bins_of(at if is_bins else [*map(TAxis.FindFixBin, self._axes, at)])
        if not self._is_sparse:
            return self._dense_number(bins)
        return -1 if (cell := self._bins.cell(bins, allocate)) is None else cell

    def GetBinContent(self, bin: Bin, coordinates: MutableSequence[int] | None = None) -> float:
        """`coordinates` is given the bin's number on each axis."""
        bins = self._bins_of(bin)
        if coordinates is not None:
            give(coordinates, bins)
        return 0.0 if (cell := self._bins.cell(bins)) is None else self._bins.content(cell)

    def GetBinError2(self, bin: Bin) -> float:
        cell = self._bins.cell(self._bins_of(bin))
        return 0.0 if cell is None else self._bins.item("squares", cell)

    def GetBinError(self, bin: Bin) -> float:
        return math.sqrt(variance) if (variance := self.GetBinError2(bin)) >= 0 else math.nan

    def SetBinContent(self, bin: Bin, v: float) -> None:
        self._bins.set_content(self._cell_for(bin), v)
        self._bins.entries += self._is_sparse

    def AddBinContent(self, bin: Bin, v: float = 1.0) -> None:
        self._bins.add_content(self._cell_for(bin), v)

    def SetBinError2(self, bin: Bin, e2: float) -> None:
        self.Sumw2()
        self._bins.set_variance(self._cell_for(bin), e2)

    def SetBinError(self, bin: Bin, e: float) -> None:
        self.SetBinError2(bin, e * e)

    def Integral(self, respectAxisRange: bool) -> float:
        """With the flows, but for the axes that have a range if those are respected."""
        everything = [(0, size - 1) for size in self._bins.shape]
        return self._bins.integral(self._ranges() if respectAxisRange else everything, False)[0]

    def Reset(self, option: str = "") -> None:
        words_in(option, "Reset", "ice", "m", "s")
        self._bins.clear(False)

    def Scale(self, c: float) -> None:
        self._bins.scale(c, False)

    def Add(self, h: Any, c: float = 1.0) -> None:
        self._bins.add(require_object(h, THnBase, "Add")._bins, c)

    def Multiply(self, h: Any) -> None:
        self._combine("product", self, h)

    def Divide(
        self, h1: Any, h2: Any = None, c1: float = 1, c2: float = 1, option: str = ""
    ) -> None:
        kind = "efficiency" if words_in(option, "Divide", "b") else "ratio"
        upper, lower = (self, h1) if h2 is None else (h1, h2)
        self._combine(kind, upper, lower, c1, c2)

    def Merge(self, others: Iterable[Any]) -> int:
        merge_into(self, others)
        return int(self.GetEntries())

    def Rebin(self: Self, group: int | Sequence[int]) -> Self:
        """A new histogram, with so many bins of each axis as one."""
        counts = (
            self._one_for_each_axis(group)
            if hasattr(group, "__len__")
            else [group] * len(self._axes)
        )
        twin = self.Clone("_".join([self._name, *map(str, counts)]))
        twin._bins.rebin([*map(_in_groups, self._axes, counts)])
        twin._forget_statistics()
        return twin

    def Projection(self, *arguments: Any) -> Any:
        """`Projection(x)`, `Projection(y, x)` or `Projection(x, y, z)` gives a `TH1D` or its kin,
        and `Projection(count, axes)` one of its own class. Only the axes' ranges are summed over.

        The option `"E"` keeps errors, and `"A"` or `"O"` the whole of the new axes.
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
        return self._projected([*map(int, list(dim)[:ndim])], option, True)  # type: ignore[no-any-return]

    def values(self, flow: bool = False) -> NDArray[Any]:
        """The contents of all bins, as an array with a dimension for each axis."""
        import numpy as np

        if math.prod(self._bins.shape) > _MOST_CELLS:
            raise Error(f"that would be over {_MOST_CELLS} bins; take a Projection of fewer")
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
        self._bins, self._name = bins, name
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
        self._bins.put_statistics((0.0, 0.0, [], [0.0] * 3))

    def _one_for_each_axis(self, values: Any) -> list[Any]:
        if len(values) != len(self._axes):
            raise ArgumentTypeError(f"a bin needs a value for each of {len(self._axes)} axes")
        return list(values)

    def _bins_of(self, bin: Any) -> list[int]:
        shape = self._bins.shape
        if hasattr(bin, "__len__"):
            bins = [*map(int, self._one_for_each_axis(bin))]
            if not all(0 <= each < size for each, size in zip(bins, shape, strict=True)):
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
        one, other = (require_object(each, THnBase, "this operation") for each in (first, second))
        entries = one.GetEntries()
        self._bins.combine(kind, [(one._bins, c1), (other._bins, c2)])
        self._bins.entries = entries

    def _projected(self, dims: Sequence[int], option: str, is_own_class: bool) -> Any:
        words, axes = words_in(option, "Projection", *"eao"), [*map(self.GetAxis, dims)]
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
        for own, source in zip(projection._axes, axes, strict=True):
            own.SetTitle(source.GetTitle())
        total = bins.integral([(0, size - 1) for size in bins.shape], False)[0]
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
    pass


class THnSparse(THnBase):
    _is_sparse = True

    def GetSparseFractionBins(self) -> float:
        return self.GetNbins() / math.prod(self._bins.shape)


def _parse_axes(dim: int, nbins: Any, *limits: Any) -> list[Binning]:
    """ROOT's size of chunks may follow the limits. It shows in no result."""
    lists = [nbins, *(each for each in limits if hasattr(each, "__len__"))]
    if len(lists) == 1:
        lists += [[0.0] * dim, [1.0] * dim]
    if any(len(each) < dim for each in lists):
        raise Error(f"each list needs a value for each of the {dim} axes")
    axes, _ = parse_axes([each[idx] for idx in range(dim) for each in lists], dim)
    if any("low" not in axis for axis in axes):
        raise Error("the limits of each axis must increase")
    return [*map(binning_of, axes)]


def _in_groups(axis: TAxis, count: int) -> Binning | None:
    """Unlike in a `TH1`, bins that are left over make a last one."""
    if count <= 1:
        return None
    bins = -(-axis.GetNbins() // count)
    if not axis.IsVariableBinSize() and axis.GetNbins() % count:
        raise Error(f"{axis.GetNbins()} equal bins cannot be rebinned by {count}")
    edges = [*axis._edges()[:-1:count], axis.GetXmax()]
    return bins, edges[0], edges[-1], edges if axis.IsVariableBinSize() else []


class THnD(THn, name="THnT<double>"):
    _letter = "D"


class THnSparseD(THnSparse, name="THnSparseT<TArrayD>"):
    _letter = "D"


class THnF(THn, name="THnT<float>"):
    _letter = "F"


class THnSparseF(THnSparse, name="THnSparseT<TArrayF>"):
    _letter = "F"


class THnL(THn, name="THnT<Long64_t>"):
    _letter = "L"


class THnSparseL(THnSparse, name="THnSparseT<TArrayL64>"):
    _letter = "L"


class THnI(THn, name="THnT<int>"):
    _letter = "I"


class THnSparseI(THnSparse, name="THnSparseT<TArrayI>"):
    _letter = "I"


class THnS(THn, name="THnT<short>"):
    _letter = "S"


class THnSparseS(THnSparse, name="THnSparseT<TArrayS>"):
    _letter = "S"


class THnC(THn, name="THnT<char>"):
    _letter = "C"


class THnSparseC(THnSparse, name="THnSparseT<TArrayC>"):
    _letter = "C"
