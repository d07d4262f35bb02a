"""`skirret cache`: inspects, fills, verifies and prunes a cache."""

import json
from collections import Counter
from enum import Enum
from typing import Annotated, Any

import typer

from skirret import _core
from skirret._cli.inputs import TableName, globs_in, only_table
from skirret._cli.output import AsJson, Threads, print_columns, print_json, size_label
from skirret._common import locations
from skirret._common.config import set_threads
from skirret._common.errors import Error
from skirret._read.files import open_through
from skirret._remote.access import Access
from skirret._remote.cache import Cache, size_in_bytes

Where = Annotated[str, typer.Argument(metavar="CACHE", help="A directory, s3://... or daos://...")]

commands = typer.Typer(help="Look after a cache.", no_args_is_help=True, rich_markup_mode=None)


class Layer(str, Enum):
    """The kinds of data that a cache holds."""

    pages = "pages"
    metadata = "metadata"
    skims = "skims"
    results = "results"


def _existing(cache: str) -> Access:
    location = locations.one(cache)
    if not isinstance(location, str) and not location.is_dir():
        raise Error(f"{cache}: there is no such directory")
    return Access([], cache)


@commands.command()
def ls(cache: Where, as_json: AsJson = False) -> None:
    """List the cached files, and what each layer holds of them."""
    files = json.loads(_existing(cache).core.inventory())["files"]
    if as_json:
        return print_json({"files": files})
    rows = [
        (file["url"], size_label(file["size"]), *_sizes(file["layers"]).values()) for file in files
    ]
    return print_columns([("file", "size", *(layer.value for layer in Layer)), *rows] * bool(rows))


def _sizes(layers: dict[str, dict[str, int]]) -> dict[str, str]:
    return {layer.value: size_label(layers[layer.value]["bytes"]) for layer in Layer}


@commands.command()
def stats(cache: Where, as_json: AsJson = False) -> None:
    """Show how much the cache holds."""
    totals = json.loads(_existing(cache).core.inventory())
    totals["files"] = len(totals["files"])
    if as_json:
        return print_json(totals)
    print(
        f"{size_label(totals['bytes'])}: {totals['chunks']:,} chunks of {totals['files']:,} files"
    )
    return print_columns([*_sizes(totals["layers"]).items()])


@commands.command()
def warm(
    cache: Where,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="URLs, paths or globs.")],
    table: TableName = None,
    columns: Annotated[
        list[str] | None, typer.Option(metavar="A,B*", help="Names or globs; by default all.")
    ] = None,
    max_size: Annotated[str | None, typer.Option(metavar="SIZE", help="Such as 50GB.")] = None,
    recode: Annotated[
        str | None, typer.Option(metavar="fast|small|none", help="As its readers will.")
    ] = None,
    threads: Threads = 0,
    as_json: AsJson = False,
) -> None:
    """Fetch columns into the cache."""
    set_threads(threads)
    paths = locations.expand(files)
    globs = globs_in(columns)
    chosen = Cache(cache, max_size=max_size, recode=False if recode == "none" else recode)
    access = Access(paths, chosen)
    name = only_table(paths[0], access) if table is None else table
    for location in paths:
        with open_through(location, access) as file:
            file._table(name)._load(globs or None)
    if access.has_warned:
        raise Error("the cache may not have all the columns")
    totals = access.totals()
    if as_json:
        return print_json(totals)
    fetched, cached = (size_label(totals[name]) for name in ("origin_bytes", "cache_bytes"))
    return print(f"fetched {fetched}; {cached} were there")


@commands.command()
def verify(
    cache: Where,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE...]", help="With --origin, only these, by these URLs."),
    ] = None,
    origin: Annotated[
        bool, typer.Option("--origin", help="Also read the origins, and remove what differs.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check every object, and remove the damaged ones."""
    if files and not origin:
        raise Error("files are only for comparing with them: add --origin")
    removed = json.loads(_existing(cache).core.verify())
    failures = list[str]()
    if origin:
        differing, failures = _compare_with_origins(cache, files)
        removed |= {key: removed[key] + differing[key] for key in ("objects", "bytes")}
    _report(removed, "damaged or outdated " if origin else "damaged ", as_json)
    if failures:
        raise Error("\n".join(["not everything could be compared:", *failures]))


def _compare_with_origins(cache: str, files: list[str] | None) -> tuple[dict[str, int], list[str]]:
    """Returns the counts of what was removed, and a message for each file that was not compared."""
    if files:
        requested = Counter(set(locations.expand(files)))
    else:
        listed = json.loads(_existing(cache).core.inventory())["files"]
        requested = Counter(locations.one(file["url"]) for file in listed)
    access = Access(requested, cache)
    cached = [location for location in requested if access.core.is_cached(location)]
    removed, failures = json.loads(access.core.compare_with_origins(cached))
    # A cache keeps no query, since that may hold a secret.
    problem = "it is not in the cache" if files else "give its URL with the query or the endpoint"
    unnamed = requested - Counter(cached)
    return removed, [
        *failures,
        *(f"{_core.public_name(location)}: {problem}" for location in unnamed),
    ]


@commands.command()
def prune(
    cache: Where,
    max_size: Annotated[str, typer.Option(metavar="SIZE", help="Such as 50GB; 0 empties it.")],
    layer: Annotated[Layer | None, typer.Option(help="Only this counts, and is pruned.")] = None,
    as_json: AsJson = False,
) -> None:
    """Remove what saves least, down to a size."""
    removed = _existing(cache).core.prune(size_in_bytes(max_size), layer.value if layer else None)
    _report(json.loads(removed), "", as_json)


def _report(removed: dict[str, Any], kind: str, as_json: bool) -> None:
    if as_json:
        return print_json(removed)
    counts = f"{removed['objects']:,} {kind}objects of {removed['of_objects']:,}"
    return print(f"removed {counts}, {size_label(removed['bytes'])}")
