"""What commands read."""

from pathlib import Path
from typing import Annotated

import typer

from skirret import _core
from skirret._cli.output import printable
from skirret._errors import Error

TableName = Annotated[
    str | None, typer.Option(metavar="T", help="The table, if the file has several.")
]


def only_table(path: Path) -> str:
    tables = [name for name, _, kind in _core.File(path).objects() if kind == "table"]
    if len(tables) == 1:
        return tables[0]
    if not tables:
        raise Error(f"{path}: there is no TTree or RNTuple in it")
    raise Error(f"{path}: choose a table with --table: {printable(', '.join(tables))}")
