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
from skirret._classes.options import words_in
from skirret._common import locations
from skirret._common.errors import Error, require_integer, require_text
from skirret._frame.chain import Member
from skirret._tree import printing
from skirret._tree.addresses import Inheritance
from skirret._tree.formulas import MAX_ENTRIES
from skirret._tree.pieces import Piece
from skirret._tree.tree import TTree, tree_of
from skirret._tree.writing import Writing


class TChainElement(TNamed):
    """One file of a chain. Its name is the tree's, and its title the file's."""

    def __init__(self, member: Member) -> None:
        super().__init__(member.table, member.given_name or _core.public_name(member.location))


class TChain(TTree):
    kBigNumber = MAX_ENTRIES

    # Whether ROOT would have opened each file as it was added.
    _is_counted = False
    # The piece that `GetTree` and `GetFile` were last asked in, and what they gave.
    _current_tree: tuple[Piece, TTree] | None = None
    _current_file: tuple[Piece, Any] | None = None

    def __init__(self, name: str = "", title: str = "") -> None:
        Writing.__init__(self, require_text(name, "the name of a table"), title)
        self._is_counted, self._current_tree, self._current_file = True, None, None

    def Add(self, files: locations.FileName | TChain, nentries: int = MAX_ENTRIES) -> int:
        """A file, a glob or a chain. `file.root?#table` or `file.root/table` names a table."""
        if isinstance(files, TTree):
            return self._extend(list(files._files), nentries)
        if isinstance(files, str) and not files.strip():
            return 0
        name, table = self._file_and_table(files)
        return self._extend([Member(*match, table) for match in locations.matches(name)], nentries)

    def AddFile(
        self, files: locations.FileName, nentries: int = MAX_ENTRIES, tname: str = ""
    ) -> int:
        """One file, whose name is no glob."""
        name, table = self._file_and_table(files)
        return self._extend([Member(*locations.literal(name), tname or table)], nentries)

    def GetNtrees(self) -> int:
        return len(self._files)

    def GetListOfFiles(self) -> TObjArray:
        return TObjArray._of(map(TChainElement, self._files))

    def GetEntriesFast(self) -> int:
        """`kMaxEntries` until the files have been counted."""
        return self._count() if self._is_counted or self._pieces.are_counted else MAX_ENTRIES

    def GetTreeNumber(self) -> int:
        return -1 if self._cursor.piece is None else self._cursor.piece.number

    def GetChainOffset(self) -> int:
        """The first entry of the current file."""
        return 0 if self._cursor.piece is None else self._cursor.piece.entries.start

    def GetReadEntry(self) -> int:
        return -1 if self._cursor.has_missed else self._cursor.entry

    GetReadEvent = GetReadEntry

    def GetTreeOffset(self) -> list[int]:
        """The first entry of each file, and then the number of entries."""
        self._count()
        return [0, *self._pieces.ends]

    def GetTree(self) -> TTree | None:
        """That of the current file. It follows the chain there, and shares its addresses."""
        if (piece := self._cursor.piece) is None or piece.member is None:
            return None
        if self._current_tree is None:
            name = piece.member.table.rpartition("/")[2]
            tree = tree_of(Piece(piece.table, piece.member), name)
            tree._chain_offset = piece.entries.start
            tree._addresses.inherit(Inheritance(self._addresses, None))
            self._current_tree = piece, tree
            self._lead(self._cursor.entry)
        return self._current_tree[1]

    def GetCurrentFile(self) -> Any:
        if (piece := self._cursor.piece) is None or piece.member is None:
            return None
        if self._current_file is None or self._current_file[0] is not piece:
            location, given_name, *_ = piece.member
            name = given_name if given_name and locations.one(given_name) == location else location
            with directory.TDirectory.TContext():
                self._current_file = piece, TFile(name)
        return self._current_file[1]

    def GetFile(self) -> Any:
        """Likewise, but it goes to the first entry if there is no current one."""
        if self._cursor.piece is None:
            self.LoadTree(0)
        return self.GetCurrentFile()

    def Merge(self, name: locations.FileName, option: str = "") -> int:
        """Writes all its entries into one tree of a new file."""
        words_in(option, "Merge", "fast")
        with TFile(name, "RECREATE", "chain files"):
            self.CloneTree(-1, option).Write()
        return 1

    def Reset(self, option: str = "") -> None:
        """Forgets its files, and its buffers."""
        words_in(option, "Reset", "")
        self._cursor.close()
        vars(self).pop("_index", None)
        friends, aliases = self._friends, self._aliases
        TChain.__init__(self, self._name, self._title)
        self._friends, self._aliases = friends, aliases

    def Print(self, option: str = "") -> None:
        for piece in self._all_pieces():
            file = TChainElement(piece.member).GetTitle()
            print("*" * 78, f"*Chain   :{self._name:10}: {file:54} *", "*" * 78, sep="\n")
            table = piece.table
            printing.print_tree(self._name, table.title, table.num_entries, piece.branches, option)

    def __repr__(self) -> str:
        return f'<TChain "{self._name}": {len(self._files)} files>'

    def _lead(self, entry: int) -> bool:
        if self._current_tree is None:
            return False
        piece, tree = self._current_tree
        if piece is not self._cursor.piece:
            tree._cursor.leave("its chain has gone on to another file")
            self._current_tree = None
            return False
        if tree._statuses != self._statuses:
            tree._reconsider()
            tree._statuses = list(self._statuses)
        return tree._cursor.keep_up(entry - piece.entries.start)

    def _file_and_table(self, name: locations.FileName) -> tuple[locations.FileName, str]:
        if not isinstance(name, str) or os.path.lexists(name):
            return name, self._name
        named = re.fullmatch(r"(.+?)\?#(.+)|(.+\.root)/((?:(?!\.root).)+)", name.strip())
        return (named[1] or named[3], named[2] or named[4]) if named else (name, self._name)

    def _extend(self, members: list[Member], nentries: int) -> int:
        """ROOT believes a positive `nentries`, unless it is the largest."""
        if 0 < require_integer(nentries, "nentries") < MAX_ENTRIES:
            for member in members:
                if (found := member.open().num_entries) != nentries:
                    name = _core.public_name(member.location)
                    raise Error(f"{name} has {found} entries, and not the {nentries} given to Add")
        self._is_counted &= nentries < MAX_ENTRIES
        self._files += members
        vars(self).pop("_index", None)
        self._reconsider()
        return len(members)
