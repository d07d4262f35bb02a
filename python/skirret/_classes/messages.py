"""ROOT's non-fatal warnings and errors, and the level below which they are dropped."""

import sys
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
    """Issues a `RuntimeWarning` that has ROOT's `method` as its file name, as PyROOT does."""
    if ignore_level <= LEVELS["kWarning"]:
        warnings.warn_explicit(text, RuntimeWarning, method, 0)


def print_root_error(method: str, text: str) -> None:
    """Prints a non-fatal error to stderr, in ROOT's format."""
    if ignore_level <= LEVELS["kError"]:
        print(f"Error in <{method}>: {text}", file=sys.stderr)
