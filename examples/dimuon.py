"""The mass spectrum of muon pairs: the Z over its background, and a fit of the J/psi.

It is meant for the CMS open data set "DoubleMuParked" of 2012, in its reduced NanoAOD form.
"""

from typing import Any

import common
from skirret import ROOT


def draw_z(data: Any) -> None:
    """Stacks the two parts of a fit below the data, and shows the ratio."""
    model = ROOT.TF1("model", "breitwigner(0) + expo(3)", 40, 120)
    model.SetParameters(data.Integral("width"), 91, 4, 4, -0.04)
    data.Fit(model, "LQN")

    stack = ROOT.THStack("z", ";m_{#mu#mu} (GeV);pairs / 2 GeV")
    legend = ROOT.TLegend(0.16, 0.6, 0.42, 0.85)
    legend.AddEntry(data, "Data", "ep")
    parts = [
        ("Continuum", "expo", 3, ROOT.kP6Yellow),
        ("Z #rightarrow #mu#mu", "breitwigner", 0, ROOT.kP6Blue),
    ]
    for name, shape, first, colour in parts:
        function = ROOT.TF1(shape + "_part", shape, 40, 120)
        for idx in range(function.GetNpar()):
            function.SetParameter(idx, model.GetParameter(first + idx))
        part = data.Clone(shape)
        part.Reset()
        part.Add(function)
        part.SetFillColor(colour)
        stack.Add(part)
        legend.AddEntry(part, name, "f")
    stack.SetMinimum(1)
    stack.GetXaxis().SetTitleOffset(1.2)

    ROOT.gPad.SetLogy()
    plot = ROOT.TRatioPlot(stack, data)
    plot.Draw()
    plot.GetLowerRefYaxis().SetTitle("fit / data")
    plot.GetLowerRefYaxis().SetRangeUser(0, 2.4)
    plot.GetUpperPad().cd()
    legend.SetBorderSize(0)
    legend.Draw()


def draw_j_psi(data: Any) -> None:
    """Draws the data with a likelihood fit of a Gaussian peak on a flat background."""
    model = ROOT.TF1("peak", "gaus(0) + pol0(3)", 2.8, 3.4)
    model.SetParameters(data.GetMaximum(), 3.1, 0.04, 1)
    model.SetParNames("Height", "Mass", "Width", "Background")
    data.GetXaxis().SetTitleOffset(1.2)
    data.Draw("E")
    data.Fit(model, "LQ")


with common.arguments(__doc__, "dimuon") as (file, output):
    events = ROOT.RDataFrame("Events", file)
    pairs = (
        events.Filter("nMuon == 2", "two muons")
        .Filter("Muon_charge[0] != Muon_charge[1]", "opposite charges")
        .Define("mass", "InvariantMass(Muon_pt, Muon_eta, Muon_phi, Muon_mass)")
    )
    mass = pairs.Histo1D(("mass", "Muon pairs;mass (GeV);pairs per 0.5 GeV", 240, 0, 120), "mass")
    z = pairs.Histo1D(("z", "", 40, 40, 120), "mass")
    j_psi = pairs.Histo1D(("J/#psi", ";m_{#mu#mu} (GeV);pairs / 15 MeV", 40, 2.8, 3.4), "mass")

    events.Report().Print()
    if output.endswith(".root"):
        common.save(output, [[mass]])
    else:
        ROOT.gStyle.SetOptStat("n")
        ROOT.gStyle.SetOptFit(111)
        ROOT.gStyle.SetStatW(0.17)
        canvas = ROOT.TCanvas("dimuon", "", 1304, 588)
        canvas.Divide(2)
        for number, (draw, data) in enumerate([(draw_z, z), (draw_j_psi, j_psi)], 1):
            canvas.cd(number)
            data.SetMarkerStyle(ROOT.kFullCircle)
            data.SetLineColor(ROOT.kBlack)
            draw(data.GetValue())
        canvas.SaveAs(output)
        print(f"The picture is in {output}")
