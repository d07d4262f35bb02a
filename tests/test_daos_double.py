"""Deadlines and errors, against a test double for libdaos. `test_daos.py` has the real one."""

import ctypes
import multiprocessing
import os
import subprocess
import time
import warnings
from concurrent.futures import ProcessPoolExecutor

import pytest
import skirret
from remote_fixtures import ENTRIES, total
from support import commands
from support.paths import TESTS, fixture
from support.stores import with_new_cut

CACHE = "daos://pool/container"
FORBIDDEN, STALE_HANDLE, NO_SPACE, INPUT_OUTPUT = -1001, -1002, -1007, -2001


@pytest.fixture(scope="module")
def double(tmp_path_factory):
    folder = tmp_path_factory.mktemp("double")
    source = TESTS / "support" / "daos_double.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / "libdaos.so.2", source], check=True)
    return folder


@pytest.fixture
def with_double(double, large, monkeypatch):
    """Calls a function of a file's path in a new process, since a library stays loaded."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(double))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        yield lambda work, *more: child.submit(work, large["ttree"], *more).result(timeout=120)


def variable(name):
    return ctypes.c_int.in_dll(ctypes.CDLL("libdaos.so.2"), name)


def run(path, column="a", timeout=20):
    """Gives the warnings, and whether the cache served the column."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        frame = skirret.RDataFrame("t", path, cache=CACHE, storage_options={"timeout": timeout})
        assert with_new_cut(frame).Sum(column).GetValue() == total(column)
    return [str(each.message) for each in caught], frame.RunStats().cache_bytes > 4 * ENTRIES


def _filling_and_looking_after(path):
    assert commands.run_json("cache", "ls", CACHE) == {"files": []}
    assert not variable("has_container")
    assert [run(path), run(path)] == [([], False), ([], True)]
    (listed,) = commands.run_json("cache", "ls", CACHE)["files"]
    assert listed["chunks"] > 2
    assert commands.run_json("cache", "verify", CACHE)["objects"] == 0
    commands.run("cache", "prune", CACHE, "--max-size", 0)
    assert commands.run_json("cache", "stats", CACHE)["objects"] == 0
    return variable("num_connections").value, variable("most_in_flight").value


def test_a_process_connects_once_and_has_many_calls_in_flight(with_double):
    num_connections, most_in_flight = with_double(_filling_and_looking_after)
    assert num_connections == 1
    assert most_in_flight > 8


def _through_a_fault(path, name, value):
    if name != "is_agent_frozen" and name != "connect_error":
        run(path, "b")
    variable(name).value = value
    during = run(path, "b" if name == "get_error" else "a", timeout=0.5)
    variable(name).value = 0
    for _ in range(100):
        if run(path) == ([], True):
            return during
        time.sleep(0.1)
    pytest.fail("the cache did not come back")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("is_agent_frozen", 1, "DAOS did not answer within 500ms"),
        ("is_server_down", 1, "DAOS did not answer within 500ms"),
        ("connect_error", FORBIDDEN, "connecting to the pool: a fault of the double"),
        ("get_error", INPUT_OUTPUT, "reading: a fault of the double (DAOS error -2001)"),
        ("get_error", STALE_HANDLE, "DAOS error -1002"),
        ("put_error", NO_SPACE, "writing: a fault of the double (DAOS error -1007)"),
    ],
)
def test_a_fault_gives_one_warning_and_the_cache_comes_back(with_double, name, value, message):
    (warning,), is_from_cache = with_double(_through_a_fault, name, value)
    assert message in warning
    assert "is read from the origin" in warning
    assert not is_from_cache


def _in_a_small_pool(path):
    variable("pool_size").value = 40 * ENTRIES
    assert [run(path, column) for column in "abcc"] == [([], False)] * 3 + [([], True)]
    return commands.run_json("cache", "stats", CACHE)["bytes"]


def test_half_of_the_pool_is_used(with_double):
    assert 12 * ENTRIES < with_double(_in_a_small_pool) <= 20 * ENTRIES


def _after_a_fork(path):
    run(path)
    ours, theirs = multiprocessing.Pipe()
    if not os.fork():
        try:
            theirs.send(run(path))
        finally:
            os._exit(0)
    theirs.close()
    return ours.recv(), run(path)


def test_a_library_that_cannot_start_anew_is_left_alone_after_a_fork(with_double):
    ((warning,), _), in_parent = with_double(_after_a_fork)
    assert "after a fork, DAOS 2.6.4 or later is needed" in warning
    assert in_parent == ([], True)


def test_without_the_library_the_error_names_it(with_double, tmp_path, monkeypatch):
    # The loader stops at this one, so the test holds where DAOS is installed too.
    (tmp_path / "libdaos.so.2").touch()
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    with pytest.raises(skirret.Error, match=r"needs DAOS's client library, libdaos\.so\.2"):
        with_double(run)


@pytest.mark.parametrize("name", ["", "pool", "pool/", "/container", "a/b/c", "a/b c", "a/\0"])
def test_a_wrong_address(name):
    with pytest.raises(skirret.Error, match="daos://POOL/CONTAINER"):
        skirret.open(fixture("mixed"), cache=f"daos://{name}")


def test_daos_is_no_origin():
    with pytest.raises(skirret.Error, match="names a cache, not a file"):
        skirret.open("daos://pool/container/f.root")
