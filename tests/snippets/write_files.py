"""Writes `files/`. It runs in ROOT's Python: `python -m snippets.write_files`."""

import os
from array import array

import numpy as np
import ROOT

from snippets.cases import FOLDER

X, Y, Z = np.random.default_rng(1).normal(5, 3, (3, 200))


def filled(name, cls=ROOT.TH1D, shift=0):
    histogram = cls(name, "t", 10, 0, 10)
    for x in X:
        histogram.Fill(x + shift)
    return histogram


def write_changed(name, change):
    histogram = filled(name)
    change(histogram)
    histogram.Write()


def objects():
    write_changed("cyc", lambda h: (h.Write(), h.Fill(1)))
    coloured = filled("hf", ROOT.TH1F)
    coloured.SetLineColor(2)
    coloured.Write()
    filled("hi", ROOT.TH1I).Write()
    write_changed("pois", lambda h: h.SetBinErrorOption(ROOT.TH1.kPoisson))
    write_changed("maxed", lambda h: (h.SetMaximum(1000), h.SetMinimum(0.1)))
    write_changed("zoom", lambda h: h.GetXaxis().SetRangeUser(2, 6))
    write_changed("avg", lambda h: (h.Sumw2(), h.SetBit(ROOT.TH1.kIsAverage)))
    write_changed("notw", lambda h: h.SetBit(ROOT.TH1.kIsNotW))
    write_changed("normed", lambda h: h.SetNormFactor(1))
    write_changed("ext", lambda h: h.SetCanExtend(ROOT.TH1.kAllAxes))
    with_flows = ROOT.TH1D("statover", "", 10, 0, 10)
    with_flows.SetStatOverflows(ROOT.TH1.EStatOverflows.kConsider)
    for x in X:
        with_flows.Fill(x + 3)
    with_flows.Write()
    ROOT.TGraph(3, np.array([1.0, 2, 3]), np.array([2.0, 4, 9])).Write("graph")
    ROOT.TEfficiency(filled("p"), filled("q")).Write("eff")
    ROOT.TParameter["double"]("sumw", 12.5).Write()
    ROOT.TNamed("tag", "v1").Write()
    ROOT.TF1("fn", "x*x", 0, 2).Write()
    sparse = ROOT.THnSparseD("sparse", "", 2, array("i", [3, 3]), np.zeros(2), np.ones(2))
    sparse.Fill(np.array([0.5, 0.5]))
    sparse.Write()
    listed, item = ROOT.TList(), filled("inlist")
    listed.Add(item)
    listed.Write("list", ROOT.TObject.kSingleKey)
    listed.Clear()


def curves():
    xs, ys, errors = (
        np.array([1.0, 2, 3, 5]),
        np.array([2.0, 4, 9, 7]),
        np.array([0.1, 0.2, 0.3, 0.4]),
    )
    ROOT.TGraphErrors(4, xs, ys, errors, 2 * errors).Write("errors")
    ROOT.TGraphAsymmErrors(4, xs, ys, errors, 2 * errors, 3 * errors, 4 * errors).Write("asymm")
    ROOT.TSpline3("spline", xs, ys, 4).Write("spline")
    for name, formula in {"numbered": "gaus(0) + pol1(3)", "named": "[b] * x^2 + [a]"}.items():
        function = ROOT.TF1(name, formula, 0, 5)
        function.SetParameters(1.5, 2.5, 3.5, 4.5, 5.5)
        function.Write()
    total = filled("total")
    total.Add(filled("more", shift=1))
    efficiency = ROOT.TEfficiency(filled("passed"), total)
    efficiency.Write("efficiency")
    efficiency.SetStatisticOption(ROOT.TEfficiency.kBJeffrey)
    efficiency.SetConfidenceLevel(0.9)
    efficiency.Write("jeffreys")


