"""What a task costs those who coordinate it, and the cores at which that would limit a run."""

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

_ROUNDS, _NUM_FILES, _ENTRIES = 5, 400, 100
_FEW_TASKS = 16
# The caching paper's largest run.
_GIGABYTES, _GIGABYTES_PER_SECOND, _CORES = 904, 37, 112
_TASKS_PER_CORE = 4


class _Weighing(ThreadPoolExecutor):
    """Notes the size of what each task would send back."""

    def __init__(self) -> None:
        super().__init__(1)
        self.sizes: list[int] = []

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **_: Any) -> Future[Any]:
        def weighed() -> Any:
            outcome = function(*arguments)
            self.sizes.append(len(pickle.dumps(outcome)))
            return outcome

        return super().submit(weighed)


def run() -> Report:
    note("The coordinator")
    with tempfile.TemporaryDirectory(dir=BUILT) as name:
        LHCB.write(_ENTRIES, [path := Path(name, "lhcb.root")])
        paths = hard_links(path, _NUM_FILES, Path(name, "files"))

        def processor_seconds(executor: object, num_tasks: int) -> float:
            """Of this process, which is the client and Dask's scheduler, but no worker."""
            frame = partial(skirret.RDataFrame, executor=executor, npartitions=num_tasks)
            started = time.process_time()
            rdataframe.run(SimpleNamespace(RDataFrame=frame), "lhcb", LHCB.table, paths)
            return time.process_time() - started

        with _Weighing() as weighing:
            processor_seconds(weighing, _NUM_FILES)
        with start.dask(1) as client:
            added = median(
                processor_seconds(client, _NUM_FILES) - processor_seconds(client, _FEW_TASKS)
                for _ in range(_ROUNDS)
            )
    seconds, num_bytes = added / (_NUM_FILES - _FEW_TASKS), mean(weighing.sizes)
    rows = [
        {
            "For each task": "The client's and Dask's scheduler's time",
            "": f"{seconds * 1e3:.2f} ms",
        },
        {"For each task": "Its partial and its summary", "": f"{num_bytes / 1e3:.1f} kB"},
    ]
    return joined(section("The LHCb selection", rows), _projection(seconds, num_bytes)), []


def _projection(task_seconds: float, task_bytes: float) -> str:
    """The workers' time falls with the cores and the coordinator's grows, until they meet."""
    core_seconds = _GIGABYTES / _GIGABYTES_PER_SECOND * _CORES
    cores = math.sqrt(core_seconds / (_TASKS_PER_CORE * task_seconds))
    return (
        f"**A projection, not a measurement:** the paper reads {_GIGABYTES} GB at"
        f" {_GIGABYTES_PER_SECOND} GB/s on {_CORES} cores. At that rate for each core, and"
        f" {_TASKS_PER_CORE} tasks for each, coordinating would take as long as computing at"
        f" {cores:,.0f} cores, or {cores * _GIGABYTES_PER_SECOND / _CORES:,.0f} GB/s."
        f" The partials would then be {cores * _TASKS_PER_CORE * task_bytes / 1e6:.0f} MB in all."
    )
