"""The tests of whether two histograms come from one distribution.

The chi-square tests are those of Gagunashvili's "Comparison of weighted and unweighted histograms".
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import Any, NamedTuple

from skirret import _core
from skirret._classes.base import require_object
from skirret._classes.options import parse_options
from skirret._common.errors import Error
from skirret._histogram.buffers import give
from skirret._histogram.statistics import Summarised


class _Bin(NamedTuple):
    """A bin's sum of weights, and the square of its error."""

    content: float
    variance: float

    def effective(self) -> _Bin:
        """Returns the bin with the unweighted count that would have the same relative error."""
        count = math.floor(self.content**2 / self.variance + 0.5) if self.variance > 0 else 0
        return _Bin(count, self.variance)

    def is_scarce(self, is_weighted: bool) -> bool:
        """Returns whether the bin has too few entries for the test to be trusted."""
        return self.content**2 < 10 * self.variance if is_weighted else self.content < 1


class _Outcome(NamedTuple):
    """The result of a chi-square test."""

    chi2: float
    ndf: int
    # ROOT's `igood`: a bit for each histogram that has bins with too few entries.
    scarce_bits: int
    residuals: list[float]

    @property
    def probability(self) -> float:
        return chi2_probability(self.chi2, self.ndf)


class Comparable(Summarised, name=""):
    """The methods of `TH1` that test whether two histograms come from one distribution."""

    def Chi2Test(self, h2: Any, option: str = "UU", res: Any = None) -> float:
        """Returns the p-value of a chi-square test against `h2`. `res` receives the residuals.

        The option may have:

        - `"UU"`, `"UW"` or `"WW"`, which say whether each histogram is unweighted or weighted;
        - `"NORM"`, if both were scaled;
        - `"UF"` and `"OF"`, which include the underflow and the overflow;
        - `"CHI2"` or `"CHI2/NDF"`, to return that instead, and `"P"`, to print the outcome.

        >>> h = ROOT.TH1D("pt", "", 3, 0, 30)
        >>> h[:] = [30, 20, 10]
        >>> h.Chi2Test(h.Clone("same"))
        1.0
        """
        words = _chi2_words(option)
        outcome = self._chi2(h2, words, res)
        if "p" in words:
            print(
                f"Chi2 = {outcome.chi2:f}, Prob = {outcome.probability:g},"
                f" NDF = {outcome.ndf}, igood = {outcome.scarce_bits}"
            )
        if "chi2/ndf" in words:
            return outcome.chi2 / outcome.ndf if outcome.ndf else 0.0
        return outcome.chi2 if "chi2" in words else outcome.probability

    def Chi2TestX(
        self, h2: Any, chi2: Any, ndf: Any, igood: Any, option: str = "UU", res: Any = None
    ) -> float:
        """Returns the p-value of `Chi2Test`, and writes the details into three `ctypes` numbers.

        `igood` gets a bit for each histogram that has bins with too few entries.
        """
        outcome = self._chi2(h2, _chi2_words(option), res)
        for target, value in zip((chi2, ndf, igood), outcome[:3], strict=True):
            give(target, [value])
        return outcome.probability

    def KolmogorovTest(self, h2: Any, option: str = "") -> float:
        """Returns the p-value of a Kolmogorov test against `h2`, or with `"M"` the distance.

        `"U"` and `"O"` include the underflow and the overflow. `"N"` compares the normalisations
        too. Three axes are an error.
        """
        import numpy as np

        words = parse_options(option, "KolmogorovTest", *"uonm")
        other = self._alike(h2, "KolmogorovTest")
        if self._dimensions == 3:
            raise Error(
                "KolmogorovTest is not supported for three axes, where ROOT's distance is too small"
            )
        counted = (
            slice(0 if "u" in words else 1, None if "o" in words else -1),
        ) * self._dimensions
        grids = [histogram._grid("contents")[counted] for histogram in (self, other)]
        variances = [(histogram._grid("errors")[counted] ** 2).sum() for histogram in (self, other)]
        if not all(grid.sum() for grid in grids) or not any(variances):
            raise Error("KolmogorovTest needs histograms that are not empty, and errors in one")
        difference = grids[0] / grids[0].sum() - grids[1] / grids[1].sum()
        # With two axes, it is the mean over both orders in which the bins can be summed.
        orders = permutations(range(self._dimensions))
        distance = float(
            np.mean([abs(difference.transpose(order).cumsum()).max() for order in orders])
        )
        if "m" in words:
            return distance
        # A histogram without errors stands for a function, and so for infinitely many entries.
        counts = [
            grid.sum() ** 2 / variance
            for grid, variance in zip(grids, variances, strict=True)
            if variance
        ]
        count = 1 / sum(1 / entries for entries in counts)
        if self._dimensions == 2 and len(counts) == 2:
            # Here ROOT takes the second's sum of weights once in place of its effective entries.
            count *= grids[1].sum() / counts[1]
        probability = kolmogorov_probability(distance * math.sqrt(abs(count)))
        if "n" in words and len(counts) == 2:
            both = probability * chi2_probability((counts[0] - counts[1]) ** 2 / sum(counts), 1)
            return both * (1 - math.log(both)) if both > 0 else 0.0
        return probability

    def _alike(self, value: Any, user: str) -> Comparable:
        """Returns `value` as a histogram, and raises unless its bins match this one's."""
        other = require_object(value, Comparable, user)
        for histogram in (self, other):
            histogram._bins.flush()
        pairs = zip(self._axes, other._axes, strict=False)
        are_alike = other._bins.shape == self._bins.shape and (
            user == "Chi2Test"
            or all(axis._core.has_bins_of(other_axis._core) for axis, other_axis in pairs)
        )
        if not are_alike:
            raise Error(f"{user} cannot take {self} and {other}: their bins differ")
        return other

    def _chi2(self, value: Any, words: set[str], residuals: Any) -> _Outcome:
        other = self._alike(value, "Chi2Test")
        ranges = [
            (0 if "uf" in words else first, size - 1 if "of" in words else last)
            for (first, last), size in zip(self._bins.shown(), self._bins.shape, strict=True)
        ]
        places = sorted(self._bins_in(ranges))
        cells = [self.GetBin(*bins) for bins in places]
        first, second = (
            [
                _Bin(histogram.GetBinContent(cell), histogram.GetBinErrorSqUnchecked(cell))
                for cell in cells
            ]
            for histogram in (self, other)
        )
        kind = min(words & {"uu", "uw", "ww"}, default=None) or self._weighting(other)
        if kind == "uu" and "norm" in words:
            first, second = ([*map(_Bin.effective, side)] for side in (first, second))
        outcome = _chi2(kind, first, second)
        if residuals is not None:
            self._only_axis("Chi2Test with residuals")
            give(residuals, outcome.residuals)
        return outcome

    def _weighting(self, other: Comparable) -> str:
        """Infers from the statistics which of the two are weighted: "uu", "uw" or "ww"."""
        is_weighted, is_other_weighted = (
            abs(histogram._bins.statistics().weights - histogram.GetEffectiveEntries()) >= 1
            for histogram in (self, other)
        )
        return "ww" if is_weighted else "uw" if is_other_weighted else "uu"


