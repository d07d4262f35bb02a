"""The caching paper's measurements, on DAOS. Empties the container in `SKIRRET_TEST_DAOS`."""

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

_ROUNDS = 5
_BUDGET_SECONDS = 5
_IN_FLIGHT = (1, 2, 4, 16, 64)
_PAPER_SECONDS = {"No cache": 3.694, "Filling": 5.606, "Warm": 0.600}


def run(scale: float) -> tuple[str, list[Comparison]]:
    """Times the LHCb selection uncached, cold and warm, and compares reads with libdaos."""
    if not (cache := os.environ.get("SKIRRET_TEST_DAOS")):
        return "Not measured: `SKIRRET_TEST_DAOS` names no container.", []
    with tempfile.TemporaryDirectory(dir=BUILT) as name:
        compressed = LHCB.files(scale)["rntuple"]
        plain = Path(name) / "plain.root"
        run_once(launches.skirret("convert", "--compression", "none", compressed, plain))
        files = {"ZSTD": compressed, "Uncompressed": plain}
        local = {title: _uncached_cold_and_warm(path, cache) for title, path in files.items()}
        rates, verdict = _rates(plain, cache, Path(name))
        on_dask = _on_dask(files, cache)
    timings = {
        f"{title}, {way}": timing for title, ways in local.items() for way, timing in ways.items()
    }
    comparisons = compare("LHCb", timings, 0) + compare("LHCb on Dask", on_dask, 0)
    rows = [
        {"Run": way, "The paper": f"{seconds:.3f}"}
        | {title: f"{ways[way].median:.3f}" for title, ways in local.items()}
        for way, seconds in _PAPER_SECONDS.items()
    ]
    report = joined(
        section(
            "Seconds", rows, "One thread. Each run starts with the file out of the page cache."
        ),
        section(
            "On Dask, warm",
            [
                {"Run": title, "Seconds": f"{timing.median:.3f}"}
                for title, timing in on_dask.items()
            ],
        ),
        rates,
        agreement_section(comparisons, ""),
        targets_section([verdict]),
    )
    return report, comparisons


def _cache_command(*arguments: str) -> dict[str, int]:
    command = [sys.executable, "-m", "skirret", "cache", *arguments, "--json"]
    return dict(json.loads(subprocess.check_output(command)))


def _uncached_cold_and_warm(path: Path, cache: str) -> dict[str, Timing]:
    note(f"{path.name}, through DAOS")
    skirret.EnableImplicitMT(1)
    runs: dict[str, list[Run]] = {way: [] for way in _PAPER_SECONDS}
    for _ in range(1 + _ROUNDS):
        _cache_command("prune", cache, "--max-size", "0")
        for way_runs, cache_url in zip(runs.values(), ("", cache, cache), strict=True):
            os.sync()
            evict(str(path))
            frame = rdataframe.behind_new_cut(partial(skirret.RDataFrame, cache=cache_url))
            ROOT = SimpleNamespace(RDataFrame=frame)
            way_runs.append(
                timed(partial(rdataframe.run, ROOT, "lhcb", LHCB.table, [str(path)]), list)
            )
    return {way: Timing(way_runs) for way, way_runs in runs.items()}


def _rates(path: Path, cache: str, folder: Path) -> tuple[str, Verdict]:
    _cache_command("prune", cache, "--max-size", "0")
    reader = Launch([sys.executable, "-m", f"{__package__}.worker", str(path), cache])
    run_once(reader)
    stats = _cache_command("stats", cache)
    count = stats["chunks"]
    size = stats["bytes"] // stats["chunks"]
    source = SOURCES / "daos" / "client.cpp"
    client = folder / "client"
    subprocess.run(
        ["c++", "-std=c++20", "-O2", source, "-o", client, "-ldaos", "-lgurt"], check=True
    )
    command = [str(client), *cache.removeprefix("daos://").split("/"), str(size), str(count)]
    quiet = {"D_LOG_FILE": os.devnull, **os.environ}
    libdaos = {
        f"libdaos, {in_flight} in flight": Launch([*command, str(in_flight)], quiet)
        for in_flight in _IN_FLIGHT
    }
    timings = take_turns({"Skirret": reader} | libdaos, path, _BUDGET_SECONDS)
    rates = {who: count * size / timing.median / 1e9 for who, timing in timings.items()}
    share = rates["Skirret"] / max(rates[who] for who in libdaos)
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
