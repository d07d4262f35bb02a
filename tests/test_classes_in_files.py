"""Objects of every class are the same whichever engine writes, reads or merges them."""

import numpy as np
import pytest
import uproot
from skirret import ROOT
from snippets.cases import agree
from support import commands, zoo

OURS = "skirret.ROOT"

pytestmark = pytest.mark.filterwarnings("ignore:Replacing existing")


@pytest.fixture(scope="module")
def roots_files(tmp_path_factory, call_in_root):
    paths = [str(tmp_path_factory.mktemp("zoo") / "zoo.root") for _ in range(3)]
    for seed, path in enumerate(paths):
        call_in_root("support.zoo", "write", "ROOT", path, seed)
    return paths


@pytest.fixture(scope="module")
def seen_by_root(call_in_root):
    return lambda path: call_in_root("support.zoo", "describe", "ROOT", str(path))


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name in expected:
        assert agree(found[name], expected[name]), (name, found[name], expected[name])


def test_we_read_what_root_writes(roots_files, seen_by_root):
    expected = seen_by_root(roots_files[0])
    assert len(expected) == 37
    assert_same(zoo.describe(OURS, roots_files[0]), expected)


def test_root_reads_what_we_write(path, roots_files, seen_by_root):
    zoo.write(OURS, path, 0)
    assert_same(seen_by_root(path), seen_by_root(roots_files[0]))


def test_uproot_reads_what_we_write(path, roots_files):
    zoo.write(OURS, path, 0)
    ours, roots = uproot.open(path), uproot.open(roots_files[0])
    assert ours.classnames() == roots.classnames()
    for name in ("h1C", "h2S", "h3I", "h1F", "h3D", "p1", "p2", "tgraph", "a/b/cuts"):
        np.testing.assert_allclose(ours[name].values(), roots[name].values(), rtol=1e-6)
    assert ours["events"].member("fVal") == 2**40
    assert ours["note"] == "note"


def test_a_copy_of_each_object_is_the_same(path, roots_files, seen_by_root):
    def copy(source, target):
        for key in source.GetListOfKeys():
            item = key.ReadObj()
            if item.InheritsFrom("TDirectory"):
                copy(item, target.mkdir(key.GetName()))
            else:
                target.WriteTObject(item, key.GetName(), "SingleKey")

    with ROOT.TFile(roots_files[0]) as source, ROOT.TFile(path, "RECREATE") as target:
        copy(source, target)
    assert_same(seen_by_root(path), seen_by_root(roots_files[0]))


def test_merge_gives_what_hadd_does(tmp_path, roots_files, seen_by_root, call_in_root):
    call_in_root("support.root_reader", "hadd", [[str(tmp_path / "hadd.root"), *roots_files]])
    commands.run("merge", tmp_path / "ours.root", *roots_files)
    merged = seen_by_root(tmp_path / "ours.root")
    assert_same(merged, seen_by_root(tmp_path / "hadd.root"))
    assert [merged[name][-1] for name in ("weights", "events", "most")] == [7.5, 3 * 2**40 + 3, 2]


def test_objects_of_other_classes_can_be_copied(tmp_path, call_in_root):
    original, copied = (str(tmp_path / name) for name in ("original.root", "copied.root"))
    call_in_root("support.zoo", "write_foreign", original)
    with ROOT.TFile(original) as source, ROOT.TFile(copied, "RECREATE"):
        for key in source.GetListOfKeys():
            key.ReadObj().Write(key.GetName())
    before, after = (
        call_in_root("support.zoo", "describe_foreign", each) for each in (original, copied)
    )
    assert after == before
    assert after[1:] == [3, 7]
