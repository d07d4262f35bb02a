"""How one frame, or one open file, reaches its data."""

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
        schemes = {each.partition(":")[0] for each in places if isinstance(each, str)}
        if "daos" in schemes:
            # Or else the library would log among our results, and spin while it waits.
            os.environ.setdefault("D_LOG_FILE", os.devnull)
            os.environ.setdefault("D_POLL_TIMEOUT", "1000")
        found = credentials.find(options, schemes)
        self.timeout = found.timeout

        def open_xrootd(url: str) -> object:
            from skirret._remote.xrootd import XRootDFile

            return XRootDFile(url, found.timeout)

        settings = chosen._settings() if chosen else None
        self.core = _core.Access(found, settings, open_xrootd, pushdown)
        if chosen or any("root" in scheme for scheme in schemes):
            _UNFINISHED.add(self)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """What is read in the block is in the cache when it ends."""
        try:
            yield
        except Exception:
            self.settle()
            raise
        self.settle()

    def settle(self) -> None:
        for problem in dict.fromkeys(self.core.settle()):
            self.has_warned = True
            warn(problem)

    def totals(self) -> dict[str, int]:
        return dict(json.loads(self.core.totals()))


_UNFINISHED: weakref.WeakSet[Access] = weakref.WeakSet()


@atexit.register
def _finish() -> None:
    """Streams leave writing behind, and a thread that called Python as it shuts down would hang."""
    for access in list(_UNFINISHED):
        access.core.wait()
        access.core.settle()
