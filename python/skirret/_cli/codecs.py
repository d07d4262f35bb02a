"""`skirret codecs`: compares ways to compress and lay out a table."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from skirret import _core
from skirret._cli import codec_comparison, destination
from skirret._cli.codec_comparison import Comparison, Outcome
from skirret._cli.inputs import CachePlace, TableName, only_table
from skirret._cli.output import AsJson, Threads, print_columns, print_json, printable, size_label
from skirret._common import config, locations
from skirret._common.errors import Error, require_text
from skirret._read.files import open_through
from skirret._remote.access import Access

_LAYOUTS = {
    "rntuple": "RNTuple",
    "cluster_baskets": "TTree, cluster baskets",
    "small_baskets": "TTree, 32 kB baskets",
    "pages": "1 MB pages",
    "small_pages": "32 kB pages",
}
_HEADINGS = (
    "layout",
    "preconditioner",
    "codec",
    "size",
    "ratio",
    "write MB/s",
    "read MB/s",
    "ROOT",
)
_LONGEST_SECONDS = 86_400


def codecs(
    file: Annotated[str, typer.Argument(metavar="FILE", help="A ROOT file.")],
    table: TableName = None,
    seconds: Annotated[float, typer.Option(metavar="S", help="How long to measure at most.")] = 20,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", help="Draw ratio against read speed: .png, .pdf, .svg."),
    ] = None,
    force: destination.Force = False,
    cache: CachePlace = None,
    threads: Threads = 0,
    as_json: AsJson = False,
) -> None:
    """Try ways to store a table on a sample of it, and recommend one."""
    if not 0 < seconds <= _LONGEST_SECONDS:
        raise Error(f"--seconds is above 0 and at most {_LONGEST_SECONDS}, not {seconds:g}")
    path = locations.one(file)
    if output is not None:
        from skirret._painting import files
        from skirret._painting.codec_plot import ratio_against_speed

        files.check_format(output)
        destination.check(output, [path], force)
    config.set_threads(threads)
    access = Access([path], cache)
    # A URL's secrets stay out of the report.
    file = _core.public_name(path) if isinstance(path, str) else file
    name = only_table(path, access) if table is None else require_text(table, "the name of a table")
    with open_through(path, access) as opened:
        columns = opened._file.table(name)
        try:
            comparison = codec_comparison.compare(columns, seconds, config.threads())
        except Error as error:
            raise Error(f'cannot sample "{name}": {error}') from None
        unreadable = sum(
            column.role == "data" and bool(column.obstacle) for column in columns.columns()
        )
    recommended = comparison.recommendations()
    commands = {aim: _command(file, aim, best) for aim, best in recommended.items()}

    if as_json:
        advice = {
            aim: asdict(best) | {"command": commands[aim]} for aim, best in recommended.items()
        }
        print_json(
            {
                "table": name,
                **asdict(comparison),
                "num_unreadable": unreadable,
                "recommendations": advice,
            }
        )
    else:
        _print_report(name, comparison, unreadable)
        for aim, best in recommended.items():
            size = size_label(best.bytes)
            speed = f"{best.read_mb_per_second:,.0f} MB/s"
            print(f"\n{aim.capitalize()}: {size}, read at {speed}\n  {printable(commands[aim])}")
    if output is not None:
        files.save(ratio_against_speed(comparison, _LAYOUTS, Path(file).name), output, dpi=150)


def _command(file: str, aim: str, outcome: Outcome) -> str:
    """Returns the `skirret convert` command that stores the file in a recommended way."""
    # A name that starts with a dash would be taken for an option.
    names = [
        f"./{name}" if name[0] == "-" else name for name in (file, f"{Path(file).stem}-{aim}.root")
    ]
    return shlex.join(["skirret", "convert", *names, *outcome.convert_options()])


def _cells(outcome: Outcome) -> tuple[str, ...]:
    return (
        _LAYOUTS[outcome.layout],
        outcome.preconditioner,
        outcome.codec,
        size_label(outcome.bytes),
        f"{outcome.ratio:.2f}",
        f"{outcome.write_mb_per_second:,.0f}",
        f"{outcome.read_mb_per_second:,.0f}",
        "reads" if outcome.root_can_read else "no",
    )


def _print_report(name: str, comparison: Comparison, unreadable: int) -> None:
    share = comparison.sampled_bytes / max(comparison.stored_bytes, 1)
    print(
        f"{printable(name)}: {comparison.num_columns:,} columns"
        f" take {size_label(comparison.stored_bytes)}."
        f" Sampled: {comparison.num_sampled:,}, which have {share:.0%} of that."
        + (f" Left out: {unreadable:,} that we cannot read." if unreadable else "")
    )
    print("Sizes are estimates for all the columns' pages. Speeds are of arrays, on one core.\n")
    print_columns([_HEADINGS, *map(_cells, comparison.outcomes)])

    print("\nThe heaviest columns at their smallest, for ROOT and in any way:")
    rows: list[tuple[str, ...]] = [("column", "now", *_HEADINGS)]
    for column in comparison.heaviest:
        for_root = [outcome for outcome in column.outcomes if outcome.convert_options()]
        for best in dict.fromkeys([*for_root[:1], column.outcomes[0]]):
            rows.append((column.name, size_label(column.stored_bytes), *_cells(best)))
    print_columns(rows)
