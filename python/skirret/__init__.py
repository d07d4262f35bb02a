"""Fast RDataFrame analyses of ROOT files, without ROOT.

An existing script needs only `from skirret import ROOT` in place of `import ROOT`.

>>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
>>> df.Filter("nMuon == 2").Count().GetValue()
10074

- `RDataFrame` analyses events, on this machine's cores or on a cluster.
- `open` reads columns into Awkward, NumPy, pandas or Arrow arrays.
- `write`, `create` and `update` write tables and histograms.
- `Cache` keeps columns, skims and results for later runs.
- `to_root` and `from_root` exchange objects with real ROOT.
- `Site` predicts which upgrade pays at a computing site.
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
