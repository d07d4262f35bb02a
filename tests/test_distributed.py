"""What only a cluster has. The frame's other tests run on one too, through `_each_mode`."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import distributed
import numpy as np
import pytest
import skirret
from remote_fixtures import ENTRIES, total
from skirret import ROOT
from skirret._distributed import numa
from support import servers
from support.checks import raises_error
from support.paths import fixture
from support.waiting import wait_for

LENGTHS = [700, 0, 1, 5000, 299]


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    """Files of both formats and unequal lengths, whose column `i` counts through them all."""
    folder, starts = tmp_path_factory.mktemp("chain"), np.cumsum([0, *LENGTHS])
    for idx in range(len(LENGTHS)):
        numbers = np.arange(starts[idx], starts[idx + 1])
        skirret.write(
            folder / f"{idx}.root", {"t": {"i": numbers}}, format=["ttree", "rntuple"][idx % 2]
        )
    return sorted(folder.iterdir())


def task_names(stream):
    return [each["key"][0].split("-")[1] for each in stream.data]


@pytest.mark.parametrize("npartitions", [None, 1, 2, 7, 70])
def test_any_split_gives_each_entry_once_and_in_order(executor, chain, npartitions):
    frame = ROOT.RDataFrame("t", chain, executor=executor, npartitions=npartitions)
    odd = frame.Filter(lambda i: i % 2 == 1)
    results = [
        frame.Take("i"),
        frame.Take("rdfentry_"),
        frame.Range(650, 5800, 1000).Take("i"),
        odd.Range(340, 400, 20).Take("i"),
        odd.Filter("i > 5690").Range(3, 0).Range(4).Take("i"),
    ]
    everything = list(range(sum(LENGTHS)))
    assert [list(each) for each in results] == [
        everything,
        everything,
        everything[650:5800:1000],
        [681, 721, 761],
        [5697, 5699, 5701, 5703],
    ]
    assert frame.RunStats().events == sum(LENGTHS)


def test_friends_may_be_split_over_files_in_another_way(executor, chain, path):
    skirret.write(path, {"t": {"j": np.arange(sum(LENGTHS))}})
    for main, friend, (own, other) in [(chain, [path], "ij"), ([path], chain, "ji")]:
        chains = [ROOT.TChain("t"), ROOT.TChain("t")]
        for each, files in zip(chains, (main, friend), strict=True):
            [each.Add(file) for file in files]
        chains[0].AddFriend(chains[1], "f")
        frame = ROOT.RDataFrame(chains[0], executor=executor, npartitions=7)
        assert frame.Filter(f"{own} == f.{other}").Count().GetValue() == sum(LENGTHS)
        assert list(frame.Range(699, 703).Take(f"f.{other}")) == [699, 700, 701, 702]


def test_the_plan_travels_once_and_workers_merge_in_a_tree(dask_client, chain):
    frame = ROOT.RDataFrame("t", chain, executor=dask_client, npartitions=70)
    with distributed.get_task_stream(dask_client) as stream:
        assert frame.Count().GetValue() == sum(LENGTHS)
    names = task_names(stream)
    assert [names.count(name) for name in ("receive", "inspect", "run", "merge")] == [1, 0, 70, 10]


def test_only_what_a_range_needs_is_opened(dask_client, chain):
    files = [*chain[:2], *["absent.root"] * 50]
    frame = ROOT.RDataFrame("t", files, executor=dask_client, npartitions=len(files))
    assert list(frame.Range(3).Take("i")) == [0, 1, 2]
    assert "698" in frame.Filter("i > 696").Display(["i"], 2).AsString()


def test_workers_share_a_cache_however_the_work_is_split(dask_client, large, server, minio, form):
    url, options = server.publish("f.root", large[form]), minio

    def run(npartitions):
        frame = ROOT.RDataFrame(
            "t",
            url,
            cache=f"s3://cache/dask-{form}",
            storage_options=options,
            executor=dask_client,
            npartitions=npartitions,
        )
        sums = frame.Sum("a"), frame.Sum("v")
        assert [each.GetValue() for each in sums] == [total("a"), total("v")]
        return frame.RunStats()

    cold, warm = run(3), run(5)
    assert cold.events == warm.events == ENTRIES
    assert cold.origin_bytes > 8 * ENTRIES / 2
    # It stores only the results of its new partitions.
    assert max(warm.cache_bytes_written, warm.origin_bytes) < 10_000
    assert warm.cache_bytes > 8 * ENTRIES / 2


@pytest.mark.parametrize("on_error", ["raise", "skip"])
def test_a_passing_read_error_costs_a_retry(dask_client, large, server, on_error):
    frame = ROOT.RDataFrame(
        "t",
        server.publish("f.root", large["ttree"]),
        storage_options={"retries": 0},
        on_error=on_error,
        executor=dask_client,
        npartitions=2,
    )
    failures = [503] * 2

    def fail_twice(handler):
        with suppress(IndexError):
            handler.answer(failures.pop())
            return True

    server.intercept = fail_twice
    assert frame.Sum("a").GetValue() == total("a")
    assert (failures, frame.RunStats().skipped) == ([], {})


def test_a_file_that_one_task_finds_bad_is_left_out_by_all(executor, large, tmp_path):
    damaged = bytearray(large["rntuple"].read_bytes())
    middle = len(damaged) * 3 // 4
    damaged[middle : middle + 400_000] = bytes(400_000)
    (tmp_path / "bad.root").write_bytes(damaged)
    files = [tmp_path / "bad.root", tmp_path / "absent.root", large["ttree"]]
    frame = ROOT.RDataFrame("t", files, on_error="skip", executor=executor, npartitions=12)
    results = frame.Sum("a"), frame.Max("rdfentry_"), frame.Histo1D("b")
    with pytest.warns(UserWarning, match="left out"):
        assert results[0].GetValue() == total("a")
    assert (results[1].GetValue(), results[2].GetEntries()) == (ENTRIES - 1, ENTRIES)
    assert list(frame.RunStats().skipped) == [str(each) for each in files[:2]]
    with pytest.warns(UserWarning, match="left out"):
        assert frame.Sum("a").GetValue() == total("a")


def test_a_real_error_comes_once_with_its_file_and_entry(executor, chain, capfd):
    frame = ROOT.RDataFrame("t", chain, executor=executor, npartitions=9)
    with raises_error("3.root", "entry 4299", "division by zero"):
        frame.Define("z", "1 / (i - 5000)").Sum("z").GetValue()
    assert capfd.readouterr().err == ""


def test_a_snapshot_has_a_file_for_each_task(executor, chain, tmp_path, form):
    options = ROOT.RDF.RSnapshotOptions(fOutputFormat=1 if form == "ttree" else 2)
    frame = ROOT.RDataFrame("t", chain, executor=executor, npartitions=12).Filter("i % 3 == 0")
    skim = frame.Define("pair", "RVecL{i, -i}").Snapshot("skim", tmp_path / "out.root", "", options)
    assert {each.name for each in tmp_path.iterdir()} == {f"out_{idx}.root" for idx in range(12)}
    arrays = skim.AsNumpy()
    assert arrays["i"].tolist() == list(range(0, sum(LENGTHS), 3))
    assert np.stack(arrays["pair"])[:, 1].tolist() == (-arrays["i"]).tolist()

    options.fMode = "UPDATE"
    frame.Snapshot("more", tmp_path / "out.root", ["i"], options)
    assert skirret.open(tmp_path / "out_11.root").tables() == ["skim", "more"]
    before = {each: each.read_bytes() for each in tmp_path.iterdir()}
    with raises_error("division by zero"):
        frame.Define("z", "1 / (i - 5997)").Snapshot("skim", tmp_path / "out.root", ["z"])
    with raises_error("out_0.root", "input"):
        skim.Snapshot("skim", tmp_path / "out.root")
    options.fMode = "CREATE"
    with raises_error("out_0.root", "exists"):
        frame.Snapshot("skim", tmp_path / "out.root", "", options)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before


def test_a_snapshot_deletes_earlier_parts_and_nothing_else(executor, chain, tmp_path):
    def snapshot(count):
        frame = ROOT.RDataFrame("t", chain, executor=executor, npartitions=count)
        frame.Snapshot("t", tmp_path / "out.root")
        return sorted(each.name for each in tmp_path.iterdir())

    snapshot(12)
    shutil.copy(tmp_path / "out_0.root", tmp_path / "out_kept.root")
    assert snapshot(2) == ["out_0.root", "out_1.root", "out_kept.root"]
    assert ROOT.RDataFrame("t", tmp_path / "out_?.root").Count().GetValue() == sum(LENGTHS)
    snapshot(3)
    with skirret.update(tmp_path / "out_2.root") as file:
        file["own"] = {"x": [1]}
    with raises_error("out_2.root", "added to"):
        snapshot(2)
    (tmp_path / "out_2.root").unlink()
    # A part that somebody has renamed, and files of other origins.
    for source, name in (
        (tmp_path / "out_kept.root", "out_2018.root"),
        (chain[0], "out_2.root"),
        (chain[0], "out_1.root"),
    ):
        shutil.copy(source, tmp_path / name)
        before = {each: each.read_bytes() for each in tmp_path.iterdir()}
        with raises_error(name, "in the way"):
            snapshot(2)
        assert {each: each.read_bytes() for each in tmp_path.iterdir()} == before
        (tmp_path / name).unlink()


def test_a_failed_run_is_over_when_its_error_is_raised(executor, tmp_path, use_threads):
    def fail_once_another_runs(rdfentry_: np.ndarray):
        if len(rdfentry_) < 1000:  # The trial that finds its type
            return rdfentry_ >= 0
        if rdfentry_[0] == 0:
            wait_for(tmp_path / "busy")
            raise ZeroDivisionError
        (tmp_path / "busy").touch()
        time.sleep(0.5)
        (tmp_path / "busy").unlink()
        return rdfentry_ >= 0

    use_threads(2)
    (folder := tmp_path / "skim").mkdir()
    frame = ROOT.RDataFrame(10**12, executor=executor, npartitions=2)
    failing = frame.Filter(fail_once_another_runs).Define("x", "1")
    with pytest.raises(ZeroDivisionError):
        failing.Snapshot("t", folder / "out.root", ["x"])
    assert [*tmp_path.rglob("*")] == [folder]


def test_a_killed_worker_costs_a_retry(chain, tmp_path):
    def fatal_once(i):
        if (i == 5000).any():
            with suppress(FileExistsError):
                (tmp_path / "has died").touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
        return i >= 0

    (folder := tmp_path / "skim").mkdir()
    # With one worker, all that was computed before is lost too.
    with servers.dask(1) as client:
        frame = ROOT.RDataFrame("t", chain, executor=client, npartitions=20).Filter(fatal_once)
        count = frame.Count()
        skim = frame.Snapshot("t", folder / "out.root")
        assert (tmp_path / "has died").exists()
        assert count.GetValue() == frame.RunStats().events == sum(LENGTHS)
        assert list(skim.Take("i")) == list(range(sum(LENGTHS)))
    assert len(list(folder.iterdir())) == 20
    with raises_error("client", "closed"):
        frame.Count().GetValue()


def test_another_version_is_refused(dask_client, chain, monkeypatch):
    monkeypatch.setattr(skirret._core, "version", "0.0.1")
    with raises_error("client has Skirret 0.0.1", skirret.__version__):
        ROOT.RDataFrame("t", chain, executor=dask_client).Count().GetValue()


def test_graphs_run_at_the_same_time(dask_client, tmp_path):
    def meeting(own, other):
        def meet(rdfentry_):
            (tmp_path / own).touch()
            return np.full(len(rdfentry_), wait_for(tmp_path / other))

        return ROOT.RDataFrame(5, executor=dask_client).Filter(meet).Count()

    counts = [meeting(*"ab"), meeting(*"ba")]
    assert ROOT.RDF.RunGraphs(counts) == 2
    assert [each.GetValue() for each in counts] == [5, 5]


ENDLESS = """
import pathlib, signal, sys, distributed, skirret

