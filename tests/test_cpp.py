"""Users' own C++. Compiling takes time, so a test asks many things of one graph."""

import os
import shlex
import subprocess
import sys

import numpy as np
import pytest
import skirret
from analyses import declared
from skirret import ROOT
from skirret._cpp import compiler, interpreter
from support.checks import raises_error
from support.paths import fixture

pytestmark = pytest.mark.usefixtures("_each_mode", "_own_declarations")
keeps_state = pytest.mark.here_only("each worker has its own state")

Declare = ROOT.gInterpreter.Declare


@pytest.fixture
def compilations(tmp_path, monkeypatch):
    """Counts the files that are compiled."""
    log, script = tmp_path / "runs", tmp_path / "counting c++"
    command = shlex.join(compiler.command())
    script.write_text(f'#!/bin/sh\necho "$*" >> "{log}"\nexec {command} "$@"\n')
    script.chmod(0o755)
    log.touch()
    monkeypatch.setenv("CXX", str(script))
    return lambda: log.read_text().count("-c -o main.o")


@pytest.fixture
def ramp():
    return skirret.RDataFrame("t", fixture("pages-ttree"))


def lists(frame, *names):
    def plain(value):
        return [plain(each) for each in value] if isinstance(value, np.ndarray) else value

    return [plain(array) for array in frame.AsNumpy(names).values()]


def test_columns_hold_whatever_code_returns(monkeypatch):
    Declare("""
        struct Track { int id; ROOT::RVecF hits; string name; int twice() { return id * 2; } };
        Track track(int id) { return {id, ROOT::RVecF(id, 0.5f), "t" + to_string(id)}; }
        size_t count(const std::vector<int> &ids) { return ids.size(); }
        float spoil(ROOT::RVecF &hits) { hits.push_back(9); return hits[0] = 7; }
    """)
    frame = ROOT.RDataFrame(4).Define("i", "int(rdfentry_)")
    steps = {
        "track_": "track(i)",
        "twice": "track_.twice()",
        "id": "track_.id",
        "name": "track_.name",
        "hits": "track_.hits",
        "spare": "track_.hits",
        "spoilt": "spoil(spare)",
        "scaled": "hits * 2 + id",
        "nested": "return ROOT::RVec<ROOT::RVecF>(2, Map(scaled, [](float x) { return -x; }));",
        "pair_": "std::make_pair(i, name)",
        "second": "pair_.second",
        "ids": "std::vector<int>(track_.id, 1)",
        "num_ids": "count(ids)",
        "owned": "std::make_unique<int>(track_.id)",
        "pointed": "*owned",
        "vectors": "Map(hits, [](float x) { return ROOT::Math::PtEtaPhiMVector(x, 0, 0, 1); })",
        "total": "Sum(vectors, ROOT::Math::PtEtaPhiMVector())",
        "pt": "total.Pt()",
        "old": "TLorentzVector(total.Px(), 0, 0, 9)",
        "doubled": "old + old",
        "px": "doubled.Px()",
    }
    for name, expression in steps.items():
        frame = frame.Define(name, expression)
    expected = {
        "twice": [0, 2, 4, 6],
        "id": [0, 1, 2, 3],
        "second": ["t0", "t1", "t2", "t3"],
        "spoilt": [7] * 4,
        "hits": [[0.5] * count for count in range(4)],
        "nested": [[[-1.0 - count] * count] * 2 for count in range(4)],
        "num_ids": [0, 1, 2, 3],
        "pointed": [0, 1, 2, 3],
        "pt": [0, 0.5, 1, 1.5],
        "px": [0, 1, 2, 3],
    }
    for batch_entries in (4096, 3):
        monkeypatch.setattr(skirret._common.config, "batch_entries", batch_entries)
        assert dict(zip(expected, lists(frame, *expected), strict=True)) == expected
    assert [frame.GetColumnType(name) for name in ("track_", "ids", "scaled", "pair_")] == [
        "Track",
        "vector<int>",
        "ROOT::VecOps::RVec<float>",
        "pair<int,string>",
    ]
    with raises_error("track_", "object", "members"):
        frame.Histo1D("track_")


@pytest.mark.here_only("workers do not use the counting compiler")
def test_each_schema_is_compiled_for_once_and_gives_its_own_values(compilations, tmp_path):
    for idx, dtype in enumerate(["f4", "f8", "f4"]):
        skirret.write(tmp_path / f"{idx}.root", {"t": {"mu": {"pt": np.array([0.1], dtype)}}})
    Declare("template <class T> int width(T) { return sizeof(T); }")
    frame = ROOT.RDataFrame("t", tmp_path / "*.root").Define(
        "w", 'width(mu.pt) + rdfsampleinfo_.Contains("2.root")'
    )
    assert list(frame.Take("w")) == [4, 8, 5]
    # The declaration is one.
    assert compilations() == 3


