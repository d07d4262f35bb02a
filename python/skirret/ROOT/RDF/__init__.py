"""`ROOT.RDF`."""

from typing import Any as _Any

from skirret._frame import RDataFrame as RNode
from skirret._frame.models import TH1DModel, TH2DModel, TH3DModel, TProfile1DModel, TProfile2DModel
from skirret._frame.variations import RunGraphs
from skirret._write.snapshot import ESnapshotOutputFormat, RSnapshotOptions
from skirret.ROOT import _missing
from skirret.ROOT.RDF import Distributed, Experimental

__all__ = [
    "AsRNode",
    "Distributed",
    "ESnapshotOutputFormat",
    "Experimental",
    "FromArrow",
    "FromNumpy",
    "FromPandas",
    "RNode",
    "RSnapshotOptions",
    "RunGraphs",
    "TH1DModel",
    "TH2DModel",
    "TH3DModel",
    "TProfile1DModel",
    "TProfile2DModel",
]


def FromNumpy(columns: _Any) -> RNode:
    """A frame of a copy of some arrays. They may be of any library that `skirret.write` takes."""
    return RNode(columns)


FromArrow = FromPandas = FromNumpy


def AsRNode(frame: RNode) -> RNode:
    """Every node of a frame has the same type already."""
    return frame


__getattr__ = _missing.explain_in("ROOT.RDF", __all__)
