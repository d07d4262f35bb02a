"""TTree to RNTuple: time, size and memory, against ROOT's importer."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import awkward as ak
import skirret
import uproot

from ..agreement import Comparison, agreement_section, compare
from ..measure import Launch, Timing, started, take_turns
from ..protocol import Run
from ..reading.checksums import checksums
from ..samples import EVENTS, LHCB, NESTED, WIDE
from ..tables import joined, section
from ..verdicts import Verdict, mean_at_least, targets_section, worst_at_least
from ..workspace import BUILT, note
from . import launches
from .launches import Tree

_BUDGET_SECONDS = 15
_DEFAULT_SETTING = 505
_SETTINGS = (505, 501, 404, 101, 207, 0)
# The other settings are compared on less data, since LZMA takes a second for two megabytes.
_SIZE_SCALE = 0.03
_MAX_MEGABYTES = 500
_ROOT = "ROOT's importer"
_ONE = "Skirret"
_TWO = "Skirret, 2 threads"


@dataclass
class Results:
    """The suite's measurements, keyed by the titles that they have in the report."""

    seconds: dict[str, dict[str, float]] = field(default_factory=dict)
    # The bytes of Skirret's file and of ROOT's, by the tree and the compression setting.
    sizes: dict[tuple[str, int], tuple[int, int]] = field(default_factory=dict)
    megabytes: dict[str, float] = field(default_factory=dict)
    comparisons: list[Comparison] = field(default_factory=list)


def collect(scale: float) -> Results:
    """Converts each sample with Skirret and with ROOT, and measures time, size and memory."""
    results = Results()
    samples = (EVENTS, LHCB, NESTED, WIDE)
    large = [launches.generated(sample, scale) for sample in samples]
    small = [launches.generated(sample, scale * _SIZE_SCALE) for sample in samples]
    with tempfile.TemporaryDirectory(dir=BUILT) as folder:
        our_file = Path(folder, "ours.root")
        root_file = Path(folder, "root.root")
        for tree in large:
            note(f"Converting {tree.title}")
            contestants = {_ROOT: launches.importer(tree, root_file, _DEFAULT_SETTING)}
            contestants |= {
                who: _convert([tree.path], our_file, _DEFAULT_SETTING, threads)
                for threads, who in enumerate((_ONE, _TWO), 1)
            }
            timings = take_turns(contestants, tree.path, _BUDGET_SECONDS * min(scale, 1))
            results.seconds[tree.title] = {who: timing.median for who, timing in timings.items()}
            results.sizes[tree.title, _DEFAULT_SETTING] = (
                our_file.stat().st_size,
                root_file.stat().st_size,
            )
            results.comparisons += _compare(tree, our_file)
            results.megabytes[f"{tree.title} to RNTuple"] = _peak(contestants[_TWO])
            back = launches.skirret(
                "convert",
                our_file,
                root_file,
                "--force",
                "--format",
                "ttree",
                "--compression",
                "lz4:1",
                "--threads",
                2,
            )
            if tree.title != NESTED.name:
                results.megabytes[f"{tree.title} back to TTree, with LZ4"] = _peak(back)
        for title, options in {"to RNTuple": ["--format", "rntuple"], "recompressed": []}.items():
            tenfold = launches.skirret(
                "convert",
                *10 * [large[0].path],
                our_file,
                "--force",
                "--compression",
                "lz4:1",
                "--threads",
                2,
                *options,
            )
            results.megabytes[f"Ten times {large[0].title} {title}, with LZ4"] = _peak(tenfold)
        for tree in [
            *(tree._replace(title=f"{tree.title}, {_SIZE_SCALE:.0%}") for tree in small),
            launches.with_signed_counters(small[0]._replace(title=f"events, {_SIZE_SCALE:.0%}")),
            *launches.real(),
        ]:
            note(f"Sizes of {tree.title}")
            for setting in _SETTINGS:
                for launch in (
                    _convert([tree.path], our_file, setting, 2),
                    launches.importer(tree, root_file, setting),
                ):
                    _peak(launch)
                results.sizes[tree.title, setting] = (
                    our_file.stat().st_size,
                    root_file.stat().st_size,
                )
    return results


