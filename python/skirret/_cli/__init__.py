"""The `skirret` command line.

Each command has a file of its name, and its docstring is its `--help`. Read `ls.py` first.
"""

import os
import sys
import warnings
from typing import Annotated

import typer

from skirret import __version__
from skirret._cli import cache, merge, run
from skirret._cli.check import check
from skirret._cli.codecs import codecs
from skirret._cli.convert import convert
from skirret._cli.hist import hist
from skirret._cli.ls import ls
from skirret._cli.plan import plan
from skirret._cli.serve import serve
from skirret._common.errors import Error


def commands() -> typer.Typer:
    """Builds the Typer application with all the commands."""
    app = typer.Typer(
        help="Look into ROOT files, analyse and convert them, without ROOT.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_global_options)
    app.command(context_settings=run.SETTINGS)(run.run)
    app.command()(check)
    app.command()(ls)
    app.command()(hist)
    app.command()(convert)
    app.command(context_settings=merge.SETTINGS)(merge.merge)
    app.command()(codecs)
    app.command()(serve)
    app.command()(plan)
    app.add_typer(cache.commands, name="cache")
    return app


def _print_version(is_asked_for: bool) -> None:
    if is_asked_for:
        print(f"skirret {__version__}")
        raise typer.Exit


def _global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    """Declares the options that come before any command."""


def main() -> None:
    """Runs the command line. Skirret's warnings and errors are printed without a traceback."""
    warnings.showwarning = lambda message, *_, **__: print(f"skirret: {message}", file=sys.stderr)
    try:
        commands()(prog_name="skirret")
    except Error as error:
        sys.exit(f"skirret: {error}")
    finally:
        _flush_quietly()


def _flush_quietly() -> None:
    """Flushes standard output, so that Python reports no broken pipe at exit after `| head`."""
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
