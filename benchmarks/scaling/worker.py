"""One script for ROOT and for Skirret, on one thread: `worker.py ENGINE JOB ARGUMENT...`."""

import importlib
import sys
from collections.abc import Callable
from typing import Any

from ..protocol import Answer, Run, serve, timed

NUM_REGIONS = 10
NUM_RANGES = 10
NUM_SOURCES = 5
NUM_BINS = 50
# The upper limit of each column's narrowest histogram.
OBSERVABLES = {
    "MET_pt": 100,
    "MET_sumEt": 1000,
    "PV_npvs": 50,
    "num_jets": 10,
    "ht": 500,
    "leading": 200,
    "jets": 200,
    "btags": 1,
    "Muon_pt": 100,
    "ratio": 5,
}


def book_systematics(ROOT: Any, path: str) -> list[Any]:
    """Books histograms with 10 variations of the jets, and so of the cuts, and 10 of the weight."""
    frame = ROOT.RDataFrame("Events", path).Define("weight", "1 + 0.125 * nMuon")
    for idx in range(1, NUM_SOURCES + 1):
        scaled = (
            f"ROOT::RVec<ROOT::RVecF>{{Jet_pt * (1 - {idx} / 64.f), Jet_pt * (1 + {idx} / 64.f)}}"
        )
        frame = frame.Vary("Jet_pt", scaled, ["down", "up"], f"jes{idx}")
        shifted = f"ROOT::RVecD{{weight - {idx} / 8., weight + {idx} / 8.}}"
        frame = frame.Vary("weight", shifted, ["down", "up"], f"sf{idx}")
    frame = (
        frame.Define("jets", "Jet_pt[Jet_pt > 25]")
        .Define("btags", "Jet_btag[Jet_pt > 25]")
        .Define("num_jets", "jets.size()")
        .Filter("num_jets > 0")
        .Define("ht", "Sum(jets)")
        .Define("leading", "Max(jets)")
        .Define("ratio", "MET_pt / leading")
    )
    regions = [frame.Filter(f"ht > {20 + 10 * idx}") for idx in range(NUM_REGIONS)]
    return [
        ROOT.RDF.Experimental.VariationsFor(
            region.Histo1D(("h", "", NUM_BINS, 0, top * (1 + idx / 4)), column, "weight")
        )
        for region in regions
        for column, top in OBSERVABLES.items()
        for idx in range(NUM_RANGES)
    ]


def booking(ROOT: Any, path: str) -> Run:
    """Times booking the systematics, without running them."""
    return timed(lambda: book_systematics(ROOT, path), lambda booked: [[len(booked)]])


def filling(ROOT: Any, path: str) -> Run:
    """Times filling the systematics, once they are booked."""
    booked = book_systematics(ROOT, path)
    keys = sorted(map(str, booked[0].GetKeys()))

    def digest(filled: list[list[Any]]) -> Answer:
        # The weights are eighths, so these sums are exact.
        return [[histogram.Integral(0, NUM_BINS // 4) for histogram in row] for row in filled]

    return timed(lambda: [[variations[key] for variations in booked] for key in keys], digest)


def defines(ROOT: Any, count: str) -> Run:
    """Times booking and running a chain of `count` Defines, each of which reads the last."""

    def run() -> Answer:
        frame = ROOT.RDataFrame(1000).Define("x0", "double(rdfentry_)")
        for idx in range(int(count)):
            frame = frame.Define(f"x{idx + 1}", f"x{idx} + 1")
        return [[frame.Sum(f"x{count}").GetValue()]]

    return timed(run, list)


def chain(ROOT: Any, folder: str, count: str) -> Run:
    """Times one histogram over `count` small files."""
    paths = [f"{folder}/{idx}.root" for idx in range(int(count))]

    def run() -> Any:
        frame = ROOT.RDataFrame("Events", paths).Filter("Sum(Jet_pt > 40) > 1")
        return frame.Histo1D(("h", "", 100, 0, 200), "MET_pt").GetValue().Clone()

    return timed(run, lambda histogram: [[*map(histogram.GetBinContent, range(102))]])


JOBS: dict[str, Callable[..., Run]] = {
    "booking": booking,
    "filling": filling,
    "defines": defines,
    "chain": chain,
}

if __name__ == "__main__":
    engine, job, *arguments = sys.argv[1:]
    module = importlib.import_module(engine)
    if module.IsImplicitMTEnabled():
        module.DisableImplicitMT()
    serve(lambda: JOBS[job](module, *arguments))
