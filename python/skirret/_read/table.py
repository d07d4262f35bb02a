"""Tables and their columns: a TTree or an RNTuple, read into arrays."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from skirret import _core
from skirret._common import config, units
from skirret._common.errors import (
    ArgumentTypeError,
    Error,
    UnknownKeyError,
    require_integer,
    require_text,
)
from skirret._common.public import Public
from skirret._remote.access import Access

if TYPE_CHECKING:
    from skirret._read.bulk import BulkReader

Columns = str | Iterable[str] | None

_LIBRARIES = ("ak", "np", "pd", "arrow")
# The most entries that are sampled to estimate the size of one.
_SAMPLE_ENTRIES = 1000


class _Listed(NamedTuple):
    """A column as the core lists it."""

    idx: int
    # The name of the column's array: its own name, or its path where that is not unique.
    name: str
    path: str
    # "data"; "group" for a split branch; "member" of another column; or "leaf" of a leaf list.
    role: str
    type_name: str
    # Why the column cannot be read, or None if it can.
    obstacle: str | None


class Table(Public):
    """A TTree or an RNTuple, whose columns can be read into arrays.

    A table is also an Arrow stream, so Polars and DuckDB take it as it is.

    >>> table = skirret.open("examples/data/dimuon.root")["Events"]
    >>> table
    <Table "Events": 13000 entries, 6 columns>
    >>> table["Muon_pt"]
    <Column "Muon_pt": float[nMuon]>
    """

    def __init__(self, table: _core.Table, name: str, access: Access | None = None) -> None:
        self._access = access or Access([], cache=False)
        self._table = table
        self._name = name

    @property
    def num_entries(self) -> int:
        """The number of entries, known without reading any column.

        >>> table = skirret.open("examples/data/dimuon.root")["Events"]
        >>> table.num_entries
        13000
        """
        return self._table.num_entries

    def keys(self) -> list[str]:
        """Returns the paths of the columns in the file's order, spelled as in uproot.

        >>> table = skirret.open("examples/data/dimuon.root")["Events"]
        >>> table.keys()
        ['nMuon', 'Muon_pt', 'Muon_eta', 'Muon_phi', 'Muon_mass', 'Muon_charge']
        """
        return list(self.typenames())

    def typenames(self) -> dict[str, str]:
        """Returns the C++ type of each column, by its path.

        >>> table = skirret.open("examples/data/dimuon.root")["Events"]
        >>> table.typenames()["Muon_pt"]
        'float[nMuon]'
        """
        return {column.path: column.type_name for column in self._listed if column.role != "leaf"}

    def __getitem__(self, name: str) -> Column:
        """Returns a `Column`, by any name that uproot or RDataFrame accepts.

        >>> table = skirret.open("examples/data/dimuon.root")["Events"]
        >>> table["nMuon"].array(entry_stop=3).tolist()
        [2, 2, 5]
        """
        return Column(self, self._table.index(require_text(name, "the name of a column")))

    def __contains__(self, name: str) -> bool:
        return self._table.has(require_text(name, "the name of a column"))

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def arrays(
        self,
        columns: Columns = None,
        entry_start: int | None = None,
        entry_stop: int | None = None,
        library: str = "ak",
    ) -> Any:
        """Reads columns into arrays.

        `columns` is a name or a glob, or a list of them; by default all are read. `entry_start` and
        `entry_stop` count as in a slice. `library` is `"ak"` for an Awkward array of records,
        `"np"` for a dict of NumPy arrays, `"pd"` for a pandas frame, or `"arrow"` for a pyarrow
        table.

        >>> table = skirret.open("examples/data/dimuon.root")["Events"]
        >>> table.arrays("Muon_*", entry_stop=2).Muon_charge.tolist()
        [[1, 1], [-1, 1]]
        >>> table.arrays(["nMuon"], entry_stop=5, library="np")
        {'nMuon': array([2, 2, 5, 2, 3], dtype=uint32)}
        """
        from skirret._read.conversion import as_table

        chosen = self._choose(columns)
        entries = self._entries(entry_start, entry_stop)
        check_library(library)
        arrays = self._read(self._table.reader(list(chosen.values())), entries)
        return as_table(arrays, list(chosen), entries, library)

    def iterate(
        self,
        columns: Columns = None,
        step_size: int | str = "100 MB",
        entry_start: int | None = None,
        entry_stop: int | None = None,
        library: str = "ak",
    ) -> Iterator[Any]:
        """Reads columns step by step, for a table that does not fit in memory.

        `step_size` is a number of entries, or the approximate size of a step's arrays, such as
        `"100 MB"`. The other arguments are those of `arrays`.

        >>> table = skirret.open("examples/data/dimuon.root")["Events"]
        >>> [len(step) for step in table.iterate("Muon_pt", step_size=5000)]
        [5000, 5000, 3000]
        """
        from skirret._read.conversion import as_table

        chosen = self._choose(columns)
        entries = self._entries(entry_start, entry_stop)
        check_library(library)
        reader = self._table.reader(list(chosen.values()))
        step = _entries_per_step(step_size, reader, entries)
        entry_ranges = (entries[start : start + step] for start in range(0, len(entries), step))
        return (
            as_table(self._read(reader, entry_range), list(chosen), entry_range, library)
            for entry_range in entry_ranges
        )

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Exports all columns as an Arrow stream. An unreadable column is an error."""
        columns = [column for column in self._listed if column.role == "data"]
        if unreadable := [
            f"{column.path} ({column.type_name})" for column in columns if column.obstacle
        ]:
            raise Error(
                f"a stream has every column, but these are unreadable: {', '.join(unreadable)};"
                ' choose others with arrays(columns, library="arrow")'
            )
        chosen = _by_name(columns)
        return self._table.arrow_stream(list(chosen.values()), list(chosen), config.threads())

    def __repr__(self) -> str:
        return f'<Table "{self._name}": {self.num_entries} entries, {len(self.keys())} columns>'

    @cached_property
    def _listed(self) -> list[_Listed]:
        columns = self._table.columns()
        names = [column.path.rpartition("/")[2] for column in columns]
        uses = Counter(
            name for name, column in zip(names, columns, strict=True) if column.role != "leaf"
        )
        return [
            _Listed(
                idx,
                name if uses[name] == 1 else column.path,
                column.path,
                column.role,
                column.type_name,
                column.obstacle,
            )
            for idx, (name, column) in enumerate(zip(names, columns, strict=True))
        ]

    def _choose(self, columns: Columns) -> dict[str, int]:
        """Resolves names and globs to column indices, keyed by the names that the arrays get."""
        if columns is None:
            return _by_name(column for column in self._listed if column.role == "data")
        chosen: dict[str, int] = {}
        is_one = isinstance(columns, str) or not isinstance(columns, Iterable)
        for requested in [columns] if is_one else columns:
            name = require_text(requested, "the name of a column")
            is_glob = re.search(r"[*?[]", name) and not self._table.has(name)
            chosen |= self._matching(name) if is_glob else {name: self._table.index(name)}
        return chosen

    def _matching(self, glob: str) -> dict[str, int]:
        matches = [
            column
            for column in self._listed
            if fnmatchcase(column.path, glob) or fnmatchcase(column.path.rpartition("/")[2], glob)
        ]
        if not matches:
            raise UnknownKeyError(f'no column of "{self._name}" matches "{glob}"')
        # A record and its members hold the same values, so only one of them is taken.
        return _by_name([column for column in matches if column.role == "data"] or matches)

    def _read(self, reader: _core.Reader, entries: range) -> _core.Arrays:
        with self._access.reading():
            return _read(reader, entries)

    def _load(self, columns: Columns) -> None:
        """Fetches columns into the cache. None means all that are readable."""
        idxs = self._choose(columns).values()
        with self._access.reading():
            to_load = [idx for idx in idxs if columns or not self._listed[idx].obstacle]
            self._table.load(to_load, config.threads())

    def _entries(self, start: int | None, stop: int | None) -> range:
        ends = [None if end is None else require_integer(end, "an entry") for end in (start, stop)]
        entries = range(self.num_entries)[ends[0] : ends[1]]
        return entries or range(entries.start, entries.start)


