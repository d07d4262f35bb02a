"""What an RDataFrame script uses of ROOT. `from skirret import ROOT` replaces `import ROOT`."""

import sys as _sys

from skirret import _settings
from skirret._frame import RDataFrame
from skirret._settings import EnableImplicitMT
from skirret.ROOT import RDF, _missing, std

__all__ = [
    "RDF",
    "ROOT",
    "DisableImplicitMT",
    "EnableImplicitMT",
    "GetThreadPoolSize",
    "IsImplicitMTEnabled",
    "RDataFrame",
    "std",
]

# PyROOT's module holds C++'s `namespace ROOT` under the same name.
ROOT = _sys.modules[__name__]


def DisableImplicitMT() -> None:
    """Run on one thread."""
    EnableImplicitMT(1)


def IsImplicitMTEnabled() -> bool:
    return _settings.threads() > 1


def GetThreadPoolSize() -> int:
    return _settings.threads()


__getattr__ = _missing.explain_in("ROOT", __all__)
