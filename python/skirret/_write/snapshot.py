"""A frame's `Snapshot`, and its options."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import count
from pathlib import Path

from skirret import _core, _files
from skirret._errors import ArgumentTypeError, Error, require_integer, require_text
from skirret._write.storage import Storage, compression_named


class ESnapshotOutputFormat(IntEnum):
    kDefault, kTTree, kRNTuple = range(3)


class EAlgorithm(IntEnum):
    kInherit, kUseGlobal, kZLIB, kLZMA, kOldCompressionAlgo, kLZ4, kZSTD, kUndefined = range(-1, 7)


_CODECS = {EAlgorithm.kZLIB: "zlib", EAlgorithm.kLZMA: "lzma", EAlgorithm.kLZ4: "lz4"}
_MODES = {"RECREATE": "replace", "UPDATE": "add", "CREATE": "refuse", "NEW": "refuse"}


@dataclass(slots=True)
class RSnapshotOptions:
    """The fields are ROOT's. Sizes that are left as None are chosen by Skirret."""

    fMode: str = "RECREATE"
    fCompressionAlgorithm: int = EAlgorithm.kUndefined
    fCompressionLevel: int | None = None
    fAutoFlush: int = 0
    fSplitLevel: int = 99
    fLazy: bool = False
    fOverwriteIfExists: bool = False
    fVector2RVec: bool = True
    fBasketSize: int = -1
    fOutputFormat: int = ESnapshotOutputFormat.kDefault
    fIncludeVariations: bool = False
    fApproxZippedClusterSize: int | None = None
    fMaxUnzippedClusterSize: int | None = None
    fInitialUnzippedPageSize: int | None = None
    fMaxUnzippedPageSize: int | None = None
    fEnablePageChecksums: bool = True
    fEnableSamePageMerging: bool = True

    def _integer(self, name: str, allowed: range = range(-(2**62), 2**62)) -> int:
        value = require_integer(getattr(self, name), name)
        if value not in allowed:
            raise Error(f"{name} is from {allowed.start} to {allowed.stop - 1}, not {value}")
        return value

    def _size(self, name: str) -> int | None:
        return None if getattr(self, name) is None else self._integer(name, range(1, 2**62))

    def _mode(self) -> str:
        mode = require_text(self.fMode, "fMode").upper()
        if mode not in _MODES:
            raise Error(f"fMode is one of {', '.join(_MODES)}, not {self.fMode!r}")
        return _MODES[mode]

    def _format(self) -> str:
        is_rntuple = self._integer("fOutputFormat", range(3)) == ESnapshotOutputFormat.kRNTuple
        return "rntuple" if is_rntuple else "ttree"

    def _storage(self) -> Storage:
        algorithm = EAlgorithm(self._integer("fCompressionAlgorithm", range(-1, 7)))
        compression = _CODECS.get(algorithm, "zstd")
        if self.fCompressionLevel is not None:
            compression += f":{min(self._integer('fCompressionLevel', range(100)), 9)}"
        flush, basket = self._integer("fAutoFlush"), self._integer("fBasketSize")
        is_tree = self._format() == "ttree"
        return Storage(
            compression_named(compression),
            basket_bytes=basket if basket > 0 else None,
            cluster_entries=flush if flush > 0 else None,
            cluster_bytes=(-flush if flush < 0 else None)
            if is_tree
            else self._size("fMaxUnzippedClusterSize"),
            stored_cluster_bytes=self._size("fApproxZippedClusterSize"),
            page_bytes=self._size("fMaxUnzippedPageSize"),
            has_page_checksums=bool(self.fEnablePageChecksums),
            shares_pages=bool(self.fEnableSamePageMerging),
        )


