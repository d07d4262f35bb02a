"""A worker that runs `skirret` with its own arguments, or reads a table: `read FILE TABLE`."""

import contextlib
import io
import sys

import skirret
from skirret._cli import main

from ..protocol import serve, timed

_STEP = "50 MB"


def command() -> None:
    """Runs the `skirret` command in this process, and discards what it prints."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            main()
    except SystemExit as ended:
        if ended.code:
            raise


def read() -> None:
    """Reads every column of the table in batches, on one thread."""
    skirret.EnableImplicitMT(1)
    with skirret.open(sys.argv[2]) as file:
        for _ in file[sys.argv[3]].iterate(step_size=_STEP):
            pass


if __name__ == "__main__":
    serve(lambda: timed(read if sys.argv[1] == "read" else command, lambda _: []))
