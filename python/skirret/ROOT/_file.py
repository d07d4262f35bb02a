"""`ROOT.TFile`, for histograms and for the tables that go to a frame."""

from __future__ import annotations

import copy
import weakref
from typing import Any

from skirret import _core, _file, _files
from skirret._errors import ArgumentTypeError, Error, MissingNameError, require_text
from skirret._frame.loop import Result
from skirret._frame.sources import chain_of
from skirret._histogram import Histogram, directories
from skirret._write.file import OutputFile

_MODES = {"READ": None, "RECREATE": "replace", "UPDATE": "add", "CREATE": "refuse", "NEW": "refuse"}


class Key:
    def __init__(self, directory: TDirectory, name: str, class_name: str) -> None:
        self._directory, self._name, self._class_name = directory, name, class_name

    def GetName(self) -> str:
        return self._name

    def GetClassName(self) -> str:
        return self._class_name

    def ReadObj(self) -> Any:
        return self._directory.Get(self._name)


class _Contents:
    """What the directories of one file share. The file is put in place when this goes."""

    def __init__(self, location: _files.Location, mode: str | None) -> None:
        self.location, self.is_open = location, True
        self.output = None if mode is None else OutputFile(_files.output(location), mode)
        is_read = mode is None or (mode == "add" and _files.output(location).exists())
        self.stored = _file.open(location) if is_read else None
        # Those that were written, and directories, by their paths.
        self.known: dict[str, Any] = {}
        self._finish = weakref.finalize(self, _close, self.stored, self.output)

    def close(self) -> None:
        self.is_open = False
        self._finish()


def _close(stored: _file.File | None, output: OutputFile | None) -> None:
    for each in (stored, output):
        if each is not None:
            each.close()


class TDirectory:
    def __init__(self, contents: _Contents, prefix: str) -> None:
        self._contents, self._prefix = contents, prefix
        self._owned: dict[int, Any] | None = None if contents.output is None else {}

    def GetName(self) -> str:
        return self._prefix[:-1].rpartition("/")[2] or _core.public_name(self._contents.location)

    def Get(self, name: str) -> Any:
        """A histogram, a directory, or a table as a `TChain`. None if there is no such object."""
        path, contents = self._path(name), self._contents
        if path not in contents.known and contents.stored is not None and path in contents.stored:
            match contents.stored._file.kind(path):
                case "table":
                    return chain_of(path, [contents.location])
                case "directory":
                    contents.known[path] = TDirectory(contents, f"{path}/")
                case _:
                    contents.known[path] = contents.stored[path]
                    directories.move(contents.known[path], self)
        return contents.known.get(path)

    GetDirectory = Get

    def GetListOfKeys(self) -> list[Key]:
        stored = self._contents.stored._file.objects() if self._contents.stored is not None else []
        classes = {path: class_name for path, class_name, _ in stored}
        classes |= {
            path: each.ClassName()
            for path, each in self._contents.known.items()
            if path not in classes
        }
        names = (
            (path.removeprefix(self._prefix), each)
            for path, each in classes.items()
            if path.startswith(self._prefix)
        )
        return [Key(self, name, class_name) for name, class_name in names if "/" not in name]

    def ClassName(self) -> str:
        return "TDirectoryFile" if self._prefix else "TFile"

    def mkdir(self, name: str, title: str = "", returnExistingDirectory: bool = False) -> Any:
        self._output().mkdir(path := self._path(name))
        parts = path.split("/")
        for each in ("/".join(parts[: idx + 1]) for idx in range(len(parts))):
            self._contents.known.setdefault(each, TDirectory(self._contents, f"{each}/"))
        return self._contents.known[path]

    def cd(self, name: str = "") -> bool:
        """Make it, or one inside it, the directory that histograms go to."""
        directory = self.Get(name) if name else self
        if not isinstance(directory, TDirectory):
            raise Error(f'{self.GetName()} has no directory "{name}"')
        directories.enter(directory)
        return True

    def WriteObject(self, value: Any, name: str = "", *_: object) -> int:
        value = value.GetValue() if isinstance(value, Result) else value
        if not isinstance(value, Histogram):
            raise ArgumentTypeError(
                f"a TFile takes histograms, not {type(value).__name__}; see skirret.write"
            )
        path = self._path(name or value.GetName())
        self._output()[path] = value
        self._contents.known[path] = copy.deepcopy(value)
        return 1

    WriteTObject = WriteObject

    def Write(self, *_: object) -> int:
        """The histograms that were made, cloned or read while it or one inside it was current."""
        self._output()
        known = list(self._contents.known.items())
        inner = [
            each
            for path, each in known
            if isinstance(each, TDirectory) and path.startswith(self._prefix)
        ]
        return sum(
            each.WriteObject(value)
            for each in (self, *inner)
            for value in list((each._owned or {}).values())
        )

    def __getitem__(self, name: str) -> Any:
        if (found := self.Get(name)) is None:
            raise MissingNameError(
                f'{self.GetName()} has no object "{name}", and a TFile no such method'
            )
        return found

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def _path(self, name: str) -> str:
        if not self._contents.is_open:
            raise Error(f"{self.GetName()}: the file is closed")
        return self._prefix + require_text(name, "the name of an object").strip("/")

    def _output(self) -> OutputFile:
        if self._contents.output is None:
            raise Error(
                f"{self.GetName()} is open for reading;"
                ' open a file with "RECREATE" or "UPDATE", or cd() into one'
            )
        return self._contents.output


class TFile(TDirectory):
    """What is written appears when the file is closed, or when Python ends."""

    def __init__(self, name: _files.FileName, mode: str = "READ", *_: object) -> None:
        if (mode := require_text(mode, "the mode").upper() or "READ") not in _MODES:
            raise Error(f"the mode is one of {', '.join(_MODES)}, not {mode!r}")
        super().__init__(_Contents(_files.one(name), _MODES[mode]), "")
        self._previous = directories.current()
        self.cd()

    @classmethod
    def Open(cls, name: _files.FileName, mode: str = "READ", *_: object) -> TFile:
        return cls(name, mode)

    def IsOpen(self) -> bool:
        return self._contents.is_open

    def IsZombie(self) -> bool:
        """A file that cannot be opened is an error instead."""
        return False

    def Close(self) -> None:
        if getattr(directories.current(), "_contents", None) is self._contents:
            directories.enter(None)
        self._contents.close()

    def __fspath__(self) -> str:
        return str(self._contents.location)

    def __enter__(self) -> TFile:
        return self

    def __exit__(self, *exception: object) -> None:
        self.Close()
        directories.enter(self._previous)

    def __repr__(self) -> str:
        return f'<TFile "{self.GetName()}">'
