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
    """An object that can be in a directory."""

    _owner: weakref.ref[TDirectory] | None = None

    def GetDirectory(self) -> TDirectory | None:
        return self._owner() if self._owner else None

    def SetDirectory(self, directory: Any) -> None:
        """Moves it to a directory, or with None or 0 out of any."""
        directory = current() if isinstance(directory, CurrentDirectory) else directory or None
        if not isinstance(directory, TDirectory | None):
            raise ArgumentTypeError(f"a directory is a TFile or None, not {directory!r}")
        if directory is None or directory is not self.GetDirectory():
            self._leave_directory()
        if directory is not None:
            self._join(directory, is_kept=True)

    def SetName(self, name: str) -> None:
        earlier = self._name
        super().SetName(name)
        if (directory := self.GetDirectory()) is not None:
            directory._held.rename(self, earlier)

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle is in no directory."""
        return {name: value for name, value in vars(self).items() if name != "_owner"}

    def _join(self, directory: TDirectory, is_kept: bool = False) -> None:
        """Unless it `is_kept` or that is a file's, it is there only while the script holds it."""
        self._owner = weakref.ref(directory)
        directory._held.add(self, is_kept or directory is not memory)

    def _join_current(self, replaces: bool = False, is_kept: bool = False) -> None:
        """For one that was just made. If it `replaces`, any others of its name leave."""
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


class _Held:
    """The objects that a directory has in memory, in the order of joining and by name."""

    def __init__(self) -> None:
        # All of these go by an object's `id`.
        self._references: dict[int, weakref.ref[Any]] = {}
        self._kept: dict[int, TObject] = {}
        self._names: dict[int, str] = {}
        self._ids_by_name: dict[str, list[int]] = {}

    def __iter__(self) -> Iterator[Any]:
        alive = (reference() for reference in list(self._references.values()))
        return (each for each in alive if each is not None)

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


class _HeldList(TList, name=""):
    """What `GetList` gives. A change to it is one to the directory."""

    _directory: TDirectory | None = None

    def _insert(self, idx: int, given: Any, option: str = "") -> None:
        super()._insert(idx, given, option)
        if self._directory is not None:
            self._directory.Append(given)

    def _take(self, idx: int) -> Any:
        if self._directory is not None:
            self._directory.Remove(self._items[idx])
        return super()._take(idx)


