"""The histograms' axes. `axes.hpp` repeats them for the compiled contestants."""

from typing import NamedTuple


class Axis(NamedTuple):
    """An evenly binned axis, with its fields in the order of a ROOT histogram model."""

    bins: int
    low: float
    high: float


MET = Axis(100, 0, 200)
JET_PT = Axis(100, 15, 60)
TRIJET_PT = Axis(100, 15, 40)
JET_SUM = Axis(100, 15, 200)
BTAG = Axis(100, 0, 1)
B_MASS = Axis(500, 5050, 5500)
GAUSSIAN = Axis(100, -4, 4)
DIMUON_MASS = Axis(120, 0, 120)
