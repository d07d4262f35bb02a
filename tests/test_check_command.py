"""`skirret check` lists the names that we lack, and no others."""

import json
import textwrap
from pathlib import Path

import pytest
from skirret import ROOT, _check
from skirret._cli import commands
from skirret._cpp import compiler
from skirret._pyroot import loading
from support.paths import CHECKOUT, TESTS
from typer.testing import CliRunner


@pytest.fixture(autouse=True)
def _in_a_folder_and_without_compiler(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(compiler, "command", lambda: pytest.fail("it looked for a compiler"))
    monkeypatch.setattr(loading, "is_installed", lambda: False)


def missing_in(text):
    Path("script.py").write_text(textwrap.dedent(text))
    return [(lack.line, lack.name) for lack in _check.check([Path("script.py")]).lacks]


def check(*arguments):
    outcome = CliRunner().invoke(commands(), ["check", *arguments], catch_exceptions=False)
    return outcome.exit_code, outcome.stdout


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("ROOT.TBrowser()", "ROOT.TBrowser"),
        ("from ROOT import TFile, TBrowser as B; B().Open()", "ROOT.TBrowser"),
        ("from ROOT import *; TBrowser(TFile, unbound, TLorentzVector)", "ROOT.TBrowser"),
        ("from skirret import ROOT as R; R.ROOT.RDF.FromSqlite()", "ROOT.RDF.FromSqlite"),
        ("import cppyy; cppyy.gbl.TBrowser", "ROOT.TBrowser"),
        ("ROOT.RooRealVar('x').setVal(1)", "ROOT.RooRealVar"),
        ("ROOT.TMath.Sqrt(ROOT.TMath.Absent(1))", "ROOT.TMath.Absent"),
        ("ROOT.Math.VectorUtil.Absent", "ROOT.Math.VectorUtil.Absent"),
        ("v = ROOT.TLorentzVector(); v.Pt(); v.Absent()", "ROOT.TLorentzVector.Absent"),
        ("ROOT.gROOT.Absent()", "TROOT.Absent"),
        ("ROOT.gSystem.Absent()", "gSystem.Absent"),
        ("code = 'int n = a.Absent();'; ROOT.TH1F().Absent()", "TH1F.Absent"),
        ("ROOT.TH1.Absent()", "TH1.Absent"),
        ("h = ROOT.TH1F(); h = h.Clone(); h.GetXaxis().Absent()", "TAxis.Absent"),
        ("d = ROOT.RDataFrame(1); d = d.Filter('1'); d.Rebin()", "RDataFrame.Rebin"),
        ("h = ROOT.RDataFrame(1).Histo1D('x'); h.GetMean(); h.GetPtr().Filter()", "TH1D.Filter"),
        ("with ROOT.TFile.Open('f') as f: f.tree; f.Absent()", "TFile.Absent"),
        ("h = ROOT.TFile('f').Get('h'); h.Rebin(); h.var(); h.Absent()", ".Absent"),
        ("def style(h): h.SetLineColor(1); h.Absent()", ".Absent"),
        ("frame.Define('y', 'TMath::Abs(x) + TMath::Absent(x) /* TMVA::X */')", "TMath::Absent"),
        ("def f(x: ROOT.TBrowser = None): pass", "ROOT.TBrowser"),
    ],
)
def test_a_missing_name_is_found(code, name):
    assert missing_in(f"import ROOT\n{code}") == [(2, name)]


@pytest.mark.parametrize(
    "code",
    [
        "ROOT.gInterpreter.Declare('namespace N { int f(); }'); ROOT.N.f()",
        "code = f'struct {name} {{}}; int g() {{ return {1}; }}'; ROOT.g()",
        "ROOT.gROOT.ProcessLine('int n = 1'); ROOT.n",
        "ROOT.gInterpreter.Declare('#define LUMI 3'); ROOT.LUMI",
        "ROOT.gSystem.Load('libMine.so'); ROOT.mine()",
        "ROOT.Numba.anything(); ROOT.std.map; ROOT.gFile.ls(); ROOT.gDirectory.Get('h')",
        "tree.Draw('x >> pt(9, 0, 9)'); ROOT.pt; ROOT.Math.MinimizerOptions.SetDefaultStrategy(1)",
        "ROOT.gStyle.SetOptStat(0); ROOT.gPad.SetLogy(); ROOT.TH1F().Fit('gaus', 'S').Chi2()",
        "ROOT.mine = 1; ROOT.mine",
        "def f(ROOT): ROOT.Absent",
        "h = ROOT.TH1F(); h = other(); h.Absent()",
        "h = ROOT.TH1F(); h = ROOT.TGraph(); h.GetN()",
        "t = ROOT.TChain('t'); t.Muon_pt.size()",
        "n = ROOT.RDataFrame(1).Count(); n.GetValue().bit_length()",
        "ROOT.X() if hasattr(ROOT, 'X') else None",
        "try: ROOT.TBrowser\nexcept AttributeError: pass",
        "class Mine:\n  def Paint3(self): pass\ndef f(h): h.SetLineColor(1); h.Paint3()",
    ],
)
def test_there_is_no_false_alarm(code):
    assert missing_in(f"import ROOT\n{code}") == []


