"""ROOT's Python interface. `from skirret import ROOT` replaces `import ROOT`.

>>> df = ROOT.RDataFrame("Events", "examples/data/dimuon.root")
>>> df.Range(100).Count().GetValue()
100

This package only gathers names that are defined elsewhere. Read `_find` in this file first: it
looks a name up among the lazily imported classes of `_names.py`, then in C++ and real ROOT by
`_declared.py`, and then in directories. `_missing.py` words the error if all fail.
"""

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
    """The namespace of the compression algorithms, for `RSnapshotOptions`.

    >>> options = ROOT.RDF.RSnapshotOptions()
    >>> options.fCompressionAlgorithm = ROOT.RCompressionSetting.EAlgorithm.kZSTD
    """

    EAlgorithm = _EAlgorithm


class Detail(_Named):
    """The namespace of RDataFrame's log channel.

    >>> channel = ROOT.Detail.RDF.RDFLogChannel()
    >>> verbosity = ROOT.RLogScopedVerbosity(channel, ROOT.ELogLevel.kInfo)
    >>> del verbosity  # Runs are logged for as long as it exists
    """

    class RDF(_Named):
        """`ROOT.Detail.RDF`, whose `RDFLogChannel()` is passed to `RLogScopedVerbosity`."""

        RDFLogChannel = staticmethod(_logging.RDFLogChannel)


class Experimental(_Named):
    """The namespace in which scripts from before ROOT 6.36 find the classes for logging.

    >>> ROOT.Experimental.ELogLevel is ROOT.ELogLevel
    True
    """

    ELogLevel = ELogLevel
    RLogScopedVerbosity = RLogScopedVerbosity


class _InCpp(_Explaining):
    """The metaclass of a namespace whose other members are looked up in our C++ headers."""

    def __getattr__(cls, name: str) -> _Any:
        if (member := _declared.in_cpp(f"::{cls.__name__}::{name}")) is None:
            raise cls._lack_of(name)
        return member


class TMath(_Named, metaclass=_InCpp):
    """ROOT's mathematical functions. All but `Pi` and `Prob` need a C++ compiler.

    >>> round(ROOT.TMath.Prob(3.84, 1), 3)
    0.05
    """

    @staticmethod
    def Pi() -> float:
        """Returns π."""
        return _math.pi

    @staticmethod
    def Prob(chi2: float, ndf: int) -> float:
        """Returns the probability of a chi-square above `chi2`, for `ndf` degrees of freedom."""
        return _probability(chi2, ndf)


class Numba(_Named):
    """Compiles Python functions with Numba, for use in expressions. It needs a C++ compiler.

    >>> @ROOT.Numba.Declare(["double"], "double")
    ... def square(x):
    ...     return x * x
    >>> ROOT.RDataFrame(4).Define("y", "Numba::square(rdfentry_)").Sum("y").GetValue()
    14.0
    """

    @staticmethod
    def Declare(
        input_types: list[str], return_type: str | None = None, name: str | None = None
    ) -> _Any:
        """Returns a decorator that lets expressions call a function as `Numba::name`.

        The types are C++ names of numbers, or of `RVec`s of numbers, which arrive as NumPy arrays.
        By default the return type is inferred, and `name` is the function's own.
        """
        from skirret._cpp import numba_functions

        return numba_functions.Declare(input_types, return_type, name)


nullptr = None
gDirectory = _directory.CurrentDirectory()
vector = std.vector

# The spellings of scripts from before ROOT 6.36.
kZLIB = _EAlgorithm.kZLIB
kLZMA = _EAlgorithm.kLZMA
kLZ4 = _EAlgorithm.kLZ4
kZSTD = _EAlgorithm.kZSTD
GetImplicitMTPoolSize = GetThreadPoolSize


class _Module(_ModuleType):
    """The class of this module, which gives it properties and lets it assign to C++ variables."""

    @property
    def gFile(self) -> object:
        """The file that the current directory is in, or None."""
        return _directory.current_file()

    @property
    def gErrorIgnoreLevel(self) -> int:
        """The level below which messages are not printed, such as `kWarning`."""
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
        """Pickles the module by name, so that a function which uses `ROOT` can go to a worker."""
        return _import_module, (__name__,)


def _find(name: str) -> _Any:
    """Returns the value of a name that the module does not have yet, or None."""
    if name not in _names.ALL:
        value = _declared.find(name)
        # PyROOT also finds the objects of directories, such as those that `Draw` has made.
        return _directory.find_anywhere(name) if value is None and name[:1] != "_" else value
    value = globals()[name] = _names.find(name)
    return value


ROOT.__class__ = _Module
__getattr__ = _missing.explain_in("ROOT", __all__, _find)
_sys.meta_path.insert(0, _declared.CppyyFinder)