def test_a_function_takes_the_sample():
    Declare("""
        std::string label(unsigned slot, const ROOT::RDF::RSampleInfo &info) {
            return Form("%s %u %d %g %s %d", info.GetSampleName().c_str(), info.GetSampleId(),
                        info.GetI("n", -1), info.GetD("w"), info.GetS("s", "").c_str(),
                        info.Contains("rntuple.root/t"));
        }
    """)
    facts = {"ttree": {"w": 2, "n": 7}, "rntuple": {"w": 1e-9, "s": '3:"é\\'}}
    samples = {
        name: {"trees": ["t"], "files": [fixture(f"operands-{name}")], "metadata": metadata}
        for name, metadata in facts.items()
    }
    frame = ROOT.RDF.Experimental.FromSpec({"samples": samples})
    labels = frame.DefinePerSample("z", "label(rdfslot_, rdfsampleinfo_)").Take("z")
    assert list(labels) == ["ttree 0 7 2  0"] * 5 + ['rntuple 1 -1 1e-09 3:"é\\ 1'] * 5


@keeps_state
def test_state_sees_the_calls_that_root_would_make(call_in_root):
    assert declared.results(ROOT) == call_in_root("analyses.declared", "results")


@keeps_state
def test_code_sees_only_the_entries_that_some_branch_wants_and_those_once(ramp, use_threads):
    Declare("""
        ROOT::RVecI checked(int i) {
            static std::atomic<int> calls[400];
            if (i % 2 && i % 3) throw std::logic_error("unwanted");
            return ROOT::RVecI(i % 4, ++calls[i]);
        }
    """)
    use_threads(2)
    frame = ramp.Define("own", "checked(i)").Define("total", "Sum(own)")
    steps = (2, 3, 6)
    taken = [frame.Filter(f"i % {step} == 0").Take("total") for step in steps]
    assert [list(each) for each in taken] == [
        [i % 4 for i in range(0, 400, step)] for step in steps
    ]


@keeps_state
def test_calls_are_one_at_a_time_until_threads_are_asked_for(use_threads):
    Declare("""
        long ticket() { static long next = 0; return next++; }
        double root_of(double x) { return sqrt(x); }
    """)
    count = 300_000
    frame = (
        ROOT.RDataFrame(count).Define("ticket_", "ticket()").Define("root", "root_of(rdfentry_)")
    )
    # The axis is fitted without a second pass, which would take other tickets.
    tickets, histogram = frame.Take("ticket_"), frame.Histo1D("ticket_")
    assert list(tickets) == list(range(count))
    assert (histogram.Integral(), histogram.GetMean()) == (count, (count - 1) / 2)
    alone = frame.Sum("root").GetValue()
    use_threads(2)
    assert frame.Sum("root").GetValue() == alone


@keeps_state
def test_a_batch_that_is_split_repeats_no_call():
    Declare("ROOT::RVecI take() { static int next = 0; ++next; return {next, next}; }")
    frame = (
        ROOT.RDataFrame(200)
        .Define("own", "take()")
        .Define("huge", "Sum(Range(30000 + own[0]) > 0) - 30000")
    )
    assert lists(frame, "own", "huge") == [[[i + 1] * 2 for i in range(200)], list(range(200))]


def test_variations_and_snapshots(ramp, path):
    Declare("""
        int square(int i) { return i * i; }
        ROOT::RVecI around(int i) { return {i - 1, i + 1}; }
    """)
    frame = (
        ramp.Range(5)
        .Vary("i", "around(i)", ["down", "up"])
        .Define("square_", "square(i)")
        .Filter("square(i) > 0")
    )
    varied = ROOT.RDF.Experimental.VariationsFor(frame.Sum("square_"))
    assert dict(varied) == {"nominal": 30, "i:down": 15, "i:up": 55}
    assert list(frame.Snapshot("t", path, ["square_"]).Take("square_")) == [1, 4, 9, 16]


def test_a_declared_name_hides_a_built_in_one(operands):
    Declare("double DeltaR(double, double, double, double) { return -1; }\n#define Sum(list) 42")
    frame = operands.Define("r", "DeltaR(x, x, x, x)").Define("s", "Sum(v)")
    assert lists(frame, "r", "s") == [[-1] * 5, [42] * 5]


