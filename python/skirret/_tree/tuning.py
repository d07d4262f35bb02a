"""The methods by which scripts tune ROOT's caches and baskets. None changes a result.

The cursor reads only the branches in use and prefetches them, and baskets end with their clusters.
So these calls only check their arguments, and keep what a getter must return.
"""

from __future__ import annotations

from typing import Any

from skirret._classes.messages import print_root_error
from skirret._common.errors import require_integer, require_text
from skirret._tree.branches import TBranch, branch_of
from skirret._tree.reading import Reading

_USUAL_CACHE_BYTES = 30_000_000


class Tuning(Reading, name=""):
    """The tuning methods of `TTree`, which Skirret accepts and does not need."""

    # Negative for ROOT's own choice.
    _cache_bytes = -1
    _max_virtual_bytes = 0
    _scan_field = 25
    _prefetches_clusters = False

    def __init__(self, name: str = "", title: str = "") -> None:
        super().__init__(name, title)
        # The basket sizes that the script has set, by the path of the branch.
        self._basket_sizes: dict[str, int] = {}

    def SetCacheSize(self, cachesize: float = -1) -> int:
        """Sets the bytes that `GetCacheSize` reports, and returns 0. Reading does not change."""
        self._cache_bytes = int(cachesize)
        return 0

    def GetCacheSize(self) -> int:
        """Returns the size that was set, or else 30 MB once a file is being read, or 0."""
        if self._cache_bytes >= 0:
            return self._cache_bytes
        return _USUAL_CACHE_BYTES if self._files and self._cursor.subtree else 0

    def AddBranchToCache(self, bname: str | TBranch, subbranches: bool = False) -> int:
        """Returns 0, or -1 if no branch matches. The branches in use are prefetched anyway."""
        name = bname.GetName() if isinstance(bname, TBranch) else require_text(bname, "a branch")
        if any(
            tree._branches().matching(pattern, tree._name)
            for tree, pattern in self._candidates(name)
        ):
            return 0
        print_root_error("TTreeCache::AddBranch", f"unknown branch -> {name}")
        return -1

    DropBranchFromCache = AddBranchToCache

    def SetCacheEntryRange(self, first: int, last: int) -> int:
        """Returns 0. Prefetching follows the entries that are read, whatever the range."""
        require_integer(first, "an entry")
        require_integer(last, "an entry")
        return 0

    def SetCacheLearnEntries(self, n: int = 10) -> None:
        """Does nothing, since Skirret needs no entries to learn which branches are in use."""
        require_integer(n, "a number of entries")

    def StopCacheLearningPhase(self) -> int:
        """Returns 0. Skirret has no learning phase to stop."""
        return 0

    def SetClusterPrefetch(self, enabled: bool) -> None:
        """Sets the flag that `GetClusterPrefetch` returns. Reading does not change."""
        self._prefetches_clusters = bool(enabled)

    def GetClusterPrefetch(self) -> bool:
        """Returns the flag that was set, by default False."""
        return self._prefetches_clusters

    def SetParallelUnzip(self, opt: bool = True, RelSize: float = -1) -> None:
        """Does nothing, since baskets are decompressed where they are needed."""

    def SetMaxVirtualSize(self, size: float = 0) -> None:
        """Sets the bytes that `GetMaxVirtualSize` reports. It limits nothing."""
        self._max_virtual_bytes = int(size)

    def GetMaxVirtualSize(self) -> int:
        """Returns the size that was set, by default 0."""
        return self._max_virtual_bytes

    def SetScanField(self, n: int = 50) -> None:
        """Sets the rows that `GetScanField` reports. `Scan` never pauses, as in batch mode."""
        self._scan_field = require_integer(n, "a number of rows")

    def GetScanField(self) -> int:
        """Returns the number of rows that was set, by default 25."""
        return self._scan_field

    def SetBasketSize(self: Any, bname: str, buffsize: int = 16_000) -> None:
        """Sets the size that the matching branches report. Baskets still end with clusters."""
        matches = self._branches().matching(require_text(bname, "a branch"), self._name)
        for branch in matches:
            branch_of(self, branch).SetBasketSize(buffsize)
        if not matches and bname != "*":
            print_root_error("TTree::SetBasketSize", f"unknown branch -> '{bname}'")

    def OptimizeBaskets(
        self, maxMemory: float = 10_000_000, minComp: float = 1.1, option: str = ""
    ) -> None:
        """Does nothing: each branch has one basket per cluster already, which ROOT aims at."""

    def DropBaskets(self) -> None:
        """Does nothing, since only the baskets of the current entry are kept."""
