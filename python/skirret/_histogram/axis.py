"""The axis of a histogram."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any

from skirret._errors import Error, require_text


class Axis:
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
    ) -> None:
        self._bins, self._low, self._high, self._title = bins, low, high, title
        self._uneven_edges, self._labels = edges, dict(labels)
        # As in ROOT, the integral and the statistics of a zoomed axis are those of what is shown.
        self._is_zoomed = zoom is not None
        first, last = zoom or (1, bins)
        self._shown = range(max(first, 0), min(last, bins + 1) + 1)

    def GetTitle(self) -> str:
        return self._title

    def SetTitle(self, title: str) -> None:
        self._title = require_text(title, "an axis's title")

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
        if self._uneven_edges:
            nearest = min(max(bin, 1), self._bins)
            return self._uneven_edges[nearest] - self._uneven_edges[nearest - 1]
        return self._mean_width()

    def GetBinLowEdge(self, bin: int) -> float:
        if 1 <= bin <= len(self._uneven_edges):
            return self._uneven_edges[bin - 1]
        return self._low + (bin - 1) * self._mean_width()

    def GetBinUpEdge(self, bin: int) -> float:
        return self.GetBinLowEdge(bin + 1)

    def GetBinCenter(self, bin: int) -> float:
        if 1 <= bin < len(self._uneven_edges):
            return self.GetBinLowEdge(bin) + 0.5 * self.GetBinWidth(bin)
        return self._low + (bin - 0.5) * self._mean_width()

    def FindBin(self, x: float) -> int:
        if not x < self._high:
            return self._bins + 1
        return bisect_right(range(1, self._bins + 2), x, key=self.GetBinLowEdge)

    FindFixBin = FindBin

    def _arguments(self) -> tuple[Any, ...]:
        """As a model has them."""
        return (
            self._bins,
            *([self._uneven_edges] if self._uneven_edges else [self._low, self._high]),
        )

    def _has_bins_of(self, other: Axis) -> bool:
        tolerance = 1e-9 * abs(self._mean_width())
        pairs = zip(self._edges(), other._edges(), strict=False)
        return self._bins == other._bins and all(abs(a - b) <= tolerance for a, b in pairs)

    def _fields(self) -> tuple[object, ...]:
        """The arguments that it was made with."""
        zoom = (self._shown.start, self._shown.stop - 1) if self._is_zoomed else None
        labels = list(self._labels.items())
        return (self._bins, self._low, self._high, self._title, self._uneven_edges, labels, zoom)

    def _mean_width(self) -> float:
        return (self._high - self._low) / self._bins

    def _edges(self) -> list[float]:
        return [*map(self.GetBinLowEdge, range(1, self._bins + 1)), self._high]
