"""Where histograms are written: as in ROOT, to the directory that was opened or entered last."""

from __future__ import annotations

import weakref
from typing import Any, Protocol

from skirret._errors import ArgumentTypeError, Error


class Directory(Protocol):
    # What its `Write()` writes, by `id`. None if it cannot be written to.
    _owned: dict[int, Any] | None

    def WriteObject(self, value: Any, name: str) -> int: ...


_current: weakref.ref[Directory] | None = None
_owners: weakref.WeakSet[Directory] = weakref.WeakSet()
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
    if adopts:
        move(histogram, current())


def move(histogram: object, directory: Directory | None) -> None:
    if directory is not None and not hasattr(directory, "_owned"):
        raise ArgumentTypeError(f"a histogram's directory is a TFile or None, not {directory!r}")
    for owner in _owners:
        (owner._owned or {}).pop(id(histogram), None)
    if directory is not None and directory._owned is not None:
        directory._owned[id(histogram)] = histogram
        _owners.add(directory)
