"""Resolves the `columns` argument of actions such as `Snapshot`: a list, a regex, or None."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from skirret._common.errors import ArgumentTypeError, Error, warn
from skirret._frame.loop import EventLoop
from skirret._frame.node import Node, column_name
from skirret._write.snapshot import LEAVING_OUT, SnapshotColumns


def computable(frame: Node, columns: str | Iterable[str] | None) -> list[str]:
    """Returns the columns for `Cache`, `Display` or `Iterate`, which take what expressions can."""
    if not (columns is None or isinstance(columns, str)):
        return _listed(columns)
    graph = frame._loop.graph
    # An object stands for those of its branches whose names still lead to its members.
    objects = {
        top: [name for name in inside if name == top or name.startswith(f"{top.rstrip('.')}.")]
        for top, inside in graph.first_table().verbatim_columns().items()
        if graph.can_take(frame._node, top, False)
    }
    names = _matching(frame._loop, frame._node, columns or "", objects)
    node = frame._with_members(names)._node
    if unfit := [name for name in names if not frame._loop.graph.can_take(node, name, False)]:
        raise Error(f"{_hold_objects(unfit)}; give a list of the other columns, or a pattern")
    return names


def writable(
    frame: Node,
    columns: str | Iterable[str] | None,
    branches: Mapping[str, list[str]],
    drops_unsupported: bool,
) -> SnapshotColumns:
    """Returns the columns for a `Snapshot`, which takes any column of the main table.

    The `branches` of objects are written whole, in place of the columns inside them.
    """
    if not (columns is None or isinstance(columns, str)):
        return SnapshotColumns(_listed(columns), is_listed=True)
    names = _matching(frame._loop, frame._node, columns or "", branches)
    node = frame._with_members(names)._node
    if unfit := [name for name in names if not frame._loop.graph.can_take(node, name, True)]:
        if not drops_unsupported:
            raise Error(f"{_hold_objects(unfit)}; {LEAVING_OUT}")
        warn(f"left out: {_hold_objects(unfit)}")
    return SnapshotColumns([name for name in names if name not in unfit], is_listed=False)


def _hold_objects(names: list[str]) -> str:
    return f"these columns hold objects that a frame cannot take: {', '.join(names)}"


def _listed(columns: Iterable[str]) -> list[str]:
    if not isinstance(columns, Iterable):
        raise ArgumentTypeError(f"the columns are a list or a regular expression, not {columns!r}")
    names = list(dict.fromkeys(map(column_name, columns)))
    if not names:
        raise Error("the list of columns to write is empty")
    return names


def _matching(
    loop: EventLoop, node: int, pattern: str, branches: Mapping[str, list[str]]
) -> list[str]:
    """Returns the columns that match a regex, with the defined ones first as in ROOT.

    ROOT puts `^` before the pattern and `$` after it, without brackets. So in `a|b|c`, a name must
    start with `a`, contain `b`, or end with `c`.
    """
    flags, rest = re.findall(r"(?s)(\(\?[a-z]+\))?(.*)", pattern or ".*")[0]
    try:
        expression = re.compile(f"{flags}^{rest}$", re.DOTALL)
    except re.error as error:
        raise Error(f"{pattern!r} is no regular expression: {error.msg}") from None
    owners = {
        name: top for top, inside in branches.items() if expression.search(top) for name in inside
    }
    stored = (owners.get(name, name) for name in _stored_names(loop))
    everything = dict.fromkeys([*loop.graph.defined_names(node), *stored, *sorted(branches)])
    if names := [name for name in everything if expression.search(name)]:
        return names
    raise Error(f"no column matches the regular expression {pattern!r}")


def _stored_names(loop: EventLoop) -> list[str]:
    """Returns the stored columns. A friend's is prefixed if an earlier table hides its name."""
    earlier = [loop.graph.first_table()]
    names = earlier[0].distinct_columns()
    for friend in loop.graph.friends():
        # ROOT counts the friends that are stored with a tree only if it was given that tree itself.
        if friend.is_stored and not loop.source.chain._is_tree:
            continue
        for name in friend.table.distinct_columns():
            is_hidden = any(table.has(name) for table in earlier)
            names.append(f"{friend.alias}.{name}" if is_hidden else name)
        earlier.append(friend.table)
    return names
