"""ROOT's histogram classes. They wrap the core's one `Histogram`, which does the arithmetic.

Read `base.py` first: it has the state, and the methods that read bins. Each further group of
methods is a mixin in a file of its own, and `classes.py` combines them into `TH1`. `profile.py` and
`sparse.py` have `TProfile` and `THn`.
"""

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
