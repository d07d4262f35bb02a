"""The options for storing a table: its format, compression, and page and cluster sizes."""

from __future__ import annotations

from dataclasses import dataclass

from skirret import _core
from skirret._common.errors import Error, require_integer, require_text

DEFAULT_COMPRESSION = "zstd:5"
_LARGEST_SIZE = 2**30


@dataclass(frozen=True)
class Storage:
    """How to store a table. The core reads the fields by name, and chooses a size that is None."""

    compression: str = DEFAULT_COMPRESSION
    basket_bytes: int | None = None
    cluster_entries: int | None = None
    cluster_bytes: int | None = None
    stored_cluster_bytes: int | None = None
    page_bytes: int | None = None
    has_page_checksums: bool = True
    shares_pages: bool = True


def compression_named(name: str | int | None) -> str:
    """Returns a compression's canonical name, from a name, ROOT's number, or None for none."""
    if isinstance(name, int) and not isinstance(name, bool):
        name = str(name)
    return _core.spell_compression("none" if name is None else require_text(name, "a compression"))


def format_named(name: str) -> str:
    """Normalises a format's name to "rntuple" or "ttree"."""
    spelled = require_text(name, "a format").strip().lower()
    if spelled not in ("rntuple", "ttree"):
        raise Error(f'a format is "rntuple" or "ttree", not {name!r}')
    return spelled


def basket_bytes(size: int | None, format: str) -> int | None:
    """Validates a basket size, which only a TTree can have."""
    if size is None:
        return None
    if format != "ttree":
        raise Error("only a TTree has baskets, so their size needs the format ttree")
    if not 0 < require_integer(size, "the size of a basket") <= _LARGEST_SIZE:
        raise Error(f"the size of a basket is from 1 to {_LARGEST_SIZE} bytes, not {size}")
    return size
