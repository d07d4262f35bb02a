"""`ROOT.RDF.Experimental`: data set specifications, variations and the progress bar."""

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
    """Returns a frame over an RNTuple, from its name and files, or from a file's `Get`.

    `RDataFrame` takes the same arguments, and detects the format itself.

    >>> frame = ROOT.RDF.FromRNTuple("Events", "examples/data/dimuon.root")
    >>> frame.HasColumn("Muon_pt")
    True
    """
    return _RDataFrame(ntupleName, fileNames)


def AddProgressBar(frame: _RDataFrame) -> None:
    """Shows the progress of long runs even where standard error is not a terminal.

    >>> df = ROOT.RDataFrame("Events", "examples/data/dimuon.root")
    >>> ROOT.RDF.Experimental.AddProgressBar(df)
    """
    frame._loop.shows_progress = True


__getattr__ = _missing.explain_in("ROOT.RDF.Experimental", __all__)
