"""`TBranch` and `TLeaf`. They keep only their names, and ask their tree for the rest."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from skirret._classes.base import TNamed
from skirret._classes.lists import TObjArray
from skirret._classes.options import parse_options
from skirret._common.errors import Error, require_integer
from skirret._tree.columns import flattened
from skirret._tree.leaf_lists import Leaf
from skirret._tree.summaries import Summary

if TYPE_CHECKING:
    from skirret._tree.tree import TTree

# The bytes that ROOT allows for the key of a basket, apart from the name.
_KEY_BYTES = 100


class TBranch(TNamed):
    """A branch of a tree. `TTree.GetBranch` finds one, and `TTree.Branch` makes one.

    >>> with ROOT.TFile("examples/data/dimuon.root") as file:
    ...     branch = file.Get("Events").GetBranch("Muon_pt")
    ...     branch.GetTitle(), branch.GetEntries()
    ('Muon_pt[nMuon]/F', 13000)
    """

    def __init__(self, tree: TTree, summary: Summary) -> None:
        super().__init__(summary.name, summary.title)
        self._tree = tree
        self._path = summary.path

    def GetFullName(self) -> str:
        """Returns the name, with that of the top-level branch in front if it is not there."""
        top = self._path.partition("/")[0].rstrip(".")
        is_whole = "/" not in self._path or self._name.startswith(f"{top}.")
        return self._name if is_whole else f"{top}.{self._name}"

    def SetName(self, name: str) -> None:
        """Raises an error: use an alias, or `Snapshot` under another name."""
        raise Error("a branch cannot be renamed; use an alias, or RDataFrame's Snapshot")

    def SetTitle(self, title: str = "") -> None:
        """Sets the branch's description, which is saved when the tree is written."""
        self._tree._retitle(self._path, title)
        super().SetTitle(title)

    def GetClassName(self) -> str:
        """Returns the class that the branch holds or is a member of, or `""` for plain leaves."""
        return self._summary.class_name

    def GetTree(self) -> TTree:
        """Returns the tree that has the branch. For a chain, that is the current file's."""
        return self._tree.GetTree() or self._tree

    def GetMother(self) -> TBranch:
        """Returns the top-level branch that this one is in, which may be itself."""
        return branch_of(self._tree, self._tree._branches().by_path[self._path.partition("/")[0]])

    def GetListOfBranches(self) -> TObjArray:
        """Returns the direct sub-branches."""
        return branches_in(self._tree, self._summary)

    def GetListOfLeaves(self) -> TObjArray:
        """Returns the branch's own leaves, without those of sub-branches."""
        return TObjArray._of(leaves_of(self._tree, self._summary))

    def GetNleaves(self) -> int:
        """Returns the number of the branch's own leaves."""
        return len(self._summary.leaves)

    def GetLeaf(self, name: str) -> TLeaf | None:
        """Returns the branch's own leaf of that name, or None."""
        return next((leaf for leaf in self.GetListOfLeaves() if leaf.GetName() == name), None)

    FindLeaf = GetLeaf

    def FindBranch(self, name: str) -> TBranch | None:
        """Returns the direct sub-branch of that name, with or without its prefix, or None."""
        names = name, f"{self._name.rstrip('.')}.{name}"
        children = self._tree._branches().children_of(self._summary)
        return next(
            (branch_of(self._tree, child) for child in children if child.plain_name in names), None
        )

    def GetEntries(self) -> int:
        """Returns the number of entries in the branch. For a chain, in the current file."""
        return self._sized.num_entries

    def GetBasketSize(self) -> int:
        """Returns the nominal bytes of a basket: the size that was set, or else the stored one."""
        return self._tree._basket_sizes.get(self._path, self._summary.basket_size)

    def SetBasketSize(self, bufsize: int) -> None:
        """Sets the size that `GetBasketSize` returns. Baskets still end with their clusters."""
        least = _KEY_BYTES + len(self._name)
        size = require_integer(bufsize, "the size of a basket")
        self._tree._basket_sizes[self._path] = max(size, least)

    def GetWriteBasket(self) -> int:
        """Returns the number of baskets that have been written."""
        return self._sized.num_baskets

    def GetTotBytes(self, option: str = "") -> int:
        """Returns the uncompressed bytes of the baskets. `"*"` includes the sub-branches."""
        return sum(branch.unpacked_bytes for branch in self._with_children(option))

    def GetTotalSize(self, option: str = "") -> int:
        """Returns `GetTotBytes`, as `Print` shows it. ROOT adds the size of the branch's record."""
        parse_options(option, "GetTotalSize", "")
        return self.GetTotBytes()

    def GetZipBytes(self, option: str = "") -> int:
        """Returns the compressed bytes of the baskets. `"*"` includes the sub-branches."""
        return sum(branch.stored_bytes for branch in self._with_children(option))

    def GetEntry(self, entry: int = 0, getall: int = 0) -> int:
        """Moves the tree to an entry of the current file, but fills only this branch's buffers.

        Returns 1, or 0 if there is no such entry or the branch is off. ROOT returns the bytes read.
        """
        cursor = self._tree._cursor
        subtree = self._tree._current_subtree()
        is_tree = self._tree._is_tree
        if subtree is None or not (
            is_tree or require_integer(entry, "an entry") < len(subtree.entries)
        ):
            return 0
        if self._path in self._tree._disabled() or entry < 0:
            return 0
        if not cursor.load(subtree.entries.start + entry, fills_buffers=False):
            return 0
        for name, buffer in cursor.live_buffers().items():
            if f"{buffer.path}/".startswith(f"{self._path}/"):
                buffer.loader(cursor.columns[name])(cursor.row)
        return 1

    GetEvent = GetEntry

    def GetReadEntry(self) -> int:
        """Returns the current entry, counted in the current file, or -1."""
        cursor = self._tree._cursor
        return cursor.entry - cursor.subtree.entries.start if cursor.subtree and cursor.stop else -1

    def SetAddress(self, address: Any) -> None:
        """Binds a buffer that `GetEntry` fills, as `TTree.SetBranchAddress` does."""
        self._tree._bind(self._summary, address)

    def ResetAddress(self) -> None:
        """Unbinds the branch's buffer."""
        self._tree._addresses.bind(self._path, {})

    def SetStatus(self, status: bool = True) -> None:
        """Switches the branch on or off, as `TTree.SetBranchStatus` does."""
        self._tree._invalidate()
        self._tree._statuses.append((self._name, bool(status)))

    def Fill(self) -> int:
        """Appends an entry to this branch alone. That is how a tree with entries gains a branch."""
        return self._tree._fill_branch(self._path)

    BackFill = Fill

    def Print(self, option: str = "") -> None:
        """Prints the entries and the sizes of the branch and its sub-branches."""
        from skirret._tree import printing

        parse_options(option, "Print", "all")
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
        """The summary, with its sizes brought up to date if the tree is being filled."""
        if self._tree._filling:
            self._tree._filling.sized_branches()
        return self._summary

    def _with_children(self, option: str) -> list[Summary]:
        if option not in ("", "*"):
            raise Error(f'the size of a branch has no option "{option}", only "*"')
        inside = (
            branch for branch in self._tree._branches() if branch.path.startswith(f"{self._path}/")
        )
        return [self._sized, *(inside if option else ())]


