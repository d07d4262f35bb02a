"""The client's side of a run: submits the tasks of the core's coordinator to a cluster."""

from __future__ import annotations

import json
import pickle
from collections import Counter, deque
from dataclasses import dataclass
from typing import Any

from skirret import _core
from skirret._common import config
from skirret._common.errors import Error
from skirret._distributed import preparation, snapshot_files
from skirret._distributed.clusters import Cluster, Future, Tasks, result_of
from skirret._distributed.job import Assignment, Files, Opening, Outcome, Parcel, Pass, Summary
from skirret._frame import sources
from skirret._frame.driver import ProgressCallback, RunGenerator, Watch, wake_when_done
from skirret._frame.folds import RunningFold
from skirret._frame.loop import EventLoop, RunOutcome
from skirret._write.snapshot import Snapshot

# Several tasks for each core even out their lengths, and more where files differ in size.
_TASKS_PER_CORE = 4
_MAX_TASKS_PER_CORE = 32
_MIN_ENTRIES_PER_TASK = 200_000
# The cores to assume for a cluster that grows on demand, and has no worker yet.
_CORES_IF_NONE = 16


@dataclass
class Distribution:
    """A frame's choice of cluster, number of partitions, and NUMA pinning."""

    cluster: Cluster
    num_partitions: int | None
    pins: bool


