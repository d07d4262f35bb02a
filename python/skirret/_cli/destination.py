"""Checks the output file of a command."""

from pathlib import Path
from typing import Annotated

import typer

from skirret._common import locations
from skirret._common.errors import Error
from skirret._write.destination import Target, failing_to, refuse_overwriting

Force = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]


def check(
    path: Target, inputs: list[locations.Location], force: bool, flag: str = "--force"
) -> None:
    """Raises an error if `path` cannot or must not be written, before a long run and not after."""
    refuse_overwriting(path, inputs)
    if isinstance(path, Path) and not path.parent.is_dir():
        if path.parts[0].endswith(":"):
            raise Error(f"this output must be a local file, not a {path.parts[0]}// URL")
        raise Error(f"{path}: the directory does not exist")
    if isinstance(path, Path) and path.is_dir():
        raise Error(f"{path}: this is a directory, and no file to write")
    with failing_to("write it", path):
        is_in_the_way = not force and path.exists()
    if is_in_the_way:
        raise Error(f"{path}: the file exists; {flag} replaces it")
