"""Skirret and ROOT's distributed RDataFrame on one cluster; what a task and a start cost."""

import json
import math
import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import skirret

from ..agreement import Comparison, agreement_section, compare
from ..analyses.contestants import FLOOR
from ..analyses.queries import QUERIES
from ..cases import Case
from ..measure import Launch, Timing, run_once, take_turns
from ..samples import FORMATS, LHCB
from ..tables import Row, joined, section
from ..verdicts import Verdict, targets_section
from ..workspace import BUILT, note
from ..writing import launches
from . import cluster, plot
from .worker import Job

_QUERY = QUERIES["lhcb"]
_BUDGET_SECONDS = 10
_NUM_COPIES = 4
_MANY_TASKS = 200
_MANY_FILES = 10_000
_FEW_ENTRIES = 100
_FABRIC_GB_PER_SECOND = 50
_PLOT = BUILT / "distributed.png"


class Setup(NamedTuple):
    """A kind of data, the engine that reads it, and whether the caches start empty."""

    data: str
    engine: str
    is_cold: bool = False

    @property
    def has_cache(self) -> bool:
        """Whether Skirret's cache is used: as in the paper, for RNTuple but not for TTree."""
        return self.engine == "Skirret" and self.data != "TTree"

    def __str__(self) -> str:
        who = f"{self.engine}'s cache" if self.has_cache else self.engine
        return f"{self.data}, {who}, {'cold' if self.is_cold else 'warm'}"


_UNCOMPRESSED = Setup("Uncompressed RNTuple", "Skirret")
# Setups of one group take turns. A cold one would empty the page cache for a warm one.
_GROUPS = [
    *(
        [Setup(data, engine, is_cold) for engine in ("Skirret", "ROOT")]
        for data in ("RNTuple", "TTree")
        for is_cold in (True, False)
    ),
    [_UNCOMPRESSED],
]

# The schedulers' addresses and the setups' times, by the number of workers.
Addresses = dict[int, str]
Seconds = dict[Setup, dict[int, float]]


def run(scale: float) -> tuple[str, list[Comparison]]:
    """Measures throughput for each setup and cluster size, then the cost of a task and a start."""
    with tempfile.TemporaryDirectory(dir=BUILT) as name, ExitStack() as stack:
        folder = Path(name)
        cores = len(os.sched_getaffinity(0))
        chains = _chains(folder, scale)
        addresses = {
            count: stack.enter_context(cluster.running(count))
            for count in sorted({1, 2, *(2**power for power in range(cores.bit_length()))})
        }
        seconds, floors, comparisons = _race(chains, addresses, folder)
        small = _small_files(folder / "small")
        costs = [
            _task_overhead(small[:_MANY_TASKS], addresses[1]),
            _start(small[0].parent, addresses[2]),
        ]
        gigabytes = _NUM_COPIES * _uncompressed_bytes(chains["TTree"][0]) / 1e9
    rates = {
        setup: {count: gigabytes / elapsed for count, elapsed in by_count.items()}
        for setup, by_count in seconds.items()
    }
    plot.draw({str(setup): by_count for setup, by_count in rates.items()}, _PLOT)
    note(f"The plot is {_PLOT}")
    report = joined(
        section(
            "Throughput",
            [_row(setup, by_count) for setup, by_count in rates.items()],
            f"GB/s by the number of one-core workers, of the {gigabytes:.2f} GB that the columns"
            f" take uncompressed. The median of the runs that fill {_BUDGET_SECONDS} s,"
            " after a first one.",
        ),
        _projection(rates[_UNCOMPRESSED]),
        agreement_section(comparisons, ""),
        targets_section([*_verdicts(seconds, floors), *costs]),
    )
    return report, comparisons


def _chains(folder: Path, scale: float) -> dict[str, list[Path]]:
    """Writes the files of each kind of data. Converted copies share no entries in a cache."""
    files = LHCB.files(scale)
    convert_arguments: dict[str, list[object]] = {
        FORMATS[format_]: [path] for format_, path in files.items()
    }
    convert_arguments[_UNCOMPRESSED.data] = ["--compression", "none", files["rntuple"]]
    chains = {
        data: [folder / f"{data} {idx}.root" for idx in range(_NUM_COPIES)]
        for data in convert_arguments
    }
    for data, paths in chains.items():
        for path in paths:
            run_once(launches.skirret("convert", *convert_arguments[data], path))
    return chains


def _uncompressed_bytes(path: Path) -> int:
    with skirret.open(path) as file:
        table = file[LHCB.table]
        entry = table.arrays(_QUERY.columns, entry_stop=1, library="np")
        return int(table.num_entries * sum(column.nbytes for column in entry.values()))


