"""The methods by which scripts tune ROOT's caches and baskets. None changes a result.

The cursor reads only the branches in use and fetches them ahead, and baskets end with their
clusters. So these calls check their arguments, and keep what a getter gives back.
"""

from __future__ import annotations

from typing import Any

from skirret._classes.messages import complain_as_root
from skirret._common.errors import require_integer, require_text
from skirret._tree.branches import TBranch, branch_of
from skirret._tree.reading import Reading

_USUAL_CACHE_BYTES = 30_000_000


class Tuning(Reading, name=""):
    # Negative for ROOT's own choice.
    _cache_bytes = -1
    _max_virtual_bytes = 0
    _scan_field = 25
    _prefetches_clusters = False

    def __init__(self, name: str = "", title: str = "") -> None:
        super().__init__(name, title)
        # Those that the script has set, by the paths of the branches.
        self._basket_sizes: dict[str, int] = {}

    def SetCacheSize(self, cachesize: float = -1) -> int:
        self._cache_bytes = int(cachesize)
        return 0

    def GetCacheSize(self) -> int:
        if self._cache_bytes >= 0:
            return self._cache_bytes
        return _USUAL_CACHE_BYTES if self._files and self._cursor.piece else 0

    def AddBranchToCache(self, bname: str | TBranch, subbranches: bool = False) -> int:
        """Gives -1 if no branch matches the name."""
        name = bname.GetName() if isinstance(bname, TBranch) else require_text(bname, "a branch")
        if any(tree._branches().matching(own, tree._name) for tree, own in self._candidates(name)):
            return 0
        complain_as_root("TTreeCache::AddBranch", f"unknown branch -> {name}")
        return -1

    DropBranchFromCache = AddBranchToCache

    def SetCacheEntryRange(self, first: int, last: int) -> int:
        require_integer(first, "an entry")
        require_integer(last, "an entry")
        return 0

    def SetCacheLearnEntries(self, n: int = 10) -> None:
        require_integer(n, "a number of entries")

    def StopCacheLearningPhase(self) -> int:
        return 0

    def SetClusterPrefetch(self, enabled: bool) -> None:
        self._prefetches_clusters = bool(enabled)

    def GetClusterPrefetch(self) -> bool:
        return self._prefetches_clusters

    def SetParallelUnzip(self, opt: bool = True, RelSize: float = -1) -> None:
        """Baskets are decompressed where they are needed."""

    def SetMaxVirtualSize(self, size: float = 0) -> None:
        self._max_virtual_bytes = int(size)

    def GetMaxVirtualSize(self) -> int:
        return self._max_virtual_bytes

    def SetScanField(self, n: int = 50) -> None:
        """`Scan` never stops to ask, as in ROOT without a terminal."""
        self._scan_field = require_integer(n, "a number of rows")

    def GetScanField(self) -> int:
        return self._scan_field

    def SetBasketSize(self: Any, bname: str, buffsize: int = 16_000) -> None:
        matches = self._branches().matching(require_text(bname, "a branch"), self._name)
        for branch in matches:
            branch_of(self, branch).SetBasketSize(buffsize)
        if not matches and bname != "*":
            complain_as_root("TTree::SetBasketSize", f"unknown branch -> '{bname}'")

    def OptimizeBaskets(
        self, maxMemory: float = 10_000_000, minComp: float = 1.1, option: str = ""
    ) -> None:
        """Each branch has one basket in a cluster already, which is what ROOT aims at."""

    def DropBaskets(self) -> None:
        """Only the baskets of the current entry are kept anyway."""
