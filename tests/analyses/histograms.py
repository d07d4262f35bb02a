"""How histograms are filled, and what their methods do."""

from array import array

from fixtures.contents import PROBED_AXES


def weights(ROOT, path):
    frame = ROOT.RDataFrame("Events", path)
    model = ("h", "", 12, 20, 80)
    pairs = [
        ("MET_pt", "genWeight"),
        ("MET_pt", "nJet"),
        ("MET_pt", "Jet_eta"),
        ("Jet_pt", "genWeight"),
        ("Jet_pt", "Jet_eta"),
        ("Jet_pt", "Jet_pt"),
    ]
    return {f"{value} by {weight}": frame.Histo1D(model, value, weight) for value, weight in pairs}


def integers(ROOT, path):
    frame = ROOT.RDataFrame("Events", path)
    columns = ["nJet", "HLT_IsoMu24", "Muon_charge", "Muon_tightId", "Jet_jetId"]
    return {column: frame.Histo1D(("h", "", 7, -1, 6), column) for column in columns}


def models(ROOT, path):
    frame = ROOT.RDataFrame("Events", path)
    model = ROOT.RDF.TH1DModel("met", "Missing momentum;p_{T} (GeV);Events", 5, 0.0, 100.0)
    return {
        "object": frame.Histo1D(model, "MET_pt"),
        "reused": frame.Histo1D(model, "Jet_pt"),
        "one bin": frame.Histo1D(("one", "A plain title", 1, 10, 20), "MET_pt"),
        "only overflow": frame.Histo1D(("over", "", 3, -2, -1), "MET_pt"),
        "only underflow": frame.Histo1D(("under", "", 3, 1e6, 2e6), "MET_pt"),
    }


def automatic_range(ROOT, path):
    """With at most 1000 fills each: beyond that, ROOT's axis depends on the order of the values."""
    frame = (
        ROOT.RDataFrame("Events", path)
        .Filter("run == 1")
        .Define("digit", "event % 10")
        .Define("five", "5")
        .Define("zero", "0.0")
        .Define("negative", "-MET_pt - 100")
        .Define("tiny", "MET_phi * 1e-7")
    )
    columns = ["MET_pt", "MET_phi", "Muon_eta", "digit", "five", "zero", "negative", "tiny"]
    return {
        **{column: frame.Histo1D(column) for column in columns},
        "weighted": frame.Histo1D("MET_pt", "genWeight"),
        "model": frame.Histo1D(("h", "", 10, 0, 0), "MET_pt"),
    }


def edges(ROOT, path):
    frame = ROOT.RDataFrame("t", path)
    return {
        f"{column} on {axis}": frame.Histo1D(("h", "", *axis), column, "weight")
        for axis in PROBED_AXES
        for column in ("x", "xf")
    }


def edges_without_weights(ROOT, path):
    frame = ROOT.RDataFrame("t", path)
    return {
        f"{column} on {axis}": frame.Histo1D(("h", "", *axis), column)
        for axis in PROBED_AXES
        for column in ("x", "xf")
    }


def not_finite(ROOT, path):
    frame = ROOT.RDataFrame("t", path)
    model = ("h", "", 4, -1, 3)
    return {
        "values": frame.Histo1D(model, "special"),
        "lists": frame.Histo1D(model, "gaps"),
        "NaN weight": frame.Filter("b && i != 0").Histo1D(model, "x", "special"),
        "sum": frame.Sum("special"),
        "mean": frame.Mean("gaps"),
    }


def more_axes(ROOT, path):
    frame = ROOT.RDataFrame("Events", path).Define("w", "nJet * 0.5 - 0.25")
    x, y, z = (2, 10, 50), (2, -2, 1), (1, 0, 3)
    uneven = (3, array("d", [0, 20, 25, 60]))
    return {
        "uneven": frame.Histo1D(("h", "", *uneven), "MET_pt", "w"),
        "uneven on edges": frame.Histo1D(("h", "", 2, array("d", [1, 2, 4])), "nJet"),
        "2D": frame.Histo2D(("h", "Title;x;y;z", *x, *y), "MET_pt", "MET_phi"),
        "2D, a number beside lists": frame.Histo2D(("h", "", *x, *y), "MET_pt", "Jet_eta", "w"),
        "2D, uneven": frame.Histo2D(ROOT.RDF.TH2DModel("h", "", *uneven, *y), "Jet_pt", "Jet_eta"),
        "3D": frame.Histo3D(("h", "", *x, *y, *z), "MET_pt", "MET_phi", "nJet", "w"),
        "profile": frame.Profile1D(("p", "", *x), "Jet_pt", "Jet_eta"),
        "profile with limits": frame.Profile1D(("p", "", *x, -1, 2, "s"), "MET_pt", "MET_phi", "w"),
        "2D profile": frame.Profile2D(("p", "", *x, *y), "MET_pt", "MET_phi", "nJet", "w"),
    }


