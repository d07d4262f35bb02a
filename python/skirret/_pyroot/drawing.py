"""Draws real ROOT's objects in our pads, since a script's `TCanvas` is ours."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from skirret._common.errors import Error
from skirret._pyroot import replicas
from skirret._pyroot.loading import real_root

_METHODS = ("Draw", "DrawCopy", "DrawClone", "DrawNormalized")


def redirect() -> None:
    """Replaces the drawing methods of each of ROOT's classes when PyROOT first loads it."""
    real = real_root()
    # These draw on a canvas of ROOT's, or only fill a histogram.
    left_alone = (real.TVirtualPad, real.TTree)

    def redirect_class(klass: Any) -> None:
        if issubclass(klass, real.TObject) and not issubclass(klass, left_alone):
            for name in vars(klass).keys() & _METHODS:
                setattr(klass, name, _method_named(name))

    for namespace in ("::", "RooStats"):
        real.pythonization("", ns=namespace, is_prefix=True)(redirect_class)


def _method_named(name: str) -> Callable[..., Any]:
    def draw(value: Any, *arguments: Any) -> Any:
        if value.InheritsFrom("RooPlot"):
            return _draw_plot(value, *arguments)
        return getattr(_drawable(value), name)(*arguments)

    return draw


def _draw_plot(plot: Any, option: str = "") -> None:
    """Draws a `RooPlot`: an empty histogram for the axes, and items with their options."""
    axes = _drawable(plot.GetXaxis().GetParent())
    if "same" not in option.lower():
        axes.Draw("FUNC")
    for item in map(plot.getObject, range(int(plot.numItems()))):
        if not plot.getInvisible(item.GetName()):
            own_option = str(plot.getDrawOptions(item.GetName()))
            _drawable(item).Draw(f"{own_option or 'LP'} SAME")
    axes.Draw("AXIS SAME")


def _drawable(value: Any) -> Any:
    try:
        return replicas.replica_of(value)
    except Error as error:
        raise Error(f"Skirret cannot draw this {value.ClassName()}: {error}") from None
