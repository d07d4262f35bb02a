"""Results do not depend on the number of threads."""

import awkward as ak
import numpy as np
import pytest
import uproot
from skirret import ROOT, RDataFrame
from support.checks import raises_error
from support.paths import FORMATS

ENTRIES = 400_000
THREADS = [1, 2, 5]


@pytest.fixture(scope="module")
def columns():
    random = np.random.default_rng(1)
    lengths = random.poisson(2, ENTRIES)
    return {
        "i": np.arange(ENTRIES),
        "x": random.normal(10, 3, ENTRIES),
        "v": ak.unflatten(random.integers(0, 100, lengths.sum(), dtype=np.int32), lengths),
    }


@pytest.fixture(
    scope="module",
    params=[(form, clusters) for form in FORMATS for clusters in (1, 7)],
    ids=lambda layout: "{}-{}-clusters".format(*layout),
)
def path(request, columns, tmp_path_factory):
    form, clusters = request.param
    path = tmp_path_factory.mktemp("threads") / "many.root"
    with uproot.recreate(path, compression=uproot.LZ4(1)) as file:
        create = file.mktree if form == "ttree" else file.mkrntuple
        table = create("t", {name: ak.type(values).content for name, values in columns.items()})
        for entries in np.array_split(np.arange(ENTRIES), clusters):
            table.extend({name: ak.to_packed(values[entries]) for name, values in columns.items()})
    return path


@pytest.mark.parametrize("threads", THREADS)
def test_rows_stay_in_file_order(path, columns, threads, use_threads):
    use_threads(threads)
    frame = RDataFrame("t", [path, path]).Filter("x > 9").Define("total", "Sum(v)")
    arrays = frame.AsNumpy(["i", "total"])

    passing = columns["x"] > 9
    totals = ak.sum(columns["v"], axis=1).to_numpy()
    np.testing.assert_array_equal(arrays["i"], np.tile(columns["i"][passing], 2))
    np.testing.assert_array_equal(arrays["total"], np.tile(totals[passing], 2))


@pytest.mark.parametrize("threads", THREADS)
def test_lists_stay_in_file_order(path, columns, threads, use_threads):
    use_threads(threads)
    rows = RDataFrame("t", path).Filter("i % 997 == 0").AsNumpy(["v"])["v"]
    assert [row.tolist() for row in rows] == columns["v"][::997].tolist()


@pytest.mark.parametrize("threads", THREADS)
def test_partial_results_merge(path, columns, threads, use_threads):
    use_threads(threads)
    frame = RDataFrame("t", path).Filter("v.size() > 1", "two")
    histogram = frame.Histo1D(("h", "", 100, 0, 100), "v")
    report = frame.Report()
    reductions = [action("x") for action in (frame.Sum, frame.Mean, frame.Min, frame.Max)]

    passing = ak.num(columns["v"]).to_numpy() > 1
    x, v = columns["x"][passing], ak.flatten(columns["v"][passing]).to_numpy()
    assert (report.At("two").GetPass(), report.At("two").GetAll()) == (len(x), ENTRIES)
    assert [histogram.GetBinContent(index + 1) for index in range(100)] == list(np.bincount(v))
    assert [histogram.GetMean(), histogram.GetStdDev()] == pytest.approx(
        [v.mean(), v.std()], rel=1e-12
    )
    assert [result.GetValue() for result in reductions] == pytest.approx(
        [x.sum(), x.mean(), x.min(), x.max()], rel=1e-12
    )


def test_automatic_range_covers_every_value(path, use_threads):
    histograms = []
    for threads in THREADS:
        use_threads(threads)
        # Rising values: no early sample foretells the range.
        histogram = RDataFrame("t", path).Histo1D("i")
        axis = histogram.GetXaxis()
        contents = [histogram.GetBinContent(index) for index in range(130)]
        histograms.append((axis.GetXmin(), axis.GetXmax(), contents))

        assert histogram.Integral() == ENTRIES
        assert axis.GetXmax() - axis.GetXmin() < 1.5 * ENTRIES
    assert histograms[0] == histograms[1] == histograms[2]


@pytest.mark.parametrize("threads", THREADS)
def test_fault_names_the_true_entry(path, threads, use_threads):
    use_threads(threads)
    frame = RDataFrame("t", path).Filter("i % 2 == 1").Define("y", "1 / (i - 345679)")
    with raises_error("division by zero", "entry 345679"):
        frame.Sum("y").GetValue()


@pytest.mark.usefixtures("use_threads")
def test_roots_switches():
    ROOT.EnableImplicitMT(3)
    assert (ROOT.IsImplicitMTEnabled(), ROOT.GetThreadPoolSize()) == (True, 3)
    ROOT.DisableImplicitMT()
    assert not ROOT.IsImplicitMTEnabled()
    ROOT.ROOT.EnableImplicitMT()
    assert ROOT.IsImplicitMTEnabled()
    assert ROOT.GetThreadPoolSize() >= 1
