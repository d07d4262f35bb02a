"""Which directory a histogram is in. As in ROOT, a new one joins the current directory."""

from __future__ import annotations

import weakref
from typing import Any, Protocol

from skirret._errors import ArgumentTypeError, Error


class Directory(Protocol):
    # The histograms that `Get` finds first and `Write()` writes, by `id`, in the order of joining.
    _owned: dict[int, Any]

    def Get(self, name: str) -> Any: ...

    def _write(self, value: Any, name: str, option: int) -> int: ...


_current: weakref.ref[Directory] | None = None
# The directory of each histogram that is in one, by `id`. A directory keeps its histograms alive.
_owners: weakref.WeakValueDictionary[int, Directory] = weakref.WeakValueDictionary()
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


def adopt(histogram: Any, replaces: bool = False) -> None:
    """For one that was just made. If it `replaces`, any others of its name leave the directory."""
    directory = current() if adopts else None
    if directory is not None and replaces and histogram.GetName():
        for earlier in owned_by_name(directory, histogram.GetName()):
            move(earlier, None)
    move(histogram, directory)


def owned_by_name(directory: Directory, name: str) -> list[Any]:
    return [each for each in directory._owned.values() if each._name == name]


def named(name: str) -> Any:
    """The latest of that name, or else the one in the current directory, as C++ finds them."""
    own = [each for each in _alive.values() if each.GetName() == name]
    return own[-1] if own else (directory := current()) and directory.Get(name)


def move(histogram: object, directory: Directory | None) -> None:
    if directory is not None and not hasattr(directory, "_owned"):
        raise ArgumentTypeError(f"a histogram's directory is a TFile or None, not {directory!r}")
    _alive[id(histogram)] = histogram
    if (owner := _owners.get(id(histogram))) is directory:
        return
    if owner is not None:
        del owner._owned[id(histogram)], _owners[id(histogram)]
    if directory is not None:
        directory._owned[id(histogram)] = histogram
        _owners[id(histogram)] = directory
