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
    """Prints a tree's header and its branches.

    `option` is `"toponly"`, or a name with a `*`. As in ROOT, a name without one lists all.
    """
    if option.startswith(("clusters", "debug")):
        raise Error(f'Print has no option "{option}", only all, toponly, or a name with a *')
    total = sum(branch.unpacked_bytes for branch in branches)
    stored = sum(branch.stored_bytes for branch in branches)
    print("*" * _WIDTH)
    _line(f"Tree    :{name:10}: {title}")
    _line(f"Entries : {num_entries:8} : Total = {total:15} bytes  File  Size = {stored:10}")
    _line(f"        :          : Tree compression factor = {_ratio(total, stored):6.2f}")
    print("*" * _WIDTH)
    tops = branches.children_of(None)
    if option == "toponly":
        for top in tops:
            size = sum(branch.stored_bytes for branch in _descendants(branches, top))
            print(f"branch: {top.name:20} {size:9}")
        return
    matches = {branch.path for branch in branches.matching(option, name)}
    print_branches(
        branches, [branch for branch in tops if "*" not in option or branch.path in matches]
    )


def print_branches(branches: Branches, tops: list[Summary]) -> None:
    """Prints the entries and the sizes of the branches `tops`, and of all below them."""
    listed = (branch for top in tops for branch in _descendants(branches, top))
    for number, branch in enumerate(listed):
        is_object = branch.kind != "TBranch" and branch.title == branch.name
        total = branch.unpacked_bytes
        stored = branch.stored_bytes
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
    """Prints the current entry's values in the branches that are on, up to `most_items` each."""
    cursor = tree._cursor
    branches = tree._branches()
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
