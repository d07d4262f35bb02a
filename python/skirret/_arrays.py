"""Turns the core's buffers into arrays."""

from __future__ import annotations

from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray


def to_numpy(dtype: str, numbers: bytearray, lengths: list[bytes]) -> NDArray[Any]:
    """`lengths` has each level of lists, outermost first. Every list is a view of `numbers`."""
    import numpy as np

    array = np.frombuffer(numbers, dtype)
    for level in reversed(lengths):
        counts = memoryview(level).cast("I")
        lists = (array[start:end] for start, end in pairwise(accumulate(counts, initial=0)))
        array = np.fromiter(lists, object, len(counts))
    return array
