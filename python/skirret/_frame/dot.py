"""`SaveGraph`: a frame's steps and booked results, in the language of Graphviz."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from skirret import _files
from skirret._errors import ArgumentTypeError
from skirret._frame.node import Node
from skirret._frame.result import Result
from skirret._write.destination import failing_to

# ROOT's colour and shape for each kind of node.
_SOURCE = ("#f4b400", "ellipse")
_DEFINE = ("#4285f4", "ellipse")
_FILTER = ("#0f9d58", "hexagon")
_RANGE = ("#9574b4", "diamond")
_ACTION = ("#e47c7e", "box")


def SaveGraph(node: Node | Result[Any], outputFile: _files.FileName | None = None) -> str:
    """The steps up to a node or a result. For the frame's top, those of all booked results."""
    if not isinstance(node, Node | Result):
        raise ArgumentTypeError(f"SaveGraph takes a frame or a result, not {type(node).__name__}")
    loop = node._loop
    frame: Any = node._frame if isinstance(node, Result) else node
    results = [node] if isinstance(node, Result) else [] if frame._node else loop.alive()
    steps = dict(enumerate(json.loads(loop.plan([]).json())["nodes"], start=1))
    names = {each.node: each.name for known in frame._all_filters if (each := known())}
    boxes = {0: (str(loop.source).replace("\n  ", "\n", 1).split("\n  ")[0], _SOURCE)}
    edges = []
    for idx, result in enumerate(results, start=len(steps) + 1):
        boxes[idx] = (result._title, _ACTION)
        edges.append((result._frame._node, idx))  # type: ignore[attr-defined]
    for idx in [frame._node, *(parent for parent, _ in edges)]:
        while idx not in boxes:
            boxes[idx] = _box(steps[idx]["step"], names.get(idx, ""))
            edges.append((steps[idx]["parent"], idx))
            idx = steps[idx]["parent"]
    lines = [
        *(
            f'{idx} [label={_quoted(label)}, style="filled",'
            f' fillcolor="{colour}", shape="{shape}"];'
            for idx, (label, (colour, shape)) in sorted(boxes.items())
        ),
        *(f"{parent} -> {child};" for parent, child in sorted(edges)),
    ]
    text = "".join(["digraph {\n", *(f"\t{line}\n" for line in lines), "}"])
    if outputFile is not None:
        with failing_to("write it", path := _files.output(outputFile)):
            Path(path).write_text(text, "utf-8")
    return text


def _box(step: dict[str, Any], filter_name: str) -> tuple[str, tuple[str, str]]:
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
