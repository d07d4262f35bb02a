"""The methods that change a histogram. Its statistics and entries follow as they do in ROOT."""

from __future__ import annotations

import copy
import math
from array import array
from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING, Any, TypeVar

from skirret._errors import ArgumentTypeError, Error, require_integer, require_text
from skirret._histogram import directories
from skirret._histogram.axis import Axis
from skirret._histogram.base import Readable
from skirret._histogram.binning import parse_axes

if TYPE_CHECKING:
    from numpy.typing import NDArray

Self = TypeVar("Self", bound="Editable")


class Editable(Readable):
    def SetName(self, name: str) -> None:
        self._name = require_text(name, "a histogram's name")

    def SetTitle(self, title: str) -> None:
        """It may go on with those of the axes, as in `"Dimuons;mass;events"`."""
        self._title, *others = require_text(title, "a histogram's title").split(";")
        for idx, other in enumerate(others[: len(self._axes) + 1]):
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
            self._refuse_profile("Sumw2(False)")
        if not keeps or not self._squares:
            self._squares = array("d", map(abs, self._contents) if keeps else ())

    def Fill(self, *point_and_weight: float) -> int:
        """One value, slowly. A frame fills many."""
        self._refuse_profile("Fill")
        count = len(self._axes)
        self._check_count(min(len(point_and_weight), max(count, len(point_and_weight) - 1)), "Fill")
        point, weight = point_and_weight[:count], float([*point_and_weight[count:], 1][0])
        bins = list(map(Axis.FindBin, self._axes, point))
        if weight != 1:
            self.Sumw2()
        self._entries += 1
        self._contents[cell := self._cell(*bins)] += weight
        if self._squares:
            self._squares[cell] += weight * weight
        if not all(1 <= bin <= axis.GetNbins() for bin, axis in zip(bins, self._axes, strict=True)):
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
        for sums in self._sums():
            sums[:] = array("d", bytes(8 * len(sums)))
        self._entries = 0.0
        self._put_statistics([0.0] * len(self._kept_statistics()))

    def Clone(self: Self, name: str = "") -> Self:
        twin = copy.deepcopy(self)
        twin.SetName(name or self._name)
        directories.adopt(twin)
        return twin

    def Scale(self, factor: float = 1.0, option: str = "") -> None:
        """With the option `"width"`, each bin is also divided by its size."""
        factor, option = float(factor), option.lower()
        if "nosw2" not in option:
            self.Sumw2()
        statistics, factors = self._statistics(), factor
        if "width" in option:
            self._refuse_profile('Scale with "width"')
            factors = factor / self._volumes()
        self._view(self._contents)[...] *= factors
        if self._squares:
            self._view(self._squares)[...] *= factors * factors
        self._put_statistics(statistics if self._is_profile else _scaled(statistics, factor))
        if "width" in option:
            self.ResetStats()

    def Add(self, other: Any, *rest: Any) -> bool:
        """`Add(h, factor=1)` adds to this one. `Add(h1, h2, c1=1, c2=1)` replaces it by a sum."""
        if rest and hasattr(rest[0], "GetNbinsX"):
            terms = [copy.deepcopy(self._alike(each)) for each in (other, rest[0])]
            factors = [*rest[1:], 1.0, 1.0][:2]
            self.Reset()
            return self._add(list(zip(terms, factors, strict=True)))
        return self._add([(self._alike(other), float([*rest, 1.0][0]))])

    def Multiply(self, other: Any, *rest: Any) -> bool:
        """`Multiply(h)`, or `Multiply(h1, h2, c1=1, c2=1)` to replace this one by a product."""
        (a, a_variance), (b, b_variance) = self._operands("Multiply", other, rest)
        return self._replace(a * b, a_variance * b * b + b_variance * a * a)

    def Divide(self, other: Any, *rest: Any) -> bool:
        """`Divide(h)`, or `Divide(h1, h2, c1=1, c2=1, option="")`; `"B"` is binomial."""
        import numpy as np

        is_binomial = len(rest) > 3 and "b" in rest[3].lower()
        (a, a_variance), (b, b_variance) = self._operands("Divide", other, rest[:3])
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
        self._entries = self._effective_entries()

    def Rebin(
        self: Self, count: int = 2, name: str = "", edges: Sequence[float] | None = None
    ) -> Self:
        """Join every `count` bins of x, or make so many with these edges. A name makes a copy."""
        return self._rebinned(0, count, name, edges)

    RebinX = Rebin

    def SetDirectory(self, directory: Any) -> None:
        """The file whose `Write()` writes it; None or 0 for none."""
        directories.move(self, directory or None)

    def Write(self, name: str | None = None, *_: object) -> int:
        """Into the `ROOT.TFile`, or its directory, that was opened or entered last."""
        return directories.current_one().WriteObject(self, name or self._name)

    def _rebinned(
        self: Self, idx: int, count: int, name: str, edges: Sequence[float] | None
    ) -> Self:
        import numpy as np

        old, count = self._axes[idx], require_integer(count, "the number of bins")
        if not 1 <= count <= old.GetNbins():
            raise Error(f"{old.GetNbins()} bins cannot be rebinned by {count}")
        if edges is None:
            kept = old._edges()[::count][: old.GetNbins() // count + 1]
            new = Axis(
                len(kept) - 1, kept[0], kept[-1], old.GetTitle(), kept if old._uneven_edges else ()
            )
        else:
            (fields,), _ = parse_axes([count, edges], 1)
            new = Axis(title=old.GetTitle(), **fields)
            _check_alignment(old, fields["edges"])
        targets = [
            0,
            *(new.FindBin(old.GetBinCenter(bin)) for bin in range(1, old.GetNbins() + 1)),
            new.GetNbins() + 1,
        ]
        result, statistics = self.Clone(name) if name else self, self._statistics()
        for sums in filter(None, result._sums()):
            cells = np.moveaxis(result._view(sums), idx, 0)
            joined = np.zeros((new.GetNbins() + 2, *cells.shape[1:]))
            np.add.at(joined, targets, cells)
            rebinned = array("d", np.moveaxis(joined, 0, idx).tobytes("F"))
            del cells
            sums[:] = rebinned
        result._axes[idx] = new
        loses_bins = edges is None and old.GetNbins() % count
        result._put_statistics(result._binned_statistics() if loses_bins else statistics)
        return result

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

    def _add(self: Self, terms: list[tuple[Self, float]]) -> bool:
        factors = [factor for _, factor in terms]
        is_plain = all(factor == 1 for factor in factors)
        if not is_plain or any(other._squares for other, _ in terms):
            self.Sumw2()
        for other, factor in terms:
            pairs = zip(self._statistics(), _scaled(other._statistics(), factor), strict=True)
            statistics = [own + theirs for own, theirs in pairs]
            self._add_bins(other, factor)
            self._entries += factor * other._entries
            self._put_statistics(statistics)
        if min(factors) < 0:
            self.ResetStats()
        elif not (is_plain or self._is_profile):
            self._entries = self._effective_entries()
        return True

    def _effective_entries(self) -> float:
        """With the flows."""
        weights, squares = sum(self._contents), sum(self._squares)
        return weights * weights / squares if weights > 0 and squares > 0 else abs(weights)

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


def _check_alignment(old: Axis, edges: Sequence[float]) -> None:
    """ROOT warns, and gives bins that hold other values than they say."""
    for edge in edges:
        bin = min(max(old.FindBin(edge), 1), old.GetNbins())
        distance = min(abs(edge - own) for own in (old.GetBinLowEdge(bin), old.GetBinUpEdge(bin)))
        if old.GetXmin() < edge < old.GetXmax() and distance > 1e-6 * old.GetBinWidth(bin):
            raise Error(
                f"the new edge {edge} lies inside an old bin, whose contents cannot be split"
            )
