"""Real ROOT in our process, for RooFit and TMVA. This module alone is loaded with Skirret."""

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
    """Whether real ROOT has started in this process, by the script's doing or by ours."""
    return "ROOT._application" in sys.modules


def is_real(value: object) -> bool:
    """Whether it is an object of real ROOT's."""
    return is_running() and hasattr(type(value), "__cpp_name__")


def mirrored(value: Any) -> Any:
    """What our methods use in place of an object of real ROOT's."""
    from skirret._pyroot import mirrors

    return mirrors.mirror_of(value)


def refresh_mirrors(items: Iterable[object] | None = None) -> None:
    """Brings those among `items` up to date that stand for objects of real ROOT's, or else all."""
    if mirrors := sys.modules.get("skirret._pyroot.mirrors"):
        mirrors.refresh(items)


def share_defaults() -> None:
    """Tells real ROOT what `TH1`'s static methods have set, if it is there on our behalf."""
    if methods := sys.modules.get("skirret._pyroot.methods"):
        methods.share_defaults()


def has_histogram(name: str) -> bool:
    """Whether real ROOT has one of this name in memory."""
    if not is_running():
        return False
    from skirret._pyroot.loading import real_root

    real = real_root()
    return isinstance(real.gDirectory.FindObject(name), real.TH1)


def to_root(value: Any) -> Any:
    """A copy of a histogram, a graph or any other object that a file can hold, as real ROOT's."""
    from skirret._pyroot import copies

    return copies.to_root(value)


def from_root(value: Any) -> Any:
    """A copy of an object of real ROOT's, as Skirret's."""
    from skirret._pyroot import copies

    return copies.from_root(value)
