"""What a frame needs to know of a tree or a chain: its files, its friends and its index."""

from __future__ import annotations

from typing import Any, NamedTuple

from skirret import _core
from skirret._common import locations
from skirret._remote.access import Access, StorageOptions


class Member(NamedTuple):
    """A table in a file. The core reads these by name."""

    location: locations.Location
    given_name: str | None
    table: str
    sample_idx: int | None = None

    def open(self, access: Access | None = None) -> _core.Table:
        access = access or Access([self.location])
        return _core.File(self.location, access.core).table(self.table)


class Chain:
    """Tables that follow each other. `TTree` and `TChain` are built on it."""

    def __init__(self, name: str = "") -> None:
        self._name = name
        self._files: list[Member] = []
        self._friends: list[tuple[str, Chain]] = []
        # Whether it stands for a `TTree`, whose stored index counts, and whose stored friends count
        # among all its columns.
        self._is_tree = False
        # The formulas of the major and the minor key, once an index is built.
        self._keys: tuple[str, str] | None = None

    def _unsaved_table(self) -> _core.Table | None:
        """Its entries, if they are not those of its files."""
        return None

    def _saved_files(self) -> list[Member]:
        """Files that have its entries as they are now."""
        return list(self._files)


def chain_of(table: str, files: Any, storage_options: StorageOptions = None) -> Chain:
    chain = Chain(table)
    chain._files = [Member(*match, table) for match in locations.matches(files, storage_options)]
    return chain
