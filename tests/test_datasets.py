"""Chains, friends, samples, bad files and arrays in memory."""

import json
import warnings
from itertools import pairwise

import awkward as ak
import numpy as np
import pyarrow as pa
import pytest
import skirret
from skirret import ROOT
from support.checks import raises_error
from support.paths import FORMATS

pytestmark = pytest.mark.usefixtures("_each_mode")

FromSpec = ROOT.RDF.Experimental.FromSpec


@pytest.fixture
def write(tmp_path):
    """Each call makes a file, in the two formats by turns."""
    paths = []

    def write(**columns):
        paths.append(tmp_path / f"{len(paths)}.root")
        skirret.write(paths[-1], {"t": columns}, format=FORMATS[len(paths) % 2])
        return str(paths[-1])

    return write


def chain(*paths):
    made = ROOT.TChain("t")
    for each in paths:
        made.Add(each)
    return made


def taken(frame, column):
    return frame.AsNumpy([column])[column].tolist()


def ramps(write, name, bounds):
    return [write(**{name: np.arange(start, stop)}) for start, stop in pairwise(bounds)]


@pytest.mark.parametrize("threads", [1, 4])
def test_entry_numbers_and_ranges_hold_on_any_number_of_threads(write, use_threads, threads):
    use_threads(threads)
    frame = ROOT.RDataFrame("t", ramps(write, "i", [0, 30_000, 30_000, 30_001, 70_000]))
    wrong, slots = frame.Filter("i != rdfentry_").Count(), frame.Max("rdfslot_")
    assert (wrong.GetValue(), slots.GetValue() < frame.GetNSlots()) == (0, True)
    assert taken(frame.Range(29_990, 30_010, 7), "i") == [29_990, 29_997, 30_004]
    assert taken(frame.Filter("i % 3 == 0").Range(9_999, 20_001, 5_000), "i") == [
        29_997,
        44_997,
        59_997,
    ]


def test_a_range_ends_the_run_before_later_faults_and_files(write):
    frame = ROOT.RDataFrame("t", [write(i=np.arange(10_000)), "missing.root"])
    first = frame.Filter("100 / (i - 50) != 0").Range(50).Count()
    assert (first.GetValue(), frame.Range(10).Sum("i").GetValue()) == (50, 45)
    assert frame.RunStats().events < 1000
    assert ROOT.RDataFrame(10**15).Range(3).Count().GetValue() == 3
    with raises_error("entry 50", "division by zero"):
        frame.Filter("100 / (i - 50) != 0").Range(51).Count().GetValue()


def test_a_missing_column_is_an_error_only_for_an_event_that_needs_it(write):
    paths = [write(i=[1, 2], v=[[1.5], []]), write(i=[3, 4])]
    frame = ROOT.RDataFrame("t", paths)
    assert frame.Filter("i < 3").Sum("v").GetValue() == 1.5
    for expression in ("v.size()", "i > 9 && v[0] > 0"):
        with raises_error(paths[1], "entry 1", 'no column "v"'):
            frame.Filter("i != 3").Filter(expression).Count().GetValue()
    with raises_error('unknown column "v"'):
        ROOT.RDataFrame("t", paths[::-1]).Sum("v")
    assert ROOT.RDataFrame("t", paths[::-1]).FilterAvailable("v").Sum("v").GetValue() == 1.5


def test_a_default_takes_the_columns_type(write):
    paths = [write(i=[1]), write(i=[2], x=np.float32([0.5]), v=[[3]], s=["a"])]
    frame = ROOT.RDataFrame("t", paths).DefaultValueFor("x", -1.1).DefaultValueFor("v", [])
    found = frame.DefaultValueFor("s", 'no "s"\\').DefaultValueFor("new", True).AsNumpy()
    assert (found["x"].dtype, found["x"].tolist()) == (np.float32, [np.float32(-1.1), 0.5])
    assert [each.tolist() for each in found["v"]] == [[], [3]]
    assert (found["s"].tolist(), found["new"].tolist()) == (['no "s"\\', "a"], [True, True])
    with raises_error("default", "does not convert"):
        ROOT.RDataFrame("t", paths).DefaultValueFor("v", 1)