class Column(Public):
    """One column of a `Table`: a branch of a TTree, or a field of an RNTuple.

    >>> table = skirret.open("examples/data/dimuon.root")["Events"]
    >>> table["Muon_charge"]
    <Column "Muon_charge": int[nMuon]>
    """

    def __init__(self, table: Table, idx: int) -> None:
        self._table = table
        self._idx = idx
        summary = table._table.column(idx)
        self._path = summary.path
        self._type_name = summary.type_name

    @property
    def name(self) -> str:
        """The last component of the column's path.

        >>> table = skirret.open("examples/data/dimuon.root")["Events"]
        >>> table["Muon_pt"].name
        'Muon_pt'
        """
        return self._path.rpartition("/")[2]

    @property
    def typename(self) -> str:
        """The column's C++ type. An array of a TTree has its counter in brackets.

        >>> table = skirret.open("examples/data/dimuon.root")["Events"]
        >>> table["Muon_pt"].typename
        'float[nMuon]'
        """
        return self._type_name

    def array(
        self, entry_start: int | None = None, entry_stop: int | None = None, library: str = "ak"
    ) -> Any:
        """Reads the column into one array. The arguments are those of `Table.arrays`.

        >>> table = skirret.open("examples/data/dimuon.root")["Events"]
        >>> table["Muon_charge"].array(entry_stop=2).tolist()
        [[1, 1], [-1, 1]]
        >>> table["nMuon"].array(-3, library="np")
        array([2, 2, 2], dtype=uint32)
        """
        from skirret._read.conversion import as_column

        entries = self._table._entries(entry_start, entry_stop)
        check_library(library)
        arrays = self._table._read(self._table._table.reader([self._idx]), entries)
        return as_column(arrays, self.name, entries, library)

    def read_bulk(
        self, entry: int, out: Any, counts: Any = None, serialized: bool = False
    ) -> tuple[int, int]:
        """Reads the page that holds `entry` into a buffer of yours, as whole entries.

        Returns the page's first entry and its number of entries. The values go to the start of
        `out`, and the length of each entry's list to `counts`. With `serialized`, `out` receives
        the bytes as a TTree stores them.

        >>> table = skirret.open("examples/data/dimuon.root")["Events"]
        >>> out = np.empty(table.num_entries, np.uint32)
        >>> first_entry, num_entries = table["nMuon"].read_bulk(0, out)
        >>> first_entry, out[:5].tolist()
        (0, [2, 2, 5, 2, 3])
        """
        return self._bulk.read(entry, out, counts, serialized)

    def __repr__(self) -> str:
        return f'<Column "{self._path}": {self._type_name}>'

    @cached_property
    def _bulk(self) -> BulkReader:
        from skirret._read.bulk import BulkReader

        return BulkReader(self._table._table.bulk(self._idx))


