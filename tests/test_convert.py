"""`skirret convert`."""

import re
import shutil
import subprocess
from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import skirret
import uproot
from corpus.survey import distinct_files
from support import commands, peers
from support.checks import naming
from support.commands import Failure
from support.paths import TESTS, fixture
from support.values import all_values

READER = "support.root_reader"
NANOAOD = "nanoAOD_2015_CMS_Open_Data_ttbar.root"
IMPORTED = "cmsopendata2015_ttbar_19980_NANOAOD_RNTupleImporter_rntuple_v1-0-0-1.root"


def convert(*arguments):
    return commands.run_json("convert", *arguments, "--force")


def convert_with_losses(*arguments):
    """Gives the notes. Unless it is told to leave those things out, it names them and fails."""
    output = Path([each for each in arguments if str(each).endswith(".root")][-1])
    output.unlink(missing_ok=True)
    with pytest.raises(Failure, match="--drop-unsupported leaves it out") as refusal:
        convert(*arguments)
    assert not list(output.parent.glob(f"*{output.name}*"))
    notes = convert(*arguments, "--drop-unsupported")["notes"]
    losses = [note.removeprefix("left out: ") for note in notes if note.startswith("left out")]
    assert str(refusal.value).split("\n  ")[1:] == losses
    return notes


def readable_columns(path, name):
    """By their names in a frame."""
    table = skirret.open(path)[name]
    listed = zip(table._table.names_and_types(), table._table.columns(), strict=True)
    columns = {}
    for (column, _), summary in listed:
        if summary.role == "data" and not summary.obstacle and column not in columns:
            columns[column] = table[summary.path].array()
    return columns


def buffers(array):
    """Bit for bit, so that NaN equals NaN."""
    form, length, parts = ak.to_buffers(ak.to_packed(array))
    return form.type, length, [part.tobytes() for part in parts.values()]


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name, array in expected.items():
        assert buffers(found[name]) == buffers(array), name


def test_to_rntuple_and_back(corpus, tmp_path, call_in_root):
    source, ntuple, tree = corpus / NANOAOD, tmp_path / "ntuple.root", tmp_path / "tree.root"
    report = convert(source, ntuple, "--format", "rntuple")
    assert report["tables"] == [
        {"name": "Events", "format": "rntuple", "entries": 200, "copied": False}
    ]
    assert convert(ntuple, tree, "--format", "ttree")["notes"] == report["notes"] == []
    expected = readable_columns(source, "Events")
    for each in (ntuple, tree):
        assert_same(readable_columns(each, "Events"), expected)
        assert buffers(uproot.open(each)["Events"]["Jet_eta"].array()) == buffers(
            expected["Jet_eta"]
        )
    before, after = (uproot.open(each)["Events"] for each in (source, tree))
    assert list(after.typenames().items()) == list(before.typenames().items())
    assert after["Jet_pt"].title == before["Jet_pt"].title
    queries = [
        (str(each), "Events", "Sum(Jet_pt * Jet_eta) + nMuon") for each in (source, ntuple, tree)
    ]
    first, *others = call_in_root(READER, "sums", queries)
    assert others == [first, first]


def test_what_roots_importer_made_becomes_its_tree_again(corpus, path):
    convert(corpus / IMPORTED, path, "--format", "ttree")
    found, expected = uproot.open(path)["Events"], skirret.open(corpus / IMPORTED)["Events"]
    assert found.typenames()["Jet_pt"] == "float[]"
    assert not [name for name in found.keys() if "_collection" in name]  # noqa: SIM118
    assert found["Jet_pt"].array().tolist() == expected["Jet_pt"].array().tolist()


def test_a_counter_is_not_taken_by_its_name_alone(tmp_path):
    files = tmp_path / "ntuple.root", tmp_path / "tree.root"
    columns = {"Jet_pt": [[1.0], [2.0, 3.0]], "Jet_hits": [[1], []], "nJet": np.int32([1, 2])}
    skirret.write(files[0], {"t": columns})
    convert(*files, "--format", "ttree")
    tree = uproot.open(files[1])["t"]
    assert tree.typenames() == {
        "nJet": "int32_t",
        "Jet_pt": "double[]",
        "Jet_hits": "std::vector<int64_t>",
    }
    assert tree["Jet_hits"].array().tolist() == columns["Jet_hits"]


