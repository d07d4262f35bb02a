"""Exports our objects to real ROOT's functions, and takes back what those change.

Before a call, cppyy asks an argument for its *counterpart*, a copy in real ROOT, but it reports
nothing afterwards. So the object is watched, and its next use first looks for changes to the copy.
"""

from __future__ import annotations

import pickle
import weakref
from dataclasses import dataclass
from functools import cache
from typing import Any

from skirret._classes.base import TObject
from skirret._classes.directory import TDirectory
from skirret._classes.foreign import Foreign
from skirret._common.errors import Error, warn
from skirret._fit.function import TF1
from skirret._frame.chain import Chain
from skirret._frame.result import Result
from skirret._pyroot import copies, staging
from skirret._pyroot.loading import real_root


@dataclass
class _Export:
    """An object of ours, and its counterpart in real ROOT."""

    item: weakref.ref[TObject]
    counterpart: Any
    # What the two held when they were last in sync.
    our_state: bytes
    counterpart_state: bytes


# The latest export of each object, by the object's `id`.
_exports: dict[int, _Export] = {}
# All exports by the counterpart's address, even those from before the object's last change.
_by_address: dict[int, _Export] = {}


def export_object(item: TObject) -> Any:
    """Returns an object's counterpart. cppyy never frees it, so C++ may keep a pointer to it."""
    try:
        if isinstance(item, TDirectory):
            return staging.counterpart_of(item)
        return copies.to_root(item) if isinstance(item, Chain) else _exported(item)
    except Error as error:
        # cppyy drops the error, and says only that no overload matches.
        warn(f"ROOT cannot take this {item.ClassName()}: {error}")
        raise


def counterpart_if_ours(value: Any) -> Any:
    """Converts one of our objects for PyROOT's Python code, which unlike cppyy does not ask."""
    return value.__cast_cpp__() if isinstance(value, TObject | Result) else value


def original_of(counterpart: Any) -> TObject | None:
    """Returns our object for a counterpart, with its changes. None for any other real object."""
    export = _by_address.get(real_root().addressof(counterpart))
    if export is None or not copies.is_alive(export.counterpart) or (item := export.item()) is None:
        return None
    # Using the object ends any watch on it, and takes the changes so far.
    state = pickle.dumps(item._stored())
    if copies.state_of(counterpart) != export.counterpart_state:
        if state != export.our_state:
            raise Error(f"{item} has been changed both here and through a pointer of ROOT's")
        _take_changes(item)
    return item


def extend_set_ownership() -> None:
    """Makes PyROOT's `SetOwnership` take our objects, as `RooPlot.addObject` needs."""
    names = vars(real_root())
    plain = names["SetOwnership"]

    def SetOwnership(value: Any, is_owned: bool) -> None:
        plain(counterpart_if_ours(value), is_owned)

    names["SetOwnership"] = SetOwnership


def _exported(item: TObject) -> Any:
    if isinstance(item, TF1) and not item._body.is_portable:
        raise Error("it is made of code, of which ROOT would get only samples; give it a formula")
    state = pickle.dumps(item._stored())
    export = _exports.get(id(item))
    if export is None:
        weakref.finalize(item, _exports.pop, id(item), None).atexit = False
    if export is None or export.our_state != state or not copies.is_alive(export.counterpart):
        counterpart = copies.to_root(item)
        # With this bit, PyROOT is notified if C++ deletes the counterpart.
        counterpart.SetBit(TObject.kMustCleanup)
        export = _exports[id(item)] = _Export(
            weakref.ref(item), counterpart, state, copies.state_of(counterpart)
        )
        _by_address[address := real_root().addressof(counterpart)] = export
        weakref.finalize(item, _by_address.pop, address, None).atexit = False
    _set_class(item, _watched_class(type(item)))
    return export.counterpart


@cache
def _watched_class(kind: type[TObject]) -> type[TObject]:
    """Returns the subclass that a watched object has until its next use.

    Only that has a `__getattribute__`, so ordinary objects pay nothing for the watch.
    """

    def __getattribute__(item: TObject, name: str) -> Any:
        if name == "__cast_cpp__":
            return lambda: _exports[id(item)].counterpart
        _set_class(item, kind)
        _take_changes(item)
        return getattr(item, name)

    fields = {"__getattribute__": __getattribute__, "__module__": kind.__module__}
    return type(kind)(kind.__name__, (kind,), fields, name="")  # type: ignore[misc, no-any-return]


def _take_changes(item: TObject) -> None:
    export = _exports[id(item)]
    if (
        copies.is_alive(export.counterpart)
        and (state := copies.state_of(export.counterpart)) != export.counterpart_state
    ):
        members = copies.members_of(export.counterpart)
        if "opaque" in members and not isinstance(item, Foreign):
            raise Error(f"ROOT has changed {item} into a form that Skirret cannot read")
        item._restore(members)
        export.our_state = pickle.dumps(item._stored())
        export.counterpart_state = state


def _set_class(item: TObject, kind: type[TObject]) -> None:
    """Sets an object's class, bypassing the `__class__` property of `Foreign`."""
    vars(object)["__class__"].__set__(item, kind)
