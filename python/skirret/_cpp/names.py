"""C++ names that several modules generate or search for."""

import re

# The namespace of our headers' helpers.
DETAIL = "skirret::detail::"
# The standard library's generators of random numbers.
RANDOM_ENGINES = re.compile(r"mt19937\w*|\w+_engine|minstd_rand0?|ranlux\w+|knuth_b")
# Patterns for the C++ names that Python's `ROOT` exposes too, by the header that defines them.
ROOT_CLASS_NAMES = {
    "tmath": "TMath",
    "tvectors": "TVector[23]|TLorentzVector|TRotation",
    "trandom": "TRandom[23]?|gRandom",
    "graphs": "TSpline3",
    "matrices": "TMatrix[DFT](Sym)?|TMatrixDSymEigen|TVector[DFT]",
}
