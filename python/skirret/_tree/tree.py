"""`TTree`, with the methods that describe it, its branches and its friends."""

from __future__ import annotations

import copy
import weakref
from typing import Any

from skirret._classes import directory
from skirret._classes.base import TNamed, classes
from skirret._classes.lists import TList, TObjArray
from skirret._common.errors import ArgumentTypeError, Error, require_integer, require_text
from skirret._frame.chain import Member, chain_of
from skirret._tree import printing
from skirret._tree.branches import TBranch, TLeaf, branch_of, branches_in, leaves_of
from skirret._tree.copying import Copying
from skirret._tree.querying import Querying
from skirret._tree.subtrees import Subtree, Subtrees
from skirret._tree.summaries import Branches

# The attributes that a copy or a pickle of a tree keeps.
_SETTINGS = (
    "_files",
    "_is_tree",
    "_friends",
    "_keys",
    "_aliases",
    "_statuses",
    "_weight",
    "_members",
)


class TTree(Copying, Querying):
    """A tree of a file, or a new one, which joins the current directory.

    Its branches are its attributes, and have the values of the current entry. An RNTuple from
    `TFile.Get` is read through this class too.

    >>> with ROOT.TFile("examples/data/dimuon.root") as file:
    ...     all(len(event.Muon_pt) == event.nMuon for event in file.Get("Events"))
    True
    """

    kMaxEntries = 2**63 - 1

    # For a tree from a chain's `GetTree`, the chain's number for its first entry.
    _chain_offset = 0

    def __init__(
        self, name: str = "", title: str = "", splitlevel: int = 99, dir: Any = ...
    ) -> None:
        super().__init__(name, title)
        require_integer(splitlevel, "a split level")
        self._is_tree = True
        if dir is ...:
            self._join_current()
        else:
            self.SetDirectory(dir)
        self._filled()

    def GetEntriesFast(self) -> int:
        """Returns the number of entries. Only for a chain does it differ from `GetEntries`."""
        return self._count()

    def GetTree(self) -> TTree | None:
        """Returns the tree itself. A chain returns that of its current file."""
        return self

    def GetTreeNumber(self) -> int:
        """Returns 0. A chain returns the index of its current file."""
        return 0

    def GetChainOffset(self) -> int:
        """Returns the chain's number for the first entry, if the tree is from a chain, else 0."""
        return self._chain_offset

    def GetCurrentFile(self) -> Any:
        """Returns the file that the tree is in, or None."""
        folder = self.GetDirectory()
        return None if folder is None else folder.GetFile()

    def GetListOfBranches(self) -> TObjArray:
        """Returns the top-level branches, without those of friends."""
        return branches_in(self, None)

    def GetNbranches(self) -> int:
        """Returns the number of top-level branches."""
        return len(self._branches().children_of(None))

    def GetListOfLeaves(self) -> TObjArray:
        """Returns the leaves of all branches and sub-branches, without those of friends."""
        return TObjArray._of(
            leaf for branch in self._branches() for leaf in leaves_of(self, branch)
        )

    def GetBranch(self, name: str) -> TBranch | None:
        """Returns the branch of that name, here or in a friend, or None."""
        match = self._branch_named(name)
        return match and branch_of(*match)

    FindBranch = GetBranch

    def GetLeaf(self, name: str, leafname: str | None = None) -> TLeaf | None:
        """Returns a leaf by its name, or by its branch's name and its own. None if it is absent."""
        name = require_text(name, "a name") if leafname is None else f"{name}/{leafname}"
        for tree, local_name in self._candidates(name):
            branches = tree._branches()
            match = branches.leaf_named(local_name)
            if (branch := match[0] if match else branches.named(local_name)) and branch.leaves:
                leaves = list(leaves_of(tree, branch))  # type: ignore[arg-type]
                return leaves[branch.leaves.index(match[1]) if match else 0]
        return None

    FindLeaf = GetLeaf

    def GetTotBytes(self) -> int:
        """Returns the uncompressed bytes of all baskets. For a chain, of the current file."""
        return sum(branch.unpacked_bytes for branch in self._sized_branches())

    def GetZipBytes(self) -> int:
        """Returns the compressed bytes of all baskets. For a chain, of the current file."""
        return sum(branch.stored_bytes for branch in self._sized_branches())

    def IsFolder(self) -> bool:
        """Returns True, since a tree contains branches."""
        return True

    def AddFriend(self, friend: TTree | str, alias_or_file: Any = "") -> TFriendElement:
        """Makes another tree's branches readable as this one's, matched by entry or by index.

        The forms are `AddFriend(tree[, alias])` and `AddFriend("[alias=]name"[, file])`.

        >>> muons = ROOT.TNtuple("muons", "", "pt")
        >>> weights = ROOT.TNtuple("weights", "", "weight")
        >>> _ = muons.Fill(25), weights.Fill(0.5)
        >>> _ = muons.AddFriend(weights)
        >>> [muon.pt * muon.weight for muon in muons]
        [12.5]
        """
        if isinstance(friend, TTree):
            alias = require_text(alias_or_file, "an alias")
            tree = friend
        else:
            alias, _, name = require_text(friend, "a friend").rpartition("=")
            tree = self._friend_named(name.strip(), alias_or_file)
        self._invalidate()
        self._friends.append((alias.strip() or tree._name, tree))
        return TFriendElement(*self._friends[-1])

    def RemoveFriend(self, friend: TTree) -> None:
        """Removes a tree that `AddFriend` has added."""
        self._invalidate()
        self._friends = [(alias, tree) for alias, tree in self._friends if tree is not friend]

    def GetFriend(self, name: str) -> TTree | None:
        """Returns the friend, or friend's friend, with that alias or name, or None."""
        friends = (tree for alias, tree in self._with_friends()[1:] if name in (alias, tree._name))
        return next((tree for tree in friends if isinstance(tree, TTree)), None)

    def GetListOfFriends(self) -> TList | None:
        """Returns a `TFriendElement` for each direct friend, or None if there are none."""
        elements = [TFriendElement(friend.alias, friend.tree) for friend in self._friends_here()]
        return TList._of(elements) if elements else None

    def ReadFile(self, filename: Any, branchDescriptor: str = "", delimiter: str = " ") -> int:
        """Appends an entry for each line of a text file, and returns their number.

        A tree without branches gets those of the leaf list `branchDescriptor`, or else of the
        file's first line. A line that does not parse is an error.
        """
        from skirret._tree.text_files import read_file

        return read_file(self, filename, require_text(branchDescriptor, "a leaf list"), delimiter)

    def Print(self, option: str = "") -> None:
        """Prints the branches with their sizes: all, or those that a name with a `*` matches."""
        branches = self._sized_branches()
        printing.print_tree(self._name, self._title, self._count(), branches, option)

    def Show(self, entry: int = -1, lenmax: int = 20) -> None:
        """Prints the values of an entry, by default the current one."""
        if (entry != -1 and not self.GetEntry(entry)) or self._cursor.entry < 0:
            raise Error(f"the tree has no entry {entry} to show")
        printing.show(self, lenmax)

    def __reduce_ex__(self, _: object) -> Any:
        """A copy or a pickle has the same files and settings, but no directory, entry or buffer."""
        if self._filling or (self._is_tree and not self._files):
            raise Error("a tree that is in no file cannot be copied or pickled; use CloneTree")
        return (
            type(self)._blank,
            (self._name, self._title),
            {name: vars(self)[name] for name in _SETTINGS},
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: copy.copy(value) for name, value in state.items()})
        self._subtrees = Subtrees(self._files)

    def __repr__(self) -> str:
        return f'<{self.ClassName()} "{self._name}": {self._count()} entries>'

    def _sized_branches(self) -> Branches:
        return self._filling.sized_branches() if self._filling else self._branches()

    def _friend_named(self, name: str, file: Any) -> TTree:
        """Finds a friend by name in `file`, or without one in the tree's own files."""
        own_directory = None if file else self.GetDirectory()
        folder = (
            file if isinstance(file, directory.TDirectory) else own_directory and own_directory._top
        )
        is_open = folder is directory.memory or (folder and id(folder._top) in directory.open_files)
        if folder and is_open and isinstance(tree := folder.Get(name), TTree):
            return tree
        friend: TTree = TTree._blank(name, "")
        if file:
            friend._files += chain_of(name, file)._files
        else:
            friend._files += [member._replace(table=name) for member in self._files]
        if not friend._files:
            raise ArgumentTypeError(
                f'there is no tree "{name}"; give its file too, or the tree itself'
            )
        return friend

    def _leave_directory(self) -> None:
        """Leaves the directory. This is also how a tree learns that its file is closed."""
        folder = self.GetDirectory()
        if (
            folder
            and folder._top is not directory.memory
            and id(folder._top) not in directory.open_files
        ):
            # ROOT deletes the tree when its file closes, which detaches its clones.
            self._addresses.detach_children()
            self._addresses.inherit(None)
        super()._leave_directory()
        self._subtrees.close()


