"""Runs tasks on Dask."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from skirret._common.errors import ArgumentTypeError, Error
from skirret._distributed import worker
from skirret._distributed.clusters import FAN_IN, Cluster, Future, Tasks, result_of
from skirret._distributed.job import Assignment, Opening, Outcome, Parcel


class DaskCluster(Cluster):
    """A cluster behind a synchronous `dask.distributed.Client`."""

    def __init__(self, executor: Any) -> None:
        if executor.asynchronous:
            raise ArgumentTypeError(
                "results are waited for, so a Dask client cannot be asynchronous"
            )
        super().__init__(executor)

    def workers(self) -> dict[str, int]:
        if self.executor.status != "running":
            raise Error(f"the Dask client is {self.executor.status}")
        return dict(self.executor.nthreads())

    def send_file(self, path: Path, was_sent: bool) -> None:
        self.executor.upload_file(str(path), load=False)

    def start(self, parcel: Parcel) -> Tasks:
        return DaskTasks(self.executor, parcel)


class DaskTasks(Tasks):
    """The tasks of one pass. Partials stay on the workers until a tree of tasks has merged them.

    The parcel is the result of a task, since Dask recomputes that if its worker dies.
    """

    def __init__(self, executor: Any, parcel: Parcel) -> None:
        super().__init__(executor, parcel)
        self._num_submitted = 0
        self._sent = self._submit(worker.receive, parcel)
        # For each level of the merge tree, the outcomes that wait for more neighbours.
        self._levels: list[list[Future]] = [[]]

    def _submit(self, function: Callable[..., Any], *arguments: object) -> Future:
        self._num_submitted += 1
        key = (f"skirret-{function.__name__}-{Path(self._parcel.token).name}", self._num_submitted)
        # Whatever frees memory goes first, and the rest in order.
        priority = -self._num_submitted if function in (worker.run, worker.inspect) else 1
        return self._executor.submit(function, *arguments, key=key, priority=priority)

    def open(self, task: Opening) -> Future:
        return self._hand_out(worker.inspect, self._sent, worker.Whole(task))

    def run(self, task: Assignment) -> Future:
        outcome = self._submit(worker.run, self._sent, worker.Whole(task))
        self._outcomes[task.partition_idx] = outcome
        return self._hand_out(worker.summary, outcome)

    def accept(self, partition_idx: int) -> None:
        outcome = self._outcomes.pop(partition_idx)
        for level in self._levels:
            level.append(outcome)
            if len(level) < FAN_IN:
                return
            outcome = self._submit(worker.merge, self._sent, *level)
            level.clear()
        self._levels.append([outcome])

    def merged_so_far(self) -> bytes:
        outcome: Outcome = result_of(self.merged())
        outcome.summary.raise_any_error()
        return outcome.partials

    def merged(self) -> Future:
        in_order = [future for level in reversed(self._levels) for future in level]
        return self._submit(worker.merge, self._sent, *in_order)

    def cancel(self) -> None:
        """Cancels the tasks, and returns once no worker runs any of them."""
        # Dask drops tasks whose futures are released. Its `cancel` fails on intermediate ones.
        merging = (future for level in self._levels for future in level)
        for future in (self._sent, *self._unfinished, *self._outcomes.values(), *merging):
            future.release()
        self._unfinished.clear()
        # The cluster may be gone, and the error that says so must not be masked.
        with suppress(Exception):
            self._executor.run(worker.stop, self._parcel.token, on_error="ignore")
