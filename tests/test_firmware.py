"""The in-drive kernel, on an emulated core, against the server's slim."""

import itertools
import random
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
import skirret
import uproot
from conftest import require
from support import slim
from support.paths import fixture

from firmware import emulator
from firmware.emulator import Branches, Core, Ibex, Ranges


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    compiler = "riscv64-unknown-elf-gcc"
    require(Path(shutil.which(compiler) or compiler), "it is in Debian's gcc-riscv64-unknown-elf")
    return emulator.build(tmp_path_factory.mktemp("firmware"))


def cut(data, sizes):
    start = 0
    for size in itertools.cycle(sizes):
        if start >= len(data):
            return
        yield data[start : (start := start + size)]


def sieved(built, data, wanted, sizes=(4096,)):
    return Core(built, wanted).feed(cut(data, sizes))


def slimmed(storage, path, table, columns):
    storage.publish(path, "sieved.root")
    pages = slim.pages(storage, "sieved.root", table, columns)
    assert pages
    return pages


def ranges_of(pages):
    return Ranges([(offset, len(page)) for offset, page in pages.items()])


@pytest.mark.parametrize("sizes", [[1], [7], [512], [3, 0, 25, 1, 1000], [1 << 20]], ids=str)
def test_it_passes_on_what_slim_does_in_blocks_of_any_size(built, storage, form, sizes):
    data = Path(path := fixture(f"pages-{form}")).read_bytes()
    pages = slimmed(storage, path, "t", ["i", "floats"])
    wanted = Branches("t", ["i", "floats"]) if form == "ttree" else ranges_of(pages)
    assert sieved(built, data, wanted, sizes) == b"".join(pages.values())


@pytest.mark.parametrize(
    ("name", "table", "columns"),
    [
        ("uproot-HZZ.root", "events", ["NMuon", "Muon_Px", "MET_px"]),
        ("uproot-Zmumu.root", "events", ["Type", "M"]),
        ("uproot-sample-5.23.02-zlib.root", "sample", ["n", "Ai4", "str"]),
    ],
)
def test_real_trees(built, storage, corpus, name, table, columns):
    expected = b"".join(slimmed(storage, corpus / name, table, columns).values())
    assert sieved(built, (corpus / name).read_bytes(), Branches(table, columns)) == expected


@pytest.mark.parametrize("writer", ["skirret", "uproot"])
def test_names_match_whole_and_within_their_tree(built, storage, path, writer):
    names = ["x", "xy", "é", "n" * 255, "n" * 254, "n" * 700]
    tables = {tree: {name: np.arange(50) + len(tree) for name in names} for tree in ("t", "tt")}
    if writer == "skirret":
        skirret.write(path, tables, format="ttree")
    else:
        with uproot.recreate(path) as file:
            for tree, columns in tables.items():
                file.mktree(tree, dict.fromkeys(columns, "i8")).extend(columns)
    wanted = ["x", "é", "n" * 255]
    expected = b"".join(slimmed(storage, path, "t", wanted).values())
    assert sieved(built, path.read_bytes(), Branches("t", wanted), [13]) == expected


def test_free_space_is_not_searched(built, storage):
    data = bytearray(Path(path := fixture("pages-ttree")).read_bytes())
    (first, _), (second, page), *rest = slimmed(storage, path, "t", ["i"]).items()
    data[first : first + 4] = struct.pack(">i", first - second - len(page))
    assert sieved(built, bytes(data), Branches("t", ["i"])) == b"".join(dict(rest).values())


def test_it_finds_the_next_basket_after_damage(built, storage):
    data = bytearray(Path(path := fixture("pages-ttree")).read_bytes())
    (first, _), *rest = slimmed(storage, path, "t", ["i"]).items()
    data[first : first + 30] = bytes(30)
    assert sieved(built, bytes(data), Branches("t", ["i"])) == b"".join(dict(rest).values())


def test_damage_never_takes_it_outside_its_memory(built, storage):
    clean, dice = Path(path := fixture("pages-ttree")).read_bytes(), random.Random(1)
    keys, wanted = [0, *slimmed(storage, path, "t", ["i", "x"])], Branches("t", ["i", "x"])
    outcomes = set()
    for _ in range(200):
        data = bytearray(clean[: dice.choice([len(clean), dice.randrange(len(clean))])])
        for key in dice.sample(keys, 4):
            at = key + dice.randrange(60)
            data[at : at + 2] = dice.choice([b"\xff\xff", b"\0\0", b"\x7f\xff", dice.randbytes(2)])
        passed = sieved(built, bytes(data), wanted, [dice.randrange(200, 3000)])
        assert passed == sieved(built, bytes(data), wanted, [len(data) + 1])
        outcomes.add(passed)
    assert len(outcomes) > 100


def test_ranges_may_overlap_be_empty_or_lie_beyond_the_end(built):
    data = random.Random(2).randbytes(1000)
    wanted = Ranges([(10, 20), (10, 20), (15, 5), (25, 10), (50, 0), (990, 2**64 - 1), (2**63, 5)])
    assert sieved(built, data, wanted, [6]) == data[10:35] + data[990:]
    assert sieved(built, data, Ranges([])) == b""


def test_copying_costs_what_the_manual_says(built):
    def cycles(offset, length):
        ibex = Ibex(core := Core(built, Ranges([(offset, length)])))
        core.feed([bytes(8192)])
        return ibex.cycles

    # 16 loads and stores, two additions and a branch; misaligned loads take a cycle more each.
    assert cycles(64, 128 + 6400) - cycles(64, 128) == 100 * (32 * 2 + 2 + 3)
    assert cycles(65, 128 + 6400) - cycles(65, 128) == 100 * (32 * 2 + 2 + 3 + 16)
