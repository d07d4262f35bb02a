"""`skirret convert`: changes the format, compression, columns or events of files."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from skirret._cli import destination
from skirret._cli.inputs import CachePlace, Pushdown, globs_in
from skirret._cli.output import AsJson, Threads, print_columns, print_json, printable, size_label
from skirret._common import locations
from skirret._common.config import set_threads
from skirret._common.errors import Error, require_text
from skirret._common.progress import ProgressBar
from skirret._remote.access import Access
from skirret._write import convert as conversion
from skirret._write import storage
from skirret._write.destination import Target, failing_to, target_of
from skirret._write.inputs import inputs_at
from skirret._write.tables import Choices

_FORMAT_NAMES = {"ttree": "TTree", "rntuple": "RNTuple"}


def convert(
    files: Annotated[
        list[str], typer.Argument(metavar="INPUT... OUTPUT", help="Several inputs are merged.")
    ],
    format: Annotated[
        str | None, typer.Option(metavar="rntuple|ttree", help="By default, that of each table.")
    ] = None,
    compression: Annotated[
        str | None,
        typer.Option(
            metavar="CODEC[:LEVEL]", help="zstd, lz4, zlib, lzma, none, or ROOT's number."
        ),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B*", help="Names or globs of those to keep; may be repeated."),
    ] = None,
    filters: Annotated[
        list[str] | None, typer.Option("--filter", metavar="F", help="A cut; may be repeated.")
    ] = None,
    tables: Annotated[
        list[str] | None,
        typer.Option("--table", metavar="T", help="The table that columns and cuts are about."),
    ] = None,
    rewrite: Annotated[
        bool,
        typer.Option("--rewrite", help="Cut and encode the pages anew, even if they would do."),
    ] = False,
    basket_size: Annotated[
        int | None, typer.Option(metavar="BYTES", help="End a TTree's baskets at this size too.")
    ] = None,
    drop_unsupported: Annotated[
        bool,
        typer.Option("--drop-unsupported", help="Leave out what cannot be carried, and name it."),
    ] = False,
    force: destination.Force = False,
    cache: CachePlace = None,
    pushdown: Pushdown = None,
    threads: Threads = 0,
    as_json: AsJson = False,
) -> None:
    """Convert, recompress, slim, skim or merge files."""
    if len(files) < 2:
        raise Error("convert takes one or more inputs, and then the output")
    if pushdown and not filters:
        raise Error("--pushdown needs a --filter for the server to run")
    paths = locations.expand(files[:-1])
    output = target_of(files[-1])
    format = None if format is None else storage.format_named(format)
    choices = Choices(
        format,
        None if compression is None else storage.compression_named(compression),
        storage.basket_bytes(basket_size, format or "ttree"),
        rewrite,
        [require_text(table, "the name of a table") for table in tables or []],
        globs_in(columns),
        filters or [],
        drop_unsupported,
    )
    destination.check(output, paths, force)
    access = Access(paths, cache, pushdown=pushdown)
    inputs = inputs_at(paths, access)
    set_threads(threads)
    with access.reading(), closing(ProgressBar()) as bar:
        outcome = conversion.convert(
            inputs, output, choices, force, lambda done: bar.update(None, done)
        )
    print_outcome(outcome, output, files[-1], as_json)


def print_outcome(
    outcome: conversion.Outcome, output: Target, given_name: str, as_json: bool
) -> None:
    """Prints the tables and sizes of a conversion or a merge. Notes go to standard error."""
    before = outcome.input_bytes
    with failing_to("find it again", output):
        after = (
            output.stat().st_size if isinstance(output, Path) else output.storage.size(output.url)
        )

    for note in outcome.notes:
        print(f"skirret: {printable(note)}", file=sys.stderr)
    if as_json:
        keys = ("name", "format", "entries", "copied")
        written = [dict(zip(keys, table, strict=True)) for table in outcome.tables]
        sizes = {"input_bytes": before, "output_bytes": after}
        print_json({"tables": written, "objects": outcome.objects, "notes": outcome.notes, **sizes})
        return
    print_columns(
        [
            (
                name,
                _FORMAT_NAMES[kind],
                f"{entries:,} entries",
                "copied" if is_copy else "rewritten",
            )
            for name, kind, entries, is_copy in outcome.tables
        ]
    )
    count = len(outcome.objects)
    others = f", with {count:,} other object{'s' * (count > 1)}" if count else ""
    print(f"{printable(given_name)}: {size_label(after)} from {size_label(before)}{others}")
