"""ROOT's log of the event loop, which a script turns on to see when runs start and end."""

from __future__ import annotations

import sys
import weakref
from enum import IntEnum

from skirret._common.errors import require_integer
from skirret._common.public import Public


class ELogLevel(IntEnum):
    """ROOT's levels of verbosity. From `kInfo` on, the start and end of each run are logged."""

    kUnset, kFatal, kError, kWarning, kInfo, kDebug = range(6)
    # PyROOT 6.40 finds another enum by this name.
    kLogErr = 3
    kLogWarning = 4
    kLogInfo = 6
    kLogDebug = 7


class RLogChannel(Public):
    """A log with its verbosity, which starts as `kWarning`."""

    def __init__(self) -> None:
        self._verbosity: int = ELogLevel.kWarning

    def GetVerbosity(self) -> int:
        """Returns the current `ELogLevel`."""
        return self._verbosity

    def SetVerbosity(self, verbosity: int) -> int:
        """Sets the verbosity, and returns the previous one."""
        earlier = self._verbosity
        self._verbosity = require_integer(verbosity, "a verbosity")
        return earlier


_channel = RLogChannel()


def RDFLogChannel() -> RLogChannel:
    """Returns the log of all event loops."""
    return _channel


class RLogScopedVerbosity(Public):
    """Sets a log's verbosity for as long as this object lives, or within its `with` block.

    The form is `RLogScopedVerbosity([channel,] verbosity)`. The log goes to standard error.

    >>> with ROOT.RLogScopedVerbosity(ROOT.ELogLevel.kInfo):
    ...     count = skirret.RDataFrame(10).Count().GetValue()  # Logs its start and its end.
    """

    def __init__(self, channel: RLogChannel | int, verbosity: int | None = None) -> None:
        if not isinstance(channel, RLogChannel):
            verbosity = channel
            channel = _channel
        earlier = channel.SetVerbosity(require_integer(verbosity, "a verbosity"))
        self._restore = weakref.finalize(self, channel.SetVerbosity, earlier)

    def __enter__(self) -> RLogScopedVerbosity:
        return self

    def __exit__(self, *_: object) -> None:
        self._restore()


def inform(message: str) -> None:
    """Logs a message to standard error, if the verbosity is at least `kInfo`."""
    if _channel.GetVerbosity() >= ELogLevel.kInfo:
        print(f"Info in <[ROOT.RDF]>: {message}", file=sys.stderr)
