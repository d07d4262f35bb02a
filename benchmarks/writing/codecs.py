"""The compression paper's comparisons, on our samples and on real files."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from ..measure import started, take_turns
from ..samples import EVENTS, LHCB
from ..tables import Row, joined, section
from ..workspace import BUILT, note
from . import launches
from .launches import Tree

_SCALE = 0.1
_READ_SECONDS = 2
_CODECS = ("none", "lz4:4", "zstd:5", "zlib:6", "lzma:7")
_LAYOUTS = {
    "TTree, 32 kB baskets": ["--format", "ttree", "--basket-size", "32000"],
    "TTree, cluster baskets": ["--format", "ttree"],
    "RNTuple": ["--format", "rntuple"],
}
# Rows of `skirret codecs`, by their layout, preconditioner and codec.
_BASELINE = ("pages", "split", "zstd:5")
_ENCODINGS = {
    "Not split": ("pages", "plain", "zstd:5"),
    "Split or not, by column": ("rntuple", "chosen", "zstd:5"),
    "Bitshuffle": ("pages", "bitshuffle", "zstd:5"),
    "Delta, then split": ("pages", "delta", "zstd:5"),
    "Pcodec": ("pages", "plain", "pcodec:8"),
    "32 kB pages": ("small_pages", "split", "zstd:5"),
    "32 kB pages, dictionary": ("small_pages", "split", "zstd-dictionary:5"),
    "LZ4": ("pages", "plain", "lz4:4"),
    "LZ4, split": ("pages", "split", "lz4:4"),
    "LZ4, bitshuffle": ("pages", "bitshuffle", "lz4:4"),
}


def markdown(scale: float) -> str:
    """Measures whole files in each layout and codec, then the encodings, and formats the tables."""
    trees = [launches.generated(sample, scale * _SCALE) for sample in (EVENTS, LHCB)]
    legend = "One thread. Writing converts ROOT's TTree; reading gives every column as arrays."
    whole_files = [
        section(f"Whole files: {tree.title}", _whole_files(tree), legend) for tree in trees
    ]
    return joined(*whole_files, _encodings([*trees, *launches.real()]))


def _whole_files(tree: Tree) -> list[Row]:
    rows: dict[Path, Row] = {}
    readers = {}
    with tempfile.TemporaryDirectory(dir=BUILT) as folder:
        for layout, options in _LAYOUTS.items():
            for codec in _CODECS:
                note(f"{tree.title}: {layout}, {codec}")
                path = Path(folder, f"{len(rows)}.root")
                writer = launches.skirret(
                    "convert",
                    tree.path,
                    path,
                    "--rewrite",
                    "--threads",
                    1,
                    "--compression",
                    codec,
                    *options,
                )
                with started(writer) as worker:
                    seconds = worker.run().seconds
                size = f"{path.stat().st_size / 1e6:.2f}"
                rows[path] = {
                    "Layout": layout,
                    "Codec": codec,
                    "MB": size,
                    "Write, s": f"{seconds:.2f}",
                }
                readers[path] = launches.skirret("read", path, tree.table)
        timings = take_turns(readers, tree.path, _READ_SECONDS)
    return [row | {"Read, ms": f"{timings[path].median * 1e3:,.0f}"} for path, row in rows.items()]


def _encodings(trees: list[Tree]) -> str:
    rows = {title: {"Encoding": title} for title in _ENCODINGS}
    seconds = {"Encoding": "Seconds that the command took"}
    for tree in trees:
        note(f"skirret codecs on {tree.title}")
        command = [
            sys.executable,
            "-m",
            "skirret",
            "codecs",
            str(tree.path),
            "--table",
            tree.table,
            "--json",
        ]
        start = time.perf_counter()
        outcomes = json.loads(subprocess.check_output(command))["outcomes"]
        seconds[tree.title] = f"{time.perf_counter() - start:.0f}"
        sizes = {
            (outcome["layout"], outcome["preconditioner"], outcome["codec"]): outcome["bytes"]
            for outcome in outcomes
        }
        for title, key in _ENCODINGS.items():
            rows[title][tree.title] = f"{sizes[key] / sizes[_BASELINE]:.3f}"
    legend = "From `skirret codecs`: the size over that of ROOT's split bytes and ZSTD level 5."
    return section("Preconditioners and dictionaries", [*rows.values(), seconds], legend)
