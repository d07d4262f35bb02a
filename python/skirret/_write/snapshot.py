"""Plans and writes the tables of `RDataFrame.Snapshot`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from skirret import _core
from skirret._common.errors import ArgumentTypeError, Error, require_integer, require_text, warn
from skirret._common.public import Public
from skirret._write.destination import Destination, Target
from skirret._write.storage import Storage, compression_named


class ESnapshotOutputFormat(IntEnum):
    """The values of `RSnapshotOptions.fOutputFormat`. The default is a TTree."""

    kDefault, kTTree, kRNTuple = range(3)


class EAlgorithm(IntEnum):
    """ROOT's compression algorithms, as in `ROOT.RCompressionSetting.EAlgorithm`."""

    kInherit, kUseGlobal, kZLIB, kLZMA, kOldCompressionAlgo, kLZ4, kZSTD, kUndefined = range(-1, 7)


_CODECS = {
    EAlgorithm.kUseGlobal: "zlib",
    EAlgorithm.kZLIB: "zlib",
    EAlgorithm.kLZMA: "lzma",
    EAlgorithm.kLZ4: "lz4",
    EAlgorithm.kZSTD: "zstd",
    EAlgorithm.kUndefined: "zstd",
}
_FULLY_SPLIT = 99
LEAVING_OUT = "list the other columns, or pass drop_unsupported=True to leave these out"
_MODES = {"RECREATE": "replace", "UPDATE": "add", "CREATE": "refuse", "NEW": "refuse"}


@dataclass
class RSnapshotOptions(Public):
    """The options of `Snapshot`, with ROOT's fields. Skirret chooses a size that is left as None.

    >>> options = ROOT.RDF.RSnapshotOptions()
    >>> options.fOutputFormat = ROOT.RDF.ESnapshotOutputFormat.kRNTuple
    >>> options.fLazy = True
    >>> df = skirret.RDataFrame("Events", "examples/data/dimuon.root")
    >>> written = df.Snapshot("Events", "counts.root", ["nMuon"], options)
    >>> written.IsReady()
    False
    >>> written.Count().GetValue()
    13000
    """

    fMode: str = "RECREATE"
    fCompressionAlgorithm: int = EAlgorithm.kUndefined
    fCompressionLevel: int | None = None
    fAutoFlush: int = 0
    fSplitLevel: int = _FULLY_SPLIT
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

    if not TYPE_CHECKING:

        def __setattr__(self, name: str, value: object) -> None:
            if name not in self.__dataclass_fields__:
                raise self._lack_of(name)
            super().__setattr__(name, value)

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
        if (compression := _CODECS.get(algorithm)) is None:
            raise Error(
                f"fCompressionAlgorithm cannot be {algorithm.name}; name a codec, such as kZSTD"
            )
        first_page = self._size("fInitialUnzippedPageSize")
        page = self._size("fMaxUnzippedPageSize")
        if first_page and page and first_page > page:
            raise Error("fInitialUnzippedPageSize is larger than fMaxUnzippedPageSize")
        if self.fCompressionLevel is not None:
            compression += f":{min(self._integer('fCompressionLevel', range(100)), 9)}"
        flush = self._integer("fAutoFlush")
        basket = self._integer("fBasketSize")
        is_tree = self._format() == "ttree"
        return Storage(
            compression_named(compression),
            basket_bytes=basket if basket > 0 else None,
            cluster_entries=flush if flush > 0 else None,
            cluster_bytes=(-flush if flush < 0 else None)
            if is_tree
            else self._size("fMaxUnzippedClusterSize"),
            stored_cluster_bytes=self._size("fApproxZippedClusterSize"),
            page_bytes=page,
            has_page_checksums=bool(self.fEnablePageChecksums),
            shares_pages=bool(self.fEnableSamePageMerging),
        )


class ValidityBit(NamedTuple):
    """The bit that is set in the entries where a column is valid. The core reads it by name."""

    # The name of the column that holds the bit.
    mask: str
    bit_idx: int


# For a snapshot with variations: the bit of each column.
Validity = dict[str, ValidityBit]


class SnapshotColumns(NamedTuple):
    """The columns of a `Snapshot`."""

    names: list[str]
    # Whether the columns were listed by name, rather than matched by a pattern.
    is_listed: bool
    validity: Validity | None = None


class OutputColumn(NamedTuple):
    """A column to write. The core reads the fields by name."""

    name: str
    source_name: str
    # The column that counts the items of this list in a TTree, if the input does not say.
    counter: str | None
    # Whether the user asked for the column by name.
    is_listed: bool