class TFriendElement(TNamed):
    """A tree's link to one friend. Its name is the alias, and its title the friend's file."""

    def __init__(self, alias: str, tree: Any) -> None:
        files = [member.given_name or "" for member in tree._files if tree._is_tree]
        super().__init__(alias, next(iter(files), ""))
        self._tree = tree

    def GetTree(self) -> TTree:
        """Returns the friend itself."""
        return self._tree  # type: ignore[no-any-return]

    def GetTreeName(self) -> str:
        """Returns the friend's own name, which may differ from its alias."""
        return str(self._tree._name)


def tree_of(subtree: Subtree, name: str, class_name: str = "TTree") -> TTree:
    """Makes a tree of an open table, as the subclass of `TTree` that `class_name` names."""
    kind = classes.get(class_name, TTree)
    tree: TTree = (kind if issubclass(kind, TTree) else TTree)._blank(name, subtree.table.title)
    tree._files += [subtree.member] if subtree.member else []
    tree._subtrees.hold(subtree)
    tree._aliases = dict(subtree.table.aliases)
    tree._weight = subtree.table.weight
    return tree


def stored_tree(folder: Any, member: Member, name: str, class_name: str = "TTree") -> TTree:
    """Opens the tree or the RNTuple at the path `name` of a file, as an object of `folder`."""
    subtree = Subtree(member.open(), member)
    tree = tree_of(subtree, name.rpartition("/")[2], class_name)
    if subtree.table.is_tree:
        tree._join(folder)
        return tree
    # An RNTuple does not join the directory, so that the file's `Write` skips it. It is cached
    # there instead, so that it keeps its friends and its index.
    tree._owner = weakref.ref(folder)
    cached: TTree = folder._item_cache.setdefault(member.table.rpartition("/")[2], tree)
    return cached
