"""`ROOT.RDF.Distributed`, on real clusters."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import distributed
import numpy as np
import pytest
import skirret
from skirret import ROOT
from skirret._cpp import compiler
from skirret._distributed import preparation
from support import servers
from support.checks import raises_error
from support.waiting import wait_for

Distributed = ROOT.RDF.Distributed
pytestmark = pytest.mark.usefixtures("_own_declarations")


@pytest.fixture(autouse=True)
def _own_preparation(monkeypatch):
    monkeypatch.setattr(preparation, "initializer", None)
    monkeypatch.setattr(preparation, "files", {})


def total(expression, executor):
    """The sum over the entries 0 to 9, in two tasks."""
    frame = ROOT.RDataFrame(10, executor=executor, npartitions=2)
    return frame.Define("x", expression).Sum("x").GetValue()


def test_a_dask_frame_takes_its_client_in_any_of_roots_ways(dask_client, path):
    def runs_on_workers(frame):
        here = os.getpid()
        elsewhere = frame.Filter(lambda rdfentry_: np.full(len(rdfentry_), os.getpid() != here))
        return elsewhere.Count().GetValue() == 9

    make = ROOT.RDF.Experimental.Distributed.Dask.RDataFrame
    skirret.write(path, {"t": {"x": range(9)}})
    assert runs_on_workers(make(9, daskclient=dask_client))
    assert runs_on_workers(make("t", path, npartitions=2, executor=dask_client))
    with dask_client.as_current():
        assert runs_on_workers(make(9))
    with raises_error("twice"):
        make(9, daskclient=dask_client, executor=dask_client)


@pytest.mark.exhaustive
def test_a_spark_frame_takes_its_context_or_the_active_one(spark_context):
    for options in ({"sparkcontext": spark_context}, {}):
        frame = Distributed.Spark.RDataFrame(9, npartitions=3, **options)
        assert frame._loop.distribution.cluster.executor is spark_context
        assert frame.Sum("rdfentry_").GetValue() == 36


def test_specifications_variations_and_graphs(executor, path):
    skirret.write(path, {"t": {"x": np.arange(10.0)}})
    sample = {"trees": ["t"], "files": [str(path)], "metadata": {"w": 2.0}}
    (spec := path.with_suffix(".json")).write_text(json.dumps({"samples": {"a": sample}}))
    frame = Distributed.FromSpec(spec, executor=executor, npartitions=3)
    weighted = frame.DefinePerSample("w", 'rdfsampleinfo_.GetD("w")').Define("y", "x * w")
    nominal = weighted.Vary("y", "ROOT::RVecD{y - 1, y + 1}", ["down", "up"]).Sum("y")
    sums, count = Distributed.VariationsFor(nominal), ROOT.RDataFrame(4, executor=executor).Count()
    assert Distributed.RunGraphs([nominal, count]) == 2
    assert (dict(sums), count.GetValue()) == ({"nominal": 90, "y:down": 80, "y:up": 100}, 4)


def test_the_latest_initializer_runs_here_and_before_each_task(executor, tmp_path):
    def note(name, *, folder):
        with (folder / name).open("a") as file:
            file.write("x")

    Distributed.initialize(note, "earlier", folder=tmp_path)
    Distributed.initialize(note, "later", folder=tmp_path)
    assert total("rdfentry_", executor) == 45
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {
        "earlier": "x",
        "later": "xxx",
    }


def test_code_and_headers_travel(executor, tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "a.h").write_text("int twice(int x) { return 2 * x; }")
    (tmp_path / "more" / "b.hxx").write_text("const int offset = 100;")
    (tmp_path / "notes.txt").write_text("not C++")
    Distributed.DistributeHeaders(tmp_path)
    for _ in range(2):
        Distributed.DistributeCppCode("int shifted(int x) { return twice(x) + offset; }")
    (tmp_path / "a.h").unlink()
    assert total("shifted(rdfentry_)", executor) == 1090


def test_a_library_travels(dask_client, tmp_path):
    (tmp_path / "seven.cpp").write_text("int seven_from_afar() { return 7; }")
    options = ["-shared", "-fPIC", "seven.cpp", "-o", "libseven.so"]
    subprocess.run([*compiler.command(), *options], cwd=tmp_path, check=True)
    Distributed.DistributeSharedLibs([tmp_path / "libseven.so"])
    Distributed.DistributeCppCode("int seven_from_afar();")
    # As on a worker that shares no folder with the client.
    (tmp_path / "libseven.so").unlink()
    assert total("seven_from_afar()", dask_client) == 70


def test_a_rebuilt_library_is_refused_by_a_worker_that_has_the_old_one(tmp_path):
    def total_with(number):
        (tmp_path / "n.cpp").write_text(f"int rebuilt_number() {{ return {number}; }}")
        options = ["-shared", "-fPIC", "n.cpp", "-o", "libn.so"]
        subprocess.run([*compiler.command(), *options], cwd=tmp_path, check=True)
        script = f"""
import sys, distributed
from skirret import ROOT
ROOT.RDF.Distributed.DistributeCppCode("int rebuilt_number();")
ROOT.RDF.Distributed.DistributeSharedLibs("libn.so")
with distributed.Client({client.scheduler.address!r}) as client:
    print(ROOT.RDataFrame(2, executor=client).Define("x", "rebuilt_number()").Sum("x").GetValue())
