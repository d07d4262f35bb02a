"""The remarks that ROOT prints as it goes on, and the level below which they are dropped."""

import sys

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


def remark(kind: str, method: str, text: str) -> None:
    """`kind` is "Info", "Warning" or "Error"."""
    if LEVELS[f"k{kind}"] >= ignore_level:
        print(f"{kind} in <{method}>: {text}", file=sys.stderr)
