"""Keeps our replicas of real ROOT's objects, for our methods and pads to use.

A *replica* is a copy that is updated before a pad is laid out, or a list that holds it is used. So
a script may change an object after it has drawn or stacked it, as in ROOT.
"""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from typing import Any, NamedTuple

from skirret import ROOT
from skirret._classes.base import TObject, restored
from skirret._pyroot import copies, exports
from skirret._pyroot.loading import real_root

# Derived classes come before their bases. `RooCurve` and `RooHist` are graphs.
_GRAPHS = ("TGraphAsymmErrors", "TGraphErrors", "TGraph")
# The core cannot read these classes from a file, so they are copied through their getters.
_SHAPES = ("TLegend", "TPaveText", "TBox", "TArrow", "TLine", "TLatex", "TText", "TMarker")
_ATTRIBUTES = (
    "X Y X1 Y1 X2 Y2 Title Option BorderSize Margin NColumns Angle ArrowSize LineColor LineStyle"
    " LineWidth FillColor FillStyle MarkerColor MarkerStyle MarkerSize TextAlign TextAngle"
    " TextColor TextFont TextSize"
)
_IS_NDC = 1 << 14


class _Replication(NamedTuple):
    """An object of real ROOT's, and our replica of it."""

    replica: weakref.ref[TObject]
    original: Any
    # What the original held when the replica was last updated.
    state: bytes


# Keyed by the address of the original.
_replications: dict[int, _Replication] = {}


def replica_of(original: Any) -> Any:
    """Returns an up-to-date replica.

    For the counterpart of one of our objects, that is the object.
    """
    copies.require_copyable(original)
    if (ours := exports.original_of(original)) is not None:
        return ours
    address = real_root().addressof(original)
    entry = _replications.get(address)
    replica = entry.replica() if entry and copies.is_alive(entry.original) else None
    # With this bit, PyROOT is notified if C++ deletes the original.
    original.SetBit(TObject.kMustCleanup)
    state = copies.state_of(original)
    if entry is None or replica is None or entry.state != state:
        replica = _copied(original, replica)
        reference = weakref.ref(replica, lambda _: _replications.pop(address, None))
        _replications[address] = _Replication(reference, original, state)
    return replica


def refresh(items: Iterable[object] | None) -> None:
    """Updates the replicas among `items`, or all if that is None."""
    ids = None if items is None else set(map(id, items))
    for entry in list(_replications.values()):
        is_listed = ids is None or id(entry.replica()) in ids
        if is_listed and copies.is_alive(entry.original):
            replica_of(entry.original)


def _copied(original: Any, replica: Any) -> Any:
    """Copies `original` into `replica`, or into a new object if that is None."""
    if shape := next(filter(original.InheritsFrom, _SHAPES), None):
        return _copied_shape(original, getattr(ROOT, shape)() if replica is None else replica)
    graph = next(filter(original.InheritsFrom, _GRAPHS), None)
    members = copies.members_of(getattr(real_root(), graph)(original) if graph else original)
    if replica is None:
        return restored(members)
    replica._restore(members)
    return replica


def _copied_shape(original: Any, shape: Any) -> Any:
    _copy_attributes(original, shape)
    if not original.InheritsFrom("TPave"):
        shape.SetNDC(original.TestBit(_IS_NDC))
        return shape
    shape.Clear()
    if original.GetX1NDC() < original.GetX2NDC():
        for corner in ("X1", "Y1", "X2", "Y2"):
            getattr(shape, f"Set{corner}NDC")(getattr(original, f"Get{corner}NDC")())
    if original.InheritsFrom("TLegend"):
        for entry in original.GetListOfPrimitives():
            new_entry = shape.AddEntry(
                entry.GetObject() or None, entry.GetLabel(), entry.GetOption()
            )
            _copy_attributes(entry, new_entry)
    else:
        for line in original.GetListOfLines():
            _copy_attributes(line, shape.AddText(""))
    return shape


def _copy_attributes(original: Any, copy: Any) -> None:
    for name in _ATTRIBUTES.split():
        if f"Set{name}" in dir(copy) and hasattr(original, f"Get{name}"):
            getattr(copy, f"Set{name}")(getattr(original, f"Get{name}")())