class TBranchElement(TBranch):
    """A branch that holds an object, a collection, or one member of a split class.

    >>> tree = ROOT.TTree("events", "")
    >>> pts = ROOT.std.vector["float"]()
    >>> tree.Branch("pt", pts).GetClassName()
    'vector<float>'
    """

    def GetTypeName(self) -> str:
        """Returns the name of the type that the branch holds, such as `"Float_t"`."""
        return _type_name(self._tree, self._summary, next(iter(self._summary.leaves), None))


class TBranchObject(TBranch):
    """A branch of whole objects in ROOT's old format, in which they stream themselves."""


class TLeaf(TNamed):
    """A leaf of a branch: the type and the shape of its values, and those of the current entry.

    >>> with ROOT.TFile("examples/data/dimuon.root") as file:
    ...     leaf = file.Get("Events").GetLeaf("Muon_pt")
    ...     leaf.GetTypeName(), leaf.GetLeafCount().GetName()
    ('Float_t', 'nMuon')
    """

    def __init__(self, tree: TTree, branch: Summary, leaf_idx: int) -> None:
        self._leaf = branch.leaves[leaf_idx]
        super().__init__(self._leaf.name, self._leaf.title)
        self._tree = tree
        self._branch = branch
        self._leaf_idx = leaf_idx
        self._column = branch.column_names()[leaf_idx]

    def GetFullName(self) -> str:
        """Returns the branch's full name, followed by the leaf's own if that differs."""
        name = self.GetBranch().GetFullName()
        is_same = self._branch.kind != "TBranch" or name == self._name
        return name if is_same else f"{name.rstrip('.')}.{self._name}"

    def GetBranch(self) -> TBranch:
        """Returns the branch that the leaf is in."""
        return branch_of(self._tree, self._branch)

    def GetTypeName(self) -> str:
        """Returns ROOT's name for the type of the values, such as `"Float_t"`."""
        return _type_name(self._tree, self._branch, self._leaf)

    def GetLeafCount(self) -> TLeaf | None:
        """Returns the leaf that counts this one's items, or None if their number is fixed."""
        return self._tree.GetLeaf(self._leaf.counter) if self._leaf.counter else None

    def GetLenStatic(self) -> int:
        """Returns the product of the fixed dimensions, which is 1 for `x` and for `x[n]`."""
        return self._leaf.length

    def GetLenType(self) -> int:
        """Returns the size of one value in bytes."""
        return self._leaf.width

    def IsUnsigned(self) -> bool:
        """Returns whether the values are unsigned integers."""
        return self._leaf.is_unsigned

    def GetMaximum(self) -> int:
        """Returns the largest count, if the leaf is a counter."""
        return self.GetBranch()._sized.leaves[self._leaf_idx].maximum

    def GetLen(self) -> int:
        """Returns the number of values in the current entry."""
        return self._leaf.length * self._tree._cursor.count_of(self._leaf)

    GetNdata = GetLen

    def GetValue(self, i: int = 0) -> float:
        """Returns value `i` of the current entry as a float. An index beyond them is an error."""
        return float(self._number(i))

    def GetValueLong64(self, i: int = 0) -> int:
        """Returns value `i` of the current entry as an integer, which keeps all 64 bits."""
        return int(self._number(i))

    def GetValueString(self) -> str:
        """Returns the string in the current entry. A leaf of another type is an error."""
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


