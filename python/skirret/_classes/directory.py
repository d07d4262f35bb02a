"""Directories in memory, the current one, and the objects that they own.

As in ROOT, a new histogram or tree joins the current directory. A file keeps its objects alive,
finds them by name before its keys, and writes them on `Write()`. No object keeps its file alive.
"""

from __future__ import annotations

import posixpath
import threading
import weakref
from collections.abc import Iterator
from typing import Any

from skirret import _pyroot
from skirret._classes.base import TNamed, TObject, require_object, require_own
from skirret._classes.lists import TList
from skirret._classes.messages import warn_as_root
from skirret._common.errors import ArgumentTypeError, Error, MissingNameError, require_text
from skirret._common.public import Public


class Owned(TNamed, name=""):
    """An object that a directory can own, such as a histogram or a tree."""

    _owner: weakref.ref[TDirectory] | None = None

    def GetDirectory(self) -> TDirectory | None:
        """Returns the directory that the object is in, or None."""
        return self._owner() if self._owner else None

    def SetDirectory(self, directory: Any) -> None:
        """Moves the object to a directory, or with None or 0 out of any.

        >>> h = ROOT.TH1D("mass", "", 10, 0, 100)
        >>> h.SetDirectory(0)
        >>> print(h.GetDirectory())
        None
        """
        directory = current() if isinstance(directory, CurrentDirectory) else directory or None
        if not isinstance(directory, TDirectory | None):
            raise ArgumentTypeError(f"a directory is a TFile or None, not {directory!r}")
        if directory is None or directory is not self.GetDirectory():
            self._leave_directory()
        if directory is not None:
            self._join(directory, is_kept=True)

    def SetName(self, name: str) -> None:
        """Sets the name, by which the object's directory finds it from now on."""
        earlier = self._name
        super().SetName(name)
        if (directory := self.GetDirectory()) is not None:
            directory._held.rename(self, earlier)

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle is in no directory."""
        return {name: value for name, value in vars(self).items() if name != "_owner"}

    def _join(self, directory: TDirectory, is_kept: bool = False) -> None:
        """Joins a directory. `gROOT` holds the object only weakly, unless it `is_kept`."""
        self._owner = weakref.ref(directory)
        directory._held.add(self, is_kept or directory is not memory)

    def _join_current(self, replaces: bool = False, is_kept: bool = False) -> None:
        """Joins the current directory. With `replaces`, other objects of the same name leave it."""
        directory = current()
        while replaces and self._name and (earlier := directory._held.find(self._name)):
            problem = f"Replacing existing {earlier.ClassName()}: {self._name}"
            warn_as_root(f"{directory.ClassName()}::Append", problem)
            directory.Remove(earlier)
        self._join(directory, is_kept)

    def _leave_directory(self) -> None:
        if (directory := self.GetDirectory()) is not None:
            directory._held.remove(self)
        self._owner = None


class _ObjectIndex:
    """The objects that a directory has in memory, in the order of joining and by name."""

    def __init__(self) -> None:
        # Objects are identified by their `id`. `_kept` has the strong references.
        self._references: dict[int, weakref.ref[Any]] = {}
        self._kept: dict[int, TObject] = {}
        self._names: dict[int, str] = {}
        self._ids_by_name: dict[str, list[int]] = {}

    def __iter__(self) -> Iterator[Any]:
        alive = (reference() for reference in list(self._references.values()))
        return (item for item in alive if item is not None)

    def add(self, item: TObject, is_kept: bool) -> None:
        key = id(item)
        if is_kept:
            self._kept[key] = item
        if key not in self._references:
            # A callback makes a cycle, which a file must not be part of.
            forget = None if is_kept else lambda _: self._forget(key)
            self._references[key] = weakref.ref(item, forget)
            self._index(key, item.GetName())

    def find(self, name: str) -> Any:
        ids = self._ids_by_name.get(name)
        return self._references[ids[0]]() if ids else None

    def rename(self, item: TObject, earlier: str) -> None:
        if item.GetName() != earlier:
            self._unindex(id(item))
            self._index(id(item), item.GetName())

    def remove(self, item: TObject) -> None:
        self._forget(id(item))

    def _forget(self, key: int) -> None:
        if self._references.pop(key, None) is not None:
            self._unindex(key)
            self._kept.pop(key, None)

    def _index(self, key: int, name: str) -> None:
        self._names[key] = name
        self._ids_by_name.setdefault(name, []).append(key)

    def _unindex(self, key: int) -> None:
        name = self._names.pop(key)
        self._ids_by_name[name].remove(key)
        if not self._ids_by_name[name]:
            del self._ids_by_name[name]


class _DirectoryList(TList, name=""):
    """The list that `GetList` returns. Changing it changes the directory."""

    _directory: TDirectory | None = None

    def _insert(self, idx: int, obj: Any, option: str = "") -> None:
        super()._insert(idx, obj, option)
        if self._directory is not None:
            self._directory.Append(obj)

    def _take(self, idx: int) -> Any:
        if self._directory is not None:
            self._directory.Remove(self._items[idx])
        return super()._take(idx)


class TDirectory(TNamed):
    """A directory in memory, and the base of those in files.

    >>> folder = ROOT.TDirectory("control")
    >>> h = ROOT.TH1D("mass", "", 10, 0, 100)
    >>> h.SetDirectory(folder)
    >>> folder.Get("mass") is h
    True
    """

    class TContext(Public):
        """A context manager that restores the current directory at the end of its block."""

        def __init__(self, *directories: Any) -> None:
            """The forms are `TContext()`, `TContext(entered)` and `TContext(previous, entered)`."""
            self._previous = weakref.ref(directories[0] if len(directories) > 1 else current())
            if directories:
                (directories[-1] or memory).cd()

        def __enter__(self) -> None:
            pass

        def __exit__(self, *exception: object) -> None:
            enter(self._previous())

    def __init__(self, name: str = "", title: str = "") -> None:
        super().__init__(name, title)
        self._held = _ObjectIndex()
        self._children: dict[str, TDirectory] = {}
        self._mother: weakref.ref[TDirectory] | None = None

    def IsFolder(self) -> bool:
        """Returns True, since a directory contains other objects."""
        return True

    def IsWritable(self) -> bool:
        """Returns False: only the directory of a file can be written to."""
        return False

    def GetFile(self) -> Any:
        """Returns None, since a directory in memory is in no file."""
        return None

    def GetMotherDir(self) -> TDirectory | None:
        """Returns the directory above this one, or None at the top."""
        return self._mother() if self._mother else None

    def GetPath(self) -> str:
        """Returns the full path, such as `"out.root:/muons"`."""
        mother = self.GetMotherDir()
        return posixpath.join(mother.GetPath(), self._name) if mother else f"{self._name}:/"

    def pwd(self) -> None:
        """Prints the full path."""
        print(self.GetPath())

    def GetDirectory(self, path: str) -> TDirectory | None:
        """Returns the directory at a path, or None. The path may start with `/`, and have `..`."""
        directory: TDirectory | None = self
        top, colon, inner = require_text(path, "a path").rpartition(":/")
        if colon or path.startswith("/"):
            directory = _top_named(top) if colon else self._top
            path = inner
        for name in path.split("/"):
            if directory is not None and name not in ("", "."):
                directory = directory.GetMotherDir() if name == ".." else directory._child(name)
        return directory

    def cd(self, path: str = "") -> bool:
        """Makes this directory, or the one at `path`, the current one, which new objects join.

        >>> with ROOT.TFile("nested.root", "RECREATE") as file:
        ...     _ = file.mkdir("muons").cd()
        ...     ROOT.gDirectory.GetPath()
        'nested.root:/muons'
        """
        if (directory := self.GetDirectory(path)) is None:
            raise Error(f'{self.GetName()} has no directory "{path}"')
        enter(directory)
        return True

    def mkdir(self, name: str, title: str = "", returnExistingDirectory: bool = False) -> Any:
        """Makes a directory and any missing parents, and returns it.

        If the name is taken it returns None, as in ROOT, or with `returnExistingDirectory` the
        directory of that name.

        >>> top = ROOT.TDirectory("top")
        >>> top.mkdir("muons/tight").GetPath()
        'top:/muons/tight'
        """
        folder, base_name = posixpath.split(require_text(name, "a name").rstrip("/"))
        if not base_name:
            raise Error("a directory needs a name")
        mother = self.GetDirectory(folder) or self.mkdir(folder, posixpath.basename(folder))
        if mother is None:
            return None
        if mother._has(base_name):
            return mother._child(base_name) if returnExistingDirectory else None
        return mother._make_child(base_name, require_text(title, "a title") or name)

    def Get(self, namecycle: str) -> Any:
        """Returns the object at a path, or None."""
        folder, name = posixpath.split(require_text(namecycle, "a name"))
        directory = self.GetDirectory(folder) if folder else self
        return None if directory is None else directory._get(name) if name else directory

    def FindObject(self, name: str) -> Any:
        """Returns the object of that name that the directory has in memory, or None."""
        item = self._held.find(require_text(name, "a name"))
        return self._children.get(name) if item is None else item

    def FindObjectAny(self, name: str) -> Any:
        """Returns the object of that name here or in any subdirectory, or None."""
        item = self._get(name)
        for child in self._all_children() if item is None else ():
            if (item := child.FindObjectAny(name)) is not None:
                break
        return item

    def GetList(self) -> TList:
        """Returns the objects and subdirectories in memory. Changes to the list apply here too."""
        listed = _DirectoryList._of([*self._held, *self._children.values()])
        listed._directory = self
        return listed

    def GetListOfKeys(self) -> TList | None:
        """Returns None: only the directory of a file has keys."""
        return None

    def Append(self, obj: Any, replace: bool = False) -> None:
        """Adds an object. With `replace`, any others of its name leave the directory."""
        item = require_own(obj, TObject, "Append")
        while replace and (earlier := self._held.find(item.GetName())) is not None:
            self.Remove(earlier)
        if isinstance(item, Owned):
            item.SetDirectory(self)
        else:
            self._held.add(item, is_kept=True)

    Add = Append

    def Remove(self, obj: Any) -> Any:
        """Takes an object out of the directory's memory, and returns it."""
        if isinstance(obj, Owned) and obj.GetDirectory() is self:
            obj._leave_directory()
        self._held.remove(obj)
        return obj

    def Delete(self, namecycle: str = "") -> None:
        """Takes out the objects whose names match a pattern with wildcards, by default all."""
        from fnmatch import fnmatchcase

        pattern = namecycle.partition(";")[0] or "*"
        for item in self._held:
            if pattern == "T*" or fnmatchcase(item.GetName(), pattern):
                self.Remove(item)

    def Clear(self, option: str = "") -> None:
        """Takes all objects out of the directory's memory. They stay usable."""
        # A new index is quicker than removing each object from the old one.
        held = self._held
        self._held = _ObjectIndex()
        for item in held:
            if isinstance(item, Owned) and item.GetDirectory() is self:
                item._leave_directory()

    def ls(self, option: str = "") -> None:
        """Prints the objects in memory, and for a file its keys."""
        if option:
            raise Error(f'ls has no option "{option}"')
        print(*self._listing(), sep="\n")

    def WriteObject(self, obj: Any, name: str = "", option: str = "", bufsize: int = 0) -> int:
        """Writes an object under `name`, and returns the number of bytes. It needs a file.

        The option `"Overwrite"` or `"WriteDelete"` replaces the latest cycle.
        """
        from skirret._classes.options import parse_options

        item = require_object(obj, TObject, "WriteObject")
        flags = {"singlekey": 1, "overwrite": self.kOverwrite, "writedelete": self.kWriteDelete}
        words = parse_options(option, "WriteObject", *flags)
        return self._write(item, name or item.GetName(), sum(flags[word] for word in words))

    WriteTObject = WriteObject

    def __getitem__(self, name: str) -> Any:
        if (item := self.Get(name)) is None:
            raise _UnknownObjectError(
                f'{self.GetName()} has no object "{name}", and a {self.ClassName()} no such method'
            )
        return item

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise self._lack_of(name)
        return self[name]

    def __contains__(self, name: str) -> bool:
        return self.FindObject(name) is not None

    def __reduce__(self) -> tuple[Any, ...]:
        raise Error(f"a {self.ClassName()} cannot be copied or pickled; pass its name on")

    @property
    def _top(self) -> TDirectory:
        return mother._top if (mother := self.GetMotherDir()) else self

    def _get(self, name: str) -> Any:
        return self.FindObject(name)

    def _has(self, name: str) -> bool:
        return self.FindObject(name) is not None

    def _child(self, name: str) -> TDirectory | None:
        return self._children.get(name)

    def _all_children(self) -> list[TDirectory]:
        return list(self._children.values())

    def _make_child(self, name: str, title: str) -> TDirectory:
        child = self._children[name] = TDirectory(name, title)
        child._mother = weakref.ref(self)
        return child

    def _listing(self) -> list[str]:
        return [
            f" OBJ: {item.ClassName()}\t{item.GetName()}\t{item.GetTitle()}" for item in self._held
        ]

    def _write(self, item: TObject, name: str, option: int) -> int:
        raise Error('no file is open; open one with ROOT.TFile(path, "RECREATE")')


