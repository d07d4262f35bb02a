"""RDataFrame: builds a graph of steps and results, and has the core run it.

Read `node.py` first, the base of every frame, and then `loop.py`, which runs booked results. The
public methods are in `transformations.py`, `actions.py`, `python_actions.py` and `queries.py`.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, cast

from skirret._common import locations
from skirret._common.errors import Error, require_integer
from skirret._common.public import also_named
from skirret._frame import sources
from skirret._frame.chain import Chain
from skirret._frame.loop import EventLoop
from skirret._frame.node import column_names
from skirret._frame.python_actions import PythonActions
from skirret._frame.queries import Queries
from skirret._frame.transformations import Transformations
from skirret._remote.access import StorageOptions
from skirret._remote.cache import CacheChoice

_MAX_PARTITIONS = 1_000_000


class RDataFrame(Transformations, PythonActions, Queries):
    """A lazy analysis of a table, which is a TTree or an RNTuple, in one or more files.

    Transformations such as `Filter` and `Define` return a new frame. Actions such as `Count` and
    `Histo1D` book a result. Using any result computes all the booked ones in a single pass.

    >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
    >>> pairs = df.Filter("nMuon == 2").Define("leading_pt", "Max(Muon_pt)")
    >>> count = pairs.Count()
    >>> histogram = pairs.Histo1D(("pt", "", 50, 0, 100), "leading_pt")
    >>> count.GetValue(), round(histogram.GetMean(), 1), df.GetNRuns()
    (10074, 21.9, 1)

    `files` is a path, a glob, a URL, or a list of those. Without `files`, `table` is a `TTree`, a
    `TChain`, an `RDatasetSpec`, a dict of arrays, or a number of empty entries. An action whose
    columns are left out takes the first of the `defaultColumns`.

    >>> skirret.RDataFrame({"x": np.array([1.0, 2.0, 4.0])}).Sum("x").GetValue()
    7.0

    The keyword arguments are Skirret's own:

    - `cache` is a `Cache`, or its directory, that keeps columns, skims and results. By default it
      is `$SKIRRET_CACHE`, and False means none.
    - `executor` runs the analysis in `npartitions` tasks. It is a Dask `Client`, a `SparkContext`,
      or a `concurrent.futures.Executor`. `pin_numa` keeps each task in one NUMA domain.
    - `on_error="skip"` leaves out a bad file, with a warning.
    - `pushdown` requires or forbids running at a `skirret serve` that has the files. By default
      that happens where it pays.
    - `ignore_bounds` makes an index out of range give 0 instead of an error.
    - `storage_options` holds the credentials, `timeout` and `retries` for URLs.
    """

    __module__ = "skirret"

    @also_named(
        treeName="table",
        treename="table",
        tree="table",
        numEntries="table",
        spec="table",
        filenameglob="files",
        fileNameGlob="files",
        filenames="files",
        fileglobs="files",
        dirPtr="files",
    )
    def __init__(
        self,
        table: Any,
        files: locations.Files | None = None,
        defaultColumns: Iterable[str] | None = None,
        *,
        cache: CacheChoice = None,
        executor: Any = None,
        npartitions: int | None = None,
        pin_numa: bool = False,
        on_error: str = "raise",
        pushdown: bool | None = None,
        ignore_bounds: bool = False,
        storage_options: StorageOptions = None,
    ) -> None:
        if isinstance(table, RDataFrame) and files is None:
            # ROOT's `RNode(frame)`.
            vars(self).update(vars(table))
            return
        if on_error not in ("raise", "skip"):
            raise Error(f'on_error is "raise" or "skip", not {on_error!r}')
        if npartitions is not None:
            npartitions = require_integer(npartitions, "npartitions")
            if not 0 < npartitions <= _MAX_PARTITIONS:
                raise Error(f"npartitions is from 1 to {_MAX_PARTITIONS}, not {npartitions}")
        if pushdown not in (None, True, False):
            raise Error(f"pushdown is True, False or None, not {pushdown!r}")
        if isinstance(table, Chain) and defaultColumns is None:
            # In ROOT's `RDataFrame(tree, defaultColumns)`, the columns come second.
            defaultColumns = cast("Iterable[str] | None", files)
            files = None
        source = sources.source_of(table, files, cache, storage_options)
        distribution = None
        if executor is not None:
            from skirret._distributed.clusters import cluster_of
            from skirret._distributed.run import Distribution

            distribution = Distribution(cluster_of(executor), npartitions, bool(pin_numa))
        loop = EventLoop(
            source,
            cache,
            storage_options,
            None if pushdown is None else bool(pushdown),
            on_error == "skip",
            bool(ignore_bounds),
            distribution,
        )
        super().__init__(loop)
        self._default_columns = [] if defaultColumns is None else column_names(defaultColumns)
        if source.entries is not None:
            self._node = self.Range(*source.entries)._node

    @property
    def _headnode(self) -> Any:
        from skirret.ROOT.RDF._head_node import HeadNode

        if self._loop.distribution is None:
            raise self._lack_of("_headnode")
        return HeadNode()
