"""Copies objects to real ROOT and back. One side writes a file, and the other reads it."""

from __future__ import annotations

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from skirret import _core, _pyroot
from skirret._classes.base import Members, TObject, require_object, restored
from skirret._classes.directory import TDirectory
from skirret._common import locations
from skirret._common.errors import ArgumentTypeError, Error
from skirret._frame.chain import Chain
from skirret._pyroot.loading import real_root
from skirret._tree.cut import TCut

# An object with a custom streamer may not be movable to a key with a longer name.
_SHORT_KEY = "o"
_LONG_KEY = "o" * 200


def to_root(value: Any) -> Any:
    """Copies one of our objects into real ROOT, with Python owning the copy."""
    item = require_object(value, TObject, "to_root")
    real = real_root("to_root")
    if isinstance(item, TDirectory):
        raise ArgumentTypeError(f"a {item.ClassName()} cannot be copied; pass it to ROOT as it is")
    if isinstance(item, Chain):
        return _chain_over(item)
    if isinstance(item, TCut):
        return real.TCut(item.GetName(), item.GetTitle())
    with _scratch_path() as path:
        output = _core.Output(path, "refuse", "none")
        item._store(output, _SHORT_KEY)
        output.commit()
        with real.TDirectory.TContext(), real.TFile(str(path)) as file:
            if (copy := file.Get(_SHORT_KEY)) == real.nullptr:
                raise Error(f'ROOT cannot read the {item.ClassName()} "{item.GetName()}"')
            release(copy)
            real.SetOwnership(copy, True)
    return copy


def from_root(value: Any) -> Any:
    """Copies an object of real ROOT's into one of our classes."""
    return restored(members_of(value))


def require_copyable(value: Any) -> None:
    """Raises an error unless the value is a real `TObject`, and no tree, directory or null."""
    if not _pyroot.is_real(value):
        raise ArgumentTypeError(f"a {type(value).__name__} is no object of ROOT's own")
    real = real_root()
    if not isinstance(value, real.TObject) or isinstance(value, (real.TTree, real.TDirectory)):
        raise ArgumentTypeError(f"Skirret cannot take a {type(value).__name__} of ROOT's own")
    if value == real.nullptr:
        raise Error(f"this {type(value).__name__} of ROOT's own is a null pointer")


def members_of(value: Any) -> Members:
    """Returns the members of an object of real ROOT's, as the core reads them."""
    require_copyable(value)
    real = real_root()
    with _scratch_path() as path:
        with real.TDirectory.TContext(), real.TFile(str(path), "RECREATE", "", 0) as file:
            file.WriteTObject(value, _LONG_KEY)
            # A `TRef` can be resolved only with another key of the file, its `TProcessID`.
            if file.GetNProcessIDs():
                raise Error(f"a {value.ClassName()} cannot be copied from ROOT; it can be written")
        return _core.File(path).object(_LONG_KEY)


def read(location: locations.Location, namecycle: str, needs_file: bool) -> Any:
    """Reads an object with real ROOT. One with a tree inside `needs_file` to stay open."""
    real = real_root()
    with real.TDirectory.TContext():
        file = real.TFile.Open(str(location))
    if (value := file.Get(namecycle)) == real.nullptr:
        raise Error(f'{_core.public_name(location)}: ROOT cannot read "{namecycle}"')
    if needs_file:
        real.SetOwnership(file, False)
    else:
        release(value)
        file.Close()
    return value


def release(value: Any) -> None:
    """Detaches an object of real ROOT's from its file, which would delete it on closing."""
    if hasattr(value, "SetDirectory"):
        value.SetDirectory(real_root().nullptr)


def is_alive(value: Any) -> bool:
    """Whether an object of real ROOT's still exists. It must have the bit `kMustCleanup`."""
    real = real_root()
    return isinstance(value, real.TObject) and value != real.nullptr


def state_of(value: Any) -> bytes:
    """Serialises an object of real ROOT's, to tell later whether it has changed."""
    return pickle.dumps(value.__reduce__()[1])


def _chain_over(tree: Any) -> Any:
    """Returns a real `TChain` over a tree's files, which copies no entries."""
    real = real_root()
    chain = real.TChain(tree.GetName(), tree.GetTitle())
    for member in tree._saved_files():
        chain.AddFile(str(member.location), real.TTree.kMaxEntries, member.table)
    for name, formula in tree._aliases.items():
        chain.SetAlias(name, formula)
    if tree._weight is not None:
        chain.SetWeight(tree._weight, "global")
    if tree._keys:
        chain.BuildIndex(*tree._keys)
    # A chain does not keep its friends alive.
    chain._friends = [(alias, _chain_over(friend)) for alias, friend in tree._friends]
    for alias, friend in chain._friends:
        chain.AddFriend(friend, alias)
    return chain


@contextmanager
def _scratch_path() -> Iterator[Path]:
    with TemporaryDirectory(prefix="skirret-") as folder:
        yield Path(folder, "object.root")
