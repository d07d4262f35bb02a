"""Fast RDataFrame analyses of ROOT files, without ROOT.

An existing RDataFrame script needs only `from skirret import ROOT` in place of `import ROOT`.
"""

import warnings as _warnings

from skirret import _core
from skirret._common import errors as _errors
from skirret._common.config import EnableImplicitMT
from skirret._common.errors import Error
from skirret._frame import RDataFrame
from skirret._pyroot import from_root, to_root
from skirret._read.files import open
from skirret._remote.cache import Cache
from skirret._site import Site
from skirret._write.file import create, update, write

__all__ = [
    "Cache",
    "EnableImplicitMT",
    "Error",
    "RDataFrame",
    "Site",
    "create",
    "from_root",
    "open",
    "to_root",
    "update",
    "write",
]
__version__: str = _core.version


def __getattr__(name: str) -> object:
    raise _errors.MissingNameError(f"skirret has no {name}; it has ROOT, {', '.join(__all__)}")


if _core.is_debug_build:
    _warnings.warn("this is a debug build of Skirret, which is many times slower", stacklevel=2)
