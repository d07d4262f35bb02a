"""Histograms go to other libraries, to notebooks and to files."""

import copy
import pickle
import subprocess
import sys
from xml.etree import ElementTree

import boost_histogram
import hist
import mplhep
import numpy as np
import pytest
import skirret
import uproot
from analyses.summary import summarise
from matplotlib.figure import Figure
from skirret import ROOT
from support.checks import raises_error
from uhi.typing.plottable import PlottableHistogram

X, Y, Z = (3, [0, 50, 100, 300]), (2, 0, 4), (4, 0, 8)


@pytest.fixture
def booked(ramp):
    frame = ramp.Define("y", "i % 5").Define("z", "i % 7").Define("w", "0.5 * (i % 3)")
    return {
        "TH1D": frame.Histo1D(("h1", "<b>Title & more;x;n", *X), "i", "w"),
        "TH2D": frame.Histo2D(("h2", ";x;y", *X, *Y), "i", "y"),
        "TH3D": frame.Histo3D(("h3", "", *X, *Y, *Z), "i", "y", "z", "w"),
        "TProfile": frame.Profile1D(("p1", "", *X), "i", "y", "w"),
        "TProfile2D": frame.Profile2D(("p2", "", *X, *Y, 1, 5), "i", "y", "z"),
    }


def test_hist_takes_them_as_they_are(booked):
    i = np.arange(400)
    expected = (
        hist.Hist.new.Var(X[1]).Reg(*Y).Reg(*Z).Weight().fill(i, i % 5, i % 7, weight=0.5 * (i % 3))
    )
    np.testing.assert_array_equal(
        hist.Hist(booked["TH3D"]).view(flow=True), expected.view(flow=True)
    )
    assert [axis.label for axis in hist.Hist(booked["TH2D"]).axes] == ["x", "y"]
    means = (
        hist.Hist.new.Var(X[1])
        .WeightedMean()
        .fill(i[i % 3 > 0], sample=i[i % 3 > 0] % 5, weight=0.5 * (i % 3)[i % 3 > 0])
    )
    np.testing.assert_allclose(hist.Hist(booked["TProfile"]).variances(), means.variances())
    for result in booked.values():
        assert isinstance(result.GetValue(), PlottableHistogram)
        np.testing.assert_allclose(hist.Hist(result).values(), result.values())


def test_mplhep_and_plot_draw_them(booked):
    axes = Figure().subplots()
    (drawn,) = mplhep.histplot(booked["TH1D"].GetValue(), ax=axes, flow="none")
    assert drawn.stairs.get_data().values.tolist() == booked["TH1D"].values().tolist()
    mesh = mplhep.hist2dplot(booked["TH2D"].GetValue(), ax=axes, cbar=False, flow="none").pcolormesh
    ours = booked["TH2D"].plot(Figure().subplots()).collections[0]
    np.testing.assert_array_equal(ours.get_array(), mesh.get_array())
    points = booked["TProfile"].plot(Figure().subplots()).lines[0]
    assert list(points.get_ydata()) == booked["TProfile"].values().tolist()
    with raises_error("three axes"):
        booked["TH3D"].plot()


def test_uproot_writes_them(booked, path):
    plain = {name: booked[name].GetValue() for name in ("TH1D", "TH2D", "TH3D")}
    with uproot.recreate(path) as file:
        file.update(plain)
    for name, histogram in plain.items():
        found = skirret.open(path)[name]
        assert found.axes == histogram.axes
        np.testing.assert_array_equal(found.values(True), histogram.values(True))
        np.testing.assert_array_equal(found.variances(True), histogram.variances(True))


def test_they_pickle_and_copy_with_or_without_their_result(booked):
    expected = summarise(booked)
    values = {name: result.GetValue() for name, result in booked.items()}
    assert (
        summarise(pickle.loads(pickle.dumps(booked)))
        == summarise(copy.deepcopy(values))
        == expected
    )


def test_a_notebook_shows_them_without_starting_a_run(booked):
    assert not hasattr(booked["TH1D"], "_repr_html_")
    booked["TH1D"].GetValue()
    pages = {name: ElementTree.fromstring(result._repr_html_()) for name, result in booked.items()}
    assert [len(page.findall("svg/rect")) for page in pages.values()] == [3, 6, 0, 3, 6]
    assert pages["TH1D"].find("div").text == "<b>Title & more"


