"""The files that `convert` reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from skirret import _core
from skirret._common.locations import Location
from skirret._frame import RDataFrame
from skirret._remote.access import Access

MOST_KEPT_OPEN = 64


@dataclass(eq=False)
class Input:
    location: Location
    access: Access
    # Opening a remote one takes requests. But there may be more than a process can hold open.
    stays_open: bool
    _file: _core.File | None = None

    def open(self) -> _core.File:
        file = self._file or _core.File(self.location, self.access.core)
        self._file = file if self.stays_open else None
        return file

    def __str__(self) -> str:
        return _core.public_name(self.location)


def inputs_at(
    locations: Sequence[Location], access: Access, most_open: int = MOST_KEPT_OPEN
) -> list[Input]:
    return [Input(each, access, idx < most_open) for idx, each in enumerate(locations)]


def frame(table: str, inputs: Sequence[Input], filters: Sequence[str] = ()) -> RDataFrame:
    locations = [each.location for each in inputs]
    access = inputs[0].access
    filtered = RDataFrame(table, locations, cache=access.cache or False, pushdown=access.pushdown)
    for condition in filters:
        filtered = filtered.Filter(condition)
    return filtered