@pytest.mark.usefixtures("_each_batch_size")
def test_a_friend_may_be_split_at_other_entries(write, path):
    main = chain(*ramps(write, "i", [0, 5000, 9000]))
    main.AddFriend(chain(*ramps(write, "i", [1, 2, 2, 7001, 9001])), "next")
    main.AddFriend("lists=t", write(v=[[i] * (i % 3) for i in range(9000)]))
    frame = ROOT.RDataFrame(main)
    assert frame.Filter("next.i == i + 1 && Sum(v) == i * (i % 3)").Count().GetValue() == 9000
    assert frame.GetColumnNames() == ["i", "lists.v", "next.i"]
    written = frame.Filter("i == 7001").Snapshot("t", path, ["i", "next.i", "v"]).AsNumpy()
    assert {name: np.hstack(each).tolist() for name, each in written.items()} == {
        "i": [7001],
        "next_i": [7002],
        "v": [7001, 7001],
    }


@pytest.mark.parametrize(("entries", "comparison"), [(4, "fewer"), (6, "more")])
def test_a_friend_of_another_length_is_refused(write, entries, comparison):
    main = chain(write(i=np.arange(5)))
    main.AddFriend(chain(write(j=np.arange(entries))), "pal")
    with raises_error('"pal"', f"{comparison} entries"):
        ROOT.RDataFrame(main).Count().GetValue()


def test_a_chain_takes_globs_and_other_tables(write, tmp_path):
    write(i=[1]), write(i=[2])
    skirret.write(tmp_path / "other.root", {"dir/u": {"i": [7]}})
    made = chain(
        f"{tmp_path}/?.root", f"{tmp_path}/other.root/dir/u", f"{tmp_path}/other.root?#dir/u"
    )
    assert (made.GetEntries(), taken(ROOT.RDataFrame(made), "i")) == (4, [1, 2, 7, 7])


def test_samples_from_a_json_file(write, tmp_path):
    first, second = write(i=[1, 2]), write(i=[3, 4])
    samples = {
        'z "b"': {"trees": ["t"], "files": [first], "metadata": {"xs": 2, "kind": "a\\b"}},
        "a": {"trees": "t", "files": second, "metadata": {"xs": 1e-3}},
    }
    spec = {
        "samples": samples,
        "friends": {"f": {"trees": ["t"], "files": [second, first]}},
        "range": [1, 4],
    }
    (path := tmp_path / "spec.json").write_text(json.dumps(spec), "utf-8-sig")
    frame = FromSpec(path).DefinePerSample("w", 'rdfsampleinfo_.GetD("xs")')
    assert taken(frame.Define("x", "w * f.i"), "x") == [8, 1e-3, 2e-3]
    names = frame.DefinePerSample("name", "rdfsampleinfo_.GetSampleName()")
    assert taken(names, "name") == ['z "b"', "a", "a"]
    assert taken(frame.DefinePerSample("k", 'rdfsampleinfo_.GetS("kind", "")'), "k") == [
        "a\\b",
        "",
        "",
    ]
    with raises_error('"a"', 'no metadata "kind"'):
        taken(frame.DefinePerSample("k", 'rdfsampleinfo_.GetS("kind")'), "k")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "cannot read it as JSON"),
        ("[]", "must be an object"),
        ('{"sample": {}}', 'lacks "samples"'),
        ('{"samples": {}}', "no files"),
        ('{"samples": {"a": {"trees": "t"}}}', 'lacks "files"'),
        ('{"samples": {"a": {}, "a": {}}}', '"a" is repeated'),
        ('{"samples": {"a": {"trees": ["t", "u"], "files": ["f"]}}}', "2 tables for 1 files"),
        ('{"samples": {"a": {"trees": "t", "files": "f", "meta": {}}}}', '"meta"'),
        ('{"samples": {"a": {"trees": "t", "files": "f", "metadata": {"x": null}}}}', '"x"'),
    ],
)
def test_a_bad_specification(tmp_path, text, problem):
    (path := tmp_path / "spec.json").write_text(text)
    with raises_error(problem):
        FromSpec(path)


@pytest.fixture
def mixed(write, tmp_path):
    """Paths, of which only the second and the last are good. One fails only in its last page."""
    entries, noise = 200_000, np.random.default_rng(0).random(200_000)
    damaged = tmp_path / "damaged.root"
    skirret.write(damaged, {"t": {"i": np.arange(entries), "w": noise}})
    content = bytearray(damaged.read_bytes())
    content[-50_000] ^= 1
    damaged.write_bytes(content)
    (empty := tmp_path / "empty.root").touch()
    good = [write(i=[1, 2], w=[1.0, 1.0]), write(i=[3], w=[1.0])]
    return [
        str(tmp_path / "none.root"),
        good[0],
        str(empty),
        str(damaged),
        write(j=[9]),
        write(i=[[9]], w=["a"]),
        good[1],
    ]


