"""`SaveGraph`: describes a frame's steps and results in Graphviz's DOT language."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from skirret._common import locations
from skirret._common.errors import ArgumentTypeError
from skirret._frame.node import Node
from skirret._frame.result import Result
from skirret._frame.sources import Source
from skirret._write.destination import failing_to

# ROOT's colour and shape for each kind of node.
_SOURCE = ("#f4b400", "ellipse")
_DEFINE = ("#4285f4", "ellipse")
_FILTER = ("#0f9d58", "hexagon")
_RANGE = ("#9574b4", "diamond")
_ACTION = ("#e47c7e", "box")
# A node's label, and its colour and shape.
_Box = tuple[str, tuple[str, str]]


def SaveGraph(node: Node | Result[Any], outputFile: locations.FileName | None = None) -> str:
    """Returns the graph of steps in Graphviz's DOT language, and writes it to any `outputFile`.

    For a frame or a result, the graph has the steps that lead to it. For the top frame, it has
    those of all booked results.

    >>> count = skirret.RDataFrame(10).Filter("rdfentry_ % 2 == 0", "even").Count()
    >>> print(ROOT.RDF.SaveGraph(count, "graph.dot"))
    digraph {
        2 [label="Count", ...];
        1 [label="even", ...];
        0 [label="Empty source...", ...];
        1 -> 2;
        0 -> 1;
    }
    """
    if not isinstance(node, Node | Result):
        raise ArgumentTypeError(f"SaveGraph takes a frame or a result, not {type(node).__name__}")
    loop = node._loop
    frame: Any = node._frame if isinstance(node, Result) else node
    results = [node] if isinstance(node, Result) else [] if frame._node else loop.booked_results()
    steps = dict(enumerate(json.loads(loop.plan([]).json())["nodes"], start=1))
    names = {cut.node: cut.name for reference in frame._all_filters if (cut := reference())}
    boxes = {0: (_source_label(loop.source), _SOURCE)}
    parents = {idx: step["parent"] for idx, step in steps.items()}
    boxes |= {idx: _box(step["step"], names.get(idx, "")) for idx, step in steps.items()}
    for idx, result in enumerate(results, start=len(steps) + 1):
        boxes[idx] = (result._title, _ACTION)
        parents[idx] = result._frame._node  # type: ignore[attr-defined]
    leaves = range(len(steps) + 1, len(boxes)) or [frame._node]
    paths = [_path_up_from(leaf, parents) for leaf in leaves]
    numbers = _numbered(paths, boxes)
    shown = dict.fromkeys(idx for path in paths for idx in path)
    lines = [
        *(_line_of(numbers[idx], boxes[idx]) for idx in shown),
        *(f"{numbers[parents[idx]]} -> {numbers[idx]};" for idx in shown if idx),
    ]
    text = "".join(["digraph {\n", *(f"\t{line}\n" for line in lines), "}"])
    if outputFile is not None:
        with failing_to("write it", path := locations.output(outputFile)):
            Path(path).write_text(text, "utf-8")
    return text


def _source_label(source: Source) -> str:
    if source.in_memory and not source.in_memory.columns():
        return f"Empty source\nEntries: {source.in_memory.num_entries}"
    return source.summary()


def _path_up_from(idx: int, parents: dict[int, int]) -> list[int]:
    path = [idx]
    while path[-1]:
        path.append(parents[path[-1]])
    return path


def _numbered(paths: list[list[int]], boxes: dict[int, _Box]) -> dict[int, int]:
    """Numbers the nodes as ROOT does: a cut or an action before the defines that lead up to it."""
    numbers: dict[int, int] = {}
    for path in paths:
        waiting: list[int] = []
        for idx in reversed(path):
            waiting.append(idx)
            if boxes[idx][1] is not _DEFINE or idx == path[0]:
                while waiting:
                    numbers.setdefault(waiting.pop(), len(numbers))
    return numbers


def _line_of(number: int, box: _Box) -> str:
    label, (colour, shape) = box
    style = f'style="filled", fillcolor="{colour}", shape="{shape}"'
    return f"{number} [label={_quoted(label)}, {style}];"


def _box(step: dict[str, Any], filter_name: str) -> _Box:
    match step["kind"]:
        case "filter":
            return filter_name or "Filter", _FILTER
        case "availability":
            return (
                f"{'FilterAvailable' if step['is_wanted'] else 'FilterMissing'}\n{step['name']}",
                _FILTER,
            )
        case "range":
            return "Range", _RANGE
        case "default":
            return f"DefaultValueFor\n{step['name']}", _DEFINE
        case kind:
            return f"{kind.title()}\n{step.get('name', '')}".strip(), _DEFINE


def _quoted(label: str) -> str:
    return '"' + label.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
