"""Tells a user who has no cache how much time one would save."""

from __future__ import annotations

import sys
import time
from typing import NamedTuple

from skirret import _core
from skirret._common.progress import is_terminal

# Advice needs a run this long, of which a cache would save at least this share.
_MIN_SECONDS = 3.0
_MIN_SHARE = 0.5

_has_advised = False


class Clocks(NamedTuple):
    """Readings of three clocks, in seconds. The last two are sums over all threads."""

    wall: float
    processor: float
    in_lzma: float

    @classmethod
    def now(cls) -> Clocks:
        return cls(time.perf_counter(), time.process_time(), _core.seconds_in_lzma())


def suggest_cache(start: Clocks, origin_bytes: int) -> None:
    """Prints a hint, once per process, after a long run that waited for the network or LZMA."""
    global _has_advised
    wall, processor, in_lzma = (end - begin for begin, end in zip(start, Clocks.now(), strict=True))
    busy = min(wall, processor)
    causes = {
        "the network": wall - busy if origin_bytes else 0.0,
        "LZMA": busy * min(1.0, in_lzma / processor) if processor else 0.0,
    }
    saved = sum(causes.values())
    if _has_advised or wall < _MIN_SECONDS or saved < _MIN_SHARE * wall or not is_terminal():
        return
    _has_advised = True
    named = " and ".join(cause for cause, seconds in causes.items() if seconds > saved / 5)
    print(
        f"skirret: {saved:.0f} of these {wall:.0f} s went to {named}; with"
        " SKIRRET_CACHE=DIRECTORY, later runs would save that and more",
        file=sys.stderr,
    )