def test_what_fails_at_run_time_names_the_file_and_the_entry(ramp):
    Declare("""
        int thrower(int i) { if (i == 300) throw std::invalid_argument("too bad"); return i; }
        int odd(int i) { if (i == 7) throw 5; return i; }
        int forgetful(int i) { if (i != 9) return i; }
        int follow(int i) { int *volatile place = i == 11 ? nullptr : &i; return *place; }
        int ratio(int i) { return 100 / (i - 13); }
        int third(int i) { return ROOT::RVecI(i, 1)[2]; }
    """)
    causes = {
        "thrower": ("entry 300", "std::invalid_argument", "too bad"),
        "odd": ("entry 7", "threw int"),
        "forgetful": ("entry 9", "return"),
        "follow": ("entry 11", "null pointer"),
        "ratio": ("entry 13", "division by zero"),
        "third": ("entry 0", "out of range", "ignore_bounds"),
    }
    frames = {name: ramp.Define("z", f"{name}(i)") for name in causes}
    for name, phrases in causes.items():
        with raises_error("pages-ttree.root", f"{name}(i)", *phrases):
            frames[name].Sum("z").GetValue()
    # A value that nothing uses is no error, and neither is an entry after the end.
    assert frames["third"].Define("kept", "i > 2 ? z : 0").Sum("kept").GetValue() == 397
    assert frames["odd"].Filter("z > 0").Range(3).Count().GetValue() == 3
    lenient = ROOT.RDataFrame("t", fixture("pages-ttree"), ignore_bounds=True)
    assert lenient.Define("z", "third(i)").Sum("z").GetValue() == 397


def test_a_mistake_in_an_expression_spoils_only_its_own_results(operands):
    Declare("template <class T> int size_of(T list) {\n    return list.size();\n}")
    good, bad = (operands.Define("z", f"1 + size_of({name})") for name in "vx")
    with raises_error(
        "declaration", "line 2", "return list.size();", "1 + size_of(x)", "float"
    ) as caught:
        bad.Sum("z").GetValue()
    assert len(str(caught.value).splitlines()) <= 7
    assert good.Sum("z").GetValue() == 5 + operands.Sum("n").GetValue()


@pytest.mark.parametrize(
    ("code", "phrases"),
    [
        ("int f() {\n    return nothing;\n}", ["line 2", "return nothing;", "^"]),
        ("namespace open { int f() { return 1; }", ["brace"]),
        ('#include "nowhere.h"\nint f();', ["nowhere.h"]),
    ],
)
def test_a_bad_declaration_is_refused(code, phrases, capsys):
    assert Declare(code) is False
    message = capsys.readouterr().err
    assert [each for each in phrases if each not in message] == []
    assert interpreter.current.declared == []
    with raises_error(*phrases[:1]):
        ROOT.gInterpreter.ProcessLine(code)


def test_a_declaration_whose_initialiser_fails_leaves_nothing(tmp_path):
    code = f"""int table = [] {{
        int number;
        if (!(std::ifstream("{tmp_path}/table") >> number)) throw std::runtime_error("no table");
        return number;
    }}();"""
    with raises_error("no table", "declaration 1"):
        Declare(code)
    assert not hasattr(ROOT, "table")
    (tmp_path / "table").write_text("7")
    assert (Declare(code), ROOT.table) == (True, 7)


def test_mistakes_that_need_no_compiler_get_the_quick_message(operands, compilations):
    Declare("const int kLimit = 3; int f(int) { return 1; }")
    before = compilations()
    for expression in ("Sum(ptt)", "f(kLimit + ptt)"):
        with raises_error('unknown column "ptt"', 'did you mean "pt"', "^^^"):
            operands.Define("z", expression)
    with raises_error("brackets"):
        operands.Define("z", "f(1)); } int g() { (")
    assert compilations() == before


def test_the_compiler_decides_on_what_is_neither_plainly_wrong_nor_plainly_cpp(operands):
    assert operands.Define("z", "(i, 4)").Sum("z").GetValue() == 20
    with raises_error('unknown function "Summ"', 'did you mean "Sum"'):
        operands.Define("z", "Summ(v)")


@pytest.mark.parametrize(
    ("expression", "construct"),
    [
        ("mine(i)", "the declared name `mine`"),
        ("[] { return 1; }()", "the lambda"),
        ("int k = 0; while (k < i) k += 2; return k;", "`while`"),
        ("TRandom3(1).Rndm()", "`TRandom3`"),
    ],
)
def test_without_a_compiler(operands, monkeypatch, expression, construct):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CXX", raising=False)
    with pytest.warns(UserWarning, match="no compiler"):
        Declare("int mine(int i) { return i; }")
    with raises_error(construct, "needs a C++ compiler", "apt install g++"):
        operands.Define("z", expression)
    assert operands.Define("z", "Sum(v > 0) * 0 + 1").Sum("z").GetValue() == 5


