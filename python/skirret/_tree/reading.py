"""The methods by which a script reads a tree entry by entry."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any, TypeVar

from skirret._classes.messages import print_root_error
from skirret._common.errors import ArgumentTypeError, Error, require_text
from skirret._tree import buffers
from skirret._tree.buffers import Buffer
from skirret._tree.columns import Column
from skirret._tree.state import TreeState
from skirret._tree.summaries import Summary

Self = TypeVar("Self", bound="Reading")

# The result of ROOT's `SetBranchAddress` for a name that is no branch.
_MISSING_BRANCH = -5
# Its result for a chain that has no file to look in yet.
_UNCHECKED = 5


class BranchAttribute:
    """A descriptor that returns a branch's value in whichever tree it is read from.

    Python calls `__getattr__` only after a failed search, which takes several times as long as the
    value itself. So each name that a script has used gets one of these on the class. It holds only
    the name, and so is right for every tree.
    """

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, tree: TreeState | None, owner: type | None = None) -> Any:
        if tree is None:
            raise AttributeError(self._name)
        cursor = tree._cursor
        return cursor.attributes[self._name][cursor.row]


class Reading(TreeState, name=""):
    """The methods of `TTree` that move through its entries and bind buffers."""

    def __init__(self, name: str = "", title: str = "") -> None:
        super().__init__(name, title)
        # The arguments of each `SetBranchAddress` that must be repeated in each file: a chain had
        # no files yet, or the branch is that of a friend which is saved with the file.
        self._waiting: dict[str, Any] = {}

    def GetEntry(self, entry: int = 0, getall: int = 0) -> int:
        """Moves to an entry, and fills the script's buffers.

        Returns 1, or 0 if there is no such entry. ROOT returns the number of bytes read.

        >>> ntuple = ROOT.TNtuple("muons", "", "pt")
        >>> _ = ntuple.Fill(25)
        >>> ntuple.GetEntry(0), ntuple.pt, ntuple.GetEntry(1)
        (1, 25.0, 0)
        """
        if getall and self._statuses:
            raise Error("GetEntry cannot read the branches that are off; use SetBranchStatus")
        return int(self._cursor.load(operator.index(entry)))

    GetEvent = GetEntry

    def LoadTree(self, entry: int) -> int:
        """Moves to an entry without filling buffers. Returns its number in its file, or below 0."""
        if not self._cursor.load(operator.index(entry), fills_buffers=False):
            self._cursor.leave()
            return -1 if not (self._subtrees or self._is_tree) or entry == -1 else -2
        assert self._cursor.subtree is not None
        return entry - self._cursor.subtree.entries.start

    def GetReadEntry(self) -> int:
        """Returns the current entry, or -1 if there is none."""
        return self._cursor.entry

    GetReadEvent = GetReadEntry

    def __iter__(self: Self) -> Iterator[Self]:
        """Moves through all entries, and yields the tree itself at each."""
        load = self._cursor.load
        entry = 0
        while load(entry):
            yield self
            entry += 1

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or "_cursor" not in vars(self):
            raise self._lack_of(name)
        value = self._cursor.attributes[name][self._cursor.row]
        if not name.startswith("_") and name not in vars(Reading):
            setattr(Reading, name, BranchAttribute(name))
        return value

    def __dir__(self) -> list[str]:
        return [
            name for name in super().__dir__() if name in vars(self) or hasattr(type(self), name)
        ]

    def SetBranchStatus(self, bname: str, status: bool = True, found: Any = None) -> None:
        """Switches the branches that match a name with wildcards on or off, in friends too.

        A branch that is off fills no buffer, is not cloned or filled, and no formula may use it.
        `found` receives the number of matches.

        >>> ntuple = ROOT.TNtuple("muons", "", "pt:eta:phi")
        >>> ntuple.SetBranchStatus("p*", False)
        >>> ntuple.GetBranchStatus("pt"), ntuple.GetBranchStatus("eta")
        (False, True)
        """
        count = 0
        for tree, pattern in self._candidates(require_text(bname, "the name of a branch")):
            tree._invalidate()
            tree._statuses.append((pattern, bool(status)))
            count += len(tree._branches().matching(pattern, tree._name))
        if found is not None:
            memoryview(found).cast("B")[:4].cast("I")[0] = count
        elif not count and bname != "*" and (self._is_tree or self._files):
            print_root_error("TTree::SetBranchStatus", f"unknown branch -> {bname}")

    def GetBranchStatus(self, branchname: str) -> bool:
        """Returns whether a branch exists and is on."""
        match = self._branch_named(branchname)
        return match is not None and match[1].path not in match[0]._disabled()

    def SetBranchAddress(self, bname: str, address: Any) -> int:
        """Makes `GetEntry` fill an array, a struct, a vector or a string from a branch.

        Returns 0, or -5 if there is no such branch, or 5 for a chain without files. A buffer of
        another type than the branch is an error.

        >>> ntuple = ROOT.TNtuple("muons", "", "pt")
        >>> _ = ntuple.Fill(25)
        >>> pt = np.zeros(1, "float32")
        >>> _ = ntuple.SetBranchAddress("pt", pt)
        >>> _ = ntuple.GetEntry(0)
        >>> pt.tolist()
        [25.0]
        """
        self._waiting.pop(require_text(bname, "the name of a branch"), None)
        if not (self._is_tree or self._files):
            self._waiting[bname] = address
            return _UNCHECKED
        # A later file of a chain may have the branch.
        later = (
            (self, summary)
            for subtree in self._all_subtrees()
            if (summary := subtree.branches.named(bname))
        )
        if (match := self._branch_named(bname) or next(later, None)) is None:
            print_root_error("TTree::SetBranchAddress", f"unknown branch -> {bname}")
            return _MISSING_BRANCH
        tree, branch = match
        tree._bind(branch, address)
        if not self._is_in_all_files(tree):
            self._waiting[bname] = address
        return 0

    def ResetBranchAddress(self, branch: Any) -> None:
        """Unbinds the buffer of a `TBranch`."""
        branch.ResetAddress()

    def ResetBranchAddresses(self) -> None:
        """Unbinds all buffers, in friends too. A clone then shares nothing with its original."""
        self._waiting.clear()
        for _, tree in self._with_friends():
            tree._addresses.reset()

    def _branch_named(self, name: str) -> tuple[Any, Summary] | None:
        """Returns the tree or friend that has a branch, and that branch. None if none has it."""
        for tree, local_name in self._candidates(require_text(name, "the name of a branch")):
            if branch := tree._branches().named(local_name):
                return tree, branch
        return None

    def _is_in_all_files(self, tree: TreeState) -> bool:
        """Returns whether `tree` is this one, or a friend that it has in every file."""
        stored = (friend.tree for friend in self._stored_friends[1])
        return tree is self or all(
            tree is not member for top in stored for _, member in top._with_friends()
        )

    def _bind_waiting(self, is_new_file: bool) -> None:
        for name, address in list(self._waiting.items()):
            if match := self._branch_named(name):
                match[0]._bind(match[1], address)
                if self._is_in_all_files(match[0]):
                    del self._waiting[name]
            elif is_new_file:
                print_root_error("TChain::SetBranchAddress", f"unknown branch -> {name}")

    def _bind(self, branch: Summary, address: Any) -> None:
        """Binds a buffer to one of this tree's own branches. None unbinds it."""
        bound = {} if address is None or address is False else _buffers_for(branch, address)
        for name, buffer in bound.items():
            subtree = self._current_subtree() if isinstance(buffer, buffers.ObjectBuffer) else None
            if (
                isinstance(buffer, buffers.ObjectBuffer)
                and subtree
                and (reader := subtree.reader(name))
            ):
                buffer.check(Column(reader.read(0, 0, 1).trees()[0]), branch.name)
        self._addresses.bind(branch.path, bound)


def _buffers_for(branch: Summary, address: Any) -> dict[str, Buffer]:
    name = branch.name
    holds_numbers = bool(branch.leaves) and all(leaf.dtype for leaf in branch.leaves)
    if ty := buffers.object_type(address):
        if holds_numbers:
            raise ArgumentTypeError(f'the branch "{name}" cannot be read into a {ty.class_name}')
        return {branch.path: buffers.ObjectBuffer(address, ty)}
    if not holds_numbers:
        raise ArgumentTypeError(
            f'the branch "{name}" holds a {branch.class_name}. Only a std.vector, a std.string or'
            " one of ROOT's vectors can be its buffer; the tree's attribute gives any object"
        )
    memories = buffers.leaf_buffers(address, branch.leaves, is_filled=True)
    return dict(zip(branch.column_names(), memories, strict=True))
