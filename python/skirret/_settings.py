"""What applies to every run in this process."""

from skirret import _core
from skirret._errors import Error, require_integer

_MAX_THREADS = 4096

# Zero stands for every core that we may use, which can change between runs.
_threads = 0
# The most entries in a batch. Tests lower it, to put a boundary between any two entries.
batch_entries = 4096


def EnableImplicitMT(threads: int = 0) -> None:
    """Set the number of threads. Zero, as at the start, means every core that we may use."""
    global _threads
    count = require_integer(threads, "the number of threads")
    if not 0 <= count <= _MAX_THREADS:
        raise Error(f"the number of threads must be from 0 to {_MAX_THREADS}, not {count}")
    _threads = count


def threads() -> int:
    return _threads or _core.available_threads()