def test_a_tfile_writes_what_root_and_we_get_back(booked, path, call_in_root):
    file = ROOT.TFile.Open(path, "recreate")
    file.mkdir("a/b").cd()
    for name, result in booked.items():
        result.Write(name)
    file.Close()
    with ROOT.TFile(path) as file:
        found = {name: file.a.Get("b")[name] for name in booked}
        assert [(key.GetName(), key.GetClassName()) for key in file.Get("a/b").GetListOfKeys()] == [
            (n, n) for n in booked
        ]
        assert file.Get("none") is None
    theirs = call_in_root(
        "support.root_reader", "histograms", str(path), [f"a/b/{name}" for name in booked]
    )
    for name, result in booked.items():
        cells = range(result.GetNcells())
        assert theirs[f"a/b/{name}"]["class"] == found[name].ClassName() == name
        assert theirs[f"a/b/{name}"]["contents"] == [result.GetBinContent(cell) for cell in cells]
        assert theirs[f"a/b/{name}"]["errors"] == pytest.approx(
            [found[name].GetBinError(cell) for cell in cells]
        )
        assert found[name].GetMean(result.GetDimension()) == result.GetMean(result.GetDimension())


def test_a_tfile_writes_the_histograms_that_it_owns_even_if_it_is_never_closed(path):
    script = f"""if True:
        from skirret import ROOT
        file = ROOT.TFile({str(path)!r}, "RECREATE")
        made = ROOT.TH1F("made", "", 2, 0, 2)
        made.Clone("cloned"), made.Clone("dropped").SetDirectory(0)
        made.Fill(1)
        file.Write()"""
    subprocess.run([sys.executable, "-W", "error", "-c", script], check=True)
    with ROOT.TFile(path, "UPDATE") as file:
        file.made.Scale(3)
        file.made.Write("scaled")
    found = skirret.open(path)
    assert {name: found[name].Integral() for name in found} == {"made": 1, "cloned": 0, "scaled": 3}


def test_a_table_of_a_tfile_goes_to_a_frame(path):
    skirret.write(path, {"t": {"x": [1, 2]}})
    with ROOT.TFile(path) as file:
        frames = [ROOT.RDataFrame(file.Get("t")), ROOT.RDataFrame("t", file)]
        with raises_error("open for reading"):
            ROOT.TH1D("h", "", 1, 0, 1).Write()
    assert [frame.Sum("x").GetValue() for frame in frames] == [3, 3]
    with raises_error("no file is open"):
        ROOT.TH1D("h", "", 1, 0, 1).Write()


@pytest.mark.parametrize(
    ("use", "advice"),
    [
        (lambda _: ROOT.TMinuit, "iminuit"),
        (lambda h: h.Add(ROOT.TH1D("", "", 3, 0, 300)), "their bins differ"),
        (lambda h: h.Rebin(2, "new", [0, 60, 300]), "inside an old bin"),
        (lambda h: h.Rebin(4), "cannot be rebinned"),
        (lambda _: ROOT.TH1D("h", "", 2, [0, 2, 1]), "increase"),
        (lambda _: ROOT.TH1D("h", "", 3, [0, 1, 2]), "one edge more"),
    ],
)
def test_what_cannot_be_done_says_why(booked, use, advice):
    with raises_error(advice):
        use(booked["TH1D"])


@pytest.mark.parametrize("convert", [hist.Hist, boost_histogram.Histogram])
def test_labels_become_categories_unless_an_underflow_would_be_lost(convert):
    labelled = ROOT.TH2D("labelled", "", 3, 0, 3, 2, 0, 2)
    labelled.Fill(-1.0, "e", 2.0)
    labelled.Fill(1.5, "mu", 3.0)
    converted = convert(labelled)
    assert list(converted.axes[1]) == ["e", "mu"]
    assert converted[hist.underflow, 0].value == 2
    assert converted[1, 1].variance == 9
    restored = ROOT.TH2D(labelled._to_uhi_())
    assert (restored.GetYaxis().GetBinLabel(2), restored.GetBinContent(2, 2)) == ("mu", 3)
    labelled.SetBinContent(1, 0, 5)
    assert convert(labelled).sum(flow=True).value == 10
