"""`TChain`, and the tree that `TFile.Get` gives: files with their friends and their index."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from skirret import _core, _files
from skirret._errors import Error, require_integer, require_text
from skirret._public import Public
from skirret._remote.access import Access, StorageOptions

# ROOT's `kMaxEntries`, which stands for an unknown number.
_MOST_ENTRIES = 2**63 - 1


class Member(NamedTuple):
    """A table in a file. The core reads these by name."""

    location: _files.Location
    given_name: str | None
    table: str
    sample_idx: int | None = None


class Chain(Public):
    """ROOT's `TChain`, and what `TFile.Get` gives for a table. It is for passing to a frame."""

    _for_operators = "; pass it to RDataFrame"

    def __init__(self, name: str = "", title: str = "") -> None:
        self._name = require_text(name, "the name of a table")
        self._title = require_text(title, "a title")
        self._members: list[Member] = []
        self._friends: list[tuple[str, Chain]] = []
        # Whether it stands for a `TTree`, whose stored index counts, and whose stored friends count
        # among all its columns.
        self._is_tree = False
        # The formulas of the major and the minor key, once an index is built.
        self._keys: tuple[str, str] | None = None
        # For a tree of an open file, what finds the other objects of that.
        self._find_in_file: Callable[[str], object] = lambda _: None

    @classmethod
    def _public_name(cls) -> str:
        return "TTree or TChain"

    @classmethod
    def _advice(cls, name: str) -> str:
        return super()._advice(name) or "pass it to RDataFrame"

    def GetName(self) -> str:
        return self._name.rpartition("/")[2] if self._is_tree else self._name

    def GetTitle(self) -> str:
        return self._table(self._members[0]).title if self._is_tree else self._title

    def Add(self, files: _files.FileName | Chain, nentries: int = 0) -> int:
        """A file, a glob or a chain. `file.root?#table` or `file.root/table` names a table."""
        if isinstance(files, Chain):
            return self._extend(files._members, nentries)
        if isinstance(files, str) and not files.strip():
            return 0
        name, table = self._file_and_table(files)
        return self._extend([Member(*match, table) for match in _files.matches(name)], nentries)

    def AddFile(self, files: _files.FileName, nentries: int = 0, tname: str = "") -> int:
        """One file, whose name is no glob."""
        name, table = self._file_and_table(files)
        return self._extend([Member(*_files.literal(name), tname or table)], nentries)

    def _file_and_table(self, name: _files.FileName) -> tuple[_files.FileName, str]:
        if not isinstance(name, str) or os.path.lexists(name):
            return name, self._name
        named = re.fullmatch(r"(.+?)\?#(.+)|(.+\.root)/((?:(?!\.root).)+)", name.strip())
        return (named[1] or named[3], named[2] or named[4]) if named else (name, self._name)

    def _extend(self, members: list[Member], nentries: int) -> int:
        """ROOT believes a positive `nentries`, unless it is the largest."""
        count = len(members)
        if 0 < require_integer(nentries, "nentries") < _MOST_ENTRIES:
            for member in members:
                if (found := self._table(member).num_entries) != nentries:
                    name = _core.public_name(member.location)
                    raise Error(f"{name} has {found} entries, and not the {nentries} given to Add")
        self._members += members
        return count

    def AddFriend(self, friend: Chain | str, alias_or_file: Any = "") -> None:
        """`AddFriend(chain[, alias])`, or `AddFriend("[alias=]table"[, file])`."""
        if isinstance(friend, Chain):
            self._friends.append((require_text(alias_or_file, "an alias") or friend._name, friend))
            return
        alias, _, table = require_text(friend, "a friend").rpartition("=")
        if alias_or_file:
            chain = chain_of(table.strip(), alias_or_file)
        elif isinstance(found := self._find_in_file(table.strip()), Chain):
            chain = found
        else:
            chain = Chain(table.strip())
            chain._members = [member._replace(table=chain._name) for member in self._members]
        chain._is_tree = True
        self._friends.append((alias.strip() or chain._name, chain))

    def BuildIndex(self, majorname: str, minorname: str = "0") -> int:
        """As a friend, have its entries matched by these keys, which the main table has too."""
        keys = require_text(majorname, "a key"), require_text(minorname, "a key")
        _core.Indexed(self._members, keys, Access(each.location for each in self._members).core)
        self._keys = keys
        return self.GetEntries() if self._is_tree else self.GetNtrees()

    def GetEntries(self) -> int:
        access = Access(member.location for member in self._members)
        return sum(self._table(member, access).num_entries for member in self._members)

    def GetNtrees(self) -> int:
        return len(self._members)

    @staticmethod
    def _table(member: Member, access: Access | None = None) -> _core.Table:
        access = access or Access([member.location])
        return _core.File(member.location, access.core).table(member.table)

    def __repr__(self) -> str:
        return f'<TChain "{self._name}": {len(self._members)} files>'


def chain_of(table: str, files: Any, storage_options: StorageOptions = None) -> Chain:
    chain = Chain(table)
    chain._members = [Member(*match, table) for match in _files.matches(files, storage_options)]
    return chain
