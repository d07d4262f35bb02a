"""`TH1`, `TH2` and `TH3`, and their subclasses for each type of contents."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from skirret import _core, _pyroot
from skirret._classes.base import unwrapped, with_base_doc
from skirret._classes.options import parse_options
from skirret._classes.random import generator_or_global
from skirret._common.errors import ArgumentTypeError, Error, require_text
from skirret._histogram import defaults
from skirret._histogram.binning import binning_of, parse_axes
from skirret._histogram.buffers import give
from skirret._histogram.comparisons import Comparable
from skirret._histogram.distribution import Distribution
from skirret._histogram.indexing import Indexable
from skirret._histogram.projections import profiled, projected, range_of
from skirret._histogram.smoothing import Smoothed
from skirret._histogram.styles import Styled
from skirret._histogram.uhi import Plottable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from skirret._fit.result import TFitResultPtr

Self = TypeVar("Self", bound="TH1")


class TH1(Indexable, Distribution, Comparable, Smoothed, Styled, Plottable):
    """A histogram with one axis, and the base of those with more.

    The forms are `TH1D(name, title, bins, low, high)` and `TH1D(name, title, bins, edges)`. An axis
    whose limits do not increase is fitted to the first values. The constructor also takes another
    histogram to copy, or one in UHI's serialisation.

    >>> h = ROOT.TH1D("mass", "Dimuons;mass;events", 4, 0, 100)
    >>> h.Fill(np.array([3.1, 90.0, 92.0]))
    >>> h.GetBinContent(4), h.GetEntries()
    (2.0, 3.0)
    """

    _dimensions = 1

    def __init__(self, name: Any = None, title: str = "", *binning: Any) -> None:
        if not hasattr(type(self), "_letter"):
            raise Error(f"{self._class_name} is only a base; make a {self._class_name}D")
        if name is None or not isinstance(name := unwrapped(name), str):
            return self._start_as(name)
        axes, rest = parse_axes(binning, self._dimensions)
        self._start(self._new_bins([*map(binning_of, axes)], rest), require_text(name, "a name"))
        self.SetTitle(title)
        self._bins.keeps_squares = defaults.keeps_squares
        if any("low" not in axis for axis in axes):
            self.SetBuffer(max(defaults.buffer_size, 1))
        if defaults.joins_directory:
            self._join_current(replaces=True)

    @staticmethod
    def AddDirectory(add: bool = True) -> None:
        """Sets whether new histograms, and those that are read, join a directory."""
        defaults.joins_directory = bool(add)
        _pyroot.share_defaults()

    @staticmethod
    def AddDirectoryStatus() -> bool:
        """Returns whether new histograms join a directory, as they do by default."""
        return defaults.joins_directory

    @staticmethod
    def SetDefaultSumw2(sumw2: bool = True) -> None:
        """Sets whether new histograms keep their squared weights from the start."""
        defaults.keeps_squares = bool(sumw2)
        _pyroot.share_defaults()

    @staticmethod
    def GetDefaultSumw2() -> bool:
        """Returns whether new histograms keep their squared weights from the start."""
        return defaults.keeps_squares

    def Fit(
        self, f1: Any, option: str = "", goption: str = "", xmin: float = 0.0, xmax: float = 0.0
    ) -> TFitResultPtr:
        """Fits a `TF1`, or the function of that name, and keeps a copy in the list of functions.

        `goption` is the option for drawing, and `xmin` and `xmax` limit the fit.

        >>> h = ROOT.TH1D("mass", "", 5, 85, 95)
        >>> h[:] = [10, 60, 100, 60, 10]
        >>> result = h.Fit("gaus", "QS0")
        >>> round(result.Parameter(1), 1)
        90.0
        """
        from skirret._fit.fitting import fit

        return fit(self, f1, option, goption, xmin, xmax)

    def plot(self, ax: Axes | None = None, **style: Any) -> Axes:
        """Draws with Matplotlib, on `ax` or on the current axes.

        `style` goes to `stairs`, or for a profile to `errorbar`, or for two axes to `pcolormesh`.
        """
        from skirret._painting.plots import plot_histogram

        return plot_histogram(self, ax, style)

    def _repr_html_(self) -> str:
        from skirret._histogram.notebook import as_html

        return as_html(self)

    @classmethod
    def _advice(cls, name: str) -> str:
        return super()._advice(name) or "hist.Hist(histogram) has much more"

    def _new_bins(self, axes: list[Any], rest: list[Any]) -> _core.Histogram:
        """Makes the core's histogram. `rest` has the constructor's arguments after the axes."""
        if rest:
            raise ArgumentTypeError(
                f"{self._class_name} takes a name, a title and {self._dimensions} axes"
            )
        return _core.Histogram.empty(axes)

    def _start_as(self, original: Any) -> None:
        """Starts as a copy of a histogram or of a serialised one, or with one bin."""
        if original is None:
            return self._start(self._new_bins([(1, 0.0, 1.0, [])] * self._dimensions, []), "")
        is_serialised = isinstance(original, Mapping)
        if is_serialised:
            from skirret._histogram.foreign import deserialised

            original = deserialised(original)
        if not isinstance(original, TH1) or (original._dimensions, original._is_profile) != (
            self._dimensions,
            self._is_profile,
        ):
            kind = original.ClassName() if isinstance(original, TH1) else type(original).__name__
            raise ArgumentTypeError(f"a {self._class_name} cannot be a copy of a {kind}")
        vars(self).update(vars(original._detached(type(self))))
        if defaults.joins_directory and not is_serialised:
            self._join_current()

    @classmethod
    def _from_uhi_(cls: type[Self], serialised: Mapping[str, Any]) -> Self:
        return cls(serialised)


# Scripts may qualify a constant by its enum, as in `TH1.EBinErrorOpt.kPoisson`.
TH1.EBinErrorOpt = TH1.EStatOverflows = TH1.EStatusBits = TH1  # type: ignore[attr-defined]


class TH2(TH1):
    """A histogram with two axes. After the name and the title, each is given as for `TH1`.

    >>> h = ROOT.TH2D("map", "", 2, -2, 2, 3, 0, 30)
    >>> _ = h.Fill(1.0, 25.0)
    >>> h.GetBinContent(2, 3)
    1.0
    """

    _dimensions = 2

    def ProjectionX(
        self, name: str = "_px", firstybin: int = 0, lastybin: int = -1, option: str = ""
    ) -> Any:
        """Returns a `TH1D` in x, summed over these bins of y: by default its range, or else all.

        "All" includes the flow bins. `"e"` keeps errors, and `"o"` the whole of an x axis that has
        a range. As in ROOT, an earlier projection of the same name is refilled.

        >>> h = ROOT.TH2D("map", "", 2, -2, 2, 3, 0, 30)
        >>> h.Fill(np.array([1.0, 1.0]), np.array([5.0, 25.0]))
        >>> h.ProjectionX().values().tolist()
        [0.0, 2.0]
        """
        return self._projection(0, name, firstybin, lastybin, option)

    def ProjectionY(
        self, name: str = "_py", firstxbin: int = 0, lastxbin: int = -1, option: str = ""
    ) -> Any:
        """Returns a `TH1D` in y, summed over these bins of x. See `ProjectionX`."""
        return self._projection(1, name, firstxbin, lastxbin, option)

    def ProfileX(
        self, name: str = "_pfx", firstybin: int = 1, lastybin: int = -1, option: str = ""
    ) -> Any:
        """Returns a `TProfile` in x of the mean of y, computed from the centres of y's bins."""
        return self._profile(0, name, firstybin, lastybin, option)

    def ProfileY(
        self, name: str = "_pfy", firstxbin: int = 1, lastxbin: int = -1, option: str = ""
    ) -> Any:
        """Returns a `TProfile` in y of the mean of x, computed from the centres of x's bins."""
        return self._profile(1, name, firstxbin, lastxbin, option)

    def RebinY(self: Self, ngroup: int = 2, newname: str = "") -> Self:
        """Merges every `ngroup` bins of y: in place, or in a copy named `newname`."""
        return self._rebinned(newname, 1, ngroup)

    def Rebin2D(self: Self, nxgroup: int = 2, nygroup: int = 2, newname: str = "") -> Self:
        """Merges groups of bins on both axes: in place, or in a copy named `newname`."""
        return self._rebinned(newname, nxgroup, nygroup)

    def FitSlicesX(
        self,
        f1: Any = None,
        firstybin: int = 0,
        lastybin: int = -1,
        cut: int = 0,
        option: str = "QNR",
        arr: Any = None,
    ) -> None:
        """Fits along x in each bin of y, by default a Gaussian.

        The parameters go into new histograms `NAME_0`, `NAME_1` and so on, beside `NAME_chi2`.
        """
        from skirret._fit.slices import fit_slices

        fit_slices(self, 0, f1, (firstybin, lastybin), cut, option, arr)

    def FitSlicesY(
        self,
        f1: Any = None,
        firstxbin: int = 0,
        lastxbin: int = -1,
        cut: int = 0,
        option: str = "QNR",
        arr: Any = None,
    ) -> None:
        """Fits along y in each bin of x. See `FitSlicesX`."""
        from skirret._fit.slices import fit_slices

        fit_slices(self, 1, f1, (firstxbin, lastxbin), cut, option, arr)

    def GetRandom2(self, x: Any, y: Any, rng: Any = None, option: str = "") -> None:
        """Writes a random point, distributed as the contents are, into two `ctypes` numbers."""
        for target, value in zip(
            (x, y), self._sample(generator_or_global(rng), option), strict=True
        ):
            give(target, [value])

    def _projection(self, kept: int, name: str, first: int, last: int, option: str) -> Any:
        self._bins.flush()
        ranges = [range_of(self, 0), range_of(self, 1)]
        ranges[1 - kept] = range_of(self, 1 - kept, first, last)
        name = self._name + name if name == f"_p{'xy'[kept]}" else name
        return projected(
            self, name, self._title, [kept], ranges, parse_options(option, "a projection", *"eo")
        )

    def _profile(self, kept: int, name: str, first: int, last: int, option: str) -> Any:
        self._bins.flush()
        other = self._axes[1 - kept]
        ranges = [range_of(self, 0), range_of(self, 1)]
        if last >= first or not other._core.range:
            count = other.GetNbins()
            ranges[1 - kept] = (
                first if first >= 0 else 1,
                last if 0 <= last <= count + 1 else count,
            )
        name = self._name + name if name == f"_pf{'xy'[kept]}" else name
        return profiled(self, name, self._title, [kept], ranges, option)


