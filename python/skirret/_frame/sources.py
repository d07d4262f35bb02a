"""What a frame reads: files with their friends and samples, or arrays."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from skirret import _core, _files
from skirret._errors import ArgumentTypeError, Error, require_integer, require_text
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
        # Whether it stands for a `TTree`, whose stored friends count among all its columns.
        self._is_tree = False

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
        else:
            chain = Chain(table.strip())
            chain._members = [member._replace(table=chain._name) for member in self._members]
        self._friends.append((alias.strip() or chain._name, chain))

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


@dataclass
class Source:
    chain: Chain = field(default_factory=Chain)
    # What stands in for the chain.
    in_memory: _core.Table | None = None
    samples: list[dict[str, Any]] = field(default_factory=list)
    # The first, and the one after the last.
    entries: tuple[int, int] | None = None

    def locations(self) -> list[_files.Location]:
        chains = [self.chain, *(friend for _, friend in self.chain._friends)]
        return [member.location for chain in chains for member in chain._members]

    def dataset(self, skips_bad_files: bool, access: Access) -> _core.Dataset:
        if any(friend._friends for _, friend in self.chain._friends):
            raise Error("friends of friends are not supported; add each to the main chain")
        friends = [(alias, (friend._members, None)) for alias, friend in self.chain._friends]
        main = (self.in_memory or self.chain._members, None)
        return dataset(main, friends, self.samples, "bad" if skips_bad_files else "nothing", access)

    def __str__(self) -> str:
        if self.in_memory:
            if not self.in_memory.columns():
                return f"Empty dataframe filling {self.in_memory.num_entries} rows"
            return f"Dataframe of {self.in_memory.num_entries} entries in memory"
        chains = [
            ("Dataframe from", self.chain),
            *((f"with the friend {alias}:", each) for alias, each in self.chain._friends),
        ]
        return "\n".join(
            f"{title} {chain._members[0].table} in"
            + "".join(f"\n  {_core.public_name(member.location)}" for member in chain._members)
            for title, chain in chains
        )


# Files or arrays, and the partition on them unless they are read whole.
Part = tuple[_core.Table | list[Member], dict[str, int] | None]


def dataset(
    main: Part,
    friends: Sequence[tuple[str, Part]],
    samples: list[dict[str, Any]],
    skips: str,
    access: Access,
) -> _core.Dataset:
    chains = [
        (alias, (members, json.dumps(partition)))
        for alias, (members, partition) in [("", main), *friends]
    ]
    return _core.Dataset(
        chains[0][1], chains[1:], json.dumps(samples), json.dumps(skips), access.core
    )


def exported(table: _core.Table) -> tuple[int, list[tuple[str, Any]]]:
    """What `Table.of_arrays` makes the same of again."""
    if not (names := [name for name, _ in table.names_and_types()]):
        return table.num_entries, []
    from skirret._arrays import as_awkward
    from skirret._write.columns import Columns

    arrays = table.reader(range(len(names))).read(0, table.num_entries, 1)
    whole = ("record", table.num_entries, dict(zip(names, arrays.trees(), strict=True)), None)
    columns = Columns(as_awkward(whole, names_classes=True), keeps_options=False)
    return table.num_entries, list(zip(names, columns.trees(names, slice(None)), strict=True))


def of(table: Any, files: Any, storage_options: StorageOptions = None) -> Source:
    if files is not None:
        return Source(chain_of(require_text(table, "the name of a table"), files, storage_options))
    if isinstance(table, Chain):
        # It may grow after the frame is made.
        chain = Chain(table._name)
        chain._members, chain._friends = list(table._members), list(table._friends)
        chain._is_tree = table._is_tree
        return Source(chain)
    if hasattr(table, "_source"):
        return table._source()  # type: ignore[no-any-return]
    if isinstance(table, str):
        raise ArgumentTypeError(f'a frame needs the files that hold "{table}"')
    return Source(in_memory=table if isinstance(table, _core.Table) else _in_memory(table))


def _in_memory(given: Any) -> _core.Table:
    if isinstance(given, int) or (hasattr(given, "__index__") and not hasattr(given, "__len__")):
        if not 0 <= given < 2**63:
            raise Error(f"a frame cannot have {given} entries")
        return _core.Table.of_arrays(int(given), [])
    from skirret._write.columns import Columns

    columns = Columns(given, keeps_options=False)
    trees = zip(columns.names(), columns.trees(columns.names(), slice(None)), strict=True)
    return _core.Table.of_arrays(
        len(columns), [each for name, tree in trees for each in _members(name, tree)]
    )


def _members(name: str, tree: tuple[Any, ...]) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """A record's fields become columns with dotted names, inside the same lists."""
    if tree[0] == "record":
        for member, inner in tree[2]:
            yield from _members(f"{name}.{member}", inner)
    elif tree[0] in ("list", "regular"):
        yield from ((own, (*tree[:-1], inner)) for own, inner in _members(name, tree[-1]))
    elif tree[0] in ("optional", "union"):
        raise Error(
            f'column "{name}" has missing values or mixed types, which a frame does not take'
        )
    else:
        yield name, tree
