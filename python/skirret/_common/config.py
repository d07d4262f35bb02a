"""What applies to every run in this process."""

import os
from typing import NamedTuple

from skirret import _core
from skirret._common.errors import Error, require_integer

_MAX_THREADS = 4096

# Zero stands for every core that we may use, which can change between runs.
_threads = 0
# Whether threads were asked for, which says that users' own code can take them.
_are_wanted = False
# Whether `DisableImplicitMT` has had the last word.
_are_disabled = False
# The most entries in a batch. Tests lower it, to put a boundary between any two entries.
batch_entries = 4096
# The fewest entries in a piece of a file that has several. Tests lower it too.
piece_entries = _core.PIECE_ENTRIES


def EnableImplicitMT(threads: int = 0) -> None:
    """Set the number of threads. Zero, as at the start, means every core that we may use.

    Until this is called with other than 1, your own C++ and Python run one call at a time.
    """
    global _are_wanted, _are_disabled
    set_threads(threads)
    _are_wanted = _threads != 1
    _are_disabled = False


def DisableImplicitMT() -> None:
    """Run on one thread."""
    global _are_disabled
    EnableImplicitMT(1)
    _are_disabled = True


def IsImplicitMTEnabled() -> bool:
    return not _are_disabled


def GetThreadPoolSize() -> int:
    return 0 if _are_disabled else threads()


def set_threads(threads: int) -> None:
    """That says nothing of users' code."""
    global _threads
    count = require_integer(threads, "the number of threads")
    if not 0 <= count <= _MAX_THREADS:
        raise Error(f"the number of threads must be from 0 to {_MAX_THREADS}, not {count}")
    _threads = count


def threads() -> int:
    return _threads or _core.available_threads()


def c_library() -> str:
    """The name and the version of the system's C library, or else the system's own version."""
    name = "CS_GNU_LIBC_VERSION"
    return (os.confstr(name) if name in os.confstr_names else None) or os.uname().release


class RunSettings(NamedTuple):
    """The core reads these by name."""

    threads: int
    first_slot: int
    # Whether users' own code is called by one thread, in the order of the entries.
    keeps_order: bool
    batch_entries: int
    piece_entries: int


def for_run() -> RunSettings:
    return RunSettings(threads(), 0, not _are_wanted, batch_entries, piece_entries)
