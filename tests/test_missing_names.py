"""Whatever a script asks of our objects that they lack is a `skirret.Error` that names it."""

import copy
import operator

import pytest
import skirret
from skirret import ROOT
from support.checks import raises_error
from support.paths import fixture


def frame():
    return ROOT.RDataFrame("t", fixture("pages-ttree"))


def file():
    return ROOT.TFile(str(fixture("pages-ttree")))


def histogram():
    return frame().Histo1D("i").GetValue()


OBJECTS = {
    "ROOT": lambda: ROOT,
    "RDF": lambda: ROOT.RDF,
    "Experimental": lambda: ROOT.RDF.Experimental,
    "std": lambda: ROOT.std,
    "gROOT": lambda: ROOT.gROOT,
    "gSystem": lambda: ROOT.gSystem,
    "gInterpreter": lambda: ROOT.gInterpreter,
    "frame": frame,
    "class of frames": lambda: ROOT.RDataFrame,
    "result": lambda: frame().Histo1D("i"),
    "count": lambda: frame().Count(),
    "histogram": histogram,
    "class of histograms": lambda: ROOT.TH1D,
    "axis": lambda: histogram().GetXaxis(),
    "profile": lambda: frame().Profile1D(("p", "", 1, 0, 1), "i", "i").GetValue(),
    "report": lambda: frame().Filter("i > 0", "cut").Report().GetValue(),
    "cut": lambda: frame().Filter("i > 0", "cut").Report().At("cut"),
    "statistic": lambda: frame().Stats("i").GetValue(),
    "display": lambda: frame().Display().GetValue(),
    "variations": lambda: ROOT.RDF.Experimental.VariationsFor(frame().Count()),
    "names": lambda: frame().GetColumnNames(),
    "vector": lambda: ROOT.std.vector["string"](),
    "model": lambda: ROOT.RDF.TH1DModel("h", "", 1, 0, 1),
    "options": ROOT.RDF.RSnapshotOptions,
    "specification": ROOT.RDF.Experimental.RDatasetSpec,
    "metadata": ROOT.RDF.Experimental.RMetaData,
    "chain": lambda: ROOT.TChain("t"),
    "TFile": file,
    "keys": lambda: file().GetListOfKeys(),
    "key": lambda: file().GetListOfKeys()[0],
    "file": lambda: skirret.open(fixture("pages-ttree")),
    "table": lambda: skirret.open(fixture("pages-ttree"))["t"],
    "column": lambda: skirret.open(fixture("pages-ttree"))["t"]["i"],
    "cache": lambda: skirret.Cache("unused"),
}


@pytest.mark.parametrize("name", OBJECTS)
def test_a_missing_name(name):
    subject = OBJECTS[name]()
    with raises_error("Absent"):
        subject.Absent()
    assert not hasattr(subject, "Absent")


@pytest.mark.parametrize("make", [frame, file])
@pytest.mark.parametrize("apply", [operator.add, operator.mul, operator.truediv])
def test_a_missing_operator(make, apply):
    with raises_error("has no operator"):
        apply(make(), 2)


def test_a_histogram_has_only_roots_operators():
    with raises_error("takes a histogram"):
        histogram() + 2
    with raises_error("has no operator"):
        histogram() ** 2


def test_arguments_that_a_method_does_not_take():
    with raises_error("GetMaximum"):
        histogram().GetMaximum(5, 6)
    with raises_error("Count"):
        frame().Count("i")


def test_a_type_error_in_a_users_function_stays_what_it_is():
    with pytest.raises(TypeError) as caught:
        frame().Filter(lambda i: i + None).Count().GetValue()
    assert not isinstance(caught.value, skirret.Error)


def test_objects_still_count_as_true_and_can_be_copied():
    assert all(make() for make in (frame, histogram, file))
    assert copy.deepcopy(histogram()).GetEntries() == 400
