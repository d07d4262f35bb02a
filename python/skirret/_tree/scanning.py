"""`TTree::Scan`: the values of formulas as a table."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import TYPE_CHECKING, Any

from skirret._common.errors import Error
from skirret._frame import RDataFrame
from skirret._tree import formulas
from skirret._tree.drawing import split_formulas

if TYPE_CHECKING:
    from skirret._tree.state import TreeState

_FIRST_LEAVES = 8
# So many entries are held at a time.
_STEP = 100_000


def scan(tree: TreeState, varexp: str, selection: str, option: str, entries: range) -> int:
    """Runs `TTree::Scan` on a range of entries, and returns the number of rows printed."""
    settings = dict(re.findall(r"(colsize|precision)=(\d+)", option.lower()))
    if re.sub(r"(colsize|precision)=\d+|\s", "", option.lower()):
        raise Error(f'Scan has no option "{option}", only colsize=N and precision=N')
    width = int(settings.get("colsize", 9))
    digits = int(settings.get("precision", min(width, 18) if "colsize" in settings else 9))
    titles, texts = _columns(tree, varexp)
    strings = {text for text in texts if _is_string(tree, text)}
    *are_lists, selects_items = (
        bool(text) and text not in strings and formulas.query(tree, [text]).translation.has_loop
        for text in (*texts, selection.strip())
    )
    has_instances = selects_items or any(are_lists)
    heads = [
        "   Row  ",
        *["Instance"] * has_instances,
        *(title[:width].rjust(width) for title in titles),
    ]
    rule = "*" * len(_row(heads))
    print(rule, _row(heads), rule, sep="\n")
    count = 0
    for start in range(entries.start, min(entries.stop, tree._count()), _STEP):
        step = range(start, min(start + _STEP, entries.stop))
        columns = [
            _strings(tree, text, step)
            if text in strings
            else _instances(tree, text, selection, step)
            for text in texts
        ]
        for entry, selected in _instances(tree, "1", selection, step).items():
            lists = (
                column[entry] for column, is_list in zip(columns, are_lists, strict=True) if is_list
            )
            instances = selected if selects_items else range(max([1, *map(len, lists)]))
            for instance in instances:
                values = (
                    column[entry].get(
                        instance if is_list or selects_items or text in strings else 0
                    )
                    for text, column, is_list in zip(texts, columns, are_lists, strict=True)
                )
                cells = [f"{entry:8}", *[f"{instance:8}"] * has_instances]
                print(_row([*cells, *(_cell(value, width, digits) for value in values)]))
                count += 1
    print(rule)
    if selection.strip():
        print(f"==> {count} selected {'entry' if count == 1 else 'entries'}")
    return count


def _columns(tree: TreeState, varexp: str) -> tuple[list[str], list[str]]:
    """Returns each column's title and formula. `"*"` is all leaves, and `""` the first ones."""
    if varexp not in ("", "*"):
        return split_formulas(varexp), split_formulas(varexp)
    leaves = [(branch, leaf) for branch in tree._branches() for leaf in branch.leaves]
    leaves = leaves[: None if varexp else _FIRST_LEAVES]
    titles = [
        f"{branch.name}.{leaf.name}" if branch.kind == "TBranch" else branch.name
        for branch, leaf in leaves
    ]
    names = [
        branch.plain_name if len(branch.leaves) == 1 else f"{branch.name}.{leaf.name}"
        for branch, leaf in leaves
    ]
    return titles, names


def _instances(tree: TreeState, text: str, selection: str, entries: range) -> Any:
    """Returns the selected values of one formula, by entry and then by instance."""
    values: dict[int, dict[int, float]] = defaultdict(dict)

    def add(columns: list[Any], _: object) -> None:
        for entry, instance, value in zip(*(column.tolist() for column in columns), strict=True):
            values[int(entry)][int(instance)] = value

    formulas.query(tree, ["Entry$", "Iteration$", text], selection, entries).for_each_batch(add)
    return values


def _strings(tree: TreeState, name: str, entries: range) -> Any:
    """Like `_instances`, for a branch of strings. ROOT shows one only beside the first instance."""
    strings = RDataFrame(tree).Range(entries.start, entries.stop).AsNumpy([name])[name]
    return {entry: {0: string} for entry, string in zip(entries, strings, strict=False)}


def _is_string(tree: TreeState, text: str) -> bool:
    frame = RDataFrame(tree)
    ty = frame._loop.graph.column_type(frame._node, text) if frame.HasColumn(text) else None
    return ty is not None and (ty.depth, ty.inside) == (0, "text")


def _cell(value: float | str | None, width: int, digits: int) -> str:
    """Formats a value to a width. A number that is too wide loses digits, not its exponent."""
    if value is None or isinstance(value, str):
        return (value or "")[:width].rjust(width)
    mantissa, letter, exponent = f"{value:.{digits}g}".partition("e")
    return f"{mantissa[: width - len(letter + exponent)]}{letter}{exponent}".rjust(width)


def _row(cells: list[str]) -> str:
    return f"* {' * '.join(cells)} *"
