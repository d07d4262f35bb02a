"""What a frame reads: files with their friends and samples, or arrays."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from skirret import _core
from skirret._common import locations
from skirret._common.errors import ArgumentTypeError, Error, require_text
from skirret._frame.chain import Chain, Member, chain_of
from skirret._frame.friends import Friend, flattened, indices
from skirret._remote.access import Access, StorageOptions
from skirret._remote.cache import CacheChoice


@dataclass
class Source:
    chain: Chain = field(default_factory=Chain)
    # What stands in for the chain.
    in_memory: _core.Table | None = None
    samples: list[dict[str, Any]] = field(default_factory=list)
    # The first, and the one after the last.
    entries: tuple[int, int] | None = None
    friends: list[Friend] = field(default_factory=list)

    def locations(self) -> list[locations.Location]:
        chains = [self.chain._files, *(friend.members for friend in self.friends)]
        return [member.location for members in chains for member in members]

    def by_position(self) -> dict[int, list[Member]]:
        """The files of the friends that are paired by position, by their places among all."""
        return {idx: each.members for idx, each in enumerate(self.friends) if each.keying is None}

    def dataset(self, skips_bad_files: bool, access: Access) -> _core.Dataset:
        main = (self.in_memory or self.chain._files, None)
        whole: dict[int, Part] = {idx: (each, None) for idx, each in self.by_position().items()}
        entries = whole | indices(self.friends, access)
        skips = "bad" if skips_bad_files else "nothing"
        return dataset(main, self.friends, entries, self.samples, skips, access)

    def summary(self) -> str:
        """What it is, in one line."""
        if self.in_memory:
            return str(self)
        first, *others = self.chain._files
        more = f" and {len(others)} more files" if others else ""
        return f"Dataframe from {first.table} in {_core.public_name(first.location)}{more}"

    def __str__(self) -> str:
        """The head of `Describe`, in ROOT's words."""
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
    """The names of some files, with `start` before each."""
    return "".join(start + _core.public_name(it.given_name or it.location) for it in members)


# Files or arrays, and the partition on them unless they are read whole.
Part = tuple[_core.Table | list[Member], dict[str, int] | None]


def dataset(
    main: Part,
    friends: Sequence[Friend],
    entries: Mapping[int, Part | _core.Indexed],
    samples: list[dict[str, Any]],
    skips: str,
    access: Access,
) -> _core.Dataset:
    """`entries` has what to read of each friend, by its place in the list."""

    def for_core(part: Any) -> Any:
        return part if isinstance(part, _core.Indexed) else (part[0], json.dumps(part[1]))

    fields = [(it.alias, it.parent_idx, for_core(entries[idx])) for idx, it in enumerate(friends)]
    return _core.Dataset(
        for_core(main), fields, json.dumps(samples), json.dumps(skips), access.core
    )


def exported(table: _core.Table) -> tuple[int, list[tuple[str, Any]]]:
    """What `Table.of_arrays` makes the same of again."""
    if not (names := [name for name, _ in table.names_and_types()]):
        return table.num_entries, []
    from skirret._read.conversion import as_awkward
    from skirret._write.columns import Columns

    arrays = table.reader(range(len(names))).read(0, table.num_entries, 1)
    whole = ("record", table.num_entries, dict(zip(names, arrays.trees(), strict=True)), None)
    columns = Columns(as_awkward(whole, names_classes=True), keeps_options=False)
    return table.num_entries, list(zip(names, columns.trees(names, slice(None)), strict=True))


def of(table: Any, files: Any, cache: CacheChoice, storage_options: StorageOptions) -> Source:
    if files is not None:
        name = require_text(table, "the name of a table")
        if hasattr(files, "_table_at"):
            if isinstance(held := files.FindObject(name), Chain) and held._unsaved_table():
                return of(held, None, cache, storage_options)
            files, name = files._table_at(name)
        return Source(chain_of(name, files, storage_options))
    if isinstance(table, Chain):
        # It may grow after the frame is made.
        chain = Chain(table._name)
        unsaved = table._unsaved_table()
        chain._files, chain._is_tree = [] if unsaved else list(table._files), table._is_tree
        return Source(chain, unsaved, friends=flattened(table, cache, storage_options))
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
