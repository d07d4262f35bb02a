"""The warnings that ROOT gives as it goes on, and the level below which they are dropped."""

import warnings

LEVELS = {
    "kUnset": -1,
    "kPrint": 0,
    "kInfo": 1000,
    "kWarning": 2000,
    "kError": 3000,
    "kBreak": 4000,
    "kSysError": 5000,
    "kFatal": 6000,
}

# ROOT's `gErrorIgnoreLevel`
ignore_level = LEVELS["kUnset"]


def warn_as_root(method: str, text: str) -> None:
    """As in PyROOT, it is a `RuntimeWarning` whose file is the method of ROOT's that gives it."""
    if ignore_level <= LEVELS["kWarning"]:
        warnings.warn_explicit(text, RuntimeWarning, method, 0)
