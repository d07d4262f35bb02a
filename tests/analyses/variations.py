"""Vary and VariationsFor."""


def systematics(ROOT, path):
    frame = (
        ROOT.RDataFrame("Events", path)
        .Define("early", "MET_pt + 1")
        .Define("w", "1.")
        .Vary("MET_pt", "ROOT::RVecF{MET_pt * 0.9f, MET_pt * 1.1f}", ["down", "up"])
        .Vary("w", "ROOT::RVecD{0.5, 1.0 * nJet, MET_pt}", 3, "sf")
        .Vary(
            ["Jet_pt", "Jet_eta"],
            "ROOT::RVec<ROOT::RVec<ROOT::RVecF>>{{Jet_pt + 5, Jet_pt - 5}, {Jet_eta, Jet_eta * 2}}",
            ["a", "b"],
            "jets",
        )
        .Define("good", "Jet_pt[Jet_pt > 30 && abs(Jet_eta) < 2]")
    )
    passed = frame.Filter("MET_pt > 20", "met").Filter("good.size() > 0", "jet")
    results = {
        "histogram": passed.Histo1D(("h", "", 2, 30, 90), "good", "w"),
        "count": passed.Count(),
        "sum": frame.Sum("w"),
        "defined before": frame.Sum("early"),
        "mean": frame.Mean("good"),
        "range": passed.Range(10).Sum("event"),
    }
    return {name: ROOT.RDF.Experimental.VariationsFor(result) for name, result in results.items()}
