"""Runs a job once, and prints its `Outcome`: `worker.py JOB`, with the JSON of a `Job`."""

import importlib
import json
import os
import sys
import time
from typing import Any, NamedTuple


class Job(NamedTuple):
    name: str
    # The folder of `workloads.py`, which has the jobs.
    folder: str
    paths: list[str]
    engine: str = "skirret.ROOT"
    cache: str = ""
    threads: int = 1
    # Any other number is another late cut and binning, or another first cut.
    late_edit: int = 0
    first_edit: int = 0


class Outcome(NamedTuple):
    # From booking to the result.
    seconds: float
    value: float
    peak_megabytes: float
    origin_bytes: int


def _peak_megabytes() -> float:
    with open("/proc/self/status") as status:  # noqa: PTH123
        return int(status.read().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def _log_event_loops(root: Any) -> object:
    """While the result lives, ROOT logs how long each event loop took after its compiling."""
    return root.RLogScopedVerbosity(root.Detail.RDF.RDFLogChannel(), root.ELogLevel.kLogInfo)


def main() -> None:
    job = Job(*json.loads(sys.argv[1]))
    os.environ["SKIRRET_CACHE"] = job.cache
    sys.path.append(job.folder)
    workloads, root = map(importlib.import_module, ("workloads", job.engine))
    is_root = job.engine == "ROOT"
    if is_root:
        _verbosity = _log_event_loops(root)
    else:
        root.EnableImplicitMT(job.threads)
    frame = root.RDataFrame("Events", job.paths)
    if job.name in ("top", "smear"):
        root.gInterpreter.Declare(workloads.CODE)
    start = time.perf_counter()
    # This rejects nothing, so the job below it is the one that ROOT has run.
    first = frame.Filter(f"nJet < {100 + job.first_edit}") if job.first_edit else frame
    value = getattr(workloads, job.name)(root, first, job.late_edit)
    seconds = time.perf_counter() - start
    origin_bytes = 0 if is_root else frame.RunStats().origin_bytes
    print(json.dumps(Outcome(seconds, value, _peak_megabytes(), origin_bytes)))


if __name__ == "__main__":
    main()
