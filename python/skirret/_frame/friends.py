"""Flattens a chain's friends and their friends into a list, and builds the indices of joins."""

from __future__ import annotations

from typing import Literal, NamedTuple

from skirret import _core
from skirret._common.errors import Error
from skirret._frame.chain import Chain, Member
from skirret._remote.access import Access, StorageOptions
from skirret._remote.cache import CacheChoice


class Friend(NamedTuple):
    """A friend's files, and how its entries are matched to those of the main table."""

    alias: str
    members: list[Member]
    # The index of the earlier friend whose columns hold the keys. None for the main table.
    parent_idx: int | None = None
    # The index to join by: the formulas of its keys, "stored" for the one in the file, or the
    # position of an earlier friend whose index is shared. None pairs entries by position.
    keying: tuple[str, str] | Literal["stored"] | int | None = None


def flattened(main: Chain, cache: CacheChoice, options: StorageOptions) -> list[Friend]:
    """Lists all friends depth first, which is the order in which ROOT looks for a column."""
    friends: list[Friend] = []

    def add_friends_of(ancestors: list[Chain], parent_idx: int | None) -> None:
        for alias, chain in ancestors[-1]._friends:
            if chain in ancestors:
                continue
            friend = Friend(alias, chain._saved_files(), parent_idx, _keying(chain, cache, options))
            parent = None if parent_idx is None else friends[parent_idx]
            if friend.keying is None and parent and parent.keying is not None:
                friend = friend._replace(parent_idx=parent.parent_idx, keying=parent_idx)
            friends.append(friend)
            add_friends_of([*ancestors, chain], len(friends) - 1)

    add_friends_of([main], None)
    return friends


def _keying(
    chain: Chain, cache: CacheChoice, options: StorageOptions
) -> tuple[str, str] | Literal["stored"] | None:
    """Returns a friend's `keying`. As in ROOT, a `TChain` ignores the indices in its files."""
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
    """Returns the index of each joined friend, by its position in `friends`."""
    indexed: dict[int, _core.Indexed] = {}
    for idx, (_, members, _, keying) in enumerate(friends):
        if isinstance(keying, int):
            indexed[idx] = _core.Indexed(members, indexed[keying], access.core)
        elif keying is not None:
            indexed[idx] = _core.Indexed(
                members, None if keying == "stored" else keying, access.core
            )
    return indexed
