"""The part of `cppyy` that PyROOT scripts use."""

from typing import Any

from skirret import ROOT as gbl
from skirret.ROOT import _interpreter, _missing

__all__ = [
    "add_include_path",
    "addressof",  # noqa: F822
    "cppdef",
    "cppexec",
    "gbl",
    "include",
    "load_library",
    "nullptr",
]
# A `__path__` makes it a package, so that `import cppyy.gbl` works.
__path__: list[str] = []

nullptr = gbl.nullptr
add_include_path = gbl.gInterpreter.AddIncludePath


def cppdef(src: str) -> bool:
    """Declares C++. Unlike `gInterpreter.Declare`, it raises an error if that does not compile."""
    _interpreter._declare(src)
    return True


def cppexec(stmt: str) -> bool:
    """Runs C++ statements, as `gInterpreter.ProcessLine` does."""
    gbl.gInterpreter.ProcessLine(stmt)
    return True


def include(header: str) -> bool:
    """Declares the contents of a header."""
    return cppdef(_interpreter.including(header))


def load_library(name: str) -> bool:
    """Loads a shared library, as `gSystem.Load` does."""
    gbl.gSystem.Load(name)
    return True


def _find(name: str) -> Any:
    return gbl.addressof if name == "addressof" else None


__getattr__ = _missing.explain_in("cppyy", __all__, _find)
