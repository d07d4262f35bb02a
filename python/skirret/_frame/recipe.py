"""What a booked result needs from a run, and how it is made of that."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from skirret._frame.folds import Fold
from skirret._write.snapshot import Snapshot


def action(node: int, kind: str, columns: Sequence[str] = (), **fields: object) -> str:
    """An action of a plan, in the form that the core reads."""
    return json.dumps({"node": node, "kind": kind, "columns": columns, **fields})


class Recipe(NamedTuple):
    actions: Sequence[str]
    # Makes the result from what the core gives for each action.
    finish: Callable[..., Any]
    # The table that the actions are streamed into.
    snapshot: Snapshot | None = None
    # Each action is computed for each of these names and tags, and for None without any.
    variations: Sequence[tuple[str, str] | None] = (None,)
    # What the rows of the actions are streamed into. The first outcome is then a list of its state.
    fold: Fold | None = None

    @property
    def num_outcomes(self) -> int:
        return len(self.actions) * len(self.variations)