class TH3(TH1):
    """A histogram with three axes. After the name and the title, each is given as for `TH1`.

    >>> h = ROOT.TH3D("hits", "", 2, 0, 2, 2, 0, 2, 2, 0, 2)
    >>> _ = h.Fill(0.5, 0.5, 1.5)
    >>> h.Project3D("z").values().tolist()
    [0.0, 1.0]
    """

    _dimensions = 3

    def ProjectionX(self, name: str = "_px", *bins_and_option: Any) -> Any:
        """Returns a `TH1D` in x, summed over all of y and z, or a first to a last bin of each."""
        return self._projection(0, name, *bins_and_option)

    def ProjectionY(self, name: str = "_py", *bins_and_option: Any) -> Any:
        """Returns a `TH1D` in y, summed over all of x and z, or a first to a last bin of each."""
        return self._projection(1, name, *bins_and_option)

    def ProjectionZ(self, name: str = "_pz", *bins_and_option: Any) -> Any:
        """Returns a `TH1D` in z, summed over all of x and y, or a first to a last bin of each."""
        return self._projection(2, name, *bins_and_option)

    def Project3D(self, option: str = "x") -> Any:
        """Returns the projection onto the axes that the option names, such as `"x"` or `"yx"`.

        Of two axes, the first is the vertical one. `"e"` keeps errors, `"o"` keeps whole axes, and
        `"NUF"` and `"NOF"` leave out the underflows and overflows. As in ROOT, whatever follows a
        `_` only goes into the name.
        """
        letters, words = _parse_projection(option, "nuf", "nof", "e", "o")
        kept = ["xyz".index(letter) for letter in letters[::-1]]
        ranges = self._ranges(kept, "nuf" not in words, "nof" not in words)
        title = f"{self._title} {letters} projection"
        return projected(
            self, f"{self._name}_{_without(words, option)}", title, kept, ranges, words
        )

    def Project3DProfile(self, option: str = "xy") -> Any:
        """Returns a `TProfile2D`, on two axes such as `"yx"`, of the mean along the third.

        The third axis's underflow and overflow count only with `"UF"` and `"OF"`.
        """
        letters, words = _parse_projection(option, "uf", "of", "o")
        if len(letters) != 2:
            raise Error(f'Project3DProfile takes two axes, such as "yx", not "{option}"')
        kept = ["xyz".index(letter) for letter in letters[::-1]]
        ranges = self._ranges(kept, "uf" in words, "of" in words)
        title = f"{self._title} profile {letters} projection"
        return profiled(
            self,
            f"{self._name}_p{_without(words, option)}",
            title,
            kept,
            ranges,
            "o" * ("o" in words),
        )

    def RebinY(self: Self, ngroup: int = 2, newname: str = "") -> Self:
        """Merges every `ngroup` bins of y: in place, or in a copy named `newname`."""
        return self._rebinned(newname, 1, ngroup, 1)

    def RebinZ(self: Self, ngroup: int = 2, newname: str = "") -> Self:
        """Merges every `ngroup` bins of z: in place, or in a copy named `newname`."""
        return self._rebinned(newname, 1, 1, ngroup)

    def Rebin3D(
        self: Self, nxgroup: int = 2, nygroup: int = 2, nzgroup: int = 2, newname: str = ""
    ) -> Self:
        """Merges groups of bins on all three axes: in place, or in a copy named `newname`."""
        return self._rebinned(newname, nxgroup, nygroup, nzgroup)

    def GetRandom3(self, x: Any, y: Any, z: Any, rng: Any = None, option: str = "") -> None:
        """Writes a random point, distributed as the contents are, into three `ctypes` numbers."""
        for target, value in zip(
            (x, y, z), self._sample(generator_or_global(rng), option), strict=True
        ):
            give(target, [value])

    def _ranges(
        self, kept: list[int], has_underflow: bool, has_overflow: bool
    ) -> list[tuple[int, int]]:
        self._bins.flush()
        return [
            range_of(self, idx)
            if idx in kept or axis._core.range
            else (int(not has_underflow), axis.GetNbins() + has_overflow)
            for idx, axis in enumerate(self._axes)
        ]

    def _projection(
        self,
        kept: int,
        name: str,
        first1: int = 0,
        last1: int = -1,
        first2: int = 0,
        last2: int = -1,
        option: str = "",
    ) -> Any:
        ranges = self._ranges([kept], True, True)
        others = [idx for idx in range(3) if idx != kept]
        for idx, first, last in zip(others, (first1, first2), (last1, last2), strict=True):
            # The bins are taken as `SetRange` would take them, whatever range the axis has.
            overflow = self._axes[idx].GetNbins() + 1
            is_all = last < first or last < 0 or first > overflow or first == last == 0
            ranges[idx] = (0, overflow) if is_all else (max(first, 0), min(last, overflow))
        name = self._name + name if name == f"_p{'xyz'[kept]}" else name
        title = f"{self._title} ( Projection {'XYZ'[kept]} )"
        return projected(
            self, name, title, [kept], ranges, parse_options(option, "a projection", *"eo")
        )


