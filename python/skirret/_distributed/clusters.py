"""What we need of Dask or of an executor: to run tasks, and to merge what they give."""

from __future__ import annotations

import concurrent.futures
from collections import defaultdict, deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from skirret import _core
from skirret._distributed import worker
from skirret._distributed.job import Outcome, Parcel, Summary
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
    """Those of one pass. An executor sends the job with each, and the client merges."""

    def __init__(self, executor: Any, parcel: Parcel) -> None:
        self._executor, self._parcel = executor, parcel
        self._handed_out: list[Future] = []
        self._unmerged: deque[Future] = deque()
        self._merged: list[Outcome] = []

    def _submit(self, function: Callable[..., Any], *arguments: object) -> Future:
        try:
            return self._executor.submit(function, *arguments)
        except RuntimeError as error:
            raise Error(f"the executor takes no task: {error}") from error

    def _hand_out(self, function: Callable[..., Any], *arguments: object) -> Future:
        self._handed_out.append(self._submit(function, *arguments))
        return self._handed_out[-1]

    def count(self, members: list[Any]) -> Future:
        return self._hand_out(worker.count, self._parcel, members)

    def add(self, share: Any) -> Future:
        """Shares come in the order of their entries."""
        self._unmerged.append(self._submit(worker.run, self._parcel, share))
        return self._unmerged[-1]

    def summary(self, future: Future) -> Summary:
        """Of one that `add` gave, and that is done."""
        summary: Summary = result_of(future).summary
        while self._unmerged and self._unmerged[0].done():
            self._merged.append(result_of(self._unmerged.popleft()))
            if len(self._merged) == _FAN_IN:
                self._merged = [worker.merge(*self._merged)]
        return summary

    def merged(self) -> Future:
        """Once all the summaries have been seen."""
        future: Future = concurrent.futures.Future()
        future.set_result(worker.merge(*self._merged))
        return future

    def cancel(self) -> None:
        worker.cancel_here(self._parcel.token)
        for future in (*self._handed_out, *self._unmerged):
            future.cancel()


class DaskTasks(Tasks):
    """The job is the result of a task, since Dask makes that again if its worker dies.

    Partials stay on the workers until a tree of tasks has merged them.
    """

    def __init__(self, executor: Any, parcel: Parcel) -> None:
        super().__init__(executor, parcel)
        self._num_submitted = 0
        self._job = self._submit(worker.receive, parcel)
        # For each height in the tree, the neighbours that wait for more.
        self._levels: list[list[Future]] = [[]]

    def _submit(self, function: Callable[..., Any], *arguments: object) -> Future:
        self._num_submitted += 1
        key = (f"skirret-{function.__name__}-{self._parcel.token}", self._num_submitted)
        # Whatever frees memory goes first, and the rest in order.
        priority = -self._num_submitted if function in (worker.run, worker.count) else 1
        return self._executor.submit(function, *arguments, key=key, priority=priority)

    def count(self, members: list[Any]) -> Future:
        return self._hand_out(worker.count, self._job, worker.Whole(members))

    def add(self, share: Any) -> Future:
        outcome = self._submit(worker.run, self._job, worker.Whole(share))
        summary = self._hand_out(worker.summary, outcome)
        for level in self._levels:
            level.append(outcome)
            if len(level) < _FAN_IN:
                return summary
            outcome = self._submit(worker.merge, *level)
            level.clear()
        self._levels.append([outcome])
        return summary

    def summary(self, future: Future) -> Summary:
        return result_of(future)  # type: ignore[no-any-return]

    def merged(self) -> Future:
        rest, self._levels = [future for level in reversed(self._levels) for future in level], []
        return self._hand_out(worker.merge, *rest)

    def cancel(self) -> None:
        import distributed

        # Dask drops the tasks that nobody wants. Its own `cancel` trips over those in between.
        for future in (
            self._job,
            *self._handed_out,
            *(each for level in self._levels for each in level),
        ):
            future.release()
        # The cluster may be gone, which is then the error to tell of.
        with suppress(Exception):
            distributed.Event(worker.cancelling_event(self._parcel.token), self._executor).set()


def result_of(future: Future) -> Any:
    try:
        return future.result()
    except Error:
        raise
    except (Exception, concurrent.futures.CancelledError) as error:
        raise Error(f"a task was lost: {type(error).__name__}: {error}") from error
