"""`skirret run` gives a script our `ROOT`, and is otherwise Python."""

import os
import subprocess
import sys
import textwrap

import pytest
from skirret._scripts import STAND_INS


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(textwrap.dedent(text))

    return write


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    return done.returncode, done.stdout, done.stderr


def run(*arguments, **options):
    return python("-m", "skirret", "run", *arguments, **options)


def test_every_form_of_import_gives_our_module(write):
    write("helper.py", "import ROOT as R")
    write(
        "script.py",
        """
        from ROOT.RDF.Experimental import VariationsFor
        import ROOT, ROOT.RDF, ROOT.TMath, cppyy.gbl, helper, skirret
        from ROOT import TH1F, ROOT as inner
        from ROOT.TMath import Pi
        from ROOT import *
        from cppyy.gbl import TFile

        assert ROOT is skirret.ROOT is helper.R is inner is cppyy.gbl
        assert ROOT.RDF.__name__ == "skirret.ROOT.RDF" and isinstance(ROOT.TMath, type)
        assert (VariationsFor, TFile) == (ROOT.RDF.Experimental.VariationsFor, ROOT.TFile)
        print(RDataFrame(3).Count().GetValue(), kRed, Math)
        for statement in ("from ROOT import TTreeReader", "import ROOT.Absent"):
            try:
                exec(statement)
            except ImportError as error:
                print(error)
        """,
    )
    status, out, err = run("script.py")
    assert (status, err) == (0, "")
    assert out.splitlines() == [
        "3 632 <C++ scope ROOT::Math>",
        "Skirret has no ROOT.TTreeReader; loop over the tree itself, with `for event in tree`",
        "Skirret has no ROOT.Absent",
    ]


@pytest.mark.parametrize("start", [["folder/script.py"], ["-m", "folder.script"]])
@pytest.mark.parametrize("end", ["sys.exit(7)", "1 / 0"])
def test_a_script_sees_what_it_does_under_python(write, start, end):
    write("folder/script.py", f"import sys\nprint(__name__, sys.argv, sys.path[0], input())\n{end}")
    arguments = [*start, "--help", "-m", "--", "a b", "$HOME", ""]
    assert run(*arguments, input="typed") == python(*arguments, input="typed")


def test_a_missing_script_is_pythons_error(write):
    assert run("absent.py") == python("absent.py")


def test_children_get_the_same_module(write):
    write(
        "script.py",
        """
        import multiprocessing, subprocess, sys

        def name():
            import ROOT
            return ROOT.__name__

        if __name__ == "__main__":
            for method in multiprocessing.get_all_start_methods():
                with multiprocessing.get_context(method).Pool(1) as pool:
                    print(pool.apply(name), flush=True)
            subprocess.run([sys.executable, "-c", "import ROOT; print(ROOT.__name__)"], check=True)
        """,
    )
    assert run("script.py") == (0, "skirret.ROOT\n" * 4, "")


def test_a_python_without_skirret_keeps_its_own_root(write, tmp_path):
    write("site/ROOT.py", "origin = 'its own'")
    path = os.pathsep.join([STAND_INS, str(tmp_path / "site")])
    code = "import ROOT; print(ROOT.origin)"
    assert python("-S", "-c", code, env={"PYTHONPATH": path}) == (0, "its own\n", "")
