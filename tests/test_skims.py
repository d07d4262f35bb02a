"""A skim keeps what it was given: ROOT reads it with the expressions that worked on the input."""

from functools import cache, partial

import numpy as np
import pytest
import skirret
import uproot
from skirret import ROOT, RDataFrame
from support.checks import raises_error
from support.paths import fixture
from support.values import all_values

READER = "support.root_frames"
COLLIDER = str(fixture("collider"))
CUT = "id == 0 || id == 3 || id == 4"
IN_BOTH_FORMATS = [
    "particles[1].momentum.y",
    "particles[0].errors[2] + particles[0].pdg + particles[0].hits[1][1]",
    "jets[1].Px() + photons[0].Eta() + met.M() + beam.Rho() + axis.X()",
    "scores[1].second + weights.at(2)",
    "cells[1][0]",
]
IN_TREES = [
    "lep.Pt() + tracks[1].M() + recoil.Phi() + miss.Mod()",
    "leptons[0].SignedPt()",
    "summary.pileup[1].x",
    "region.Length()",
]
DRAWN = ["Hadron.PT", "Hadron.Tags[1]", "particles.momentum.x", "lep.Pt()", "cells"]


def options(**fields):
    return ROOT.RDF.RSnapshotOptions(**fields)


@pytest.mark.parametrize("table", ["split", "whole"])
def test_root_reads_a_skim_of_a_tree(table, path, call_in_root):
    RDataFrame(table, COLLIDER).Filter("id != 1").Snapshot(table, path)
    before, after = call_in_root(
        READER, "sums", [COLLIDER, str(path)], table, CUT, IN_BOTH_FORMATS + IN_TREES, DRAWN
    )
    assert before == after


def test_root_reads_the_vectors_and_lists_that_are_defined(path, call_in_root):
    defined = {
        "pair": "jets[0] + met",
        "moved": "lep + tracks[0]",
        "hard": "Take(photons, 1)",
        "deep": "RVec<RVecF>{{1.f * id}, {}, {2.f, 3.f}}",
    }
    frame = RDataFrame("split", COLLIDER).Filter(CUT)
    for name, expression in defined.items():
        frame = frame.Define(name, expression)
    frame.Snapshot("t", path, ["id", *defined])
    expressions = ["pair.M()", "moved.Eta()", "hard[0].Px()", "deep[0][0] + deep[2][1]"]
    ((sums, _),) = call_in_root(READER, "sums", [str(path)], "t", CUT, expressions, [])
    assert sums == pytest.approx(
        [frame.Define("r", each).Sum("r").GetValue() for each in expressions]
    )


def test_root_reads_a_skim_of_an_rntuple(path, call_in_root):
    rntuple = options(fOutputFormat=ROOT.RDF.ESnapshotOutputFormat.kRNTuple)
    RDataFrame("ntuple", COLLIDER).Filter("id != 1").Snapshot("ntuple", path, "", rntuple)
    before, after = call_in_root(
        READER, "sums", [COLLIDER, str(path)], "ntuple", CUT, IN_BOTH_FORMATS, []
    )
    assert before == after


@pytest.mark.usefixtures("_each_mode")
@pytest.mark.parametrize(
    ("stem", "table"), [("collider", "split"), ("collider", "whole"), ("pointers", "t")]
)
def test_a_skim_of_a_chain_has_every_column(stem, table, path):
    RDataFrame(table, [fixture(stem)] * 2).Filter("rdfentry_ % 2 == 0").Snapshot(table, path)
    before, after = (skirret.open(each)[table] for each in (fixture(stem), path))
    assert after.keys() == before.keys()
    assert after.arrays().tolist() == before.arrays().tolist()[::2] * 2


def test_every_tree_of_the_corpus_is_skimmed_whole(corpus, stride, path):
    num_columns = 0
    for source in sorted(corpus.glob("*.root"))[::stride]:
        file, original = skirret._core.File(source), cache(partial(all_values, source))
        for name in (item.path for item in file.objects() if item.kind == "table"):
            table = file.table(name)
            if not (file.holds_tree(name) and table.verbatim_columns()):
                continue
            RDataFrame(name, source).Snapshot(name, path, list(table.verbatim_columns()))
            found = all_values(path)
            assert found.items() <= original().items(), (source.name, name)
            num_columns += len(found)
    assert num_columns > 1000 / stride


