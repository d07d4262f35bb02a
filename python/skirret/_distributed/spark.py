"""Runs tasks on Spark. Each is a job of its own, since Spark returns a job's results together."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from skirret._common.errors import Error
from skirret._distributed.clusters import Cluster, Future, Tasks
from skirret._distributed.job import Parcel

# Jobs that wait keep the cores busy, and make a cluster with dynamic allocation grow.
_JOBS_PER_CORE = 3


class SparkCluster(Cluster):
    """A cluster behind a `SparkContext`, which counts as one worker with all the cores."""

    def workers(self) -> dict[str, int]:
        if self.executor._jsc is None:
            raise Error("the Spark context is stopped")
        return {"": self.executor.defaultParallelism}

    def send_file(self, path: Path, was_sent: bool) -> None:
        if was_sent:
            raise Error(f"{path} has changed, and Spark cannot replace a file; start a new context")
        self.executor.addFile(str(path))

    def start(self, parcel: Parcel) -> Tasks:
        return SparkTasks(self.executor, parcel)


class SparkTasks(Tasks):
    """The tasks of one pass. The parcel is broadcast, and a client thread waits for each job."""

    def __init__(self, context: Any, parcel: Parcel) -> None:
        super().__init__(ThreadPoolExecutor(_JOBS_PER_CORE * context.defaultParallelism), parcel)
        self._context = context
        self._broadcast = context.broadcast(parcel)
        self._group = Path(parcel.token).name

    def _submit(self, function: Callable[..., Any], *arguments: object) -> Future:
        _, task = arguments
        return super()._submit(self._run_job, function, task)

    def _run_job(self, function: Callable[..., Any], task: object) -> Any:
        parcel = self._broadcast
        self._context.setJobGroup(self._group, "Skirret")
        one_row = self._context.range(1, numSlices=1)
        return one_row.map(lambda _: function(parcel.value, task)).collect()[0]

    def have_stopped(self) -> bool:
        # The context may be gone, and its tasks with it.
        with suppress(Exception):
            # Cancelled on every poll, since a thread may have been about to start its job.
            self._context.cancelJobGroup(self._group)
            return super().have_stopped() and not self._has_active_tasks()
        return True

    def _has_active_tasks(self) -> bool:
        """Returns whether any task still runs, which it can after its job is cancelled."""
        status = self._context.statusTracker()
        jobs = filter(None, map(status.getJobInfo, status.getJobIdsForGroup(self._group)))
        stages = (status.getStageInfo(stage_id) for job in jobs for stage_id in job.stageIds)
        return any(stage and stage.numActiveTasks for stage in stages)

    def close(self) -> None:
        super().close()
        self._executor.shutdown(wait=False)
        with suppress(Exception):
            self._broadcast.destroy()
