"""Where commands write."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from skirret import _files
from skirret._errors import Error

Force = Annotated[bool, typer.Option("--force", help="Replace the output if it exists.")]


def check(path: Path, inputs: Iterable[_files.Location], force: bool) -> None:
    """Fail before a long run, rather than after it."""
    _files.refuse_overwriting(path, inputs)
    if not path.parent.is_dir():
        raise Error(f"{path}: the directory does not exist")
    if path.is_dir():
        raise Error(f"{path}: this is a directory; the last argument names the file to write")
    if path.exists() and not force:
        raise Error(f"{path}: the file exists; --force replaces it")
