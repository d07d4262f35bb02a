"""`TDirectoryFile` and `TKey`: a directory of a file, and the objects that it has stored."""

from __future__ import annotations

import re
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from skirret import _pyroot
from skirret._classes.base import TNamed, TObject, classes
from skirret._classes.directory import TDirectory
from skirret._classes.foreign import Foreign
from skirret._classes.keys import Contents, Record
from skirret._classes.lists import THashList
from skirret._common.errors import Error, require_integer, require_text
from skirret._frame.chain import Member
from skirret._histogram import TH1, defaults
from skirret._pyroot import loading


class TKey(TNamed):
    """The entry of one cycle of an object in a file. It describes the object without reading it.

    >>> with ROOT.TFile("examples/data/dimuon.root") as file:
    ...     [(key.GetName(), key.GetCycle()) for key in file.GetListOfKeys()]
    [('Events', 1)]
    """

    def __init__(self, directory: TDirectoryFile, record: Record) -> None:
        self._name = record.name
        self._title = record.title
        self._directory = directory
        self._record = record

    def GetClassName(self) -> str:
        """Returns the name of the stored object's class."""
        self._directory._contents.note_class(self._record.class_name)
        return self._record.class_name

    def GetCycle(self) -> int:
        """Returns the cycle, which counts from 1 the times that this name was written."""
        return self._record.cycle

    def GetMotherDir(self) -> TDirectoryFile:
        """Returns the directory that the key is in."""
        return self._directory

    def IsFolder(self) -> bool:
        """Returns whether the key is that of a directory, a tree or an RNTuple."""
        return self._record.is_directory or self._record.is_table

    def ReadObj(self) -> Any:
        """Reads the object and returns it. Unlike `Get`, it reads anew each time."""
        return self._directory._read(self._record)

    @property
    def ReadObject(self) -> _Reader:
        """`key.ReadObject["TH1"]()` is `ReadObj()`, or None if the object is of no such class."""
        return _Reader(self)

    def Delete(self, option: str = "") -> None:
        """Removes this cycle of the object from the file."""
        self._directory._remove(self._record)

    def SetName(self, name: str) -> None:
        """Raises an error: write the object under the new name, and delete this key."""
        raise Error("a key cannot be renamed; write its object under the new name, and Delete it")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TKey) and other._record is self._record

    def __hash__(self) -> int:
        return id(self._record)


@dataclass
class _Reader:
    """The value of `TKey.ReadObject`, which takes a class as a C++ template does."""

    key: TKey

    def __getitem__(self, kind: Any) -> Callable[[], Any]:
        name = kind if isinstance(kind, str) else kind.Class_Name()
        return lambda: item if (item := self.key.ReadObj()).InheritsFrom(name) else None


class _Keys(THashList, name=""):
    """The keys of a directory, as a list that follows changes to the file.

    The `TKey`s are made lazily, since scripts ask for the whole list only to look for one name.
    """

    def __init__(self, directory: TDirectoryFile) -> None:
        self._directory = directory
        self._options = {}
        # The cached keys, and the version of the file's contents that they were made from.
        self._keys: list[Any] = []
        self._version = -1

    @classmethod
    def _of(cls, items: Any) -> Any:
        return THashList._of(items)

    def FindObject(self, wanted: Any) -> Any:
        """Returns the latest key of that name, or None."""
        if isinstance(wanted, str) and self._version != self._directory._contents.version:
            return self._directory.GetKey(wanted)
        return super().FindObject(wanted)

    @property
    def _items(self) -> list[Any]:  # type: ignore[override]
        if self._version != (version := self._directory._contents.version):
            cycles = self._directory._records.values()
            self._keys = [TKey(self._directory, record) for records in cycles for record in records]
            self._version = version
        return self._keys


