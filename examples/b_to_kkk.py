"""The decay of a charged B meson into three kaons, and its charge asymmetry.

It is meant for LHCb's open data set "Matter Antimatter Differences (B meson decays to three
hadrons)", whose files are B2HHH_MagnetDown.root and B2HHH_MagnetUp.root. Masses are in MeV.
"""

import common
from skirret import ROOT

KAON_MASS = 493.677
B_MASS = 5279.4
TRACKS = (1, 2, 3)

with common.arguments(__doc__, "b_to_kkk") as (file, output):
    events = kaons = ROOT.RDataFrame("DecayTree", file)
    for n in TRACKS:
        is_kaon = f"!H{n}_isMuon && H{n}_ProbK > 0.5 && H{n}_ProbPi < 0.5"
        kaon = f"ROOT::Math::PxPyPzMVector(H{n}_PX, H{n}_PY, H{n}_PZ, {KAON_MASS})"
        kaons = kaons.Filter(is_kaon, f"track {n} is a kaon").Define(f"k{n}", kaon)
    mesons = (
        kaons.Define("mass", "(k1 + k2 + k3).M()")
        .Define("charge", "H1_Charge + H2_Charge + H3_Charge")
        .Filter("abs(charge) == 1", "unit charge")
    )
    masses = [
        mesons.Filter(f"charge == {charge}").Histo1D(
            (name, "Three kaons;mass (MeV);candidates", 50, 5050, 5550), "mass"
        )
        for name, charge in (("B_plus", 1), ("B_minus", -1))
    ]

    # The two neutral pairs are those with the kaon whose charge is not the meson's.
    signal = mesons.Filter(f"abs(mass - {B_MASS}) < 50", "near the B mass").Define(
        "neutral_pairs",
        """
        ROOT::RVecD squares{(k2 + k3).M2(), (k1 + k3).M2(), (k1 + k2).M2()};
        ROOT::RVecI charges{H1_Charge, H2_Charge, H3_Charge};
        return Sort(squares[charges == charge]) / 1e6;
        """,
    )
    dalitz = (
        signal.Define("low", "neutral_pairs[0]")
        .Define("high", "neutral_pairs[1]")
        .Histo2D(
            ("dalitz", "Dalitz plot;low (GeV^2);high (GeV^2)", 30, 0, 15, 50, 0, 25), "low", "high"
        )
    )
    asymmetry = signal.Mean("charge")

    events.Report().Print()
    print(f"The raw asymmetry (B- less B+, over both) is {-asymmetry.GetValue():.4f}")
    common.save(output, [masses, [dalitz]])
