"""Runs the `Job` whose JSON is on standard input, and prints its `Outcome`.

ROOT's own Python runs this module too, so each engine imports its packages only when chosen.
"""

import importlib
import json
import os
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from . import challenge
from .layouts import COLUMNS, LAYOUTS


class Job(NamedTuple):
    """A workload, its input and the engine to run it on. Sent as a JSON array, so order matters."""

    name: str
    # The folder of `workloads.py`, which has the jobs.
    folder: str
    paths: list[str]
    layout: str = "nanoaod-ttree"
    engine: str = "skirret.ROOT"
    cache: str = ""
    threads: int = 1
    # Changing these simulates an edit: to a late cut and the binning, the first cut, or the C++.
    late_edit: int = 0
    first_edit: int = 0
    code_edit: int = 0

    @property
    def has_code(self) -> bool:
        return self.name in ("top", "smear", "challenge")


class Outcome(NamedTuple):
    """A job's result and cost. Printed as a JSON array."""

    # The time from opening the first file to the result.
    seconds: float
    value: float
    peak_megabytes: float = 0
    origin_bytes: int = 0


# Runs a job, and returns its value and the number of bytes that it fetched.
Work = Callable[[], tuple[float, int]]


def _with_frames(job: Job) -> Work:
    os.environ["SKIRRET_CACHE"] = job.cache
    sys.path.append(job.folder)
    workloads, root = map(importlib.import_module, ("workloads", job.engine))
    layout = LAYOUTS[job.layout]
    is_root = job.engine == "ROOT"
    channel = root.Detail.RDF.RDFLogChannel() if is_root else None
    if not is_root:
        root.EnableImplicitMT(job.threads)
    if job.has_code:
        root.gInterpreter.Declare(f"{workloads.CODE}\nconstexpr long edit = {job.code_edit};")

    def work() -> tuple[float, int]:
        # While this lives, ROOT logs how long each event loop took after its compiling.
        _verbosity = is_root and root.RLogScopedVerbosity(channel, root.ELogLevel.kLogInfo)
        if job.name == "challenge":
            frames = [layout.frame(root, paths) for paths in challenge.by_sample(job.paths)]
            return challenge.run(root, map(workloads.one_lepton, frames), job.late_edit), 0
        frame: Any = layout.frame(root, job.paths)
        # This rejects nothing, so the job below it is the one that ROOT has run.
        first = frame.Filter(f"nJet < {100 + job.first_edit}") if job.first_edit else frame
        value = getattr(workloads, job.name)(root, first, job.late_edit)
        return value, 0 if is_root else frame.RunStats().origin_bytes

    return work


def _with_uproot(job: Job) -> Work:
    from . import columnar

    return lambda: (columnar.run(job.name, LAYOUTS[job.layout], job.paths), 0)


def _unpack_only(job: Job) -> Work:
    from skirret._core import floor

    layout = LAYOUTS[job.layout]
    branches = [layout.branch(column).name for column in COLUMNS[job.name]]
    return lambda: (sum(floor(path, layout.table, branches) for path in job.paths), 0)


def _peak_megabytes() -> float:
    with open("/proc/self/status") as status:  # noqa: PTH123
        return int(status.read().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def main() -> None:
    """Sets up the job's engine off the clock, then times one run."""
    job = Job(*json.load(sys.stdin))
    work = {"uproot": _with_uproot, "floor": _unpack_only}.get(job.engine, _with_frames)(job)
    start = time.perf_counter()
    value, origin_bytes = work()
    seconds = time.perf_counter() - start
    print(json.dumps(Outcome(seconds, value, _peak_megabytes(), origin_bytes)))


if __name__ == "__main__":
    main()
