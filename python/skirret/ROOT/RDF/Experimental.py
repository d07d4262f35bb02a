"""`ROOT.RDF.Experimental`."""

from typing import Any as _Any

from skirret._frame import RDataFrame as _RDataFrame
from skirret._frame.spec import FromSpec, RDatasetSpec, RMetaData, RSample
from skirret._frame.variations import Variations as RResultMap
from skirret._frame.variations import VariationsFor
from skirret.ROOT import _missing
from skirret.ROOT.RDF import Distributed

__all__ = [
    "AddProgressBar",
    "Distributed",
    "FromRNTuple",
    "FromSpec",
    "RDatasetSpec",
    "RMetaData",
    "RResultMap",
    "RSample",
    "VariationsFor",
]


def FromRNTuple(ntupleName: _Any, fileNames: _Any = None) -> _RDataFrame:
    """Takes a name and files, or what a file's `Get` has given. `RDataFrame` does so too."""
    return _RDataFrame(ntupleName, fileNames)


def AddProgressBar(frame: _RDataFrame) -> None:
    """Show a long run's progress also where standard error is no terminal."""
    frame._loop.shows_progress = True


__getattr__ = _missing.explain_in("ROOT.RDF.Experimental", __all__)