@dataclass
class Snapshot:
    """One table that a run of the event loop writes."""

    table: str
    path: Path
    # Each one's new name, its name in the frame, no counter, and whether it was asked for by name.
    columns: list[tuple[str, str, str | None, bool]]
    # Those that the frame computes, each with its depth of lists and what is inside them.
    computed: dict[str, tuple[int, str]]
    format: str
    storage: Storage
    mode: str
    may_hide_another: bool
    number: int = field(default_factory=count().__next__)
    # On a cluster, the files that took the place of `path`.
    written: list[Path] | None = None

    def rewriter(self, first: _core.Table) -> _core.Rewriter:
        return _core.Rewriter(first, self.columns, self.table, self.format, self.computed)

    def prepare(self, first: _core.Table) -> list[str]:
        """Warns of what is renamed or left out, and gives the stored columns that it reads."""
        rewriter = self.rewriter(first)
        for note in rewriter.notes():
            warnings.warn(f"{self.path}: {note}", stacklevel=4)
        return rewriter.stored_columns()


def plan(
    graph: _core.Graph,
    node: int,
    table: str,
    file: _files.FileName,
    columns: str | Iterable[str] | None,
    options: RSnapshotOptions,
) -> Snapshot:
    if not isinstance(options, RSnapshotOptions):
        raise ArgumentTypeError(f"the options are an RSnapshotOptions, not {options!r}")
    if options.fIncludeVariations:
        raise Error("fIncludeVariations is not supported")
    path = _files.output(file)
    is_listed = not (columns is None or isinstance(columns, str))
    names = selected(graph, node, columns, takes_stored_objects=True)
    return Snapshot(
        require_text(table, "the name of a table").strip("/"),
        path,
        [(name.replace(".", "_"), name, None, is_listed) for name in names],
        dict(graph.computed_among(node, names)),
        options._format(),
        options._storage(),
        options._mode(),
        bool(options.fOverwriteIfExists),
    )


def selected(
    graph: _core.Graph,
    node: int,
    columns: str | Iterable[str] | None,
    takes_stored_objects: bool = False,
) -> list[str]:
    """From a list or a regular expression. A match that its user cannot take is left out."""
    if not (columns is None or isinstance(columns, str)):
        return _listed(columns)
    names = _matching(graph, node, columns or "")
    unfit = {name for name in names if not graph.can_take(node, name, takes_stored_objects)}
    if unfit:
        warnings.warn(
            f"left out, since they are no numbers or strings: {', '.join(sorted(unfit))}",
            stacklevel=5,
        )
    return [name for name in names if name not in unfit]


def _listed(columns: Iterable[str]) -> list[str]:
    if not isinstance(columns, Iterable):
        raise ArgumentTypeError(f"the columns are a list or a regular expression, not {columns!r}")
    names = list(dict.fromkeys(require_text(name, "the name of a column") for name in columns))
    if not names:
        raise Error("the list of columns to write is empty")
    return names


def _matching(graph: _core.Graph, node: int, pattern: str) -> list[str]:
    """As in ROOT, the defined columns come first, and the pattern must match a whole name."""
    try:
        expression = re.compile(pattern or ".*", re.DOTALL)
    except re.error as error:
        raise Error(f"{pattern!r} is no regular expression: {error}") from None
    stored = [name for table in graph.first_tables() for name in table.distinct_columns()]
    everything = dict.fromkeys([*graph.defined_names(node), *stored])
    if names := [name for name in everything if expression.fullmatch(name)]:
        return names
    raise Error(f"no column matches the regular expression {pattern!r}")


@contextmanager
def writing(
    snapshots: Sequence[Snapshot], first: _core.Table, threads: int
) -> Iterator[list[tuple[_core.Rewriter, _core.Output]]]:
    """Starts each table. The files appear if the block ends well. Tables may share one."""
    outputs: dict[Path, _core.Output] = {}
    try:
        started = []
        for each in snapshots:
            if (place := each.path.resolve()) not in outputs:
                outputs[place] = _core.Output(each.path, each.mode, each.storage.compression)
            output, rewriter = outputs[place], each.rewriter(first)
            if output.contains(each.table) and not each.may_hide_another:
                raise Error(
                    f'{each.path}: "{each.table}" is there already;'
                    " set fOverwriteIfExists to replace it"
                )
            rewriter.start(output, each.storage, threads)
            started.append((rewriter, output))
        yield started
        for output in outputs.values():
            output.commit()
    finally:
        for output in outputs.values():
            output.discard()
