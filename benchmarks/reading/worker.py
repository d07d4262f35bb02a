"""The process of a reader that is written in Python.

    python -m benchmarks.reading.worker ENGINE FILE TABLE COLUMN...

A result is checked off the clock, so that a read is timed alone.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import skirret
import uproot
from skirret._core import floor

from ..measure import read_bytes
from ..protocol import Run, serve, timed
from .checksums import Array, checksums

Engine = Callable[[], Run]


class Job(NamedTuple):
    """The columns to read, from the command line."""

    path: str
    table: str
    columns: list[str]


def read_bulk(job: Job) -> Engine:
    """Returns an engine that reads one column page by page, into one buffer."""
    (name,) = job.columns
    with skirret.open(job.path) as file:
        entries = file[job.table].num_entries
    # This buffer fits any page. Memory beyond the largest is never touched, and costs nothing.
    out = np.empty(entries, np.float32)

    def read(consume: Callable[[int], None] | None = None) -> int:
        with skirret.open(job.path) as file:
            column = file[job.table][name]
            entry = 0
            while entry < entries:
                first, count = column.read_bulk(entry, out)
                if consume:
                    consume(count)
                entry = first + count
        return entry

    # Summing would take longer than the read, so one pass off the clock does it.
    sums: list[float] = []
    read(lambda count: sums.append(float(out[:count].sum(dtype=np.float64))))
    return lambda: timed(read, lambda entries_read: [[entries_read, sum(sums)]])


def plain_read(job: Job) -> Engine:
    """Returns an engine that only reads the file's bytes."""
    return lambda: timed(partial(read_bytes, Path(job.path)), lambda _: [])


def frame_sum(job: Job) -> Engine:
    """Returns an engine that sums one column with an RDataFrame."""
    (name,) = job.columns

    def add_up() -> float:
        return float(skirret.RDataFrame(job.table, job.path).Sum(name).GetValue())

    return lambda: timed(add_up, lambda total: [[total]])


def arrays(open_file: Callable[[str], Any], job: Job) -> Engine:
    """Returns an engine that reads Awkward arrays, by the same calls for Skirret and uproot."""

    def read() -> list[Array]:
        with open_file(job.path) as file:
            table = file[job.table]
            if len(job.columns) == 1:  # uproot's quickest way: it searches no other names.
                return [table[job.columns[0]].array(library="ak")]
            records = table.arrays(job.columns, library="ak")
            return [records[name] for name in job.columns]

    return lambda: timed(read, lambda columns: [checksums(column) for column in columns])


def unpack_only(job: Job) -> Engine:
    """Returns an engine that only reads and decompresses the pages: the floor."""
    return lambda: timed(partial(floor, *job), lambda _: [])


ENGINES: dict[str, Callable[[Job], Engine]] = {
    "read-bulk": read_bulk,
    "plain-read": plain_read,
    "frame": frame_sum,
    "skirret": lambda job: arrays(skirret.open, job),
    "uproot": partial(arrays, partial(uproot.open, handler=uproot.MemmapSource, array_cache=None)),
    "floor": unpack_only,
}


def main() -> None:
    """Runs the chosen engine on each request, on one thread."""
    engine, path, table, *columns = sys.argv[1:]
    skirret.EnableImplicitMT(1)
    serve(ENGINES[engine](Job(path, table, columns)))


if __name__ == "__main__":
    main()
