"""Hands histograms to C++. `directories.hpp` says how."""

from __future__ import annotations

import ctypes
import os
import re
import warnings
from array import array
from collections.abc import Callable, Iterable

from skirret import _core, _file
from skirret._errors import Error
from skirret._histogram import Histogram, directories

_Receive = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)
# On a worker, the client's histograms take the place of this process's own.
sent: dict[str, object] | None = None


def _find(path: bytes, name: bytes, receiver: int, receive: Callable[[int, int], None]) -> None:
    # A declared variable may ask, while its library is being loaded.
    _core.keep_to_this_thread(True)
    try:
        numbers = _numbers(os.fsdecode(path), name.decode(errors="replace"))
    except Error as error:
        warnings.warn(f"C++ gets a null pointer: {error}", stacklevel=1)
    else:
        receive(receiver, numbers.buffer_info()[0])
    finally:
        _core.keep_to_this_thread(False)


find = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_void_p, _Receive)(_find)


def named_in(texts: Iterable[str]) -> dict[str, object]:
    """Python's histograms whose names are strings in some code."""
    names = {name for text in texts for name in re.findall(r'"([^"\n]+)"', text)}
    return {
        name: found for name in names if isinstance(found := directories.named(name), Histogram)
    }


def _numbers(path: str, name: str) -> array[float]:
    if not path:
        return _laid_out(
            name, directories.named(name) if sent is None else sent.get(name), holds_floats=False
        )
    with _file.open(path) as file:
        if not name:
            return array("d")
        classes = {known: class_name for known, class_name, _ in file._file.objects()}
        return _laid_out(name, file[name], classes.get(name.strip("/"), "").endswith("F"))


def _laid_out(name: str, histogram: object, holds_floats: bool) -> array[float]:
    if not isinstance(histogram, Histogram):
        raise Error(f'there is no histogram "{name}"')
    numbers = array("d", [holds_floats, len(histogram._axes)])
    for axis in histogram._axes:
        numbers.extend([axis.GetNbins(), *axis._edges()])
    for cell in range(histogram.GetNcells()):
        numbers.extend([histogram._content(cell), histogram._error(cell)])
    return numbers
