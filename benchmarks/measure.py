"""Starts and times workers, by the same rules for every contestant."""

import json
import math
import os
import statistics
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from .protocol import Run
from .workspace import REPOSITORY

_Who = TypeVar("_Who")


class Launch(NamedTuple):
    """How to start a worker."""

    command: list[str]
    environment: dict[str, str] | None = None


@dataclass(frozen=True)
class Timing:
    """All the runs of one contestant on one job, in order."""

    runs: list[Run]

    @property
    def median(self) -> float:
        """The median seconds, without the first run, which may compile, unless it is alone."""
        return statistics.median(run.seconds for run in self.runs[1:] or self.runs)

    @property
    def first(self) -> float:
        return self.runs[0].seconds


@dataclass(frozen=True)
class Worker:
    """A contestant's running process, which speaks the protocol of `protocol.py`."""

    process: subprocess.Popen[bytes]

    def run(self) -> Run:
        assert self.process.stdin is not None
        assert self.process.stdout is not None
        with suppress(BrokenPipeError):  # A dead worker is reported below, with its exit status.
            os.write(self.process.stdin.fileno(), b"\n")
        reply = self.process.stdout.readline()
        if not reply:
            raise subprocess.CalledProcessError(self.process.wait(), self.process.args)
        return Run(**json.loads(reply))

    def resident_megabytes(self) -> float:
        return megabytes(self.process.pid, "VmRSS")

    def peak_megabytes(self) -> float:
        # `ru_maxrss` would not do: a child inherits its parent's.
        return megabytes(self.process.pid, "VmHWM")


def megabytes(pid: int, field: str) -> float:
    """Reads a memory field of a process's status, such as `VmRSS`, in megabytes."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


@contextmanager
def started(launch: Launch) -> Iterator[Worker]:
    """Starts a worker, and ends it on exit by closing its input. Raises if it failed."""
    command, env = launch
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=REPOSITORY, env=env) as process:
        yield Worker(process)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)


def run_once(launch: Launch) -> Run:
    """Starts a worker, runs its job once, and ends it."""
    with started(launch) as worker:
        return worker.run()


def take_turns(
    launches: Mapping[_Who, Launch], path: Path, seconds: float, too_long: float = math.inf
) -> dict[_Who, Timing]:
    """Has each contestant repeat its job on the file, until its runs fill `seconds`.

    They take turns, and whoever has run for the shortest time goes next. So a machine whose speed
    drifts slows them all alike. A contestant whose first run takes `too_long` seconds stops there.
    """
    read_bytes(path)  # Into the page cache.
    with ExitStack() as stack:
        workers = {}
        runs = {}
        for who, launch in launches.items():
            workers[who] = stack.enter_context(started(launch))
            runs[who] = [workers[who].run()]
        spent = {who: 0.0 if runs[who][0].seconds < too_long else math.inf for who in runs}
        while spent[who := min(spent, key=spent.__getitem__)] < seconds:
            runs[who].append(workers[who].run())
            spent[who] += runs[who][-1].seconds
    return {who: Timing(runs[who]) for who in launches}


def time_startup(launch: Launch, repeats: int) -> Timing:
    """Repeats a job in new processes, and times each from its launch to its result."""
    runs = []
    for _ in range(1 + repeats):
        start = time.perf_counter()
        with started(launch) as worker:
            answer = worker.run().answer
            runs.append(Run(time.perf_counter() - start, answer))
    return Timing(runs)


def read_bytes(path: Path) -> None:
    """Reads a whole file through one buffer, small enough to stay in the CPU's cache."""
    buffer = bytearray(1 << 20)
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass
