"""Histograms, with the methods of ROOT's. Frames fill them, and files are read into them."""

from typing import Any

from skirret._histogram import defaults
from skirret._histogram.axis import Axis
from skirret._histogram.classes import Histogram, Histogram1D, Histogram2D, Histogram3D
from skirret._histogram.profile import Profile1D, Profile2D

__all__ = [
    "Histogram",
    "Histogram1D",
    "Histogram2D",
    "Histogram3D",
    "Profile1D",
    "Profile2D",
    "defaults",
    "stored_histogram",
]


def stored_histogram(fields: dict[str, Any]) -> Histogram:
    """From what the core read or filled."""
    fields["axes"] = [Axis(*axis) for axis in fields["axes"]]
    if profile := fields.pop("profile"):
        return [Profile1D, Profile2D][len(fields["axes"]) - 1](*profile, **fields)
    return [Histogram1D, Histogram2D, Histogram3D][len(fields["axes"]) - 1](**fields)
