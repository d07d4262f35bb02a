"""Validates the buffers of `Column.read_bulk`, which the core then writes to by address."""

from ctypes import addressof, c_char

import numpy as np

from skirret import _core
from skirret._common.errors import ArgumentTypeError, Error, require_integer
from skirret._common.public import Public

_BYTE_FORMATS = {"B", "b", "c"}


class BulkReader(Public):
    """Reads one column's pages into buffers that the caller owns."""

    def __init__(self, core: _core.Bulk) -> None:
        self._core = core
        self._dtype = core.dtype
        self._format = None if core.dtype is None else np.dtype(core.dtype).char

    def read(self, entry: int, out: object, counts: object, serialized: bool) -> tuple[int, int]:
        """Implements `Column.read_bulk`. The core's memory safety rests on these checks."""
        if not 0 <= (entry := require_integer(entry, "an entry")) < 2**63:
            raise Error(f"entry {entry} is out of range")
        # The views keep the buffers from being freed or resized until the call returns.
        with _view(out, "out") as values:
            if not (serialized or values.format == self._format or self._suits(values)):
                item_type = getattr(out, "dtype", values.format)
                raise ArgumentTypeError(f"out must hold {self._dtype} or bytes, not {item_type}")
            out_address = _address(values)
            if counts is None:
                return self._core.read(entry, bool(serialized), out_address, values.nbytes)
            with _view(counts, "counts") as lengths:
                if lengths.format not in {"i", "I", "l", "L", "q", "Q"}:
                    raise ArgumentTypeError("counts must hold integers of 32 or 64 bits")
                counts_address = _address(lengths)
                first_end = min(out_address + values.nbytes, counts_address + lengths.nbytes)
                if max(out_address, counts_address) < first_end:
                    raise Error("out and counts must not overlap")
                return self._core.read(
                    entry,
                    bool(serialized),
                    out_address,
                    values.nbytes,
                    counts_address,
                    lengths.nbytes,
                    lengths.itemsize,
                )

    def _suits(self, values: memoryview) -> bool:
        # For a column that cannot be read in bulk, the core gives the better message.
        if self._dtype is None or values.format in _BYTE_FORMATS:
            return True
        return len(values.format) == 1 and np.dtype(values.format) == self._dtype


def _view(buffer: object, name: str) -> memoryview:
    try:
        view = memoryview(buffer)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        raise ArgumentTypeError(f"{name} must be an array, not {type(buffer).__name__}") from None
    if view.readonly or not view.c_contiguous:
        raise ArgumentTypeError(f"{name} must be writable and contiguous")
    return view


def _address(view: memoryview) -> int:
    return addressof(c_char.from_buffer(view)) if view.nbytes else 0
