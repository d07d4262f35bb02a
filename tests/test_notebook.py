"""The progress bar in a real Jupyter kernel."""

import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import pytest
from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpecManager

TIMEOUT = 120
EMPTY = {"text/plain": "", "text/html": ""}

SETUP = """
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from unittest import mock

import skirret
from skirret import ROOT
from skirret._common import progress

progress._SECONDS_BEFORE_SHOWING = 0

was_updated = threading.Event()
update = progress.ProgressBar.update

def update_and_tell(*arguments):
    update(*arguments)
    was_updated.set()

progress.ProgressBar.update = update_and_tell

def slow_result(error=None):
    '''Books a result whose run lasts until it has reported its progress.'''
    def wait(state, _):
        assert was_updated.wait(60)
        if error:
            raise error
        return state

    was_updated.clear()
    return skirret.RDataFrame(3).Aggregate(wait, max, "rdfentry_")
"""


@pytest.fixture(scope="module")
def kernel():
    # The path of a socket must be short, which pytest's folders are not.
    with tempfile.TemporaryDirectory() as folder:
        # A client without a manager would take a kernel that starts slowly for a dead one.
        manager = KernelManager(
            transport="ipc",
            ip=str(Path(folder, "socket")),
            connection_file=str(Path(folder, "kernel.json")),
            # Without folders to search, the only kernel is that of this Python.
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        )
        manager.start_kernel(env=os.environ | {"IPYTHONDIR": folder})
        client = manager.client()
        try:
            client.start_channels()
            client.wait_for_ready(TIMEOUT)
            assert outputs_of(client, SETUP) == []
            yield client
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


def outputs_of(kernel, cell):
    """Runs a cell, and returns the type and content of each message that a notebook would show."""
    messages = []
    kernel.execute_interactive(textwrap.dedent(cell), timeout=TIMEOUT, output_hook=messages.append)
    return [
        (message["msg_type"], message["content"])
        for message in messages
        if message["msg_type"] not in ("status", "execute_input")
    ]


def check_one_bar_comes_and_goes(outputs):
    kinds, contents = zip(*outputs, strict=True)
    assert kinds == ("display_data", *["update_display_data"] * (len(outputs) - 1))
    assert len({content["transient"]["display_id"] for content in contents}) == 1
    assert all("<progress" in content["data"]["text/html"] for content in contents[:-1])
    assert contents[-1]["data"] == EMPTY


@pytest.mark.parametrize(
    "cell",
    [
        pytest.param("value = slow_result().GetValue()", id="local"),
        pytest.param("passes = ROOT.RDF.RunGraphs([slow_result(), slow_result()])", id="graphs"),
        pytest.param(
            """
            with ThreadPoolExecutor(2) as pool:
                skirret.RDataFrame(100, executor=pool, npartitions=4).Count().GetValue()
            """,
            id="cluster",
        ),
        pytest.param(
            """
            with ThreadPoolExecutor(1) as pool:
                pool.submit(slow_result().GetValue).result()
            """,
            id="thread",
        ),
        pytest.param(
            """
            result = slow_result()
            ROOT.RDF.Experimental.AddProgressBar(result._frame)
            value = result.GetValue()
            """,
            id="asked-for",
        ),
    ],
)
def test_a_run_shows_one_bar_and_removes_it(kernel, cell):
    check_one_bar_comes_and_goes(outputs_of(kernel, cell))


def test_the_bar_goes_when_the_run_fails(kernel):
    *outputs, (kind, _) = outputs_of(kernel, "slow_result(ZeroDivisionError()).GetValue()")
    assert kind == "error"
    check_one_bar_comes_and_goes(outputs)


def test_the_bar_waits_a_second_and_then_updates_four_times_in_each(kernel):
    # The clock ticks 64 times a second, for two seconds.
    cell = """
        with mock.patch.multiple(progress, time=mock.Mock(), _SECONDS_BEFORE_SHOWING=1):
            progress.time.monotonic.side_effect = [0, *(tick / 64 for tick in range(128))]
            with closing(progress.ProgressBar()) as bar:
                for tick in range(128):
                    bar.update(100 * tick, tick / 128)
    """
    outputs = outputs_of(kernel, cell)
    check_one_bar_comes_and_goes(outputs)
    assert [content["data"]["text/plain"] for _, content in outputs[:-1]] == [
        "50%, 6,400 events",
        "62%, 8,000 events",
        "75%, 9,600 events",
        "88%, 11,200 events",
    ]


def test_a_run_outside_a_notebook_does_not_import_ipython():
    script = (
        "import sys, skirret; skirret.RDataFrame(3).Count().GetValue();"
        " assert 'IPython' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, timeout=TIMEOUT)
