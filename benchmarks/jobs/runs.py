"""Runs a job in a new process, on any engine."""

import json
import math
import re
import subprocess
import sys
import time
from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

from ..toolchain import ROOT_PYTHON, compiled, root_environment
from ..workspace import REPOSITORY, SOURCES
from .worker import Job, Outcome

_LOGGED_LOOP = re.compile(r"Finished event loop number \d+ \(.*?([\d.e-]+)s elapsed\)")


class Measured(NamedTuple):
    """One run of a job: what its worker reported, and how long it took."""

    outcome: Outcome
    process_seconds: float
    # The event loop's time. ROOT logs it, less compiling and set-up; others give `outcome.seconds`.
    loop_seconds: float


def measure(job: Job, timeout_seconds: float = math.inf) -> Measured:
    """Runs a job in a new process. Raises `TimeoutExpired` after `timeout_seconds`."""
    if job.engine == "compiled":
        program = compiled("jobs", SOURCES / "jobs" / "rdataframe.cpp")
        command = [str(program), job.name, job.layout, *job.paths]
    else:
        python = ROOT_PYTHON if job.engine == "ROOT" else sys.executable
        command = [str(python), "-m", f"{__package__}.worker"]
    is_root = job.engine in ("ROOT", "compiled")
    start = time.perf_counter()
    done = subprocess.run(
        command,
        cwd=REPOSITORY,
        env=root_environment() if is_root else None,
        input=json.dumps(job),
        timeout=timeout_seconds if timeout_seconds < math.inf else None,
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.stderr.write(done.stderr)
        done.check_returncode()
    outcome = Outcome(*json.loads(done.stdout))
    logged = sum(map(float, _LOGGED_LOOP.findall(done.stderr)))
    return Measured(outcome, seconds, logged if is_root else outcome.seconds)


def loop_seconds(runs: Iterable[Measured]) -> float:
    """Returns the median time of the runs' event loops."""
    return median(run.loop_seconds for run in runs)


def process_seconds(runs: Iterable[Measured]) -> float:
    """Returns the median time of the runs' whole processes."""
    return median(run.process_seconds for run in runs)
