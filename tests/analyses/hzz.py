"""An analysis of the H to ZZ sample that uproot's tests use."""


def z_candidates(ROOT, path):
    frame = ROOT.RDataFrame("events", path)
    selected = (
        frame.Filter("triggerIsoMu24", "trigger")
        .Define("isolated", "Muon_Iso < 5")
        .Filter("Sum(isolated) == 2", "two isolated muons")
        .Filter("Sum(Muon_Charge[isolated]) == 0", "neutral")
    )
    for part in ("E", "Px", "Py", "Pz"):
        selected = selected.Define(part, f"Sum(Muon_{part}[isolated] * 1.0)")
    selected = selected.Define("mass", "sqrt(E * E - Px * Px - Py * Py - Pz * Pz)")
    jets = frame.Define("pt", "sqrt(Jet_Px * Jet_Px + Jet_Py * Jet_Py)[Jet_ID]")
    return {
        "mass": selected.Histo1D(("mass", "", 60, 60, 120), "mass", "EventWeight"),
        "jets": jets.Histo1D(("jets", "", 50, 0, 250), "pt"),
        "count": selected.Count(),
        "weight": selected.Sum("EventWeight"),
        "hardest": frame.Max("Muon_E"),
        "report": frame.Report(),
    }
