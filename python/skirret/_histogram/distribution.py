"""A histogram as a distribution: its quantiles, its cumulative sums, and random numbers from it."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeVar

from skirret._classes.base import require_object, unwrapped
from skirret._classes.options import words_in
from skirret._classes.random import generator_or_global, uniform_numbers
from skirret._common.errors import Error
from skirret._histogram.arithmetic import Arithmetic
from skirret._histogram.buffers import doubles, give

if TYPE_CHECKING:
    from numpy.typing import NDArray

Self = TypeVar("Self", bound="Distribution")


class Distribution(Arithmetic, name=""):
    # The contents that `_shares` were last computed of, whether by volume, and those shares.
    _last_shares: tuple[bytes, bool, list[float]] | None = None

    def ComputeIntegral(self, onlyPositive: bool = False) -> float:
        """1 once the cumulative sums are normalised, or 0 if there is nothing to normalise."""
        return self._shares()[-1]

    def GetIntegral(self) -> NDArray[Any]:
        """The normalised cumulative sums from zero on, and then the number of entries."""
        return doubles([*self._shares(), self.GetEntries()])

    def GetQuantiles(self, n: int, xp: Any, p: Sequence[float] | None = None) -> int:
        """Writes into `xp` the values below which the shares `p` lie."""
        self._only_axis("GetQuantiles")
        shares = self._shares()
        if shares[-1] == 0:
            raise Error(f"{self} is empty, and has no quantiles")
        wanted = shares if p is None else doubles(p, n).tolist()
        give(xp, (self._quantile(shares, share) for share in wanted))
        return len(wanted)

    def GetCumulative(self: Self, forward: bool = True, suffix: str = "_cumulative") -> Self:
        """A new histogram, in which each shown bin has the sum up to it, or from it on.

        With several axes, the bins are summed in the order of their global numbers.
        """
        cumulative = self.Clone(self._name + suffix)
        cumulative.Reset()
        shown = tuple(slice(first, last + 1) for first, last in self._bins.shown())
        step = 1 if forward else -1
        sources = {"weights": self._grid("contents"), "squares": self._grid("errors") ** 2}
        for name in list(sources)[: 1 + self._bins.keeps_squares]:
            terms, grid = sources[name][shown], cumulative._grid(name).copy()
            sums = terms.ravel("F")[::step].cumsum()[::step]
            grid[shown] = sums.reshape(terms.shape, order="F")
            cumulative._put_grid(name, grid)
        return cumulative

    def GetRandom(self, rng: Any = None, option: str = "") -> float:
        """A value that is distributed as the contents are, from `gRandom` or from `rng`."""
        self._only_axis("GetRandom")
        return self._draw(generator_or_global(rng), option)[0]

    def FillRandom(self, source: Any, ntimes: int = 5000, rng: Any = None) -> None:
        """Fills values that are distributed as a histogram, a `TF1`, or a function of that name."""
        source, generator = unwrapped(source), generator_or_global(rng)
        if not isinstance(source, Distribution):
            self._fill_from_function(source, ntimes, generator)
        elif source._dimensions != self._dimensions:
            raise Error(f"{source} has another number of axes than {self}")
        elif self._dimensions == 1 and ntimes > 10 * len(list(self._bins_in())):
            self._fill_by_counts(source, ntimes, generator)
        elif source._shares()[-1]:
            for _ in range(ntimes):
                self.Fill(*source._draw(generator))

    def _shares(self, by_volume: bool = False) -> list[float]:
        """The normalised cumulative sums of the bins but the flows, from zero on."""
        contents = self._bins.array("contents")
        if self._last_shares is None or self._last_shares[:2] != (contents, by_volume):
            inside = list(self._bins_in([(1, size - 2) for size in self._bins.shape]))
            terms = [self.GetBinContent(*bins) for bins in inside]
            for idx, bins in enumerate(inside if by_volume else ()):
                terms[idx] *= math.prod(
                    axis.GetBinWidth(bin) for axis, bin in zip(self._axes, bins, strict=True)
                )
            sums = [0.0, *accumulate(terms)]
            self._last_shares = contents, by_volume, [each / (sums[-1] or 1) for each in sums]
            self._has_negative = min(terms) < 0
        return self._last_shares[2]

    def _quantile(self, shares: list[float], share: float) -> float:
        axis, bin = self.GetXaxis(), max(_place_of(share, shares), 0)
        if shares[bin] != share:
            step = shares[bin + 1] - shares[bin]
            inside = (share - shares[bin]) / step if step > 0 else 0.0
            return axis.GetBinLowEdge(bin + 1) + axis.GetBinWidth(bin + 1) * inside
        # The share is reached at an edge, and may stay the same over empty bins.
        last = bin
        while last + 1 < len(shares) and shares[last + 1] == share:
            last += 1
        if share in (0, 1):
            return axis.GetBinUpEdge(bin if share else last)
        if last == bin:
            return axis.GetBinCenter(bin)
        return (axis.GetBinUpEdge(bin) + axis.GetBinUpEdge(last)) / 2

    def _draw(self, generator: Any, option: str = "") -> list[float]:
        """A point, with the calls to the generator that ROOT makes."""
        shares = self._shares(bool(words_in(option, "GetRandom", "width")))
        if self._has_negative:
            raise Error(f"{self} has a negative bin, and so is no distribution")
        if shares[-1] == 0:
            return [0.0] * self._dimensions
        drawn = generator.Rndm()
        rest = place = _place_of(drawn, shares)
        inside = (
            (drawn - shares[place]) / (shares[place + 1] - shares[place])
            if drawn > shares[place]
            else 0.0
        )
        point: list[float] = []
        for axis in self._axes:
            rest, bin = divmod(rest, axis.GetNbins())
            inside = generator.Rndm() if point else inside
            point.append(axis.GetBinLowEdge(bin + 1) + axis.GetBinWidth(bin + 1) * inside)
        return point

    def _fill_from_function(self, source: Any, count: int, generator: Any) -> None:
        """As in ROOT, values are spread evenly over a bin of one axis, but centred in a cell."""
        import numpy as np

        from skirret._fit import registry
        from skirret._fit.function import TF1
        from skirret._fit.sampling import cell_integrals

        given = registry.require(source) if isinstance(source, str) else source
        function = require_object(given, TF1, "FillRandom")
        if function.GetNdim() != self._dimensions:
            raise Error(f"{function} has another number of variables than {self} has axes")
        if not all(axis.GetXmin() < axis.GetXmax() for axis in self._axes):
            raise Error("FillRandom of a function needs axes with limits")
        edges = [np.array(axis._edges()) for axis in self._axes]
        if self._dimensions == 1:
            ((first, last),) = self._bins.shown()
            edges = [np.array([*map(self.GetBinLowEdge, range(first, last + 2))])]
        sums = np.cumsum([0.0, *cell_integrals(function._values, edges)])
        if not sums[-1] > 0:
            raise Error("FillRandom needs a function whose integral is above zero")
        shares, drawn = sums / sums[-1], uniform_numbers(generator, count)
        places = np.searchsorted(shares[:-1], drawn, "right") - 1
        inside = (drawn - shares[places]) / np.diff(shares)[places] if len(edges) == 1 else 0.5
        bins = np.unravel_index(places, [len(own) - 1 for own in edges], order="F")
        pairs = zip(edges, bins, strict=True)
        self._fill_columns([own[idxs] + np.diff(own)[idxs] * inside for own, idxs in pairs], None)

    def _fill_by_counts(self, source: Distribution, count: int, generator: Any) -> None:
        """ROOT's way for many values: a Poisson count for each bin, and then single corrections."""
        axis = self.GetXaxis()
        if not axis._core.has_bins_of(source.GetXaxis()._core):
            raise Error(f"FillRandom of so many values needs the bins of {self} in {source}")
        if not (total := source.Integral(axis.GetFirst(), axis.GetLast())):
            return
        missing = count
        for (bin,) in self._bins_in():
            drawn = generator.Poisson(source.GetBinContent(bin) * count / total)
            self.AddBinContent(bin, drawn)
            if self.GetSumw2N():
                self.GetSumw2()[bin] += drawn
            missing -= int(drawn)
        for _ in range(missing):
            self.Fill(*source._draw(generator))
        while missing < 0:
            bin = axis.FindBin(*source._draw(generator))
            if (content := self.GetBinContent(bin)) > 0:
                self.SetBinContent(bin, content - 1)
                missing += 1
        self.ResetStats()


def _place_of(share: float, shares: list[float]) -> int:
    """The first of the `shares` but the last that equals `share`, or else the last below it."""
    idx = bisect_left(shares, share, hi=len(shares) - 1)
    return idx if idx < len(shares) - 1 and shares[idx] == share else idx - 1