class TDirectoryFile(TDirectory):
    """A directory in a file. `mkdir` makes one, and `Get` finds one.

    >>> with ROOT.TFile("nested.root", "RECREATE") as file:
    ...     muons = file.mkdir("muons")
    ...     _ = muons.WriteObject(ROOT.TNamed("tag", "v2"))
    ...     file.Get("muons/tag").GetTitle()
    'v2'
    """

    # A strong reference to the mother, which keeps a file that is being read open.
    _kept_mother: TDirectory | None = None

    def __init__(self, name: str, title: str, mother: Any = None) -> None:
        raise Error("a directory of a file is made with mkdir")

    def GetFile(self) -> Any:
        """Returns the `TFile` that the directory is in."""
        return self._top

    def IsWritable(self) -> bool:
        """Returns whether the file is open for writing."""
        return self._contents.is_open and self._contents.writer is not None

    def GetListOfKeys(self) -> THashList:
        """Returns a `TKey` for each cycle of each object, with the latest cycle first."""
        self._require_open()
        return _Keys(self)

    def cd(self, path: str = "") -> bool:
        """Makes this directory, or the one at `path`, the current one. The file must be open."""
        self._require_open()
        return super().cd(path)

    def GetNkeys(self) -> int:
        """Returns the number of keys, counting every cycle."""
        return sum(map(len, self._records.values()))

    def GetKey(self, name: str, cycle: int = 9999) -> TKey | None:
        """Returns the latest key of that name whose cycle is at most `cycle`, or None."""
        records = (
            record
            for record in self._records.get(name, ())
            if record.cycle <= cycle or cycle == 9999
        )
        return next((TKey(self, record) for record in records), None)

    def FindKey(self, keyname: str) -> TKey | None:
        """Returns the key for `"name"` or `"name;cycle"`, or None."""
        name, cycle = _split_cycle(keyname)
        return self.GetKey(name, cycle or 9999)

    def Get(self, namecycle: str) -> Any:
        """Returns the object at a path, or None. `"name;2"` asks for that cycle in the file.

        As in ROOT, an object that the directory has in memory comes before the stored one.

        >>> with ROOT.TFile("examples/data/dimuon.root") as file:
        ...     file.Get("Events"), file.Get("Runs")
        (<TTree "Events": 13000 entries>, None)
        """
        if "/" in require_text(namecycle, "a name") and namecycle not in self._records:
            return super().Get(namecycle)
        return self._get(namecycle) if namecycle else None

    def Write(self, name: str | None = None, option: int = 0, bufsize: int = 0) -> int:
        """Writes the objects in memory, here and in subdirectories. Returns the number of bytes."""
        self._require_open()
        self._contents.output()
        staging_file = self._contents.writer and self._contents.writer.staging_file
        return self._write_held(option) + (
            staging_file.write_held(self._path, option) if staging_file else 0
        )

    def WriteObject(self, obj: Any, name: str = "", option: str = "", bufsize: int = 0) -> int:
        """Writes an object, Skirret's or real ROOT's, and returns the number of bytes.

        `name` is that of the key, by default the object's. The option `"Overwrite"` or
        `"WriteDelete"` replaces the latest cycle.
        """
        if not _pyroot.is_real(obj):
            return super().WriteObject(obj, name, option, bufsize)
        from skirret._pyroot import staging

        self._contents.output()
        return int(staging.counterpart_of(self).WriteTObject(obj, name or obj.GetName(), option))

    WriteTObject = WriteObject

    def Save(self) -> None:
        """Makes the file appear with all that has been written, and keeps it open."""
        self._require_open()
        self._contents.save()

    def SaveSelf(self, force: bool = False) -> None:
        """Saves the whole file, as `Save` does."""
        self.Save()

    def Close(self, option: str = "") -> None:
        """Releases the objects in memory, here and in subdirectories. They stay usable."""
        for child in self._children.values():
            child.Close()
        self.Clear()

    def Delete(self, namecycle: str = "") -> None:
        """Takes the objects that match a pattern out of memory, or with `;2` or `;*` the file."""
        folder, _, last_part = require_text(namecycle, "a name").rpartition("/")
        if folder:
            self._existing(folder).Delete(last_part)
            return
        pattern, has_cycle, cycle = last_part.partition(";")
        if not has_cycle or cycle == "*":
            super().Delete(pattern)
        for name in list(self._records) if has_cycle else ():
            if pattern == "T*" or name == pattern or fnmatchcase(name, pattern or "*"):
                for record in list(self._records[name]):
                    if cycle in ("*", str(record.cycle)):
                        self._remove(record)

    def rmdir(self, name: str) -> None:
        """Removes a subdirectory, and all that is in it, from the file."""
        self.Delete(f"{name};*")

    def Purge(self, nkeep: int = 1) -> None:
        """Removes all but the latest cycle of each object. `nkeep` is ignored."""
        for records in list(self._records.values()):
            for record in records[1:]:
                self._remove(record)

    def __getitem__(self, name: str) -> Any:
        """Returns the object at a path, or raises. As in PyROOT, it is the same one each time."""
        if name not in self._item_cache:
            item = super().__getitem__(name)
            if isinstance(item, TDirectory):
                return item
            self._item_cache[name] = item
        return self._item_cache[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise self._lack_of(name)
        return super().__getitem__(name)

    def _ipython_key_completions_(self) -> list[str]:
        return list(self._records)

    def _start(self, contents: Contents, path: str, name: str, title: str) -> None:
        TDirectory.__init__(self, name, title)
        self._contents = contents
        self._path = path
        self._item_cache: dict[str, Any] = {}

    @property
    def _records(self) -> dict[str, list[Record]]:
        self._require_open()
        return self._contents.records_in(self._path)

    def _require_open(self) -> None:
        if not self._contents.is_open or (self._path and self.GetMotherDir() is None):
            raise Error(f"{self.GetName()}: the file is closed, or the script has let go of it")

    def _existing(self, path: str) -> Any:
        if (directory := self.GetDirectory(path)) is None:
            raise Error(f'{self.GetName()} has no directory "{path}"')
        return directory

    def _get(self, name: str) -> Any:
        records = self._records.get(name)
        if (held := self._held.find(name)) is not None:
            return held
        if not records and ";" in name:
            name, cycle = _split_cycle(name)
            records = [
                record for record in self._records.get(name, ()) if cycle in (record.cycle, 9999)
            ]
        if records:
            return self._read(records[0])
        return self.GetDirectory(name) if name in (".", "..") else None

    def _has(self, name: str) -> bool:
        return name in self._records

    def _child(self, name: str) -> TDirectory | None:
        records = self._records.get(name)
        if name not in self._children and records and records[0].is_directory:
            child = self._children[name] = TDirectoryFile.__new__(TDirectoryFile)
            child._start(self._contents, records[0].path, name, records[0].title)
            child._mother = weakref.ref(self)
            # A file that is written must close as soon as the script lets go of it.
            child._kept_mother = None if self.IsWritable() else self
        return self._children.get(name)

    def _all_children(self) -> list[TDirectory]:
        return [child for child in map(self._child, self._records) if child is not None]

    def _make_child(self, name: str, title: str) -> TDirectory:
        self._contents.add_directory(self._path, name, title)
        return self._existing(name)  # type: ignore[no-any-return]

    def _read(self, record: Record) -> Any:
        self._require_open()
        if record.is_directory:
            return self._child(record.name)
        if record.is_table:
            return self._tree(record)
        is_ours = record.class_name in classes
        if not is_ours and _pyroot.provides(record.class_name) and loading.is_installed():
            return self._read_by_root(record)
        item = self._contents.read(record)
        if type(item) is Foreign:
            item._source = (str(self._contents.file.location), f"{record.path};{record.cycle}")
        elif isinstance(item, TH1) and defaults.joins_directory:
            item._join(self)
        return item

    def _read_by_root(self, record: Record) -> Any:
        from skirret._pyroot import copies

        self._contents.save()
        stored = None if self.IsWritable() else self._contents.stored
        has_tree = stored is not None and stored.holds_tree(record.path)
        return copies.read(self._contents.file.location, f"{record.path};{record.cycle}", has_tree)

    def _tree(self, record: Record) -> Any:
        from skirret._tree import stored_tree

        self._contents.save()
        is_latest = record is self._records[record.name][0]
        table = record.path if is_latest else f"{record.path};{record.cycle}"
        member = Member(*self._contents.file, table)
        return stored_tree(self, member, record.path, record.class_name)

    def _table_at(self, name: str) -> tuple[TDirectory, str]:
        """Returns the file, and the path within it, of a table in this directory."""
        return self._top, f"{self._path}/{name}" if self._path else name

    def _save_for_recovery(self) -> None:
        if (writer := self._contents.writer) is not None:
            writer.save_for_recovery()

    def _write_held(self, option: int) -> int:
        self._require_open()
        size = sum(
            self._write(item, item.GetName(), option) for item in self._held if item.GetName()
        )
        return size + sum(child._write_held(option) for child in self._children.values())

    def _write(self, item: TObject, name: str, option: int) -> int:
        if require_integer(option, "the option of Write") & ~7:
            raise Error(
                f"Write has no option {option}, only kSingleKey, kOverwrite and kWriteDelete"
            )
        if "/" in (name := require_text(name, "a name").strip("/")):
            raise Error(
                f'"{name}" has a slash, which ROOT would make part of the name; use mkdir and cd'
            )
        replaces = option & (self.kOverwrite | self.kWriteDelete)
        old = [
            record
            for record in self._records.get(name, [])[:1]
            if replaces and not record.is_directory
        ]
        if old and option & self.kOverwrite:
            self._contents.remove(old.pop())
        size = self._contents.add(self._path, name, item)
        if old:
            self._contents.remove(old.pop())
        return size

    def _remove(self, record: Record) -> None:
        self._contents.remove(record)
        if record.is_directory and (child := self._children.pop(record.name, None)) is not None:
            child._mother = None

    def _listing(self) -> list[str]:
        lines = [f"{self.ClassName()}*\t\t{self.GetName()}\t{self.GetTitle()}", *super()._listing()]
        for records in self._records.values():
            for record in records:
                state = (
                    ""
                    if len(records) == 1
                    else f" [{'current' if record is records[0] else 'backup'} cycle]"
                )
                name = f"{record.name};{record.cycle}"
                lines.append(f" KEY: {record.class_name}\t{name}\t{record.title}{state}")
        return lines


def _split_cycle(name: str) -> tuple[str, int | None]:
    numbered = re.fullmatch(r"(.*);([0-9]{1,9})", name, re.DOTALL)
    return (numbered[1], int(numbered[2])) if numbered else (name, None)
