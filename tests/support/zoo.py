"""A file with an object of each class. The same code writes and describes it on either engine."""

import importlib
from array import array

import numpy as np


def write(engine, path, seed):
    root = importlib.import_module(engine)
    rows = np.random.default_rng(seed).normal(5, 3, (200, 4)).tolist()
    with root.TFile(path, "RECREATE") as file:
        for item in [*_histograms(root, rows), *_graphs(root, rows), *_values(root, seed)]:
            file.WriteTObject(item, item.GetName())
        inner = file.mkdir("a/b") and file.Get("a/b")
        inner.WriteTObject(_cut_flow(root, seed), "cuts")
        bundle = root.TList()
        items = [_cut_flow(root, 0), root.TParameter["int"]("files", 1)]
        for item in items:
            bundle.Add(item)
        file.WriteTObject(bundle, "bundle", "SingleKey")
        bundle.Clear("nodelete")


def _histograms(root, rows):
    axes = [(4, 0.0, 10.0), (3, 1.0, 7.0), (2, 0.0, 8.0)]
    for count in (1, 2, 3):
        binning = [each for axis in axes[:count] for each in axis]
        for letter in "CSILFD":
            histogram = getattr(root, f"TH{count}{letter}")(f"h{count}{letter}", "t;x;y", *binning)
            for row in rows[:100]:
                histogram.Fill(*row[:count], *[abs(row[3])] * (letter in "FD"))
            yield histogram
        profile = getattr(root, f"TProfile{count}D".replace("1D", ""))(f"p{count}", "", *binning)
        for row in rows:
            profile.Fill(*row[: count + 1], 0.5)
        yield profile
    for name in ("THnD", "THnF", "THnSparseD", "THnSparseF"):
        bins, lows, highs = zip(*axes, strict=True)
        limits = array("d", lows), array("d", highs)
        many = getattr(root, name)(name.lower(), "t;a;b;c", 3, array("i", bins), *limits)
        many.Sumw2()
        for row in rows:
            many.Fill(array("d", row[:3]), 0.25)
        yield many
    styled = root.TH1F("styled", "#mu#mu", 3, array("d", [0, 1, 4, 10]))
    styled.Fill(rows[0][0])
    styled.SetLineColor(root.kRed + 1)
    styled.SetFillStyle(3004)
    styled.SetMarkerSize(1.5)
    styled.SetMaximum(12)
    styled.GetXaxis().SetLabelSize(0.0625)
    yield styled


def _cut_flow(root, seed):
    """Its labels come in an order that depends on the seed."""
    histogram = root.TH1D("cuts", "", 3, 0, 3)
    histogram.SetDirectory(root.nullptr)
    for idx in range(3):
        histogram.Fill(["all", "trigger", "muons"][(idx + seed) % 3], 10.0**idx)
    return histogram


def _graphs(root, rows):
    columns = [array("d", map(abs, column)) for column in zip(*rows[:3], strict=True)]
    for name, count in {"TGraph": 2, "TGraphErrors": 4, "TGraphAsymmErrors": 6}.items():
        graph = getattr(root, name)(3, *(columns * 2)[:count])
        graph.SetNameTitle(name.lower(), "points;x;y")
        graph.SetLineColor(4)
        yield graph
    efficiency = root.TEfficiency("efficiency", "t;x;share", 4, 0, 10)
    for row in rows:
        efficiency.Fill(row[1] > 4, row[0])
    yield efficiency


def _values(root, seed):
    yield root.TParameter["double"]("weights", 1.5 + seed)
    yield root.TParameter["Long64_t"]("events", 2**40 + seed)
    yield root.TParameter["int"]("most", seed, "M")
    yield root.TNamed("tag", "v7")
    yield root.TObjString("note")


def describe(engine, path):
    """The latest cycle of each object, by its path."""
    root = importlib.import_module(engine)
    if engine == "ROOT":
        root.gErrorAbortLevel = root.kWarning
    with root.TFile(path) as file:
        return _described(file)


def _described(item):
    own = [item.ClassName(), item.GetName(), item.GetTitle()]
    if item.InheritsFrom("TDirectory"):
        names = sorted({key.GetName() for key in item.GetListOfKeys()})
        return {name: _described(item.Get(name)) for name in names}
    if item.InheritsFrom("TList"):
        return [_described(each) for each in item]
    if item.InheritsFrom("TH1"):
        axis, cells = item.GetXaxis(), range(item.GetNcells())
        return [
            *own,
            [[item.GetBinContent(cell), item.GetBinError(cell)] for cell in cells],
            [item.GetEntries(), item.GetMean(), item.GetStdDev(), item.GetMaximum()],
            [[axis.GetBinLabel(bin), axis.GetBinUpEdge(bin)] for bin in (1, 2, 3)],
            [item.GetLineColor(), item.GetFillStyle(), item.GetMarkerSize()],
            [axis.GetTitle(), axis.GetLabelSize()],
        ]
    if item.InheritsFrom("THnBase"):
        flat = item.Projection(0, 1, 2, "E")
        return [*own, item.GetEntries(), item.GetAxis(1).GetTitle(), _described(flat)[3]]
    if item.InheritsFrom("TGraph"):
        getters = (item.GetPointX, item.GetPointY, item.GetErrorXlow, item.GetErrorYhigh)
        points = [[get(idx) for get in getters] for idx in range(item.GetN())]
        return [*own, points, item.GetLineColor(), item.GetXaxis().GetTitle()]
    if item.InheritsFrom("TEfficiency"):
        getters = (item.GetEfficiency, item.GetEfficiencyErrorUp)
        return [*own, [[get(bin) for get in getters] for bin in range(1, 5)]]
    return [*own, item.GetVal()] if own[0].startswith("TParameter") else own


def write_foreign(path):
    """In ROOT: objects that Skirret has no class for, one of them inside a histogram."""
    import ROOT

    with ROOT.TFile(path, "RECREATE"):
        fitted = ROOT.TH1F("fitted", "", 20, -3, 3)
        fitted.FillRandom("gaus", 1000)
        fitted.Fit("gaus", "Q0")
        polygons = ROOT.TH2Poly("polygons", "", 0, 2, 0, 2)
        polygons.AddBin(ROOT.TGraph(4, array("d", [0, 1, 1, 0]), array("d", [0, 0, 2, 2])))
        polygons.Fill(0.5, 1, 3)
        matrix = ROOT.TMatrixD(2, 2)
        matrix[0][1] = 7
        fitted.Write()
        polygons.Write()
        matrix.Write("matrix")


def describe_foreign(path):
    import ROOT

    ROOT.gErrorAbortLevel = ROOT.kWarning
    with ROOT.TFile(path) as file:
        function = file.Get("fitted").GetFunction("gaus")
        return [
            [function.Eval(0.5), function.GetParError(1), function.GetChisquare()],
            file.Get("polygons").GetBinContent(1),
            file.Get("matrix")(0, 1),
        ]
