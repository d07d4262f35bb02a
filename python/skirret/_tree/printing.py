"""What a tree's `Print` and `Show` write, in ROOT's layout."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from skirret._common.errors import Error
from skirret._tree.columns import flattened
from skirret._tree.summaries import Branches, Summary

if TYPE_CHECKING:
    from skirret._tree.state import TreeState

_WIDTH = 78


def print_tree(name: str, title: str, num_entries: int, branches: Branches, option: str) -> None:
    """`option` is `"toponly"`, or a name with a `*`. As in ROOT, a name without one lists all."""
    if option.startswith(("clusters", "debug")):
        raise Error(f'Print has no option "{option}", only all, toponly, or a name with a *')
    total = sum(each.unpacked_bytes for each in branches)
    stored = sum(each.stored_bytes for each in branches)
    print("*" * _WIDTH)
    _line(f"Tree    :{name:10}: {title}")
    _line(f"Entries : {num_entries:8} : Total = {total:15} bytes  File  Size = {stored:10}")
    _line(f"        :          : Tree compression factor = {_ratio(total, stored):6.2f}")
    print("*" * _WIDTH)
    tops = branches.children_of(None)
    if option == "toponly":
        for top in tops:
            size = sum(each.stored_bytes for each in _descendants(branches, top))
            print(f"branch: {top.name:20} {size:9}")
        return
    wanted = {it.path for it in branches.matching(option, name)}
    print_branches(branches, [it for it in tops if "*" not in option or it.path in wanted])


def print_branches(branches: Branches, tops: list[Summary]) -> None:
    listed = (each for top in tops for each in _descendants(branches, top))
    for number, branch in enumerate(listed):
        is_object = branch.kind != "TBranch" and branch.title == branch.name
        total, stored = branch.unpacked_bytes, branch.stored_bytes
        _line(
            f"Br {number:4} :{branch.name:9} : {branch.class_name if is_object else branch.title}"
        )
        _line(
            f"Entries :{branch.num_entries:9} : Total  Size={total:11} bytes"
            f"  File Size  = {stored:10}"
        )
        _line(
            f"Baskets :{branch.num_baskets:9} : Basket Size={branch.basket_size:11} bytes"
            f"  Compression= {_ratio(total, stored):6.2f}"
        )
        print(f"*{'.' * (_WIDTH - 2)}*")


def show(tree: TreeState, most_items: int) -> None:
    cursor, branches = tree._cursor, tree._branches()
    print(f"======> EVENT:{cursor.entry}")
    for branch in branches:
        if branch.path in tree._disabled() or branches.children_of(branch):
            continue
        for name, leaf in zip(branch.column_names(), branch.leaves, strict=False):
            if items := [*flattened(cursor.rows[name][cursor.row])][:most_items]:
                print(f" {leaf.name:15} = {', '.join(map(_shown, items))}")


def _shown(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float | bool) else str(value)


def _descendants(branches: Branches, top: Summary) -> Iterator[Summary]:
    yield top
    for child in branches.children_of(top):
        yield from _descendants(branches, child)


def _ratio(total: int, stored: int) -> float:
    return total / stored if stored else 1


def _line(text: str) -> None:
    print(f"*{text:{_WIDTH - 3}} *")
