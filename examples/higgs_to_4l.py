"""The Higgs boson's decay into two Z bosons, and on into four electrons or muons.

It is meant for the CMS open data sets "SMHiggsToZZTo4L", "DoubleMuParked" and "DoubleElectron" of
2012, in their reduced NanoAOD form.
"""

import common
from skirret import ROOT

Z_MASS = 91.1876

with common.arguments(__doc__, "higgs_to_4l") as (file, output):
    events = ROOT.RDataFrame("Events", file)
    leptons = events.Define(
        "is_good",
        """Concatenate(
            Muon_pt > 5 && abs(Muon_eta) < 2.4 && Muon_pfRelIso04_all < 0.4,
            Electron_pt > 7 && abs(Electron_eta) < 2.5 && Electron_pfRelIso03_all < 0.4)""",
    ).Filter("Sum(is_good) == 4", "four leptons")
    for name in ("pt", "eta", "phi", "mass"):
        leptons = leptons.Define(name, f"Concatenate(Muon_{name}, Electron_{name})[is_good]")

    # A lepton and its antiparticle have codes that add up to zero.
    candidates = (
        leptons.Define("code", "Concatenate(13 * Muon_charge, 11 * Electron_charge)[is_good]")
        .Filter("Sum(code) == 0", "two neutral pairs")
        .Define("p4", "ROOT::VecOps::Construct<ROOT::Math::PtEtaPhiMVector>(pt, eta, phi, mass)")
        .Define(
            "first_pair",
            f"""
            auto pairs = Combinations(pt, 2);
            auto a = pairs[0], b = pairs[1];
            auto masses = InvariantMasses(Take(pt, a), Take(eta, a), Take(phi, a), Take(mass, a),
                                          Take(pt, b), Take(eta, b), Take(phi, b), Take(mass, b));
            auto is_neutral = Take(code, a) + Take(code, b) == 0;
            auto best = ArgMin(Where(is_neutral, abs(masses - {Z_MASS}), 1e9));
            return ROOT::RVecUL{{a[best], b[best]}};
            """,
        )
        .Define("z1", "Sum(Take(p4, first_pair), ROOT::Math::PtEtaPhiMVector())")
        .Define("z2", "Sum(Drop(p4, first_pair), ROOT::Math::PtEtaPhiMVector())")
        .Filter("z1.M() > 40 && z1.M() < 120 && z2.M() > 12 && z2.M() < 120", "two Z bosons")
        .Define("higgs_mass", "(z1 + z2).M()")
    )
    model = ("mass", "Four leptons;mass (GeV);events per 2 GeV", 55, 70, 180)
    mass = candidates.Histo1D(model, "higgs_mass")

    events.Report().Print()
    common.save(output, [[mass]])
