"""What becomes of a `TFile` that a script does not close."""

import subprocess
import sys

import pytest
import uproot

START = """
import multiprocessing, os, resource, signal, sys
from skirret import ROOT

def write(count):
    global file, h
    file = ROOT.TFile("out.root", "RECREATE", "", 0)
    h = ROOT.TH1D("h", "", 10_000, 0, 1)
    h.SetEntries(count)
    h.Write()

def in_function(end):
    global file
    write(2)
    local, file = file, None
    end()

def fill_the_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

def in_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    sys.exit(child.exitcode)
"""


@pytest.fixture
def run(tmp_path):
    """Runs a script where an earlier one has written one entry."""

    def run(code):
        command = [sys.executable, "-c", START + code]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert run("write(1)").returncode == 0
    return run


def entries_in(path):
    return uproot.open(path)["h"].member("fEntries")


@pytest.mark.parametrize(
    "code",
    [
        "write(2)",
        "write(2); sys.exit(0)",
        "write(2); del file; os._exit(0)",
        "write(2); file.Write(); os._exit(0)",
        "in_child(lambda: write(2))",
        "write(2); in_child(lambda: None)",
        "in_function(lambda: sys.exit(0))",
        "with multiprocessing.get_context('fork').Pool(1) as pool: pool.map(write, [2])",
    ],
)
def test_it_is_put_in_place(run, tmp_path, code):
    process = run(code)
    assert (process.returncode, process.stderr) == (0, "")
    assert entries_in(tmp_path / "out.root") == 2
    assert [each.name for each in tmp_path.iterdir()] == ["out.root"]


@pytest.mark.parametrize(
    "code",
    [
        "write(2); 1 / 0",
        "write(2); sys.exit('no input')",
        "write(2)\nwith file: raise SystemExit(1)",
        "in_function(lambda: sys.exit(1))",
        "try: in_function(lambda: 1 / 0)\nexcept Exception: sys.exit(1)",
        "in_child(lambda: [write(2), 1 / 0])",
        "in_child(lambda: [write(2), sys.exit(1)])",
    ],
)
def test_after_a_failure_the_earlier_file_stays(run, tmp_path, code):
    process = run(code)
    assert process.returncode == 1
    assert "what was written is in out.root.unfinished" in process.stderr
    assert entries_in(tmp_path / "out.root") == 1
    assert entries_in(tmp_path / "out.root.unfinished") == 2


def test_after_a_kill_the_earlier_file_stays(run, tmp_path):
    assert run("write(2); os.kill(os.getpid(), signal.SIGKILL)").returncode == -9
    assert entries_in(tmp_path / "out.root") == 1


@pytest.mark.parametrize(
    "code", ["write(2); fill_the_disk()", "in_child(lambda: [write(2), fill_the_disk()])"]
)
def test_a_close_that_fails_at_the_end_fails_the_process(run, tmp_path, code):
    process = run(code)
    assert process.returncode == 1
    assert "out.root" in process.stderr
    assert entries_in(tmp_path / "out.root") == 1
