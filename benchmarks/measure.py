"""The stopwatch: drives workers, by the same rules for every contestant."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from .contestants import Contestant, PythonContestant
from .queries import Case
from .worker import Histograms
from .workspace import REPOSITORY

MIN_RUNS, MAX_RUNS = 2, 10
BUDGET_SECONDS = 2
STARTUP_RUNS = 3


@dataclass(frozen=True)
class Run:
    seconds: float
    histograms: Histograms


@dataclass(frozen=True)
class Timing:
    runs: list[Run]

    @property
    def best(self) -> float:
        return min(run.seconds for run in self.runs)

    @property
    def first(self) -> float:
        return self.runs[0].seconds


def time_query(contestant: Contestant, case: Case) -> Timing:
    """Repeat the query in one process, timed from within: from opening the file to the result."""
    _warm_page_cache(case.path)
    with _worker(contestant.command(case), contestant.environment()) as worker:
        runs = [_run(worker) for _ in range(MIN_RUNS)]
        while len(runs) < MAX_RUNS and sum(run.seconds for run in runs) < BUDGET_SECONDS:
            runs.append(_run(worker))
    return Timing(runs)


def time_startup(contestant: Contestant, case: Case) -> Timing:
    """Repeat the query in new processes, timed from without: from the launch to the result."""
    command, runs = contestant.command(case), []
    for _ in range(STARTUP_RUNS):
        start = time.perf_counter()
        with _worker(command, contestant.environment()) as worker:
            histograms = _run(worker).histograms
            runs.append(Run(time.perf_counter() - start, histograms))
    return Timing(runs)


def peak_megabytes(contestant: PythonContestant, case: Case, copies: int) -> float:
    """The most resident memory that a process needs for a chain of `copies` times the file."""
    with _worker(contestant.command(case, copies), contestant.environment()) as worker:
        _run(worker)
        # `ru_maxrss` would not do: a child inherits its parent's.
        status = Path(f"/proc/{worker.pid}/status").read_text()
    kibibytes = int(status.partition("VmHWM:")[2].split()[0])
    return kibibytes * 1024 / 1e6


def _warm_page_cache(path: Path) -> None:
    buffer = bytearray(1 << 20)
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass


@contextmanager
def _worker(command: list[str], env: dict[str, str] | None) -> Iterator[subprocess.Popen[bytes]]:
    """A worker, which ends when its input is closed."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=REPOSITORY, env=env) as worker:
        yield worker
    if worker.returncode != 0:
        raise subprocess.CalledProcessError(worker.returncode, command)


def _run(worker: subprocess.Popen[bytes]) -> Run:
    assert worker.stdin is not None
    assert worker.stdout is not None
    with suppress(BrokenPipeError):  # A dead worker is reported below, with its exit status.
        os.write(worker.stdin.fileno(), b"\n")
    reply = worker.stdout.readline()
    if not reply:
        raise subprocess.CalledProcessError(worker.wait(), worker.args)
    return Run(**json.loads(reply))
