"""`skirret check`: finds what a PyROOT script needs and Skirret lacks."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skirret._cli.output import AsJson, print_json, printable

if TYPE_CHECKING:
    from skirret._check import Report


def check(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="Scripts, notebooks, or folders of them."),
    ],
    as_json: AsJson = False,
) -> None:
    """List the names of ROOT's that some scripts use and Skirret lacks, without running them."""
    from skirret import _check

    report = _check.check(paths)
    (_print_json if as_json else _print_text)(report)
    if report.lacks or report.unreadable:
        raise typer.Exit(1)


def _print_json(report: Report) -> None:
    print_json(
        {
            "scripts": report.num_scripts,
            "missing": [lack._asdict() | {"path": str(lack.path)} for lack in report.lacks],
            "unreadable": [
                {"path": str(path), "cause": cause} for path, cause in report.unreadable.items()
            ],
            "unseen": report.unseen,
        }
    )


def _print_text(report: Report) -> None:
    for path, cell, line, name, advice in report.lacks:
        place = f"{path}:{line}" if cell is None else f"{path}:cell {cell}:{line}"
        print(printable(f"{place}: {name} is missing{advice and '; '}{advice}"))
    for path, cause in report.unreadable.items():
        print(printable(f"{path}: cannot be checked: {cause}"))
    if report.unseen:
        note = f"names that are not like ROOT's are taken to be from {', '.join(report.unseen)}"
        print(printable(f"skirret: {note}"), file=sys.stderr)
    names = _counted(len({lack.name for lack in report.lacks}), "name")
    print(f"{names} missing in {_counted(report.num_scripts, 'script')}")


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