class TDirectory(TNamed):
    """A directory in memory, and the base of those in files."""

    class TContext(Public):
        """In a `with` block, it restores the current directory at the end."""

        def __init__(self, *directories: Any) -> None:
            """Takes nothing, the directory to enter, or the one to go back to and that one."""
            self._previous = weakref.ref(directories[0] if len(directories) > 1 else current())
            if directories:
                (directories[-1] or memory).cd()

        def __enter__(self) -> None:
            pass

        def __exit__(self, *exception: object) -> None:
            enter(self._previous())

    def __init__(self, name: str = "", title: str = "") -> None:
        super().__init__(name, title)
        self._held = _Held()
        self._children: dict[str, TDirectory] = {}
        self._mother: weakref.ref[TDirectory] | None = None

    def IsFolder(self) -> bool:
        return True

    def IsWritable(self) -> bool:
        return False

    def GetFile(self) -> Any:
        return None

    def GetMotherDir(self) -> TDirectory | None:
        return self._mother() if self._mother else None

    def GetPath(self) -> str:
        mother = self.GetMotherDir()
        return posixpath.join(mother.GetPath(), self._name) if mother else f"{self._name}:/"

    def pwd(self) -> None:
        print(self.GetPath())

    def GetDirectory(self, path: str) -> TDirectory | None:
        """The one at a path, which may start at the top with `/`, or go up with `..`."""
        directory: TDirectory | None = self
        top, colon, inner = require_text(path, "a path").rpartition(":/")
        if colon or path.startswith("/"):
            directory, path = _top_named(top) if colon else self._top, inner
        for name in path.split("/"):
            if directory is not None and name not in ("", "."):
                directory = directory.GetMotherDir() if name == ".." else directory._child(name)
        return directory

    def cd(self, path: str = "") -> bool:
        """Makes it, or the one at that path, the directory that new objects go to."""
        if (directory := self.GetDirectory(path)) is None:
            raise Error(f'{self.GetName()} has no directory "{path}"')
        enter(directory)
        return True

    def mkdir(self, name: str, title: str = "", returnExistingDirectory: bool = False) -> Any:
        """Makes a directory, and those on the way to it. None if the name is taken, as in ROOT."""
        folder, own_name = posixpath.split(require_text(name, "a name").rstrip("/"))
        if not own_name:
            raise Error("a directory needs a name")
        mother = self.GetDirectory(folder) or self.mkdir(folder, posixpath.basename(folder))
        if mother is None:
            return None
        if mother._has(own_name):
            return mother._child(own_name) if returnExistingDirectory else None
        return mother._make_child(own_name, require_text(title, "a title") or name)

    def Get(self, namecycle: str) -> Any:
        """The object at a path, or None."""
        folder, name = posixpath.split(require_text(namecycle, "a name"))
        directory = self.GetDirectory(folder) if folder else self
        return None if directory is None else directory._get(name) if name else directory

    def FindObject(self, name: str) -> Any:
        """The object of that name that it has in memory, or None."""
        found = self._held.find(require_text(name, "a name"))
        return self._children.get(name) if found is None else found

    def FindObjectAny(self, name: str) -> Any:
        """Like `Get`, but it also looks in the directories inside."""
        found = self._get(name)
        for child in self._all_children() if found is None else ():
            if (found := child.FindObjectAny(name)) is not None:
                break
        return found

    def GetList(self) -> TList:
        """The objects that it has in memory."""
        listed = _HeldList._of([*self._held, *self._children.values()])
        listed._directory = self
        return listed

    def GetListOfKeys(self) -> TList | None:
        return None

    def Append(self, obj: Any, replace: bool = False) -> None:
        item = require_own(obj, TObject, "Append")
        while replace and (earlier := self._held.find(item.GetName())) is not None:
            self.Remove(earlier)
        if isinstance(item, Owned):
            item.SetDirectory(self)
        else:
            self._held.add(item, is_kept=True)

    Add = Append

    def Remove(self, obj: Any) -> Any:
        if isinstance(obj, Owned) and obj.GetDirectory() is self:
            obj._leave_directory()
        self._held.remove(obj)
        return obj

    def Delete(self, namecycle: str = "") -> None:
        """Lets go of the objects whose names match a pattern."""
        from fnmatch import fnmatchcase

        pattern = namecycle.partition(";")[0] or "*"
        for each in self._held:
            if pattern == "T*" or fnmatchcase(each.GetName(), pattern):
                self.Remove(each)

    def Clear(self, option: str = "") -> None:
        # This is quicker than taking each out of the index.
        held, self._held = self._held, _Held()
        for each in held:
            if isinstance(each, Owned) and each.GetDirectory() is self:
                each._leave_directory()

    def ls(self, option: str = "") -> None:
        if option:
            raise Error(f'ls has no option "{option}"')
        print(*self._listing(), sep="\n")

    def WriteObject(self, obj: Any, name: str = "", option: str = "", bufsize: int = 0) -> int:
        """With the option `"Overwrite"` or `"WriteDelete"`, it replaces the latest cycle."""
        from skirret._classes.options import words_in

        item = require_object(obj, TObject, "WriteObject")
        flags = {"singlekey": 1, "overwrite": self.kOverwrite, "writedelete": self.kWriteDelete}
        words = words_in(option, "WriteObject", *flags)
        return self._write(item, name or item.GetName(), sum(flags[word] for word in words))

    WriteTObject = WriteObject

    def __getitem__(self, name: str) -> Any:
        if (found := self.Get(name)) is None:
            raise _UnknownObjectError(
                f'{self.GetName()} has no object "{name}", and a {self.ClassName()} no such method'
            )
        return found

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
        return [f" OBJ: {it.ClassName()}\t{it.GetName()}\t{it.GetTitle()}" for it in self._held]

    def _write(self, item: TObject, name: str, option: int) -> int:
        raise Error('no file is open; open one with ROOT.TFile(path, "RECREATE")')


class _UnknownObjectError(MissingNameError, KeyError):
    __str__ = Error.__str__


class CurrentDirectory:
    """ROOT's `gDirectory`: it stands for whichever directory is the current one."""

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
        return current()


# The directory that is current when no file is. `skirret.ROOT` puts its `gROOT` here.
memory = TDirectory("PyROOT")
# The files that are open, by their `id`, in the order of opening.
open_files: weakref.WeakValueDictionary[int, TDirectory] = weakref.WeakValueDictionary()
# Each thread has a current directory of its own.
_thread = threading.local()


def current() -> TDirectory:
    entered = getattr(_thread, "entered", None)
    directory: TDirectory | None = entered() if entered else None
    return memory if directory is None else directory


def current_file() -> TDirectory | None:
    """ROOT's `gFile`."""
    top = current()._top
    return None if top is memory else top


def enter(directory: TDirectory | None) -> None:
    is_usable = directory is not None and (
        directory._top is memory or id(directory._top) in open_files
    )
    _thread.entered = weakref.ref(directory) if is_usable else None
    if _pyroot.is_running():
        from skirret._pyroot import annex

        annex.follow(current())


def find_anywhere(name: str) -> Any:
    """The object of that name in any directory's memory, or else stored in the current one."""
    homes = (current(), memory, *reversed(list(open_files.values())))
    found = next((each for home in homes if (each := home._held.find(name)) is not None), None)
    return current().Get(name) if found is None else found


def _top_named(name: str) -> TDirectory | None:
    return next((each for each in (memory, *open_files.values()) if each._name == name), None)
