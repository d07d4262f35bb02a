"""Functions with parameters, and their fits to histograms, graphs and efficiencies.

Read `fitting.py` first. It selects the `points`, builds one of the `costs`, hands that to the
`minimiser` and returns a `result`.

The classes derive from each other in the order `formula`, `ranged`, `function`, `function2`, and
each instance is evaluated by one of the `bodies`. A formula's text goes through `notation`, which
expands ROOT's shorthand, and `code`, which translates it into C++ for the expression engine or the
compiler.

The modules of the classes import NumPy, and the modules that need it, only inside their methods.
"""

import math

from skirret import _core


def probability(chi2: float, ndf: int) -> float:
    """Returns the p-value of a chi-square. As in ROOT, it is 0 without any degree of freedom."""
    if ndf <= 0 or chi2 < 0 or chi2 == math.inf:
        return 0.0
    return _core.upper_gamma(ndf / 2, chi2 / 2) if chi2 else 1.0
