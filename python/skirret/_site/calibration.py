"""Measures a workload on a real file."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from skirret import _core
from skirret._common import config, locations
from skirret._common.errors import Error
from skirret._frame import RDataFrame
from skirret._frame.driver import Job
from skirret._frame.result import Result
from skirret._read.table import Table

_MIN_RUNS = 3
_MIN_SECONDS = 0.5

# A callback that books results on a frame, and returns them.
Analysis = Callable[[RDataFrame], Sequence[Result[Any]]]


def measure(file: locations.FileName, table: str, what: Sequence[str] | Analysis) -> dict[str, str]:
    """Returns the measured workload parameters, as texts with units."""
    if not isinstance(location := locations.one(file), Path):
        raise Error("calibration needs a local file, or it would measure the network")
    opened = _core.File(location, None)
    stored = opened.table(table)
    if callable(what):
        columns, work = _of_analysis(location, table, what)
    else:
        columns, work = _of_columns(stored, table, what)
    if not (selected := stored.page_bytes(columns)):
        raise Error(f"{location}: those columns hold no data to measure")
    return {
        "workload.selection_ratio": f"{min(100 * selected / opened.size(), 100):.4g}%",
        "workload.analysis_rate": f"{selected / _seconds(work) / 1e6:.4g} MB/s",
        "workload.analysis_reads": "columns",
    }


def _of_columns(
    stored: _core.Table, table: str, globs: Sequence[str]
) -> tuple[list[str], Callable[[], object]]:
    """Returns the columns that match the globs, and a callable that reads them on one thread."""
    idxs = sorted(set(Table(stored, table)._choose(globs).values()))

    def read() -> None:
        reader = stored.reader(idxs)
        step = 100_000
        for start in range(0, stored.num_entries, step):
            reader.read(start, start + step, 1)

    return [stored.column(idx).path for idx in idxs], read


def _of_analysis(
    location: locations.Location, table: str, book: Analysis
) -> tuple[list[str], Callable[[], object]]:
    """Returns the columns that an analysis reads, and a callable that runs it on one thread."""
    frame = RDataFrame(table, location, cache=False)
    bookings = [result._booking() for result in book(frame)]
    loop = frame._loop
    job = Job(loop.graph.plan(bookings), loop.dataset)
    return job.plan.columns(), lambda: job.run(config.for_run()._replace(threads=1))


def _seconds(work: Callable[[], object]) -> float:
    """Returns the median time of `work`, after a warm-up run that brings the file into memory."""
    work()
    runs: list[float] = []
    while len(runs) < _MIN_RUNS or sum(runs) < _MIN_SECONDS:
        start = time.perf_counter()
        work()
        runs.append(time.perf_counter() - start)
    return statistics.median(runs)
