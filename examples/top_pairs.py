"""Top quark pairs with one lepton and jets, under two systematic uncertainties.

It is meant for the CMS open data set "TT_TuneCUETP8M1_13TeV-powheg-pythia8" of 2015, in the NanoAOD
form that the Analysis Grand Challenge uses.
"""

import common
from skirret import ROOT

with common.arguments(__doc__, "top_pairs") as (file, output):
    events = ROOT.RDataFrame("Events", file)
    selected = (
        events.Filter(
            """Sum(Muon_pt > 30 && abs(Muon_eta) < 2.1 && Muon_tightId)
             + Sum(Electron_pt > 30 && abs(Electron_eta) < 2.1 && Electron_cutBased == 4) == 1""",
            "one lepton",
        )
        .Vary(
            "Jet_pt",
            "ROOT::RVec<ROOT::RVecF>{Jet_pt * 0.97f, Jet_pt * 1.03f}",
            ["down", "up"],
            "jes",
        )
        .Define("is_jet", "Jet_pt > 30 && abs(Jet_eta) < 2.4")
        .Filter("Sum(is_jet) >= 4", "four jets")
        .Define("is_tagged", "Jet_btagCSVV2[is_jet] > 0.5")
        .Filter("Sum(is_tagged) >= 2", "two b tags")
        .Define("weight", "genWeight > 0 ? 1. : -1.")
        .Vary(
            "weight",
            "weight * pow(ROOT::RVecD{0.95, 1.05}, Sum(is_tagged))",
            ["down", "up"],
            "btag",
        )
    )
    # The top quark that decays into jets is the tagged trio with the highest transverse momentum.
    tops = selected.Define(
        "top_mass",
        """
        auto jets = ROOT::VecOps::Construct<ROOT::Math::PtEtaPhiMVector>(
            Jet_pt, Jet_eta, Jet_phi, Jet_mass)[is_jet];
        auto px = (Jet_pt * cos(Jet_phi))[is_jet], py = (Jet_pt * sin(Jet_phi))[is_jet];
        auto trios = Combinations(px, 3);
        auto a = trios[0], b = trios[1], c = trios[2];
        auto pt = hypot(Take(px, a) + Take(px, b) + Take(px, c),
                        Take(py, a) + Take(py, b) + Take(py, c));
        auto best = ArgMax(pt * (Take(is_tagged, a) || Take(is_tagged, b) || Take(is_tagged, c)));
        return (jets[a[best]] + jets[b[best]] + jets[c[best]]).M();
        """,
    )
    nominal = tops.Histo1D(
        ("mass", "Three jets;mass (GeV);events", 25, 50, 550), "top_mass", "weight"
    )
    varied = ROOT.RDF.Experimental.VariationsFor(nominal)

    selected.Report().Print()
    keys = sorted(map(str, varied.GetKeys()))
    for key in keys:
        print(f"{key:10} {varied[key].Integral():.1f} events")
    common.save(output, [[varied[key] for key in keys]])
