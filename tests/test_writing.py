"""Tables that we write read the same in ROOT, in uproot and here."""

import re
from itertools import pairwise

import awkward as ak
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import skirret
import uproot
from support.paths import FORMATS, fixture

READER = "support.root_reader"
CODECS = ["zstd:5", "lz4:1", "lz4:4", "zlib:1", "lzma:7", "none"]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = ["bool", *INTEGERS, "float32", "float64"]
ENTRIES = 120


def numbers(dtype, count):
    """With the limits of integers, and floats that ROOT prints exactly."""
    steps = np.arange(count)
    if dtype == "bool":
        return steps % 3 == 0
    if dtype.startswith("float"):
        return (steps % 64 / 4 - 3).astype(dtype)
    values = (steps % 100).astype(dtype)
    values[:2] = np.iinfo(dtype).min, np.iinfo(dtype).max
    return values


def columns_for(form):
    lengths = np.arange(ENTRIES) % 4
    words = ak.Array([["", "muon", "x" * 300][entry % 3] for entry in range(ENTRIES)])
    columns = {
        "words": words,
        "sentences": ak.unflatten(words[np.arange(lengths.sum()) % 3], lengths),
    }
    for dtype in DTYPES:
        columns[f"one_{dtype}"] = numbers(dtype, ENTRIES)
        columns[f"some_{dtype}"] = ak.unflatten(numbers(dtype, lengths.sum()), lengths)
        columns[f"three_{dtype}"] = numbers(dtype, 3 * ENTRIES).reshape(-1, 3)
    if form == "rntuple":
        pairs = ak.zip({"pt": columns["some_float32"], "charge": columns["some_int8"]})
        columns["muons"] = pairs
        columns["point"] = ak.zip({"x": columns["one_float64"], "hits": columns["some_int32"]}, 1)
        columns["nested"] = ak.Array(
            [[[entry], [], [1, 2]][: entry % 4] for entry in range(ENTRIES)]
        )
        columns["groups"] = ak.unflatten(pairs, np.arange(ENTRIES) % 3)
        columns["maybe"] = ak.Array([entry / 2 if entry % 3 else None for entry in range(ENTRIES)])
        columns["either"] = ak.Array([entry if entry % 3 else "text" for entry in range(ENTRIES)])
    return columns


def as_rows(columns):
    return ak.zip({name: ak.Array(each) for name, each in columns.items()}, 1).tolist()


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    """A file of every type, for each format and codec."""
    folder, files = tmp_path_factory.mktemp("written"), {}
    for form in FORMATS:
        for codec in CODECS:
            files[form, codec] = str(folder / f"{form}-{codec.replace(':', '')}.root")
            skirret.write(
                files[form, codec], {"t": columns_for(form)}, format=form, compression=codec
            )
    return files


@pytest.mark.parametrize("codec", CODECS)
def test_we_and_uproot_read_every_type(written, form, codec):
    columns = columns_for(form)
    ours = skirret.open(written[form, codec])["t"].arrays()
    assert ours.tolist() == as_rows(columns)
    for name in columns.keys() - {"either"}:
        assert ours[name].type == ak.Array(columns[name]).type, name
    with uproot.open(written[form, codec]) as file:
        assert file["t"].arrays().tolist() == as_rows(columns)
        assert file.classname_of("t") == {"ttree": "TTree", "rntuple": "ROOT::RNTuple"}[form]


def test_root_reads_every_type(written, call_in_root):
    answers = call_in_root(READER, "rows", [(path, "t") for path in written.values()])
    for (form, codec), rows in zip(written, answers, strict=True):
        # ROOT does not print variants.
        expected = [row | {"either": None} for row in as_rows(columns_for(form))]
        assert [row | {"either": None} for row in rows] == expected, (form, codec)
    number = "std::holds_alternative<std::int64_t>(either) ? std::get<std::int64_t>(either) : 0"
    total = sum(entry for entry in range(ENTRIES) if entry % 3)
    assert call_in_root(READER, "sums", [(written["rntuple", "none"], "t", number)]) == [
        [total, ENTRIES]
    ]


