"""`skirret merge` and its flags."""

import pytest
import skirret
import uproot
from skirret import ROOT
from support import commands


def write(name, values, compression=505, bins=4):
    with ROOT.TFile(name, "RECREATE", "", compression) as file:
        tree, histogram = ROOT.TNtuple("t", "", "x"), ROOT.TH1F("h", "", bins, 0, 4)
        file.mkdir("d").cd()
        inner = ROOT.TH1D("inner", "", 1, 0, 4)
        for value in values:
            tree.Fill(value)
            histogram.Fill(value)
            inner.Fill(value)
        file.Write()


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("a.root", [0, 1], compression=404)
    write("b.root", [1, 2, 3])


def merged(*arguments):
    commands.run("merge", *arguments)
    return uproot.open("out.root")


def test_trees_are_joined_and_histograms_added():
    file = merged("out.root", "a.root", "b.root")
    assert file["t"]["x"].array().tolist() == [0, 1, 1, 2, 3]
    assert file["h"].values().tolist() == [1, 2, 1, 1]
    assert (file["h"].classname, file["d/inner"].values().tolist()) == ("TH1F", [5])


def test_an_output_is_replaced_or_added_to_only_if_asked():
    merged("out.root", "a.root")
    with pytest.raises(commands.Failure, match="the file exists; -f replaces it"):
        merged("out.root", "b.root")
    assert merged("-a", "out.root", "b.root")["t"].num_entries == 5
    assert merged("-f", "out.root", "b.root")["t"].num_entries == 3
    with pytest.raises(commands.Failure, match="input"):
        merged("-f", "out.root", "out.root", "a.root")


@pytest.mark.parametrize(("flag", "setting"), [("-f101", 101), ("-f0", 0), ("-ff", 404)])
def test_compression(flag, setting):
    merged(flag, "out.root", "a.root", "b.root")
    assert ROOT.TFile("out.root").GetCompressionSettings() == setting


@pytest.mark.parametrize(
    "text", ["a.root\nb.root\n", "\ufeffa.root\r\n\r\n# c.root\r\n b.root ", "[ab].root"]
)
def test_a_list_of_inputs(tmp_path, text):
    (tmp_path / "list.txt").write_bytes(text.encode())
    assert merged("out.root", "@list.txt")["t"].num_entries == 5


def test_bad_inputs_are_skipped_only_with_k(tmp_path):
    (tmp_path / "bad.root").write_text("no ROOT file")
    arguments = ["out.root", "a.root", "bad.root", "gone.root", "b.root"]
    with pytest.raises(commands.Failure, match=r"bad\.root: not a ROOT file"):
        merged(*arguments)
    assert not (tmp_path / "out.root").exists()
    _, errors = commands.run("merge", "-k", *arguments)
    assert "bad.root" in errors
    assert "gone.root" in errors
    assert uproot.open("out.root")["t"].num_entries == 5


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        (["-T"], {"h", "d", "d/inner"}),
        (["-L", "names.txt", "-Ltype", "SkipListed"], {"t"}),
        (["-L", "names.txt", "-Ltype", "OnlyListed"], {"h", "d", "d/inner"}),
        (["-O", "-j", "2", "-n", "3", "-v", "0"], {"t", "h", "d", "d/inner"}),
    ],
)
def test_what_is_merged(tmp_path, flags, kept):
    (tmp_path / "names.txt").write_text("h\nd\n")
    assert set(merged(*flags, "out.root", "a.root", "b.root").keys(cycle=False)) == kept


@pytest.mark.parametrize("place", range(3))
def test_an_empty_tree_without_branches_is_fine(place):
    with ROOT.TFile("empty.root", "RECREATE"):
        ROOT.TTree("t", "").Write()
    inputs = ["a.root", "b.root"]
    inputs.insert(place, "empty.root")
    assert merged("out.root", *inputs)["t"]["x"].array().tolist() == [0, 1, 1, 2, 3]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["out.root", "a.root", "other.root"], '"h".*bins'),
        (["out.root", "a.root", "named.root"], '"h".*TNamed'),
        (["out.root"], "one or more inputs"),
        (["-x", "out.root", "a.root"], "no flag -x"),
        (["-L", "names.txt", "out.root", "a.root"], "-Ltype"),
        (["out.root", "@gone.txt"], r"gone\.txt"),
    ],
)
def test_what_cannot_be_merged_is_an_error(tmp_path, arguments, message):
    write("other.root", [1], bins=3)
    with ROOT.TFile("named.root", "RECREATE"):
        ROOT.TNamed("h", "").Write()
    with pytest.raises(commands.Failure, match=message):
        merged(*arguments)
    assert not (tmp_path / "out.root").exists()


def test_rntuples_are_merged_too():
    skirret.write("r.root", {"t": {"x": [1.0, 2.0]}})
    assert merged("out.root", "r.root", "r.root")["t"].num_entries == 4


@pytest.mark.parametrize(
    "flags", [["-T"], *(["-L", "names.txt", "-Ltype", f"{x}Listed"] for x in ("Skip", "Only"))]
)
def test_appending_loses_nothing_of_the_output(tmp_path, flags):
    (tmp_path / "names.txt").write_text("h")
    merged("out.root", "a.root")
    with ROOT.TFile("out.root", "UPDATE"):
        for _ in range(2):
            ROOT.TH1D("", "", 1, 0, 1).Write("own")
    before = set(uproot.open("out.root").keys())
    file = merged("-a", *flags, "out.root", "b.root")
    assert set(file.keys()) == before
    assert file["t"].num_entries == (5 if "SkipListed" in flags else 2)
    assert file["h"].values().sum() == (2 if "SkipListed" in flags else 5)


def test_other_classes_lose_nothing():
    for name, kind, graph in [("i", ROOT.TH1I, ROOT.TGraph), ("d", ROOT.TH1D, ROOT.TGraphErrors)]:
        with ROOT.TFile(f"{name}.root", "RECREATE"):
            histogram = kind("h", "", 1, 0, 1)
            histogram.Fill(0.5, 1.25)
            histogram.Write()
            graph(1).Write("g")
    with pytest.raises(commands.Failure, match="a TGraph, and another a TGraphErrors"):
        merged("out.root", "i.root", "d.root")
    total = merged("--drop-unsupported", "out.root", "i.root", "d.root")["h"]
    assert (total.classname, total.values().tolist()) == ("TH1D", [2.25])
