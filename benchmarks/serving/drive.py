"""The in-drive kernel's bytes per cycle, by the fraction of the bytes that it passes on."""

import ctypes
import statistics
import tempfile
import time
from pathlib import Path

import uproot

from firmware import emulator
from firmware.emulator import Branches, Core, Ibex, Ranges

from ..agreement import Comparison
from ..samples import EVENTS
from ..tables import Row, section
from ..workspace import BUILT, note

_ENTRIES = 60_000
_BLOCK_BYTES = 128 << 10
_HOST_SECONDS = 0.5
# The fractions of the file to pass on. The second is the paper's.
_RATIOS = (0.01, 0.0653, 0.25, 0.5, 1)


def run(scale: float) -> tuple[str, list[Comparison]]:
    """Runs the kernel on an emulated core at each fraction, and checks its output with uproot."""
    built = emulator.build(BUILT / "firmware")
    rows = []
    comparisons = []
    with tempfile.TemporaryDirectory(dir=BUILT) as folder:
        EVENTS.write(max(round(_ENTRIES * scale), 1), [path := Path(folder) / "events.root"])
        data = path.read_bytes()
        baskets = _baskets(path)
    by_names: dict[float, float] = {}
    for ratio in _RATIOS:
        note(f"The drive, passing on {ratio:.1%}")
        names = _branches_within(ratio * len(data), baskets)
        byte_ranges = sorted(byte_range for name in names for byte_range in baskets[name])
        expected = b"".join(data[offset : offset + length] for offset, length in byte_ranges)
        row: Row = {"Passed on, %": f"{100 * len(expected) / len(data):.1f}"}
        for title, selection in (
            ("By names", Branches(EVENTS.table, names)),
            ("By ranges", Ranges(byte_ranges)),
        ):
            ibex = Ibex(core := Core(built, selection))
            passed = core.feed(
                data[at : at + _BLOCK_BYTES] for at in range(0, len(data), _BLOCK_BYTES)
            )
            row[f"{title}, bytes/cycle"] = f"{len(data) / ibex.cycles:.2f}"
            by_names.setdefault(len(expected) / len(data), ibex.cycles / len(data))
            comparisons.append(Comparison(f"The drive, {title}", "uproot", passed != expected, 0))
        rows.append(row | {"A host core, GB/s": f"{_host_rate(built, data, names) / 1e9:.1f}"})
    slope, base = statistics.linear_regression(list(by_names), list(by_names.values()))
    legend = (
        f"Of the input, a TTree of {len(data) / 1e6:.1f} MB"
        f" in {sum(map(len, baskets.values()))} baskets, fed in blocks of {_BLOCK_BYTES >> 10} KiB."
        f" The kernel is {(built / 'sieve.bin').stat().st_size:,} bytes of code."
        f" By names, it takes {base:.2f} cycles for each byte, and {slope:.2f} more to pass it on."
    )
    return section("Rates", rows, legend), comparisons


def _baskets(path: Path) -> dict[str, list[tuple[int, int]]]:
    with uproot.open(path) as file:
        return {
            branch.name: [
                (key.fSeekKey, key.fNbytes)
                for key in map(branch.basket_key, range(branch.num_baskets))
            ]
            for branch in file[EVENTS.table].branches
        }


def _branches_within(num_bytes: float, baskets: dict[str, list[tuple[int, int]]]) -> list[str]:
    """Picks branches, largest first, whose baskets total at most `num_bytes`."""
    sizes = {
        name: sum(length for _, length in byte_ranges) for name, byte_ranges in baskets.items()
    }
    names = []
    for name in sorted(sizes, key=sizes.__getitem__, reverse=True):
        if sizes[name] <= num_bytes:
            names.append(name)
            num_bytes -= sizes[name]
    return names


def _host_rate(built: Path, data: bytes, names: list[str]) -> float:
    """Returns the kernel's bytes per second on this machine, with the whole file as one block."""
    sieve = ctypes.CDLL(str(built / "libsieve.so"))
    selection = Branches(EVENTS.table, names).packed()
    state, out = (ctypes.create_string_buffer(n + 2 * emulator.HEAD_BYTES) for n in (0, len(data)))
    seconds: list[float] = []
    while sum(seconds) < _HOST_SECONDS:
        sieve.sieve_want_branches(state, selection)
        start = time.perf_counter()
        sieve.sieve_feed(state, data, ctypes.c_size_t(len(data)), out)
        seconds.append(time.perf_counter() - start)
    return len(data) / statistics.median(seconds)