OUTER = """#ifndef OUTER
#define OUTER
#include "sub/inner.h"
#include <TCanvas.h>
#include "Math/Vector4D.h"
#include "ROOT/RDataFrame.hxx"
using namespace ROOT::RDF;
class TH1F;
RNode skim(RNode df) { return df.Filter("x > 0", "cut").Define("y", [] { return 1; }); }
int outer() { return map<int, int>{{1, kInner}}[1]; }
#endif"""


def test_headers_as_people_write_and_save_them(tmp_path):
    folder = tmp_path / "my héaders"
    (folder / "sub").mkdir(parents=True)
    files = {
        "sub/inner.h": "#pragma once\nconstexpr int kInner = 2; // Zürich".encode("latin-1"),
        "outer.h": OUTER.replace("\n", "\r\n").encode("utf-8-sig"),
        "macro.C": b'#include "outer.h"\nint from_macro() { return 10 * outer(); }',
        "wide.h": "int wide();".encode("utf-16"),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    ROOT.gInterpreter.AddIncludePath(folder)
    with raises_error("wide.h", "UTF-8"):
        Declare('#include "wide.h"')
    for _ in range(2):
        Declare("#include <outer.h>\nint own() { return 100; }")
        ROOT.gROOT.ProcessLine(".L macro.C+")
    # What was declared is what counts.
    (folder / "outer.h").unlink()
    assert (
        ROOT.RDataFrame(1).Define("z", "outer() + from_macro() + own()").Sum("z").GetValue() == 122
    )


@pytest.mark.filterwarnings("ignore:each worker has its own copy")
def test_histograms_are_looked_up_in_files_and_in_python(path):
    with ROOT.TFile(path, "RECREATE"):
        stored = ROOT.TH2D("factors", "", 2, np.array([0.0, 1, 3]), 1, 0, 1)
        stored.SetBinContent(2, 1, 0.75)
        stored.SetBinError(2, 1, 0.25)
        stored.Write()
    own = ROOT.TH1F("own", "", 4, 0, 4)
    own.SetBinContent(3, 8)
    code = f"""
        auto file = TFile::Open("{path}");
        TH2 *factors = (TH2F *)file->Get("factors");
        TH1 *absent = file->Get<TH1D>("absent");
        double factor(double x) {{
            const int bin = factors->FindBin(x, 0.5);
            return factors->GetBinContent(bin) + factors->GetBinError(bin);
        }}
    """
    with pytest.warns(UserWarning, match="null pointer.*absent"):
        Declare(code)
    ROOT.gInterpreter.ProcessLine('auto own = gDirectory->Get<TH1F>("own"); file->Close();')
    frame = ROOT.RDataFrame(4).Define(
        "z", "factor(rdfentry_) + own->GetBinContent(own->FindBin(rdfentry_)) + !absent"
    )
    assert list(frame.Take("z")) == [1, 2, 10, 1]


SCRIPT = """
import sys
from skirret import ROOT
ROOT.gInterpreter.AddIncludePath(sys.argv[1])
ROOT.gInterpreter.Declare('#include <library/value>\\nint value() { return VALUE; }')
print(ROOT.RDataFrame(1).Define("z", "value()").Sum("z").GetValue())
"""


@pytest.mark.here_only("workers do not use the counting compiler")
def test_processes_share_what_is_compiled_until_something_changes(
    compilations, tmp_path, monkeypatch
):
    def outputs(count):
        command = [sys.executable, "-c", SCRIPT, tmp_path]
        processes = [
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(count)
        ]
        return [process.communicate()[0].strip() for process in processes]

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    header, folder = tmp_path / "library" / "value", tmp_path / "skirret" / "compiled"
    header.parent.mkdir()
    header.write_text("#define VALUE 1")
    assert outputs(2) == ["1.0"] * 2
    assert folder.stat().st_mode & 0o777 == 0o700
    before = compilations()
    assert (outputs(1), compilations()) == (["1.0"], before)
    header.write_text("#define VALUE 2")
    assert outputs(1) == ["2.0"]
    for library in folder.glob("*.so"):
        os.truncate(library, 100)
    assert outputs(1) == ["2.0"]


def test_a_folder_that_others_can_write_to_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (folder := tmp_path / "skirret" / "compiled").mkdir(parents=True)
    folder.chmod(0o777)
    with pytest.warns(UserWarning, match="this user alone"):
        assert ROOT.RDataFrame(1).Define("z", "[] { return 3; }()").Sum("z").GetValue() == 3
    assert list(folder.iterdir()) == []
