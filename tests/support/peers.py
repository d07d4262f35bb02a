"""Run code on real ROOT, which has a Python of its own."""

import json
import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from support.paths import PEERS, TESTS

PYTHON = PEERS / "bin" / "python"


def environment():
    """The variables that ROOT's programs run with."""
    variables = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    variables["PATH"] = f"{PYTHON.parent}{os.pathsep}{os.environ['PATH']}"
    # The inputs are tiny, so nearly all of ROOT's time goes into compiling.
    variables["EXTRA_CLING_ARGS"] = "-O0"
    return variables


@contextmanager
def root():
    """Gives a function that calls into one of the tests' modules, in ROOT's Python."""
    command, pipe = [PYTHON, "-m", "support.root_forker"], subprocess.PIPE

    def call(module, function, *arguments):
        with tempfile.TemporaryDirectory() as name:
            print(json.dumps([module, function, arguments, name]), file=forker.stdin, flush=True)
            status, log = forker.stdout.readline(), Path(name, "log").read_text(errors="replace")
            assert status == "0\n", log[:1000] + log[1000:][-3000:]
            return json.loads(Path(name, "answer").read_text())

    with subprocess.Popen(
        command, cwd=TESTS, env=environment(), stdin=pipe, stdout=pipe, text=True
    ) as forker:
        yield call


def call_in_root(module, function, *arguments):
    with root() as call:
        return call(module, function, *arguments)
