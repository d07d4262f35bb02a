"""The keys of a `TFile`: what it has stored, and what has been written to it since."""

from __future__ import annotations

import sys
import weakref
from dataclasses import dataclass
from typing import Any

from skirret import _core
from skirret._classes.base import TObject, classes, foreign_bases, import_classes, restored
from skirret._classes.writer import Outcome, Writer
from skirret._common import locations
from skirret._common.errors import Error
from skirret._read import files

DIRECTORY = "TDirectoryFile"
_TABLES = ("TTree", "TNtuple", "TNtupleD", "ROOT::RNTuple", "ROOT::Experimental::RNTuple")


@dataclass(eq=False, slots=True)
class Record:
    """The key of one cycle of an object."""

    folder: str
    name: str
    class_name: str
    title: str
    cycle: int

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}" if self.folder else self.name

    @property
    def is_directory(self) -> bool:
        return self.class_name == DIRECTORY

    @property
    def is_table(self) -> bool:
        return self.class_name in _TABLES


class Contents:
    """The keys and the handles that a file's directories share. Dropping it closes the file."""

    def __init__(self, file: locations.Match, writer: Writer | None, is_read: bool) -> None:
        self.file = file
        self.writer = writer
        self.is_open = True
        self._stored = files.open(file.location) if is_read else None
        # Counts the changes to the keys, so that a cached list of them can tell that it is stale.
        self.version = 0
        # At exit, the handler in `writer.py` closes the file instead.
        weakref.finalize(self, _close_unattended, self._stored, writer).atexit = False
        # The keys are read now, since an update of the file would point its directories elsewhere.
        self._records = self._stored_records()

    @property
    def stored(self) -> _core.File | None:
        """The file as it was when it was opened. None for a new one."""
        return None if self._stored is None else self._stored._file

    def records_in(self, folder: str) -> dict[str, list[Record]]:
        """Returns a directory's keys by name, with the latest cycle of each first."""
        if self.writer is not None:
            self.writer.gather()
        return self._records.setdefault(folder, {})

    def read(self, record: Record) -> Any:
        """Reads an object anew. `record` must be neither a table nor a directory."""
        if self.writer is not None:
            return restored(self.writer.output.object(record.path, record.cycle))
        assert self.stored is not None
        return restored(self.stored.object(f"{record.path};{record.cycle}", True))

    def note_class(self, name: str) -> None:
        """Makes a class that the file names known to `TClass`."""
        if name not in classes and name not in foreign_bases:
            import_classes()
            bases = self.stored.bases_of(name) if self.stored else []
            foreign_bases[name] = [*bases, "TObject"]

    def add_directory(self, folder: str, name: str, title: str) -> None:
        record = Record(folder, name, DIRECTORY, title, 1)
        self.output().make_directory(record.path, title)
        self.records_in(folder)[name] = [record]
        self.version += 1

    def add(self, folder: str, name: str, item: TObject) -> int:
        """Writes an object, and returns its bytes. As in ROOT, `name` is only that of the key."""
        size = item._store(self.output(), f"{folder}/{name}" if folder else name)
        self.note_key(folder, name, item.ClassName(), item.GetTitle())
        return size or 1

    def note_key(self, folder: str, name: str, class_name: str, title: str) -> None:
        """Lists an object that has just been written, as the next cycle of its name."""
        cycles = self.records_in(folder).get(name, [])
        cycle = max((record.cycle for record in cycles), default=0) + 1
        self.records_in(folder)[name] = [Record(folder, name, class_name, title, cycle), *cycles]
        self.version += 1

    def remove(self, record: Record) -> None:
        self.output().remove(record.path, record.cycle)
        self.version += 1
        records = self.records_in(record.folder)
        records[record.name].remove(record)
        if not records[record.name]:
            del records[record.name]
        for folder in list(self._records) if record.is_directory else ():
            if f"{folder}/".startswith(f"{record.path}/"):
                del self._records[folder]

    def output(self) -> _core.Output:
        if self.writer is None:
            raise Error(
                f"{self.file.given_name or 'the file'} is open for reading;"
                ' open a file with "RECREATE" or "UPDATE", or cd() into one'
            )
        return self.writer.output

    def save(self) -> None:
        if self.writer is not None:
            self.writer.save()

    def close(self, outcome: Outcome = Outcome.SUCCESS) -> None:
        self.is_open = False
        if self._stored is not None:
            self._stored.close()
        if self.writer is not None:
            self.writer.close(outcome)

    def _stored_records(self) -> dict[str, dict[str, list[Record]]]:
        """Reads all keys, by the path of their directory. The core lists a directory first."""
        records: dict[str, dict[str, list[Record]]] = {"": {}}
        for key in self.stored.keys() if self.stored else ():
            path = key.path
            folder = path.rpartition("/")[0]
            while folder not in records:
                # ROOT lets a name have slashes.
                folder = folder.rpartition("/")[0]
            class_name = DIRECTORY if key.class_name == "TDirectory" else key.class_name
            name = path[len(folder) + bool(folder) :]
            record = Record(folder, name, class_name, key.title, key.cycle)
            records[folder].setdefault(name, []).append(record)
            if class_name == DIRECTORY:
                records.setdefault(path, {})
        return records


def _close_unattended(stored: files.File | None, writer: Writer | None) -> None:
    if stored is not None:
        stored.close()
    if writer is not None:
        # With no code below the finaliser, Python is clearing up after `sys.exit`.
        is_over = sys._getframe(1).f_back is None
        writer.close_unattended(Outcome.UNKNOWN if is_over else Outcome.SUCCESS)
