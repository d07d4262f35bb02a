"""The files that `convert` reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from skirret import _core
from skirret._files import Location
from skirret._frame import RDataFrame
from skirret._remote.access import Access


@dataclass(frozen=True)
class Input:
    """It is opened anew for each use, since there may be more than a process can hold open."""

    location: Location
    access: Access

    def open(self) -> _core.File:
        return _core.File(self.location, self.access.core)

    def __str__(self) -> str:
        return _core.public_name(self.location)


def frame(table: str, inputs: Sequence[Input], filters: Sequence[str] = ()) -> RDataFrame:
    locations = [each.location for each in inputs]
    filtered = RDataFrame(table, locations, cache=inputs[0].access.cache or False)
    for condition in filters:
        filtered = filtered.Filter(condition)
    return filtered
