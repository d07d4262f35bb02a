"""Lays out the columns of a `Snapshot` with variations, as ROOT does."""

from __future__ import annotations

from collections import Counter
from typing import TypeVar

from skirret._common.errors import Error, require_text
from skirret._frame.booking import action
from skirret._frame.node import Node
from skirret._write.snapshot import SnapshotColumns, ValidityBit

_BITS_PER_MASK = 64

Frame = TypeVar("Frame", bound=Node)


def expand(frame: Frame, table: str, chosen: SnapshotColumns) -> tuple[Frame, SnapshotColumns]:
    """Returns a frame of the events that pass in any variation, and the columns to write.

    Those are the validity masks, the nominal columns, and each variation's changed columns.
    """
    graph = frame._loop.graph
    node = frame._node
    steps = graph.variations_of(action(node, "count"))
    # By the name and the tag of each variation, the new name of each column that it changes.
    copies: dict[tuple[str, str], dict[str, str]] = {
        (step.name, tag): {} for step in steps for tag in step.tags
    }
    for column in chosen.names:
        for step in graph.variations_of_column(node, column):
            for tag in step.tags:
                varied_name = f"{column}__{step.name}_{tag}".replace(".", "_")
                copies.setdefault((step.name, tag), {})[column] = varied_name
    variations = sorted(copies.items(), key=lambda item: ":".join(item[0]))
    table_name = require_text(table, "the name of a table").strip("/").rpartition("/")[2]
    masks = [
        f"R_rdf_mask_{table_name}_{idx}" for idx in range(len(variations) // _BITS_PER_MASK + 1)
    ]
    groups = [chosen.names, *(list(names.values()) for _, names in variations)]
    names = [*masks, *(name for group in groups for name in group)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise Error(f'with the variations, there would be two columns "{repeated[0]}"')
    validity = {
        name.replace(".", "_"): ValidityBit(masks[idx // _BITS_PER_MASK], idx % _BITS_PER_MASK)
        for idx, group in enumerate(groups)
        for name in group
    }
    varied = {graph.unaliased(node, column) for _, names in variations for column in names}
    unchecked = sorted(varied.intersection(graph.defined_names(node)))
    frame = frame._then("unfold", variations=variations, unchecked=unchecked, masks=masks)
    return frame, SnapshotColumns(names, chosen.is_listed, validity)
