"""`TChain`: the trees of many files as one."""

from __future__ import annotations

import os
import re
from typing import Any

from skirret import _core
from skirret._classes import directory
from skirret._classes.base import TNamed
from skirret._classes.files import TFile
from skirret._classes.lists import TObjArray
from skirret._classes.options import parse_options
from skirret._common import locations
from skirret._common.errors import Error, require_integer, require_text
from skirret._frame.chain import Member
from skirret._tree import printing
from skirret._tree.addresses import Inheritance
from skirret._tree.formulas import MAX_ENTRIES
from skirret._tree.subtrees import Subtree
from skirret._tree.tree import TTree, tree_of
from skirret._tree.writing import Writing


class TChainElement(TNamed):
    """One file of a chain. Its name is the tree's, and its title the file's."""

    def __init__(self, member: Member) -> None:
        super().__init__(member.table, member.given_name or _core.public_name(member.location))


class TChain(TTree):
    """The trees of many files, read as one. A file is opened when its entries are first needed.

    >>> chain = ROOT.TChain("Events")
    >>> for _ in range(2):
    ...     _ = chain.Add("examples/data/dimuon.root")
    >>> chain.GetEntries(), chain.GetTreeOffset()
    (26000, [0, 13000, 26000])
    """

    kBigNumber = MAX_ENTRIES

    # Whether ROOT would have opened each file as it was added.
    _is_counted = False
    # The results of `GetTree` and `GetFile`, each with the subtree that it is for.
    _current_tree: tuple[Subtree, TTree] | None = None
    _current_file: tuple[Subtree, Any] | None = None

    def __init__(self, name: str = "", title: str = "") -> None:
        Writing.__init__(self, require_text(name, "the name of a table"), title)
        self._is_counted = True
        self._current_tree = None
        self._current_file = None

    def Add(self, files: locations.FileName | TChain, nentries: int = MAX_ENTRIES) -> int:
        """Appends a file, the matches of a glob, or a chain. Returns the number of files added.

        `"file.root?#name"` or `"file.root/name"` names another tree than the chain's. Unlike in
        ROOT, a positive `nentries` is checked against each file.

        >>> ROOT.TChain("Events").Add("examples/data/dimu*.root")
        1
        """
        if isinstance(files, TTree):
            return self._extend(list(files._files), nentries)
        if isinstance(files, str) and not files.strip():
            return 0
        name, table = self._file_and_table(files)
        return self._extend([Member(*match, table) for match in locations.matches(name)], nentries)

    def AddFile(
        self, files: locations.FileName, nentries: int = MAX_ENTRIES, tname: str = ""
    ) -> int:
        """Appends one file, whose name is not a glob. `tname` names its tree. Returns 1."""
        name, table = self._file_and_table(files)
        return self._extend([Member(*locations.literal(name), tname or table)], nentries)

    def GetNtrees(self) -> int:
        """Returns the number of files."""
        return len(self._files)

    def GetListOfFiles(self) -> TObjArray:
        """Returns an element for each file, named after the tree and titled after the file."""
        return TObjArray._of(map(TChainElement, self._files))

    def GetEntriesFast(self) -> int:
        """Returns the number of entries, or `kMaxEntries` until the files have been counted."""
        return self._count() if self._is_counted or self._subtrees.are_counted else MAX_ENTRIES

    def GetTreeNumber(self) -> int:
        """Returns the index of the current file, or -1 before an entry is loaded."""
        return -1 if self._cursor.subtree is None else self._cursor.subtree.number

    def GetChainOffset(self) -> int:
        """Returns the chain's number for the first entry of the current file."""
        return 0 if self._cursor.subtree is None else self._cursor.subtree.entries.start

    def GetReadEntry(self) -> int:
        """Returns the current entry, or -1 if there is none or the last read found no entry."""
        return -1 if self._cursor.has_missed else self._cursor.entry

    GetReadEvent = GetReadEntry

    def GetTreeOffset(self) -> list[int]:
        """Returns the first entry of each file, and then the number of entries."""
        self._count()
        return [0, *self._subtrees.ends]

    def GetTree(self) -> TTree | None:
        """Returns the current file's tree, or None. It follows the chain and shares its buffers."""
        if (subtree := self._cursor.subtree) is None or subtree.member is None:
            return None
        if self._current_tree is None:
            name = subtree.member.table.rpartition("/")[2]
            tree = tree_of(Subtree(subtree.table, subtree.member), name)
            tree._chain_offset = subtree.entries.start
            tree._addresses.inherit(Inheritance(self._addresses, None))
            self._current_tree = subtree, tree
            self._sync_current_tree(self._cursor.entry)
        return self._current_tree[1]

    def GetCurrentFile(self) -> Any:
        """Returns the current file as a `TFile`, or None before an entry is loaded."""
        if (subtree := self._cursor.subtree) is None or subtree.member is None:
            return None
        if self._current_file is None or self._current_file[0] is not subtree:
            location, given_name, *_ = subtree.member
            name = given_name if given_name and locations.one(given_name) == location else location
            with directory.TDirectory.TContext():
                self._current_file = subtree, TFile(name)
        return self._current_file[1]

    def GetFile(self) -> Any:
        """Returns the current file as a `TFile`. Without a current entry, it loads the first."""
        if self._cursor.subtree is None:
            self.LoadTree(0)
        return self.GetCurrentFile()

    def Merge(self, name: locations.FileName, option: str = "") -> int:
        """Writes all entries into one tree of a new file, and returns 1."""
        parse_options(option, "Merge", "fast")
        with TFile(name, "RECREATE", "chain files"):
            self.CloneTree(-1, option).Write()
        return 1

    def Reset(self, option: str = "") -> None:
        """Forgets the files and the buffers. Friends and aliases stay."""
        parse_options(option, "Reset", "")
        self._cursor.close()
        vars(self).pop("_index", None)
        friends = self._friends
        aliases = self._aliases
        TChain.__init__(self, self._name, self._title)
        self._friends = friends
        self._aliases = aliases

    def Print(self, option: str = "") -> None:
        """Prints the tree of each file, as `TTree.Print` does."""
        for subtree in self._all_subtrees():
            file = TChainElement(subtree.member).GetTitle()
            print("*" * 78, f"*Chain   :{self._name:10}: {file:54} *", "*" * 78, sep="\n")
            table = subtree.table
            printing.print_tree(
                self._name, table.title, table.num_entries, subtree.branches, option
            )

    def __repr__(self) -> str:
        return f'<TChain "{self._name}": {len(self._files)} files>'

    def _sync_current_tree(self, entry: int) -> bool:
        if self._current_tree is None:
            return False
        subtree, tree = self._current_tree
        if subtree is not self._cursor.subtree:
            tree._cursor.leave("its chain has gone on to another file")
            self._current_tree = None
            return False
        if tree._statuses != self._statuses:
            tree._invalidate()
            tree._statuses = list(self._statuses)
        return tree._cursor.follow(entry - subtree.entries.start)

    def _file_and_table(self, name: locations.FileName) -> tuple[locations.FileName, str]:
        if not isinstance(name, str) or os.path.lexists(name):
            return name, self._name
        named = re.fullmatch(r"(.+?)\?#(.+)|(.+\.root)/((?:(?!\.root).)+)", name.strip())
        return (named[1] or named[3], named[2] or named[4]) if named else (name, self._name)

    def _extend(self, members: list[Member], nentries: int) -> int:
        """Appends files. ROOT trusts a positive `nentries` below the maximum, so it is checked."""
        if 0 < require_integer(nentries, "nentries") < MAX_ENTRIES:
            for member in members:
                if (actual := member.open().num_entries) != nentries:
                    name = _core.public_name(member.location)
                    raise Error(f"{name} has {actual} entries, and not the {nentries} given to Add")
        self._is_counted &= nentries < MAX_ENTRIES
        self._files += members
        vars(self).pop("_index", None)
        self._invalidate()
        return len(members)
