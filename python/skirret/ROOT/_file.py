"""`ROOT.TFile`, for histograms and for the tables that go to a frame."""

from __future__ import annotations

import posixpath
import re
import weakref
from functools import partial
from typing import Any

from skirret import _core, _files
from skirret._errors import (
    ArgumentTypeError,
    Error,
    MissingNameError,
    require_integer,
    require_text,
)
from skirret._frame.chain import Chain, Member
from skirret._frame.result import Result
from skirret._histogram import Histogram, directories
from skirret._histogram.options import words_in
from skirret._public import Named, Public
from skirret._write.destination import target_of
from skirret._write.file import OutputFile
from skirret._write.storage import DEFAULT_COMPRESSION
from skirret.ROOT._keys import Contents, Record

_MODES = {"READ": None, "RECREATE": "replace", "UPDATE": "add", "CREATE": "refuse", "NEW": "refuse"}


class TObject(Named):
    """The options of `Write`. The last two replace an object's latest cycle."""

    kSingleKey, kOverwrite, kWriteDelete = 1, 2, 4


class Key(Public):
    def __init__(self, directory: TDirectory, record: Record) -> None:
        self._directory, self._record = directory, record

    @classmethod
    def _public_name(cls) -> str:
        return "TKey"

    def GetName(self) -> str:
        return self._record.path.rpartition("/")[2]

    def GetTitle(self) -> str:
        return self._record.title

    def GetClassName(self) -> str:
        return self._record.class_name

    def GetCycle(self) -> int:
        return self._record.cycle

    def ReadObj(self) -> Any:
        """Unlike `Get`, it reads a histogram anew each time."""
        return self._directory._read(self._record)


class Keys(list[Key], Named):
    """ROOT's `TList` of keys. A name is in it if a key has that name."""

    @classmethod
    def _public_name(cls) -> str:
        return "list of keys"

    def __contains__(self, key: object) -> bool:
        return any(each.GetName() == key or each is key for each in self)


