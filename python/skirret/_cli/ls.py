"""`skirret ls`."""

from pathlib import Path
from typing import Annotated

import typer

from skirret import _core, _files
from skirret._cli.output import AsJson, print_columns, print_json, printable
from skirret._errors import Error, require_text


def ls(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A ROOT file.")],
    table: Annotated[
        str | None, typer.Argument(metavar="[TABLE]", help="A TTree or an RNTuple in it.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the objects in a file, or the columns of a table."""
    path, *others = _files.expand(file)
    if others:
        raise Error(f"{file} matches {len(others) + 1} files, and ls lists one")
    if table is None:
        _list_objects(path, as_json)
    else:
        _list_columns(path, require_text(table, "the name of a table"), as_json)


def _list_objects(path: Path, as_json: bool) -> None:
    objects = [
        (name, kind, _core.describe(path, name)[0] if is_table else None)
        for name, kind, is_table in _core.objects(path)
    ]
    if as_json:
        keys = ("name", "class", "entries")
        print_json({"objects": [dict(zip(keys, each, strict=True)) for each in objects]})
    else:
        print_columns([(name, kind, _entries(count)) for name, kind, count in objects])


def _list_columns(path: Path, table: str, as_json: bool) -> None:
    entries, columns = _core.describe(path, table)
    if as_json:
        listed = [{"name": name, "type": kind, "readable": not why} for name, kind, why in columns]
        print_json({"table": table, "entries": entries, "columns": listed})
    else:
        print(f"{printable(table)}: {_entries(entries)}, {len(columns):,} columns")
        print_columns([(name, kind, f"({why})" if why else "") for name, kind, why in columns])


def _entries(count: int | None) -> str:
    return "" if count is None else f"{count:,} {'entry' if count == 1 else 'entries'}"
