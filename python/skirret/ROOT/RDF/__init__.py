"""`ROOT.RDF`."""

from typing import Any as _Any

from skirret._frame import RDataFrame as RNode
from skirret._frame.csv import FromCSV
from skirret._frame.dot import SaveGraph
from skirret._frame.models import (
    TH1DModel,
    TH2DModel,
    TH3DModel,
    THnDModel,
    THnSparseDModel,
    TProfile1DModel,
    TProfile2DModel,
)
from skirret._frame.result import Result as RResultPtr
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
    "FromCSV",
    "FromNumpy",
    "FromPandas",
    "FromRNTuple",
    "MakeNumpyDataFrame",
    "MakeTrivialDataFrame",
    "RNode",
    "RResultPtr",
    "RSnapshotOptions",
    "RunGraphs",
    "SaveGraph",
    "TH1DModel",
    "TH2DModel",
    "TH3DModel",
    "THnDModel",
    "THnSparseDModel",
    "TProfile1DModel",
    "TProfile2DModel",
]


def FromNumpy(columns: _Any) -> RNode:
    """A frame of a copy of some arrays. They may be of any library that `skirret.write` takes."""
    return RNode(columns)


FromArrow = FromPandas = MakeNumpyDataFrame = FromNumpy
FromRNTuple = Experimental.FromRNTuple


def MakeTrivialDataFrame(size: int = 2**63 - 1, skipEvenEntries: bool = False) -> RNode:
    """A frame whose one column, `col0`, counts the entries."""
    frame = RNode(size).Define("col0", "rdfentry_")
    frame._loop.type_names = {"unsigned long": "ULong64_t"}
    return frame._then("filter", expression="col0 % 2 == 1") if skipEvenEntries else frame


def AsRNode(frame: RNode) -> RNode:
    """Every node of a frame has the same type already."""
    return frame


__getattr__ = _missing.explain_in("ROOT.RDF", __all__)
