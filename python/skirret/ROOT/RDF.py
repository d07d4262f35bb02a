"""`ROOT.RDF`."""

from skirret._model import TH1DModel
from skirret._write.snapshot import ESnapshotOutputFormat, RSnapshotOptions
from skirret.ROOT import _missing

__all__ = ["ESnapshotOutputFormat", "RSnapshotOptions", "TH1DModel"]

__getattr__ = _missing.explain_in("ROOT.RDF", __all__)