def buffered(shift, count):
    """Histograms whose entries are still in the buffer, with limits and without."""
    free, fixed = (4, 0, 0), (4, 2, 8)
    made = {
        "h1": (ROOT.TH1D, [free], 1),
        "h1_fixed": (ROOT.TH1D, [fixed], 1),
        "h1_growing": (ROOT.TH1D, [fixed], 1),
        "h1_emptied": (ROOT.TH1D, [free], 1),
        "h2": (ROOT.TH2D, [free, free], 2),
        "h2_half": (ROOT.TH2D, [fixed, free], 2),
        "h3": (ROOT.TH3D, [(2, 0, 0)] * 3, 3),
        "p1": (ROOT.TProfile, [free], 2),
        "p1_limited": (ROOT.TProfile, [free, (3, 7)], 2),
        "p2": (ROOT.TProfile2D, [free, (2, 0, 0)], 3),
    }
    rows = np.random.default_rng(count).normal(5 + shift, 3, (count, 4))
    for name, (cls, axes, num_values) in made.items():
        histogram = cls(name, "", *(number for axis in axes for number in axis))
        if name == "h1_growing":
            histogram.SetCanExtend(ROOT.TH1.kAllAxes)
        histogram.SetBuffer(1000)
        for row in rows:
            histogram.Fill(*row[:num_values], 1.0 if name == "h1" else abs(row[3]) / 5)
        if name == "h1_emptied":
            histogram.Integral()
        histogram.Write()
    ROOT.RDataFrame(500).Define("x", f"{shift} + 1. * rdfentry_").Histo1D("x").Write("from_frame")


def chain_of(path):
    chain = ROOT.TChain("t")
    chain.Add(path)
    ROOT.SetOwnership(chain, False)
    return chain


def cut_flow(**counts):
    histogram = ROOT.TH1D("cutflow", "", 3, 0, 3)
    for label, count in counts.items():
        histogram.Fill(label, count)
    histogram.Write()


def tree(name, columns, then=lambda tree: None):
    made, cells = ROOT.TTree(name, name), {column: array("i", [0]) for column in columns}
    for column, cell in cells.items():
        made.Branch(column, cell, f"{column}/I")
    for row in zip(*columns.values(), strict=True):
        for cell, value in zip(cells.values(), row, strict=True):
            cell[0] = value
        made.Fill()
    then(made)
    made.Write()
    made.ResetBranchAddresses()
    return made


def with_friend_inside(start):
    side = tree("side", {"w": [start, start + 1], "id": [-1, -2]})
    tree("t", {"id": [1, 2]}, lambda main: main.AddFriend(side))


def with_backup():
    """An earlier cycle that the last one goes on from, as autosaving leaves it."""
    tree("t", {"x": [1, 2, 3, 4]}, lambda main: (main.Write(), main.Fill()))


def indexed_without_its_end(made):
    count = made.GetEntries()
    made.SetEntries(count - 1)
    made.BuildIndex("event")
    made.SetEntries(count)


def kinds():
    """A tree of four entries with a branch of each kind that scripts make."""
    made = ROOT.TTree("t", "all kinds")
    leaves = {
        "x/D": np.zeros(1),
        "n/I": np.zeros(1, "i4"),
        "a[n]/F": np.zeros(3, "f4"),
        "w[n][2]/D": np.zeros((3, 2)),
        "m[2][3]/I": np.zeros((2, 3), "i4"),
        "c/C": np.zeros(3, "u1"),
        "b/B": np.zeros(1, "i1"),
        "u/b": np.zeros(1, "u1"),
        "sb[3]/B": np.zeros(3, "i1"),
        "ub[3]/b": np.zeros(3, "u1"),
        "o/O": np.zeros(1, bool),
        "big/L": np.zeros(1, "i8"),
    }
    arrays = {leaf.split("/")[0].split("[")[0]: each for leaf, each in leaves.items()}
    for leaf, (name, each) in zip(leaves, arrays.items(), strict=True):
        made.Branch(name, each, leaf)
    arrays["ll"] = np.zeros(2, "f4")
    made.Branch("ll", arrays["ll"], "p/F:q")
    items = {"v": "float", "vv": "vector<int>", "vb": "bool", "vc": "unsigned char", "vs": "string"}
    vectors = {name: ROOT.std.vector(each)() for name, each in items.items()}
    text = ROOT.std.string()
    for name, each in (vectors | {"s": text}).items():
        made.Branch(name, each)
    for idx in range(4):
        numbers = {
            **{"x": idx - 1.5, "n": idx, "b": 65 + idx, "u": 200 + idx, "o": idx % 2},
            **{"a": 10 * idx + np.arange(3), "w": idx + np.arange(6).reshape(3, 2) / 2},
            **{"m": idx + np.arange(6).reshape(2, 3), "c": [*b"c%d\0" % idx], "ll": [idx, -idx]},
            **{"sb": [65, 66, idx], "ub": 65 + idx, "big": 2**60 + idx},
        }
        for name, value in numbers.items():
            arrays[name][:] = value
        vectors["v"].clear()
        vectors["v"] += [0.5, 1.5, 2.5][: 3 - idx]
        if idx:
            vectors["vv"].push_back(list(range(idx)))
        vectors["vb"].push_back(idx != 1)
        vectors["vc"].push_back(65)
        vectors["vs"].push_back(f"q{idx}")
        text.assign(f"s{idx}")
        made.Fill()
    made.Write()


