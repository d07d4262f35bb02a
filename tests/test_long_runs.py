"""Ctrl-C and the progress bar, on a job that would take many minutes."""

import os
import pty
import select
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import uproot
from support import servers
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
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=environment,
        text=True,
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


WAITING_JOB = """
import signal, sys, skirret

signal.signal(signal.SIGINT, signal.default_int_handler)
url, work = sys.argv[1:]
options = {"timeout": 600}
try:
    if work != "open":
        table = skirret.open(url, storage_options=options)["t"]
        frame = skirret.RDataFrame("t", url, storage_options=options)
    print("ready", flush=True)
    sys.stdin.readline()
    {
        "open": lambda: skirret.open(url, storage_options=options),
        "arrays": lambda: table.arrays(),
        "run": lambda: frame.Sum("a").GetValue(),
    }[work]()
except KeyboardInterrupt:
    print("interrupted")
"""


def check_ctrl_c_ends_the_wait(url, work, stall):
    """Without Ctrl-C, the job would wait for minutes."""
    with python(WAITING_JOB, url, work, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline() == "ready\n"
        stall()
        print(file=process.stdin, flush=True)
        time.sleep(0.7)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=TIMEOUT / 2) == ("interrupted\n", "")


@pytest.mark.parametrize("work", ["open", "arrays", "run"])
@pytest.mark.parametrize("trouble", ["retries", "stall"])
def test_ctrl_c_while_a_web_server_keeps_us_waiting(server, large, work, trouble):
    def delay(handler):
        if trouble == "stall":
            handler.rfile.read()
        return handler.answer(503, headers={"Retry-After": 60})

    url = server.publish("f.root", large["ttree"])
    check_ctrl_c_ends_the_wait(url, work, lambda: setattr(server, "intercept", delay))


@pytest.mark.parametrize("work", ["open", "run"])
def test_ctrl_c_while_xrootd_stalls(require_peer, large, work):
    require_peer(servers.XROOTD)
    with servers.storage_element() as element:
        Path(shutil.copy(large["ttree"], element.folder / "f.root")).chmod(0o644)
        stall = partial(element.process.send_signal, signal.SIGSTOP)
        check_ctrl_c_ends_the_wait(f"root://{element.host}//f.root", work, stall)
