"""A tree's index: its entries in the order of a major and a minor key."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from skirret import _core
from skirret._classes.base import TNamed
from skirret._tree.summaries import SavedIndex

if TYPE_CHECKING:
    from skirret._tree.state import TreeState


class Index(TNamed, name="TTreeIndex"):
    """ROOT's `TTreeIndex`: a tree's entries, sorted by a major and a minor key."""

    def __init__(self, keys: tuple[str, str], majors: Any, minors: Any, entries: Any) -> None:
        """Takes the keys' formulas, and three arrays that are sorted by the keys already."""
        import numpy as np

        super().__init__()
        self._keys = keys
        self._entries = entries
        # NumPy searches records field by field.
        self._pairs = _pairs(np.asarray(majors), np.asarray(minors))

    @classmethod
    def built_for(cls, tree: TreeState, keys: tuple[str, str]) -> Index:
        """Computes the index of a tree from the formulas of its two keys."""
        import numpy as np

        from skirret._tree.formulas import key_values

        majors, minors = key_values(tree, keys, range(tree._count()))
        order = np.lexsort((minors, majors))
        return cls(keys, majors[order], minors[order], order)

    @classmethod
    def stored_with(cls, table: _core.Table) -> Index | None:
        """Reads the index that is stored with a table. None if there is none."""
        if (stored := table.stored_index()) is None:
            return None
        import numpy as np

        keys = stored.major_formula, stored.minor_formula
        return cls(keys, *np.asarray(stored.rows).reshape(-1, 3).T)

    def GetMajorName(self) -> str:
        """Returns the formula of the major key."""
        return self._keys[0]

    def GetMinorName(self) -> str:
        """Returns the formula of the minor key, which is `"0"` if there is only one key."""
        return self._keys[1]

    def GetN(self) -> int:
        """Returns the number of entries in the index."""
        return len(self._entries)

    def GetIndex(self) -> Any:
        """Returns the entry numbers in the order of their keys."""
        return self._entries.tolist()

    def GetIndexValues(self) -> Any:
        """Returns the major keys, sorted."""
        return self._pairs["major"].tolist()

    def GetIndexValuesMinor(self) -> Any:
        """Returns the minor keys, in the order of `GetIndex`."""
        return self._pairs["minor"].tolist()

    def GetEntryNumberWithIndex(self, major: int, minor: int = 0) -> int:
        """Returns the first entry that has these keys, or -1."""
        return int(self._matches([int(major)], [int(minor)])[0])

    def GetEntryNumberWithBestIndex(self, major: int, minor: int = 0) -> int:
        """Returns the entry with these keys, or else with the next lower ones, or -1."""
        if (entry := self.GetEntryNumberWithIndex(major, minor)) >= 0:
            return entry
        idx = self._pairs.searchsorted(_pairs([int(major)], [int(minor)]))[0]
        return int(self._entries[idx - 1]) if idx else -1

    def _matches(self, majors: Any, minors: Any) -> Any:
        """Returns for each pair of keys the first entry that has it, or -1."""
        import numpy as np

        pairs = _pairs(majors, minors)
        if not len(self._entries):
            return np.full(len(pairs), -1)
        idxs = np.minimum(self._pairs.searchsorted(pairs), len(self._pairs) - 1)
        return np.where(self._pairs[idxs] == pairs, self._entries[idxs], -1)

    def _saved(self) -> SavedIndex:
        arrays = self._pairs["major"], self._pairs["minor"], self._entries
        return SavedIndex(self._keys, *(array.astype("int64").tobytes() for array in arrays))


def _pairs(majors: Any, minors: Any) -> Any:
    import numpy as np

    pairs = np.empty(len(majors), [("major", "int64"), ("minor", "int64")])
    pairs["major"] = majors
    pairs["minor"] = minors
    return pairs
