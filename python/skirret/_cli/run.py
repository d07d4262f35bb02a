"""`skirret run`: runs an unchanged PyROOT script on Skirret."""

import os
import sys
from typing import Annotated

import typer

from skirret._scripts import STAND_INS

# Options after the script's name belong to the script.
SETTINGS = {"allow_interspersed_args": False}


def run(
    script: Annotated[str, typer.Argument(metavar="SCRIPT", help="A file of Python.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[ARGS]...", help="The script's own.")
    ] = None,
    is_module: Annotated[bool, typer.Option("-m", help="SCRIPT is the name of a module.")] = False,
) -> None:
    """Run a PyROOT script as it is, with Skirret as its ROOT."""
    # A new Python takes over this process, so that the script sees nothing of this command.
    # Its children inherit the path.
    path = os.pathsep.join(filter(None, [STAND_INS, os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-m" if is_module else "--", script, *(arguments or ())]
    os.execve(sys.executable, command, os.environ | {"PYTHONPATH": path})
