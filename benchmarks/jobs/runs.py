"""The jobs' data, and their runs, each in a new process."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

from ..samples import folder_at
from ..toolchain import ROOT_PYTHON, compiled, root_environment
from ..workspace import CORPUS, REPOSITORY, build_once, fingerprint
from .worker import Job, Outcome

JOBS = CORPUS.parent / "cases" / "jobs"
EVENTS = 2_000_000
_REAL_EVENTS = "nanoAOD_2015_CMS_Open_Data_ttbar.root"
_LOGGED_LOOP = re.compile(r"Finished event loop number \d+ \(.*?([\d.e-]+)s elapsed\)")


class Measured(NamedTuple):
    outcome: Outcome
    process_seconds: float
    # For ROOT that leaves out its compiling. For Skirret it is all from booking to the result.
    loop_seconds: float


def nanoaod(scale: float) -> Path:
    """Real events of CMS, turned and smeared, in 947 branches under LZMA."""
    path, source = folder_at(scale) / "nanoaod.root", JOBS / "make_nano.cxx"
    events = max(1, round(EVENTS * scale))

    def write() -> None:
        real = next(CORPUS.rglob(_REAL_EVENTS))
        command = [str(compiled("make_nano", source)), str(real), str(path), str(events)]
        subprocess.run(command, env=root_environment(), check=True)

    build_once([path], fingerprint([source], events), write)
    return path


def measure(job: Job) -> Measured:
    is_root = job.engine == "ROOT"
    python, environment = (ROOT_PYTHON, root_environment()) if is_root else (sys.executable, None)
    command = [str(python), "-m", f"{__package__}.worker", json.dumps(job)]
    start = time.perf_counter()
    done = subprocess.run(
        command, cwd=REPOSITORY, env=environment, capture_output=True, text=True, check=False
    )
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.stderr.write(done.stderr)
        done.check_returncode()
    outcome = Outcome(*json.loads(done.stdout))
    loop = sum(map(float, _LOGGED_LOOP.findall(done.stderr))) if is_root else outcome.seconds
    return Measured(outcome, seconds, loop)
