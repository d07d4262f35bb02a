"""Ordinary files of the kinds that have broken other readers."""

import shutil
import struct
import warnings
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import skirret
import uproot
from fixtures import contents
from skirret import RDataFrame
from support import layout
from support.checks import assert_column, assert_table, raises_error
from support.paths import fixture
from support.tables import assert_contents, assert_every_range, open_table, recorded

FAR = 5_000_000_000
FLOATS = 5_000_000


def from_entry(first, before, value):
    return [value(i) if i >= first else before for i in range(30)]


DEFERRED = {
    "x": from_entry(13, 0, lambda i: i / 4),
    "odd": from_entry(13, False, lambda i: i % 2 == 1),
    "list": from_entry(13, [], lambda i: [i] * (i % 3)),
    "both": from_entry(13, [0, 0], lambda i: [i, -i]),
    "optional": from_entry(13, None, int),
    "text": from_entry(20, "", str),
    "never": [0] * 30,
}


@pytest.fixture(scope="module")
def large(call_in_root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    call_in_root("fixtures.large", "write", str(folder), FAR, FLOATS)
    yield folder
    shutil.rmtree(folder)  # Whatever copies pytest's leftovers may not know of holes in files.


def test_offsets_past_2_gib(large, form):
    assert (large / "sparse.root").stat().st_size > FAR
    with skirret.open(large / "sparse.root") as file:
        assert_contents(file[form], contents.ramp(100))
        assert_contents(file["near"], contents.ramp(10))
        assert_contents(file["far/t"], contents.ramp(10, first=100))
    assert_table(RDataFrame(form, large / "sparse.root"), contents.ramp(100))


@pytest.mark.parametrize("codec", ["zlib", "lz4", "zstd"])
def test_object_over_16_mib(large, form, codec):
    expected = contents.one_long_entry(FLOATS)["floats"].rows
    rows = skirret.open(large / f"long-{codec}.root")[form]["floats"].array(library="np")
    for row, expected_row in zip(rows, expected, strict=True):
        np.testing.assert_array_equal(row, expected_row)


def test_last_basket_inside_the_trees_record():
    assert_contents(open_table("embedded-ttree"), contents.ramp(110))


def test_branch_with_fewer_entries_than_its_tree(path):
    source = fixture("codec-none-ttree")
    data = bytearray(Path(source).read_bytes())
    entries = data.index(struct.pack(">q", 300), layout.record(source).start)
    struct.pack_into(">q", data, entries, 301)
    path.write_bytes(data)
    with raises_error("corrupt", "x", "entries"):
        skirret.open(path)["t"]["x"].array()


def test_killed_writer():
    expected = recorded("recovered")
    with pytest.warns(UserWarning, match="not closed"):
        file = skirret.open(fixture("killed-ttree"))
    assert sorted(file.keys()) == expected["keys"]
    assert file["t"]["i"].array().tolist() == list(range(expected["entries"]))


def test_killed_writer_in_a_frame():
    with pytest.warns(UserWarning, match="not closed"):
        arrays = RDataFrame("t", fixture("killed-ttree")).AsNumpy()
    assert_column(arrays["i"], "int32", range(recorded("recovered")["entries"]))


def test_writer_killed_before_it_saved_anything_is_not_called_empty():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises((UserWarning, skirret.Error), match="not closed"):
            skirret.open(fixture("killed-early-ttree"))


@pytest.mark.parametrize("stem", ["cycles-ttree", "cycles-rntuple", "kept-cycle-ttree"])
def test_several_cycles_are_one_table(stem):
    file = skirret.open(fixture(stem))
    assert file.tables() == file.keys() == ["t"]
    assert_contents(file["t"], contents.ramp(10, first=100))


@pytest.mark.parametrize(
    "name", ["a.root:t", "a b.root", "a#b.root", "a?b.root", "a[b].root", "é.root", "plain"]
)
def test_path_is_taken_literally(tmp_path, name):
    shutil.copy(fixture("cycles-ttree"), tmp_path / name)
    for decoy in ("a", "a.root", "ab.root"):
        shutil.copy(fixture("empty-ttree"), tmp_path / decoy)
    assert skirret.open(str(tmp_path / name))["t"].num_entries == 10


def test_lists_across_pages_clusters_and_cluster_groups(form):
    assert_contents(open_table(f"pages-{form}"), contents.ramp(400))


@pytest.mark.parametrize("name", DEFERRED)
def test_field_added_while_writing(name):
    assert_every_range(open_table("deferred-rntuple")[name], DEFERRED[name])


@pytest.mark.usefixtures("_each_batch_size")
def test_fields_added_while_writing_in_a_frame():
    arrays = RDataFrame("t", fixture("deferred-rntuple")).AsNumpy(["x", "list", "both", "never"])
    assert_column(arrays["x"], "float64", DEFERRED["x"])
    assert_column(arrays["list"], "list<float32>", DEFERRED["list"])
    assert_column(arrays["both"], "list<int32>", DEFERRED["both"])
    assert_column(arrays["never"], "float32", DEFERRED["never"])


@pytest.mark.parametrize("dtype", ["int16", "int32", "int64"])
def test_extremes_in_zigzag_columns(dtype):
    assert_every_range(open_table("types-rntuple")[f"scalar_{dtype}"], contents.extremes(dtype))


def test_blob_larger_than_the_maximum_key_size():
    assert open_table("small-keys-rntuple")["x"].array().tolist() == [i / 4 for i in range(100)]


def test_checksum_covers_a_blobs_last_key(path):
    data = bytearray(Path(fixture("small-keys-rntuple")).read_bytes())
    data[data.index(struct.pack("<d", 99 / 4))] ^= 1
    path.write_bytes(data)
    with raises_error("checksum", "x"):
        skirret.open(path)["t"]["x"].array()


def test_branch_that_states_the_wrong_codec():
    with uproot.open(fixture("merged-ttree")) as file:
        branch = file["t"]["x"]
        blocks = [branch.basket(index).block_compression_info for index in range(4)]
    assert len({codec for block in blocks for codec, *_ in block}) == 4

    merged = {name: each.select([*range(300)] * 4) for name, each in contents.ramp(300).items()}
    assert_contents(open_table("merged-ttree"), merged)


def test_empty_table_keeps_its_schema(form):
    table = open_table(f"empty-{form}")
    assert table.num_entries == 0
    assert table.arrays().type.content == open_table(f"pages-{form}").arrays().type.content
    assert_contents(table, contents.ramp(0))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html>\n<html><body>404 Not Found</body></html>\n", "HTML"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS"),
        (Path(fixture("events-ttree")).read_bytes()[:40_000], "truncated"),
    ],
    ids=["empty", "html", "lfs", "half"],
)
def test_not_root_at_all(path, data, cause):
    path.write_bytes(data)
    with raises_error(cause, path.name):
        skirret.open(path)


def test_large_zstd_baskets_are_placed_by_their_counter(path):
    counts = np.random.default_rng(0).integers(0, 4, 150_000).astype("int32")
    lists = ak.unflatten(np.arange(counts.sum(), dtype="float32"), counts)
    with uproot.recreate(path, compression=uproot.ZSTD(1)) as file:
        tree = file.mktree("t", {"v": "var * float32"})
        tree["nv"].compression = None
        tree.extend({"v": lists[:70_000]})
        tree.extend({"v": lists[70_000:]})
    assert ak.array_equal(skirret.open(path)["t"]["v"].array(entry_start=5), lists[5:])
    few = RDataFrame("t", path).Filter("rdfentry_ % 101 == 7").Sum("v")
    assert few.GetValue() == ak.sum(ak.values_astype(lists[7::101], "float64"))

    stored = bytearray(path.read_bytes())
    stored[stored.index(counts[100:200].astype(">i4").tobytes()) + 3] += 1
    path.write_bytes(stored)
    with pytest.raises(skirret.Error, match="where its counter says"):
        skirret.open(path)["t"]["v"].array()
