"""Looks up in C++, or in real ROOT, the names that `ROOT` and its namespaces lack in Python."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType, SimpleNamespace
from typing import Any

from skirret import _pyroot
from skirret._common.errors import MissingNameError
from skirret._cpp.names import ROOT_CLASS_NAMES
from skirret._frame.host import current_interpreter

_ROOTS = re.compile("|".join(ROOT_CLASS_NAMES.values()))
# The names that are inside C++'s `namespace ROOT`.
_IN_NAMESPACE = re.compile(r"Math|VecOps|RVec[A-Z]*")
# The names that `_cpp.proxies` implements in Python.
_OF_PYTHON = ("addressof",)


def _is_declared(name: str) -> bool:
    interpreter = current_interpreter()
    return bool(interpreter and interpreter.declares(name))


def in_cpp(name: str) -> Any:
    """Returns what a qualified name stands for in C++, or None."""
    from skirret._cpp import scopes

    return scopes.resolve(name) if re.fullmatch(r"(::[A-Za-z]\w*)+", name, re.ASCII) else None


def is_in_headers(name: str) -> bool:
    """Whether our C++ headers define `ROOT.name`. It does not run the compiler."""
    return bool(name in _OF_PYTHON or _ROOTS.fullmatch(name) or _IN_NAMESPACE.fullmatch(name))


def find(name: str) -> Any:
    """Returns `ROOT.name` from the user's C++, our headers or real ROOT, or else None."""
    if not (_is_declared(name) or is_in_headers(name)):
        return _in_real_root(name) if _pyroot.provides(name) else None
    from skirret._cpp import proxies, scopes

    if name in _OF_PYTHON:
        return getattr(proxies, name)
    if name in ("Math", "VecOps"):
        from skirret._fit.options import MinimizerOptions

        scope = scopes.Scope(f"::ROOT::{name}")
        vars(scope).update({"MinimizerOptions": MinimizerOptions} if name == "Math" else {})
        return scope
    value = None if _IN_NAMESPACE.fullmatch(name) else scopes.resolve(f"::{name}")
    return scopes.resolve(f"::ROOT::{name}") if value is None else value


def _in_real_root(name: str) -> Any:
    from skirret._pyroot import loading

    if not loading.is_installed():
        raise MissingNameError(loading.missing_root_message(f"ROOT.{name}"))
    return getattr(loading.real_root(), name, None)


def assign(name: str, value: object) -> bool:
    """Assigns to the C++ variable of this name. False if there is none."""
    if not (_is_declared(name) or name == "gRandom") or find(name) is None:
        return False
    from skirret._cpp import scopes

    scopes.assign(f"::{name}", value)
    return True


class CppyyFinder:
    """An import hook that gives correctionlib a stand-in `cppyy`, to declare its header with."""

    @classmethod
    def find_spec(
        cls, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if name != "cppyy":
            return None
        frame: Any = sys._getframe(1)
        while frame and frame.f_globals.get("__name__", "").startswith("importlib"):
            frame = frame.f_back
        is_correctionlib = frame and frame.f_globals.get("__name__") == "correctionlib.binding"
        return ModuleSpec(name, cls) if is_correctionlib else None  # type: ignore[arg-type]

    @staticmethod
    def create_module(spec: ModuleSpec) -> None:
        return None

    @staticmethod
    def exec_module(module: ModuleType) -> None:
        from skirret.ROOT import _interpreter

        def attribute(name: str) -> object:
            if name != "gbl":
                raise AttributeError(name)
            # Remove the stand-in, since real ROOT may yet import the real module.
            sys.modules.pop("cppyy", None)
            return SimpleNamespace(**vars(_interpreter))

        vars(module)["__getattr__"] = attribute
