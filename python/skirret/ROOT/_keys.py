"""The keys of a `ROOT.TFile`: what it has stored, and what has been written to it since."""

from __future__ import annotations

import atexit
import copy
import weakref
from dataclasses import dataclass
from functools import cached_property

from skirret import _file, _files
from skirret._errors import Error
from skirret._histogram import Histogram
from skirret._write.file import OutputFile

_DIRECTORY = "TDirectoryFile"


@dataclass(eq=False)
class Record:
    """One cycle of an object."""

    path: str
    class_name: str
    title: str
    cycle: int
    # A copy of one that was written since the file was opened.
    written: Histogram | None = None

    @property
    def is_directory(self) -> bool:
        return self.class_name == _DIRECTORY


class Contents:
    """What the directories of one file share. The file is put in place when this goes."""

    def __init__(self, file: _files.Match, output: OutputFile | None, is_read: bool) -> None:
        self.file, self._output, self.is_open = file, output, True
        self._stored = _file.open(file.location) if is_read else None
        self._finish = weakref.finalize(self, _close, self._stored, output)
        if output is not None and isinstance(file.location, str):
            # It must be sent before XRootD's client ends, whose handler was registered earlier.
            atexit.register(self._finish)

    @cached_property
    def records(self) -> dict[str, list[Record]]:
        """By their paths, the latest cycle first."""
        records: dict[str, list[Record]] = {}
        for path, class_name, title, cycle in (
            self._stored._file.keys() if self._stored is not None else ()
        ):
            class_name = _DIRECTORY if class_name == "TDirectory" else class_name
            records.setdefault(path, []).append(Record(path, class_name, title, cycle))
        return records

    def stored_title(self) -> str | None:
        return None if self._stored is None else self._stored._file.title()

    def is_table(self, record: Record) -> bool:
        if record.written is not None or self._stored is None:
            return False
        return self._stored._file.kind(f"{record.path};{record.cycle}") == "table"

    def histogram(self, record: Record) -> Histogram:
        """A new object each time."""
        if record.written is not None:
            return copy.deepcopy(record.written)
        assert self._stored is not None
        histogram: Histogram = self._stored[f"{record.path};{record.cycle}"]
        return histogram

    def add_directory(self, path: str, title: str) -> None:
        self.writer()._output.make_directory(path, title)
        self.records[path] = [Record(path, _DIRECTORY, title, 1)]

    def add_histogram(self, path: str, histogram: Histogram) -> None:
        """As in ROOT, it keeps its own name, whatever its key's is."""
        self.writer()._output.add_histogram(path, histogram._fields())
        written = copy.deepcopy(histogram)
        cycles = self.records.setdefault(path, [])
        cycle = max((each.cycle for each in cycles), default=0) + 1
        cycles.insert(0, Record(path, written.ClassName(), written.GetTitle(), cycle, written))

    def remove(self, record: Record) -> None:
        self.writer()._output.remove(record.path, record.cycle)
        self.records[record.path].remove(record)

    def close(self) -> None:
        self.is_open = False
        self._finish()

    def writer(self) -> OutputFile:
        if self._output is None:
            raise Error(
                f"{self.file.given_name or 'the file'} is open for reading;"
                ' open a file with "RECREATE" or "UPDATE", or cd() into one'
            )
        return self._output


def _close(stored: _file.File | None, output: OutputFile | None) -> None:
    for each in (stored, output):
        if each is not None:
            each.close()