def _without(words: set[str], option: str) -> str:
    """Returns the option without its `words`. What is left goes into the projection's name."""
    head, underscore, rest = option.partition("_")
    pattern = "|".join(sorted(words, key=len, reverse=True))
    return re.sub(pattern, "", head, flags=re.IGNORECASE) + underscore + rest


def _parse_projection(option: str, *allowed: str) -> tuple[str, set[str]]:
    """Returns the letters of the axes in an option, and its other words."""
    text = require_text(option, "an option").lower().partition("_")[0]
    if not (letters := re.search("xy|yx|xz|zx|yz|zy|[xyz]", text)):
        raise Error(f'a projection needs one or two of the axes x, y and z, not "{option}"')
    return letters[0], parse_options(
        re.sub(r"[0-9]", "", text.replace(letters[0], " ", 1)), "a projection", *allowed
    )


@with_base_doc
class TH1C(TH1):
    """A `TH1` whose contents are 8-bit integers."""

    _letter = "C"


@with_base_doc
class TH1S(TH1):
    """A `TH1` whose contents are 16-bit integers."""

    _letter = "S"


@with_base_doc
class TH1I(TH1):
    """A `TH1` whose contents are 32-bit integers."""

    _letter = "I"


@with_base_doc
class TH1L(TH1):
    """A `TH1` whose contents are 64-bit integers."""

    _letter = "L"