@pytest.fixture
def varied():
    """The leading item is defined behind a filter that the variations change."""
    frame = (
        RDataFrame(9000).Define("w", "0.5 * rdfentry_").Define("v", "RVecD{1. * (rdfentry_ % 10)}")
    )
    frame = frame.Vary("v", "RVec<RVecD>{v - 2, v + 2}", ["down", "up"], "s")
    return frame.Define("hard", "v[v > 5]").Filter("hard.size() > 0").Define("lead", "hard[0]")


def leading(shift):
    values = np.arange(9000) % 10 + shift
    return values[values > 5].tolist()


def test_root_reads_a_snapshot_with_variations(varied, path, call_in_root):
    varied.Snapshot("t", path, ["lead", "w"], options(fIncludeVariations=True))
    found = call_in_root(
        READER, "available", str(path), "t", ["lead", "lead__s_down", "lead__s_up"]
    )
    assert found == [leading(0), leading(-2), leading(2)]
    raw = uproot.open(path)["t"].arrays(library="np")
    assert raw["w"].tolist() == [entry / 2 for entry in range(9000) if entry % 10 > 3]
    assert raw["lead__s_down"][:6].tolist() == [0, 0, 0, 0, 6, 7]


def test_a_snapshot_with_variations_on_a_cluster(executor, tmp_path):
    frame = RDataFrame(9000, executor=executor, npartitions=3).Define("x", "int(rdfentry_ % 10)")
    frame = (
        frame.Vary("x", "RVecI{x + 2}", ["up"])
        .Define("y", "int s = 0; while (s < x) ++s; return s;")
        .Filter("y > 5")
    )
    for _ in ("first", "replaced"):
        written = frame.Snapshot("t", tmp_path / "o.root", ["y"], options(fIncludeVariations=True))
    assert list(written.FilterAvailable("y").Take("y")) == leading(0)
    assert list(written.Take("y__x_up")) == leading(2)


def test_values_that_do_not_count_are_not_copied_as_if_they_did(varied, tmp_path):
    written = varied.Snapshot(
        "d/t", tmp_path / "o.root", ["lead"], options(fIncludeVariations=True)
    )
    with raises_error('no value of "lead"'):
        written.Snapshot("t", tmp_path / "again.root")


@pytest.mark.parametrize("table", ["split", "ntuple"])
def test_only_the_members_in_use_are_read(table):
    frame = RDataFrame(table, COLLIDER).Filter(CUT).Define("r", "particles[0].momentum.x")
    plan = frame._loop.plan(frame.Sum("r")._booking().actions)
    assert plan.columns() == ["id", "particles.momentum.x"]


@pytest.mark.usefixtures("_own_declarations")
@pytest.mark.parametrize(
    ("members", "problem"),
    [
        ("float x, y, w;", "z"),
        ("float x, y, z, w;", "Vector3f"),
        ("float x, y; std::string z;", "Vector3f"),
        ("float x, y; int z;", "Vector3f"),
    ],
)
def test_a_declared_struct_that_does_not_match_the_file(members, problem):
    ROOT.gInterpreter.Declare(
        f"namespace edm {{ struct Vector3f {{ {members} }}; }}"
        " float first(const edm::Vector3f& v) { return v.x; }"
    )
    frame = RDataFrame("ntuple", COLLIDER).Define("m", "lead.momentum")
    with raises_error(problem):
        frame.Define("r", "first(m)").Sum("r").GetValue()


def test_display_of_objects():
    frame = RDataFrame("whole", COLLIDER).Define("v", "TVector2(1, 2)")
    assert "{ fX: 1.000000, fY: 2.000000 }" in frame.Display(["v", "weights"], 1).AsString()


@pytest.mark.parametrize("columns", [None, "particles|id"])
def test_cache_keeps_split_objects(columns):
    frame = RDataFrame("split", COLLIDER)
    for text in ("particles[1].momentum.y", "Sum(particles.momentum.x)"):
        sums = [it.Filter(CUT).Define("r", text).Sum("r") for it in (frame, frame.Cache(columns))]
        assert sums[0].GetValue() == sums[1].GetValue()


def test_root_follows_references_in_a_skim(tmp_path, call_in_root):
    files = [str(tmp_path / f"{idx}.root") for idx in range(3)]
    for each in files[:2]:
        call_in_root(READER, "write_references", each)
    RDataFrame("t", files[:2]).Filter("rdfentry_ % 2 == 0").Snapshot("t", files[2])
    assert call_in_root(READER, "follow_references", files[2]) == "0202"
