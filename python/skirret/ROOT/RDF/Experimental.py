"""`ROOT.RDF.Experimental`."""

from skirret._frame.spec import FromSpec, RDatasetSpec, RMetaData, RSample
from skirret._frame.variations import VariationsFor
from skirret.ROOT import _missing

__all__ = ["AddProgressBar", "FromSpec", "RDatasetSpec", "RMetaData", "RSample", "VariationsFor"]


def AddProgressBar(frame: object) -> None:
    """A long run shows one anyway, on a terminal."""


__getattr__ = _missing.explain_in("ROOT.RDF.Experimental", __all__)
