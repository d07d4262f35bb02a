"""Brings a column of users' C++ objects into Python, each as a copy that Python owns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from skirret._common.errors import Error

if TYPE_CHECKING:
    from skirret._frame.node import Node, Self


def types_among(frame: Node, names: list[str]) -> dict[str, str]:
    """Returns the C++ type of each of these columns that holds objects opaque to the core."""
    graph = frame._loop.graph
    node = frame._with_members(names)._node
    return {
        name: graph.type_name(node, name)
        for name in names
        if graph.may_be_object(node, name) and graph.column_type(node, name).inside == "object"
    }


def boxed(frame: Self, names: list[str]) -> Self:
    """Returns a frame in which these columns hold the addresses of copies of their objects."""
    if names and frame._loop.distribution:
        raise Error(f'"{names[0]}" is a C++ object, which cannot leave a worker; take its members')
    for name in names:
        column = frame._loop.graph.unaliased(frame._node, name)
        code = {"cpp": f"skirret_box({column})", "columns": [column]}
        frame = frame._then("redefine", name=column, expression=code)
    return frame


def unboxed(addresses: Any, type_name: str) -> Any:
    """Returns an array of the objects at these addresses, which Python then owns."""
    import numpy as np

    from skirret._cpp.calls import evaluate

    objects = np.empty(len(addresses), object)
    for idx, address in enumerate(addresses.tolist()):
        objects[idx] = evaluate(f"skirret_unbox<{type_name}>($*)", address)
    return objects
