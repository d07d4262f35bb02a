"""What only a real DAOS shows. `test_cache.py` runs on it too; see docs/daos.md for the setup."""

import os
import shlex
import subprocess
import time
import uuid
import warnings

import numpy as np
import pytest
import skirret
from remote_fixtures import ENTRIES, total
from support import commands


def sum_through(cache, url, column="a", **options):
    frame = skirret.RDataFrame("t", url, cache=cache, **options)
    assert frame.Sum(column).GetValue() == total(column)
    return frame.RunStats()


def wait_until_it_serves(cache, path):
    for _ in range(150):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            if sum_through(cache, path).cache_bytes > 4 * ENTRIES and not caught:
                return
        time.sleep(1)
    pytest.fail("the cache did not come back")


def test_uuids_name_the_same_cache(daos_cache, large):
    url, call = daos_cache
    sum_through(url, large["ttree"])
    pool, container = (uuid.UUID(bytes=each) for each in call("uuids"))
    assert sum_through(f"daos://{pool}/{container}", large["ttree"]).cache_bytes > 4 * ENTRIES


@pytest.mark.parametrize("is_pool", [True, False])
def test_what_does_not_exist_gives_one_warning(daos_cache, large, is_pool):
    pool, container = daos_cache[0].removeprefix("daos://").split("/")
    url = f"daos://{uuid.uuid4()}/{container}" if is_pool else f"daos://{pool}/{uuid.uuid4()}"
    with pytest.warns(UserWarning, match="pool" if is_pool else "container") as caught:
        sum_through(url, large["ttree"])
    assert len(caught) == 1


def test_dask_workers_share_it(daos_cache, dask_client, server, large):
    url = server.publish("f.root", large["rntuple"])
    sum_through(daos_cache[0], url, executor=dask_client, npartitions=4)
    server.forget_traffic()
    sum_through(daos_cache[0], url, executor=dask_client, npartitions=3)
    sum_through(daos_cache[0], url)
    assert server.bytes_sent < 10_000


def test_many_keys_are_listed(daos_cache):
    url, call = daos_cache
    for idx in range(2500):
        call("write", f"skirret-v1/chunks/{'0' * 32}/{idx:032x}", b"abc")
    assert commands.run_json("cache", "stats", url)["bytes"] == 3 * 2500


def test_a_full_pool(daos_cache, large):
    (url, call), filler = daos_cache, np.random.default_rng(0).bytes(1 << 20)
    with pytest.raises(AssertionError, match="-1007"):
        _ = [call("write", f"filler/{idx}", filler) for idx in range(1 << 14)]
    with pytest.warns(UserWarning, match="DAOS error -1007") as caught:
        sum_through(url, large["ttree"])
    assert len(caught) == 1
    call("empty")
    wait_until_it_serves(url, large["ttree"])


@pytest.mark.parametrize("state", ["filling", "warm"])
def test_the_server_is_killed_in_mid_run(daos_cache, large, state):
    if not (command := shlex.split(os.environ.get("SKIRRET_TEST_DAOS_SERVER", ""))):
        pytest.skip("SKIRRET_TEST_DAOS_SERVER names no command that kills and starts the server")
    url, path = daos_cache[0], large["ttree"]
    for column in "ab" if state == "warm" else "":
        sum_through(url, path, column)
    with skirret.open(path, cache=url, storage_options={"timeout": 3}) as file:
        assert np.sum(file["t"]["a"].array()) == total("a")
        subprocess.run([*command, "kill"], check=True)
        try:
            with pytest.warns(UserWarning, match="DAOS") as caught:
                assert [np.sum(file["t"][name].array()) for name in "bc"] == [*map(total, "bc")]
        finally:
            subprocess.run([*command, "start"], check=True)
    assert len(caught) == 1
    wait_until_it_serves(url, path)
