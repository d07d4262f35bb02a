"""The methods that change a histogram. Its statistics and entries follow as they do in ROOT."""

from __future__ import annotations

import copy
import math
import re
from array import array
from collections.abc import Sequence
from itertools import combinations
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeVar

from skirret._errors import ArgumentTypeError, Error, require_text
from skirret._histogram import directories
from skirret._histogram.axis import Axis
from skirret._histogram.base import Readable
from skirret._histogram.options import words_in

if TYPE_CHECKING:
    from numpy.typing import NDArray

Self = TypeVar("Self", bound="Editable")


class Editable(Readable):
    def SetName(self, name: str) -> None:
        self._name = require_text(name, "a histogram's name")

    def SetTitle(self, title: str) -> None:
        """It may go on with those of the axes, as in `"Dimuons;mass;events"`. `#;` is a `;`."""
        parts = re.split(r"(?<!#);", require_text(title, "a histogram's title"))
        self._title, *others = (part.replace("#;", ";") for part in parts[:4])
        for idx, other in enumerate(others):
            self._axis(idx).SetTitle(other)

    def SetNameTitle(self, name: str, title: str) -> None:
        self.SetName(name)
        self.SetTitle(title)

    def SetEntries(self, entries: float) -> None:
        self._entries = float(entries)

    def SetBinContent(self, *bins_and_content: Any) -> None:
        self._refuse_profile("SetBinContent")
        self._entries, self._weights = self._entries + 1, 0.0
        if (cell := self._exact_cell(bins_and_content[:-1])) is not None:
            self._contents[cell] = bins_and_content[-1]

    def SetBinError(self, *bins_and_error: Any) -> None:
        self._refuse_profile("SetBinError")
        self.Sumw2()
        if (cell := self._exact_cell(bins_and_error[:-1])) is not None:
            self._squares[cell] = bins_and_error[-1] ** 2

    def Sumw2(self, keeps: bool = True) -> None:
        """Keep the errors apart from the contents. Weights, `Scale` and `SetBinError` do too."""
        if not keeps:
            self._squares = array("d")
        elif not self._squares:
            has_entries = self._entries > 0
            self._squares = array("d", (abs(each) * has_entries for each in self._contents))

    def Fill(self, *point_and_weight: float) -> int:
        """One value, slowly. A frame fills many."""
        self._refuse_profile("Fill")
        count = len(self._axes)
        self._check_count(min(len(point_and_weight), max(count, len(point_and_weight) - 1)), "Fill")
        point, weight = point_and_weight[:count], float([*point_and_weight[count:], 1][0])
        if odd := [each for each in point if not isinstance(each, Real)]:
            raise ArgumentTypeError(f"Fill takes single numbers, and no {type(odd[0]).__name__}")
        bins = list(map(Axis.FindBin, self._axes, point))
        if weight != 1 and not self._options.is_unweighted:
            self.Sumw2()
        self._entries += 1
        self._contents[cell := self._cell(*bins)] += weight
        if self._squares:
            self._squares[cell] += weight * weight
        is_inside = all(
            1 <= bin <= axis.GetNbins() for bin, axis in zip(bins, self._axes, strict=True)
        )
        if not (is_inside or self._options.counts_flows):
            return -1
        terms = [
            1,
            weight,
            *(term for x in point for term in (x, x * x)),
            *(a * b for a, b in combinations(point, 2)),
        ]
        self._put_statistics(
            [
                own + weight * term
                for own, term in zip(self._kept_statistics(), [*terms, 0, 0, 0], strict=False)
            ]
        )
        return cell

    def Reset(self, option: str = "") -> None:
        """`"ICE"` keeps the statistics, unless it is `"ICES"`. `"M"` also unsets the extremes."""
        words = words_in(option, "Reset", "ice", "m", "s")
        for sums in self._sums():
            sums[:] = array("d", bytes(8 * len(sums)))
        if "m" in words:
            self._unset_extremes()
        if "ice" in words and "s" not in words:
            return
        self._entries = 0.0
        self._put_statistics([0.0] * len(self._kept_statistics()))

    def Clone(self: Self, name: str = "") -> Self:
        twin = copy.copy(self)
        twin.SetName(name or self._name)
        # ROOT's clones lose this setting.
        twin._options.counts_flows = False
        return twin

    def __copy__(self: Self) -> Self:
        twin = copy.deepcopy(self)
        directories.adopt(twin)
        return twin

    def Scale(self, factor: float = 1.0, option: str = "") -> None:
        """With the option `"width"`, each bin is also divided by its size."""
        factor, words = float(factor), words_in(option, "Scale", "width", "nosw2")
        if words != {"nosw2"} and not self._is_profile:
            self.Sumw2()
        factors = factor
        if "width" in words:
            self._refuse_profile('Scale with "width"')
            factors = factor / self._volumes()
        self._view(self._contents)[...] *= factors
        if self._squares:
            self._view(self._squares)[...] *= factors * factors
        if not self._is_profile:
            # As in ROOT, statistics that come from the bins have the factor twice.
            self._put_statistics(_scaled(self._statistics(), factor))
        self._unset_extremes()
        if "width" in words:
            self.ResetStats()

    def Add(self, other: Any, *rest: Any) -> bool:
        """`Add(h, factor=1)` adds to this one. `Add(h1, h2, c1=1, c2=1)` replaces it by a sum."""
        if rest and hasattr(rest[0], "GetNbinsX"):
            return self._replace_by_sum(other, *rest)
        return self._add_one(other, *rest)

    def Multiply(self, other: Any, *rest: Any) -> bool:
        """`Multiply(h)`, or `Multiply(h1, h2, c1=1, c2=1)` to replace this one by a product."""
        (a, a_variance), (b, b_variance) = self._operands("Multiply", other, rest)
        self._unset_extremes()
        return self._replace(a * b, a_variance * b * b + b_variance * a * a)

    def Divide(self, other: Any, *rest: Any) -> bool:
        """`Divide(h)`, or `Divide(h1, h2, c1=1, c2=1, option="")`; `"B"` is binomial."""
        import numpy as np

        is_binomial = len(rest) > 3 and bool(words_in(rest[3], "Divide", "b"))
        (a, a_variance), (b, b_variance) = self._operands("Divide", other, rest[:3])
        if rest:
            self._unset_extremes()
        with np.errstate(all="ignore"):
            variances = (a_variance * b * b + b_variance * a * a) / b**4
            if is_binomial:
                # As in ROOT, the factors have no part in these.
                (k, k_variance), (n, n_variance) = self._operands("Divide", other, rest[:1])
                spread = abs(
                    ((1 - 2 * k / n) * k_variance + k * k * n_variance / (n * n)) / (n * n)
                )
                variances = np.where(k == n, 0, spread)
                self.Sumw2()
            self._replace(np.where(b == 0, 0, a / b), np.where(b == 0, 0, variances))
        if is_binomial:
            self._entries = self._alike(rest[0])._entries
        return True

    def ResetStats(self) -> None:
        """Take the statistics and the entries from the bins."""
        self._refuse_profile("ResetStats")
        self._put_statistics(self._binned_statistics())
        if self._options.counts_flows:
            self._entries = abs(self._weights)
        else:
            self._entries = sum(self._contents)
            self._take_effective_entries()

    def Rebin(
        self: Self, count: int = 2, name: str = "", edges: Sequence[float] | None = None
    ) -> Self:
        """Join every `count` bins of x, or make so many with `edges`. Those or a name copy it."""
        if edges is None:
            return self._rebinned(name, self._axes[0]._joined(count))
        if len(self._axes) > 1:
            raise Error("only a histogram with one axis can be rebinned to edges")
        return self._rebinned(
            name or self._name, self._axes[0]._with_edges(count, edges), is_joined=False
        )

    RebinX = Rebin

    def SetDirectory(self, directory: Any) -> None:
        """The file whose `Write()` writes it; None or 0 for none."""
        directories.move(self, directory or None)

    def Write(self, name: str | None = None, option: int = 0, bufsize: int = 0) -> int:
        """Into the `ROOT.TFile`, or its directory, that was opened or entered last."""
        return directories.current_one()._write(self, name or self._name, option)

    def _rebinned(self: Self, name: str, *axes: Axis, is_joined: bool = True) -> Self:
        """With these in place of its first axes. Unless there is a name, it changes itself."""
        result = self.Clone(name) if name or not is_joined else self
        pairs = list(zip(self._axes, axes, strict=False))
        loses_bins = is_joined and any(new.GetXmax() < old.GetXmax() for old, new in pairs)
        # ROOT has code of its own for two axes, which treats the statistics otherwise.
        has_two_axes = len(self._axes) == 2
        statistics = self._kept_statistics() if has_two_axes else self._statistics()
        for idx, new in enumerate(axes):
            result._move_to_axis(idx, new)
        if loses_bins and has_two_axes and not self._is_profile:
            result.ResetStats()
        else:
            result._put_statistics(result._binned_statistics() if loses_bins else statistics)
        return result

    def _move_to_axis(self, idx: int, new: Axis) -> None:
        """Each bin's sums go to the bin of `new` that holds its centre."""
        import numpy as np

        old = self._axes[idx]
        centres = map(old.GetBinCenter, range(1, old.GetNbins() + 1))
        targets = [0, *map(new.FindFixBin, centres), new.GetNbins() + 1]
        for sums in filter(None, self._sums()):
            cells = np.moveaxis(self._view(sums), idx, 0)
            joined = np.zeros((new.GetNbins() + 2, *cells.shape[1:]))
            np.add.at(joined, targets, cells)
            rebinned = array("d", np.moveaxis(joined, 0, idx).tobytes("F"))
            del cells
            sums[:] = rebinned
        self._axes[idx] = new

    def _unset_extremes(self) -> None:
        self._options.maximum = self._options.minimum = None

    def _refuse_profile(self, what: str) -> None:
        if self._is_profile:
            raise Error(f"{what} is not supported for a profile")

    def _exact_cell(self, bins: Sequence[int]) -> int | None:
        """ROOT sets nothing beyond the flows."""
        if len(bins) == 1 and not 0 <= bins[0] < len(self._contents):
            return None
        return self._cell(*bins)

    def _alike(self: Self, other: Any) -> Self:
        other = other.GetValue() if hasattr(other, "IsReady") else other
        if type(other) is not type(self):
            raise ArgumentTypeError(
                f"a {type(self).__name__} does not go with a {type(other).__name__}"
            )
        if not all(map(Axis._has_bins_of, self._axes, other._axes)):
            raise Error(f"the bins of {self} are not those of {other}")
        return other

    def _addend(self: Self, given: Any) -> Self:
        """Refuses what ROOT would not add bin by bin."""
        other = self._alike(given)
        if self._options.is_average and other._options.is_average:
            raise Error(f"{self} and {other} hold averages, and Add cannot average those")
        if other._options.norm_factor:
            raise Error(f"{other} has a norm factor, which Add does not apply")
        for own, theirs in zip(self._axes, other._axes, strict=True):
            if own._labels and theirs._labels and own._labels != theirs._labels:
                raise Error(f"{self} and {other} have other labels, and Add cannot match those")
        return other

    def _add_one(self: Self, given: Any, factor: float = 1.0) -> bool:
        other = self._addend(given)
        entries = self._entries + factor * other._entries
        self._add([(other, factor)])
        if factor < 0:
            self.ResetStats()
        elif factor == 1 or self._is_profile:
            self._entries = entries
        else:
            self._take_effective_entries()
        return True

    def _replace_by_sum(
        self: Self, first: Any, second: Any, c1: float = 1.0, c2: float = 1.0
    ) -> bool:
        one, other = self._addend(first), self._addend(second)
        one._addend(other)
        if one is other and c2 < 0:
            raise Error(
                'ROOT takes Add(h, h, c1, -c2) to divide by the widths; use Scale(c1, "width")'
            )
        terms = [(copy.deepcopy(one), c1), (copy.deepcopy(other), c2)]
        entries, entries_before = abs(c1 * one._entries + c2 * other._entries), self._entries
        self.Reset()
        self._add(terms)
        if c1 * c2 < 0:
            self.ResetStats()
        elif c1 == c2 == 1 or self._is_profile:
            self._entries = entries
        else:
            self._entries = entries_before
            self._take_effective_entries()
        return True

    def _add(self: Self, terms: list[tuple[Self, float]]) -> None:
        """Adds the bins and the statistics, each histogram's times its factor."""
        self._unset_extremes()
        if any(self._needs_squares_for(other, factor) for other, factor in terms):
            self.Sumw2()
        statistics = self._statistics()
        for other, factor in terms:
            pairs = zip(statistics, _scaled(other._statistics(), factor), strict=True)
            statistics = [own + theirs for own, theirs in pairs]
            self._add_bins(other, factor)
        self._put_statistics(statistics)

    def _needs_squares_for(self: Self, other: Self, factor: float) -> bool:
        return factor != 1 or bool(other._squares)

    def _take_effective_entries(self) -> None:
        """With the flows. Without squares, the entries stay as they are."""
        weights, squares = sum(self._contents), sum(self._squares)
        if squares > 0:
            self._entries = weights * weights / squares

    def _add_bins(self: Self, other: Self, factor: float) -> None:
        if self._squares:
            self._view(self._squares)[...] += factor * factor * other._variances()
        self._view(self._contents)[...] += factor * other._view(other._contents)

    def _operands(
        self, user: str, first: Any, rest: Sequence[Any]
    ) -> list[tuple[NDArray[Any], NDArray[Any]]]:
        self._refuse_profile(user)
        pair = [self._alike(each) for each in ((first, rest[0]) if rest else (self, first))]
        if any(each._squares for each in pair):
            self.Sumw2()
        factors = [*rest[1:], 1.0, 1.0]
        return [
            (c * each._view(each._contents), c * c * each._variances())
            for each, c in zip(pair, factors, strict=False)
        ]

    def _replace(self, contents: NDArray[Any], variances: NDArray[Any]) -> bool:
        self._view(self._contents)[...] = contents
        if self._squares:
            self._view(self._squares)[...] = variances
        self.ResetStats()
        return True

    def _volumes(self) -> Any:
        import numpy as np

        widths = ([*map(axis.GetBinWidth, range(axis.GetNbins() + 2))] for axis in self._axes)
        return math.prod(np.meshgrid(*widths, indexing="ij", sparse=True))


def _scaled(statistics: list[float], factor: float) -> list[float]:
    """For weights that are so many times as large."""
    return [value * factor * (factor if idx == 1 else 1) for idx, value in enumerate(statistics)]
