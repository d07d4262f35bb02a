"""The connection between a frame or an open file and its data."""

from __future__ import annotations

import atexit
import json
import os
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from skirret import _core
from skirret._common.errors import warn
from skirret._common.locations import Location
from skirret._remote import cache as caches
from skirret._remote import credentials

StorageOptions = Mapping[str, Any] | None


class Access:
    """The credentials, connections, cache and byte counts with which some files are read."""

    has_warned = False

    def __init__(
        self,
        files: Iterable[Location],
        cache: caches.CacheChoice = None,
        options: StorageOptions = None,
        pushdown: bool | None = None,
    ) -> None:
        self.cache = chosen = caches.chosen(cache)
        self.pushdown = pushdown
        places = [*files, *([chosen._location] if chosen else [])]
        schemes = {place.partition(":")[0] for place in places if isinstance(place, str)}
        if "daos" in schemes:
            # Otherwise libdaos would log to standard output, and spin while it waits.
            os.environ.setdefault("D_LOG_FILE", os.devnull)
            os.environ.setdefault("D_POLL_TIMEOUT", "1000")
        server_credentials = credentials.find(options, schemes)
        self.timeout = server_credentials.timeout

        def open_xrootd(url: str) -> object:
            from skirret._remote.xrootd import XRootDFile

            return XRootDFile(url, server_credentials.timeout)

        settings = chosen._settings() if chosen else None
        self.core = _core.Access(server_credentials, settings, open_xrootd, pushdown)
        if chosen or any("root" in scheme for scheme in schemes):
            _UNFINISHED.add(self)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Wraps a block of reads, and at its end waits until they are in the cache."""
        try:
            yield
        except Exception:
            self.flush()
            raise
        self.flush()

    def flush(self) -> None:
        """Waits for pending writes to the cache, and warns of any problems."""
        for problem in dict.fromkeys(self.core.flush()):
            self.has_warned = True
            warn(problem)

    def totals(self) -> dict[str, int]:
        """Returns the counts of requests and bytes so far, by the names of `Statistics`."""
        return dict(json.loads(self.core.totals()))


_UNFINISHED: weakref.WeakSet[Access] = weakref.WeakSet()


@atexit.register
def _finish() -> None:
    """Waits for background work at exit, since a thread that called Python later would hang.

    An Arrow stream can leave writes to the cache pending.
    """
    for access in list(_UNFINISHED):
        access.core.wait()
        access.core.flush()