def test_hadd_merges_every_type(written, call_in_root, tmp_path):
    """The first of each pair is merged with itself, the second with a file of another codec."""
    merges = {}
    for (form, codec), path in written.items():
        merges[form, f"{tmp_path}/{form}-{codec[:4]}{codec[-1]}.root"] = (
            path,
            written[form, "zstd:5"],
        )
    call_in_root(
        READER, "hadd", [["-f505", merged, *inputs] for (_, merged), inputs in merges.items()]
    )
    for form, merged in merges:
        assert skirret.open(merged)["t"].arrays().tolist() == 2 * as_rows(columns_for(form)), merged


@pytest.mark.parametrize(
    ("codec", "setting", "signature"),
    [("zstd", 505, b"ZS"), ("LZ4:9", 409, b"L4"), (101, 101, b"ZL"), ("lzma:1", 201, b"XZ")],
)
def test_the_codec_is_the_one_asked_for(path, codec, setting, signature):
    skirret.write(path, {"t": {"x": np.arange(5000)}}, format="ttree", compression=codec)
    with uproot.open(path) as file:
        key = file["t"]["x"].basket_key(0)
        assert (file.file.fCompress, file["t"]["x"].member("fCompress")) == (setting, setting)
    assert path.read_bytes()[key.fSeekKey + key.fKeylen :][:2] == signature


def test_baskets_end_only_with_clusters_unless_they_are_given_a_size(path, call_in_root):
    count = 2_500_000
    columns = {"wide": np.arange(count), "narrow": np.zeros(count, np.int8)}
    skirret.write(path, {"t": columns}, format="ttree", compression="lz4:1")
    clusters = call_in_root(READER, "clusters", str(path), "t")
    assert len(clusters) == 3
    with uproot.open(path) as file:
        assert [branch.entry_offsets for branch in file["t"].branches] == 2 * [[*clusters, count]]

    skirret.write(path, {"t": columns}, format="ttree", compression="lz4:1", basket_size=32_000)
    with uproot.open(path) as file:
        for branch, entries in zip(file["t"].branches, [4000, 32_000], strict=True):
            assert max(np.diff(branch.entry_offsets)) == entries
            assert set(clusters) <= set(branch.entry_offsets)
    assert call_in_root(READER, "sums", [(str(path), "t", "wide")]) == [
        [count * (count - 1) / 2, count]
    ]


def column_types(path):
    with uproot.open(path) as file:
        return [column.type for column in file["t"].column_records]


def test_each_column_gets_its_smaller_encoding_and_hadd_still_merges(tmp_path, call_in_root):
    random = np.random.default_rng(1)
    recurring, smooth = random.choice(random.normal(size=300), 20_000), np.arange(20_000.0)
    files = [str(tmp_path / name) for name in ("a.root", "b.root", "merged.root")]
    skirret.write(files[0], {"t": {"x": recurring, "y": smooth}})
    skirret.write(files[1], {"t": {"x": smooth, "y": recurring}})
    plain, split = 0x0D, 0x19
    assert [column_types(path) for path in files[:2]] == [[plain, split], [split, plain]]
    call_in_root(READER, "hadd", [[files[2], *files[:2]]])
    merged = skirret.open(files[2])["t"].arrays()
    np.testing.assert_array_equal(merged.x, np.concatenate([recurring, smooth]))
    np.testing.assert_array_equal(merged.y, np.concatenate([smooth, recurring]))


def test_lists_share_their_lengths_only_while_those_are_equal(path):
    random = np.random.default_rng(2)
    batches = []
    for parting in ([0, 0, 0, 0], [0, 0, 1, 1], [0, 1, 2, 2], [0, 0, 0, 0]):
        lengths = random.integers(0, 3, (3, 200_000))
        lists = [
            ak.unflatten(np.zeros(lengths[idx].sum(), np.int8), lengths[idx]) for idx in parting
        ]
        batches.append(dict(zip("abcd", lists, strict=True)))
    with skirret.create(path, compression="lz4:1") as file:
        for batch in batches:
            file.extend("t", batch)
    for read in (skirret.open(path)["t"].arrays(), uproot.open(path)["t"].arrays()):
        for name in "abcd":
            assert ak.array_equal(read[name], ak.concatenate([batch[name] for batch in batches]))

    sizes = []
    for names in ("a", "abcd"):
        skirret.write(path, {"t": {name: batches[0][name] for name in names}})
        sizes.append(path.stat().st_size)
    assert sizes[1] < 1.05 * sizes[0]


