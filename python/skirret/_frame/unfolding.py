"""The columns of a `Snapshot` with variations, in ROOT's layout."""

from __future__ import annotations

from collections import Counter
from typing import TypeVar

from skirret._common.errors import Error, require_text
from skirret._frame.node import Node
from skirret._frame.recipe import action
from skirret._write.snapshot import Chosen

_BITS_PER_MASK = 64

Frame = TypeVar("Frame", bound=Node)


def unfolded(frame: Frame, table: str, chosen: Chosen) -> tuple[Frame, Chosen]:
    """A frame of the events that pass in any variation, and the columns to write of it.

    Those are the masks, the nominal columns, and for each variation the columns that it changes.
    """
    graph, node = frame._loop.graph, frame._node
    steps = graph.variations_of(action(node, "count"))
    # By the name and the tag of each variation, the new name of each column that it changes.
    copies: dict[tuple[str, str], dict[str, str]] = {
        (name, tag): {} for name, tags, _ in steps for tag in tags
    }
    for column in chosen.names:
        for name, tags, _ in graph.variations_of_column(node, column):
            for tag in tags:
                copies.setdefault((name, tag), {})[column] = f"{column}__{name}_{tag}".replace(
                    ".", "_"
                )
    variations = sorted(copies.items(), key=lambda each: ":".join(each[0]))
    table_name = require_text(table, "the name of a table").strip("/").rpartition("/")[2]
    masks = [
        f"R_rdf_mask_{table_name}_{idx}" for idx in range(len(variations) // _BITS_PER_MASK + 1)
    ]
    groups = [chosen.names, *(list(names.values()) for _, names in variations)]
    names = [*masks, *(name for group in groups for name in group)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise Error(f'with the variations, there would be two columns "{repeated[0]}"')
    validity = {
        name.replace(".", "_"): (masks[idx // _BITS_PER_MASK], idx % _BITS_PER_MASK)
        for idx, group in enumerate(groups)
        for name in group
    }
    varied = {graph.unaliased(node, column) for _, names in variations for column in names}
    unchecked = sorted(varied.intersection(graph.defined_names(node)))
    frame = frame._then("unfold", variations=variations, unchecked=unchecked, masks=masks)
    return frame, Chosen(names, chosen.is_listed, validity)
