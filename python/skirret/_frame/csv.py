"""`FromCSV`. Arrow splits the file into cells, and their types follow ROOT's rules."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from skirret._common import locations
from skirret._common.errors import (
    ArgumentTypeError,
    Error,
    require_integer,
    require_package,
    require_text,
    warn,
)
from skirret._common.public import also_named
from skirret._frame import RDataFrame

# By ROOT's letter for a type: Arrow's name, a regex for its cells, and an empty cell's value.
_TYPES = {
    "L": ("int64", r"[-+]?[0-9]+", "0"),
    "D": ("float64", r"[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|(?i:inf|nan))", "nan"),
    "O": ("bool", "true|false", "false"),
    "T": ("string", "(?s:.*)", "nan"),
}


class _Options(NamedTuple):
    """The options for parsing a file, named as ROOT's keywords are."""

    readHeaders: bool
    delimiter: str
    leftTrim: bool = False
    rightTrim: bool = False
    skipBlankLines: bool = True
    skipFirstNLines: int = 0
    skipLastNLines: int = 0
    comment: str = ""
    columnNames: Sequence[str] = ()


@also_named(headers="readHeaders", columnTypes="colTypes")
def FromCSV(
    fileName: locations.FileName,
    readHeaders: bool = True,
    delimiter: str = ",",
    linesChunkSize: int = -1,
    colTypes: Mapping[str, str] | None = None,
    **more: Any,
) -> RDataFrame:
    """Reads a local CSV file into memory, and returns a frame of it. It needs pyarrow.

    A column's first value decides its type, unless `colTypes` maps its name to `"L"` (integer),
    `"D"` (double), `"O"` (bool) or `"T"` (text). `linesChunkSize` has no effect. The further
    keywords are ROOT's: `leftTrim`, `rightTrim`, `skipBlankLines`, `skipFirstNLines`,
    `skipLastNLines`, `comment` and `columnNames`.

    >>> with open("runs.csv", "w") as file:
    ...     print("run,lumi", "1,0.5", "2,1.25", sep="\\n", file=file)
    >>> ROOT.RDF.FromCSV("runs.csv").Sum("lumi").GetValue()
    1.75
    """
    if unknown := [name for name in more if name not in _Options._fields]:
        raise ArgumentTypeError(
            f"FromCSV has no option {unknown[0]}, only {', '.join(_Options._fields)}"
        )
    options = _Options(readHeaders, delimiter, **more)
    types = dict(colTypes or {})
    arrow = require_package("pyarrow", "FromCSV")
    if isinstance(path := locations.one(fileName), str):
        raise Error(f"cannot read CSV from {path.partition(':')[0]}:// URLs, only from local files")
    text = _chosen_lines(locations.read_text(path, f"{path}: cannot read it"), options)
    try:
        cells = _cells(text.encode(), options)
        if unknown := [name for name in types if name not in cells]:
            raise Error(f'a type is given for "{unknown[0]}", which is no column')
        columns = {
            name: _converted(name, column, types.get(name)) for name, column in cells.items()
        }
    except (Error, arrow.ArrowException) as error:
        raise Error(f"{path}: {error}") from None
    frame = RDataFrame(arrow.table(columns))
    frame._loop.type_names = {"long": "Long64_t", "string": "std::string"}
    return frame


def _chosen_lines(text: str, options: _Options) -> str:
    """Applies the options that skip, trim and strip comments from lines."""
    first, last = (
        require_integer(count, "a number of lines")
        for count in (options.skipFirstNLines, options.skipLastNLines)
    )
    if first < 0 or last < 0:
        raise Error("a number of lines to skip cannot be negative")
    comment = require_text(options.comment, "comment").strip("\0")
    if not (first or last or comment or options.leftTrim or options.rightTrim):
        return text.rstrip("\n") + "\n"
    lines = text.removesuffix("\n").split("\n")
    lines = lines[first : max(len(lines) - last, 0)]
    if options.leftTrim:
        lines = [line.lstrip() for line in lines]
    if comment:
        lines = [line.partition(comment)[0] for line in lines if not line.startswith(comment)]
    if options.rightTrim:
        lines = [line.rstrip() for line in lines]
    return "\n".join(lines) + "\n"


