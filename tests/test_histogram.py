"""A histogram's methods. `test_analyses` compares its contents with ROOT's."""

import math

import pytest
from fixtures import contents
from matplotlib import pyplot
from skirret import ROOT, RDataFrame
from support.checks import raises_error
from support.paths import fixture

pytestmark = pytest.mark.usefixtures("_each_mode")


@pytest.fixture
def histogram(operands):
    """Of the lengths 3, 0, 1, 4 and 2, with the weights 2, 2, -3, 0 and 7."""
    return operands.Histo1D(("lengths", "Lengths;n", 3, 1, 4), "n", "j").GetValue()


def test_geometry(operands):
    histogram = operands.Histo1D(("h", "", 4, -1, 1), "x").GetValue()
    bins = range(6)
    assert [histogram.GetBinLowEdge(index) for index in bins] == [-1.5, -1, -0.5, 0, 0.5, 1]
    assert [histogram.GetBinCenter(index) for index in (1, 4)] == [-0.75, 0.75]
    assert {histogram.GetBinWidth(index) for index in bins} == {0.5}


def test_weighted_contents_with_flows(histogram):
    assert [histogram.GetBinContent(index) for index in range(5)] == [2, -3, 7, 2, 0]
    assert [histogram.GetBinError(index) for index in range(5)] == [2, 3, 7, 2, 0]
    assert (histogram.GetEntries(), histogram.Integral()) == (5, 6)
    assert (histogram.GetMaximumBin(), histogram.GetMaximum()) == (2, 7)


def test_find_bin(histogram):
    probes = [-math.inf, 0.999, 1, 1.999, 2, 3.999, 4, math.inf, math.nan]
    assert [histogram.FindBin(x) for x in probes] == [0, 0, 1, 1, 2, 3, 4, 4, 4]


@pytest.mark.parametrize("axis", contents.PROBED_AXES, ids=str)
def test_find_bin_agrees_with_filling(axis):
    histogram = RDataFrame("t", fixture("probes-ttree")).Histo1D(("h", "", *axis), "x", "weight")
    probes = contents.probes()
    expected = [0] * (histogram.GetNbinsX() + 2)
    for x, weight in zip(probes["x"].values(), probes["weight"].values(), strict=True):
        expected[histogram.FindBin(x)] += weight
    assert [histogram.GetBinContent(index) for index in range(len(expected))] == expected


def test_plot_draws_with_the_axis_title(histogram):
    pyplot.switch_backend("Agg")
    histogram.plot()
    axes = pyplot.gca()
    assert axes.has_data()
    assert axes.get_xlabel() == "n"
    pyplot.close("all")


@pytest.mark.parametrize(
    "model",
    [
        ("h", "", 0, 0, 1),
        ("h", "", -5, 0, 1),
        ("h", "", 2.5, 0, 1),
        ("h", "", 10**12, 0, 1),
        ("h", "", "ten", 0, 1),
        ("h", "", 10, 0, math.nan),
        ("h", "", 10, 0, math.inf),
        ("h", "", 10, -math.inf, 0),
        ("h", "", 10, 0),
        (10, 0, 1),
        (),
    ],
    ids=str,
)
def test_bad_model_is_refused_when_booked(operands, model):
    with raises_error():
        operands.Histo1D(model, "x")


def test_bad_model_object_is_refused(operands):
    with raises_error():
        operands.Histo1D(ROOT.RDF.TH1DModel("h", "", 0, 0, 1), "x")
