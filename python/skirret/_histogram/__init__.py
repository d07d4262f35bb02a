"""Histograms, with the methods of ROOT's. Frames fill them, and files are read into them."""

from array import array
from typing import Any

from skirret._histogram.axis import Axis
from skirret._histogram.classes import Histogram, Histogram1D, Histogram2D, Histogram3D
from skirret._histogram.profile import Profile1D

__all__ = ["Histogram", "Histogram1D", "filled_histogram", "stored_histogram"]


def filled_histogram(
    name: str,
    titles: str,
    axis: tuple[int, float, float],
    entries: int,
    contents: bytes,
    squares: bytes,
    moments: list[float],
) -> Histogram1D:
    """From what a frame computed. `titles` are the histogram's and its axes', as in a model."""
    title, x_title, y_title, *_ = [*titles.split(";"), "", ""]
    totals = [sum(array("d", sums)[1:-1]) for sums in (contents, squares or contents)]
    axes = [Axis(*axis, x_title)]
    return Histogram1D(
        name, title, axes, y_title, entries, contents, squares, totals[0], totals[1], [moments]
    )


def stored_histogram(fields: dict[str, Any]) -> Histogram:
    """From what was read from a file."""
    fields["axes"] = [Axis(*axis) for axis in fields["axes"]]
    if profile := fields.pop("profile"):
        return Profile1D(*profile, **fields)
    return [Histogram1D, Histogram2D, Histogram3D][len(fields["axes"]) - 1](**fields)