def _cells(content: bytes, options: _Options) -> dict[str, Any]:
    """Returns each column's cells as text, by the column's name."""
    from pyarrow import BufferReader, compute, csv

    if len(require_text(options.delimiter, "the delimiter").encode()) != 1:
        raise Error(f"the delimiter is one character, not {options.delimiter!r}")
    parsing = csv.ParseOptions(
        delimiter=options.delimiter,
        ignore_empty_lines=bool(options.skipBlankLines),
        newlines_in_values=True,
    )
    # The header is read as a row, since all cells are to be text before their names are known.
    reading = csv.ReadOptions(autogenerate_column_names=True, use_threads=False)
    with csv.open_csv(BufferReader(content), reading, parsing) as start:
        as_text = csv.ConvertOptions(column_types=dict.fromkeys(start.schema.names, "string"))
    columns = csv.read_csv(BufferReader(content), reading, parsing, as_text).columns
    # ROOT reads one row per line, but Arrow would extend a cell to the next quote.
    firsts = (
        compute.index(compute.match_substring(column, "\n"), True).as_py() for column in columns
    )
    if rows := [row for row in firsts if row >= 0]:
        raise Error(f"a quote is still open at the end of its row {min(rows) + 1}")
    names = [f"Col{idx}" for idx in range(len(columns))]
    if options.readHeaders:
        names = [column[0].as_py() for column in columns]
        columns = [column[1:] for column in columns]
    if len(names) == 1 and (other := re.search("[,;\t]", names[0].replace(options.delimiter, ""))):
        raise Error(f"its header is one name with {other[0]!r} in it; give that as the delimiter")
    names = list(options.columnNames) or names
    if len(names) != len(columns):
        raise Error(f"it has {len(columns)} columns, but {len(names)} names are given")
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise Error(f'two columns are named "{repeated[0]}"')
    return dict(zip(names, columns, strict=True))


def _converted(name: str, cells: Any, letter: str | None) -> Any:
    """Converts cells to the type `letter`, or else to that of the first cell that is not empty."""
    from pyarrow import compute

    def fits(texts: Any, kind: str) -> Any:
        return compute.match_substring_regex(texts, f"^({_TYPES[kind][1]})$")

    is_empty = compute.is_in(cells, compute.cast(["", "nan", "NaN"], "string"))
    filled = compute.filter(cells, compute.invert(is_empty))
    if letter is None:
        letter = next(
            (kind for kind in _TYPES if fits(filled[:1], kind).to_pylist() == [True]), "D"
        )
        # ROOT would cut the fractions off.
        if (
            letter == "L"
            and not compute.all(fits(compute.utf8_trim_whitespace(filled), "L")).as_py()
        ):
            letter = "D"
    if letter not in _TYPES:
        raise Error(f'the type of "{name}" is one of {", ".join(_TYPES)}, not {letter!r}')
    type_name, _, empty_value = _TYPES[letter]
    cells = compute.if_else(is_empty, empty_value, cells)
    if letter == "T":
        return cells
    cells = compute.utf8_trim_whitespace(cells)
    if (row := compute.index(fits(cells, letter), False).as_py()) >= 0:
        raise Error(
            f'"{name}" is {type_name}, but has {cells[row].as_py()!r} in its row {row + 1};'
            ' the type "T" in colTypes reads it as text'
        )
    if letter != "D" and len(filled) < len(cells):
        warn(
            f'the empty cells of "{name}" are read as {empty_value}; the type "D" has NaN for them'
        )
    try:
        return compute.utf8_ltrim(cells, "+").cast(type_name)
    except ValueError as error:
        raise Error(f'"{name}": {error}') from None
