"""Checksums that depend on an array's values and nesting, but not on its layout in memory."""

import zlib
from typing import Any

import awkward as ak
import numpy as np

Array = Any  # An Awkward array.


def checksums(column: Array) -> list[float]:
    """Returns a checksum of the lists' lengths at each depth, and one of the values."""
    items = ak.without_parameters(column)  # Strings become lists of bytes.
    sums: list[float] = []
    while items.ndim > 1:
        sums.append(_crc(ak.num(items)))
        items = ak.flatten(items)
    return [*sums, _crc(items)]


def _crc(numbers: Array) -> int:
    return zlib.crc32(np.ascontiguousarray(ak.to_numpy(numbers)).data)
