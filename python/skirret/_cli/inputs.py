"""The options and helpers with which commands choose their input."""

from typing import Annotated

import typer

from skirret import _core
from skirret._cli.output import printable
from skirret._common.errors import Error
from skirret._common.locations import Location
from skirret._remote.access import Access

TableName = Annotated[
    str | None, typer.Option(metavar="T", help="The table, if the file has several.")
]


CachePlace = Annotated[
    str | None,
    typer.Option(
        "--cache", metavar="CACHE", help="A directory, s3:// or daos://; by default SKIRRET_CACHE."
    ),
]

Pushdown = Annotated[
    bool | None,
    typer.Option(
        "--pushdown/--no-pushdown",
        help="Require, or forbid, that `skirret serve` selects the events.",
        show_default=False,
    ),
]


def globs_in(options: list[str] | None) -> list[str]:
    """Returns the globs of `--columns`, which may be repeated and may hold commas."""
    globs = [glob.strip() for listed in options or [] for glob in listed.split(",") if glob.strip()]
    if options and not globs:
        raise Error("--columns names no column")
    return globs


def only_table(location: Location, access: Access) -> str:
    """Returns the name of a file's only table. None or several are an error."""
    file = _core.File(location, access.core)
    path = _core.public_name(location)
    tables = [item.path for item in file.objects() if item.kind == "table"]
    # Closing the file is what puts its list of objects into a cache.
    file.close()
    access.flush()
    if len(tables) == 1:
        return tables[0]
    if not tables:
        raise Error(f"{path}: there is no TTree or RNTuple in it")
    raise Error(f"{path}: choose a table with --table: {printable(', '.join(tables))}")
