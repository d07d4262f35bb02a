"""The coordinator's cost for each task, and the number of cores at which it limits a run."""

import math
import pickle
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import mean, median
from types import SimpleNamespace
from typing import Any

import skirret

from .analyses import rdataframe
from .jobs.data import hard_links
from .options import Report
from .samples import LHCB
from .servers import start
from .tables import joined, section
from .workspace import BUILT, note

_ROUNDS = 5
_NUM_FILES = 400
_ENTRIES = 100
_FEW_TASKS = 16
# The caching paper's largest run.
_GIGABYTES = 904
_GIGABYTES_PER_SECOND = 37
_CORES = 112
_TASKS_PER_CORE = 4


class _SizeRecorder(ThreadPoolExecutor):
    """An executor that records the pickled size of each task's result."""

    def __init__(self) -> None:
        super().__init__(1)
        self.sizes: list[int] = []

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        def run_and_record() -> Any:
            outcome = function(*arguments)
            self.sizes.append(len(pickle.dumps(outcome)))
            return outcome

        return super().submit(run_and_record)


def run() -> Report:
    """Measures a task's processor time and result size, and projects them onto a large cluster."""
    note("The coordinator")
    with tempfile.TemporaryDirectory(dir=BUILT) as name:
        LHCB.write(_ENTRIES, [path := Path(name, "lhcb.root")])
        paths = hard_links(path, _NUM_FILES, Path(name, "files"))

        def processor_seconds(executor: object, num_tasks: int) -> float:
            """Returns this process's CPU time: the client's and Dask's scheduler's only."""
            frame = partial(skirret.RDataFrame, executor=executor, npartitions=num_tasks)
            started = time.process_time()
            rdataframe.run(SimpleNamespace(RDataFrame=frame), "lhcb", LHCB.table, paths)
            return time.process_time() - started

        with _SizeRecorder() as recorder:
            processor_seconds(recorder, _NUM_FILES)
        with start.dask(1) as client:
            added = median(
                processor_seconds(client, _NUM_FILES) - processor_seconds(client, _FEW_TASKS)
                for _ in range(_ROUNDS)
            )
    seconds = added / (_NUM_FILES - _FEW_TASKS)
    num_bytes = mean(recorder.sizes)
    rows = [
        {
            "For each task": "The client's and Dask's scheduler's time",
            "": f"{seconds * 1e3:.2f} ms",
        },
        {"For each task": "Its partial and its summary", "": f"{num_bytes / 1e3:.1f} kB"},
    ]
    return joined(section("The LHCb selection", rows), _projection(seconds, num_bytes)), []


def _projection(task_seconds: float, task_bytes: float) -> str:
    """Estimates the core count at which coordinating takes as long as computing."""
    core_seconds = _GIGABYTES / _GIGABYTES_PER_SECOND * _CORES
    cores = math.sqrt(core_seconds / (_TASKS_PER_CORE * task_seconds))
    return (
        f"**A projection, not a measurement:** the paper reads {_GIGABYTES} GB at"
        f" {_GIGABYTES_PER_SECOND} GB/s on {_CORES} cores. At that rate for each core, and"
        f" {_TASKS_PER_CORE} tasks for each, coordinating would take as long as computing at"
        f" {cores:,.0f} cores, or {cores * _GIGABYTES_PER_SECOND / _CORES:,.0f} GB/s."
        f" The partials would then be {cores * _TASKS_PER_CORE * task_bytes / 1e6:.0f} MB in all."
    )
