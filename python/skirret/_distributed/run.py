"""The client's side of a run: it carries the tasks of the core's coordinator to a cluster."""

from __future__ import annotations

import json
import pickle
from collections import Counter, deque
from dataclasses import dataclass
from typing import Any

from skirret import _core
from skirret._common import config
from skirret._common.errors import Error
from skirret._distributed import parts, preparation
from skirret._distributed.clusters import Cluster, Future, Tasks, result_of
from skirret._distributed.job import Assignment, Files, Opening, Outcome, Parcel, Pass, Summary
from skirret._frame import sources
from skirret._frame.folds import Stream
from skirret._frame.loop import EventLoop, Ran
from skirret._frame.waiting import Report, Waiting, Watch, watch
from skirret._write.snapshot import Snapshot

# Several tasks for each core even out their lengths, and more where files differ in size.
_TASKS_PER_CORE, _MOST_TASKS_PER_CORE = 4, 32
_LEAST_ENTRIES_PER_TASK = 200_000
# A cluster that grows on demand has no worker yet.
_CORES_IF_NONE = 16


@dataclass
class Distribution:
    cluster: Cluster
    num_partitions: int | None
    pins: bool


class Run:
    def __init__(
        self,
        loop: EventLoop,
        how: Distribution,
        report: Report,
        streams: list[Stream],
        watch: Watch | None,
    ) -> None:
        self._loop, self._how, self._report = loop, how, report
        self._streams, self._watch = streams, watch
        chain = loop.source.chain
        self._chains = [chain._files, *loop.source.by_position().values()]
        self._num_cores = sum(how.cluster.workers().values()) or _CORES_IF_NONE
        self._num_partitions = how.num_partitions or self._usual_num_partitions()
        if loop.skips_bad_files and loop.host.has_state():
            # A task verifies its files before such code sees them, and each need be verified once.
            self._num_partitions = min(self._num_partitions, max(len(chain._files), 1))
        self._warnings: dict[str, None] = {}
        self._totals: Counter[str] = Counter()
        # Of the last pass: the entries of each partition that counts, by its index.
        self._accepted: dict[int, int] = {}

    def _usual_num_partitions(self) -> int:
        num_files = max(len(self._loop.source.chain._files), 1)
        num_entries = self._loop.graph.first_table().num_entries * num_files
        worthwhile = min(num_entries // _LEAST_ENTRIES_PER_TASK, _TASKS_PER_CORE * self._num_cores)
        return max(worthwhile, min(num_files, _MOST_TASKS_PER_CORE * self._num_cores))

    def results(self, plan: _core.Plan, snapshots: list[Snapshot]) -> Waiting[Ran]:
        inputs, passes = self._loop.source.locations(), _core.Passes(plan, self._loop.dataset)
        planned = range(self._num_partitions)
        parts.check(snapshots, planned, inputs)
        preparation.send_files(self._how.cluster)
        with parts.staging(snapshots) as staged:
            partials, skipped = yield from self._one_pass(passes, staged, {})
            self._loop.require_a_good_file(skipped)
            written, self._streams = list(self._accepted), []
            while (results := passes.finish_one(partials, skipped)) is None:
                partials, skipped = yield from self._one_pass(passes, [], skipped)
            parts.publish(snapshots, staged, written, inputs)
        entries = sum(self._accepted.values())
        return Ran(results, list(self._warnings), entries, skipped, self._totals)

    def _one_pass(
        self, passes: _core.Passes, snapshots: list[Snapshot], skipped: dict[int, str]
    ) -> Waiting[tuple[bytes | None, dict[int, str]]]:
        """Gives the merged partials, unless no task ran, and the files that were left out."""
        plan, self._accepted = passes.plan(), {}
        coordinator = _core.Coordinator(
            plan, self._loop.dataset, self._num_partitions, self._num_cores, skipped
        )
        tasks = self._how.cluster.start(self._parcel(plan, snapshots))
        try:
            yield from self._carry(coordinator, tasks, passes)
            if not self._accepted:
                return None, coordinator.skipped()
            merged = watch(tasks.merged())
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

    def _carry(
        self, coordinator: _core.Coordinator, tasks: Tasks, passes: _core.Passes
    ) -> Waiting[None]:
        finished: deque[tuple[dict[str, Any], Future]] = deque()
        # The entries of each partition that has run, and those that wait for the end of their file.
        entries: dict[int, int] = {}
        held: list[int] = []
        # The pickled states of the streams, for each partition that has not been accepted yet.
        states: dict[int, list[bytes]] = {}
        while True:
            num_accepted = len(self._accepted)
            for task in map(json.loads, iter(coordinator.next, None)):
                if task["kind"] in ("open", "run"):
                    future = self._submit(task, tasks, coordinator)
                    watch(future, lambda done, task=task: finished.append((task, done)))  # type: ignore[misc]
                    continue
                if task["kind"] == "deliver":
                    held.append(task["partials"])
                if task["kind"] == "end_file" or not self._loop.skips_bad_files:
                    for idx in held if task.get("is_good", True) else ():
                        self._accepted[idx] = entries[idx]
                        tasks.accept(idx)
                        for stream, later in zip(self._streams, states.pop(idx), strict=True):
                            stream.state = stream.fold.merge(stream.state, pickle.loads(later))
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
                entries |= (ran := self._note(task, summary, coordinator))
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

    def _note(
        self, task: dict[str, Any], summary: Summary, coordinator: _core.Coordinator
    ) -> dict[int, int]:
        """Reports a task's outcome. Gives the entries of any partition that it ran."""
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
        loop, source = self._loop, self._loop.source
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
            folds=[(each.fold.for_workers(), each.action_idxs) for each in self._streams],
            in_memory=sources.exported(source.in_memory) if source.in_memory else None,
            first=members[loop.graph.first_file()] if members else None,
            snapshots=snapshots,
            cache=loop.access.cache or loop.cache_choice,
            options=loop.options,
            pushdown=loop.access.pushdown,
            skips_bad_files=loop.skips_bad_files,
            settings=config.for_run(),
            ranks=self._how.cluster.ranks() if self._how.pins else None,
        )
        return Parcel.of(shared)