def test_records_become_branches_and_what_cannot_is_named(tmp_path):
    files = tmp_path / "ntuple.root", tmp_path / "tree.root"
    skirret.write(
        files[0], {"t": {"mu": [[{"pt": 1.5, "p": {"x": 2}}], []], "deep": [[1, None], []]}}
    )
    notes = convert_with_losses(*files, "--format", "ttree")
    assert uproot.open(files[1])["t"].arrays().tolist() == [
        {"mu_pt": [1.5], "mu_p_x": [2]},
        {"mu_pt": [], "mu_p_x": []},
    ]
    assert len(notes) == 1
    assert 'left out: "t": column "deep" is var * ?int64' in notes[0]
    with pytest.raises(Failure, match='column "deep" is var'):
        convert(*files, "--format", "ttree", "--columns", "deep", "--drop-unsupported")


def stored_pages(path, name, column):
    content, table = path.read_bytes(), uproot.open(path)[name]
    branch = table[column]
    keys = [branch.basket_key(idx) for idx in range(branch.num_baskets)]
    return [content[key.fSeekKey + key.fKeylen : key.fSeekKey + key.fNbytes] for key in keys]


def test_kept_columns_are_copied_as_they_are_with_their_counters(corpus, path, call_in_root):
    source = corpus / "uproot-HZZ.root"
    assert convert(source, path, "--columns", "Muon_P?,MET_px", "--columns", "Jet_E")["tables"][0][
        "copied"
    ]
    assert uproot.open(path)["events"].keys() == [
        "NJet",
        "Jet_E",
        "NMuon",
        "Muon_Px",
        "Muon_Py",
        "Muon_Pz",
        "MET_px",
    ]
    assert stored_pages(path, "events", "Muon_Px") == stored_pages(source, "events", "Muon_Px")
    ours, theirs = call_in_root(
        READER,
        "sums",
        [(str(each), "events", "Sum(Muon_Px) + Sum(Jet_E)") for each in (path, source)],
    )
    assert ours == theirs


@pytest.mark.parametrize(
    ("columns", "is_copied"), [("nMuon,Muon_*,run", True), ("nJet,Jet_pt", False)]
)
def test_columns_of_an_rntuple(corpus, tmp_path, call_in_root, columns, is_copied):
    """The counter is a view of the first list that it counts, and cannot be copied without it."""
    files = tmp_path / "all.root", tmp_path / "some.root"
    convert(corpus / NANOAOD, files[0], "--format", "rntuple")
    assert convert(*files, "--columns", columns)["tables"][0]["copied"] == is_copied
    found, expected = (readable_columns(each, "Events") for each in files[::-1])
    assert_same(found, {name: expected[name] for name in found})
    assert found.keys() == set(skirret.open(files[0])["Events"].arrays(columns.split(",")).fields)
    counter = columns.partition(",")[0]
    assert call_in_root(READER, "sums", [(str(files[1]), "Events", counter)]) == [
        [ak.sum(expected[counter]), 200]
    ]


def test_events_are_kept_by_filters(path, form):
    source = fixture(f"pages-{form}")
    report = convert(source, source, path, "--filter", "i % 3 == 0", "--filter", "i > 100")
    assert (report["tables"][0]["format"], report["tables"][0]["entries"]) == (form, 200)
    whole = skirret.open(source)["t"].arrays()
    assert (
        uproot.open(path)["t"].arrays().tolist()
        == 2 * whole[(whole.i % 3 == 0) & (whole.i > 100)].tolist()
    )


