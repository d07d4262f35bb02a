"""`TTree`: what it says of itself, its branches and its friends."""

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
from skirret._tree.pieces import Piece, Pieces
from skirret._tree.querying import Querying
from skirret._tree.summaries import Branches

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

    Its branches are its attributes, and have the values of the current entry.
    """

    kMaxEntries = 2**63 - 1

    # Its first entry in the chain, if it is the tree of a chain's file.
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
        return self._count()

    def GetTree(self) -> TTree | None:
        return self

    def GetTreeNumber(self) -> int:
        return 0

    def GetChainOffset(self) -> int:
        return self._chain_offset

    def GetCurrentFile(self) -> Any:
        home = self.GetDirectory()
        return None if home is None else home.GetFile()

    def GetListOfBranches(self) -> TObjArray:
        return branches_in(self, None)

    def GetNbranches(self) -> int:
        return len(self._branches().children_of(None))

    def GetListOfLeaves(self) -> TObjArray:
        return TObjArray._of(leaf for it in self._branches() for leaf in leaves_of(self, it))

    def GetBranch(self, name: str) -> TBranch | None:
        """Its own or a friend's. None if there is none."""
        found = self._branch_named(name)
        return found and branch_of(*found)

    FindBranch = GetBranch

    def GetLeaf(self, name: str, leafname: str | None = None) -> TLeaf | None:
        """By its name, or by those of its branch and itself. None if there is none."""
        name = require_text(name, "a name") if leafname is None else f"{name}/{leafname}"
        for tree, own_name in self._candidates(name):
            branches = tree._branches()
            found = branches.leaf_named(own_name)
            if (branch := found[0] if found else branches.named(own_name)) and branch.leaves:
                leaves = list(leaves_of(tree, branch))  # type: ignore[arg-type]
                return leaves[branch.leaves.index(found[1]) if found else 0]
        return None

    FindLeaf = GetLeaf

    def GetTotBytes(self) -> int:
        return sum(branch.unpacked_bytes for branch in self._sized_branches())

    def GetZipBytes(self) -> int:
        return sum(branch.stored_bytes for branch in self._sized_branches())

    def IsFolder(self) -> bool:
        return True

    def AddFriend(self, friend: TTree | str, alias_or_file: Any = "") -> TFriendElement:
        """`AddFriend(tree[, alias])`, or `AddFriend("[alias=]tree"[, file])`."""
        if isinstance(friend, TTree):
            alias, tree = require_text(alias_or_file, "an alias"), friend
        else:
            alias, _, name = require_text(friend, "a friend").rpartition("=")
            tree = self._friend_named(name.strip(), alias_or_file)
        self._reconsider()
        self._friends.append((alias.strip() or tree._name, tree))
        return TFriendElement(*self._friends[-1])

    def RemoveFriend(self, friend: TTree) -> None:
        self._reconsider()
        self._friends = [(alias, tree) for alias, tree in self._friends if tree is not friend]

    def GetFriend(self, name: str) -> TTree | None:
        friends = (tree for alias, tree in self._family()[1:] if name in (alias, tree._name))
        return next((tree for tree in friends if isinstance(tree, TTree)), None)

    def GetListOfFriends(self) -> TList | None:
        elements = [TFriendElement(it.alias, it.tree) for it in self._friends_here()]
        return TList._of(elements) if elements else None

    def ReadFile(self, filename: Any, branchDescriptor: str = "", delimiter: str = " ") -> int:
        """Appends an entry for each line of a text file, and gives their number."""
        from skirret._tree.text_files import read_file

        return read_file(self, filename, require_text(branchDescriptor, "a leaf list"), delimiter)

    def Print(self, option: str = "") -> None:
        """Lists its branches, or those whose names match `option`, with their sizes."""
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
            {it: vars(self)[it] for it in _SETTINGS},
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: copy.copy(value) for name, value in state.items()})
        self._pieces = Pieces(self._files)

    def __repr__(self) -> str:
        return f'<{self.ClassName()} "{self._name}": {self._count()} entries>'

    def _sized_branches(self) -> Branches:
        return self._filling.sized_branches() if self._filling else self._branches()

    def _friend_named(self, name: str, file: Any) -> TTree:
        """Without a `file`, it is in the tree's own files."""
        own = None if file else self.GetDirectory()
        home = file if isinstance(file, directory.TDirectory) else own and own._top
        is_open = home is directory.memory or (home and id(home._top) in directory.open_files)
        if home and is_open and isinstance(found := home.Get(name), TTree):
            return found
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
        """That is how it learns that its file is closed."""
        home = self.GetDirectory()
        if home and home._top is not directory.memory and id(home._top) not in directory.open_files:
            # ROOT deletes the tree then, which parts it from its clones.
            self._addresses.disinherit()
            self._addresses.inherit(None)
        super()._leave_directory()
        self._pieces.close()


class TFriendElement(TNamed):
    def __init__(self, alias: str, tree: Any) -> None:
        files = [each.given_name or "" for each in tree._files if tree._is_tree]
        super().__init__(alias, next(iter(files), ""))
        self._tree = tree

    def GetTree(self) -> TTree:
        return self._tree  # type: ignore[no-any-return]

    def GetTreeName(self) -> str:
        return str(self._tree._name)


def tree_of(piece: Piece, name: str, class_name: str = "TTree") -> TTree:
    """The tree of a table that is open."""
    kind = classes.get(class_name, TTree)
    tree: TTree = (kind if issubclass(kind, TTree) else TTree)._blank(name, piece.table.title)
    tree._files += [piece.member] if piece.member else []
    tree._pieces.hold(piece)
    tree._aliases, tree._weight = dict(piece.table.aliases), piece.table.weight
    return tree


def stored_tree(home: Any, member: Member, name: str, class_name: str = "TTree") -> TTree:
    """The tree or the RNTuple at the path `name` in a file, whose directory `home` has it."""
    piece = Piece(member.open(), member)
    tree = tree_of(piece, name.rpartition("/")[2], class_name)
    if piece.table.is_tree:
        tree._join(home)
        return tree
    # The file's `Write` must pass over an RNTuple, which yet keeps its friends and its index.
    tree._owner = weakref.ref(home)
    kept: TTree = home._items_given.setdefault(member.table.rpartition("/")[2], tree)
    return kept
