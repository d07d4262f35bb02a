"""ROOT's log of the event loop, which a script turns on to see when runs start and end."""

from __future__ import annotations

import sys
import weakref
from enum import IntEnum

from skirret._common.errors import require_integer
from skirret._common.public import Public


class ELogLevel(IntEnum):
    kUnset, kFatal, kError, kWarning, kInfo, kDebug = range(6)
    # PyROOT 6.40 finds another enum by this name.
    kLogErr, kLogWarning, kLogInfo, kLogDebug = 3, 4, 6, 7


class RLogChannel(Public):
    def __init__(self) -> None:
        self._verbosity: int = ELogLevel.kWarning

    def GetVerbosity(self) -> int:
        return self._verbosity

    def SetVerbosity(self, verbosity: int) -> int:
        """Gives the earlier one."""
        earlier, self._verbosity = self._verbosity, require_integer(verbosity, "a verbosity")
        return earlier


_channel = RLogChannel()


def RDFLogChannel() -> RLogChannel:
    return _channel


class RLogScopedVerbosity(Public):
    """`RLogScopedVerbosity([channel,] verbosity)` holds for as long as the object is kept."""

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
    if _channel.GetVerbosity() >= ELogLevel.kInfo:
        print(f"Info in <[ROOT.RDF]>: {message}", file=sys.stderr)
