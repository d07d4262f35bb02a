"""A histogram as a distribution: its quantiles, its cumulative sums, and random numbers from it."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any, TypeVar

from skirret._classes.base import require_object, unwrapped
from skirret._classes.options import parse_options
from skirret._classes.random import generator_or_global, uniform_numbers
from skirret._common.errors import Error
from skirret._histogram.arithmetic import Arithmetic
from skirret._histogram.buffers import doubles, give

if TYPE_CHECKING:
    from numpy.typing import NDArray

Self = TypeVar("Self", bound="Distribution")


class Distribution(Arithmetic, name=""):
    """The methods of `TH1` that treat its contents as a probability distribution."""

    # The cache of `_cdf`: the contents and the `by_volume` of the last call, and its result.
    _cached_cdf: tuple[bytes, bool, list[float]] | None = None

    def ComputeIntegral(self, onlyPositive: bool = False) -> float:
        """Computes the normalised cumulative sums. Returns 1, or 0 if the contents sum to zero."""
        return self._cdf()[-1]

    def GetIntegral(self) -> NDArray[Any]:
        """Returns the normalised cumulative sums from zero on, and then the number of entries."""
        return doubles([*self._cdf(), self.GetEntries()])

    def GetQuantiles(self, n: int, xp: Any, p: Sequence[float] | None = None) -> int:
        """Writes into `xp` the quantiles of the `n` probabilities `p`, and returns their number.

        >>> h = ROOT.TH1D("pt", "", 2, 0, 20)
        >>> h[:] = [1, 3]
        >>> quantiles = np.zeros(1)
        >>> _ = h.GetQuantiles(1, quantiles, np.array([0.625]))
        >>> quantiles.tolist()
        [15.0]
        """
        self._only_axis("GetQuantiles")
        cdf = self._cdf()
        if cdf[-1] == 0:
            raise Error(f"{self} is empty, and has no quantiles")
        probabilities = cdf if p is None else doubles(p, n).tolist()
        give(xp, (self._quantile(cdf, probability) for probability in probabilities))
        return len(probabilities)

    def GetCumulative(self: Self, forward: bool = True, suffix: str = "_cumulative") -> Self:
        """Returns a new histogram whose bins in range hold the sum up to them, or from them on.

        With several axes, the bins are summed in the order of their global numbers.
        """
        cumulative = self.Clone(self._name + suffix)
        cumulative.Reset()
        shown = tuple(slice(first, last + 1) for first, last in self._bins.shown())
        step = 1 if forward else -1
        sources = {"weights": self._grid("contents"), "squares": self._grid("errors") ** 2}
        for name in list(sources)[: 1 + self._bins.keeps_squares]:
            terms = sources[name][shown]
            grid = cumulative._grid(name).copy()
            sums = terms.ravel("F")[::step].cumsum()[::step]
            grid[shown] = sums.reshape(terms.shape, order="F")
            cumulative._put_grid(name, grid)
        return cumulative

    def GetRandom(self, rng: Any = None, option: str = "") -> float:
        """Returns a random value, distributed as the contents are, from `rng` or `gRandom`."""
        self._only_axis("GetRandom")
        return self._sample(generator_or_global(rng), option)[0]

    def FillRandom(self, source: Any, ntimes: int = 5000, rng: Any = None) -> None:
        """Fills random values, distributed as a histogram, a `TF1` or a function of that name."""
        source = unwrapped(source)
        generator = generator_or_global(rng)
        if not isinstance(source, Distribution):
            self._fill_from_function(source, ntimes, generator)
        elif source._dimensions != self._dimensions:
            raise Error(f"{source} has another number of axes than {self}")
        elif self._dimensions == 1 and ntimes > 10 * len(list(self._bins_in())):
            self._fill_by_counts(source, ntimes, generator)
        elif source._cdf()[-1]:
            for _ in range(ntimes):
                self.Fill(*source._sample(generator))

    def _cdf(self, by_volume: bool = False) -> list[float]:
        """Returns the normalised cumulative sums from zero on, without the flow bins."""
        contents = self._bins.array("contents")
        if self._cached_cdf is None or self._cached_cdf[:2] != (contents, by_volume):
            inside = list(self._bins_in([(1, size - 2) for size in self._bins.shape]))
            terms = [self.GetBinContent(*bins) for bins in inside]
            for idx, bins in enumerate(inside if by_volume else ()):
                terms[idx] *= math.prod(
                    axis.GetBinWidth(bin) for axis, bin in zip(self._axes, bins, strict=True)
                )
            sums = [0.0, *accumulate(terms)]
            self._cached_cdf = contents, by_volume, [total / (sums[-1] or 1) for total in sums]
            self._has_negative = min(terms) < 0
        return self._cached_cdf[2]

    def _quantile(self, cdf: list[float], probability: float) -> float:
        axis = self.GetXaxis()
        bin = max(_search_cdf(probability, cdf), 0)
        if cdf[bin] != probability:
            step = cdf[bin + 1] - cdf[bin]
            inside = (probability - cdf[bin]) / step if step > 0 else 0.0
            return axis.GetBinLowEdge(bin + 1) + axis.GetBinWidth(bin + 1) * inside
        # The probability is reached at an edge, and may stay the same over empty bins.
        last = bin
        while last + 1 < len(cdf) and cdf[last + 1] == probability:
            last += 1
        if probability in (0, 1):
            return axis.GetBinUpEdge(bin if probability else last)
        if last == bin:
            return axis.GetBinCenter(bin)
        return (axis.GetBinUpEdge(bin) + axis.GetBinUpEdge(last)) / 2

    def _sample(self, generator: Any, option: str = "") -> list[float]:
        """Draws a random point, with the same calls to the generator that ROOT makes."""
        cdf = self._cdf(bool(parse_options(option, "GetRandom", "width")))
        if self._has_negative:
            raise Error(f"{self} has a negative bin, and so is no distribution")
        if cdf[-1] == 0:
            return [0.0] * self._dimensions
        drawn = generator.Rndm()
        rest = place = _search_cdf(drawn, cdf)
        inside = (drawn - cdf[place]) / (cdf[place + 1] - cdf[place]) if drawn > cdf[place] else 0.0
        point: list[float] = []
        for axis in self._axes:
            rest, bin = divmod(rest, axis.GetNbins())
            inside = generator.Rndm() if point else inside
            point.append(axis.GetBinLowEdge(bin + 1) + axis.GetBinWidth(bin + 1) * inside)
        return point

    def _fill_from_function(self, source: Any, count: int, generator: Any) -> None:
        """Fills random values. As in ROOT, they are uniform in a 1D bin, and else at its centre."""
        import numpy as np

        from skirret._fit import registry
        from skirret._fit.function import TF1
        from skirret._fit.sampling import cell_integrals

        resolved = registry.require(source) if isinstance(source, str) else source
        function = require_object(resolved, TF1, "FillRandom")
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
        cdf = sums / sums[-1]
        drawn = uniform_numbers(generator, count)
        places = np.searchsorted(cdf[:-1], drawn, "right") - 1
        inside = (drawn - cdf[places]) / np.diff(cdf)[places] if len(edges) == 1 else 0.5
        bins = np.unravel_index(places, [len(axis_edges) - 1 for axis_edges in edges], order="F")
        pairs = zip(edges, bins, strict=True)
        self._fill_columns(
            [axis_edges[idxs] + np.diff(axis_edges)[idxs] * inside for axis_edges, idxs in pairs],
            None,
        )

    def _fill_by_counts(self, source: Distribution, count: int, generator: Any) -> None:
        """Fills many values as ROOT does: a Poisson count for each bin, then single corrections."""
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
            self.Fill(*source._sample(generator))
        while missing < 0:
            bin = axis.FindBin(*source._sample(generator))
            if (content := self.GetBinContent(bin)) > 0:
                self.SetBinContent(bin, content - 1)
                missing += 1
        self.ResetStats()


def _search_cdf(probability: float, cdf: list[float]) -> int:
    """Returns the first index but the last with this `probability`, or else the last below it."""
    idx = bisect_left(cdf, probability, hi=len(cdf) - 1)
    return idx if idx < len(cdf) - 1 and cdf[idx] == probability else idx - 1
