"""What an RDataFrame script uses of ROOT. `from skirret import ROOT` replaces `import ROOT`."""

import math as _math
import sys as _sys
from importlib import import_module as _import_module
from types import ModuleType as _ModuleType
from typing import Any as _Any

from skirret._classes import directory as _directory
from skirret._classes import messages as _messages
from skirret._common.config import (
    DisableImplicitMT,
    EnableImplicitMT,
    GetThreadPoolSize,
    IsImplicitMTEnabled,
)
from skirret._common.public import Explaining as _Explaining
from skirret._common.public import Named as _Named
from skirret._fit import probability as _probability
from skirret._frame import RDataFrame
from skirret._frame import logging as _logging
from skirret._frame.logging import ELogLevel, RLogScopedVerbosity
from skirret._write.snapshot import EAlgorithm as _EAlgorithm
from skirret.ROOT import RDF, _declared, _missing, _names, _star, std, uhi
from skirret.ROOT._interpreter import VERSION as _VERSION
from skirret.ROOT._interpreter import gInterpreter, gROOT, gSystem
from skirret.ROOT._preamble import EnableThreadSafety, PyConfig, SetOwnership

__all__ = [
    "RDF",
    "ROOT",
    "Detail",
    "DisableImplicitMT",
    "ELogLevel",
    "EnableImplicitMT",
    "EnableThreadSafety",
    "Experimental",
    "GetImplicitMTPoolSize",
    "GetThreadPoolSize",
    "IsImplicitMTEnabled",
    "Numba",
    "PyConfig",
    "RCompressionSetting",
    "RDataFrame",
    "RLogScopedVerbosity",
    "SetOwnership",
    "TMath",
    "gDirectory",
    "gInterpreter",
    "gROOT",
    "gSystem",
    "kLZ4",
    "kLZMA",
    "kZLIB",
    "kZSTD",
    "nullptr",
    "std",
    "uhi",
    "vector",
]
__all__ += _names.ALL
__version__ = _VERSION

# PyROOT's module holds C++'s `namespace ROOT` under the same name.
ROOT = _sys.modules[__name__]


class RCompressionSetting(_Named):
    EAlgorithm = _EAlgorithm


class Detail(_Named):
    class RDF(_Named):
        RDFLogChannel = staticmethod(_logging.RDFLogChannel)


class Experimental(_Named):
    """Where scripts from before ROOT 6.36 find these."""

    ELogLevel = ELogLevel
    RLogScopedVerbosity = RLogScopedVerbosity


class _InCpp(_Explaining):
    def __getattr__(cls, name: str) -> _Any:
        if (found := _declared.in_cpp(f"::{cls.__name__}::{name}")) is None:
            raise cls._lack_of(name)
        return found


class TMath(_Named, metaclass=_InCpp):
    """Its other functions are C++'s, and need a compiler."""

    @staticmethod
    def Pi() -> float:
        return _math.pi

    @staticmethod
    def Prob(chi2: float, ndf: int) -> float:
        """The chance of a higher chi-square."""
        return _probability(chi2, ndf)


class Numba(_Named):
    @staticmethod
    def Declare(
        input_types: list[str], return_type: str | None = None, name: str | None = None
    ) -> _Any:
        """A decorator, which lets expressions call a Python function as `Numba::name`."""
        from skirret._cpp import numba_functions

        return numba_functions.Declare(input_types, return_type, name)


nullptr = None
gDirectory = _directory.CurrentDirectory()
vector = std.vector

# As scripts from before ROOT 6.36 spell them.
kZLIB, kLZMA = _EAlgorithm.kZLIB, _EAlgorithm.kLZMA
kLZ4, kZSTD = _EAlgorithm.kLZ4, _EAlgorithm.kZSTD
GetImplicitMTPoolSize = GetThreadPoolSize


class _Module(_ModuleType):
    @property
    def gFile(self) -> object:
        return _directory.current_file()

    @property
    def gErrorIgnoreLevel(self) -> int:
        return _messages.ignore_level

    @gErrorIgnoreLevel.setter
    def gErrorIgnoreLevel(self, level: int) -> None:
        _messages.ignore_level = int(level)

    @property
    def __all__(self) -> list[str]:
        return [*__all__, *_star.costly_names_in(_sys._getframe(1))]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *__all__})

    def __setattr__(self, name: str, value: object) -> None:
        # `import ROOT.Math` would put a module in place of the namespace.
        if type(value).__module__ == "skirret._scripts.imports":
            return
        if not _declared.assign(name, value):
            super().__setattr__(name, value)

    def __reduce__(self) -> tuple[object, ...]:
        """So that a function which uses `ROOT` can travel to a worker."""
        return _import_module, (__name__,)


def _find(name: str) -> _Any:
    if name not in _names.ALL:
        found = _declared.find(name)
        # PyROOT also finds the objects of directories, such as those that `Draw` has made.
        return _directory.find_anywhere(name) if found is None and name[:1] != "_" else found
    found = globals()[name] = _names.find(name)
    return found


ROOT.__class__ = _Module
__getattr__ = _missing.explain_in("ROOT", __all__, _find)
_sys.meta_path.insert(0, _declared.CppyyFinder)