def methods(ROOT, path):
    frame = ROOT.RDataFrame("Events", path).Define("w", "nJet + 0.5")
    model = ("h", "", 5, 10, 60)
    booked = {
        "plain": frame.Histo1D(model, "MET_pt"),
        "part": frame.Filter("nJet > 2").Histo1D(model, "MET_pt"),
        "weighted": frame.Histo1D(model, "MET_pt", "w"),
        "flat": frame.Histo2D(("h", "", 2, 0, 60, 2, -2, 2), "MET_pt", "MET_phi", "w"),
        "profile": frame.Profile1D(("p", "", 4, 10, 50), "MET_pt", "nJet", "w"),
    }
    plain, part, weighted, flat, profile = (each.GetValue() for each in booked.values())
    edges = array("d", [20, 30, 60])
    changes = {
        "Add": (plain, lambda h: h.Add(part)),
        "Add with a factor": (plain, lambda h: h.Add(weighted, 0.5)),
        "subtract": (weighted, lambda h: h.Add(part, -1)),
        "Add two": (part, lambda h: h.Add(plain, weighted, 2, 3)),
        "Scale": (plain, lambda h: h.Scale(0.1)),
        "Scale by width": (weighted, lambda h: h.Scale(2, "width")),
        "Divide": (part, lambda h: h.Divide(plain)),
        "Divide with errors": (part, lambda h: h.Divide(weighted)),
        "Divide two": (weighted, lambda h: h.Divide(part, weighted, 2, 3)),
        "efficiency": (plain, lambda h: h.Divide(part, plain, 1, 1, "B")),
        "Multiply": (weighted, lambda h: h.Multiply(part)),
        "SetBinContent": (plain, lambda h: (h.SetBinContent(2, 7.5), h.SetBinContent(99, 1))),
        "SetBinError": (plain, lambda h: h.SetBinError(1, 3)),
        "Sumw2": (plain, lambda h: (h.Sumw2(), h.SetBinContent(1, 0))),
        "Fill": (plain, lambda h: (h.Fill(15), h.Fill(-1), h.Fill(33, 2.5))),
        "Reset": (weighted, lambda h: (h.Reset(), h.Fill(20))),
        "Rebin": (weighted, lambda h: h.Rebin(5)),
        "Rebin with a rest": (weighted, lambda h: h.Rebin(2)),
        "titles": (
            plain,
            lambda h: (h.SetName("n"), h.SetTitle("t;x;y"), h.GetXaxis().SetTitle("X")),
        ),
        "2D Scale and Add": (flat, lambda h: (h.Scale(3), h.Add(flat), h.Fill(5, 1, 2))),
        "2D SetBinContent": (flat, lambda h: h.SetBinContent(1, 2, 4)),
        "2D RebinY": (flat, lambda h: h.RebinY(2)),
        "profile Add": (profile, lambda h: h.Add(profile, 2)),
        "profile Scale": (profile, lambda h: h.Scale(2)),
        "profile Rebin": (profile, lambda h: h.Rebin(2)),
    }
    results = {}
    for name, (original, change) in changes.items():
        change(results.setdefault(name, original.Clone()))
    made = ROOT.TH1D("made", "", 2, edges)
    made.Fill(25, 2)
    numbers = [
        weighted.Integral("width"),
        weighted.Integral(2, 3, "width"),
        weighted.GetSumOfWeights(),
    ]
    numbers += [weighted.GetMinimum(), weighted.GetMeanError(), weighted.GetEffectiveEntries()]
    return results | {
        "Rebin to edges": weighted.Rebin(2, "new", edges),
        "made": made,
        "numbers": numbers,
    }
