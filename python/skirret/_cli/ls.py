"""`skirret ls`: lists a file's objects or a table's columns."""

from typing import Annotated

import typer

from skirret import _core
from skirret._cli.inputs import CachePlace
from skirret._cli.output import AsJson, print_columns, print_json, printable
from skirret._common.errors import require_text
from skirret._read import files


def ls(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A ROOT file.")],
    table: Annotated[
        str | None, typer.Argument(metavar="[TABLE]", help="A TTree or an RNTuple in it.")
    ] = None,
    cache: CachePlace = None,
    as_json: AsJson = False,
) -> None:
    """List the objects in a file, or the columns of a table."""
    with files.open(file, cache=cache) as opened:
        if table is None:
            _list_objects(opened._file, as_json)
        else:
            _list_columns(opened._file, require_text(table, "the name of a table"), as_json)


def _list_objects(file: _core.File, as_json: bool) -> None:
    objects = [
        (
            item.path,
            item.class_name,
            file.table(item.path).num_entries if item.kind == "table" else None,
        )
        for item in file.objects()
    ]
    if as_json:
        keys = ("name", "class", "entries")
        print_json({"objects": [dict(zip(keys, row, strict=True)) for row in objects]})
    else:
        print_columns([(name, class_name, _entries(count)) for name, class_name, count in objects])


def _list_columns(file: _core.File, name: str, as_json: bool) -> None:
    table = file.table(name)
    columns = [column for column in table.columns() if column.role != "leaf"]
    if as_json:
        listed = [
            {"name": column.path, "type": column.type_name, "readable": not column.obstacle}
            for column in columns
        ]
        print_json({"table": name, "entries": table.num_entries, "columns": listed})
    else:
        print(f"{printable(name)}: {_entries(table.num_entries)}, {len(columns):,} columns")
        print_columns(
            [
                (column.path, column.type_name, f"({column.obstacle})" if column.obstacle else "")
                for column in columns
            ]
        )


def _entries(count: int | None) -> str:
    return "" if count is None else f"{count:,} {'entry' if count == 1 else 'entries'}"
