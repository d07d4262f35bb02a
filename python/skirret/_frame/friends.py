"""A chain's friends and theirs, in one list, each with the way in which its entries are matched."""

from __future__ import annotations

from typing import Literal, NamedTuple

from skirret import _core
from skirret._common.errors import Error
from skirret._frame.chain import Chain, Member
from skirret._remote.access import Access, StorageOptions
from skirret._remote.cache import CacheChoice


class Friend(NamedTuple):
    alias: str
    members: list[Member]
    # The earlier friend that has its keys. None for the main table.
    parent_idx: int | None = None
    # The formulas of an index to build, or its stored index, or the earlier friend whose index it
    # shares. None if its entries are paired by position.
    keying: tuple[str, str] | Literal["stored"] | int | None = None


def flattened(main: Chain, cache: CacheChoice, options: StorageOptions) -> list[Friend]:
    """In the order in which ROOT looks for a column: a friend, and then that one's friends."""
    friends: list[Friend] = []

    def add_those_of(on_the_way: list[Chain], parent_idx: int | None) -> None:
        for alias, chain in on_the_way[-1]._friends:
            if chain in on_the_way:
                continue
            friend = Friend(alias, chain._saved_files(), parent_idx, _keying(chain, cache, options))
            parent = None if parent_idx is None else friends[parent_idx]
            if friend.keying is None and parent and parent.keying is not None:
                friend = friend._replace(parent_idx=parent.parent_idx, keying=parent_idx)
            friends.append(friend)
            add_those_of([*on_the_way, chain], len(friends) - 1)

    add_those_of([main], None)
    return friends


def _keying(
    chain: Chain, cache: CacheChoice, options: StorageOptions
) -> tuple[str, str] | Literal["stored"] | None:
    """As in ROOT, a `TChain` takes no notice of the indices that its files have."""
    if chain._keys or not (chain._is_tree and chain._files):
        return chain._keys
    first = chain._files[0]
    if not first.open(Access([first.location], cache, options)).has_index:
        return None
    if len(chain._files) > 1:
        raise Error(
            f'the friend "{chain._name}" has an index in each of several files;'
            " make it a TChain, and call its BuildIndex"
        )
    return "stored"


def indices(friends: list[Friend], access: Access) -> dict[int, _core.Indexed]:
    """Those of the friends that are matched by one, by their places in the list."""
    made: dict[int, _core.Indexed] = {}
    for idx, (_, members, _, keying) in enumerate(friends):
        if isinstance(keying, int):
            made[idx] = _core.Indexed(members, made[keying], access.core)
        elif keying is not None:
            made[idx] = _core.Indexed(members, None if keying == "stored" else keying, access.core)
    return made
