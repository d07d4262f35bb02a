"""`TProfile` and its kin, which hold the mean of one more value in each bin."""

from __future__ import annotations

from array import array
from typing import Any

from skirret import _core
from skirret._classes.options import parse_options
from skirret._histogram import defaults
from skirret._histogram.binning import finite_limits
from skirret._histogram.buffers import TArrayD
from skirret._histogram.classes import TH1, TH1D, TH2D, TH3D

# The options for a profile's errors, in the order of ROOT's numbers for them.
_ERROR_OPTIONS = ["", "s", "i", "g"]


def error_mode(option: str) -> int:
    """Returns ROOT's number for a profile's error option."""
    letters = parse_options(option, "a profile's error", *"sig")
    return max(map(_ERROR_OPTIONS.index, letters), default=0)


def histogram_of(bins: _core.Histogram, name: str = "") -> TH1:
    """Wraps a core histogram in the class that suits it: `TH1D`, `TProfile` or their kin."""
    kinds = [TProfile, TProfile2D, TProfile3D] if bins.is_profile else [TH1D, TH2D, TH3D]
    return kinds[len(bins.shape) - 1]._of(bins, name)


class Profile(TH1, name=""):
    """The base of the profiles.

    After the axes, the constructor may take the limits of the values that it accepts, and an option
    for `SetErrorOption`.
    """

    kind = "MEAN"
    _is_profile = True

    def GetBinEntries(self, bin: int) -> float:
        """Returns the sum of the weights in a global bin."""
        return self._bins.item("weights", bin) if 0 <= bin < self.GetNcells() else 0.0

    def SetBinEntries(self, bin: int, w: float) -> None:
        """Sets the sum of the weights in a global bin, and any sum of their squares, to `w`."""
        for name in ["weights", "squares"][: 1 + self._bins.keeps_squares]:
            self._bins.put(name, array("d", [w]).tobytes(), bin)

    def GetBinEffectiveEntries(self, bin: int) -> float:
        """Returns the number of unweighted entries that would be as precise as a bin's."""
        squares = self._bins.item("squares", bin)
        return self.GetBinEntries(bin) ** 2 / squares if squares > 0 else 0.0

    def GetBinSumw2(self) -> TArrayD:
        """Returns a writable view of each bin's squared weights, empty unless they are kept."""
        return self._array("squares")

    def GetErrorOption(self) -> str:
        """Returns the option that `SetErrorOption` has set, in lower case."""
        return _ERROR_OPTIONS[self._bins.error_mode]

    def SetErrorOption(self, option: str = "") -> None:
        """Chooses what a bin's error means.

        By default it is the error of the mean. `"s"` is the spread of the values. `"i"` is for
        integer values, whose spread is taken to be `1/sqrt(12)` where it is zero. `"g"` is for
        weights of `1/sigma**2`.
        """
        self._bins.error_mode = error_mode(option)

    def BuildOptions(self, low: float, high: float, option: str) -> None:
        """Sets the limits of the accepted values, and the error option. Equal limits accept all."""
        mode = error_mode(option)
        self._bins.value_limits = finite_limits([low, high])
        self._bins.error_mode = mode

    def _new_bins(self, axes: list[Any], rest: list[Any]) -> _core.Histogram:
        option = rest.pop() if rest and isinstance(rest[-1], str) else ""
        bins = _core.Histogram.empty(axes, finite_limits(rest or [0, 0]))
        bins.error_mode = error_mode(option)
        return bins

    def _flattened(self, kind: type[TH1], name: str, suffix: str, option: str) -> Any:
        """Returns a plain histogram of the means, or by `option` of the entries, errors or sums."""
        words = parse_options(option, "a profile's projection", "c=e", *"ebw")
        bins = _core.Histogram.empty([axis._binning() for axis in self._axes])
        histogram = kind._of(bins, self._name + name if name == suffix != "" else name)
        histogram._title = self._title
        contents = self._grid("contents")
        squares = self._grid("errors") ** 2
        if "b" in words:
            contents = self._grid("weights")
            squares = self._grid("squares")
        elif "c=e" in words:
            contents = self._grid("errors")
        elif "w" in words:
            contents = self._grid("sums")
            squares = self._grid("squared values")
        histogram._put_grid("weights", contents)
        if ("b" in words and self._bins.keeps_squares) or (
            words & {"e", "w"} and "c=e" not in words
        ):
            histogram.Sumw2()
            histogram._put_grid("squares", squares)
        histogram.SetEntries(self.GetEntries())
        for new_axis, axis in zip(histogram._axes, self._axes, strict=True):
            new_axis.ImportAttributes(axis)
            for bin, label in axis._core.labels():
                new_axis.SetBinLabel(bin, label)
        if defaults.joins_directory:
            histogram._join_current(replaces=True, is_kept=True)
        return histogram


