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
    outcome: Outcome
    process_seconds: float
    # ROOT logs it, without compiling and setting up. For the others it is the outcome's time.
    loop_seconds: float


def measure(job: Job, patience_seconds: float = math.inf) -> Measured:
    """Raises `TimeoutExpired` if the process takes longer than that."""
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
        timeout=patience_seconds if patience_seconds < math.inf else None,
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
    return median(each.loop_seconds for each in runs)


def process_seconds(runs: Iterable[Measured]) -> float:
    return median(each.process_seconds for each in runs)
