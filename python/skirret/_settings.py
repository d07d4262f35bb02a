"""What applies to every run in this process."""

from skirret import _core
from skirret._errors import Error, require_integer

_MAX_THREADS = 4096

# Zero stands for every core that we may use, which can change between runs.
_threads = 0
# Whether threads were asked for, which says that users' own code can take them.
_are_wanted = False
# The most entries in a batch. Tests lower it, to put a boundary between any two entries.
batch_entries = 4096


def EnableImplicitMT(threads: int = 0) -> None:
    """Set the number of threads. Zero, as at the start, means every core that we may use.

    Until this is called with other than 1, your own C++ and Python run one call at a time.
    """
    global _threads, _are_wanted
    count = require_integer(threads, "the number of threads")
    if not 0 <= count <= _MAX_THREADS:
        raise Error(f"the number of threads must be from 0 to {_MAX_THREADS}, not {count}")
    _threads, _are_wanted = count, count != 1


def threads() -> int:
    return _threads or _core.available_threads()


def for_run() -> tuple[int, bool, int]:
    """The threads, whether users' code keeps the order of the entries, and the size of a batch."""
    return threads(), not _are_wanted, batch_entries
