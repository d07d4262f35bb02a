"""Ctrl-C and the progress bar, on a job that would take many minutes."""

import os
import pty
import select
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
import uproot
from support.paths import fixture

TIMEOUT = 60

ENDLESS_JOB = """
import signal, sys, skirret

path, alarm = sys.argv[1], int(sys.argv[2])
# A shell starts background jobs with SIGINT ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGALRM, signal.default_int_handler)

skirret.EnableImplicitMT(2)
frame = skirret.RDataFrame("t", [path] * 20_000)
total = frame.Define("y", "tgamma(2 + sin(x)) + erf(cos(x))").Sum("y")
signal.alarm(alarm)
try:
    total.GetValue()
except KeyboardInterrupt:
    print("interrupted", total.IsReady(), skirret.RDataFrame("t", path).Count().GetValue())
"""
INTERRUPTED = "interrupted False 1000000\n"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    path = tmp_path_factory.mktemp("long") / "million.root"
    with uproot.recreate(path, compression=None) as file:
        file.mktree("t", {"x": "float64"}).extend({"x": np.linspace(0, 100, 1_000_000)})
    return path


@pytest.fixture
def terminal():
    """The two ends of a pseudo-terminal."""
    screen, device = pty.openpty()
    yield screen, device
    os.close(screen)
    os.close(device)


@contextmanager
def python(script, *arguments, stderr):
    # Nothing inherited, such as FORCE_COLOR, may decide what counts as a terminal.
    environment = {"TERM": "xterm", "PYTHONPATH": os.pathsep.join(sys.path)}
    command = [sys.executable, "-c", script, *map(str, arguments)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=stderr, env=environment, text=True
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def has_output(screen, timeout):
    return bool(select.select([screen], [], [], timeout)[0])


def test_progress_shows_on_a_terminal_and_ctrl_c_stops_the_run(path, terminal):
    screen, device = terminal
    with python(ENDLESS_JOB, path, 0, stderr=device) as process:
        shown = b""
        while b"%" not in shown:
            assert has_output(screen, TIMEOUT), shown
            shown += os.read(screen, 4096)

        process.send_signal(signal.SIGINT)
        output, _ = process.communicate(timeout=TIMEOUT)
    assert output == INTERRUPTED


def test_no_progress_in_a_pipe(path):
    # The job interrupts itself once a bar would long have appeared.
    with python(ENDLESS_JOB, path, 3, stderr=subprocess.PIPE) as process:
        assert process.communicate(timeout=TIMEOUT) == (INTERRUPTED, "")


def test_no_progress_for_a_short_run(terminal):
    screen, device = terminal
    script = "import sys, skirret; print(skirret.RDataFrame('t', sys.argv[1]).Count().GetValue())"
    with python(script, fixture("pages-ttree"), stderr=device) as process:
        output, _ = process.communicate(timeout=TIMEOUT)
    assert output == "400\n"
    assert not has_output(screen, 0)
