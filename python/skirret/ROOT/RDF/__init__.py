"""`ROOT.RDF`: other sources of frames, histogram models, and the options of `Snapshot`."""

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
    """Returns a frame over a copy of some arrays, of any library that `skirret.write` takes.

    >>> df = ROOT.RDF.FromNumpy({"pt": np.array([10.0, 25.0, 40.0])})
    >>> df.Filter("pt > 20").Sum("pt").GetValue()
    65.0
    """
    return RNode(columns)


FromArrow = FromPandas = MakeNumpyDataFrame = FromNumpy
FromRNTuple = Experimental.FromRNTuple


def MakeTrivialDataFrame(size: int = 2**63 - 1, skipEvenEntries: bool = False) -> RNode:
    """Returns a frame whose one column, `col0`, counts `size` entries from 0.

    >>> ROOT.RDF.MakeTrivialDataFrame(6, skipEvenEntries=True).AsNumpy()["col0"].tolist()
    [1, 3, 5]
    """
    frame = RNode(size).Define("col0", "rdfentry_")
    frame._loop.type_names = {"unsigned long": "ULong64_t"}
    return frame._then("filter", expression="col0 % 2 == 1") if skipEvenEntries else frame


def AsRNode(frame: RNode) -> RNode:
    """Returns the frame itself: unlike in ROOT, all nodes have the same type.

    >>> df = ROOT.RDataFrame(10).Filter("rdfentry_ > 4")
    >>> ROOT.RDF.AsRNode(df) is df
    True
    """
    return frame


__getattr__ = _missing.explain_in("ROOT.RDF", __all__)
