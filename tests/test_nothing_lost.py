"""Whatever goes wrong while a file is written, an earlier one stays whole."""

import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
import skirret
import uproot
from support import commands
from support.paths import fixture

WRITER = """
import sys, numpy as np, skirret
opener, path, form = sys.argv[1:]
with getattr(skirret, opener)(path, format=form, compression="none") as file:
    for batch in range(8):
        file.extend("new", {"x": np.arange(batch << 20, batch + 1 << 20)})
    print(flush=True)
    sys.stdin.read()
"""
# Beyond this limit a write fails, as it does on a full disk.
LIMITED = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, ({0}, {0}))
"""


@pytest.fixture
def earlier(path):
    shutil.copy(fixture("pages-ttree"), path)
    return path.read_bytes()


def files_beside(path):
    return [each.read_bytes() for each in path.parent.iterdir()]


@pytest.mark.parametrize("opener", ["create", "update"])
def test_a_kill(path, earlier, opener, form):
    command = [sys.executable, "-c", WRITER, opener, path, form]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"\n"
        process.send_signal(signal.SIGKILL)
    assert path.read_bytes() == earlier


@pytest.mark.parametrize("opener", ["create", "update"])
def test_a_full_disk(path, earlier, opener, form):
    command = [sys.executable, "-c", LIMITED.format(1 << 20) + WRITER, opener, path, form]
    process = subprocess.run(command, input="", capture_output=True, text=True, timeout=120)
    assert 'writing failed: table "new": File too large' in process.stderr
    assert files_beside(path) == [earlier]


def test_a_disk_that_fills_while_the_additions_are_put_in_place(path):
    skirret.write(path, {"t": {"x": np.arange(1 << 20)}}, compression="none")
    earlier = path.read_bytes()
    command = [sys.executable, "-c", LIMITED.format(68 << 20) + WRITER, "update", path, "ttree"]
    process = subprocess.run(command, input="", capture_output=True, text=True, timeout=120)
    assert "cannot write it: File too large" in process.stderr
    assert files_beside(path) == [earlier]


def test_what_a_kill_left_behind_the_end_does_no_harm(path, earlier):
    path.write_bytes(earlier + os.urandom(50_000))
    with skirret.update(path) as file:
        file["u"] = {"x": [1]}
    assert [uproot.open(path)[name].num_entries for name in "tu"] == [400, 1]


@pytest.mark.parametrize("opener", [skirret.create, skirret.update])
def test_an_exception(path, earlier, opener):
    def write():
        with opener(path) as file:
            file["new"] = {"x": [1]}
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert files_beside(path) == [earlier]


def test_a_file_that_is_never_closed_says_so(path):
    with pytest.warns(UserWarning, match="never closed"):
        skirret.create(path)["t"] = {"x": [1]}
    assert files_beside(path) == []


def test_of_two_who_add_at_once_the_second_is_refused(path, earlier):
    first, second = skirret.update(path), skirret.update(path)
    first["a"], second["b"] = {"x": [1]}, {"x": [2]}
    first.close()
    with pytest.raises(skirret.Error, match="something else changed the file"):
        second.close()
    assert skirret.open(path).keys() == ["t", "a"]


def test_nothing_is_added_to_what_is_no_root_file(path):
    path.write_text("notes")
    with pytest.raises(skirret.Error, match="not a ROOT file"):
        skirret.update(path)


def test_a_damaged_input_leaves_no_output(path, form):
    content = bytearray(open(fixture(f"codec-zlib-{form}"), "rb").read())  # noqa: PTH123, SIM115
    damaged = max(idx for idx in range(len(content) // 2) if content[idx : idx + 3] == b"ZL\x08")
    content[damaged + 12 : damaged + 20] = bytes(8)
    path.write_bytes(content)
    with pytest.raises(commands.Failure, match="corrupt"):
        commands.run("convert", path, path.with_name("out.root"), "--compression", "zstd")
    assert files_beside(path) == [content]


def test_a_link_stays_a_link_and_permissions_stay(path, earlier):
    path.chmod(0o640)
    (link := path.with_name("link.root")).symlink_to(path)
    skirret.write(link, {"new": {"x": [1]}})
    assert (link.is_symlink(), path.stat().st_mode & 0o777, skirret.open(path).keys()) == (
        True,
        0o640,
        ["new"],
    )


@pytest.mark.exhaustive
def test_beyond_four_gibibytes(path, call_in_root):
    if shutil.disk_usage(path.parent).free < 6 << 30:
        pytest.skip("this needs 6 GiB of disk")
    batch, small = 1 << 22, {"x": [1.5, 2.5]}
    try:
        with skirret.create(path, format="ttree", compression="none") as file:
            for first in range(0, 130 * batch, batch):
                file.extend("long", {"i": np.arange(first, first + batch)})
            file["dir/tree"] = small
        assert path.stat().st_size > 1 << 32
        with skirret.update(path) as file:
            file["dir/inner/ntuple"], file["h"] = small, np.histogram([1], 1)
        last = 130 * batch - 1
        for opened in (skirret.open(path), uproot.open(path)):
            assert opened["long"]["i"].array(entry_start=last).tolist() == [last]
            for name in ("dir/tree", "dir/inner/ntuple"):
                assert opened[name]["x"].array().tolist() == small["x"]
        reader = "support.root_reader"
        tables = [(str(path), name) for name in ("dir/tree", "dir/inner/ntuple")]
        assert call_in_root(reader, "rows", tables) == 2 * [[{"x": 1.5}, {"x": 2.5}]]
        assert call_in_root(reader, "value_at", str(path), "long", "i", last) == last
        assert call_in_root(reader, "histograms", str(path), ["h"])["h"]["contents"] == [0, 1, 0]
    finally:
        path.unlink(missing_ok=True)
