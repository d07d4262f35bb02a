"""What we need of Dask or of an executor: to run tasks, and to merge what they give."""

from __future__ import annotations

import concurrent.futures
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from skirret import _core
from skirret._distributed import worker
from skirret._distributed.job import Assignment, Opening, Outcome, Parcel, Summary
from skirret._errors import ArgumentTypeError, Error

# So many neighbours are merged by one task.
_FAN_IN = 8

# One of Dask's, or of `concurrent.futures`.
Future = Any


def cluster_of(executor: object) -> Cluster:
    if isinstance(executor, concurrent.futures.Executor):
        return Cluster(executor)
    if any(each.__module__ == "distributed.client" for each in type(executor).__mro__) and hasattr(
        executor, "submit"
    ):
        if getattr(executor, "asynchronous", False):
            raise ArgumentTypeError(
                "results are waited for, so a Dask client cannot be asynchronous"
            )
        return DaskCluster(executor)
    raise ArgumentTypeError(
        "an executor is a dask.distributed.Client or a concurrent.futures.Executor,"
        f" not a {type(executor).__name__}"
    )


class Cluster:
    def __init__(self, executor: Any) -> None:
        self.executor = executor

    def workers(self) -> dict[str, int]:
        """The threads of each, by its address."""
        return {"": _core.available_threads()}

    def ranks(self) -> dict[str, tuple[int, int]]:
        """Each worker's place among those of its host, and their number."""
        by_host = defaultdict(list)
        for address in sorted(filter(None, self.workers())):
            by_host[address.rpartition(":")[0]].append(address)
        return {
            address: (rank, len(own))
            for own in by_host.values()
            for rank, address in enumerate(own)
        }

    def start(self, parcel: Parcel) -> Tasks:
        return Tasks(self.executor, parcel)


class DaskCluster(Cluster):
    def workers(self) -> dict[str, int]:
        if self.executor.status != "running":
            raise Error(f"the Dask client is {self.executor.status}")
        return dict(self.executor.nthreads())

    def start(self, parcel: Parcel) -> Tasks:
        return DaskTasks(self.executor, parcel)


class Tasks:
    """Those of one pass. An executor sends the parcel with each, and the client merges."""

    def __init__(self, executor: Any, parcel: Parcel) -> None:
        self._executor, self._parcel = executor, parcel
        # Those that may not have ended.
        self._unfinished: set[Future] = set()
        # By the index of its partition, the outcome of each task that has not been accepted.
        self._outcomes: dict[int, Future] = {}
        # The outcomes that the client has merged, or is about to.
        self._merged: list[Outcome] = []

    def _submit(self, function: Callable[..., Any], *arguments: object) -> Future:
        try:
            return self._executor.submit(function, *arguments)
        except RuntimeError as error:
            raise Error(f"the executor takes no task: {error}") from error

    def _hand_out(self, function: Callable[..., Any], *arguments: object) -> Future:
        self._unfinished.add(future := self._submit(function, *arguments))
        return future

    def open(self, task: Opening) -> Future:
        return self._hand_out(worker.inspect, self._parcel, task)

    def run(self, task: Assignment) -> Future:
        self._outcomes[task.partition_idx] = self._hand_out(worker.run, self._parcel, task)
        return self._outcomes[task.partition_idx]

    def summary(self, future: Future) -> Summary:
        """Of one that `open` or `run` gave, and that is done."""
        self._unfinished.discard(future)
        outcome = result_of(future)
        return outcome if isinstance(outcome, Summary) else outcome.summary

    def accept(self, partition_idx: int) -> None:
        """Makes a partition count. They come in the order of their entries."""
        self._merged.append(result_of(self._outcomes.pop(partition_idx)))
        if len(self._merged) == _FAN_IN:
            self.merged_so_far()

    def merged_so_far(self) -> bytes:
        self._merged = [worker.merge(self._parcel, *self._merged)]
        self._merged[0].summary.raise_any_error()
        return self._merged[0].partials

    def merged(self) -> Future:
        """The outcome of all that have been accepted."""
        future: Future = concurrent.futures.Future()
        future.set_result(worker.merge(self._parcel, *self._merged))
        return future

    def cancel(self) -> None:
        """Drops the tasks that wait, and tells those on this machine to stop."""
        self._unfinished = {future for future in self._unfinished if not future.cancel()}
        with suppress(OSError):
            Path(self._parcel.token).touch()

    def have_stopped(self) -> bool:
        return all(future.done() for future in self._unfinished)

    def close(self) -> None:
        if self.have_stopped():
            Path(self._parcel.token).unlink(missing_ok=True)


class DaskTasks(Tasks):
    """The parcel is the result of a task, since Dask makes that again if its worker dies.

    Partials stay on the workers until a tree of tasks has merged them.
    """

    def __init__(self, executor: Any, parcel: Parcel) -> None:
        super().__init__(executor, parcel)
        self._num_submitted = 0
        self._sent = self._submit(worker.receive, parcel)
        # For each height in the tree, the neighbours that wait for more.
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
            if len(level) < _FAN_IN:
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
        """Returns once no worker runs any of them."""
        # Dask drops the tasks that nobody wants. Its own `cancel` trips over those in between.
        merging = (future for level in self._levels for future in level)
        for future in (self._sent, *self._unfinished, *self._outcomes.values(), *merging):
            future.release()
        self._unfinished.clear()
        # The cluster may be gone, which is then the error to tell of.
        with suppress(Exception):
            self._executor.run(worker.stop, self._parcel.token, on_error="ignore")


def result_of(future: Future) -> Any:
    try:
        return future.result()
    except Error:
        raise
    except (Exception, concurrent.futures.CancelledError) as error:
        raise Error(f"a task was lost: {type(error).__name__}: {error}") from error
