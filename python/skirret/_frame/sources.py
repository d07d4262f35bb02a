"""What a frame reads: files with their friends and samples, or arrays."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from skirret import _core
from skirret._common import locations
from skirret._common.errors import ArgumentTypeError, Error, require_text
from skirret._frame.chain import Chain, Member, chain_of
from skirret._frame.friends import Friend, flattened, indices
from skirret._remote.access import Access, StorageOptions
from skirret._remote.cache import CacheChoice


@dataclass
class Source:
    """The data that a frame reads: a chain or a table in memory, with samples and friends."""

    chain: Chain = field(default_factory=Chain)
    # A table that is read in place of the chain's files.
    in_memory: _core.Table | None = None
    samples: list[dict[str, Any]] = field(default_factory=list)
    # The range of entries to read, or None for all.
    entries: tuple[int, int] | None = None
    friends: list[Friend] = field(default_factory=list)

    def locations(self) -> list[locations.Location]:
        chains = [self.chain._files, *(friend.members for friend in self.friends)]
        return [member.location for members in chains for member in members]

    def by_position(self) -> dict[int, list[Member]]:
        """Returns the files of each friend that is paired by position, by the friend's index."""
        return {
            idx: friend.members for idx, friend in enumerate(self.friends) if friend.keying is None
        }

    def dataset(self, skips_bad_files: bool, access: Access) -> _core.Dataset:
        main = ChainRange(self.in_memory or self.chain._files)
        whole = {idx: ChainRange(members) for idx, members in self.by_position().items()}
        entries = whole | indices(self.friends, access)
        skips = "bad" if skips_bad_files else "nothing"
        return dataset(main, self.friends, entries, self.samples, skips, access)

    def summary(self) -> str:
        """Describes the source in one line."""
        if self.in_memory:
            return str(self)
        first, *others = self.chain._files
        more = f" and {len(others)} more files" if others else ""
        return f"Dataframe from {first.table} in {_core.public_name(first.location)}{more}"

    def __str__(self) -> str:
        """Returns the first paragraph of `Describe`, in ROOT's words."""
        if self.in_memory:
            count = self.in_memory.num_entries
            if not self.in_memory.columns():
                return f"Empty dataframe filling {count} {'row' if count == 1 else 'rows'}"
            return f"Dataframe of {count} entries in memory"
        members = self.chain._files
        kind = "TTree" if self.chain._is_tree else "TChain"
        files = (
            "files" + _listed(members, "\n  ") if members[1:] else "file" + _listed(members, " ")
        )
        lines = [f"Dataframe from {kind} {members[0].table} in {files}"]
        if self.friends:
            lines.append("with friends" if self.friends[1:] else "with friend")
        for friend in self.friends:
            table = friend.members[0].table
            alias = "" if friend.alias == table else f" ({friend.alias})"
            start = f"\n    {table} " if friend.members[1:] else " "
            lines.append(f"  {table}{alias}{_listed(friend.members, start)}")
        return "\n".join(lines)


def _listed(members: Sequence[Member], start: str) -> str:
    """Joins the names of some files, with `start` before each."""
    return "".join(
        start + _core.public_name(member.given_name or member.location) for member in members
    )


class ChainRange(NamedTuple):
    """Some entries of a chain. The core reads `members` and `partition_json`."""

    # The chain's files, or a table in memory.
    members: _core.Table | list[Member]
    # The partition to read, or None for all entries.
    partition: dict[str, int] | None = None

    @property
    def partition_json(self) -> str:
        return json.dumps(self.partition)


class PairedFriend(NamedTuple):
    """A `Friend` with the entries to pair with the main chain's. The core reads it by name."""

    alias: str
    parent_idx: int | None
    entries: ChainRange | _core.Indexed


def dataset(
    main: ChainRange,
    friends: Sequence[Friend],
    entries: Mapping[int, ChainRange | _core.Indexed],
    samples: list[dict[str, Any]],
    skips: str,
    access: Access,
) -> _core.Dataset:
    """Builds the core's data set. `entries` has what to read of each friend, by its index."""
    paired = [
        PairedFriend(friend.alias, friend.parent_idx, entries[idx])
        for idx, friend in enumerate(friends)
    ]
    return _core.Dataset(main, paired, json.dumps(samples), json.dumps(skips), access.core)


def exported(table: _core.Table) -> tuple[int, list[tuple[str, Any]]]:
    """Copies a table in memory to picklable arguments for `Table.of_arrays`."""
    if not (names := [name for name, _ in table.names_and_types()]):
        return table.num_entries, []
    from skirret._read.conversion import as_awkward
    from skirret._write.columns import Columns

    arrays = table.reader(range(len(names))).read(0, table.num_entries, 1)
    whole = ("record", table.num_entries, dict(zip(names, arrays.trees(), strict=True)), None)
    columns = Columns(as_awkward(whole, names_classes=True), keeps_options=False)
    return table.num_entries, list(zip(names, columns.trees(names, slice(None)), strict=True))


def source_of(
    table: Any, files: Any, cache: CacheChoice, storage_options: StorageOptions
) -> Source:
    """Returns the source that `RDataFrame`'s `table` and `files` stand for, in any form."""
    if files is not None:
        name = require_text(table, "the name of a table")
        if hasattr(files, "_table_at"):
            if isinstance(held := files.FindObject(name), Chain) and held._unsaved_table():
                return source_of(held, None, cache, storage_options)
            files, name = files._table_at(name)
        return Source(chain_of(name, files, storage_options))
    if isinstance(table, Chain):
        # The chain is copied, since the script may add to it after making the frame.
        chain = Chain(table._name)
        unsaved = table._unsaved_table()
        chain._files = [] if unsaved else list(table._files)
        chain._is_tree = table._is_tree
        return Source(chain, unsaved, friends=flattened(table, cache, storage_options))
    if hasattr(table, "_source"):
        return table._source()  # type: ignore[no-any-return]
    if isinstance(table, str):
        raise ArgumentTypeError(f'a frame needs the files that hold "{table}"')
    return Source(in_memory=table if isinstance(table, _core.Table) else _in_memory(table))


def _in_memory(content: Any) -> _core.Table:
    if isinstance(content, int) or (
        hasattr(content, "__index__") and not hasattr(content, "__len__")
    ):
        if not 0 <= content < 2**63:
            raise Error(f"a frame cannot have {content} entries")
        return _core.Table.of_arrays(int(content), [])
    from skirret._write.columns import Columns

    columns = Columns(content, keeps_options=False)
    trees = zip(columns.names(), columns.trees(columns.names(), slice(None)), strict=True)
    return _core.Table.of_arrays(
        len(columns), [column for name, tree in trees for column in _members(name, tree)]
    )


def _members(name: str, tree: tuple[Any, ...]) -> Iterator[tuple[str, tuple[Any, ...]]]:
    """Flattens records into columns with dotted names, each inside the record's lists."""
    if tree[0] == "record":
        for member, inner in tree[2]:
            yield from _members(f"{name}.{member}", inner)
    elif tree[0] in ("list", "regular"):
        yield from (
            (dotted_name, (*tree[:-1], inner)) for dotted_name, inner in _members(name, tree[-1])
        )
    elif tree[0] in ("optional", "union"):
        raise Error(
            f'column "{name}" has missing values or mixed types, which a frame does not take'
        )
    else:
        yield name, tree
