"""Runs real ROOT in our process, for RooFit and TMVA.

Only this file is imported with Skirret. Read `loading.py` first: it starts real ROOT and installs
the hooks of `drawing.py` and `methods.py`. Objects cross as the copies of `copies.py`. `exports.py`
keeps ours in sync with their counterparts in ROOT, and `replicas.py` the reverse. `staging.py`
brings what ROOT writes into our files.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from typing import Any

_ITS_NAMES = re.compile(r"Roo[A-Z0-9]\w*|TMVA")


def provides(name: str) -> bool:
    """Whether a class or a namespace is one that we leave to real ROOT."""
    return bool(_ITS_NAMES.fullmatch(name.partition("::")[0]))


def is_running() -> bool:
    """Whether real ROOT has started in this process, whether the script or Skirret started it."""
    return "ROOT._application" in sys.modules


def is_real(value: object) -> bool:
    """Whether a value is an object of real ROOT's."""
    return is_running() and hasattr(type(value), "__cpp_name__")


def replica_of(value: Any) -> Any:
    """Returns our replica of an object of real ROOT's, for our methods to use in its place."""
    from skirret._pyroot import replicas

    return replicas.replica_of(value)


def refresh_replicas(items: Iterable[object] | None = None) -> None:
    """Updates the replicas among `items` from their originals, or by default all replicas."""
    if replicas := sys.modules.get("skirret._pyroot.replicas"):
        replicas.refresh(items)


def share_defaults() -> None:
    """Passes `TH1`'s static defaults on to real ROOT, if it was Skirret that started it."""
    if methods := sys.modules.get("skirret._pyroot.methods"):
        methods.share_defaults()


def has_histogram(name: str) -> bool:
    """Whether real ROOT has a histogram of this name in memory."""
    if not is_running():
        return False
    from skirret._pyroot.loading import real_root

    real = real_root()
    return isinstance(real.gDirectory.FindObject(name), real.TH1)


def to_root(value: Any) -> Any:
    """Returns real ROOT's copy of a histogram, a graph or any other object that a file can hold.

    It needs ROOT installed in the same Python. A tree becomes a `TChain` over its files.

    >>> h = ROOT.TH1D("ours", "", 10, 0, 1)
    >>> skirret.to_root(h).IsA().GetName()  # doctest: +SKIP
    'TH1D'
    """
    from skirret._pyroot import copies

    return copies.to_root(value)


def from_root(value: Any) -> Any:
    """Returns Skirret's copy of an object of real ROOT's, other than a tree or a directory.

    >>> import ROOT as real  # doctest: +SKIP
    >>> skirret.from_root(real.TH1D("theirs", "", 10, 0, 1)).GetNbinsX()  # doctest: +SKIP
    10
    """
    from skirret._pyroot import copies

    return copies.from_root(value)
