"""Where histograms are written: as in ROOT, to the directory that was opened or entered last."""

from __future__ import annotations

import weakref
from typing import Any, Protocol

from skirret._errors import ArgumentTypeError, Error


class Directory(Protocol):
    # What its `Write()` writes, by `id`. None if it cannot be written to.
    _owned: dict[int, Any] | None

    def Get(self, name: str) -> Any: ...

    def WriteObject(self, value: Any, name: str) -> int: ...


_current: weakref.ref[Directory] | None = None
_owners: weakref.WeakSet[Directory] = weakref.WeakSet()
# All that were constructed, cloned or read, by `id`.
_alive: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
adopts = True


def enter(directory: Directory | None) -> None:
    global _current
    _current = None if directory is None else weakref.ref(directory)


def current() -> Directory | None:
    return _current() if _current else None


def current_one() -> Directory:
    if (directory := current()) is None:
        raise Error('no file is open; open one with ROOT.TFile(path, "RECREATE")')
    return directory


def adopt(histogram: object) -> None:
    """For one that was just constructed or cloned."""
    move(histogram, current() if adopts else None)


def named(name: str) -> Any:
    """The latest of that name, or else the one in the current directory, as C++ finds them."""
    own = [each for each in _alive.values() if each.GetName() == name]
    return own[-1] if own else (directory := current()) and directory.Get(name)


def move(histogram: object, directory: Directory | None) -> None:
    if directory is not None and not hasattr(directory, "_owned"):
        raise ArgumentTypeError(f"a histogram's directory is a TFile or None, not {directory!r}")
    _alive[id(histogram)] = histogram
    for owner in _owners:
        (owner._owned or {}).pop(id(histogram), None)
    if directory is not None and directory._owned is not None:
        directory._owned[id(histogram)] = histogram
        _owners.add(directory)