class TProfile(Profile, TH1D):
    """The mean of y in each bin of x: `TProfile(name, title, bins, low, high[, ymin, ymax])`.

    >>> profile = ROOT.TProfile("response", "", 2, 0, 10)
    >>> profile.Fill(np.array([1.0, 2.0]), np.array([10.0, 20.0]))
    >>> profile.GetBinContent(1), profile.GetBinEntries(1)
    (15.0, 2.0)
    """

    def GetYmin(self) -> float:
        """Returns the least y that `Fill` accepts. It equals `GetYmax` if there is no limit."""
        return self._bins.value_limits[0]

    def GetYmax(self) -> float:
        """Returns the greatest y that `Fill` accepts. It equals `GetYmin` if there is no limit."""
        return self._bins.value_limits[1]

    def ProjectionX(self, name: str = "_px", option: str = "e") -> TH1D:
        """Returns the means as a `TH1D`.

        With `"B"` it holds the sums of the weights, with `"C=E"` the errors, and with `"W"` the
        weighted sums of the values.
        """
        return self._flattened(TH1D, name, "_px", option)  # type: ignore[no-any-return]


class TProfile2D(Profile, TH2D):
    """The mean of z in each bin of x and y.

    >>> profile = ROOT.TProfile2D("response", "", 2, 0, 10, 2, 0, 10)
    >>> for z in (10.0, 20.0):
    ...     _ = profile.Fill(1.0, 7.0, z)
    >>> profile.GetBinContent(1, 2)
    15.0
    """

    def GetZmin(self) -> float:
        """Returns the least z that `Fill` accepts. It equals `GetZmax` if there is no limit."""
        return self._bins.value_limits[0]

    def GetZmax(self) -> float:
        """Returns the greatest z that `Fill` accepts. It equals `GetZmin` if there is no limit."""
        return self._bins.value_limits[1]

    def ProjectionXY(self, name: str = "_pxy", option: str = "e") -> TH2D:
        """Returns the means as a `TH2D`. The options are those of `TProfile.ProjectionX`."""
        return self._flattened(TH2D, name, "_pxy", option)  # type: ignore[no-any-return]

    def _projection(self, kept: int, name: str, first: int, last: int, option: str) -> Any:
        """Projects onto one axis. As in ROOT, that sums the means."""
        means = self._flattened(TH2D, "", "_", "e")
        means.SetDirectory(None)
        means._name = self._name
        for new_axis, axis in zip(means._axes, self._axes, strict=True):
            new_axis._core.range = axis._core.range
        return means._projection(kept, name, first, last, option)

    def ProfileX(
        self, name: str = "_pfx", firstybin: int = 0, lastybin: int = -1, option: str = ""
    ) -> TProfile:
        """Returns a `TProfile` in x of the mean value over these bins of y, by default all."""
        return self._merged_along(0, name, firstybin, lastybin, option)

    def ProfileY(
        self, name: str = "_pfy", firstxbin: int = 0, lastxbin: int = -1, option: str = ""
    ) -> TProfile:
        """Returns a `TProfile` in y of the mean value over these bins of x, by default all."""
        return self._merged_along(1, name, firstxbin, lastxbin, option)

    def _merged_along(self, kept: int, name: str, first: int, last: int, option: str) -> TProfile:
        parse_options(option, "a profile's projection", "o")
        ranges = [(0, size - 1) for size in self._bins.shape]
        ranges[1 - kept] = (max(first, 0), last if last >= 0 else ranges[1 - kept][1])
        name = self._name + name if name == f"_pf{'xy'[kept]}" else name
        profile = TProfile._of(self._bins.project([kept], ranges, False), name)
        profile._title = self._title
        profile._bins.put_statistics(profile._bins.statistics("binned"))
        profile.SetEntries(profile.GetEffectiveEntries())
        if defaults.joins_directory:
            profile._join_current(replaces=True, is_kept=True)
        return profile


class TProfile3D(Profile, TH3D):
    """The mean of a fourth value, t, in each bin of x, y and z.

    >>> profile = ROOT.TProfile3D("field", "", 1, 0, 1, 1, 0, 1, 1, 0, 1)
    >>> for t in (3.0, 4.0):
    ...     _ = profile.Fill(0.5, 0.5, 0.5, t)
    >>> profile.GetBinContent(1, 1, 1)
    3.5
    """

    def GetTmin(self) -> float:
        """Returns the least t that `Fill` accepts. It equals `GetTmax` if there is no limit."""
        return self._bins.value_limits[0]

    def GetTmax(self) -> float:
        """Returns the greatest t that `Fill` accepts. It equals `GetTmin` if there is no limit."""
        return self._bins.value_limits[1]

    def ProjectionXYZ(self, name: str = "_pxyz", option: str = "e") -> TH3D:
        """Returns the means as a `TH3D`. The options are those of `TProfile.ProjectionX`."""
        return self._flattened(TH3D, name, "", option)  # type: ignore[no-any-return]

    def _ranges(self, *_: Any) -> list[tuple[int, int]]:
        raise self._lack_of("projections but ProjectionXYZ")
