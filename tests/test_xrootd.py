"""Files on a real XRootD server."""

import os
import shutil
import time
from contextlib import suppress
from urllib.parse import urlsplit

import numpy as np
import pytest
import skirret
from remote_fixtures import ENTRIES, contents, total
from skirret._remote.xrootd import XRootDFile
from support import servers


@pytest.fixture(scope="module")
def site(require_peer):
    require_peer(servers.XROOTD)
    with servers.xrootd() as started:
        yield started


def publish(site, name, source):
    shutil.copy(source, site[0] / name)
    (site[0] / name).chmod(0o644)
    return f"{site[1]}/{name}"


def test_a_frame_reads_only_its_columns_and_caches_them(site, large, form, tmp_path):
    url = publish(site, f"{form}.root", large[form])
    for most_bytes in (1.1 * 8 * ENTRIES, 1024):
        frame = skirret.RDataFrame("t", url, cache=tmp_path)
        assert frame.Sum("b").GetValue() == total("b")
        assert 0 < frame.RunStats().origin_bytes <= most_bytes


def test_reads_beyond_the_servers_limits_are_split(site, path):
    """One file has pages of 8 MiB, and the other thousands of pages in a chunk."""
    values = np.tile(contents()["a"], 3)
    skirret.write(path, {"t": {"a": values}}, format="ttree", compression="none")
    np.testing.assert_array_equal(
        skirret.open(publish(site, "long.root", path))["t"]["a"].array(), values
    )
    options = skirret.ROOT.RDF.RSnapshotOptions(fAutoFlush=10)
    skirret.write(path, {"t": dict.fromkeys("abc", values[:50000])})
    skirret.RDataFrame("t", path).Snapshot("t", path.with_name("many.root"), "", options)
    many = skirret.open(publish(site, "many.root", path.with_name("many.root")))["t"]["b"]
    np.testing.assert_array_equal(many.array(), values[:50_000])


def test_a_file_that_is_overwritten_during_a_read_is_an_error(site, large):
    table = skirret.open(publish(site, "changing.root", large["rntuple"]))["t"]
    with (site[0] / "changing.root").open("r+b") as file:
        file.write(large["ttree"].read_bytes() * 2)
    with pytest.raises(skirret.Error, match="changed while it was being read"):
        table["a"].array()


def test_a_missing_file_is_named_without_its_token(site):
    with pytest.raises(FileNotFoundError, match=r"none\.root: the file does not exist"):
        skirret.open(f"{site[1]}/none.root?authz=s3cret")


def test_the_cache_stands_in_for_a_server_that_is_gone(require_peer, large, tmp_path):
    require_peer(servers.XROOTD)
    with servers.xrootd() as other:
        url = publish(other, "f.root", large["ttree"])
        skirret.RDataFrame("t", url, cache=tmp_path).Sum("a").GetValue()
    with pytest.warns(UserWarning, match="the cache stands in"):
        frame = skirret.RDataFrame("t", url, cache=tmp_path, storage_options={"timeout": 1})
    assert frame.Sum("a").GetValue() == total("a")


def test_a_file_behind_an_xcache_does_not_seem_to_change_as_that_fills(site, large):
    publish(site, "proxied.root", large["ttree"])
    with servers.xrootd(urlsplit(site[1]).port) as (_, proxy):
        table = skirret.open(f"{proxy}/proxied.root")["t"]
        time.sleep(1.1)  # Its times are in whole seconds.
        np.testing.assert_array_equal(table["a"].array(), contents()["a"])


def wait_for_replicas(url):
    """A redirector takes some seconds to hear of both."""
    chosen, deadline = set(), time.monotonic() + 90
    while len(chosen) < 2:
        assert time.monotonic() < deadline
        with suppress(OSError):
            chosen.add(XRootDFile(url, 10).probe(100)[2])


def test_replicas_share_a_cache_and_take_over(require_peer, large, tmp_path):
    require_peer(servers.XROOTD)
    with servers.federation(2) as (redirector, nodes):
        for idx, (folder, _) in enumerate(nodes):
            publish((folder, ""), "f.root", large["ttree"])
            os.utime(folder / "f.root", (1e9 + idx, 1e9 + idx))
        wait_for_replicas(url := f"{redirector}/f.root")

        def fetched():
            frame = skirret.RDataFrame("t", url, cache=tmp_path)
            assert frame.Sum("a").GetValue() == total("a")
            return frame.RunStats().origin_bytes

        assert [fetched() > 5000 for _ in range(5)] == [True, False, False, False, False]
        for folder, _ in nodes:
            os.utime(folder / "f.root", (time.time() + 9, time.time() + 9))
        assert fetched() > 5000

        for idx, (folder, _) in enumerate(nodes):
            os.utime(folder / "f.root", (1e9 + idx, 1e9 + idx))
        tables = [skirret.open(url)["t"] for _ in range(4)]
        for process in nodes[0][1]:
            process.kill()
            process.wait()
        for table in tables:
            np.testing.assert_array_equal(table["b"].array(), contents()["b"])


def test_files_are_written_and_listed_through_a_redirector(require_peer, large):
    require_peer(servers.XROOTD)
    with servers.federation(2) as (redirector, nodes):
        for folder, _ in nodes:
            (folder / "new").mkdir()
            (folder / "new").chmod(0o777)
            publish((folder, ""), "new/0.root", large["ttree"])
        wait_for_replicas(f"{redirector}/new/0.root")
        for value in range(2):
            skirret.write(f"{redirector}/new/{value}.root", {"t": {"i": [value]}})
        stored = [path.name for folder, _ in nodes for path in (folder / "new").glob("*")]
        assert sorted(stored) == ["0.root", "1.root"]
        frame = skirret.RDataFrame("t", f"{redirector}/new/*.root")
        assert list(frame.Take("i").GetValue()) == [0, 1]
