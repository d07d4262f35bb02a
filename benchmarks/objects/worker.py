"""The queries on Skirret, on one thread: `worker.py QUERY FILE`."""

import sys
from collections.abc import Callable
from pathlib import Path

from skirret import ROOT, RDataFrame

from ..protocol import Answer, serve, timed


def functions(path: str) -> RDataFrame:
    """Defines `x` as the recoil mass of an EDM4hep muon pair, through declared C++."""
    events = RDataFrame("Events", path)
    ROOT.gInterpreter.Declare(f'#include "{Path(__file__).with_name("functions.hpp")}"')
    events = events.Define("muons", "hard_ones(Muons, Particles)")
    return events.Filter("is_opposite_pair(muons)").Define("x", "recoil_mass(muons)")


def members(path: str) -> RDataFrame:
    """Defines `x` as the neutral energy of EDM4hep dimuon events, through expressions alone."""
    return (
        RDataFrame("Events", path)
        .Filter("Muons.size() == 2")
        .Filter("auto p = Particles[Muons[0].index].momentum; return p.x * p.x + p.y * p.y > 100;")
        .Define("x", "Sum(Particles.energy[Particles.charge == 0])")
    )


def delphes(path: str) -> RDataFrame:
    """Defines `x` as summed jet pT plus MET, in Delphes events with a muon and a b-tag."""
    return (
        RDataFrame("Events", path)
        .Filter("Sum(Muon.PT > 20 && Muon.IsolationVar < 0.1f) == 1")
        .Filter("Any(Jet.BTag)")
        .Define("x", "Sum(Jet.PT[abs(Jet.Eta) < 2.5f]) + MissingET.MET[0]")
    )


def dijet(jets: str) -> Callable[[str], RDataFrame]:
    """Returns a query that defines `x` as the dijet mass, from an expression for the jets."""
    return lambda path: (
        RDataFrame("Events", path)
        .Define("jets", jets)
        .Filter("jets.size() > 1 && jets[0].Pt() > 30")
        .Define("x", "(jets[0] + jets[1]).M()")
    )


def join(path: str) -> RDataFrame:
    """Defines `x` from a tree and its friend, matched through an index on `event`."""
    events, scores = (ROOT.TFile(path).Get(name) for name in ("Events", "Scores"))
    scores.BuildIndex("event")
    events.AddFriend(scores)
    return RDataFrame(events).Define("x", "met * score")


QUERIES = {
    "functions": functions,
    "members": members,
    "delphes": delphes,
    "flat": dijet("Construct<ROOT::Math::PxPyPzEVector>(px, py, pz, energy)"),
    "newer": dijet("newer"),
    "older": dijet("older"),
    "join": join,
}


def main() -> None:
    """Histograms the query's column `x` on each request."""
    query, path = sys.argv[1:]
    ROOT.DisableImplicitMT()

    def analysis() -> Answer:
        filled = QUERIES[query](path).Histo1D(("", "", 100, 0, 300), "x").GetValue()
        return [filled.values(flow=True).tolist()]

    serve(lambda: timed(analysis, digest=list))


if __name__ == "__main__":
    main()
