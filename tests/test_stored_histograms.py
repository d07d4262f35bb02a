"""Histograms in a file answer as they do in ROOT."""

import pytest
import skirret
from skirret import ROOT
from support.checks import assert_agree
from support.histograms import summarise
from support.paths import fixture
from support.tables import recorded

RECORDED = recorded("histograms")


@pytest.fixture
def file():
    with skirret.open(fixture("histograms")) as file:
        yield file


@pytest.mark.parametrize("name", RECORDED)
def test_methods(file, name):
    expected = RECORDED[name]
    assert_agree(summarise(file[name], expected["class"]), expected, tolerance=1e-12)


def test_histograms_are_keys_but_not_tables(file):
    assert (sorted(file.keys()), file.tables()) == (sorted(RECORDED), [])


def test_class_is_the_stored_one(file, operands):
    assert type(file["th1f"]) is ROOT.TH1F
    assert type(file["th1d"]) is type(operands.Histo1D("x").GetValue())


def test_mean_is_of_the_first_axis_by_default(file):
    histogram = file["th3f"]
    assert (histogram.GetMean(), histogram.GetStdDev()) == (
        histogram.GetMean(axis=1),
        histogram.GetStdDev(axis=1),
    )


def test_histogram_outlives_its_file(file):
    histogram = file["cutflow"]
    file.close()
    assert (histogram.GetXaxis().GetBinLabel(2), histogram.GetBinContent(2)) == ("two muons", 4)
