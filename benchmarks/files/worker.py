"""One contestant of the suite of files: `worker.py read|merge|write ...`."""

import importlib
import subprocess
import sys
from pathlib import Path
from typing import Any

from ..protocol import Answer, serve, timed


def write_histograms(path: str, count: int, seed: int) -> None:
    """ROOT writes them, as `TH1F`s of 100 bins with weights."""
    import numpy as np
    import ROOT

    rng = np.random.default_rng(seed)
    with ROOT.TFile(path, "RECREATE"):
        for idx in range(count):
            histogram = ROOT.TH1F(f"h{idx}", "Events;mass (GeV);events", 100, 0, 200)
            histogram.FillN(500, rng.normal(90, 30, 500), rng.uniform(0.5, 1.5, 500))
            histogram.Write()


def read(root: Any, path: str) -> Answer:
    file = root.TFile(path)
    integrals = [file.Get(key.GetName()).Integral() for key in file.GetListOfKeys()]
    file.Close()
    return [integrals]


def merged_sums(path: str) -> Answer:
    """The integral of each histogram, or the sum of a column of each tree, as uproot sees them."""
    import uproot

    with uproot.open(path) as file:
        items = [file[name] for name in sorted(set(file.keys(cycle=False)))]
        columns = (
            each["MET_pt"].array(library="np") if each.classname == "TTree" else each.values()
            for each in items
        )
        return [[float(column.sum(dtype=float)) for column in columns]]


def main() -> None:
    job, *arguments = sys.argv[1:]
    if job == "write":
        count, *paths = arguments
        for seed, path in enumerate(paths):
            write_histograms(path, int(count), seed)
    elif job == "read":
        engine, path = arguments
        root = importlib.import_module(engine)
        serve(lambda: timed(lambda: read(root, path), digest=list))
    else:
        output, *command = arguments

        def merge() -> str:
            Path(output).unlink(missing_ok=True)
            subprocess.run(command, check=True, capture_output=True)
            return output

        serve(lambda: timed(merge, digest=merged_sums))


if __name__ == "__main__":
    main()