def chi2_probability(chi2: float, ndf: int) -> float:
    """Returns the probability of a larger chi-square, as ROOT's `TMath::Prob` does."""
    if ndf <= 0 or chi2 <= 0:
        return float(ndf > 0 and chi2 == 0)
    return _core.upper_gamma(ndf / 2, chi2 / 2)


def kolmogorov_probability(z: float) -> float:
    """Returns the probability of a larger scaled distance, by the series that converges faster."""
    if z < 0.2:
        return 1.0
    if z < 0.755:
        terms = (math.exp(-((odd * math.pi / z) ** 2) / 8) for odd in (1, 3, 5))
        return 1 - math.sqrt(2 * math.pi) * sum(terms) / z
    counts = range(1, 1 + max(1, round(3 / z))) if z < 6.8116 else ()
    return 2.0 * sum((-1) ** (count - 1) * math.exp(-2 * (count * z) ** 2) for count in counts)


def _chi2_words(option: str) -> set[str]:
    return parse_options(
        option, "Chi2Test", "chi2/ndf", "chi2", "norm", "uu", "uw", "ww", "uf", "of", "p"
    )


def _total(bins: Iterable[_Bin]) -> _Bin:
    return _Bin(*map(sum, zip(*bins, strict=True)))


def _chi2(kind: str, first: Sequence[_Bin], second: Sequence[_Bin]) -> _Outcome:
    sum1 = _total(first).content
    sum2, variance2 = _total(second)
    if sum1 == 0 or sum2 == 0:
        raise Error("Chi2Test needs histograms that are not empty")
    chi2 = 0.0
    ndf = len(first) - 1
    scarce_bits = 0
    residuals = []
    for one, other in zip(first, second, strict=True):
        contents = [int(bin.content) if kind == "uu" else bin.content for bin in (one, other)]
        if not any(contents):
            ndf -= 1
            residuals.append(0.0)
            continue
        if kind == "uw" and not any(other):
            other = _Bin(0.0, variance2 / sum2)
        scarce_bits |= one.is_scarce(kind == "ww") | other.is_scarce(kind != "uu") << 1
        if kind == "uw" and one.content == 0 and sum2 * other.content <= sum1 * other.variance:
            # The estimate of the bin's share would be zero, so ROOT counts one more entry.
            one = _Bin(1.0, 1.0)
            sum1 = sum1 + 1
        term, residual = _TERMS[kind](one, other, sum1, sum2)
        chi2 += term
        residuals.append(residual)
    return _Outcome(chi2, ndf, scarce_bits, residuals)


