"""A frame's view of a `TTree` or a `TChain`: its files, its friends and its index."""

from __future__ import annotations

from typing import Any, NamedTuple

from skirret import _core
from skirret._common import locations
from skirret._remote.access import Access, StorageOptions


class Member(NamedTuple):
    """One table of a chain, in its file. The core reads the fields by name."""

    location: locations.Location
    given_name: str | None
    table: str
    sample_idx: int | None = None

    def open(self, access: Access | None = None) -> _core.Table:
        access = access or Access([self.location])
        return _core.File(self.location, access.core).table(self.table)


class Chain:
    """A sequence of tables that are read as one. It is the base of `TTree` and `TChain`."""

    def __init__(self, name: str = "") -> None:
        self._name = name
        self._files: list[Member] = []
        self._friends: list[tuple[str, Chain]] = []
        # Whether this is a `TTree`. Unlike a `TChain`, a tree uses its stored index, and the
        # columns of its stored friends count as its own.
        self._is_tree = False
        # The formulas of the major and the minor key, once an index is built.
        self._keys: tuple[str, str] | None = None

    def _unsaved_table(self) -> _core.Table | None:
        """Returns the entries of a tree that is being filled, or None if the files have them."""
        return None

    def _saved_files(self) -> list[Member]:
        """Returns files that hold the current entries. A subclass may have to save them first."""
        return list(self._files)


def chain_of(table: str, files: Any, storage_options: StorageOptions = None) -> Chain:
    """Returns a chain of `table` in each of the files, with globs expanded."""
    chain = Chain(table)
    chain._files = [Member(*match, table) for match in locations.matches(files, storage_options)]
    return chain
