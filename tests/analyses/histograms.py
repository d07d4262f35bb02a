"""How Histo1D fills and bins."""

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
