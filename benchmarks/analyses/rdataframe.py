"""The queries in RDataFrame's strings. Skirret and ROOT run these very functions."""

import time
from collections.abc import Callable
from typing import Any

from . import axes
from .axes import Axis

Frame = Any  # An RDataFrame node, Skirret's or ROOT's.
Booked = Any  # A lazy histogram.


def run(ROOT: Any, query: str, table: str, paths: list[str]) -> list[list[float]]:
    """Returns the bin contents of the query's histograms, underflow first and overflow last."""
    results = _QUERIES[query](ROOT.RDataFrame(table, paths))
    histograms = [result.GetValue() for result in results]
    return [[h.GetBinContent(i) for i in range(h.GetNbinsX() + 2)] for h in histograms]


def behind_new_cut(make_frame: Callable[..., Frame]) -> Callable[..., Frame]:
    """Adds a unique filter to each frame, so that a cache can serve only pages, not results."""
    return lambda *arguments: make_frame(*arguments).Filter(f"{time.time_ns()} > 0")


def _histogram(frame: Frame, axis: Axis, column: str) -> Booked:
    return frame.Histo1D((column, "", *axis), column)


def adl1(events: Frame) -> list[Booked]:
    """Books the missing transverse energy (MET) of all events."""
    return [_histogram(events, axes.MET, "MET_pt")]


def adl2(events: Frame) -> list[Booked]:
    """Books the pT of all jets."""
    return [_histogram(events, axes.JET_PT, "Jet_pt")]


def adl3(events: Frame) -> list[Booked]:
    """Books the pT of the jets with |eta| < 1."""
    events = events.Define("central_pt", "Jet_pt[abs(Jet_eta) < 1]")
    return [_histogram(events, axes.JET_PT, "central_pt")]


def adl4(events: Frame) -> list[Booked]:
    """Books the MET of events with at least two jets above 40 GeV."""
    return [_histogram(events.Filter("Sum(Jet_pt > 40) >= 2"), axes.MET, "MET_pt")]


def _pair_masses(prefix: str) -> str:
    """Returns an expression for the masses of the pairs that `first` and `second` index."""
    kinematics = ", ".join(
        f"Take({prefix}{member}, {particle})"
        for particle in ("first", "second")
        for member in ("pt", "eta", "phi", "mass")
    )
    return f"InvariantMasses({kinematics})"


def _with_leptons(events: Frame, *members: str) -> Frame:
    for member in members:
        events = events.Define(member, f"Concatenate(Muon_{member}, Electron_{member})")
    return events


def adl5(events: Frame) -> list[Booked]:
    """Books the MET of events with an opposite-charge muon pair of 60 to 120 GeV."""
    selected = (
        events.Filter("nMuon >= 2")
        .Define("pairs", "Combinations(Muon_pt, 2)")
        .Define("opposite", "Take(Muon_charge, pairs[0]) != Take(Muon_charge, pairs[1])")
        .Define("first", "pairs[0][opposite]")
        .Define("second", "pairs[1][opposite]")
        .Define("pair_mass", _pair_masses("Muon_"))
        .Filter("Any(pair_mass > 60 && pair_mass < 120)")
    )
    return [_histogram(selected, axes.MET, "MET_pt")]


def adl6(events: Frame) -> list[Booked]:
    """Books the pT and highest b-tag of the trijet whose mass is nearest the top quark's."""
    events = (
        events.Filter("nJet >= 3")
        .Define("px", "Jet_pt * cos(Jet_phi)")
        .Define("py", "Jet_pt * sin(Jet_phi)")
        .Define("pz", "Jet_pt * sinh(Jet_eta)")
        .Define("E", "sqrt(px * px + py * py + pz * pz + Jet_mass * Jet_mass)")
        .Define("trios", "Combinations(Jet_pt, 3)")
    )
    for component in ("px", "py", "pz", "E"):
        total = " + ".join(f"Take({component}, trios[{jet}])" for jet in range(3))
        events = events.Define(f"sum_{component}", total)
    btags = [f"Jet_btag[trios[{jet}][top]]" for jet in range(3)]
    events = (
        events.Define(
            "M", "sqrt(sum_E * sum_E - sum_px * sum_px - sum_py * sum_py - sum_pz * sum_pz)"
        )
        .Define("top", "ArgMin(abs(M - 172.5f))")
        .Define("top_pt", "sqrt(sum_px[top] * sum_px[top] + sum_py[top] * sum_py[top])")
        .Define("top_btag", f"fmax(fmax({btags[0]}, {btags[1]}), {btags[2]})")
    )
    return [_histogram(events, axes.TRIJET_PT, "top_pt"), _histogram(events, axes.BTAG, "top_btag")]


