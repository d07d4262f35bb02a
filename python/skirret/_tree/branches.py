"""`TBranch` and `TLeaf`. They keep only their names, and ask their tree for all else."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from skirret._classes.base import TNamed
from skirret._classes.lists import TObjArray
from skirret._classes.options import words_in
from skirret._common.errors import Error, require_integer
from skirret._tree.columns import flattened
from skirret._tree.leaf_lists import Leaf
from skirret._tree.summaries import Summary

if TYPE_CHECKING:
    from skirret._tree.tree import TTree

# What ROOT allows for the key of a basket, apart from the name.
_KEY_BYTES = 100


class TBranch(TNamed):
    def __init__(self, tree: TTree, summary: Summary) -> None:
        super().__init__(summary.name, summary.title)
        self._tree, self._path = tree, summary.path

    def GetFullName(self) -> str:
        top = self._path.partition("/")[0].rstrip(".")
        is_whole = "/" not in self._path or self._name.startswith(f"{top}.")
        return self._name if is_whole else f"{top}.{self._name}"

    def SetName(self, name: str) -> None:
        raise Error("a branch cannot be renamed; use an alias, or RDataFrame's Snapshot")

    def SetTitle(self, title: str = "") -> None:
        """Describes a branch. The tree has it once it is written."""
        self._tree._retitle(self._path, title)
        super().SetTitle(title)

    def GetClassName(self) -> str:
        return self._summary.class_name

    def GetTree(self) -> TTree:
        return self._tree.GetTree() or self._tree

    def GetMother(self) -> TBranch:
        """The top-level branch that it is in."""
        return branch_of(self._tree, self._tree._branches().by_path[self._path.partition("/")[0]])

    def GetListOfBranches(self) -> TObjArray:
        return branches_in(self._tree, self._summary)

    def GetListOfLeaves(self) -> TObjArray:
        return TObjArray._of(leaves_of(self._tree, self._summary))

    def GetNleaves(self) -> int:
        return len(self._summary.leaves)

    def GetLeaf(self, name: str) -> TLeaf | None:
        return next((leaf for leaf in self.GetListOfLeaves() if leaf.GetName() == name), None)

    FindLeaf = GetLeaf

    def FindBranch(self, name: str) -> TBranch | None:
        names = name, f"{self._name.rstrip('.')}.{name}"
        children = self._tree._branches().children_of(self._summary)
        return next((branch_of(self._tree, it) for it in children if it.plain_name in names), None)

    def GetEntries(self) -> int:
        return self._sized.num_entries

    def GetBasketSize(self) -> int:
        return self._tree._basket_sizes.get(self._path, self._summary.basket_size)

    def SetBasketSize(self, bufsize: int) -> None:
        """Only `GetBasketSize` shows it, since baskets end with their clusters."""
        least = _KEY_BYTES + len(self._name)
        size = require_integer(bufsize, "the size of a basket")
        self._tree._basket_sizes[self._path] = max(size, least)

    def GetWriteBasket(self) -> int:
        return self._sized.num_baskets

    def GetTotBytes(self, option: str = "") -> int:
        """With the option `"*"`, those of its sub-branches count too."""
        return sum(each.unpacked_bytes for each in self._with_children(option))

    def GetTotalSize(self, option: str = "") -> int:
        """That of its baskets, as `Print` shows it. ROOT adds the size of the branch's record."""
        words_in(option, "GetTotalSize", "")
        return self.GetTotBytes()

    def GetZipBytes(self, option: str = "") -> int:
        return sum(each.stored_bytes for each in self._with_children(option))

    def GetEntry(self, entry: int = 0, getall: int = 0) -> int:
        """Like the tree's, but it fills only its own buffers. `entry` counts in its file."""
        cursor, piece = self._tree._cursor, self._tree._current_piece()
        is_tree = self._tree._is_tree
        if piece is None or not (
            is_tree or require_integer(entry, "an entry") < len(piece.entries)
        ):
            return 0
        if self._path in self._tree._disabled() or entry < 0:
            return 0
        if not cursor.load(piece.entries.start + entry, fills_buffers=False):
            return 0
        for name, buffer in cursor.live_buffers().items():
            if f"{buffer.path}/".startswith(f"{self._path}/"):
                buffer.loader(cursor.columns[name])(cursor.row)
        return 1

    GetEvent = GetEntry

    def GetReadEntry(self) -> int:
        cursor = self._tree._cursor
        return cursor.entry - cursor.piece.entries.start if cursor.piece and cursor.stop else -1

    def SetAddress(self, address: Any) -> None:
        self._tree._bind(self._summary, address)

    def ResetAddress(self) -> None:
        self._tree._addresses.bind(self._path, {})

    def SetStatus(self, status: bool = True) -> None:
        self._tree._reconsider()
        self._tree._statuses.append((self._name, bool(status)))

    def Fill(self) -> int:
        """Appends an entry to it alone, which is how a tree that has entries gains a branch."""
        return self._tree._fill_branch(self._path)

    BackFill = Fill

    def Print(self, option: str = "") -> None:
        from skirret._tree import printing

        words_in(option, "Print", "all")
        printing.print_branches(self._tree._sized_branches(), [self._summary])

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, TBranch) and other._tree is self._tree and other._path == self._path
        )

    def __hash__(self) -> int:
        return hash(self._path)

    @property
    def _summary(self) -> Summary:
        if (summary := self._tree._branches().by_path.get(self._path)) is None:
            raise Error(f'the current file of the chain has no branch "{self._name}"')
        return summary

    @property
    def _sized(self) -> Summary:
        if self._tree._filling:
            self._tree._filling.sized_branches()
        return self._summary

    def _with_children(self, option: str) -> list[Summary]:
        if option not in ("", "*"):
            raise Error(f'the size of a branch has no option "{option}", only "*"')
        inside = (it for it in self._tree._branches() if it.path.startswith(f"{self._path}/"))
        return [self._sized, *(inside if option else ())]


