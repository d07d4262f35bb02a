"""The process of a contestant that is written in Python.

    python -m benchmarks.worker ENGINE THREADS QUERY TABLE COLUMN,... FILE...

For each line on its standard input, a worker runs the query from the opening of the file, and
answers with one line of JSON: `{"seconds": 0.5, "histograms": [[0, 12, 3], ...]}`. The harness
thus repeats every contestant by one rule, whatever its language.

ROOT's own Python runs this module too, so each engine imports its packages only when chosen.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

from .analyses import rdataframe

Histograms = list[list[float]]
Analysis = Callable[[], Histograms]


class Job(NamedTuple):
    threads: int
    query: str
    table: str
    columns: list[str]
    paths: list[str]


def with_skirret(job: Job) -> Analysis:
    from skirret import ROOT

    ROOT.EnableImplicitMT(job.threads)
    return lambda: rdataframe.run(ROOT, job.query, job.table, job.paths)


def with_root(job: Job) -> Analysis:
    import ROOT

    ROOT.RDataFrame  # noqa: B018 (the import is lazy: looking up a name completes it)
    return lambda: rdataframe.run(ROOT, job.query, job.table, job.paths)


def with_uproot(job: Job) -> Analysis:
    from .analyses import columnar

    return lambda: columnar.run(job.query, job.table, job.paths, job.columns)


def unpack_only(job: Job) -> Analysis:
    from skirret._core import floor

    def unpack() -> Histograms:
        for path in job.paths:
            floor(path, job.table, job.columns)
        return []

    return unpack


ENGINES = {"skirret": with_skirret, "root": with_root, "uproot": with_uproot, "floor": unpack_only}


def main() -> None:
    engine, threads, query, table, columns, *paths = sys.argv[1:]
    analysis = ENGINES[engine](Job(int(threads), query, table, columns.split(","), paths))
    for _ in sys.stdin:
        start = time.perf_counter()
        histograms = analysis()
        seconds = time.perf_counter() - start
        print(json.dumps({"seconds": seconds, "histograms": histograms}), flush=True)


if __name__ == "__main__":
    main()
