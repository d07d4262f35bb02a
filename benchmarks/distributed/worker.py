"""A client of the cluster: `worker.py JOB`, where that is the JSON of a `Job`."""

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
    engine: str
    address: str
    table: str
    paths: list[str]
    # Each run then finds nothing in the page cache, nor in Skirret's.
    is_cold: bool = False
    cache: str | None = None
    npartitions: int | None = None
    # In place of the analysis, time how soon a worker sees the first entry.
    times_start: bool = False


def evict(path: str) -> None:
    with Path(path).open("rb") as file:
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _start(frame: Any, job: Job) -> Run:
    start = time.time()
    clock = frame(job.table, job.paths).Define("now", lambda H1_PX: H1_PX * 0 + time.time())
    first, count = clock.Min("now"), clock.Count()
    return Run(first.GetValue() - start, [[count.GetValue()]])


def main() -> None:
    import distributed

    job, runs = Job(*json.loads(sys.argv[1])), itertools.count()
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
        frame = partial(engine.RDataFrame, **{key: each for key, each in options.items() if each})
        if job.times_start:
            return _start(frame, job)
        ROOT = SimpleNamespace(RDataFrame=rdataframe.behind_new_cut(frame) if job.cache else frame)
        # ROOT draws a progress bar there.
        with redirect_stdout(io.StringIO()):
            return timed(lambda: rdataframe.run(ROOT, "lhcb", job.table, job.paths), digest=list)

    with distributed.Client(job.address) as client:
        serve(partial(run, client))


if __name__ == "__main__":
    main()
