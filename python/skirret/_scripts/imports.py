"""Makes `ROOT`, `cppyy` and the namespaces in them importable, as in `from ROOT.RDF import X`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from functools import reduce
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from skirret import ROOT
from skirret._pyroot.loading import real_root
from skirret._scripts import cppyy

MODULES: dict[str, ModuleType] = {"ROOT": ROOT, "cppyy": cppyy, "cppyy.gbl": ROOT}
# The module that pickles of real ROOT's objects refer to.
_OF_PICKLES = "ROOT.libROOTPythonizations"


def install() -> None:
    """Registers our modules under ROOT's names, and the finder for their namespaces."""
    sys.modules.update(MODULES)
    if NamespaceFinder not in sys.meta_path:
        sys.meta_path.insert(0, NamespaceFinder)


class Namespace(ModuleType):
    """A module that wraps a namespace such as `ROOT.Math`, so that it can be imported."""

    def __getattr__(self, name: str) -> Any:
        return getattr(_resolved(self.__name__), name)


class NamespaceFinder:
    """The import hook for the names below `ROOT` and `cppyy`."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        top = name.partition(".")[0]
        # While real ROOT imports its own modules, the name is not ours.
        if top not in MODULES or sys.modules.get(top) is not MODULES[top]:
            return None
        return ModuleSpec(name, cls, is_package=True)  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> ModuleType:
        return Namespace(spec.name)

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        if module.__name__ == _OF_PICKLES:
            del sys.modules[_OF_PICKLES]
            real_root("this pickle")
            return
        try:
            namespace = _resolved(module.__name__)
        except AttributeError as error:
            raise ModuleNotFoundError(str(error), name=module.__name__) from None
        if isinstance(namespace, ModuleType):
            sys.modules[module.__name__] = namespace


def _resolved(dotted_name: str) -> Any:
    top, *names = dotted_name.split(".")
    return reduce(getattr, names, MODULES[top])
