"""What an RDataFrame script uses of ROOT. `from skirret import ROOT` replaces `import ROOT`."""

import math as _math
import sys as _sys

from skirret import _settings
from skirret._frame import RDataFrame
from skirret._frame.sources import Chain as TChain
from skirret._settings import EnableImplicitMT
from skirret._write.snapshot import EAlgorithm as _EAlgorithm
from skirret.ROOT import RDF, _missing, std
from skirret.ROOT._file import TFile
from skirret.ROOT._histograms import TH1, TH1D, TH2D, TH3D
from skirret.ROOT._interpreter import gInterpreter, gROOT, gSystem

__all__ = [
    "RDF",
    "ROOT",
    "TH1",
    "TH1D",
    "TH1F",
    "TH2D",
    "TH2F",
    "TH3D",
    "TH3F",
    "DisableImplicitMT",
    "EnableImplicitMT",
    "GetThreadPoolSize",
    "IsImplicitMTEnabled",
    "RCompressionSetting",
    "RDataFrame",
    "TChain",
    "TFile",
    "TMath",
    "gInterpreter",
    "gROOT",
    "gSystem",
    "kLZ4",
    "kLZMA",
    "kZLIB",
    "kZSTD",
    "std",
]

# PyROOT's module holds C++'s `namespace ROOT` under the same name.
ROOT = _sys.modules[__name__]


class RCompressionSetting:
    EAlgorithm = _EAlgorithm


class TMath:
    """Python's `math` has the rest."""

    @staticmethod
    def Pi() -> float:
        return _math.pi


TH1F, TH2F, TH3F = TH1D, TH2D, TH3D

# As scripts from before ROOT 6.36 spell them.
kZLIB, kLZMA = _EAlgorithm.kZLIB, _EAlgorithm.kLZMA
kLZ4, kZSTD = _EAlgorithm.kLZ4, _EAlgorithm.kZSTD


def DisableImplicitMT() -> None:
    """Run on one thread."""
    EnableImplicitMT(1)


def IsImplicitMTEnabled() -> bool:
    return _settings.threads() > 1


def GetThreadPoolSize() -> int:
    return _settings.threads()


__getattr__ = _missing.explain_in("ROOT", __all__)