_BRANCH_CLASSES = {cls.__name__: cls for cls in (TBranch, TBranchElement, TBranchObject)}
LEAF_CLASSES: dict[str, type[TLeaf]] = {
    f"TLeaf{suffix}": type(
        f"TLeaf{suffix}", (TLeaf,), {"__module__": __name__, "__doc__": TLeaf.__doc__}
    )
    for suffix in (*"BCDFGILOS", "F16", "D32", "Element", "Object")
}


def branch_of(tree: TTree, summary: Summary) -> TBranch:
    """Makes the `TBranch`, or the subclass of it, that a summary describes."""
    return _BRANCH_CLASSES[summary.kind](tree, summary)


def branches_in(tree: TTree, mother: Summary | None) -> TObjArray:
    """Lists the sub-branches of `mother`, or with None the top-level branches."""
    return TObjArray._of(branch_of(tree, child) for child in tree._branches().children_of(mother))


def leaves_of(tree: TTree, branch: Summary) -> Iterator[TLeaf]:
    """Yields a branch's leaves, each in its own class, such as `TLeafF`."""
    for idx, leaf in enumerate(branch.leaves):
        yield LEAF_CLASSES.get(leaf.kind, TLeaf)(tree, branch, idx)


def _type_name(tree: TTree, branch: Summary, leaf: Leaf | None) -> str:
    if leaf and leaf.type_name:
        return leaf.type_name
    subtree = tree._current_subtree()
    if branch.mother_idx is None or subtree is None:
        # The leaf of a split collection is its counter.
        return "Int_t" if leaf and leaf.name == f"{branch.name}_" else branch.class_name
    return subtree.table.column(subtree.table.index(branch.path)).type_name