class _UnknownObjectError(MissingNameError, KeyError):
    """A name that a directory lacks. It is raised for `file["name"]` and for `file.name`."""

    __str__ = Error.__str__


class CurrentDirectory:
    """ROOT's `gDirectory`: a proxy for whichever directory is current in this thread."""

    def __getattr__(self, name: str) -> Any:
        return getattr(current(), name)

    def __getitem__(self, name: str) -> Any:
        return current()[name]

    def __eq__(self, other: object) -> bool:
        return other is current() or isinstance(other, CurrentDirectory)

    def __hash__(self) -> int:
        return id(current())

    def __repr__(self) -> str:
        return repr(current())

    def load(self) -> TDirectory:
        """Returns the current directory itself, which a later `cd` does not change."""
        return current()


# The directory that is current when no file is. `skirret.ROOT` puts its `gROOT` here.
memory = TDirectory("PyROOT")
# The files that are open, by their `id`, in the order of opening.
open_files: weakref.WeakValueDictionary[int, TDirectory] = weakref.WeakValueDictionary()
# Each thread has a current directory of its own.
_thread = threading.local()


def current() -> TDirectory:
    """Returns this thread's current directory."""
    entered = getattr(_thread, "entered", None)
    directory: TDirectory | None = entered() if entered else None
    return memory if directory is None else directory


def current_file() -> TDirectory | None:
    """Returns the file that the current directory is in, or None. This is ROOT's `gFile`."""
    top = current()._top
    return None if top is memory else top


def enter(directory: TDirectory | None) -> None:
    """Makes a directory this thread's current one. None, or a closed file, stands for `memory`."""
    is_usable = directory is not None and (
        directory._top is memory or id(directory._top) in open_files
    )
    _thread.entered = weakref.ref(directory) if is_usable else None
    if _pyroot.is_running():
        from skirret._pyroot import staging

        staging.follow(current())


def find_anywhere(name: str) -> Any:
    """Finds an object in the memory of any open directory, or else stored in the current one."""
    directories = (current(), memory, *reversed(list(open_files.values())))
    in_memory = next(
        (item for directory in directories if (item := directory._held.find(name)) is not None),
        None,
    )
    return current().Get(name) if in_memory is None else in_memory


def _top_named(name: str) -> TDirectory | None:
    return next((top for top in (memory, *open_files.values()) if top._name == name), None)
