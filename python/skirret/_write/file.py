"""`skirret.write`, `create` and `update`, which write arrays and objects to a ROOT file."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any

from skirret._classes.base import TObject, unwrapped
from skirret._common import config, locations
from skirret._common.errors import ArgumentTypeError, Error, require_text
from skirret._common.public import Public
from skirret._histogram import TH1
from skirret._remote.access import StorageOptions
from skirret._write import storage
from skirret._write.destination import Destination, Target, target_of
from skirret._write.storage import DEFAULT_COMPRESSION, Storage


def write(
    path: locations.FileName,
    objects: Mapping[str, Any],
    *,
    format: str = "rntuple",
    compression: str | int | None = DEFAULT_COMPRESSION,
    basket_size: int | None = None,
    storage_options: StorageOptions = None,
) -> None:
    """Writes tables and objects, by their paths, to a new ROOT file that replaces any other.

    A table is a dict of arrays, an array of records, or a pandas, Polars or Arrow table.

    - `format` is that of the tables: `"rntuple"` or `"ttree"`.
    - `compression` is a codec with an optional level, such as `"lz4"` or `"zstd:5"`, or ROOT's
      number, or None.
    - `basket_size` limits a TTree's baskets, in bytes.
    - `storage_options` holds the credentials for a URL.

    >>> events = {"met": np.array([31.5, 12.0]), "jet_pt": [[45.0, 30.5], []]}
    >>> histogram = ROOT.TH1D("mass", "", 10, 0, 100)
    >>> skirret.write("out.root", {"Events": events, "plots/mass": histogram})
    >>> skirret.open("out.root").keys()
    ['plots', 'plots/mass', 'Events']
    """
    if not isinstance(objects, Mapping):
        raise ArgumentTypeError('the objects are given by name, as in {"Events": columns}')
    with OutputFile(
        target_of(path, storage_options), "replace", format, compression, basket_size
    ) as file:
        for name, value in objects.items():
            file[name] = value


def create(
    path: locations.FileName,
    *,
    format: str = "rntuple",
    compression: str | int | None = DEFAULT_COMPRESSION,
    basket_size: int | None = None,
    storage_options: StorageOptions = None,
) -> OutputFile:
    """Starts a ROOT file, which replaces any other at `path` once it is closed.

    Use it for a table that is written in several steps. The options are those of `write`.

    >>> with skirret.create("out.root", format="ttree") as file:
    ...     for _ in range(3):
    ...         file.extend("Events", {"x": np.arange(100)})
    >>> skirret.open("out.root")["Events"].num_entries
    300
    """
    return OutputFile(target_of(path, storage_options), "replace", format, compression, basket_size)


def update(
    path: locations.FileName,
    *,
    format: str = "rntuple",
    compression: str | int | None = DEFAULT_COMPRESSION,
    basket_size: int | None = None,
) -> OutputFile:
    """Opens a local ROOT file to add objects to it, or creates it if it is missing.

    The options are those of `write`. A table that is already in the file cannot be extended.

    >>> skirret.write("out.root", {"Events": {"x": [1, 2, 3]}})
    >>> with skirret.update("out.root") as file:
    ...     file["Runs"] = {"run": [273158]}
    >>> skirret.open("out.root").tables()
    ['Events', 'Runs']
    """
    return OutputFile(target_of(path), "add", format, compression, basket_size)


class OutputFile(Public):
    """A ROOT file that is being written, as returned by `create` and `update`.

    Nothing changes at its path until it is closed. An exception in its `with` block discards it.

    >>> with skirret.create("out.root") as file:
    ...     file["Events"] = {"x": [1.0, 2.0]}
    >>> skirret.open("out.root")["Events"]
    <Table "Events": 2 entries, 1 columns>
    """

    _is_open = False

    def __init__(
        self,
        path: Target,
        mode: str,
        format: str = "rntuple",
        compression: str | int | None = DEFAULT_COMPRESSION,
        basket_size: int | None = None,
        title: str = "",
    ) -> None:
        self._path = path
        self._format = storage.format_named(format)
        self._storage = Storage(
            storage.compression_named(compression), storage.basket_bytes(basket_size, self._format)
        )
        self._destination = Destination(path, mode, self._storage.compression, title)
        self._output = self._destination.output
        self._is_open = True
        # The names of the columns of each table that can still grow.
        self._tables: dict[str, list[str]] = {}

    def __setitem__(self, path: str, value: Any) -> None:
        """Adds an object or starts a table. As in ROOT, it hides any earlier one at that path.

        >>> with skirret.create("out.root") as file:
        ...     file["plots/pt"] = ROOT.TH1D("pt", "", 10, 0, 100)
        >>> skirret.open("out.root")["plots/pt"].GetNbinsX()
        10
        """
        path = _object_path(path)
        value = unwrapped(value)
        if not isinstance(value, TObject):
            from skirret._histogram.foreign import converted, is_foreign_histogram

            if not is_foreign_histogram(value):
                return self._append(path, value, is_new=True)
            try:
                value = converted(value)
            except Error as error:
                raise Error(f'histogram "{path}": {error}') from error.__cause__
        self._end_table(path)
        if isinstance(value, TH1):
            self._output.add_object(path, value._stored() | {"fName": path.rpartition("/")[2]})
        else:
            value._store(self._output, path)

    def extend(self, path: str, columns: Any) -> None:
        """Appends entries to a table. The first call sets the names and types of its columns.

        >>> with skirret.create("out.root") as file:
        ...     file.extend("Events", {"x": [1, 2]})
        ...     file.extend("Events", {"x": [3]})
        >>> skirret.open("out.root")["Events"]["x"].array().tolist()
        [1, 2, 3]
        """
        path = _object_path(path)
        if path not in self._tables and self._output.contains(path):
            raise Error(f'{self._path}: "{path}" is there already, and only a new table can grow')
        self._append(path, columns, is_new=path not in self._tables)

    def mkdir(self, path: str) -> None:
        """Makes an empty directory. A directory on an object's path is made without this.

        >>> with skirret.create("out.root") as file:
        ...     file.mkdir("plots/control")
        >>> skirret.open("out.root").keys()
        ['plots', 'plots/control']
        """
        self._output.make_directory(_object_path(path))

    def close(self) -> None:
        """Finishes the file and puts it at its path. Closing it again does nothing.

        >>> file = skirret.create("out.root")
        >>> file["Events"] = {"x": [1, 2, 3]}
        >>> file.close()
        >>> skirret.open("out.root").tables()
        ['Events']
        """
        if self._is_open:
            self._is_open = False
            self._destination.commit()

    def __enter__(self) -> OutputFile:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        return self.close() if kind is None else self._discard()

    def __del__(self) -> None:
        if self._is_open:
            warnings.warn(f"{self._path} was never closed, and so not written", stacklevel=1)

    def __repr__(self) -> str:
        return f'<OutputFile "{self._path}">'

    def _discard(self) -> None:
        self._is_open = False
        self._destination.discard()

    def _end_table(self, path: str) -> None:
        if self._tables.pop(path, None) is not None:
            self._output.finish_table(path)

    def _append(self, path: str, table: object, is_new: bool) -> None:
        from skirret._write.columns import Columns

        columns = Columns(table, keeps_options=self._format == "rntuple")
        if is_new:
            names = columns.names()
            types = list(zip(names, columns.trees(names, slice(0)), strict=True))
            self._end_table(path)
            self._output.start_table(path, types, self._format, self._storage, config.threads())
            self._tables[path] = names
        names = self._tables[path]
        if mismatched := set(names).symmetric_difference(columns.names()):
            name = next(name for name in (*names, *columns.names()) if name in mismatched)
            problem = "is missing" if name in names else "was not among its first columns"
            raise Error(f'{self._path}: table "{path}": column "{name}" {problem}')
        for idx, entries in enumerate(columns.slices()):
            try:
                self._output.extend_table(path, columns.trees(names, entries))
            except BaseException:
                # Some entries are already written, and a caller who went on would not know how
                # many.
                if idx > 0:
                    self._output.mark_incomplete()
                raise


def _object_path(path: str) -> str:
    return require_text(path, "the name of an object").strip("/")
