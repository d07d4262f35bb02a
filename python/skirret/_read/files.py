"""`skirret.open`, and the files and directories that it returns."""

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
    """Opens a ROOT file for reading, by its path or URL.

    `cache` is a `Cache`, or its directory, that keeps the columns which are read. By default it is
    `$SKIRRET_CACHE`, and False means none. `storage_options` holds the credentials, `timeout` and
    `retries` for a URL.

    >>> with skirret.open("examples/data/dimuon.root") as file:
    ...     muons = file["Events"].arrays("Muon_*")
    >>> muons.fields
    ['Muon_pt', 'Muon_eta', 'Muon_phi', 'Muon_mass', 'Muon_charge']
    """
    location = locations.one(path)
    return open_through(location, Access([location], cache, storage_options))


def open_through(location: locations.Location, access: Access) -> File:
    """Opens a file with an existing `Access`, sharing its connections and its cache."""
    with access.reading():
        file = _core.File(location, access.core)
    if problem := file.warning():
        warn(problem)
    return File(file, _core.public_name(location), access)


class Directory(Public):
    """A directory of a ROOT file, which maps paths to objects. Only the latest cycles are seen.

    >>> skirret.write("nested.root", {"run1/Events": {"x": [1, 2, 3]}})
    >>> directory = skirret.open("nested.root")["run1"]
    >>> "Events" in directory
    True
    >>> directory["Events"]
    <Table "run1/Events": 3 entries, 1 columns>
    """

    def __init__(self, file: _core.File, prefix: str, access: Access) -> None:
        self._file = file
        self._prefix = prefix
        self._access = access

    def keys(self) -> list[str]:
        """Returns the paths of all objects, including those in subdirectories.

        >>> skirret.write("nested.root", {"run1/Events": {"x": [1, 2, 3]}})
        >>> skirret.open("nested.root").keys()
        ['run1', 'run1/Events']
        """
        return [path for path, _ in self._objects()]

    def tables(self) -> list[str]:
        """Returns the paths of the TTrees and RNTuples, including those in subdirectories.

        >>> skirret.open("examples/data/dimuon.root").tables()
        ['Events']
        """
        return [path for path, kind in self._objects() if kind == "table"]

    def __getitem__(self, path: str) -> Any:
        """Returns the `Table`, `Directory` or other object, such as a histogram, at a path.

        >>> skirret.open("examples/data/dimuon.root")["Events"]
        <Table "Events": 13000 entries, 6 columns>
        """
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
        """Returns the relative path and the kind of each object below this directory."""
        objects = self._file.objects()
        prefix = self._prefix
        return [
            (item.path[len(prefix) :], item.kind)
            for item in objects
            if item.path.startswith(prefix)
        ]


class File(Directory):
    """An open ROOT file, as its top directory. It stays open until `close`, or until unused.

    >>> with skirret.open("examples/data/dimuon.root") as file:
    ...     print(file.keys(), file["Events"].num_entries)
    ['Events'] 13000
    """

    def __init__(self, file: _core.File, name: str, access: Access) -> None:
        super().__init__(file, "", access)
        self._name = name

    def close(self) -> None:
        """Closes the file. Arrays and histograms that were read from it stay valid.

        >>> file = skirret.open("examples/data/dimuon.root")
        >>> counts = file["Events"]["nMuon"].array()
        >>> file.close()
        >>> counts[:3].tolist()
        [2, 2, 5]
        """
        self._file.close()
        self._access.flush()

    def __enter__(self) -> File:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f'<File "{self._name}">'