def random_array(random, length, depth):
    """Of any type that an RNTuple holds; with a depth of 1, that a TTree does."""
    kind = random.choice(
        ["numbers", "text", "list", "regular", "record", "option"][
            : 2 if depth == 0 else 4 if depth == 1 else 6
        ]
    )
    if kind == "numbers":
        dtype = np.dtype(random.choice(DTYPES))
        bits = random.integers(
            0, 2 if dtype.kind == "b" else 256, length * dtype.itemsize, np.uint8
        )
        return ak.Array(bits.view(dtype))
    if kind == "text":
        return ak.Array(["µ" * size for size in [0, *random.choice([0, 1, 127, 128], length)]])[1:]
    if kind == "record":
        return ak.zip({name: random_array(random, length, depth - 1) for name in "ab"}, 1)
    if kind == "option":
        return ak.mask(random_array(random, length, 0), random.random(length) < 0.7)
    size = int(random.integers(2, 4))
    lengths = random.integers(0, 4, length) if kind == "list" else np.full(length, size)
    items = random_array(random, int(lengths.sum()), depth - 1).layout
    if kind == "regular":
        return ak.Array(ak.contents.RegularArray(items, size))
    return ak.Array(
        ak.contents.ListOffsetArray(ak.index.Index64(np.append(0, lengths.cumsum())), items)
    )


@pytest.mark.parametrize("seed", range(40))
def test_random_tables_come_back(path, form, seed, use_threads):
    random = np.random.default_rng(seed)
    length, depth = int(random.choice([1, 7, 300])), 1 if form == "ttree" else 3
    table = ak.zip({name: random_array(random, length, depth) for name in "xyz"}, 1)
    cuts = [0, *sorted(random.integers(0, length + 1, 3)), length]
    basket_size = random.choice([None, 1, 100]) if form == "ttree" else None
    use_threads(int(random.integers(1, 4)))
    with skirret.create(
        path, format=form, compression=str(random.choice(CODECS)), basket_size=basket_size
    ) as file:
        for start, stop in pairwise(cuts):
            file.extend("t", table[start:stop])
    assert repr(skirret.open(path)["t"].arrays().tolist()) == repr(table.tolist())


def test_the_bytes_do_not_depend_on_the_threads(tmp_path, form, use_threads):
    sizes = []
    for threads in (1, 3):
        use_threads(threads)
        skirret.write(tmp_path / "x.root", {"t": columns_for(form)}, format=form)
        sizes.append((tmp_path / "x.root").stat().st_size)
    assert sizes[0] == sizes[1]


def test_a_table_without_entries_keeps_its_columns(path, form, call_in_root):
    empty = {name: each[:0] for name, each in columns_for(form).items()}
    skirret.write(path, {"t": empty}, format=form)
    assert skirret.open(path)["t"].arrays().fields == list(empty)
    assert uproot.open(path)["t"].num_entries == 0
    assert call_in_root(READER, "rows", [(str(path), "t")]) == [[]]


@pytest.mark.parametrize(
    "make",
    [
        lambda columns: {name: each.tolist() for name, each in columns.items()},
        lambda columns: {
            name: each.astype(each.dtype.newbyteorder(">")) for name, each in columns.items()
        },
        lambda columns: {name: np.repeat(each, 2)[::2] for name, each in columns.items()},
        lambda columns: np.rec.fromarrays(columns.values(), names=list(columns)),
        ak.zip,
        pd.DataFrame,
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        pl.DataFrame,
        pa.table,
    ],
)
def test_tables_of_each_library(path, form, make):
    columns = {
        "n": np.array([1, 2**60 + 1]),
        "x": np.array([0.5, 2.25]),
        "s": np.array(["a", "µb"]),
    }
    skirret.write(path, {"t": make(columns)}, format=form)
    assert skirret.open(path)["t"].arrays().tolist() == as_rows(columns)