class TBranchElement(TBranch):
    def GetTypeName(self) -> str:
        return _type_name(self._tree, self._summary, next(iter(self._summary.leaves), None))


class TBranchObject(TBranch):
    pass


class TLeaf(TNamed):
    def __init__(self, tree: TTree, branch: Summary, leaf_idx: int) -> None:
        self._leaf = branch.leaves[leaf_idx]
        super().__init__(self._leaf.name, self._leaf.title)
        self._tree, self._branch, self._leaf_idx = tree, branch, leaf_idx
        self._column = branch.column_names()[leaf_idx]

    def GetFullName(self) -> str:
        name = self.GetBranch().GetFullName()
        is_same = self._branch.kind != "TBranch" or name == self._name
        return name if is_same else f"{name.rstrip('.')}.{self._name}"

    def GetBranch(self) -> TBranch:
        return branch_of(self._tree, self._branch)

    def GetTypeName(self) -> str:
        return _type_name(self._tree, self._branch, self._leaf)

    def GetLeafCount(self) -> TLeaf | None:
        return self._tree.GetLeaf(self._leaf.counter) if self._leaf.counter else None

    def GetLenStatic(self) -> int:
        return self._leaf.length

    def GetLenType(self) -> int:
        return self._leaf.width

    def IsUnsigned(self) -> bool:
        return self._leaf.is_unsigned

    def GetMaximum(self) -> int:
        """For a counter, the largest count."""
        return self.GetBranch()._sized.leaves[self._leaf_idx].maximum

    def GetLen(self) -> int:
        """How many numbers it has in the current entry."""
        return self._leaf.length * self._tree._cursor.count_of(self._leaf)

    GetNdata = GetLen

    def GetValue(self, i: int = 0) -> float:
        return float(self._number(i))

    def GetValueLong64(self, i: int = 0) -> int:
        return int(self._number(i))

    def GetValueString(self) -> str:
        if not isinstance(value := self._value(), str):
            raise Error(f'the leaf "{self._name}" holds no string')
        return str(value)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, TLeaf) and other._tree is self._tree and other._column == self._column
        )

    def __hash__(self) -> int:
        return hash(self._column)

    def _value(self) -> Any:
        cursor = self._tree._cursor
        return cursor.rows[self._column][cursor.row]

    def _number(self, idx: int) -> Any:
        value = self._value()
        if isinstance(value, str):
            value = [*value.encode(errors="surrogateescape"), 0]
        elif not isinstance(value, list | tuple | memoryview):
            value = [value]
        elif len(value) and isinstance(value[0], tuple | memoryview):
            value = [*flattened(value)]
        if not 0 <= idx < len(value):
            raise Error(f'the leaf "{self._name}" has {len(value)} values, and none at {idx}')
        if not isinstance(value[idx], int | float):
            raise Error(f'the leaf "{self._name}" holds no numbers; use the tree\'s attribute')
        return value[idx]


_BRANCH_CLASSES = {each.__name__: each for each in (TBranch, TBranchElement, TBranchObject)}
LEAF_CLASSES: dict[str, type[TLeaf]] = {
    f"TLeaf{suffix}": type(f"TLeaf{suffix}", (TLeaf,), {"__module__": __name__})
    for suffix in (*"BCDFGILOS", "F16", "D32", "Element", "Object")
}


def branch_of(tree: TTree, summary: Summary) -> TBranch:
    return _BRANCH_CLASSES[summary.kind](tree, summary)


def branches_in(tree: TTree, mother: Summary | None) -> TObjArray:
    return TObjArray._of(branch_of(tree, each) for each in tree._branches().children_of(mother))


def leaves_of(tree: TTree, branch: Summary) -> Iterator[TLeaf]:
    for idx, leaf in enumerate(branch.leaves):
        yield LEAF_CLASSES.get(leaf.kind, TLeaf)(tree, branch, idx)


def _type_name(tree: TTree, branch: Summary, leaf: Leaf | None) -> str:
    if leaf and leaf.type_name:
        return leaf.type_name
    piece = tree._current_piece()
    if branch.mother_idx is None or piece is None:
        # The leaf of a split collection is its counter.
        return "Int_t" if leaf and leaf.name == f"{branch.name}_" else branch.class_name
    return piece.table.column(piece.table.index(branch.path))[2]