"""
        command = [sys.executable, "-c", script]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    with servers.dask(1) as client:
        assert total_with(3).stdout == "6.0\n"
        assert "libn.so has changed" in total_with(4).stderr


@pytest.mark.filterwarnings("ignore:each worker has its own")
def test_an_initializers_statements_run_before_each_task(dask_client):
    Distributed.DistributeCppCode("int num_in_task = 0;")
    Distributed.initialize(lambda: ROOT.gInterpreter.ProcessLine("num_in_task = 100;"))
    for _ in range(3):
        assert total("++num_in_task + 0 * rdfentry_", dask_client) == 2 * sum(range(101, 106))


def test_files_reach_dask_workers_and_are_renewed(dask_client, tmp_path):
    def copy_back():
        with suppress(ValueError):  # The client is no worker.
            shutil.copy(Path(distributed.get_worker().local_directory, "factor.txt"), seen)

    sent, seen = tmp_path / "factor.txt", tmp_path / "seen.txt"
    sent.touch()
    Distributed.DistributeFiles(str(sent))
    Distributed.initialize(copy_back)
    for content in ("3", "40"):
        sent.write_text(content)
        assert (total("1", dask_client), seen.read_text()) == (10, content)


@pytest.mark.exhaustive
def test_files_reach_spark_workers_and_cannot_be_renewed(spark_context, tmp_path):
    import pyspark

    def check():
        if pyspark.TaskContext.get():
            assert Path(pyspark.SparkFiles.get("factor.txt")).read_text() == "3"

    (tmp_path / "factor.txt").write_text("3")
    Distributed.DistributeFiles([tmp_path])
    Distributed.initialize(check)
    assert total("1", spark_context) == total("1", spark_context) == 10
    (tmp_path / "factor.txt").write_text("40")
    with raises_error("factor.txt", "has changed"):
        total("1", spark_context)


def test_an_initializer_may_load_a_workers_copy_of_the_code_but_no_other(dask_client, tmp_path):
    def load():
        try:
            folder = distributed.get_worker().local_directory
        except ValueError:
            folder = tmp_path
        ROOT.gSystem.CompileMacro(f"{folder}/helpers.h", "kO")

    (tmp_path / "helpers.h").write_text("int thrice(int x) { return 3 * x; }")
    Distributed.DistributeFiles(tmp_path / "helpers.h")
    Distributed.initialize(load)
    assert total("thrice(rdfentry_)", dask_client) == 135

    Distributed.initialize(lambda: ROOT.gInterpreter.Declare(f"int pid = {os.getpid()};"))
    for _ in range(2):
        with raises_error("initialize", "declares C++", "int pid"):
            total("thrice(pid)", dask_client)


def test_callbacks_see_the_histograms_grow_and_cannot_change_them(executor):
    frame = ROOT.RDataFrame(6000, executor=executor, npartitions=30).Define("x", "rdfentry_ % 10")
    fixed, fitted = frame.Histo1D(("fixed", "", 10, 0, 10), "x"), frame.Histo1D("x")
    seen = {"fixed": [], "x": []}

    def note(histogram):
        seen[histogram.GetName()].append(histogram.Integral())

    Distributed.LiveVisualize({fixed: lambda histogram: histogram.Scale(2), fitted: None}, note)
    assert fixed.Integral() == fitted.Integral() == 6000
    for name, scale in (("fixed", 2), ("x", 1)):
        assert seen[name] == sorted(set(seen[name]))
        assert seen[name][-1] == 6000 * scale
    with pytest.warns(UserWarning, match="computed already"):
        Distributed.LiveVisualize([fixed], note)


def test_a_callback_comes_while_tasks_still_run(tmp_path, use_threads):
    def hold_the_second_task(rdfentry_):
        return np.full(len(rdfentry_), rdfentry_[0] < 50 or wait_for(tmp_path / "seen"))

    use_threads(2)
    with ThreadPoolExecutor(2) as pool:
        frame = ROOT.RDataFrame(100, executor=pool, npartitions=2).Filter(hold_the_second_task)
        histogram = frame.Histo1D(("", "", 1, 0, 100), "rdfentry_")
        Distributed.LiveVisualize([histogram], callback=lambda _: (tmp_path / "seen").touch())
        assert histogram.GetEntries() == 100


def test_wrong_arguments(dask_client, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "x.txt").touch()
    with raises_error("same name"):
        Distributed.DistributeFiles(tmp_path)
    with raises_error("absent.h", "does not exist"):
        Distributed.DistributeHeaders(["absent.h"])
    with raises_error("no file", "*.so"):
        Distributed.DistributeSharedLibs(tmp_path)
    with raises_error("initialize", "function"):
        Distributed.initialize("setup()")
    with raises_error("histograms"):
        Distributed.LiveVisualize([ROOT.RDataFrame(1, executor=dask_client).Count()])
    with raises_error("executor"):
        Distributed.LiveVisualize([ROOT.RDataFrame(1).Histo1D("rdfentry_")])
