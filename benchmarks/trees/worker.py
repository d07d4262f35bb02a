"""Scripts that run unchanged on PyROOT and on Skirret: `worker.py ENGINE QUERY FILE`."""

import importlib
import sys
import tempfile
from array import array
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..protocol import Answer, serve, timed

_USED = ["MET_pt", "HLT_IsoMu24", "Jet_pt", "Jet_eta", "Muon_pt", "Muon_charge"]


def numbers(_: Any, tree: Any) -> list[float]:
    """Loops over the events, reading two scalar branches as attributes."""
    return [sum(event.MET_pt for event in tree if event.HLT_IsoMu24)]


def arrays(_: Any, tree: Any) -> list[float]:
    """Loops over the events, indexing their jet and muon arrays."""
    central = 0.0
    pairs = 0
    for event in tree:
        for idx in range(event.nJet):
            if event.Jet_pt[idx] > 30 and abs(event.Jet_eta[idx]) < 2.4:
                central += event.Jet_pt[idx]
        if event.nMuon == 2 and event.Muon_charge[0] != event.Muon_charge[1]:
            pairs += max(event.Muon_pt) > 25
    return [central, pairs]


def buffers(_: Any, tree: Any) -> list[float]:
    """Loops with `GetEntry`, reading into buffers given to `SetBranchAddress`."""
    met = array("f", [0])
    count = array("I", [0])
    pt = array("f", [0] * 100)
    for name, buffer in {"MET_pt": met, "nJet": count, "Jet_pt": pt}.items():
        tree.SetBranchAddress(name, buffer)
    total = 0.0
    for entry in range(tree.GetEntries()):
        tree.GetEntry(entry)
        total += met[0] + sum(pt[: count[0]])
    return [total]


def draw(root: Any, tree: Any) -> list[float]:
    """Fills a histogram with `TTree::Project`, and returns its bin contents."""
    histogram = root.TH1D("pt", "", 100, 0, 300)
    tree.Project("pt", "Jet_pt", "abs(Jet_eta) < 2.4 && MET_pt > 20")
    return [histogram.GetBinContent(idx) for idx in range(102)]


def skim(root: Any, tree: Any) -> list[float]:
    """Copies the events with two or more muons to a new tree with one more branch."""
    with tempfile.TemporaryDirectory() as folder:
        file = root.TFile(str(Path(folder, "skim.root")), "RECREATE", "", 505)
        clone = tree.CloneTree(0)
        leading = array("f", [0])
        clone.Branch("leading", leading, "leading/F")
        for event in tree:
            if event.nMuon > 1:
                leading[0] = event.Muon_pt[0]
                clone.Fill()
        count = clone.GetEntries()
        clone.Write()
        file.Close()
    return [count]


# Each title's script, and whether the branches outside `_USED` are switched off first.
QUERIES: dict[str, tuple[Callable[[Any, Any], list[float]], bool]] = {
    "Loop, numbers": (numbers, False),
    "Loop, numbers, other branches off": (numbers, True),
    "Loop, arrays": (arrays, False),
    "Loop, arrays, other branches off": (arrays, True),
    "SetBranchAddress, other branches off": (buffers, True),
    "Project": (draw, False),
    "Skim with a new branch": (skim, False),
}


def main() -> None:
    """Opens the file and runs the script on each request, on one thread."""
    engine, title, path = sys.argv[1:]
    root = importlib.import_module(engine)
    if root.IsImplicitMTEnabled():
        root.DisableImplicitMT()
    script, switches_off = QUERIES[title]

    def analysis() -> Answer:
        file = root.TFile(path)
        tree = file.Get("Events")
        if switches_off:
            tree.SetBranchStatus("*", False)
            for name in _USED:
                tree.SetBranchStatus(name, True)
        answer = script(root, tree)
        file.Close()
        return [answer]

    serve(lambda: timed(analysis, digest=list))


if __name__ == "__main__":
    main()