# A shell starts background jobs with SIGINT ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)

def note(rdfentry_, mark=pathlib.Path(sys.argv[2])):
    mark.touch()
    return rdfentry_ >= 0

client = distributed.Client(sys.argv[1])
try:
    skirret.RDataFrame(10**15, executor=client).Filter(note).Count().GetValue()
except KeyboardInterrupt:
    print(skirret.RDataFrame(9, executor=client, npartitions=4).Count().GetValue())
"""


def test_ctrl_c_cancels_the_tasks_and_frees_the_workers(dask_client, tmp_path):
    command = [sys.executable, "-c", ENDLESS, dask_client.scheduler.address, tmp_path / "runs"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        while not (tmp_path / "runs").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        try:
            assert process.communicate(timeout=120)[0] == "9\n"
        finally:
            process.kill()


def test_tasks_of_one_process_have_a_thread_and_a_slot_each(use_threads):
    use_threads(8)
    with ThreadPoolExecutor(2) as pool:
        frame = ROOT.RDataFrame(4_000_000, executor=pool, npartitions=8)
        assert set(frame.AsNumpy(["rdfslot_"])["rdfslot_"]) <= {0, 1}


def test_pinning_keeps_a_task_in_one_domain(tmp_path, monkeypatch):
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        pytest.skip("it takes two cores")
    for idx, listed in enumerate([f"{cores[0]}-{cores[0]}\n", ",".join(map(str, cores[1:])), "\n"]):
        (tmp_path / f"node{idx}").mkdir()
        (tmp_path / f"node{idx}" / "cpulist").write_text(listed)
    monkeypatch.setattr(numa, "_DOMAINS", Path(tmp_path))

    def allowed(rdfentry_):
        return [sorted(os.sched_getaffinity(0))] * len(rdfentry_)

    with ThreadPoolExecutor(1) as pool:
        frames = [ROOT.RDataFrame(1, executor=pool, pin_numa=pins) for pins in (True, False)]
        pinned, free = (each.Define("cores", allowed).Take("cores")[0].tolist() for each in frames)
    assert pinned in (cores[:1], cores[1:])
    assert free == cores


def test_the_command_line(dask_client):
    command = [
        sys.executable,
        "-m",
        "skirret",
        "hist",
        fixture("pages-ttree"),
        "--expr",
        "i",
        "--json",
    ]
    with distributed.get_task_stream(dask_client) as stream:
        outputs = [
            subprocess.check_output([*command, *more])
            for more in ([], ["--scheduler", dask_client.scheduler.address])
        ]
    assert json.loads(outputs[0]) == json.loads(outputs[1])
    assert "run" in task_names(stream)


def test_an_asynchronous_client_is_refused(dask_client):
    async def book():
        address = dask_client.scheduler.address
        async with distributed.Client(address, asynchronous=True, set_as_default=False) as other:
            ROOT.RDataFrame(1, executor=other)

    with raises_error("asynchronous"):
        asyncio.run(book())


def test_wrong_arguments():
    with raises_error("executor", "not a str"):
        ROOT.RDataFrame(1, executor="tcp://head:8786")
    with raises_error("npartitions", "not 0"):
        ROOT.RDataFrame(1, npartitions=0)
    with ThreadPoolExecutor(1) as pool:
        frame = ROOT.RDataFrame(1, executor=pool)
    with raises_error("executor", "shutdown"):
        frame.Count().GetValue()
