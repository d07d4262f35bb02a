"""The shape of the Analysis Grand Challenge: top pairs in nine samples, run as one.

Each sample has its cross section. The nominal ones have 12 variations, and the others are
themselves variations of the top pairs.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple


class Sample(NamedTuple):
    """A simulated process: its cross section, and whether it is a nominal sample."""

    picobarns: float
    is_nominal: bool


SAMPLES = [
    *(Sample(picobarns, True) for picobarns in (729.84, 3.29, 234.8, 75.84, 61457.0)),
    *[Sample(729.84, False)] * 4,
]
_SCALED_JETS = "ROOT::RVec<ROOT::RVecF>{Jet_pt * 1.03f, Jet_pt * 0.97f, Jet_pt + 2.f, Jet_pt - 2.f}"


def by_sample(paths: list[str]) -> list[list[str]]:
    """Deals the files out to the samples in turn."""
    return [paths[idx :: len(SAMPLES)] for idx in range(len(SAMPLES))]


def run(root: Any, frames: Iterable[Any], edit: int) -> float:
    """Runs the samples' frames, already cut to one lepton, and sums all histograms' integrals."""
    samples = zip(SAMPLES, frames, strict=True)
    booked = [result for sample, frame in samples for result in _book(sample, frame, edit)]
    varied = [root.RDF.Experimental.VariationsFor(result) for result in booked]
    root.RDF.RunGraphs(booked)
    return float(
        sum(
            variations[key].Integral()
            for variations in varied
            for key in map(str, variations.GetKeys())
        )
    )


def _book(sample: Sample, events: Any, edit: int) -> list[Any]:
    if sample.is_nominal:
        events = events.Vary("Jet_pt", _SCALED_JETS, 4, "jes")
    events = events.Define("jet", "Jet_pt > 25 && abs(Jet_eta) < 2.4 && Jet_jetId >= 2")
    events = events.Filter("Sum(jet) >= 4")
    for member in ("pt", "eta", "phi", "mass", "btagCSVV2"):
        events = events.Define(member, f"Jet_{member}[jet]")
    events = events.Define("weight", f"(genWeight > 0 ? 1. : -1.) * {sample.picobarns}")
    if sample.is_nominal:
        events = events.Vary("weight", "weight * tag_weights(pt)", 8, "tag")
    events = events.Define("is_tagged", f"btagCSVV2 > {0.5 + 0.05 * edit}")
    model = ("", "", 25 + edit, 50.0, 550.0)

    one_tag = events.Filter("Sum(is_tagged) == 1").Define("ht", "Sum(pt)")
    has_tag = " || ".join(f"Take(is_tagged, trios[{idx}])" for idx in range(3))
    total = " + ".join(f"Take(jets, trios[{idx}])" for idx in range(3))
    two_tags = (
        events.Filter("Sum(is_tagged) > 1")
        .Define("jets", "cartesian(pt, eta, phi, mass)")
        .Define("trios", "Combinations(pt, 3)")
        .Define("tops", f"({total})[{has_tag}]")
        .Define("top_pt", "return Map(tops, [](const P4 &top) { return top.Pt(); })")
        .Define("top_mass", "tops[ArgMax(top_pt)].M()")
    )
    return [one_tag.Histo1D(model, "ht", "weight"), two_tags.Histo1D(model, "top_mass", "weight")]