def test_what_a_frame_gives_keeps_its_types(path, form):
    source = fixture("pages-ttree")
    skirret.write(path, {"t": skirret.RDataFrame("t", source).AsNumpy()}, format=form)
    expected, found = (skirret.open(each)["t"].arrays() for each in (source, path))
    for name in expected.fields:
        assert ak.array_equal(found[name], expected[name], dtype_exact=True), name


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"a": [1, 2], "b": [1]}, 'column "b" has 1 entries, but "a" has 2'),
        ({"a": np.zeros(2, complex)}, 'column "a" holds complex128'),
        ({"a": 5}, 'column "a" is a int, not an array'),
        ({"a": [object()]}, 'column "a" cannot be made an array'),
        ({"a/b": [1]}, 'column "a/b": a name in'),
        ({"": [1]}, "needs a name"),
        ({1: [1]}, "must be a string"),
        ({}, "at least one column"),
        ([1, 2], "a list is no histogram, and no table"),
        ({"a": [{"x": 1}, None]}, 'column "a" is ?{x: int64}, which we cannot write'),
    ],
)
def test_bad_columns_are_named(path, form, columns, message):
    with pytest.raises(skirret.Error, match=re.escape(message)):
        skirret.write(path, {"t": columns}, format=form)
    assert not list(path.parent.iterdir())


def test_a_ttree_says_what_only_an_rntuple_holds(path):
    with pytest.raises(skirret.Error, match=r'"a" is var \* \?int64.*an RNTuple can'):
        skirret.write(path, {"t": {"a": [[1, None]]}}, format="ttree")


def test_a_batch_that_does_not_fit_is_refused_whole(path, form):
    with skirret.create(path, format=form) as file:
        file.extend("t", {"a": [1], "b": [[1.5]]})
        for batch, message in [
            ({"a": [2]}, 'column "b" is missing'),
            ({"a": [2], "b": [[1.5]], "c": [1]}, 'column "c" was not among'),
            (
                {"a": [2], "b": [["x"]]},
                r'column "b" has the type var \* string, but had var \* float64',
            ),
            ({"a": [2.5], "b": [[1.5]]}, 'column "a" has the type float64, but had int64'),
        ]:
            with pytest.raises(skirret.Error, match=message):
                file.extend("t", batch)
        file.extend("t", {"b": [[]], "a": [3]})
    assert skirret.open(path)["t"].arrays().tolist() == [{"a": 1, "b": [1.5]}, {"a": 3, "b": []}]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"compression": "gzip"}, "a compression is zstd"),
        ({"compression": "zstd:22"}, "a level up to 9"),
        ({"format": "parquet"}, 'a format is "rntuple" or "ttree"'),
        ({"basket_size": 1000}, "only a TTree has baskets"),
        ({"format": "ttree", "basket_size": 0}, "the size of a basket is from 1"),
    ],
)
def test_bad_options(path, options, message):
    with pytest.raises(skirret.Error, match=message):
        skirret.create(path, **options)


@pytest.mark.parametrize("name", ["", "a//b", "a;1", "../a", "a\n", "t/inside"])
def test_bad_paths(path, name):
    with pytest.raises(skirret.Error, match=r"cannot be the path|is no directory"):
        skirret.write(path, {"t": {"x": [1]}, name: {"x": [1]}})


def test_objects_are_added_to_files_of_any_writer(path, form, call_in_root):
    with skirret.update(path, format=form) as file:
        file["a/t"] = {"x": [1]}
        file.mkdir("empty/inner")
    call_in_root(READER, "add_note", str(path), "note")
    with skirret.update(path, format=form) as file:
        with pytest.raises(skirret.Error, match="only a new table can grow"):
            file.extend("a/t", {"x": [2]})
        file["a/t"] = {"x": [2, 3]}
        file["a/b/u"] = {"y": [4]}
    with uproot.update(path) as file:
        file["text"] = "from uproot"
    with skirret.update(path, format=form) as file:
        file["last"] = {"z": [5]}

    names = {name for name, _ in call_in_root(READER, "keys", str(path))}
    directories = {"a;1", "a/b;1", "empty;1", "empty/inner;1"}
    assert names == directories | {"a/t;1", "a/t;2", "a/b/u;1", "note;1", "text;1", "last;1"}
    assert names == set(uproot.open(path).keys())
    assert uproot.open(path)["a/t;1"]["x"].array().tolist() == [1]
    tables = [(str(path), name) for name in ("a/t", "a/b/u", "last")]
    assert call_in_root(READER, "rows", tables) == [
        [{"x": 2}, {"x": 3}],
        [{"y": 4}],
        [{"z": 5}],
    ]