def _by_name(columns: Iterable[_Listed]) -> dict[str, int]:
    """Maps names to column indices. As in ROOT, the first of several with one path wins."""
    chosen: dict[str, int] = {}
    for column in columns:
        chosen.setdefault(column.name, column.idx)
    return chosen


def check_library(library: str) -> None:
    """Raises an error unless `library` names a supported array library."""
    if library not in _LIBRARIES:
        raise Error(f"the library is one of {', '.join(map(repr, _LIBRARIES))}, not {library!r}")


def _read(reader: _core.Reader, entries: range) -> _core.Arrays:
    return reader.read(entries.start, entries.stop, config.threads())


def _entries_per_step(step_size: int | str, reader: _core.Reader, entries: range) -> int:
    if not isinstance(step_size, str):
        if (step := require_integer(step_size, "step_size")) < 1:
            raise Error(f"step_size must be at least 1, not {step}")
        return step
    problem = f'step_size is a number or a size such as "100 MB", not {step_size!r}'
    try:
        step_bytes = units.size(step_size)
    except ValueError as cause:
        raise ArgumentTypeError(f"{problem}: {cause}") from None
    if step_bytes == 0:
        raise ArgumentTypeError(problem)
    # Entries may be huge, so the sample starts small.
    sample = entries[:1]
    while (sample_bytes := _read(reader, sample).num_bytes) * 10 < step_bytes:
        if len(sample) >= min(len(entries), _SAMPLE_ENTRIES):
            break
        sample = entries[: 10 * len(sample)]
    return max(int(step_bytes * len(sample) / max(sample_bytes, 1)), 1)
