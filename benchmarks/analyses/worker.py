"""The process of a contestant that is written in Python.

    python -m benchmarks.analyses.worker ENGINE THREADS QUERY TABLE COLUMN,... FILE...

ROOT's own Python runs this module too, so each engine imports its packages only when chosen.
"""

import sys
from collections.abc import Callable
from typing import NamedTuple

from ..protocol import Answer, serve, timed
from . import rdataframe

Analysis = Callable[[], Answer]


class Job(NamedTuple):
    """A query and its input, from the command line."""

    threads: int
    query: str
    table: str
    columns: list[str]
    paths: list[str]


def with_skirret(job: Job) -> Analysis:
    """Returns a function that runs the job on Skirret's RDataFrame."""
    import skirret.ROOT

    skirret.ROOT.EnableImplicitMT(job.threads)
    return lambda: rdataframe.run(skirret.ROOT, job.query, job.table, job.paths)


def with_root(job: Job) -> Analysis:
    """Returns a function that runs the job on ROOT's RDataFrame."""
    import ROOT

    ROOT.RDataFrame  # noqa: B018 (the import is lazy: looking up a name completes it)
    return lambda: rdataframe.run(ROOT, job.query, job.table, job.paths)


def with_uproot(job: Job) -> Analysis:
    """Returns a function that runs the job on uproot and Awkward Array."""
    from . import columnar

    return lambda: columnar.run(job.query, job.table, job.paths, job.columns)


def unpack_only(job: Job) -> Analysis:
    """Returns a function that only reads and decompresses the job's pages: the floor."""
    from skirret._core import floor

    def unpack() -> Answer:
        for path in job.paths:
            floor(path, job.table, job.columns)
        return []

    return unpack


ENGINES = {"skirret": with_skirret, "root": with_root, "uproot": with_uproot, "floor": unpack_only}


def main() -> None:
    """Imports the chosen engine off the clock, then runs the job on each request."""
    engine, threads, query, table, columns, *paths = sys.argv[1:]
    analysis = ENGINES[engine](Job(int(threads), query, table, columns.split(","), paths))
    serve(lambda: timed(analysis, digest=list))


if __name__ == "__main__":
    main()
