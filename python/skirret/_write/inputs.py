"""The input files of a conversion or a merge."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from skirret import _core
from skirret._common.locations import Location
from skirret._frame import RDataFrame
from skirret._remote.access import Access

MAX_KEPT_OPEN = 64


@dataclass(eq=False)
class Input:
    """One input file, opened on demand."""

    location: Location
    access: Access
    # Reopening a remote file costs requests, but a process can hold only so many files open.
    stays_open: bool
    _file: _core.File | None = None

    def open(self) -> _core.File:
        file = self._file or _core.File(self.location, self.access.core)
        self._file = file if self.stays_open else None
        return file

    def __str__(self) -> str:
        return _core.public_name(self.location)


def inputs_at(
    locations: Sequence[Location], access: Access, most_open: int = MAX_KEPT_OPEN
) -> list[Input]:
    """Returns an `Input` for each location. The first `most_open` stay open once opened."""
    return [Input(location, access, idx < most_open) for idx, location in enumerate(locations)]


def frame(table: str, inputs: Sequence[Input], filters: Sequence[str] = ()) -> RDataFrame:
    """Returns a frame of `table` in all the inputs, with the filters applied."""
    locations = [file.location for file in inputs]
    access = inputs[0].access
    filtered = RDataFrame(table, locations, cache=access.cache or False, pushdown=access.pushdown)
    for condition in filters:
        filtered = filtered.Filter(condition)
    return filtered
