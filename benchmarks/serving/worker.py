"""One way to analyse a file on a storage server: `worker.py WAY QUERY TABLE URL FOLDER`."""

import shutil
import sys
import tempfile
import urllib.request
from pathlib import Path
from typing import Any

import numpy as np
from skirret import ROOT

from ..analyses import axes, rdataframe
from ..protocol import Answer, Run, serve, timed

WAYS = STAGING, RANGES, SLIM, SELECTION, WHOLE = (
    "Staging the file",
    "Range reads",
    "Slim, into a cache",
    "Event selection",
    "Full pushdown",
)


def four_leptons(events: Any) -> list[Any]:
    """Books the mass of four good leptons with no net charge, which few events have."""
    for name in ("pt", "eta", "phi", "mass", "charge"):
        events = events.Define(name, f"Concatenate(Muon_{name}, Electron_{name})")
    candidates = (
        events.Define("is_good", "pt > 10 && abs(eta) < 2.4")
        .Filter("Sum(is_good) == 4")
        .Filter("Sum(charge[is_good]) == 0")
        .Define("m", "InvariantMass(pt[is_good], eta[is_good], phi[is_good], mass[is_good])")
    )
    return [candidates.Histo1D(("", "", *axes.MET), "m")]


class _WithDeclaredCode:
    """A frame whose histograms take their values through C++, which a server does not run."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def __getattr__(self, step: str) -> Any:
        return lambda *arguments: _WithDeclaredCode(getattr(self._frame, step)(*arguments))

    def Histo1D(self, model: Any, column: str) -> Any:
        return self._frame.Define("own", f"unchanged({column})").Histo1D(model, "own")


def book(query: str, frame: Any) -> list[Any]:
    """Books the histograms of `four_leptons`, or of one of the analysis suite's queries."""
    return four_leptons(frame) if query == "four_leptons" else getattr(rdataframe, query)(frame)


def _analyse(frame: Any, query: str) -> Answer:
    if query == "rows":
        rows = frame.Filter("MET_pt > 5").AsNumpy(["MET_pt", "MET_phi", "event"])
        return [[float(column.sum(dtype=np.float64)) for column in rows.values()]]
    return [result.GetValue().values(flow=True).tolist() for result in book(query, frame)]


def main() -> None:
    """Runs the query on each request, with a new scratch folder for staging or caching."""
    way, query, table, url, folder = sys.argv[1:]
    if way == SELECTION:
        ROOT.gInterpreter.Declare("double unchanged(double value) { return value; }")

    def work(scratch: Path) -> Answer:
        location: Path | str = url
        if way == STAGING:
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with (
                opener.open(url) as response,
                (location := scratch / "staged.root").open("wb") as staged,
            ):
                shutil.copyfileobj(response, staged, 1 << 20)
        cache = way == SLIM and scratch
        pushdown = False if way == RANGES else None
        frame = ROOT.RDataFrame(table, location, cache=cache, pushdown=pushdown)
        return _analyse(_WithDeclaredCode(frame) if way == SELECTION else frame, query)

    def run() -> Run:
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            return timed(lambda: work(Path(scratch)), digest=list)

    serve(run)


if __name__ == "__main__":
    main()
