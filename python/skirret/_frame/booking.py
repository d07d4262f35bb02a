"""Bookings: the actions that a result needs from a run, and how its value is made from them."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from skirret._frame.folds import Fold
from skirret._write.snapshot import Snapshot


def action(node: int, kind: str, columns: Sequence[str] = (), **fields: object) -> str:
    """Returns one action of a plan, as the JSON that the core reads."""
    return json.dumps({"node": node, "kind": kind, "columns": columns, **fields})


class Booking(NamedTuple):
    """The actions behind one result, and the function that makes its value from their outcomes.

    The core reads `actions` and `variations` by name.
    """

    actions: Sequence[str]
    # Takes the outcome of each action, and returns the result's value.
    finish: Callable[..., Any]
    # For a `Snapshot`, the table into which the actions' rows are written.
    snapshot: Snapshot | None = None
    # The variations to compute each action for, as names and tags. None is the nominal one.
    variations: Sequence[tuple[str, str] | None] = (None,)
    # The fold that consumes the actions' rows, if any. The first outcome is then `[state]`.
    fold: Fold | None = None

    @property
    def num_outcomes(self) -> int:
        return len(self.actions) * len(self.variations)
