"""The axis of a histogram."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any

from skirret._errors import Error, require_integer, require_text
from skirret._histogram.binning import parse_axes
from skirret._public import WithoutFields


class AxisTitle(WithoutFields):
    """An axis without bins, as a graph has it."""

    def __init__(self, title: str) -> None:
        self._title = title

    @classmethod
    def _public_name(cls) -> str:
        return "TAxis"

    def GetTitle(self) -> str:
        return self._title

    def SetTitle(self, title: str) -> None:
        self._title = require_text(title, "an axis's title")


class Axis(AxisTitle):
    """Bins numbered from 1. Bin 0 is the underflow, and the last plus one the overflow."""

    def __init__(
        self,
        bins: int,
        low: float,
        high: float,
        title: str,
        edges: Sequence[float] = (),
        labels: Iterable[tuple[int, str]] = (),
        zoom: tuple[int, int] | None = None,
        can_extend: bool = False,
    ) -> None:
        super().__init__(title)
        self._bins, self._low, self._high = bins, low, high
        self._uneven_edges, self._labels = edges, dict(labels)
        # As in ROOT, the integral and the statistics of a zoomed axis are those of what is shown.
        self._is_zoomed = zoom is not None
        self._can_extend = can_extend
        first, last = zoom or (1, bins)
        self._shown = range(max(first, 0), min(last, bins + 1) + 1)

    def SetBinLabel(self, bin: int, label: str) -> None:
        if not 1 <= bin <= self._bins:
            raise Error(f"the axis has the bins 1 to {self._bins}, and no bin {bin}")
        self._labels[bin] = require_text(label, "a label")

    def GetNbins(self) -> int:
        return self._bins

    def GetXmin(self) -> float:
        return self._low

    def GetXmax(self) -> float:
        return self._high

    def GetBinLabel(self, bin: int) -> str:
        return self._labels.get(bin, "")

    def GetBinWidth(self, bin: int) -> float:
        if 1 <= bin < len(self._uneven_edges):
            return self._uneven_edges[bin] - self._uneven_edges[bin - 1]
        return self._mean_width()

    def GetBinLowEdge(self, bin: int) -> float:
        if 1 <= bin < len(self._uneven_edges):
            return self._uneven_edges[bin - 1]
        return self._low + (bin - 1) * self._mean_width()

    def GetBinUpEdge(self, bin: int) -> float:
        if 1 <= bin < len(self._uneven_edges):
            return self._uneven_edges[bin]
        return self._low + bin * self._mean_width()

    def GetBinCenter(self, bin: int) -> float:
        if 1 <= bin < len(self._uneven_edges):
            return self.GetBinLowEdge(bin) + 0.5 * self.GetBinWidth(bin)
        return self._low + (bin - 0.5) * self._mean_width()

    def FindBin(self, x: float) -> int:
        # One with labels grows only by another label.
        if self._can_extend and not self._labels and (x < self._low or x >= self._high):
            raise Error(f"ROOT would extend this axis to take in {x}, which is not supported")
        return self.FindFixBin(x)

    def FindFixBin(self, x: float) -> int:
        if not x < self._high:
            return self._bins + 1
        if self._uneven_edges:
            return bisect_right(self._uneven_edges, x)
        return bisect_right(range(1, self._bins + 2), x, key=self.GetBinLowEdge)

    def _arguments(self) -> tuple[Any, ...]:
        """As a model has them."""
        return (
            self._bins,
            *([self._uneven_edges] if self._uneven_edges else [self._low, self._high]),
        )

    def _joined(self, count: int) -> Axis:
        """With every `count` bins as one. Any that are left over go to the overflow."""
        edges = self._edges()[:: self._require_count(count)][: self._bins // count + 1]
        joined = self._like(
            len(edges) - 1, edges[0], edges[-1], edges if self._uneven_edges else ()
        )
        joined._labels = dict(self._labels) if count == 1 else {}
        return joined

    def _with_edges(self, count: int, given: Sequence[float]) -> Axis:
        """With an edge inside a bin, ROOT warns and gives bins of other values than they say."""
        (fields,), _ = parse_axes([self._require_count(count), given], 1)
        for edge in fields["edges"]:
            bin = min(max(self.FindFixBin(edge), 1), self._bins)
            distance = min(abs(edge - self.GetBinLowEdge(bin)), abs(edge - self.GetBinUpEdge(bin)))
            if self._low < edge < self._high and distance > 1e-6 * self.GetBinWidth(bin):
                raise Error(
                    f"the new edge {edge} lies inside an old bin, whose contents cannot be split"
                )
        return self._like(**fields)

    def _require_count(self, count: int) -> int:
        if not 1 <= require_integer(count, "the number of bins") <= self._bins:
            raise Error(f"{self._bins} bins cannot be rebinned by {count}")
        return count

    def _like(self, bins: int, low: float, high: float, edges: Sequence[float]) -> Axis:
        return Axis(bins, low, high, self._title, edges, can_extend=self._can_extend)

    def _has_bins_of(self, other: Axis) -> bool:
        tolerance = 1e-9 * abs(self._mean_width())
        pairs = zip(self._edges(), other._edges(), strict=False)
        return self._bins == other._bins and all(abs(a - b) <= tolerance for a, b in pairs)

    def _fields(self) -> tuple[object, ...]:
        """The arguments that it was made with."""
        zoom = (self._shown.start, self._shown.stop - 1) if self._is_zoomed else None
        labels = list(self._labels.items())
        limits = (self._bins, self._low, self._high)
        return (*limits, self._title, self._uneven_edges, labels, zoom, self._can_extend)

    def _mean_width(self) -> float:
        return (self._high - self._low) / self._bins

    def _edges(self) -> list[float]:
        return [*map(self.GetBinLowEdge, range(1, self._bins + 1)), self._high]
