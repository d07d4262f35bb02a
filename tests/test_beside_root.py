"""Skirret and real ROOT in one process, and what is said where there is no ROOT."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest
import skirret
from skirret import ROOT
from skirret._cpp import compiler
from skirret._pyroot import loading
from skirret._scripts import STAND_INS
from support import peers
from support.checks import raises_error
from support.paths import TESTS

SCRIPT = TESTS / "support" / "beside_root.py"


def in_roots_python(folder, *arguments, is_standing_in):
    """That Python lacks what our command line needs, so this sets the path as the command does."""
    path = [*[STAND_INS] * is_standing_in, str(Path(skirret.__file__).parents[1])]
    done = subprocess.run(
        [peers.PYTHON, *arguments],
        cwd=folder,
        env=peers.environment() | {"PYTHONPATH": ":".join(path), "CXX": _our_compiler()},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def _our_compiler():
    """With the same one, that Python finds our headers precompiled."""
    return shlex.join(compiler.require("this test"))


def test_under_skirret_run(require_peer, tmp_path):
    require_peer(peers.PYTHON)
    in_roots_python(tmp_path, SCRIPT, "outcomes.json", is_standing_in=True)
    failures = json.loads((tmp_path / "outcomes.json").read_text())
    assert not failures, "\n".join(failures)


def test_a_script_may_import_both_and_leave_a_file_open(require_peer, tmp_path):
    require_peer(peers.PYTHON)
    code = """if True:
        import ROOT as real
        from skirret import ROOT
        ours, theirs = ROOT.TH1D("ours", "", 1, 0, 1), real.TH1D("theirs", "", 1, 0, 1)
        ours.Fill(0.5)
        theirs.Add(ours, 3)
        file = ROOT.TFile("open.root", "RECREATE")
        theirs.Write()
    """
    in_roots_python(tmp_path, "-c", code, is_standing_in=False)
    assert ROOT.TFile(tmp_path / "open.root").Get("theirs").Integral() == 3


def test_the_examples_that_need_root_run(require_peer, tmp_path):
    require_peer(peers.PYTHON)
    code = """if True:
        import doctest, sys, skirret
        from skirret import ROOT
        runner = doctest.DocTestRunner()
        for function in (skirret.to_root, skirret.from_root):
            text = function.__doc__.replace("# doctest: +SKIP", "")
            names = {"skirret": skirret, "ROOT": ROOT}
            test = doctest.DocTestParser().get_doctest(text, names, function.__name__, None, 0)
            assert runner.run(test, out=sys.stderr.write) == (0, 2)
    """
    in_roots_python(tmp_path, "-c", code, is_standing_in=False)


def test_without_root_the_error_says_so(monkeypatch):
    monkeypatch.setattr(loading, "is_installed", lambda: False)
    assert not hasattr(ROOT, "RooFit")
    with raises_error("ROOT.RooRealVar needs ROOT itself"):
        ROOT.RooRealVar("x", "", 0, 1)
    with pytest.raises(ImportError, match="TMVA needs ROOT itself"):
        from skirret.ROOT import TMVA  # noqa: F401
    with raises_error("to_root needs ROOT itself"):
        skirret.to_root(ROOT.TGraph())
    with raises_error("no object of ROOT's own"):
        skirret.from_root(ROOT.TGraph())