class TDirectory(Public):
    def __init__(self, contents: Contents, path: str, parent: TDirectory | None) -> None:
        self._contents, self._path = contents, path
        self._owned: dict[int, Any] = {}
        # All but the top one that have been asked for, by their paths.
        self._directories: dict[str, TDirectory] = parent._directories if parent else {}
        self._trees: dict[str, Chain] = parent._trees if parent else {}
        self._top: TDirectory | None = parent and (parent._top or parent)

    def GetName(self) -> str:
        file = self._contents.file
        return self._path.rpartition("/")[2] or file.given_name or _core.public_name(file.location)

    def GetTitle(self) -> str:
        return self._contents.records[self._path][0].title

    def ClassName(self) -> str:
        return "TDirectoryFile" if self._path else "TFile"

    def Get(self, name: str) -> Any:
        """A histogram, a directory, or a table as a `TChain`. None if there is no such object.

        As in ROOT, a histogram that the directory holds in memory comes before the stored one.
        `name;2` asks for that cycle in the file.
        """
        numbered = re.fullmatch(r"(.*);([0-9]+)", require_text(name, "a name"), re.DOTALL)
        folder, own_name = posixpath.split(path := self._path_of(numbered[1] if numbered else name))
        if (directory := self._directory_at(folder)) is None:
            return None
        held = directories.owned_by_name(directory, own_name)
        if held and not numbered:
            return held[0]
        cycles = self._contents.records.get(path, [])
        wanted = [each for each in cycles if not numbered or each.cycle == int(numbered[2])]
        return directory._read(wanted[0]) if wanted else None

    def GetDirectory(self, name: str) -> TDirectory | None:
        return self._directory_at(self._path_of(name))

    def GetListOfKeys(self) -> Keys:
        """A key for each cycle of each object in it."""
        self._require_open()
        own = (
            cycles
            for path, cycles in self._contents.records.items()
            if posixpath.dirname(path) == self._path
        )
        return Keys(Key(self, record) for cycles in own for record in cycles)

    def mkdir(self, name: str, title: str = "", returnExistingDirectory: bool = False) -> Any:
        """Makes a directory, and those on the way to it. None if the name is taken, as in ROOT."""
        path, records = self._path_of(name), self._contents.records
        if records.get(path):
            return self._directory_at(path) if returnExistingDirectory else None
        if not path:
            raise Error("a directory needs a name")
        parent = posixpath.dirname(path)
        if self._directory_at(parent) is None:
            self.mkdir(f"/{parent}", posixpath.basename(parent))
        self._contents.add_directory(path, require_text(title, "a title") or name)
        return self._directory_at(path)

    def cd(self, name: str = "") -> bool:
        """Make it, or the one at that path, the directory that histograms go to."""
        if (directory := self.GetDirectory(name)) is None:
            raise Error(f'{self.GetName()} has no directory "{name}"')
        directories.enter(directory)
        return True

    def WriteObject(self, value: Any, name: str = "", option: str = "", bufsize: int = 0) -> int:
        """With the option `"Overwrite"` or `"WriteDelete"`, it replaces the latest cycle."""
        value = value.GetValue() if isinstance(value, Result) else value
        if not isinstance(value, Histogram):
            raise ArgumentTypeError(
                f"a TFile takes histograms, not {type(value).__name__}; see skirret.write"
            )
        flags = {
            "singlekey": TObject.kSingleKey,
            "overwrite": TObject.kOverwrite,
            "writedelete": TObject.kWriteDelete,
        }
        words = words_in(option, "WriteObject", *flags)
        return self._write(value, name or value.GetName(), sum(flags[word] for word in words))

    WriteTObject = WriteObject

    def Write(self, name: str | None = None, option: int = 0, bufsize: int = 0) -> int:
        """Writes the histograms that it and the directories inside it hold, by their own names."""
        self._require_open()
        self._contents.writer()
        prefix = f"{self._path}/".lstrip("/")
        inner = [each for path, each in self._directories.items() if path.startswith(prefix)]
        return sum(
            each._write(value, value.GetName(), option)
            for each in (self, *inner)
            for value in list(each._owned.values())
        )

    def __getitem__(self, name: str) -> Any:
        if (found := self.Get(name)) is None:
            raise MissingNameError(
                f'{self.GetName()} has no object "{name}", and a TFile no such method'
            )
        return found

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise self._lack_of(name)
        return self[name]

    def _write(self, value: Any, name: str, option: int) -> int:
        if require_integer(option, "the option of Write") & ~7:
            raise Error(
                f"Write has no option {option}, only kSingleKey, kOverwrite and kWriteDelete"
            )
        if "/" in name.strip("/"):
            raise Error(
                f'"{name}" has a slash, which ROOT would make part of the name; use mkdir and cd'
            )
        path = self._path_of(name.strip("/"))
        replaces = option & (TObject.kOverwrite | TObject.kWriteDelete)
        old = [
            each
            for each in self._contents.records.get(path, [])[:1]
            if replaces and not each.is_directory
        ]
        if old and option & TObject.kOverwrite:
            self._contents.remove(old.pop())
        self._contents.add_histogram(path, value)
        if old:
            self._contents.remove(old.pop())
        return 1

    def _read(self, record: Record) -> Any:
        self._require_open()
        if record.is_directory:
            return self._directory_at(record.path)
        if self._contents.is_table(record):
            return self._tree(record)
        histogram = self._contents.histogram(record)
        directories.move(histogram, self if directories.adopts else None)
        return histogram

    def _tree(self, record: Record) -> Chain:
        """As in ROOT, it is one object each time, which keeps its friends and its index."""
        is_latest = record is self._contents.records[record.path][0]
        table = record.path if is_latest else f"{record.path};{record.cycle}"
        if (tree := self._trees.get(table)) is None:
            tree = self._trees[table] = Chain(record.path)
            tree._members, tree._is_tree = [Member(*self._contents.file, table)], True
            tree._find_in_file = partial(_tree_of, weakref.ref(self._top or self))
        return tree

    def _table_at(self, name: str) -> tuple[TDirectory, str]:
        """The file, and the path in it of a table of this directory."""
        return self._top or self, f"{self._path}/{name}" if self._path else name

    def _directory_at(self, path: str) -> TDirectory | None:
        if not path:
            return self._top or self
        if path not in self._directories:
            if not any(record.is_directory for record in self._contents.records.get(path, [])):
                return None
            self._directories[path] = TDirectory(self._contents, path, self)
        return self._directories[path]

    def _path_of(self, name: str) -> str:
        """From the top of the file. `name` may start there, with `/`, or go up, with `..`."""
        self._require_open()
        joined = posixpath.join("/", self._path, require_text(name, "the name of an object"))
        return posixpath.normpath(joined).strip("/")

    def _require_open(self) -> None:
        if not self._contents.is_open:
            raise Error(f"{self.GetName()}: the file is closed")


def _tree_of(file: weakref.ref[TDirectory], name: str) -> Chain | None:
    """A tree that has been got from a file. The reference is weak, so that the file can close."""
    top = file()
    return top._trees.get(name.strip("/")) if top else None


class TFile(TDirectory):
    """What is written appears when the file is closed, or when Python ends.

    `compress` is ROOT's number for the codec and its level, such as 505.
    """

    def __init__(
        self,
        name: _files.FileName,
        mode: str = "READ",
        title: str = "",
        compress: int | None = None,
    ) -> None:
        if (mode := require_text(mode, "the mode").upper() or "READ") not in _MODES:
            raise Error(f"the mode is one of {', '.join(_MODES)}, not {mode!r}")
        file, writing = _files.literal(name), _MODES[mode]
        self._title = require_text(title, "a title")
        compression = DEFAULT_COMPRESSION if compress is None else int(compress)
        target = target_of(file.location)
        output = writing and OutputFile(target, writing, compression=compression, title=title)
        is_read = writing is None or (writing == "add" and target.exists())
        super().__init__(Contents(file, output or None, is_read), "", None)
        self._previous = directories.current()
        self.cd()

    @classmethod
    def Open(
        cls, name: _files.FileName, mode: str = "READ", title: str = "", compress: int | None = None
    ) -> TFile:
        return cls(name, mode, title, compress)

    def GetTitle(self) -> str:
        stored = self._contents.stored_title()
        return self._title if stored is None else stored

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
        """The name as it was given, unless the script has changed its folder since."""
        location, given_name = self._contents.file
        return given_name if given_name and _files.one(given_name) == location else str(location)

    def __enter__(self) -> TFile:
        return self

    def __exit__(self, *exception: object) -> None:
        self.Close()
        directories.enter(self._previous)

    def __repr__(self) -> str:
        return f'<TFile "{self.GetName()}">'
