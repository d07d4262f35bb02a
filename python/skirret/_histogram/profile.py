"""Profiles: in each bin, the mean of one more value."""

from __future__ import annotations

from array import array
from typing import Any

from skirret import _core
from skirret._classes.options import words_in
from skirret._histogram import defaults
from skirret._histogram.binning import finite_limits
from skirret._histogram.buffers import TArrayD
from skirret._histogram.classes import TH1, TH1D, TH2D, TH3D

# The letters of ROOT's ways to give errors, in the order of its numbers for them.
_ERROR_OPTIONS = ["", "s", "i", "g"]


def error_mode(option: str) -> int:
    letters = words_in(option, "a profile's error", *"sig")
    return max(map(_ERROR_OPTIONS.index, letters), default=0)


def histogram_of(bins: _core.Histogram, name: str = "") -> TH1:
    """The face of doubles that suits the core's histogram."""
    kinds = [TProfile, TProfile2D, TProfile3D] if bins.profile else [TH1D, TH2D, TH3D]
    return kinds[len(bins.shape) - 1]._of(bins, name)


class Profile(TH1, name=""):
    """Its constructor may end with the limits of the values that it takes in, and an option."""

    kind, _is_profile = "MEAN", True

    def GetBinEntries(self, bin: int) -> float:
        """The sum of the weights in a bin."""
        return self._bins.item("weights", bin) if 0 <= bin < self.GetNcells() else 0.0

    def SetBinEntries(self, bin: int, w: float) -> None:
        for name in ["weights", "squares"][: 1 + self._bins.keeps_squares]:
            self._bins.put(name, array("d", [w]).tobytes(), bin)

    def GetBinEffectiveEntries(self, bin: int) -> float:
        squares = self._bins.item("squares", bin)
        return self.GetBinEntries(bin) ** 2 / squares if squares > 0 else 0.0

    def GetBinSumw2(self) -> TArrayD:
        return self._array("squares")

    def GetErrorOption(self) -> str:
        return _ERROR_OPTIONS[self._settings[0]]

    def SetErrorOption(self, option: str = "") -> None:
        """By default it is the error of the mean; `"s"` is the spread."""
        self._bins.profile = (error_mode(option), self._settings[1])

    def BuildOptions(self, low: float, high: float, option: str) -> None:
        self._bins.profile = (error_mode(option), finite_limits([low, high]))

    @property
    def _settings(self) -> tuple[int, list[float]]:
        """Its way of giving errors, and the limits of its values."""
        assert self._bins.profile is not None
        return self._bins.profile

    def _new_bins(self, axes: list[Any], rest: list[Any]) -> _core.Histogram:
        option = rest.pop() if rest and isinstance(rest[-1], str) else ""
        bins = _core.Histogram.empty(axes, limits := finite_limits(rest or [0, 0]))
        bins.profile = (error_mode(option), limits)
        return bins

    def _flattened(self, kind: type[TH1], name: str, suffix: str, option: str) -> Any:
        """A plain histogram of the means, or with an option of the entries, errors or sums."""
        words = words_in(option, "a profile's projection", "c=e", *"ebw")
        bins = _core.Histogram.empty([axis._binning() for axis in self._axes])
        histogram = kind._of(bins, self._name + name if name == suffix != "" else name)
        histogram._title = self._title
        contents, squares = self._grid("contents"), self._grid("errors") ** 2
        if "b" in words:
            contents, squares = self._grid("weights"), self._grid("squares")
        elif "c=e" in words:
            contents = self._grid("errors")
        elif "w" in words:
            contents, squares = self._grid("sums"), self._grid("squared values")
        histogram._put_grid("weights", contents)
        if ("b" in words and self._bins.keeps_squares) or (
            words & {"e", "w"} and "c=e" not in words
        ):
            histogram.Sumw2()
            histogram._put_grid("squares", squares)
        histogram.SetEntries(self.GetEntries())
        for own, theirs in zip(histogram._axes, self._axes, strict=True):
            own.ImportAttributes(theirs)
            for bin, label in theirs._core.labels():
                own.SetBinLabel(bin, label)
        if defaults.joins_directory:
            histogram._join_current(replaces=True, is_kept=True)
        return histogram


class TProfile(Profile, TH1D):
    def GetYmin(self) -> float:
        return self._settings[1][0]

    def GetYmax(self) -> float:
        return self._settings[1][1]

    def ProjectionX(self, name: str = "_px", option: str = "e") -> TH1D:
        """The means. `"B"` gives the sums of weights, `"C=E"` the errors, and `"W"` the sums."""
        return self._flattened(TH1D, name, "_px", option)  # type: ignore[no-any-return]


class TProfile2D(Profile, TH2D):
    def GetZmin(self) -> float:
        return self._settings[1][0]

    def GetZmax(self) -> float:
        return self._settings[1][1]

    def ProjectionXY(self, name: str = "_pxy", option: str = "e") -> TH2D:
        return self._flattened(TH2D, name, "_pxy", option)  # type: ignore[no-any-return]

    def _projection(self, kept: int, name: str, first: int, last: int, option: str) -> Any:
        """As in ROOT, it sums the means."""
        means = self._flattened(TH2D, "", "_", "e")
        means.SetDirectory(None)
        means._name = self._name
        for own, theirs in zip(means._axes, self._axes, strict=True):
            own._core.range = theirs._core.range
        return means._projection(kept, name, first, last, option)

    def ProfileX(
        self, name: str = "_pfx", firstybin: int = 0, lastybin: int = -1, option: str = ""
    ) -> TProfile:
        """The mean of the values over the bins of y."""
        return self._merged_along(0, name, firstybin, lastybin, option)

    def ProfileY(
        self, name: str = "_pfy", firstxbin: int = 0, lastxbin: int = -1, option: str = ""
    ) -> TProfile:
        return self._merged_along(1, name, firstxbin, lastxbin, option)

    def _merged_along(self, kept: int, name: str, first: int, last: int, option: str) -> TProfile:
        words_in(option, "a profile's projection", "o")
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
    def GetTmin(self) -> float:
        return self._settings[1][0]

    def GetTmax(self) -> float:
        return self._settings[1][1]

    def ProjectionXYZ(self, name: str = "_pxyz", option: str = "e") -> TH3D:
        return self._flattened(TH3D, name, "", option)  # type: ignore[no-any-return]

    def _ranges(self, *_: Any) -> list[tuple[int, int]]:
        raise self._lack_of("projections but ProjectionXYZ")
