"""The interface of a cluster, and its implementation for any `concurrent.futures.Executor`."""

from __future__ import annotations

import concurrent.futures
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from skirret import _core
from skirret._common.errors import ArgumentTypeError, Error
from skirret._distributed import worker
from skirret._distributed.job import Assignment, Opening, Outcome, Parcel, Summary

# The number of neighbouring outcomes that are merged at a time.
FAN_IN = 8

# A future of Dask or of `concurrent.futures`.
Future = Any


def cluster_of(executor: object) -> Cluster:
    """Wraps a Dask client, a Spark context or an executor in its kind of `Cluster`."""
    # Classes are compared by name, so that neither Dask nor Spark need be imported.
    classes = {(cls.__module__.partition(".")[0], cls.__name__) for cls in type(executor).__mro__}
    if isinstance(executor, concurrent.futures.Executor):
        return Cluster(executor)
    if ("distributed", "Client") in classes:
        from skirret._distributed.dask import DaskCluster

        return DaskCluster(executor)
    if ("pyspark", "SparkContext") in classes:
        from skirret._distributed.spark import SparkCluster

        return SparkCluster(executor)
    raise ArgumentTypeError(
        "an executor is a dask.distributed.Client, a pyspark.SparkContext or a"
        f" concurrent.futures.Executor, not a {type(executor).__name__}"
    )


class Cluster:
    """An executor that runs tasks. Dask and Spark have subclasses."""

    def __init__(self, executor: Any) -> None:
        self.executor = executor

    def workers(self) -> dict[str, int]:
        """Returns the number of threads of each worker, by its address."""
        return {"": _core.available_threads()}

    def ranks(self) -> dict[str, tuple[int, int]]:
        """Returns each worker's rank on its host, and the number of workers there."""
        by_host = defaultdict(list)
        for address in sorted(filter(None, self.workers())):
            by_host[address.rpartition(":")[0]].append(address)
        return {
            address: (rank, len(addresses))
            for addresses in by_host.values()
            for rank, address in enumerate(addresses)
        }

    def send_file(self, path: Path, was_sent: bool) -> None:
        """Gives each worker a copy of a file. With `was_sent` they have an older one of that name.

        An executor's workers have no folder of their own, and read the file where it is.
        """

    def start(self, parcel: Parcel) -> Tasks:
        return Tasks(self.executor, parcel)


class Tasks:
    """The tasks of one pass: `open` and `run` them, `accept` them in order, then get `merged`.

    With a plain executor, the parcel is sent with each task, and the client merges the outcomes.
    """

    def __init__(self, executor: Any, parcel: Parcel) -> None:
        self._executor = executor
        self._parcel = parcel
        # The futures that may not have ended.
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
        """Returns the summary of a finished future from `open` or `run`."""
        self._unfinished.discard(future)
        outcome = result_of(future)
        return outcome if isinstance(outcome, Summary) else outcome.summary

    def accept(self, partition_idx: int) -> None:
        """Adds a partition to the result. Partitions are accepted in the order of their entries."""
        self._merged.append(result_of(self._outcomes.pop(partition_idx)))
        if len(self._merged) == FAN_IN:
            self.merged_so_far()

    def merged_so_far(self) -> bytes:
        """Waits for the merged partials of the accepted partitions, and returns them."""
        self._merged = [worker.merge(self._parcel, *self._merged)]
        self._merged[0].summary.raise_any_error()
        return self._merged[0].partials

    def merged(self) -> Future:
        """Returns a future of the merged outcome of all accepted partitions."""
        future: Future = concurrent.futures.Future()
        future.set_result(worker.merge(self._parcel, *self._merged))
        return future

    def cancel(self) -> None:
        """Drops the queued tasks, and tells those running on this machine to stop."""
        self._unfinished = {future for future in self._unfinished if not future.cancel()}
        with suppress(OSError):
            Path(self._parcel.token).touch()

    def have_stopped(self) -> bool:
        return all(future.done() for future in self._unfinished)

    def close(self) -> None:
        token = Path(self._parcel.token)
        if token.exists() and self.have_stopped():
            token.unlink()


def result_of(future: Future) -> Any:
    """Returns a future's result. A failure of the cluster itself becomes an `Error`."""
    try:
        return future.result()
    except Error:
        raise
    except (Exception, concurrent.futures.CancelledError) as error:
        raise Error(f"a task was lost: {type(error).__name__}: {error}") from error
