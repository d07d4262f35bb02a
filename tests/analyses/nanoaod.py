"""Physics analyses of CMS's NanoAOD: the real files, and our imitation."""


def dimuon(ROOT, path):
    frame = ROOT.RDataFrame("Events", path)
    pairs = (
        frame.Filter("nMuon == 2", "two muons")
        .Filter("Muon_charge[0] != Muon_charge[1]", "opposite charges")
        .Filter("All(abs(Muon_eta) < 2.1)", "central")
    )
    return {
        "count": pairs.Count(),
        "leading": pairs.Define("pt", "Max(Muon_pt)").Histo1D(("pt", "", 20, 0, 100), "pt"),
        "report": frame.Report(),
    }


def dimuon_mass(ROOT, path):
    frame = (
        ROOT.RDataFrame("Events", path)
        .Filter("nMuon >= 2")
        .Define("pair", "Combinations(Muon_pt, 2)")
        .Define("opposite", "Take(Muon_charge, pair[0]) != Take(Muon_charge, pair[1])")
    )
    members = [
        f"Take(Muon_{member}, pair[{side}])"
        for side in (0, 1)
        for member in ("pt", "eta", "phi", "mass")
    ]
    frame = frame.Define("pairs", f"InvariantMasses({', '.join(members)})[opposite]")
    frame = frame.Define("all", "InvariantMass(Muon_pt, Muon_eta, Muon_phi, Muon_mass)")
    return {
        "pairs": frame.Histo1D(("pairs", "", 30, 0, 120), "pairs"),
        # In float, this formula is mostly rounding error for a light pair.
        "all": frame.Filter("all > 20").Histo1D(("all", "", 25, 20, 120), "all"),
    }


def jets(ROOT, path):
    """The first four ADL benchmarks."""
    frame = ROOT.RDataFrame("Events", path)
    central = frame.Define("central", "Jet_pt[abs(Jet_eta) < 1]")
    two_jets = frame.Filter("Sum(Jet_pt > 40) > 1", "two jets")
    return {
        "met": frame.Histo1D(("met", "", 40, 0, 200), "MET_pt"),
        "all": frame.Histo1D(("all", "", 30, 15, 60), "Jet_pt"),
        "central": central.Histo1D(("central", "", 30, 15, 60), "central"),
        "two jets": two_jets.Histo1D(("met", "", 100, 0, 200), "MET_pt"),
        "report": frame.Report(),
    }


def trijet(ROOT, path):
    """The sixth ADL benchmark: the momentum of the three jets whose mass is nearest the top's."""
    frame = (
        ROOT.RDataFrame("Events", path)
        .Filter("nJet >= 3")
        .Define("px", "Jet_pt * cos(Jet_phi * 1.0)")
        .Define("py", "Jet_pt * sin(Jet_phi * 1.0)")
        .Define("pz", "Jet_pt * sinh(Jet_eta * 1.0)")
        .Define("e", "sqrt(px * px + py * py + pz * pz + Jet_mass * Jet_mass)")
        .Define("trio", "Combinations(Jet_pt, 3)")
    )
    for part in ("px", "py", "pz", "e"):
        total = " + ".join(f"Take({part}, trio[{position}])" for position in range(3))
        frame = frame.Define(f"t{part}", total)
    frame = (
        frame.Define("mass", "sqrt(te * te - tpx * tpx - tpy * tpy - tpz * tpz)")
        .Define("best", "ArgMin(abs(mass - 172.5))")
        .Define("pt", "hypot(tpx[best], tpy[best])")
    )
    return {"pt": frame.Histo1D(("pt", "", 30, 0, 300), "pt"), "best": frame.Sum("best")}


def isolation(ROOT, path):
    frame = (
        ROOT.RDataFrame("Events", path)
        .Define("pair", "Combinations(Muon_pt, Jet_pt)")
        .Define("muon", "pair[0]")
        .Define("jet", "pair[1]")
        .Define(
            "distance",
            "DeltaR(Take(Muon_eta, muon), Take(Jet_eta, jet),"
            " Take(Muon_phi, muon), Take(Jet_phi, jet))",
        )
        .Define("recoil", "abs(DeltaPhi(Jet_phi, MET_phi))")
    )
    return {
        "distance": frame.Histo1D(("distance", "", 20, 0, 6.1), "distance"),
        "recoil": frame.Histo1D(("recoil", "", 16, 0, 3.2), "recoil"),
        "isolated": frame.Filter("nMuon > 0 && All(distance > 0.4)").Count(),
    }