def adl7(events: Frame) -> list[Booked]:
    """Books the summed pT of the jets above 30 GeV that are near no lepton above 10 GeV."""
    angles = ", ".join(
        f"Take(Jet_{angle}[hard], pairs[0]), Take({angle}[pt > 10], pairs[1])"
        for angle in ("eta", "phi")
    )
    events = (
        _with_leptons(events, "pt", "eta", "phi")
        .Define("hard", "Jet_pt > 30")
        .Define("pairs", "Combinations(Jet_pt[hard], pt[pt > 10])")
        .Define("near", f"DeltaR({angles}) < 0.4")
        .Define("ht", "Sum(Drop(Jet_pt[hard], pairs[0][near]))")
    )
    return [_histogram(events, axes.JET_SUM, "ht")]


def adl8(events: Frame) -> list[Booked]:
    """Books the transverse mass of the MET and the hardest lepton outside the best Z pair."""
    events = (
        _with_leptons(events.Filter("nMuon + nElectron > 2"), "pt", "eta", "phi", "mass", "charge")
        .Define("pairs", "Combinations(pt, 2)")
        .Define("opposite", "Take(charge, pairs[0]) != Take(charge, pairs[1])")
        .Define("may_be_z", "opposite && (pairs[0] < nMuon) == (pairs[1] < nMuon)")
        .Filter("Any(may_be_z)")
        .Define("first", "pairs[0][may_be_z]")
        .Define("second", "pairs[1][may_be_z]")
        .Define("z", f"ArgMin(abs({_pair_masses('')} - 91.2f))")
        .Define("is_extra", "Enumerate(pt) != first[z] && Enumerate(pt) != second[z]")
        .Define("extra", "ArgMax(pt * is_extra)")
        .Define("mt", "sqrt(2. * pt[extra] * MET_pt * (1 - cos(double(phi[extra]) - MET_phi)))")
    )
    return [_histogram(events, axes.MET, "mt")]


def lhcb(candidates: Frame) -> list[Booked]:
    """Books the mass of the B candidates that decay to three kaons."""
    for h in ("H1", "H2", "H3"):
        momentum_squared = f"{h}_PX * {h}_PX + {h}_PY * {h}_PY + {h}_PZ * {h}_PZ"
        candidates = (
            candidates.Filter(f"!{h}_isMuon")
            .Filter(f"{h}_ProbK > 0.5")
            .Filter(f"{h}_ProbPi < 0.5")
            .Define(f"{h}_E", f"sqrt({momentum_squared} + 493.677 * 493.677)")
        )
    for p in ("PX", "PY", "PZ", "E"):
        candidates = candidates.Define(f"B_{p}", f"H1_{p} + H2_{p} + H3_{p}")
    mass = "sqrt(B_E * B_E - B_PX * B_PX - B_PY * B_PY - B_PZ * B_PZ)"
    return [_histogram(candidates.Define("B_M", mass), axes.B_MASS, "B_M")]


def floats(values: Frame) -> list[Booked]:
    """Books a histogram of one column of Gaussian floats."""
    return [_histogram(values, axes.GAUSSIAN, "x")]


def dimuon(events: Frame) -> list[Booked]:
    """Books the mass of the muon pair in events with just two muons, of opposite charge."""
    pairs = (
        events.Filter("nMuon == 2")
        .Filter("Muon_charge[0] != Muon_charge[1]")
        .Define("pair_mass", "InvariantMass(Muon_pt, Muon_eta, Muon_phi, Muon_mass)")
    )
    return [_histogram(pairs, axes.DIMUON_MASS, "pair_mass")]


_QUERIES: dict[str, Callable[[Frame], list[Booked]]] = {
    query.__name__: query
    for query in (adl1, adl2, adl3, adl4, adl5, adl6, adl7, adl8, lhcb, floats, dimuon)
}
