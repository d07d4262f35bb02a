"""ROOT's classes of histograms. They are faces on the core's one histogram, which does the sums."""

from skirret._histogram import defaults
from skirret._histogram.classes import TH1, TH1D, TH1F, TH2, TH2D, TH2F, TH3, TH3D, TH3F
from skirret._histogram.profile import TProfile, TProfile2D, TProfile3D, histogram_of

__all__ = [
    "TH1",
    "TH1D",
    "TH1F",
    "TH2",
    "TH2D",
    "TH2F",
    "TH3",
    "TH3D",
    "TH3F",
    "TProfile",
    "TProfile2D",
    "TProfile3D",
    "defaults",
    "histogram_of",
]
