"""What a tree's record says of its branches, and which of those a script has switched off."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from skirret import _core
from skirret._tree.leaf_lists import Leaf


class SavedIndex(NamedTuple):
    """A tree's index as it is saved, in arrays of 64-bit integers. The core reads it by name."""

    # The formulas of the major and the minor key.
    formulas: tuple[str, str]
    majors: bytes
    minors: bytes
    entries: bytes


class Header(NamedTuple):
    """What is saved with a tree's branches. The core reads these fields by name."""

    class_name: str
    title: str
    weight: float
    aliases: list[tuple[str, str]]
    friends: list[_core.StoredFriend]
    index: SavedIndex | None  # type: ignore[assignment]


@dataclass
class Summary:
    """The description of one branch. The core supplies these fields by name."""

    # The name after those of the branch's mothers, as in `event/p4/p4.x`.
    path: str
    name: str
    title: str
    # The branch's own class, such as `TBranchElement`, and the one that it holds or is a member of.
    kind: str
    class_name: str
    leaves: list[Leaf]
    mother_idx: int | None = None
    num_entries: int = 0
    basket_size: int = 32_000
    num_baskets: int = 0
    unpacked_bytes: int = 0
    stored_bytes: int = 0

    @property
    def plain_name(self) -> str:
        """The name without the dimensions that an array in a class has in it."""
        return self.name.partition("[")[0]

    def column_names(self) -> list[str]:
        """Returns the name of the column of each leaf."""
        name = self.path
        return [name] if len(self.leaves) == 1 else [f"{name}/{leaf.name}" for leaf in self.leaves]


class Branches:
    """The branches of one tree, each followed by its sub-branches."""

    def __init__(self, described: Iterable[dict[str, Any]] = ()) -> None:
        self._all: list[Summary] = []
        self.by_path: dict[str, Summary] = {}
        self._by_name: dict[str, Summary] = {}
        self._by_leaf: dict[str, tuple[Summary, Leaf]] = {}
        self._children: dict[str, list[Summary]] = {}
        self._matches: dict[tuple[str, str], list[Summary]] = {}
        for fields in described:
            fields["leaves"] = [Leaf(**leaf) for leaf in fields["leaves"]]
            self.add(Summary(**fields))

    def add(self, branch: Summary) -> None:
        mother = self.mother_of(branch)
        self._all.append(branch)
        self._matches.clear()
        self.by_path.setdefault(branch.path, branch)
        self._children.setdefault(mother.path if mother else "", []).append(branch)
        top = branch.path.partition("/")[0].rstrip(".")
        qualified = [f"{top}.{branch.plain_name}"] if mother else []
        for name in (branch.name, branch.plain_name, *qualified):
            earlier = self._by_name.get(name)
            if earlier is None or (mother is None and earlier.mother_idx is not None):
                self._by_name[name] = branch
        for leaf in branch.leaves:
            for name in (leaf.name, f"{branch.name}.{leaf.name}", f"{branch.name}/{leaf.name}"):
                self._by_leaf.setdefault(name, (branch, leaf))

    def __iter__(self) -> Iterator[Summary]:
        return iter(self._all)

    def named(self, name: str) -> Summary | None:
        return self._by_name.get(name)

    def leaf_named(self, name: str) -> tuple[Summary, Leaf] | None:
        return self._by_leaf.get(name)

    def column_of(self, leaf_name: str) -> str:
        branch, leaf = self._by_leaf[leaf_name]
        return branch.column_names()[branch.leaves.index(leaf)]

    def columns(self) -> frozenset[str]:
        """Returns the column names of all branches and leaves."""
        return frozenset(
            name for branch in self._all for name in (branch.path, *branch.column_names())
        )

    def mother_of(self, branch: Summary) -> Summary | None:
        return None if branch.mother_idx is None else self._all[branch.mother_idx]

    def children_of(self, branch: Summary | None) -> list[Summary]:
        """Returns the direct sub-branches, or for None the top-level branches."""
        return self._children.get(branch.path if branch else "", [])

    def counters_of(self, branch: Summary) -> list[Summary]:
        names = (leaf.counter for leaf in branch.leaves if leaf.counter)
        return [self._by_leaf[name][0] for name in names if name in self._by_leaf]

    def matching(self, pattern: str, tree_name: str) -> list[Summary]:
        """Returns the branches that `SetBranchStatus` means by a name, which may have wildcards."""
        if (pattern, tree_name) not in self._matches:
            names = (pattern, pattern.removeprefix(f"{tree_name}."))
            matches = _matcher(pattern)
            branches = [
                branch for branch in self._all if branch.name in names or matches(branch.name)
            ]
            self._matches[pattern, tree_name] = branches
        return self._matches[pattern, tree_name]

    def disabled_by(self, rules: Iterable[tuple[str, bool]], tree_name: str) -> set[str]:
        """Returns the paths of the branches that are off after these calls of `SetBranchStatus`.

        A counter follows its arrays, and stays on while any is. A mother is on while a child is.
        """
        disabled: set[str] = set()
        for pattern, is_on in rules:
            matches = self.matching(pattern, tree_name)
            paths = {
                affected.path for match in matches for affected in (match, *self.counters_of(match))
            }
            disabled = disabled - paths if is_on else disabled | paths
        for branch in reversed(self._all) if disabled else ():
            if branch.path not in disabled:
                needed = (*self.counters_of(branch), self.mother_of(branch))
                disabled -= {dependency.path for dependency in needed if dependency}
        return disabled


def _matcher(pattern: str) -> Callable[[str], object]:
    """Compiles a pattern with ROOT's wildcards: `*`, `?`, and sets of characters in brackets."""
    wildcards = {"*": ".*", "?": "."}
    tokens = re.findall(r"\[[^][]+\]|.", pattern)
    text = "".join(
        wildcards.get(token, token if len(token) > 1 else re.escape(token)) for token in tokens
    )
    try:
        return re.compile(text).fullmatch
    except re.error:
        return pattern.__eq__