def _convert(inputs: list[Path], output: Path, setting: int, threads: int) -> Launch:
    options = ["--format", "rntuple", "--compression", setting, "--threads", threads]
    return launches.skirret("convert", *inputs, output, "--force", *options)


def _peak(launch: Launch) -> float:
    with started(launch) as worker:
        worker.run()
        return worker.peak_megabytes()


def _compare(tree: Tree, converted: Path) -> list[Comparison]:
    """Compares what uproot reads from our RNTuple with what we read from ROOT's tree."""
    before = skirret.open(tree.path)[tree.table]
    after = uproot.open(converted)[tree.table]
    names = before.keys()[:: max(len(before.keys()) // 20, 1)]

    expected = before.arrays(names)
    actual = after.arrays(names)
    # uproot gives any counter that is a view of a list as 64 bits.
    actual = ak.enforce_type(actual[names], expected.type.content)
    answers = {
        title: Timing([Run(0, [checksums(arrays[name]) for name in names])])
        for title, arrays in {"The TTree": expected, "Our RNTuple": actual}.items()
    }
    return compare(f"{tree.title} converted", answers, 0)


def markdown(results: Results) -> str:
    """Formats the suite's tables: times, sizes, memory, agreement and targets."""
    against_root = {title: row[_ROOT] / row[_ONE] for title, row in results.seconds.items()}
    scaling = {title: row[_ONE] / row[_TWO] for title, row in results.seconds.items()}
    times = [
        {"Sample": title}
        | {who: f"{seconds:.2f}" for who, seconds in row.items()}
        | {
            "ROOT / Skirret": f"{against_root[title]:.2f}x",
            "1 / 2 threads": f"{scaling[title]:.2f}x",
        }
        for title, row in results.seconds.items()
    ]
    sizes = [
        {
            "Sample": title,
            "Our kB at 505": f"{results.sizes[title, _DEFAULT_SETTING][0] / 1e3:,.0f}",
        }
        | {str(setting): _share(results.sizes.get((title, setting))) for setting in _SETTINGS}
        for title in dict.fromkeys(title for title, _ in results.sizes)
    ]
    memory = [
        {"Conversion": title, "MB": f"{peak:.0f}"} for title, peak in results.megabytes.items()
    ]
    largest, where = max(
        (our_size / root_size, key) for key, (our_size, root_size) in results.sizes.items()
    )
    peak, hungriest = max((peak, title) for title, peak in results.megabytes.items())
    verdicts = [
        Verdict(
            "Never larger than ROOT's RNTuple",
            f"{largest:.4f} at worst ({where[0]}; {where[1]})",
            largest <= 1,
        ),
        worst_at_least(1.5, "Against ROOT's importer on one thread: at least 1.5x", against_root),
        mean_at_least(1.7, "Two threads against one, geometric mean", list(scaling.values())),
        Verdict(
            f"Peak memory: under {_MAX_MEGABYTES} MB",
            f"{peak:.0f} MB at worst ({hungriest})",
            peak < _MAX_MEGABYTES,
        ),
    ]
    return joined(
        section(
            "Seconds from TTree to RNTuple",
            times,
            "At ZSTD level 5. Skirret's time includes syncing the file to disk.",
        ),
        section("Our RNTuple's size over ROOT's", sizes, "By ROOT's number for the compression."),
        section("Skirret's peak memory on two threads", memory),
        agreement_section(results.comparisons, "Checksums of what uproot reads from our file."),
        targets_section(verdicts),
    )


def _share(sizes: tuple[int, int] | None) -> str:
    return f"{sizes[0] / sizes[1]:.4f}" if sizes else ""