USES = {
    "sum": lambda frame, _: frame.Define("x", "i * w").Sum("x").GetValue(),
    "automatic axis": lambda frame, _: 2 * frame.Histo1D("i", "w").GetEntries(),
    "entry numbers": lambda frame, _: frame.Define("x", "(rdfentry_ + 1) * w").Sum("x").GetValue(),
    "snapshot": lambda frame, path: (
        frame.Filter("i > 0").Snapshot("t", path, ["i", "w"]).Sum("i").GetValue()
    ),
}


@pytest.mark.parametrize("use", USES)
def test_a_bad_file_is_left_out_entirely(mixed, path, use):
    frame = ROOT.RDataFrame("t", mixed, on_error="skip")
    count = frame.Count()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert (USES[use](frame, path), count.GetValue()) == (6, 3)
    skipped = frame.RunStats().skipped
    assert list(skipped) == [mixed[0], *mixed[2:6]]
    assert "checksum" in skipped[mixed[3]]
    assert [str(each.message) for each in caught] == [
        f"a file is left out: {each}" for each in skipped.values()
    ]
    assert frame.RunStats().events == 3


def test_skipping_has_limits(mixed):
    with pytest.raises(FileNotFoundError):
        ROOT.RDataFrame("t", mixed[1::-1]).Count().GetValue()
    with raises_error("every file is bad"):
        ROOT.RDataFrame("t", mixed[2:4], on_error="skip").Sum("w").GetValue()
    with raises_error("division by zero"):
        ROOT.RDataFrame("t", mixed[1], on_error="skip").Filter("1 / (i - 1)").Count().GetValue()
    friendly = chain(mixed[1])
    friendly.AddFriend(chain(mixed[1]))
    with raises_error("friends"):
        ROOT.RDataFrame(friendly, on_error="skip")


ROWS = [
    {"x": 1.5, "v": [[1, 2], []], "s": "mu", "p": [{"a": 1}]},
    {"x": 2.5, "v": [[3]], "s": "é", "p": []},
]


@pytest.mark.usefixtures("_each_batch_size")
@pytest.mark.parametrize("make", [ak.Array, pa.Table.from_pylist], ids=["awkward", "arrow"])
def test_a_frame_of_arrays(make, path):
    frame = ROOT.RDataFrame(make(ROWS * 10_000))
    assert frame.GetColumnNames() == ["p.a", "s", "v", "x"]
    assert (
        frame.Filter('s == "é" && p.a.empty()').Define("y", "x * v[0][0]").Sum("y").GetValue()
        == 75_000
    )
    frame.Range(1, 3).Define("t", 's == "mu" ? s : "other"').Snapshot("t", path, ["t", "s", "p.a"])
    assert skirret.open(path)["t"].arrays().tolist() == [
        {"t": "other", "s": "é", "p_a": []},
        {"t": "mu", "s": "mu", "p_a": [1]},
    ]


def test_frames_of_numpy_arrays_and_of_nothing():
    columns = {"x": np.arange(6)[::2].astype(">f4"), "grid": np.ones((3, 2), np.int8)}
    assert taken(ROOT.RDF.FromNumpy(columns).Define("y", "x + Sum(grid)"), "y") == [2, 4, 6]
    assert taken(ROOT.RDataFrame(3).Define("y", "rdfentry_ * 2"), "y") == [0, 2, 4]
    assert (
        ROOT.RDataFrame(0).Count().GetValue() == ROOT.RDataFrame({"x": []}).Sum("x").GetValue() == 0
    )
    for bad, problem in [
        (-1, "-1 entries"),
        ({"x": [1, None]}, "missing"),
        ({"x": [1], "y": []}, "entries"),
        ("t", "files"),
    ]:
        with raises_error(problem):
            ROOT.RDataFrame(bad)


def test_a_cache_outlives_its_file(write, tmp_path):
    cached = (
        ROOT.RDataFrame("t", write(i=[1, 2, 3], s=["a", "b", "c"]))
        .Filter("i > 1")
        .Define("v", "RVecI(i, 1)")
        .Cache()
    )
    (tmp_path / "0.root").unlink()
    assert (cached.GetColumnNames(), taken(cached, "s"), cached.Sum("v").GetValue()) == (
        ["i", "s", "v"],
        ["b", "c"],
        5,
    )
