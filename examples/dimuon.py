"""The mass spectrum of muon pairs.

It runs on the synthetic sample beside it, or on any NanoAOD-like file, such as those of the CMS
open data set "DoubleMuParked" of 2012.
"""

import argparse
from pathlib import Path

from matplotlib.figure import Figure
from skirret import ROOT

SAMPLE = Path(__file__).parent / "data" / "dimuon.root"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", default=SAMPLE)
    parser.add_argument("-o", "--output", default="dimuon.png")
    arguments = parser.parse_args()

    events = ROOT.RDataFrame("Events", arguments.file)
    pairs = (
        events.Filter("nMuon == 2", "two muons")
        .Filter("Muon_charge[0] != Muon_charge[1]", "opposite charges")
        .Define("mass", "InvariantMass(Muon_pt, Muon_eta, Muon_phi, Muon_mass)")
    )
    mass = pairs.Histo1D(("mass", "Muon pairs;mass (GeV);pairs per 0.5 GeV", 240, 0, 120), "mass")
    cut_flow = events.Report()

    cut_flow.Print()
    figure = Figure(layout="constrained")
    mass.plot(figure.subplots()).set_yscale("log")
    figure.savefig(arguments.output, dpi=150)
    print(f"The mass plot is in {arguments.output}")


if __name__ == "__main__":
    main()