@pytest.mark.parametrize(
    "stem",
    [
        "pages-ttree",
        "pages-rntuple",
        "embedded-ttree",
        "split-ttree",
        "objects-ttree",
        "objects-rntuple",
        "deferred-rntuple",
        "representations-rntuple",
        "offset-map-ttree",
        "reduced-ttree",
        "reduced-rntuple",
        "types-ttree",
    ],
)
def test_merging(path, stem):
    source = fixture(stem)
    report = convert(source, source, path, "--compression", "lz4")
    assert report["tables"][0]["copied"] == (
        stem not in ("deferred-rntuple", "representations-rntuple")
    )
    once, twice = (readable_columns(each, "t") for each in (source, path))
    assert list(once) == list(twice)
    for name, array in once.items():
        assert repr(twice[name].tolist()) == repr(2 * array.tolist()), name


def test_root_reads_merged_trees_of_growing_lists(tmp_path, call_in_root):
    """ROOT sizes its buffers by a counter's maximum, and cuts off what is longer."""
    files = [tmp_path / f"{name}.root" for name in ("a", "b", "merged")]
    for path, length in zip(files, (1, 50), strict=False):
        with uproot.recreate(path) as file:
            file.mktree("t", {"v": "var * float64"}).extend({"v": ak.Array([[1.0] * length] * 3)})
    assert convert(*files)["tables"][0]["copied"]
    assert [len(row["v"]) for row in call_in_root(READER, "rows", [(str(files[2]), "t")])[0]] == [
        1,
        1,
        1,
        50,
        50,
        50,
    ]


def test_rntuples_of_different_encodings_merge_without_decoding(tmp_path, call_in_root):
    files, lengths = (
        [tmp_path / f"{name}.root" for name in ("a", "b", "merged")],
        np.arange(999) % 3,
    )
    lists = ak.unflatten(np.arange(-499, 500, dtype=np.int32), lengths)
    for path, compression in zip(files, ("none", "zstd"), strict=False):
        skirret.write(path, {"t": {"v": lists}}, compression=compression)
    for inputs in (files[:2], files[1::-1]):
        assert convert(*inputs, files[2])["tables"][0]["copied"]
        assert [
            row["v"] for row in call_in_root(READER, "rows", [(str(files[2]), "t")])[0]
        ] == 2 * lists.tolist()


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ({"x": [1.5], "y": [1]}, 'column "x" is float64 here, but int64 in'),
        ({"x": [1]}, 'column "y" is missing here, but int64 in'),
        ({"x": [1], "y": [1], "z": [1]}, 'column "z" is int64 here, but missing in'),
    ],
)
def test_different_schemas_name_the_column(tmp_path, form, second, message):
    files = [tmp_path / f"{name}.root" for name in ("a", "b", "merged")]
    skirret.write(files[0], {"t": {"x": [1], "y": [2]}}, format=form)
    skirret.write(files[1], {"t": second}, format=form)
    with pytest.raises(Failure, match=message):
        convert(*files)
    assert not files[2].exists()


def test_histograms_are_added_as_hadd_does(tmp_path, call_in_root):
    source, ours, theirs = (
        fixture("histograms"),
        str(tmp_path / "ours.root"),
        str(tmp_path / "theirs.root"),
    )
    convert(source, source, ours)
    call_in_root(READER, "hadd", [[theirs, source, source]])
    names = [item.path for item in skirret.open(source)._file.objects() if item.kind == "histogram"]
    found, expected = (call_in_root(READER, "histograms", each, names) for each in (ours, theirs))
    for name in names:
        for part in ("contents", "errors", "statistics", "entries"):
            assert found[name][part] == pytest.approx(expected[name][part], rel=1e-6), (name, part)