class Run:
    """One run of a frame on a cluster. It yields None whenever it would wait for a task."""

    def __init__(
        self,
        loop: EventLoop,
        distribution: Distribution,
        report: ProgressCallback,
        running_folds: list[RunningFold],
        watch: Watch | None,
    ) -> None:
        self._loop = loop
        self._distribution = distribution
        self._report = report
        self._running_folds = running_folds
        self._watch = watch
        chain = loop.source.chain
        self._chains = [chain._files, *loop.source.by_position().values()]
        self._num_cores = sum(distribution.cluster.workers().values()) or _CORES_IF_NONE
        self._num_partitions = distribution.num_partitions or self._usual_num_partitions()
        if loop.skips_bad_files and loop.host.has_state():
            # A task verifies its files before stateful code sees them, so no file should be split.
            self._num_partitions = min(self._num_partitions, max(len(chain._files), 1))
        self._warnings: dict[str, None] = {}
        self._totals: Counter[str] = Counter()
        # The number of entries in each accepted partition of the last pass, by its index.
        self._accepted: dict[int, int] = {}

    def _usual_num_partitions(self) -> int:
        num_files = max(len(self._loop.source.chain._files), 1)
        num_entries = self._loop.graph.first_table().num_entries * num_files
        worthwhile = min(num_entries // _MIN_ENTRIES_PER_TASK, _TASKS_PER_CORE * self._num_cores)
        return max(worthwhile, min(num_files, _MAX_TASKS_PER_CORE * self._num_cores))

    def results(self, plan: _core.Plan, snapshots: list[Snapshot]) -> RunGenerator[RunOutcome]:
        """Runs every pass that the plan needs, and then publishes the snapshots' files."""
        inputs = self._loop.source.locations()
        passes = _core.Passes(plan, self._loop.dataset)
        planned = range(self._num_partitions)
        snapshot_files.check(snapshots, planned, inputs)
        preparation.send_files(self._distribution.cluster)
        with snapshot_files.staging(snapshots) as staged:
            partials, skipped = yield from self._one_pass(passes, staged, {})
            self._loop.require_a_good_file(skipped)
            written = list(self._accepted)
            self._running_folds = []
            while (results := passes.finish_one(partials, skipped)) is None:
                partials, skipped = yield from self._one_pass(passes, [], skipped)
            snapshot_files.publish(snapshots, staged, written, inputs)
        entries = sum(self._accepted.values())
        return RunOutcome(results, list(self._warnings), entries, skipped, self._totals)

    def _one_pass(
        self, passes: _core.Passes, snapshots: list[Snapshot], skipped: dict[int, str]
    ) -> RunGenerator[tuple[bytes | None, dict[int, str]]]:
        """Returns the merged partials, or None if no task ran, and the files that were left out."""
        plan = passes.plan()
        self._accepted = {}
        coordinator = _core.Coordinator(
            plan, self._loop.dataset, self._num_partitions, self._num_cores, skipped
        )
        tasks = self._distribution.cluster.start(self._parcel(plan, snapshots))
        try:
            yield from self._dispatch(coordinator, tasks, passes)
            if not self._accepted:
                return None, coordinator.skipped()
            merged = wake_when_done(tasks.merged())
            while not merged.done():
                yield None
            outcome: Outcome = result_of(merged)
            outcome.summary.raise_any_error()
        except GeneratorExit:
            tasks.cancel()
            raise
        except BaseException:
            tasks.cancel()
            while not tasks.have_stopped():
                yield None
            raise
        finally:
            tasks.close()
        if outcome.summary.entries != sum(self._accepted.values()):
            raise Error("a worker was lost, and the files have changed since it read them")
        return outcome.partials, coordinator.skipped()

    def _dispatch(
        self, coordinator: _core.Coordinator, tasks: Tasks, passes: _core.Passes
    ) -> RunGenerator[None]:
        """Submits the coordinator's tasks and reports their outcomes, until it is finished."""
        finished: deque[tuple[dict[str, Any], Future]] = deque()
        # The entries of each partition that has run, and the partitions that wait for their file's
        # end.
        entries: dict[int, int] = {}
        held: list[int] = []
        # The pickled states of the folds, for each partition that has not been accepted yet.
        states: dict[int, list[bytes]] = {}
        while True:
            num_accepted = len(self._accepted)
            for task in map(json.loads, iter(coordinator.next, None)):
                if task["kind"] in ("open", "run"):
                    future = self._submit(task, tasks, coordinator)
                    wake_when_done(future, lambda done, task=task: finished.append((task, done)))  # type: ignore[misc]
                    continue
                if task["kind"] == "deliver":
                    held.append(task["partials"])
                if task["kind"] == "end_file" or not self._loop.skips_bad_files:
                    for idx in held if task.get("is_good", True) else ():
                        self._accepted[idx] = entries[idx]
                        tasks.accept(idx)
                        for running, later in zip(
                            self._running_folds, states.pop(idx), strict=True
                        ):
                            running.state = running.fold.merge(running.state, pickle.loads(later))
                    held.clear()
                coordinator.delivered()
            if self._watch and len(self._accepted) > num_accepted:
                so_far = passes.preview(tasks.merged_so_far())
                self._watch.show(sum(self._accepted.values()), so_far)
            if coordinator.is_finished():
                return
            if not finished:
                yield None
            while finished:
                task, future = finished.popleft()
                summary = tasks.summary(future)
                entries |= (ran := self._report_outcome(task, summary, coordinator))
                states |= dict.fromkeys(ran, summary.states)
            done = len(entries) / self._num_partitions
            self._report(sum(entries.values()), passes.progress(done))

    def _submit(self, task: dict[str, Any], tasks: Tasks, coordinator: _core.Coordinator) -> Future:
        def files(chain_idx: int, idxs: dict[str, int], partition: dict[str, int] | None) -> Files:
            members = self._chains[chain_idx][idxs["start"] : idxs["end"]]
            return Files(idxs["start"], members, partition)

        if task["kind"] == "open":
            opened = files(task["chain_idx"], task["files"], None)
            return tasks.open(Opening(opened, coordinator.wants_checks()))
        friends = [
            files(idx, friend["files"], friend["partition"])
            for idx, friend in enumerate(task["friends"], start=1)
        ]
        counts, skipped = (
            {int(key): value for key, value in task[name].items()} for name in ("counts", "skipped")
        )
        main = files(0, task["files"], task["partition"])
        return tasks.run(Assignment(task["partition_idx"], main, friends, counts, skipped))

    def _report_outcome(
        self, task: dict[str, Any], summary: Summary, coordinator: _core.Coordinator
    ) -> dict[int, int]:
        """Reports a task's outcome to the coordinator. Returns its partition's entries, if any."""
        summary.raise_any_error()
        self._totals.update(summary.totals)
        self._warnings |= summary.warnings
        for file_idx, cause in summary.skipped.items():
            coordinator.skip(file_idx, cause)
        if task["kind"] == "run":
            coordinator.ran(json.dumps(task["position"]), task["partition_idx"], summary.counts)
            return {task["partition_idx"]: summary.entries}
        for file_idx, opened in enumerate(summary.opened, start=task["files"]["start"]):
            coordinator.opened(task["chain_idx"], file_idx, *opened)
        return {}

    def _parcel(self, plan: _core.Plan, snapshots: list[Snapshot]) -> Parcel:
        loop = self._loop
        source = self._loop.source
        if has_calls := plan.has_calls():
            self._warnings |= dict.fromkeys(loop.host.warnings_for_workers())
        members = source.chain._files
        shared = Pass(
            plan=plan.json(),
            host=loop.host.for_workers(),
            has_calls=has_calls,
            has_state=has_calls and loop.host.has_state(),
            initializer=preparation.initializer,
            samples=source.samples,
            friends=source.friends,
            folds=[
                (running.fold.for_workers(), running.action_idxs) for running in self._running_folds
            ],
            in_memory=sources.exported(source.in_memory) if source.in_memory else None,
            first=members[loop.graph.first_file()] if members else None,
            snapshots=snapshots,
            cache=loop.access.cache or loop.cache_choice,
            options=loop.options,
            pushdown=loop.access.pushdown,
            skips_bad_files=loop.skips_bad_files,
            settings=config.for_run(),
            ranks=self._distribution.cluster.ranks() if self._distribution.pins else None,
        )
        return Parcel.of(shared)
