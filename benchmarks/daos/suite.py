"""The caching paper's measurements on the container that `SKIRRET_TEST_DAOS` names and empties."""

import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import skirret

from ..agreement import Comparison, agreement_section, compare
from ..analyses import rdataframe
from ..distributed import cluster
from ..distributed.worker import Job, evict
from ..measure import Launch, Timing, run_once, take_turns
from ..protocol import Run, timed
from ..samples import LHCB
from ..tables import joined, section
from ..verdicts import Verdict, targets_section
from ..workspace import BUILT, SOURCES, note
from ..writing import launches

_ROUNDS, _BUDGET_SECONDS = 5, 5
_IN_FLIGHT = (1, 2, 4, 16, 64)
_PAPER_SECONDS = {"No cache": 3.694, "Filling": 5.606, "Warm": 0.600}


def run(scale: float) -> tuple[str, list[Comparison]]:
    if not (cache := os.environ.get("SKIRRET_TEST_DAOS")):
        return "Not measured: `SKIRRET_TEST_DAOS` names no container.", []
    with tempfile.TemporaryDirectory(dir=BUILT) as name:
        packed, plain = LHCB.files(scale)["rntuple"], Path(name) / "plain.root"
        run_once(launches.skirret("convert", "--compression", "none", packed, plain))
        files = {"ZSTD": packed, "Uncompressed": plain}
        alone = {title: _three_ways(path, cache) for title, path in files.items()}
        rates, verdict = _rates(plain, cache, Path(name))
        on_dask = _on_dask(files, cache)
    timings = {
        f"{title}, {way}": each for title, ways in alone.items() for way, each in ways.items()
    }
    comparisons = compare("LHCb", timings, 0) + compare("LHCb on Dask", on_dask, 0)
    rows = [
        {"Run": way, "The paper": f"{seconds:.3f}"}
        | {title: f"{ways[way].median:.3f}" for title, ways in alone.items()}
        for way, seconds in _PAPER_SECONDS.items()
    ]
    report = joined(
        section(
            "Seconds", rows, "One thread. Each run starts with the file out of the page cache."
        ),
        section(
            "On Dask, warm",
            [{"Run": title, "Seconds": f"{each.median:.3f}"} for title, each in on_dask.items()],
        ),
        rates,
        agreement_section(comparisons, ""),
        targets_section([verdict]),
    )
    return report, comparisons


def _cache_command(*arguments: str) -> dict[str, int]:
    command = [sys.executable, "-m", "skirret", "cache", *arguments, "--json"]
    return dict(json.loads(subprocess.check_output(command)))


def _three_ways(path: Path, cache: str) -> dict[str, Timing]:
    note(f"{path.name}, through DAOS")
    skirret.EnableImplicitMT(1)
    runs: dict[str, list[Run]] = {way: [] for way in _PAPER_SECONDS}
    for _ in range(1 + _ROUNDS):
        _cache_command("prune", cache, "--max-size", "0")
        for own, place in zip(runs.values(), ("", cache, cache), strict=True):
            os.sync()
            evict(str(path))
            frame = rdataframe.behind_new_cut(partial(skirret.RDataFrame, cache=place))
            ROOT = SimpleNamespace(RDataFrame=frame)
            own.append(timed(partial(rdataframe.run, ROOT, "lhcb", LHCB.table, [str(path)]), list))
    return {way: Timing(own) for way, own in runs.items()}


def _rates(path: Path, cache: str, folder: Path) -> tuple[str, Verdict]:
    _cache_command("prune", cache, "--max-size", "0")
    ours = Launch([sys.executable, "-m", f"{__package__}.worker", str(path), cache])
    run_once(ours)
    held = _cache_command("stats", cache)
    count, size = held["chunks"], held["bytes"] // held["chunks"]
    source, client = SOURCES / "daos" / "client.cpp", folder / "client"
    subprocess.run(
        ["c++", "-std=c++20", "-O2", source, "-o", client, "-ldaos", "-lgurt"], check=True
    )
    command = [str(client), *cache.removeprefix("daos://").split("/"), str(size), str(count)]
    quiet = {"D_LOG_FILE": os.devnull, **os.environ}
    theirs = {
        f"libdaos, {each} in flight": Launch([*command, str(each)], quiet) for each in _IN_FLIGHT
    }
    timings = take_turns({"Skirret": ours} | theirs, path, _BUDGET_SECONDS)
    rates = {who: count * size / timing.median / 1e9 for who, timing in timings.items()}
    share = rates["Skirret"] / max(rates[who] for who in theirs)
    rows = [{"Who": who, "GB/s": f"{rate:.2f}"} for who, rate in rates.items()]
    return (
        section("Warm reads", rows, f"{count} values of {size / 2**20:.2f} MiB on average."),
        Verdict("Warm reads: 80% of libdaos at its best", f"{share:.0%}", share >= 0.8),
    )


def _on_dask(files: dict[str, Path], cache: str) -> dict[str, Timing]:
    timings: dict[str, Timing] = {}
    for count in (1, 2):
        with cluster.running(count) as address:
            for title, path in files.items():
                job = Job("skirret", address, LHCB.table, [str(path)] * 4, cache=cache)
                client = cluster.in_roots_python("benchmarks.distributed.worker", json.dumps(job))
                who = f"{title}, four times, on {count}"
                timings |= take_turns({who: client}, path, _BUDGET_SECONDS)
    return timings
