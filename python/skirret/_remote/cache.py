"""`skirret.Cache`: the settings of a cache, which the core implements."""

from __future__ import annotations

import os
from typing import Literal, NamedTuple

from skirret import _core
from skirret._common import config, locations, units
from skirret._common.errors import Error, require_integer
from skirret._common.public import Public


class CacheSettings(NamedTuple):
    """A cache's settings in the core's terms. It reads the fields by name."""

    location: locations.Location
    max_size: int | None
    revalidates: bool
    recoding: str
    # Identifies the core's build and the C library, on whose mathematics results depend.
    build: str


class Cache(Public):
    """A place that keeps columns, skims and results, so that later runs need not redo them.

    - `url` is a directory, or an `s3://` or `daos://` URL.
    - `max_size`, such as `"50 GB"`, is the size beyond which what saves least is evicted.
    - `recode` stores all columns in a form that is `"fast"` to read or `"small"`, or with False as
      they are. By default they are recoded where that pays.
    - `revalidate=False` skips asking the origin whether a file has changed.

    >>> cache = skirret.Cache("cache", max_size="1 GB")
    >>> for _ in range(2):
    ...     df = skirret.RDataFrame("Events", "examples/data/dimuon.root", cache=cache)
    ...     print(df.Sum("nMuon").GetValue(), df.RunStats().results_reused)
    26519.0 0
    26519.0 1
    """

    __module__ = "skirret"

    def __init__(
        self,
        url: locations.FileName,
        *,
        max_size: int | str | None = None,
        recode: str | Literal[False] | None = None,
        revalidate: bool = True,
    ) -> None:
        self._location = locations.one(url)
        self._max_size = None if max_size is None else size_in_bytes(max_size)
        if recode not in (None, False, "fast", "small"):
            raise Error(f'recode is "fast", "small", False or None, not {recode!r}')
        self._recoding = "where_pays" if recode is None else recode or "never"
        self._revalidate = bool(revalidate)

    def _settings(self) -> CacheSettings:
        build = f"{_core.build} {config.c_library()}"
        return CacheSettings(
            self._location, self._max_size, self._revalidate, self._recoding, build
        )

    def __repr__(self) -> str:
        return f'<Cache "{_core.public_name(self._location)}">'


CacheChoice = Cache | locations.FileName | bool | None


def chosen(cache: CacheChoice) -> Cache | None:
    """Resolves a `cache` argument. None defers to `SKIRRET_CACHE`; False or "" means no cache."""
    if cache is None:
        cache = os.environ.get("SKIRRET_CACHE", "").strip()
    if cache is True:
        raise Error("cache=True does not say where: give a directory, or an s3:// or daos:// URL")
    if cache is False or cache == "":
        return None
    return cache if isinstance(cache, Cache) else Cache(cache)


def size_in_bytes(size: int | str) -> int:
    """Parses a number of bytes, or a size such as "50 GB"."""
    problem = f'a size is a number of bytes, or one such as "50 GB"; not {size!r}'
    if not isinstance(size, str):
        parsed: float = require_integer(size, "a size")
    else:
        try:
            parsed = int(size) if size.strip().isdecimal() else units.size(size)
        except ValueError as cause:
            raise Error(f"{problem}: {cause}") from None
    if not 0 <= parsed < 2**63:
        raise Error(problem)
    return int(parsed)