@pytest.mark.parametrize("numbers", ["11", "12", "21"])
def test_buffered_histograms_are_added_as_by_hadd(tmp_path, require_peer, numbers):
    require_peer(hadd := peers.PYTHON.with_name("hadd"))
    inputs = [TESTS / "snippets" / "files" / f"buffered{each}.root" for each in numbers]
    command = [hadd, "-v", "0", tmp_path / "theirs.root", *inputs]
    subprocess.run(command, check=True, env=peers.environment(), capture_output=True)
    # ROOT has fixed the axis of this one, in each file to that file's values.
    unmerged = [] if numbers == "11" else ["h1_emptied"]
    notes = convert(*inputs, tmp_path / "ours.root", "--drop-unsupported")["notes"]
    assert [note.split('"')[1] for note in notes] == unmerged

    def numbers_in(histogram):
        edges = np.hstack([np.ravel(list(axis)) for axis in histogram.axes])
        sums = (histogram.values(flow=True).ravel(), histogram.variances(flow=True).ravel())
        return np.hstack([edges, *sums, histogram.GetEntries(), histogram.GetMean()])

    ours, theirs = (skirret.open(tmp_path / f"{name}.root") for name in ("ours", "theirs"))
    for name in set(theirs.keys()) - set(unmerged):
        with naming(name):
            if ours[name].kind == "COUNT":
                np.testing.assert_allclose(numbers_in(ours[name]), numbers_in(theirs[name]), 1e-9)
            elif numbers == "11":
                # hadd garbles the buffers of profiles: even a file and itself get other means.
                own, merged = skirret.open(inputs[0])[name], ours[name]
                np.testing.assert_allclose(merged.values(), own.values(), 1e-9)
                assert merged.GetEntries() == 2 * own.GetEntries()


def test_what_cannot_be_added_is_kept_and_named(tmp_path):
    files = [tmp_path / f"{name}.root" for name in ("a", "b", "merged")]
    for path, bins in zip(files, (3, 2), strict=False):
        with uproot.recreate(path) as file:
            file["h"], file["dir/text"], file[f"only{bins}"] = (
                np.histogram([0], bins),
                path.stem,
                "x",
            )
    assert [note.split('"')[1] for note in convert_with_losses(*files)] == ["dir/text", "h"]
    with uproot.open(files[2]) as file:
        assert [file["dir/text;1"], file["dir/text;2"], file["only2"]] == ["a", "b", "x"]
        assert [len(file[f"h;{cycle}"].values()) for cycle in (1, 2)] == [3, 2]


def test_other_tables_and_objects_come_along(path, call_in_root):
    source = fixture("mixed")
    with pytest.raises(Failure, match="choose a table with --table"):
        convert(source, path, "--filter", "i < 3")
    report = convert(source, path, "--filter", "i < 3", "--table", "ntuple")
    assert {
        table["name"]: table["copied"]
        for table in report["tables"]
        if table["entries"] == 3 or not table["copied"]
    } == {"ntuple": False}
    assert call_in_root(READER, "keys", str(path)) == call_in_root(READER, "keys", source)


def test_recompressing_keeps_all_that_hangs_on_a_tree(tmp_path, call_in_root):
    source, path = str(tmp_path / "furnished.root"), str(tmp_path / "out.root")
    call_in_root(READER, "write_furnished_tree", source)
    notes = convert_with_losses(source, path, "--compression", "lzma:1")
    assert notes == [f'left out: "box" of {source}, a TList with a tree inside']
    assert call_in_root(READER, "furniture", path) == ["TNtuple", "2 * x", "v7", 77]
    for change in (["--columns", "x"], ["--format", "rntuple"]):
        lost = {
            note.rpartition("its ")[2] for note in convert_with_losses(source, path, *change)[1:]
        }
        assert lost == {"aliases", "index", "user info"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--format", "csv"], "a format is"),
        (["--compression", "brotli"], "a compression is"),
        (["--columns", "nothing*"], "no column of"),
        (["--columns", ","], "names no column"),
        (["--filter", "j > 0"], 'unknown column "j"'),
        (["--table", "u", "--columns", "i"], 'there is no table "u"'),
        (["--table", "t"], "give one of them"),
        (["--format", "rntuple", "--basket-size", "100"], "only a TTree has baskets"),
    ],
)
def test_mistakes_write_nothing(path, arguments, message):
    with pytest.raises(Failure, match=message):
        convert(fixture("pages-ttree"), path, *arguments)
    assert not list(path.parent.iterdir())


