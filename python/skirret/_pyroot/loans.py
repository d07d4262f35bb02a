"""Lends our objects to real ROOT's functions, and takes over what those change.

cppyy asks an argument for a *twin* before a call, and says nothing afterwards. So the object is
*on loan* until the script next uses it, which is when the twin is looked at.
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
from skirret._pyroot import annex, copies
from skirret._pyroot.loading import real_root


@dataclass
class _Loan:
    item: weakref.ref[TObject]
    twin: Any
    # What the object and its twin held when they last agreed.
    our_state: bytes
    twins_state: bytes


# By the `id` of each object that has been lent.
_loans: dict[int, _Loan] = {}
# The same by the address of each twin, also of those from before the object's last change.
_by_address: dict[int, _Loan] = {}


def lend(item: TObject) -> Any:
    """The twin. cppyy never frees one, so C++ may keep a pointer to it."""
    try:
        if isinstance(item, TDirectory):
            return annex.twin_of(item)
        return copies.to_root(item) if isinstance(item, Chain) else _twin_on_loan(item)
    except Error as error:
        # cppyy drops the error, and says only that no overload matches.
        warn(f"ROOT cannot take this {item.ClassName()}: {error}")
        raise


def twin_if_ours(value: Any) -> Any:
    """For PyROOT's own Python code, which does not ask for twins as cppyy does."""
    return value.__cast_cpp__() if isinstance(value, TObject | Result) else value


def lent_as(twin: Any) -> TObject | None:
    """The object that this is the twin of, with the twin's changes. None if it is no twin."""
    loan = _by_address.get(real_root().addressof(twin))
    if loan is None or not copies.is_alive(loan.twin) or (item := loan.item()) is None:
        return None
    # This ends a loan that is still open.
    state = pickle.dumps(item._stored())
    if copies.state_of(twin) != loan.twins_state:
        if state != loan.our_state:
            raise Error(f"{item} has been changed both here and through a pointer of ROOT's")
        _take_changes(item)
    return item


def extend_set_ownership() -> None:
    """PyROOT calls `SetOwnership` on what it hands to C++ for good, as in `RooPlot.addObject`."""
    names = vars(real_root())
    plain = names["SetOwnership"]

    def SetOwnership(value: Any, is_owned: bool) -> None:
        plain(twin_if_ours(value), is_owned)

    names["SetOwnership"] = SetOwnership


def _twin_on_loan(item: TObject) -> Any:
    if isinstance(item, TF1) and not item._body.is_portable:
        raise Error("it is made of code, of which ROOT would get only samples; give it a formula")
    state = pickle.dumps(item._stored())
    loan = _loans.get(id(item))
    if loan is None:
        weakref.finalize(item, _loans.pop, id(item), None).atexit = False
    if loan is None or loan.our_state != state or not copies.is_alive(loan.twin):
        twin = copies.to_root(item)
        # With this bit, PyROOT hears of it if C++ deletes the twin.
        twin.SetBit(TObject.kMustCleanup)
        loan = _loans[id(item)] = _Loan(weakref.ref(item), twin, state, copies.state_of(twin))
        _by_address[address := real_root().addressof(twin)] = loan
        weakref.finalize(item, _by_address.pop, address, None).atexit = False
    _set_class(item, _on_loan(type(item)))
    return loan.twin


@cache
def _on_loan(kind: type[TObject]) -> type[TObject]:
    """The class of an object on loan. Objects of `kind` itself so pay nothing for the watch."""

    def __getattribute__(item: TObject, name: str) -> Any:
        if name == "__cast_cpp__":
            return lambda: _loans[id(item)].twin
        _set_class(item, kind)
        _take_changes(item)
        return getattr(item, name)

    fields = {"__getattribute__": __getattribute__, "__module__": kind.__module__}
    return type(kind)(kind.__name__, (kind,), fields, name="")  # type: ignore[misc, no-any-return]


def _take_changes(item: TObject) -> None:
    loan = _loans[id(item)]
    if copies.is_alive(loan.twin) and (state := copies.state_of(loan.twin)) != loan.twins_state:
        members = copies.members_of(loan.twin)
        if "opaque" in members and not isinstance(item, Foreign):
            raise Error(f"ROOT has changed {item} into a form that Skirret cannot read")
        item._restore(members)
        loan.our_state, loan.twins_state = pickle.dumps(item._stored()), state


def _set_class(item: TObject, kind: type[TObject]) -> None:
    """Goes round the `__class__` that `Foreign` has of its own."""
    vars(object)["__class__"].__set__(item, kind)
