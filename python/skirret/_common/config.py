"""Process-wide settings, above all the number of threads."""

import os
from typing import NamedTuple

from skirret import _core
from skirret._common.errors import Error, require_integer

_MAX_THREADS = 4096

# Zero means every available core, whose number can change between runs.
_threads = 0
# Whether the script has asked for threads, which implies that its own code is thread-safe.
_are_wanted = False
# Whether `DisableImplicitMT` was called more recently than `EnableImplicitMT`.
_are_disabled = False
# The most entries in a batch. Tests lower it, to put a boundary between any two entries.
batch_entries = 4096
# The fewest entries in a cached range, if its file has several. Tests lower this too.
cached_range_entries = _core.CACHED_RANGE_ENTRIES


def EnableImplicitMT(threads: int = 0) -> None:
    """Sets the number of threads. Zero means every core that the process may use.

    Unlike ROOT, Skirret uses every core from the start. But your own C++ and Python run one call at
    a time until this is called with a number other than 1.

    >>> skirret.EnableImplicitMT(4)
    >>> ROOT.GetThreadPoolSize()
    4
    """
    global _are_wanted, _are_disabled
    set_threads(threads)
    _are_wanted = _threads != 1
    _are_disabled = False


def DisableImplicitMT() -> None:
    """Makes later runs use a single thread.

    >>> ROOT.DisableImplicitMT()
    >>> ROOT.IsImplicitMTEnabled()
    False
    >>> ROOT.EnableImplicitMT()
    """
    global _are_disabled
    EnableImplicitMT(1)
    _are_disabled = True


def IsImplicitMTEnabled() -> bool:
    """Returns True unless `DisableImplicitMT` is in force. In ROOT it starts as False.

    >>> ROOT.EnableImplicitMT()
    >>> ROOT.IsImplicitMTEnabled()
    True
    """
    return not _are_disabled


def GetThreadPoolSize() -> int:
    """Returns the number of threads that a run uses, or 0 after `DisableImplicitMT`.

    >>> ROOT.EnableImplicitMT(2)
    >>> ROOT.GetThreadPoolSize()
    2
    >>> ROOT.EnableImplicitMT()
    """
    return 0 if _are_disabled else threads()


def set_threads(threads: int) -> None:
    """Sets the number of threads, without declaring users' code thread-safe."""
    global _threads
    count = require_integer(threads, "the number of threads")
    if not 0 <= count <= _MAX_THREADS:
        raise Error(f"the number of threads must be from 0 to {_MAX_THREADS}, not {count}")
    _threads = count


def threads() -> int:
    """Returns the number of threads for a run that starts now."""
    return _threads or _core.available_threads()


def c_library() -> str:
    """Returns the name and version of the C library, or else the operating system's release."""
    name = "CS_GNU_LIBC_VERSION"
    return (os.confstr(name) if name in os.confstr_names else None) or os.uname().release


class RunSettings(NamedTuple):
    """The settings of one run. The core reads the fields by name."""

    threads: int
    first_slot: int
    # Whether users' own code is called by one thread, in the order of the entries.
    keeps_order: bool
    batch_entries: int
    cached_range_entries: int


def for_run() -> RunSettings:
    """Returns the settings for a run that starts now."""
    return RunSettings(threads(), 0, not _are_wanted, batch_entries, cached_range_entries)
