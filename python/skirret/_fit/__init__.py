"""Functions with parameters, and their fits to histograms, graphs and efficiencies.

A formula goes through `notation`, which expands ROOT's shorthand, and `code`, which makes C++ of
that for the expression engine or the compiler. A fit goes through `fitting`, which takes the
`points`, builds one of the `costs` and hands that to the `minimiser`.

The modules of the classes import NumPy, and the modules that need it, only inside their methods.
"""

import math

from skirret import _core


def probability(chi2: float, ndf: int) -> float:
    """The chance of a higher chi-square. As in ROOT, it is 0 without any degree of freedom."""
    if ndf <= 0 or chi2 < 0 or chi2 == math.inf:
        return 0.0
    return _core.upper_gamma(ndf / 2, chi2 / 2) if chi2 else 1.0