def test_our_own_scripts_lack_nothing():
    report = _check.check([CHECKOUT / "examples", TESTS / "analyses"])
    assert (report.lacks, report.unreadable) == ([], {})


def test_it_reads_what_the_module_has_now(monkeypatch):
    monkeypatch.setitem(vars(ROOT), "TBrowser", ROOT.TNamed)
    assert missing_in("import ROOT\nROOT.TBrowser().GetName()") == []


def test_roofit_is_there_with_root(monkeypatch):
    monkeypatch.setattr(loading, "is_installed", lambda: True)
    assert missing_in("import ROOT\nROOT.RooFit.Save(ROOT.TMVA.Types)") == []


def test_headers_and_imported_modules_are_followed():
    Path("cpp").mkdir()
    Path("cpp/outer.h").write_text('#include "inner.h"')
    Path("cpp/inner.h").write_bytes(b"// \xe9\nclass TMine { public: void Run(); };")
    Path("helper.py").write_bytes(b"# coding: latin-1\nimport ROOT # \xe9\nROOT.TBrowser")
    script = """
        from helper import ROOT
        ROOT.gInterpreter.Declare(f'#include "{folder}/outer.h"')
        ROOT.TMine().Run()
        (ROOT.RDataFrame(1)
            .Absent()
            .Count())
    """
    assert missing_in(script) == [(6, "RDataFrame.Absent"), (3, "ROOT.TBrowser")]


def test_the_report_of_a_folder_with_a_notebook():
    sources = ["%%cpp\nint f();", "import ROOT\n%jsroot on", "!ls\n%time ROOT.f(ROOT.TTreeReader)"]
    cells = [{"cell_type": "code", "source": source.splitlines(True)} for source in sources]
    Path("a.ipynb").write_text(json.dumps({"cells": cells}))
    Path("old.py").write_text("import ROOT\nprint 1")
    Path("z.ipynb").write_text("[]")
    status, text = check(".")
    assert status == 1
    first, second, third, last = text.splitlines()
    assert first.startswith("a.ipynb:cell 3:2: ROOT.TTreeReader is missing; loop over the tree")
    assert second.startswith("old.py: cannot be checked: line 2: ")
    assert third == "z.ipynb: cannot be checked: it is no notebook of Jupyter's"
    assert last == "1 name missing in 1 script"
    (lack,) = json.loads(check(".", "--json")[1])["missing"]
    assert [lack[key] for key in ("path", "cell", "line")] == ["a.ipynb", 3, 2]


def test_a_notebook_is_checked_around_its_magics_and_its_broken_cells():
    sources = ["pip install x", "!ls \\\n -l", "if", "!ls\nimport ROOT\n(7\n % ROOT.TBrowser())"]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    Path("a.ipynb").write_text(json.dumps({"cells": cells}))
    report = _check.check([Path("a.ipynb")])
    assert [(lack.cell, lack.line, lack.name) for lack in report.lacks] == [(4, 4, "ROOT.TBrowser")]
    assert [*report.unreadable.values()] == ["cell 3, line 1: invalid syntax"]


def test_the_scripts_own_variables_are_not_taken_for_roots():
    Path("helpers.py").write_text("kLumi = 1\nclass TTbar: pass")
    script = """
        from ROOT import *
        from helpers import *
        def make():
            global gCanvas
            gCanvas = TCanvas()
        print(kLumi, TTbar, gCanvas, EColor.kRed, gBrowser)
    """
    assert missing_in(script) == [(7, "ROOT.gBrowser")]


def test_a_script_that_lacks_nothing_passes_and_is_not_run():
    Path("script.py").write_text("import ROOT\nROOT.TFile('made.root', 'RECREATE').Close()")
    assert check("script.py") == (0, "0 names missing in 1 script\n")
    assert not Path("made.root").exists()
