"""What each further histogram or variation costs, and the memory that `AsNumpy` takes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from statistics import median
from typing import Any

from skirret import ROOT

from .measure import megabytes, read_bytes
from .options import Report
from .samples import EVENTS, LHCB
from .tables import joined, section
from .verdicts import Verdict, targets_section
from .workspace import REPOSITORY, note

_ROUNDS = 5
_NUM_VARIATIONS = 200
_NUM_HISTOGRAMS = 5000
# The fraction of the events that thousands of histograms run on. All would take minutes.
_FEWER_EVENTS = 0.02

# Books one result and the given number of further ones on a frame, and runs them.
Job = Callable[[Any, int], object]


def _variations(frame: Any, count: int) -> object:
    if count:
        weights = ", ".join(f"weight * {1 + idx / 1000}" for idx in range(1, count + 1))
        frame = frame.Vary("weight", f"ROOT::RVecD{{{weights}}}", count, "scale")
    histogram = frame.Histo1D(("", "", 100, 0, 200), "MET_pt", "weight")
    return ROOT.RDF.Experimental.VariationsFor(histogram)["nominal"]


def _histograms(shift: float) -> Job:
    def job(frame: Any, count: int) -> object:
        models = [("", "", 100, 0, 200 + idx * shift) for idx in range(count + 1)]
        booked = [frame.Histo1D(model, "MET_pt", "weight") for model in models]
        return booked[0].GetValue()

    return job


def run(scale: float) -> Report:
    """Measures the time that each further result adds for each event, and `AsNumpy`'s memory."""
    ROOT.EnableImplicitMT(1)
    path = EVENTS.files(scale)["rntuple"]
    read_bytes(path)
    events = EVENTS.entries_at(scale)

    def nanoseconds(job: Job, count: int, fraction: float = 1) -> float:
        """Returns a job's time for each event, less its fixed cost."""

        def seconds(num_events: int) -> float:
            frame = ROOT.RDataFrame(EVENTS.table, str(path)).Range(num_events)
            start = time.perf_counter()
            job(frame.Define("weight", "1 + 0.01 * PV_npvs"), count)
            return time.perf_counter() - start

        most = max(2, round(events * fraction))
        return median(seconds(most) - seconds(1) for _ in range(_ROUNDS)) / (most - 1) * 1e9

    note("Further results")
    first = nanoseconds(_variations, 0)
    further = {
        f"Each of {count:,} {title}": (nanoseconds(job, count, fraction) - first) / count
        for title, job, count, fraction in (
            ("variations of its weight", _variations, _NUM_VARIATIONS, 1),
            ("more with the same axis", _histograms(0), _NUM_HISTOGRAMS, _FEWER_EVENTS),
            ("more with other axes", _histograms(0.01), _NUM_HISTOGRAMS, _FEWER_EVENTS),
        )
    }
    costs = {"A weighted histogram, with reading its columns": first} | further
    rows = [{"Result": title, "Nanoseconds": f"{cost:.2f}"} for title, cost in costs.items()]
    share = next(iter(further.values())) / first
    command = [sys.executable, "-m", __name__, str(LHCB.files(scale)["rntuple"])]
    memory = float(subprocess.check_output(command, cwd=REPOSITORY))
    verdicts = [
        Verdict("A variation of the weight: a fifth of the nominal", f"{share:.2f}", share <= 0.2),
        Verdict("Peak memory of `AsNumpy`: 1.2x its result", f"{memory:.2f}x", memory <= 1.2),
    ]
    return joined(section("For each event", rows, "One thread."), targets_section(verdicts)), []


def _as_numpy_over_result(path: str) -> float:
    """Returns `AsNumpy`'s peak memory over its result's size. Needs a new process for its peak."""
    ROOT.RDataFrame(1).Define("one", "1").AsNumpy()
    before = megabytes(os.getpid(), "VmRSS")
    arrays = ROOT.RDataFrame(LHCB.table, path).AsNumpy()
    added = megabytes(os.getpid(), "VmHWM") - before
    return float(added * 1e6 / sum(array.nbytes for array in arrays.values()))


if __name__ == "__main__":
    print(_as_numpy_over_result(sys.argv[1]))
