"""Open files and their directories."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from skirret import _core
from skirret._classes.base import restored
from skirret._common import locations
from skirret._common.errors import UnknownKeyError, require_text, warn
from skirret._common.public import Public
from skirret._read.table import Table
from skirret._remote.access import Access, StorageOptions
from skirret._remote.cache import CacheChoice


def open(
    path: locations.FileName, *, cache: CacheChoice = None, storage_options: StorageOptions = None
) -> File:
    """Open a ROOT file for reading, by its path or URL. `cache` keeps the columns that are read.

    >>> with skirret.open("examples/data/dimuon.root") as file:
    ...     muons = file["Events"].arrays("Muon_*")
    """
    location = locations.one(path)
    return open_through(location, Access([location], cache, storage_options))


def open_through(location: locations.Location, access: Access) -> File:
    with access.reading():
        file = _core.File(location, access.core)
    if problem := file.warning():
        warn(problem)
    return File(file, _core.public_name(location), access)


class Directory(Public):
    """Objects by their paths. Of several cycles of one name, it has the latest."""

    def __init__(self, file: _core.File, prefix: str, access: Access) -> None:
        self._file, self._prefix, self._access = file, prefix, access

    def keys(self) -> list[str]:
        """The paths of all the objects, those in sub-directories too."""
        return [path for path, _ in self._objects()]

    def tables(self) -> list[str]:
        """The paths of the TTrees and RNTuples."""
        return [path for path, kind in self._objects() if kind == "table"]

    def __getitem__(self, path: str) -> Any:
        """A table, a directory, or an object such as a histogram."""
        path = self._path_of(path)
        match self._file.kind(path):
            case "table":
                return self._table(path)
            case "directory":
                return Directory(self._file, f"{path}/", self._access)
            case _:
                return restored(self._file.object(path))

    def __contains__(self, path: str) -> bool:
        try:
            self._file.kind(self._path_of(path))
        except UnknownKeyError:
            return False
        return True

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __repr__(self) -> str:
        return f'<Directory "{self._prefix}">'

    def _table(self, path: str) -> Table:
        return Table(self._file.table(path), path, self._access)

    def _path_of(self, name: str) -> str:
        return self._prefix + require_text(name, "the name of an object").strip("/")

    def _objects(self) -> list[tuple[str, str]]:
        objects, prefix = self._file.objects(), self._prefix
        return [(path[len(prefix) :], kind) for path, _, kind in objects if path.startswith(prefix)]


class File(Directory):
    """The top directory. The file stays open until `close`, or until nothing refers to it."""

    def __init__(self, file: _core.File, name: str, access: Access) -> None:
        super().__init__(file, "", access)
        self._name = name

    def close(self) -> None:
        """Arrays and histograms that were read stay valid."""
        self._file.close()
        self._access.settle()

    def __enter__(self) -> File:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f'<File "{self._name}">'
