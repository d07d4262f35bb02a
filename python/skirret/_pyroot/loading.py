"""Imports real ROOT, also under `skirret run`, where the names `ROOT` and `cppyy` are ours."""

from __future__ import annotations

import builtins
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from importlib import import_module
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

from skirret._common.errors import MissingPackageError
from skirret._scripts import STAND_INS

_real: Any = None
_lock = threading.RLock()


def is_installed() -> bool:
    """Whether this Python has real ROOT. It imports nothing."""
    spec = PathFinder.find_spec("ROOT", _path_without_stand_ins())
    # A mere folder named ROOT is a namespace package, which has no origin.
    return bool(spec and spec.origin)


def missing_root_message(subject: str) -> str:
    """Returns the message that `subject` needs real ROOT, and how to install it."""
    return (
        f"{subject} needs ROOT itself, which this Python does not have;"
        " install both in one environment, as by `conda install -c conda-forge root`"
    )


def real_root(subject: str = "this") -> Any:
    """Returns PyROOT's module, started on first use.

    If it is missing, the error names `subject`.
    """
    global _real
    with _lock:
        if _real is None:
            if not is_installed():
                raise MissingPackageError(missing_root_message(subject))
            is_shared = STAND_INS in sys.path
            is_scripts_own = not is_shared and "ROOT" in sys.modules
            _real = _SharedNames().start() if is_shared else _started(is_scripts_own)
            _join(is_scripts_own)
    return _real


def _started(is_scripts_own: bool) -> Any:
    real = import_module("ROOT")
    if not is_scripts_own:
        real.PyConfig.DisableRootLogon = True
        real.gROOT.SetBatch(True)
    # PyROOT starts when it is first asked for something.
    real.gROOT.GetVersion()
    return real


def _join(is_scripts_own: bool) -> None:
    """Installs our hooks. A script that has imported ROOT itself keeps ROOT's own methods."""
    from skirret._classes import directory
    from skirret._pyroot import drawing, exports, staging

    staging.follow(directory.current())
    exports.extend_set_ownership()
    if not is_scripts_own:
        from skirret._pyroot import methods

        drawing.redirect()
        methods.adapt()


def _path_without_stand_ins() -> list[str]:
    return [entry for entry in sys.path if entry != STAND_INS]


class _SharedNames:
    """Makes `import ROOT` return real ROOT inside that package's own modules, and ours elsewhere.

    PyROOT's functions import it each time that they are called, so the importer must decide.
    """

    def __init__(self) -> None:
        from skirret._scripts import imports

        imports.install()
        self._ours = imports.MODULES
        self._real_modules: dict[str, ModuleType] = {}
        self._plain_import = builtins.__import__

    def start(self) -> Any:
        path, sys.path = sys.path, _path_without_stand_ins()
        try:
            with self._real_modules_installed():
                real = _started(is_scripts_own=False)
                self._real_modules = {name: sys.modules[name] for name in self._ours}
        finally:
            sys.path = path
        builtins.__import__ = self._import
        return real

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        is_real_roots = str((globals or {}).get("__name__")).partition(".")[0] in self._real_modules
        if is_real_roots and not level and name in ("ROOT", "cppyy"):
            return self._real_modules[name]
        # Other importers take the lock, since another thread may have swapped the modules.
        is_shared = name.partition(".")[0] in self._ours
        with (
            self._real_modules_installed()
            if is_real_roots
            else _lock
            if is_shared
            else nullcontext()
        ):
            return self._plain_import(name, globals, locals, fromlist, level)

    @contextmanager
    def _real_modules_installed(self) -> Iterator[None]:
        """Swaps real ROOT's modules into `sys.modules` for the duration."""
        with _lock:
            earlier = {name: sys.modules.pop(name) for name in self._ours if name in sys.modules}
            sys.modules.update(self._real_modules)
            try:
                yield
            finally:
                sys.modules.update(earlier)
