"""RDataFrame."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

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

_MOST_PARTITIONS = 1_000_000


class RDataFrame(Transformations, PythonActions, Queries):
    """A lazy analysis of the table `table`, a TTree or an RNTuple, in one or more files.

    `files` is a path, a glob, a URL, or any number of those. Without them, `table` is a `TChain`,
    an `RDatasetSpec`, arrays by name, or a number of empty entries. An action whose columns are
    left out takes the first of the `defaultColumns`.

    `cache` keeps the columns that are read. With `on_error="skip"`, a bad file is left out with a
    warning. With `ignore_bounds`, an index out of range gives 0 instead of an error.

    An `executor` runs it in `npartitions` tasks: Dask's `Client`, a `SparkContext`, or one of
    `concurrent.futures`. With `pin_numa`, each task stays in one NUMA domain.

    `skirret serve` runs what pays of it next to the files. `pushdown` forbids or requires that.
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
            if not 0 < npartitions <= _MOST_PARTITIONS:
                raise Error(f"npartitions is from 1 to {_MOST_PARTITIONS}, not {npartitions}")
        if pushdown not in (None, True, False):
            raise Error(f"pushdown is True, False or None, not {pushdown!r}")
        if isinstance(table, Chain) and defaultColumns is None:
            files, defaultColumns = None, files
        source, distribution = sources.of(table, files, cache, storage_options), None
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
