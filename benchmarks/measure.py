"""The stopwatch: drives workers, by the same rules for every contestant."""

import json
import os
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from .contestants import Contestant, PythonContestant
from .queries import Case
from .worker import Histograms
from .workspace import REPOSITORY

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
    def median(self) -> float:
        """Of the runs after the first, which may include compiling."""
        return statistics.median(run.seconds for run in self.runs[1:])

    @property
    def first(self) -> float:
        return self.runs[0].seconds


def time_query(contestants: list[Contestant], case: Case) -> dict[Contestant, Timing]:
    """Repeat the query in a process for each contestant, timed from opening the file to the result.

    They take turns, and whoever has run for the shortest time goes next. So a machine whose speed
    drifts slows them all alike.
    """
    _warm_page_cache(case.path)
    with ExitStack() as stack:
        workers, runs = {}, {}
        for who in contestants:
            workers[who] = stack.enter_context(_worker(who.command(case), who.environment()))
            runs[who] = [_run(workers[who])]
        spent = dict.fromkeys(contestants, 0.0)
        while spent[who := min(spent, key=spent.__getitem__)] < BUDGET_SECONDS:
            runs[who].append(_run(workers[who]))
            spent[who] += runs[who][-1].seconds
    return {who: Timing(runs[who]) for who in contestants}


def time_startup(contestant: Contestant, case: Case) -> Timing:
    """Repeat the query in new processes, timed from without: from the launch to the result."""
    command, runs = contestant.command(case), []
    for _ in range(1 + STARTUP_RUNS):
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