MAIN = {"event": [1, 2, 3, 4], "x": [10, 20, 30, 40]}
FRIEND = {"event": [1, 2, 3, 4], "y": [10, 20, 30, 40], "x": [-1, -2, -3, -4]}
SHUFFLED = {"event": [3, 1, 4, 2], "y": [30, 10, 40, 20]}
BY_RUN = {"run": [2, 1, 1, 2], "event": [5, 6, 5, 6], "y": [1, 2, 3, 4]}
FILES = {
    "objects": objects,
    "kinds": kinds,
    "buffered1": lambda: buffered(0, 40),
    "buffered2": lambda: buffered(20, 50),
    "cutflow1": lambda: cut_flow(ee=1, mumu=10, emu=100),
    "cutflow2": lambda: cut_flow(mumu=20, emu=200, ee=2),
    "main": lambda: tree("t", MAIN),
    "plainfriend": lambda: tree("u", FRIEND),
    "indexed": lambda: tree("u", SHUFFLED, lambda u: u.BuildIndex("event")),
    "indexed_twice": lambda: tree("u", BY_RUN, lambda u: u.BuildIndex("run", "event")),
    "indexed_early": lambda: tree("u", SHUFFLED, indexed_without_its_end),
    "reshuffled": lambda: tree("u", SHUFFLED, lambda u: u.SetBit(u.kEntriesReshuffled)),
    "withfriend": lambda: tree("t", MAIN, lambda t: t.AddFriend("u", "plainfriend.root")),
    "withindexed": lambda: tree("t", MAIN, lambda t: t.AddFriend("fr=u", "indexed.root")),
    "withchain": lambda: tree("t", MAIN, lambda t: t.AddFriend(chain_of("main.root"), "fr")),
    "withalias": lambda: tree(
        "t", MAIN, lambda t: (t.SetAlias("twice", "2*x"), t.SetAlias("same", "x"))
    ),
    "inside_1": lambda: with_friend_inside(10),
    "inside_2": lambda: with_friend_inside(20),
    "curves": curves,
    "cycles": with_backup,
    "part_1": lambda: tree("t", {"x": [1, 1]}),
    "part_2": lambda: tree("t", {"x": [2, 2]}),
}

JETS = {
    "run": "unsigned(1 + rdfentry_ / 16)",
    "q": "int(gRandom->Integer(7)) - 3",
    "met": "float(gRandom->Exp(30))",
    "w": "gRandom->Uniform(-0.5, 2)",
    "ok": "gRandom->Rndm() < 0.7",
    "pt": "ROOT::RVecF v(gRandom->Integer(5)); for (auto& a : v) a = gRandom->Exp(40); return v;",
    "tag": "ROOT::RVecI(pt) % 3",
}


def jets(stem, count):
    frame = ROOT.RDataFrame(count)
    for name, expression in JETS.items():
        frame = frame.Define(name, expression)
    frame.Snapshot("t", f"{stem}.root")


if __name__ == "__main__":
    os.chdir(FOLDER / "files")
    for stem, write in FILES.items():
        with ROOT.TFile(f"{stem}.root", "RECREATE"):
            write()
    jets("jets_1", 40)
    jets("jets_2", 25)
