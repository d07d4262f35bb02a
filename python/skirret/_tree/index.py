"""A tree's index: its entries in the order of a major and a minor key."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from skirret import _core
from skirret._classes.base import TNamed

if TYPE_CHECKING:
    from skirret._tree.state import TreeState


class Index(TNamed, name="TTreeIndex"):
    def __init__(self, keys: tuple[str, str], majors: Any, minors: Any, entries: Any) -> None:
        """The arrays must be in the order of the keys."""
        import numpy as np

        super().__init__()
        self._keys, self._entries = keys, entries
        # NumPy searches records field by field.
        self._pairs = _pairs(np.asarray(majors), np.asarray(minors))

    @classmethod
    def built_for(cls, tree: TreeState, keys: tuple[str, str]) -> Index:
        import numpy as np

        from skirret._tree.formulas import key_values

        majors, minors = key_values(tree, keys, range(tree._count()))
        order = np.lexsort((minors, majors))
        return cls(keys, majors[order], minors[order], order)

    @classmethod
    def stored_with(cls, table: _core.Table) -> Index | None:
        if (stored := table.stored_index()) is None:
            return None
        import numpy as np

        (major, minor), rows = stored
        return cls((major, minor), *np.asarray(rows).reshape(-1, 3).T)

    def GetMajorName(self) -> str:
        return self._keys[0]

    def GetMinorName(self) -> str:
        return self._keys[1]

    def GetN(self) -> int:
        return len(self._entries)

    def GetIndex(self) -> Any:
        """The entries in the order of their keys."""
        return self._entries.tolist()

    def GetIndexValues(self) -> Any:
        return self._pairs["major"].tolist()

    def GetIndexValuesMinor(self) -> Any:
        return self._pairs["minor"].tolist()

    def GetEntryNumberWithIndex(self, major: int, minor: int = 0) -> int:
        """The first entry that has these keys, or -1."""
        return int(self._matches([int(major)], [int(minor)])[0])

    def GetEntryNumberWithBestIndex(self, major: int, minor: int = 0) -> int:
        """Where no entry has these keys, it gives the one with the next lower ones."""
        if (entry := self.GetEntryNumberWithIndex(major, minor)) >= 0:
            return entry
        place = self._pairs.searchsorted(_pairs([int(major)], [int(minor)]))[0]
        return int(self._entries[place - 1]) if place else -1

    def _matches(self, majors: Any, minors: Any) -> Any:
        """For each pair of keys, the first entry that has it, or -1."""
        import numpy as np

        wanted = _pairs(majors, minors)
        if not len(self._entries):
            return np.full(len(wanted), -1)
        places = np.minimum(self._pairs.searchsorted(wanted), len(self._pairs) - 1)
        return np.where(self._pairs[places] == wanted, self._entries[places], -1)

    def _saved(self) -> tuple[list[str], list[bytes]]:
        arrays = self._pairs["major"], self._pairs["minor"], self._entries
        return list(self._keys), [each.astype("int64").tobytes() for each in arrays]


def _pairs(majors: Any, minors: Any) -> Any:
    import numpy as np

    pairs = np.empty(len(majors), [("major", "int64"), ("minor", "int64")])
    pairs["major"], pairs["minor"] = majors, minors
    return pairs