def test_no_file_is_replaced_unasked_and_an_input_never(path):
    shutil.copy(fixture("pages-ttree"), path)
    before = path.read_bytes()
    with pytest.raises(Failure, match="--force replaces it"):
        commands.run("convert", fixture("pages-rntuple"), path)
    with pytest.raises(Failure, match="this file is an input"):
        convert(f"{path.parent}/*.root", path)
    assert path.read_bytes() == before


def test_the_summary_is_for_people(path):
    options = ["--format", "RNTuple", "--drop-unsupported"]
    out, err = commands.run("convert", fixture("cycles-ttree"), path, *options)
    assert out.split()[:2] == ["t", "RNTuple"]
    assert f"{path}: " in out
    assert 'skirret: left out: the earlier cycles of "t"' in err


@pytest.fixture(scope="module")
def every_file(corpus, stride):
    fixtures = sorted((TESTS / "fixtures").glob("*.root"))
    return [
        path
        for path in [*distinct_files(corpus)[::stride], *fixtures]
        if "killed-early" not in path.name
    ]


def names_and_kinds(path):
    return [(item.path, item.kind) for item in skirret._core.File(path).objects()]


def test_every_file_is_recompressed_without_decoding(every_file, path):
    for source in every_file:
        with naming(source.name):
            report = convert(source, path, "--compression", "lz4:1", "--drop-unsupported")
            assert all(table["copied"] for table in report["tables"])
            assert names_and_kinds(path) == names_and_kinds(source)
            assert all_values(path) == all_values(source)


def test_every_column_is_converted_or_named(every_file, stride, path):
    num_converted = 0
    # One of its branches is damaged, which is an error.
    for source in (each for each in every_file if each.name != "uproot-mc10events.root"):
        options = ["--format", "rntuple", "--rewrite", "--compression", "lz4:1"]
        notes = convert(source, path, *options, "--drop-unsupported")["notes"]
        found = all_values(path)
        for (table, column), values in all_values(source).items():
            is_named = any(f'left out: "{table}": column "{column}"' in note for note in notes)
            if not is_named and not column.startswith("_collection"):
                assert found[table, re.sub(r"[./ \\]", "_", column)] == values, (
                    source.name,
                    column,
                )
                num_converted += 1
    assert num_converted > 10_000 / stride**2


def test_root_reads_classes_that_were_recompressed_and_merged(corpus, tmp_path, call_in_root):
    """Among them are classes that we cannot read, and branches of equal names."""
    trees = {
        corpus / "uproot-issue513.root": "Delphes",
        corpus / "uproot-HZZ-objects.root": "events",
        **{Path(fixture(f"{stem}-ttree")): "t" for stem in ("opaque", "embedded")},
    }
    tables = []
    for source, name in trees.items():
        recompressed, merged = (tmp_path / f"{change}-{source.name}" for change in ("xz", "twice"))
        convert(source, recompressed, "--compression", "lzma:1")
        convert(source, source, merged)
        tables += [(str(each), name) for each in (source, recompressed, merged)]
    sizes = iter(call_in_root(READER, "bytes_read", tables))
    for source, original, recompressed, merged in zip(trees, sizes, sizes, sizes, strict=True):
        assert 0 < original == recompressed == merged / 2, source.name


@pytest.mark.parametrize("stem", ["split-ttree", "embedded-ttree", "mixed", "projected-rntuple"])
def test_a_damaged_input_is_converted_or_refused_but_never_a_panic(path, stem):
    # Without compression, the damage reaches what parses the records.
    convert(fixture(stem), path, "--compression", "none")
    sound, random, output = path.read_bytes(), np.random.default_rng(6), path.with_name("out.root")
    changes = [[], [path], ["--compression", "lz4:1"], ["--format", "ttree", "--rewrite"]]
    refusals = 0
    for attempt in range(80):
        damaged = np.frombuffer(sound, np.uint8).copy()
        damaged[random.integers(0, len(sound), 3)] = random.choice([0, 1, 127, 128, 255], 3)
        path.write_bytes(damaged.tobytes())
        change = changes[attempt % len(changes)]
        try:
            convert(path, *change, output)
        except Failure:
            refusals += 1
    assert refusals > 0
