"""Finds the names that `from ROOT import *` must import beside those of `__all__`.

Some names cost a compilation, or the start of real ROOT, so a module gets only those that it uses.
"""

from collections.abc import Iterator
from types import CodeType, FrameType

from skirret import _pyroot
from skirret._pyroot import loading
from skirret.ROOT import _declared


def costly_names_in(importer: FrameType) -> list[str]:
    """Returns the names in the importing module's code that C++ or real ROOT provides."""
    return sorted(filter(_is_available, set(_names_in(importer.f_code))))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_available(name: str) -> bool:
    if _pyroot.provides(name):
        return loading.is_installed() and hasattr(loading.real_root(), name)
    return _declared.find(name) is not None