@dataclass
class Snapshot:
    """One table that a run of the event loop writes."""

    table: str
    path: Target
    columns: list[OutputColumn]
    # The types of the columns that the frame computes.
    computed: dict[str, _core.Type]
    # The branches of objects whose entries are copied as they are.
    verbatim: set[str]
    format: str
    storage: Storage
    mode: str
    may_hide_another: bool
    validity: Validity | None
    # The title of the file, if it is a new one.
    title: str = ""
    # Orders snapshots by their time of booking.
    number: int = field(default_factory=count().__next__)
    # On a cluster, the files that took the place of `path`.
    written: list[Target] | None = None
    # The indices of the snapshot's actions in the plan that is being run.
    action_idxs: Sequence[int] = ()

    def rewriter(self, first: _core.Table) -> _core.Rewriter:
        return _core.Rewriter(
            first, self.columns, self.table, self.format, self.computed, self.verbatim
        )

    def prepare(self, first: _core.Table, drops_unsupported: bool) -> list[str]:
        """Reports renamed and dropped columns, and returns the stored columns that are read."""
        rewriter = self.rewriter(first)
        unlisted = [column.source_name for column in self.columns if not column.is_listed]
        losses = [*rewriter.losses(), *repeated_names(first, unlisted)]
        if losses and not drops_unsupported:
            raise Error(
                "\n  ".join([f"{self.path}: not all can be written; {LEAVING_OUT}:", *losses])
            )
        for note in [*rewriter.notes(), *(f"left out: {loss}" for loss in losses)]:
            warn(f"{self.path}: {note}")
        return rewriter.stored_columns()


def verbatim_branches(graph: _core.Graph, options: RSnapshotOptions) -> dict[str, list[str]]:
    """Returns the main table's object branches that are copied whole, with the columns in each."""
    if not isinstance(options, RSnapshotOptions):
        raise ArgumentTypeError(f"the options are an RSnapshotOptions, not {options!r}")
    return graph.first_table().verbatim_columns() if options._format() == "ttree" else {}


def plan(
    graph: _core.Graph,
    node: int,
    table: str,
    path: Target,
    chosen: SnapshotColumns,
    options: RSnapshotOptions,
) -> Snapshot:
    """Validates the options, and describes the table to write from `node`. It opens no file."""
    if options.fIncludeVariations and options._format() != "ttree":
        raise Error("as in ROOT, fIncludeVariations is only for a TTree")
    names, is_listed, validity = chosen
    branches = verbatim_branches(graph, options)
    verbatim = {name for name in names if name in branches and graph.is_in_main_table(node, name)}
    others = [name for name in names if name not in verbatim]
    if options._format() == "ttree" and options._integer("fSplitLevel") != _FULLY_SPLIT:
        _refuse_objects(graph.first_table(), others)
    return Snapshot(
        require_text(table, "the name of a table").strip("/"),
        path,
        [
            OutputColumn(
                name if name in verbatim else name.replace(".", "_"), name, None, is_listed
            )
            for name in names
        ],
        dict(graph.computed_among(node, others)),
        verbatim,
        options._format(),
        options._storage(),
        options._mode(),
        bool(options.fOverwriteIfExists),
        validity,
    )


def _refuse_objects(table: _core.Table, names: list[str]) -> None:
    """Raises an error if a column holds records, the only type that a split level affects."""
    types = dict(table.names_and_types())
    if objects := [name for name in names if "{" in (types.get(name) or "")]:
        raise Error(f'fSplitLevel must be {_FULLY_SPLIT}: "{objects[0]}" is always split fully')


def repeated_names(table: _core.Table, names: Sequence[str]) -> list[str]:
    """Describes the columns that are lost because an earlier column has the same name."""
    uses = Counter(table.distinct_columns())
    return [f'all but the first of the columns named "{name}"' for name in names if uses[name] > 1]


class TableOutput(NamedTuple):
    """The table into which the core writes a snapshot's rows. It reads the fields by name."""

    # The indices of the `Snapshot` action, and of a `Take` for each computed column.
    action_idxs: Sequence[int]
    rewriter: _core.Rewriter
    output: _core.Output


@contextmanager
def writing(
    snapshots: Sequence[Snapshot], first: _core.Table, threads: int
) -> Iterator[list[TableOutput]]:
    """Starts each snapshot's table, and commits the files if the block ends without an error.

    Several tables may share a file.
    """
    destinations: dict[Target, Destination] = {}
    try:
        started = []
        for snapshot in snapshots:
            if (place := snapshot.path.resolve()) not in destinations:
                destinations[place] = Destination(
                    snapshot.path, snapshot.mode, snapshot.storage.compression, snapshot.title
                )
            output = destinations[place].output
            rewriter = snapshot.rewriter(first)
            if output.contains(snapshot.table) and not snapshot.may_hide_another:
                raise Error(
                    f'{snapshot.path}: "{snapshot.table}" is there already;'
                    " set fOverwriteIfExists to replace it"
                )
            if snapshot.validity is not None:
                output.add_validity_bits(snapshot.table, snapshot.validity)
            rewriter.start(output, snapshot.storage, threads)
            started.append(TableOutput(snapshot.action_idxs, rewriter, output))
        yield started
        for destination in destinations.values():
            destination.commit()
    finally:
        for destination in destinations.values():
            destination.discard()
