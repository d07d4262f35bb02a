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
# So many entries are read to learn how large an entry is.
_SAMPLE_ENTRIES = 1000


class _Listed(NamedTuple):
    idx: int
    # What its array is called: its own name, or its path where that is not unique.
    name: str
    path: str
    role: str
    type_name: str
    obstacle: str | None


class Table(Public):
    """Entry ranges count as in a slice, and `library` is "ak", "np", "pd" or "arrow".

    A table is also an Arrow stream, so Polars and DuckDB take it as it is.
    """

    def __init__(self, table: _core.Table, name: str, access: Access | None = None) -> None:
        self._access = access or Access([], cache=False)
        self._table, self._name = table, name

    @property
    def num_entries(self) -> int:
        return self._table.num_entries

    def keys(self) -> list[str]:
        return list(self.typenames())

    def typenames(self) -> dict[str, str]:
        """The C++ type of each column."""
        return {each.path: each.type_name for each in self._listed if each.role != "leaf"}

    def __getitem__(self, name: str) -> Column:
        """A column, by any name that uproot or RDataFrame accepts."""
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
        """The columns with these names or globs, or else all of them."""
        from skirret._read.conversion import as_table

        chosen, entries = self._choose(columns), self._entries(entry_start, entry_stop)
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
        """Like `arrays`, in steps of so many entries, or of about so much memory."""
        from skirret._read.conversion import as_table

        chosen, entries = self._choose(columns), self._entries(entry_start, entry_stop)
        check_library(library)
        reader = self._table.reader(list(chosen.values()))
        step = _entries_per_step(step_size, reader, entries)
        steps = (entries[start : start + step] for start in range(0, len(entries), step))
        return (as_table(self._read(reader, each), list(chosen), each, library) for each in steps)

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """All the columns."""
        columns = [each for each in self._listed if each.role == "data"]
        if unreadable := [f"{each.path} ({each.type_name})" for each in columns if each.obstacle]:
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
        names = [path.rpartition("/")[2] for path, *_ in columns]
        uses = Counter(name for name, each in zip(names, columns, strict=True) if each[1] != "leaf")
        return [
            _Listed(idx, name if uses[name] == 1 else column[0], *column)
            for idx, (name, column) in enumerate(zip(names, columns, strict=True))
        ]

    def _choose(self, columns: Columns) -> dict[str, int]:
        """The index of each column, by the name that its array gets."""
        if columns is None:
            return _by_name(each for each in self._listed if each.role == "data")
        chosen: dict[str, int] = {}
        is_one = isinstance(columns, str) or not isinstance(columns, Iterable)
        for given in [columns] if is_one else columns:
            name = require_text(given, "the name of a column")
            is_glob = re.search(r"[*?[]", name) and not self._table.has(name)
            chosen |= self._matching(name) if is_glob else {name: self._table.index(name)}
        return chosen

    def _matching(self, glob: str) -> dict[str, int]:
        matches = [
            each
            for each in self._listed
            if fnmatchcase(each.path, glob) or fnmatchcase(each.path.rpartition("/")[2], glob)
        ]
        if not matches:
            raise UnknownKeyError(f'no column of "{self._name}" matches "{glob}"')
        # A record and its members hold the same values, so only one of them is taken.
        return _by_name([each for each in matches if each.role == "data"] or matches)

    def _read(self, reader: _core.Reader, entries: range) -> _core.Arrays:
        with self._access.reading():
            return _read(reader, entries)

    def _load(self, columns: Columns) -> None:
        """Brings the columns into the cache. All means those that can be read."""
        idxs = self._choose(columns).values()
        with self._access.reading():
            wanted = [idx for idx in idxs if columns or not self._listed[idx].obstacle]
            self._table.load(wanted, config.threads())

    def _entries(self, start: int | None, stop: int | None) -> range:
        ends = [None if end is None else require_integer(end, "an entry") for end in (start, stop)]
        entries = range(self.num_entries)[ends[0] : ends[1]]
        return entries or range(entries.start, entries.start)


class Column(Public):
    def __init__(self, table: Table, idx: int) -> None:
        self._table, self._idx = table, idx
        self._path, _, self._type_name, _ = table._table.column(idx)

    @property
    def name(self) -> str:
        return self._path.rpartition("/")[2]

    @property
    def typename(self) -> str:
        return self._type_name

    def array(
        self, entry_start: int | None = None, entry_stop: int | None = None, library: str = "ak"
    ) -> Any:
        from skirret._read.conversion import as_column

        entries = self._table._entries(entry_start, entry_stop)
        check_library(library)
        arrays = self._table._read(self._table._table.reader([self._idx]), entries)
        return as_column(arrays, self.name, entries, library)

    def read_bulk(
        self, entry: int, out: Any, counts: Any = None, serialized: bool = False
    ) -> tuple[int, int]:
        """Put the page that holds `entry` at the start of `out`, as whole entries.

        `counts` receives the length of each entry's list. With `serialized`, `out` receives the
        bytes as a TTree stores them. Gives the first entry and how many there are.
        """
        return self._bulk.read(entry, out, counts, serialized)

    def __repr__(self) -> str:
        return f'<Column "{self._path}": {self._type_name}>'

    @cached_property
    def _bulk(self) -> BulkReader:
        from skirret._read.bulk import BulkReader

        return BulkReader(self._table._table.bulk(self._idx))


def _by_name(columns: Iterable[_Listed]) -> dict[str, int]:
    """Of columns with one path, the first counts, as in ROOT."""
    chosen: dict[str, int] = {}
    for each in columns:
        chosen.setdefault(each.name, each.idx)
    return chosen


def check_library(library: str) -> None:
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
        wanted = units.size(step_size)
    except ValueError as cause:
        raise ArgumentTypeError(f"{problem}: {cause}") from None
    if wanted == 0:
        raise ArgumentTypeError(problem)
    # Entries may be huge, so the sample starts small.
    sample = entries[:1]
    while (sampled := _read(reader, sample).num_bytes) * 10 < wanted:
        if len(sample) >= min(len(entries), _SAMPLE_ENTRIES):
            break
        sample = entries[: 10 * len(sample)]
    return max(int(wanted * len(sample) / max(sampled, 1)), 1)
