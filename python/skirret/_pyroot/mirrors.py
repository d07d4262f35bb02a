"""Our objects in place of real ROOT's, for our methods and pads.

A *mirror* is a copy that is brought up to date before a pad is laid out, or a list that holds it is
used. So a script may change an object after it has drawn or stacked it, as in ROOT.
"""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from typing import Any, NamedTuple

from skirret import ROOT
from skirret._classes.base import TObject, restored
from skirret._pyroot import copies, loans
from skirret._pyroot.loading import real_root

# Each comes before its bases. `RooCurve` and `RooHist` are graphs.
_GRAPHS = ("TGraphAsymmErrors", "TGraphErrors", "TGraph")
# A file's bytes do not give us these, so they are copied by their getters.
_SHAPES = ("TLegend", "TPaveText", "TBox", "TArrow", "TLine", "TLatex", "TText", "TMarker")
_ATTRIBUTES = (
    "X Y X1 Y1 X2 Y2 Title Option BorderSize Margin NColumns Angle ArrowSize LineColor LineStyle"
    " LineWidth FillColor FillStyle MarkerColor MarkerStyle MarkerSize TextAlign TextAngle"
    " TextColor TextFont TextSize"
)
_IS_NDC = 1 << 14


class _Reflection(NamedTuple):
    mirror: weakref.ref[TObject]
    original: Any
    # What the original held when the mirror was made of it.
    state: bytes


# By the address of the original.
_reflections: dict[int, _Reflection] = {}


def mirror_of(original: Any) -> Any:
    copies.require_copyable(original)
    if (lent := loans.lent_as(original)) is not None:
        return lent
    address = real_root().addressof(original)
    known = _reflections.get(address)
    mirror = known.mirror() if known and copies.is_alive(known.original) else None
    # With this bit, PyROOT hears of it if C++ deletes the original.
    original.SetBit(TObject.kMustCleanup)
    state = copies.state_of(original)
    if known is None or mirror is None or known.state != state:
        mirror = _copied(original, mirror)
        reference = weakref.ref(mirror, lambda _: _reflections.pop(address, None))
        _reflections[address] = _Reflection(reference, original, state)
    return mirror


def refresh(items: Iterable[object] | None) -> None:
    wanted = None if items is None else set(map(id, items))
    for reflection in list(_reflections.values()):
        is_wanted = wanted is None or id(reflection.mirror()) in wanted
        if is_wanted and copies.is_alive(reflection.original):
            mirror_of(reflection.original)


def _copied(original: Any, mirror: Any) -> Any:
    """Copies it into the `mirror`, or into a new one if that is None."""
    if shape := next(filter(original.InheritsFrom, _SHAPES), None):
        return _copied_shape(original, getattr(ROOT, shape)() if mirror is None else mirror)
    graph = next(filter(original.InheritsFrom, _GRAPHS), None)
    members = copies.members_of(getattr(real_root(), graph)(original) if graph else original)
    if mirror is None:
        return restored(members)
    mirror._restore(members)
    return mirror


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
            own = shape.AddEntry(entry.GetObject() or None, entry.GetLabel(), entry.GetOption())
            _copy_attributes(entry, own)
    else:
        for line in original.GetListOfLines():
            _copy_attributes(line, shape.AddText(""))
    return shape


def _copy_attributes(original: Any, copy: Any) -> None:
    for name in _ATTRIBUTES.split():
        if f"Set{name}" in dir(copy) and hasattr(original, f"Get{name}"):
            getattr(copy, f"Set{name}")(getattr(original, f"Get{name}")())
