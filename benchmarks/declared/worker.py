"""One script for ROOT and for Skirret, on one thread: `worker.py ENGINE QUERY FILE`."""

import importlib
import sys
from pathlib import Path
from typing import Any

from ..analyses import axes
from ..protocol import Answer, serve, timed


def adl6(events: Any) -> list[Any]:
    """Books ADL 6, with the trijet chosen by the declared `best_trijet`."""
    vectors = "ROOT::VecOps::Construct<Vector>(Jet_pt, Jet_eta, Jet_phi, Jet_mass)"
    tops = (
        events.Filter("nJet >= 3")
        .Define("jets", f"ROOT::VecOps::Construct<ROOT::Math::XYZTVector>({vectors})")
        .Define("top", "best_trijet(jets, Jet_btag)")
        .Define("top_pt", "top.pt")
        .Define("top_btag", "top.btag")
    )
    return [
        tops.Histo1D(("", "", *axes.TRIJET_PT), "top_pt"),
        tops.Histo1D(("", "", *axes.BTAG), "top_btag"),
    ]


def adl7(events: Any) -> list[Any]:
    """Books ADL 7, with the jets selected by the declared `are_isolated`."""
    isolated = " && ".join(
        f"are_isolated(Jet_eta, Jet_phi, {kind}_pt, {kind}_eta, {kind}_phi)"
        for kind in ("Muon", "Electron")
    )
    jets = events.Define("is_isolated", isolated).Define(
        "ht", "Sum(Jet_pt[is_isolated && Jet_pt > 30])"
    )
    return [jets.Histo1D(("", "", *axes.JET_SUM), "ht")]


def adl8(events: Any) -> list[Any]:
    """Books ADL 8, with the third lepton chosen by the declared `extra_lepton`."""
    events = events.Filter("nMuon + nElectron > 2")
    for member in ("pt", "eta", "phi", "mass", "charge"):
        events = events.Define(member, f"Concatenate(Muon_{member}, Electron_{member})")
    triples = (
        events.Define("flavour", "Concatenate(ROOT::RVecI(nMuon, 0), ROOT::RVecI(nElectron, 1))")
        .Define("extra", "extra_lepton(pt, eta, phi, mass, charge, flavour)")
        .Filter("extra >= 0")
        .Define("mt", "sqrt(2. * pt[extra] * MET_pt * (1 - cos(double(phi[extra]) - MET_phi)))")
    )
    return [triples.Histo1D(("", "", *axes.MET), "mt")]


def shared_generator(events: Any) -> list[Any]:
    """Books two expressions that draw from one generator, and so alternate entry by entry."""
    events = events.Define("met", "smeared(MET_pt, rdfentry_ == 0)").Define(
        "sum", "smeared(MET_sumEt) / 10"
    )
    return [events.Histo1D(("", "", *axes.MET), column) for column in ("met", "sum")]


def smeared_lists(events: Any) -> list[Any]:
    """Books built-in steps on two lists that one generator has smeared."""
    events = events.Define("jets", "smeared_list(Jet_pt, rdfentry_ == 0)")
    events = events.Define("muons", "smeared_list(Muon_pt)").Filter("Sum(jets > 40) > 1")
    return [events.Define("sum", "Sum(jets) + Sum(muons)").Histo1D(("", "", *axes.JET_SUM), "sum")]


def circle(events: Any) -> list[Any]:
    """Books the radii of random points, as in ROOT's tutorial df012. Reads no column."""
    draw = "gRandom->Uniform(-1, 1)"
    radius = "double sum = 0; for (auto each : point) sum += each * each; return sqrt(sum);"
    points = (
        events.Filter("if (rdfentry_ == 0) gRandom->SetSeed(1); return true;")
        .Define("x", draw)
        .Define("y", draw)
        .Define("point", "std::array<double, 2>{x, y}")
        .Define("r", radius)
    )
    return [points.Filter("r <= 1").Histo1D(("", "", 10, 0, 1), "r")]


QUERIES = {
    "ADL 6": adl6,
    "ADL 7": adl7,
    "ADL 8": adl8,
    "One generator": shared_generator,
    "Smeared lists": smeared_lists,
    "Circle": circle,
}


def main() -> None:
    """Declares `functions.hpp`, then runs the query on each request."""
    engine, query, path = sys.argv[1:]
    ROOT = importlib.import_module(engine)
    # ROOT starts with one thread, and warns if it is told so again.
    if ROOT.IsImplicitMTEnabled():
        ROOT.DisableImplicitMT()
    ROOT.gSystem.Load("libMathCore")
    ROOT.gInterpreter.Declare(f'#include "{Path(__file__).with_name("functions.hpp")}"')

    def analysis() -> Answer:
        filled = [result.GetValue() for result in QUERIES[query](ROOT.RDataFrame("Events", path))]
        return [[h.GetBinContent(idx) for idx in range(h.GetNbinsX() + 2)] for h in filled]

    serve(lambda: timed(analysis, digest=list))


if __name__ == "__main__":
    main()
