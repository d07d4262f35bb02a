"""A client of the cluster: `worker.py JOB`, where JOB is a `Job` as JSON."""

import importlib
import io
import itertools
import json
import os
import shutil
import sys
import time
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from ..analyses import rdataframe
from ..protocol import Run, serve, timed


class Job(NamedTuple):
    """An analysis for the cluster whose scheduler is at `address`."""

    engine: str
    address: str
    table: str
    paths: list[str]
    # Whether to empty the page cache and Skirret's cache before each run.
    is_cold: bool = False
    cache: str | None = None
    npartitions: int | None = None
    # In place of the analysis, time how soon a worker sees the first entry.
    times_start: bool = False


def evict(path: str) -> None:
    """Drops a file from the operating system's page cache."""
    with Path(path).open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _start(frame: Any, job: Job) -> Run:
    start = time.time()
    clock = frame(job.table, job.paths).Define("now", lambda H1_PX: H1_PX * 0 + time.time())
    first = clock.Min("now")
    count = clock.Count()
    return Run(first.GetValue() - start, [[count.GetValue()]])


def main() -> None:
    """Connects to the cluster, and runs the job on each request."""
    import distributed

    job = Job(*json.loads(sys.argv[1]))
    runs = itertools.count()
    engine = importlib.import_module(job.engine)

    def run(client: Any) -> Run:
        options = {"executor": client, "npartitions": job.npartitions, "cache": job.cache}
        if job.is_cold:
            if job.cache:
                shutil.rmtree(job.cache, ignore_errors=True)
                options["cache"] = f"{job.cache}/{next(runs)}"
            os.sync()
            for path in job.paths:
                evict(path)
        frame = partial(
            engine.RDataFrame, **{key: value for key, value in options.items() if value}
        )
        if job.times_start:
            return _start(frame, job)
        ROOT = SimpleNamespace(RDataFrame=rdataframe.behind_new_cut(frame) if job.cache else frame)
        # ROOT draws a progress bar on standard output, which is for the replies.
        with redirect_stdout(io.StringIO()):
            return timed(lambda: rdataframe.run(ROOT, "lhcb", job.table, job.paths), digest=list)

    with distributed.Client(job.address) as client:
        serve(partial(run, client))


if __name__ == "__main__":
    main()
