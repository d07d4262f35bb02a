"""The methods by which a script reads a tree entry by entry."""

from __future__ import annotations

import operator
from collections.abc import Iterator
from typing import Any, TypeVar

from skirret._classes.messages import complain_as_root
from skirret._common.errors import ArgumentTypeError, Error, require_text
from skirret._tree import buffers
from skirret._tree.buffers import Buffer
from skirret._tree.columns import Column
from skirret._tree.state import TreeState
from skirret._tree.summaries import Summary

Self = TypeVar("Self", bound="Reading")

# What ROOT's `SetBranchAddress` gives for a name that is no branch.
_MISSING_BRANCH = -5
# And where it has no tree to look in.
_UNCHECKED = 5


class BranchAttribute:
    """Gives the value of a branch in whichever tree it is asked of.

    Python comes to `__getattr__` only after a search that fails, which takes several times as
    long as the value itself. So each name that a script has used gets one of these.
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
    def __init__(self, name: str = "", title: str = "") -> None:
        super().__init__(name, title)
        # The arguments of each `SetBranchAddress` that must be repeated in each file: a chain had
        # no files yet, or the branch is that of a friend which is saved with the file.
        self._waiting: dict[str, Any] = {}

    def GetEntry(self, entry: int = 0, getall: int = 0) -> int:
        """Goes to an entry, and fills the script's buffers. Gives 1, or 0 if there is none."""
        if getall and self._statuses:
            raise Error("GetEntry cannot read the branches that are off; use SetBranchStatus")
        return int(self._cursor.load(operator.index(entry)))

    GetEvent = GetEntry

    def LoadTree(self, entry: int) -> int:
        """Goes to an entry without filling buffers. Gives its number in its file, or below 0."""
        if not self._cursor.load(operator.index(entry), fills_buffers=False):
            self._cursor.leave()
            return -1 if not (self._pieces or self._is_tree) or entry == -1 else -2
        assert self._cursor.piece is not None
        return entry - self._cursor.piece.entries.start

    def GetReadEntry(self) -> int:
        return self._cursor.entry

    GetReadEvent = GetReadEntry

    def __iter__(self: Self) -> Iterator[Self]:
        load, entry = self._cursor.load, 0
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
        return [it for it in super().__dir__() if it in vars(self) or hasattr(type(self), it)]

    def SetBranchStatus(self, bname: str, status: bool = True, found: Any = None) -> None:
        """Switches the branches that match a name with wildcards on or off, in friends too.

        One that is off fills no buffer, is not cloned or filled, and no formula may use it.
        """
        count = 0
        for tree, pattern in self._candidates(require_text(bname, "the name of a branch")):
            tree._reconsider()
            tree._statuses.append((pattern, bool(status)))
            count += len(tree._branches().matching(pattern, tree._name))
        if found is not None:
            memoryview(found).cast("B")[:4].cast("I")[0] = count
        elif not count and bname != "*" and (self._is_tree or self._files):
            complain_as_root("TTree::SetBranchStatus", f"unknown branch -> {bname}")

    def GetBranchStatus(self, branchname: str) -> bool:
        found = self._branch_named(branchname)
        return found is not None and found[1].path not in found[0]._disabled()

    def SetBranchAddress(self, bname: str, address: Any) -> int:
        """Has `GetEntry` fill an array, a struct, a vector or a string from a branch."""
        self._waiting.pop(require_text(bname, "the name of a branch"), None)
        if not (self._is_tree or self._files):
            self._waiting[bname] = address
            return _UNCHECKED
        # A later file of a chain may have it.
        later = ((self, it) for piece in self._all_pieces() if (it := piece.branches.named(bname)))
        if (found := self._branch_named(bname) or next(later, None)) is None:
            complain_as_root("TTree::SetBranchAddress", f"unknown branch -> {bname}")
            return _MISSING_BRANCH
        tree, branch = found
        tree._bind(branch, address)
        if not self._keeps(tree):
            self._waiting[bname] = address
        return 0

    def ResetBranchAddress(self, branch: Any) -> None:
        branch.ResetAddress()

    def ResetBranchAddresses(self) -> None:
        """Those of its friends too. A clone then shares nothing with its original."""
        self._waiting.clear()
        for _, tree in self._family():
            tree._addresses.reset()

    def _branch_named(self, name: str) -> tuple[Any, Summary] | None:
        """The branch, and the tree or friend that has it."""
        for tree, own_name in self._candidates(require_text(name, "the name of a branch")):
            if branch := tree._branches().named(own_name):
                return tree, branch
        return None

    def _keeps(self, tree: TreeState) -> bool:
        """Whether that is itself, or a friend that it has in all its files."""
        stored = (friend.tree for friend in self._stored_friends[1])
        return tree is self or all(tree is not it for top in stored for _, it in top._family())

    def _bind_waiting(self, is_new_file: bool) -> None:
        for name, address in list(self._waiting.items()):
            if found := self._branch_named(name):
                found[0]._bind(found[1], address)
                if self._keeps(found[0]):
                    del self._waiting[name]
            elif is_new_file:
                complain_as_root("TChain::SetBranchAddress", f"unknown branch -> {name}")

    def _bind(self, branch: Summary, address: Any) -> None:
        """Gives one of its own branches a buffer. None takes that away."""
        made = {} if address is None or address is False else _buffers_for(branch, address)
        for name, buffer in made.items():
            piece = self._current_piece() if isinstance(buffer, buffers.Held) else None
            if isinstance(buffer, buffers.Held) and piece and (reader := piece.reader(name)):
                buffer.check(Column(reader.read(0, 0, 1).trees()[0]), branch.name)
        self._addresses.bind(branch.path, made)


def _buffers_for(branch: Summary, address: Any) -> dict[str, Buffer]:
    name = branch.name
    holds_numbers = bool(branch.leaves) and all(leaf.dtype for leaf in branch.leaves)
    if ty := buffers.object_type(address):
        if holds_numbers:
            raise ArgumentTypeError(f'the branch "{name}" cannot be read into a {ty.class_name}')
        return {branch.path: buffers.Held(address, ty)}
    if not holds_numbers:
        raise ArgumentTypeError(
            f'the branch "{name}" holds a {branch.class_name}. Only a std.vector, a std.string or'
            " one of ROOT's vectors can be its buffer; the tree's attribute gives any object"
        )
    memories = buffers.memories(address, branch.leaves, is_filled=True)
    return dict(zip(branch.column_names(), memories, strict=True))
