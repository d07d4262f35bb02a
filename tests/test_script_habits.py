"""What ROOT's tutorials and public scripts do that no other test does."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest
from skirret import ROOT
from skirret._cpp import compiler, libraries
from support.checks import raises_error

pytestmark = pytest.mark.usefixtures("_own_declarations")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_macro_makes_a_frame_and_writes_it():
    Path("fill_tree.C").write_text("""
        void fill_tree(int count, const char* path) {
            ROOT::RDataFrame(count).Define("x", "rdfentry_ * 2").Snapshot("t", path, {"x"});
            ROOT::RDataFrame("t", {path, path}).Filter("x > 0").Snapshot("t", "twice.root");
        }
    """)
    ROOT.gROOT.ProcessLine('.x fill_tree.C+(3, "once.root")')
    assert ROOT.RDataFrame("t", "twice.root").AsNumpy()["x"].tolist() == [2, 4, 2, 4]


def test_a_macro_sets_a_style():
    Path("style.C").write_text("""{
        TStyle* style = new TStyle("of a macro", "");
        style->SetPadLeftMargin(2 * gStyle->GetPadTopMargin());
        style->SetLabelColor(kRed + 1, "y");
    }""")
    ROOT.gROOT.Macro("style.C")
    style = ROOT.gROOT.GetStyle("of a macro")
    assert (style.GetPadLeftMargin(), style.GetLabelColor("y")) == (0.2, ROOT.kRed + 1)


def test_asnumpy_gives_copies_of_objects():
    ROOT.gInterpreter.Declare("struct Hit { int layer; };")
    hits = ROOT.RDataFrame(3).Define("hit", "Hit{int(rdfentry_)}").AsNumpy()["hit"]
    assert [hit.layer for hit in hits] == [0, 1, 2]


def test_a_library_with_its_own_layout_of_our_class_is_refused(monkeypatch):
    monkeypatch.setattr(libraries, "_users", {})
    source = "struct TVector2 { void* table; double x, y; }; TVector2 unit() { return {0, 1, 0}; }"
    build = [*compiler.require("this test"), "-xc++", "-shared", "-fPIC", "-", "-o", "unit.so"]
    subprocess.run(build, input=source, text=True, check=True)
    ROOT.gSystem.Load("unit.so")
    ROOT.gInterpreter.Declare("TVector2 unit();")
    with raises_error("unit of", "ROOT's own TVector2", "LoadMacro"):
        ROOT.RDataFrame(1).Define("x", "unit().X()").Sum("x").GetValue()


def test_a_notebook_sees_histograms_fill_on_a_canvas_of_their_own(monkeypatch):
    monkeypatch.setitem(sys.modules, "IPython", ipython := mock.Mock())
    own_canvas = ROOT.TCanvas()
    with ThreadPoolExecutor(1) as pool:
        frame = ROOT.RDataFrame(40, executor=pool, npartitions=4)
        histogram = frame.Histo1D(("h", "", 4, 0, 40), "rdfentry_")
        ROOT.RDF.Distributed.LiveVisualize([histogram], lambda so_far: so_far.SetLineColor(2))
        assert histogram.GetLineColor() != 2
    ipython.display.display.assert_called_once()
    (shown,) = ipython.display.display.call_args.args[0].GetPad(1).GetListOfPrimitives()
    assert (shown.GetEntries(), shown.GetLineColor()) == (40, 2)
    assert ROOT.gPad == own_canvas


@pytest.mark.parametrize(
    ("option", "contents", "first_variance"),
    [
        ("", [-1.5, -0.5, 0.5, 1.5], 1.5),
        ("A", [0.5, -0.5, 0.5, 1.5], 5.5),
        ("R", [0, -0.5, 0.5, 0], 0),
    ],
)
def test_a_histogram_takes_a_functions_values(option, contents, first_variance):
    histogram = ROOT.TH1D("", "", 4, 0, 4)
    histogram.Fill(0.5, 2)
    histogram.Eval(ROOT.TF1("", "x - 2", 1, 3), option)
    assert (histogram.values().tolist(), histogram.variances()[0]) == (contents, first_variance)


def test_the_tutorials_are_those_of_an_installation(monkeypatch, tmp_path):
    monkeypatch.setenv("ROOTSYS", str(tmp_path))
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    with raises_error("ROOTSYS"):
        ROOT.gROOT.GetTutorialDir()
    (tmp_path / "tutorials").mkdir()
    assert ROOT.gROOT.GetTutorialDir().Data() == str(tmp_path / "tutorials")


def test_display_sorts_the_columns_and_prints_inner_lists_as_root_does():
    frame = ROOT.RDataFrame({"z": [[[1.5, 1e-9]]]}).Define("b", "1")
    lines = frame.Display().AsString().splitlines()
    assert lines[1].split() == ["|", "Row", "|", "b", "|", "z", "|"]
    assert "{ 1.5000000, 1.0000000e-09 }" in lines[3]
