"""The mass spectrum of muon pairs.

It is meant for the CMS open data set "DoubleMuParked" of 2012, in its reduced NanoAOD form.
"""

import common
from skirret import ROOT

with common.arguments(__doc__, "dimuon") as (file, output):
    events = ROOT.RDataFrame("Events", file)
    pairs = (
        events.Filter("nMuon == 2", "two muons")
        .Filter("Muon_charge[0] != Muon_charge[1]", "opposite charges")
        .Define("mass", "InvariantMass(Muon_pt, Muon_eta, Muon_phi, Muon_mass)")
    )
    mass = pairs.Histo1D(("mass", "Muon pairs;mass (GeV);pairs per 0.5 GeV", 240, 0, 120), "mass")

    events.Report().Print()
    common.save(output, [[mass]], scale="log")