@with_base_doc
class TH1F(TH1):
    """A `TH1` whose contents are single-precision floats."""

    _letter = "F"


@with_base_doc
class TH1D(TH1):
    """A `TH1` whose contents are doubles."""

    _letter = "D"


@with_base_doc
class TH2C(TH2):
    """A `TH2` whose contents are 8-bit integers."""

    _letter = "C"


@with_base_doc
class TH2S(TH2):
    """A `TH2` whose contents are 16-bit integers."""

    _letter = "S"


@with_base_doc
class TH2I(TH2):
    """A `TH2` whose contents are 32-bit integers."""

    _letter = "I"


@with_base_doc
class TH2L(TH2):
    """A `TH2` whose contents are 64-bit integers."""

    _letter = "L"


@with_base_doc
class TH2F(TH2):
    """A `TH2` whose contents are single-precision floats."""

    _letter = "F"


@with_base_doc
class TH2D(TH2):
    """A `TH2` whose contents are doubles."""

    _letter = "D"


@with_base_doc
class TH3C(TH3):
    """A `TH3` whose contents are 8-bit integers."""

    _letter = "C"


@with_base_doc
class TH3S(TH3):
    """A `TH3` whose contents are 16-bit integers."""

    _letter = "S"


@with_base_doc
class TH3I(TH3):
    """A `TH3` whose contents are 32-bit integers."""

    _letter = "I"


@with_base_doc
class TH3L(TH3):
    """A `TH3` whose contents are 64-bit integers."""

    _letter = "L"


@with_base_doc
class TH3F(TH3):
    """A `TH3` whose contents are single-precision floats."""

    _letter = "F"


@with_base_doc
class TH3D(TH3):
    """A `TH3` whose contents are doubles."""

    _letter = "D"