def _client(engine: str, address: str, paths: list[Path], **more: Any) -> Launch:
    module = "ROOT" if engine == "ROOT" else "skirret"
    job = Job(module, address, LHCB.table, list(map(str, paths)), **more)
    return cluster.in_roots_python(f"{__package__}.worker", json.dumps(job))


def _race(
    chains: dict[str, list[Path]], addresses: Addresses, folder: Path
) -> tuple[Seconds, dict[str, float], list[Comparison]]:
    """Returns each setup's times, the floor's on one core by kind of data, and the comparisons."""
    seconds: Seconds = {}
    floors = {}
    answers = dict[str, Timing]()
    for group in _GROUPS:
        note(" and ".join(map(str, group)))
        data, _, is_cold = group[0]
        # Keyed by setup and number of workers. None is the floor.
        contestants: dict[tuple[Setup, int] | None, Launch] = {}
        for setup in group:
            cache = str(folder / "cache") if setup.has_cache else None
            for count, address in addresses.items():
                contestants[setup, count] = _client(
                    setup.engine, address, chains[data], is_cold=is_cold, cache=cache
                )
        if not is_cold:
            contestants[None] = FLOOR.launch(Case(_QUERY, "", chains[data][0]), _NUM_COPIES)
        for who, timing in take_turns(contestants, chains[data][0], _BUDGET_SECONDS).items():
            if who is None:
                floors[data] = timing.median
            else:
                setup, count = who
                seconds.setdefault(setup, {})[count] = timing.median
                answers[f"{setup}, on {count}"] = timing
        shutil.rmtree(folder / "cache", ignore_errors=True)
    return seconds, floors, compare(_QUERY.title, answers, 0)


def _row(setup: Setup, rates: dict[int, float]) -> Row:
    by_count = {str(count): f"{rate:.2f}" for count, rate in rates.items()}
    return {
        "Data and who": str(setup),
        **by_count,
        "Speed-up": f"{rates[max(rates)] / rates[1]:.2f}x",
    }


def _projection(rates: dict[int, float]) -> str:
    per_core = rates[max(rates)] / max(rates)
    return (
        f"**A projection, not a measurement:** at the {per_core:.2f} GB/s for each core that"
        f" {max(rates)} workers reach on uncompressed data,"
        f" {math.ceil(_FABRIC_GB_PER_SECOND / per_core)} cores would fill a fabric of"
        f" {_FABRIC_GB_PER_SECOND} GB/s."
    )


def _verdicts(seconds: Seconds, floors: dict[str, float]) -> list[Verdict]:
    verdicts = []
    for on_skirret, on_root in _GROUPS[:-1]:
        lead = min(
            seconds[on_root][count] / elapsed for count, elapsed in seconds[on_skirret].items()
        )
        over_floor = (
            max(count * elapsed for count, elapsed in seconds[on_skirret].items())
            / floors[on_skirret.data]
        )
        verdicts.append(
            Verdict(
                f"{on_skirret}: 3x ROOT, or within 1.5x of the floor",
                f"{lead:.2f}x; {over_floor:.2f}x at worst",
                lead >= 3 or over_floor <= 1.5,
            )
        )
    warm = seconds[Setup("RNTuple", "Skirret")]
    gain = warm[1] / warm[2]
    target = "Two workers on a warm directory cache: at least 1.7x one"
    return [*verdicts, Verdict(target, f"{gain:.2f}x", gain >= 1.7)]


def _small_files(folder: Path) -> list[Path]:
    folder.mkdir()
    paths = [folder / f"{idx}.root" for idx in range(_MANY_FILES)]
    LHCB.write(_FEW_ENTRIES, paths[:1])
    for path in paths[1:]:
        shutil.copyfile(paths[0], path)
    return paths


def _task_overhead(paths: list[Path], address: str) -> Verdict:
    note("The same files in one task, and in a task each")
    contestants = {
        count: _client("Skirret", address, paths, npartitions=count) for count in (1, len(paths))
    }
    one, many = take_turns(contestants, paths[0], _BUDGET_SECONDS).values()
    milliseconds = 1000 * (many.median - one.median) / (len(paths) - 1)
    return Verdict("A task's overhead: under 20 ms", f"{milliseconds:.1f} ms", milliseconds < 20)


def _start(folder: Path, address: str) -> Verdict:
    note(f"{_MANY_FILES:,} files")
    answer = run_once(_client("Skirret", address, [folder / "*.root"], times_start=True))
    is_whole = answer.answer == [[_MANY_FILES * _FEW_ENTRIES]]
    return Verdict(
        f"A job of {_MANY_FILES:,} files starts: within 2 s",
        f"{answer.seconds:.2f} s",
        is_whole and answer.seconds <= 2,
    )