def _ratio(upper: float, variance: float) -> float:
    return upper / math.sqrt(variance) if variance > 0 else math.nan


def _unweighted(one: _Bin, other: _Bin, sum1: float, sum2: float) -> tuple[float, float]:
    """Returns a bin's term of the chi-square and its residual, if neither histogram is weighted."""
    both = one.content + other.content
    total = sum1 + sum2
    expected = both * sum1 / total
    term = (sum2 * one.content - sum1 * other.content) ** 2 / (both * sum1 * sum2)
    return term, _ratio(one.content - expected, expected * (1 - sum1 / total) * (1 - both / total))


def _half_weighted(one: _Bin, other: _Bin, sum1: float, sum2: float) -> tuple[float, float]:
    """Returns a bin's term and residual, if only the second histogram is weighted."""
    linear = sum2 * other.content - sum1 * other.variance
    root = math.sqrt(linear**2 + 4 * sum2**2 * one.content * other.variance)
    share = (linear + root) / (2 * sum2**2)
    miss1 = one.content - share * sum1
    miss2 = other.content - share * sum2
    term = miss1**2 / (share * sum1)
    if other.variance <= 0:
        return term, _ratio(miss1, share * sum1)
    variance = (sum2 * other.variance / root) ** 2 * sum1 * share * (1 - share)
    variance += (1 - linear / root) ** 2 * other.variance / 4
    return term + miss2**2 / other.variance, _ratio(-miss2, variance)


def _weighted(one: _Bin, other: _Bin, sum1: float, sum2: float) -> tuple[float, float]:
    """Returns a bin's term and residual, if both histograms are weighted."""
    if one.variance == other.variance == 0:
        raise Error("Chi2Test of weighted histograms needs an error in each filled bin")
    variance = sum1**2 * other.variance + sum2**2 * one.variance
    share = (one.content * sum1 * other.variance + other.content * sum2 * one.variance) / variance
    if one.variance > other.variance:
        residual = _ratio(
            one.content - sum1 * share, one.variance * (1 - other.variance * sum1**2 / variance)
        )
    else:
        residual = _ratio(
            sum2 * share - other.content, other.variance * (1 - one.variance * sum2**2 / variance)
        )
    return (sum2 * one.content - sum1 * other.content) ** 2 / variance, residual


_TERMS = {"uu": _unweighted, "uw": _half_weighted, "ww": _weighted}
