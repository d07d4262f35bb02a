"""A frame's `Snapshot`."""

import gc
import shutil

import awkward as ak
import numpy as np
import pytest
import skirret
import uproot
from skirret import ROOT
from support.checks import raises_error
from support.paths import FORMATS, fixture

READER = "support.root_reader"
NANOAOD = "nanoAOD_2015_CMS_Open_Data_ttbar.root"


def options(form="ttree", **fields):
    formats = ROOT.RDF.ESnapshotOutputFormat
    chosen = ROOT.RDF.RSnapshotOptions()
    chosen.fOutputFormat = formats.kTTree if form == "ttree" else formats.kRNTuple
    for name, value in fields.items():
        setattr(chosen, name, value)
    return chosen


@pytest.fixture(scope="module")
def long_files(tmp_path_factory):
    """Long enough for many tasks each. Column `i` is the entry's number in the chain."""
    folder, first, paths = tmp_path_factory.mktemp("long"), 0, []
    for form, count in zip([*FORMATS, "ttree"], [70_000, 50_000, 0], strict=True):
        entries = np.arange(first, first + count)
        items = ak.unflatten(np.repeat(entries, entries % 3).astype(np.float32), entries % 3)
        words = np.char.mod("w%d", entries) if count else np.array([], "U1")
        paths.append(folder / f"{len(paths)}.root")
        skirret.write(
            paths[-1],
            {"t": {"i": entries, "v": items, "word": words}},
            format=form,
            compression="lz4:1",
        )
        first += count
    return paths


@pytest.mark.parametrize("threads", [1, 4])
def test_rows_are_in_the_order_of_the_input(long_files, path, form, threads, use_threads):
    use_threads(threads)
    frame = ROOT.RDataFrame("t", long_files).Filter("i % 7 != 0").Define("w", "v[v > 1] * 2")
    written = (
        frame.Filter("i < 30000 || i > 69000")
        .Define("half", "i / 2.")
        .Snapshot("out", path, options=options(form))
    )
    entries = np.arange(120_000)
    entries = entries[(entries % 7 != 0) & ((entries < 30_000) | (entries > 69_000))]
    found = uproot.open(path)["out"].arrays()
    assert found.fields == ["w", "half", "i", "v", "word"]
    np.testing.assert_array_equal(found.i, entries)
    np.testing.assert_array_equal(found.half, entries / 2)
    assert found.word.tolist() == [f"w{entry}" for entry in entries]
    assert found.v.tolist() == [[entry] * (entry % 3) for entry in entries.tolist()]
    assert ak.array_equal(found.w, found.v[found.v > 1] * 2)
    assert written.Count().GetValue() == len(entries)


def test_other_results_are_computed_beside_a_snapshot(long_files, path):
    frame = ROOT.RDataFrame("t", long_files).Define("x", "sqrt(i)")
    alone = pytest.approx(frame.Sum("x").GetValue(), rel=1e-14)
    beside, fitted = frame.Sum("x"), frame.Histo1D("x")
    written = frame.Snapshot("t", path, ["x"])
    assert (beside.IsReady(), beside.GetValue(), frame.GetNRuns()) == (True, alone, 2)
    assert written.Count().GetValue() == fitted.GetEntries() == 120_000


def test_lazy_snapshots_share_a_run_and_a_file(ramp, path):
    first = ramp.Filter("i < 10").Snapshot("few", path, ["i"], options(fLazy=True))
    second = ramp.Snapshot("dir/all", path, "i", options("rntuple", fLazy=True, fMode="update"))
    assert not path.exists()
    assert second.Count().GetValue() == 400
    assert (first.IsReady(), ramp.GetNRuns()) == (True, 1)
    assert uproot.open(path)["few"]["i"].array().tolist() == list(range(10))


def test_a_lazy_snapshot_that_never_ran_says_so(ramp, path):
    with pytest.warns(UserWarning, match="was never run"):
        ramp.Snapshot("t", path, ["i"], options(fLazy=True))
    gc.collect()
    assert ramp.Count().GetValue() == 400
    assert not path.exists()


def test_a_list_brings_its_counter_as_in_root(corpus, path, form, call_in_root):
    frame = (
        ROOT.RDataFrame("Events", corpus / NANOAOD)
        .Filter("nJet > 2")
        .Define("good", "Jet_pt[Jet_pt > 30]")
    )
    frame.Snapshot("Events", path, ["good", "Jet_pt", "MET_pt", "Jet_eta"], options(form))
    with uproot.open(path) as file:
        counter = ["nJet"] if form == "ttree" else []
        assert file["Events"].keys() == ["good", *counter, "Jet_pt", "MET_pt", "Jet_eta"]
        if form == "ttree":
            assert file["Events"].typenames() | {"good": ""} == {
                "good": "",
                "nJet": "uint32_t",
                "Jet_pt": "float[]",
                "MET_pt": "float",
                "Jet_eta": "float[]",
            }
    expression = "Sum(good) + Sum(Jet_pt * Jet_eta) + MET_pt"
    expected = frame.Define("x", expression).Sum("x").GetValue(), frame.Count().GetValue()
    assert call_in_root(READER, "sums", [(str(path), "Events", expression)])[0] == pytest.approx(
        expected
    )


def test_columns_by_a_regular_expression(corpus, path):
    frame = ROOT.RDataFrame("Events", corpus / NANOAOD)
    assert frame.Snapshot("t", path, "MET_p.*|run").GetColumnNames() == ["MET_phi", "MET_pt", "run"]
    with pytest.raises(skirret.Error, match="no column matches the regular expression 'MET'"):
        frame.Snapshot("t", path, "MET")


def test_no_events_still_give_a_table(ramp, path, form):
    written = (
        ramp.Filter("i < 0").Define("one", "1.f").Snapshot("t", path, ["one", "i"], options(form))
    )
    assert (written.GetColumnNames(), written.Count().GetValue()) == (["i", "one"], 0)


def test_modes(ramp, path):
    ramp.Snapshot("a", path, ["i"], options(fMode="CREATE"))
    with pytest.raises(skirret.Error, match="already exists"):
        ramp.Snapshot("b", path, ["i"], options(fMode="NEW"))
    ramp.Snapshot("b", path, ["i"], options(fMode="UPDATE"))
    with pytest.raises(skirret.Error, match="set fOverwriteIfExists"):
        ramp.Snapshot("b", path, ["i"], options(fMode="UPDATE"))
    ramp.Filter("i < 3").Snapshot(
        "b", path, ["i"], options(fMode="UPDATE", fOverwriteIfExists=True)
    )
    assert [skirret.open(path)[name].num_entries for name in "ab"] == [400, 3]
    ramp.Snapshot("c", path, ["i"])
    assert skirret.open(path).keys() == ["c"]


def test_options_of_a_ttree(ramp, path, call_in_root):
    algorithm = ROOT.RCompressionSetting.EAlgorithm.kLZMA
    ramp.Snapshot(
        "t",
        path,
        ["i"],
        options(fCompressionAlgorithm=algorithm, fCompressionLevel=3, fAutoFlush=150),
    )
    assert uproot.open(path).file.fCompress == 203
    assert call_in_root(READER, "clusters", str(path), "t") == [0, 150, 300]
    ramp.Snapshot("t", path, ["i"], options(fBasketSize=200, fCompressionLevel=0))
    with uproot.open(path) as file:
        assert (file.file.fCompress, file["t"]["i"].num_baskets > 5) == (0, True)


def test_options_of_an_rntuple(long_files, path, call_in_root):
    chosen = options(
        "rntuple",
        fMaxUnzippedClusterSize=500_000,
        fMaxUnzippedPageSize=10_000,
        fEnablePageChecksums=False,
    )
    ROOT.RDataFrame("t", long_files).Snapshot("t", path, "", chosen)
    with uproot.open(path) as file:
        assert len(file["t"].cluster_summaries) > 5
        pages = file["t"].page_link_list[0][0].pages
        assert (pages[0].num_elements, pages[0].has_checksum) == (1250, False)
        assert file["t"].arrays().tolist() == [
            row for each in long_files for row in skirret.open(each)["t"].arrays().tolist()
        ]
    total = sum(entry * (entry % 3) for entry in range(120_000))
    assert call_in_root(READER, "sums", [(str(path), "t", "ROOT::VecOps::Sum(v)")]) == [
        [total, 120_000]
    ]


@pytest.mark.parametrize(
    ("columns", "fields", "message"),
    [
        (["j"], {}, 'unknown column "j"'),
        ([], {}, "is empty"),
        ("(", {}, "no regular expression"),
        (["i"], {"fMode": "APPEND"}, "fMode is one of"),
        (["i"], {"fCompressionLevel": -1}, "fCompressionLevel is from 0"),
        (["i"], {"fAutoFlush": "many"}, "fAutoFlush must be a whole number"),
    ],
)
def test_mistakes_show_when_it_is_booked(ramp, path, columns, fields, message):
    with pytest.raises(skirret.Error, match=message):
        ramp.Snapshot("t", path, columns, options(fLazy=True, **fields))


def test_an_option_that_is_misspelt_is_refused():
    with pytest.raises(AttributeError, match="fLasy"):
        options(fLasy=True)


def test_an_input_is_not_written_over(path):
    shutil.copy(fixture("pages-ttree"), path)
    (link := path.with_name("link.root")).symlink_to(path)
    with pytest.raises(skirret.Error, match="this file is an input"):
        ROOT.RDataFrame("t", path).Snapshot("t", link)


def test_a_fault_in_the_run_leaves_the_earlier_file(long_files, path):
    path.write_bytes(b"earlier")
    with pytest.raises(skirret.Error, match="entry"):
        ROOT.RDataFrame("t", long_files).Define("x", "i < 100000 ? 0.f : v[5]").Snapshot("t", path)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [b"earlier"]


def test_a_column_that_changes_its_type_between_files_is_named(tmp_path, path):
    for name, values in {
        "a": np.float32([1]),
        "b": np.float64([2]),
        "c": np.float64([0.1]),
    }.items():
        skirret.write(tmp_path / f"{name}.root", {"t": {"x": values}})
    assert (
        ROOT.RDataFrame("t", f"{tmp_path}/[ab].root").Snapshot("t", path).Sum("x").GetValue() == 3
    )
    with pytest.raises(
        skirret.Error, match=r'c\.root: column "x" has values of float64 that do not fit'
    ):
        ROOT.RDataFrame("t", f"{tmp_path}/*.root").Snapshot("t", path)


def test_columns_that_cannot_be_written_are_named(path, tmp_path):
    skirret.write(tmp_path / "in.root", {"t": {"x": [1, 2], "gapped": [1, None]}})
    frame = ROOT.RDataFrame("t", tmp_path / "in.root")
    with raises_error('column "gapped"', "an RNTuple can", "drop_unsupported=True"):
        frame.Snapshot("t", path)
    assert not list(path.parent.iterdir())
    with pytest.warns(UserWarning, match="left out: column .* an RNTuple can"):
        frame.Snapshot("t", path, drop_unsupported=True)


def test_lists_keep_their_own_lengths_whatever_is_redefined(path):
    frame = ROOT.RDataFrame("Events", fixture("events-ttree"))
    original = skirret.open(fixture("events-ttree"))["Events"].arrays(["nJet", "Jet_pt"])
    frame.Redefine("nJet", "0u").Snapshot("t", path, ["nJet", "Jet_pt"])
    assert skirret.open(path)["t"].arrays().tolist() == [
        {**row, "nJet": 0} for row in original.tolist()
    ]
    frame.Redefine("Jet_pt", "RVecF{1}").Snapshot("t", path, ["nJet", "Jet_pt"])
    assert skirret.open(path)["t"].arrays().tolist() == [
        {**row, "Jet_pt": [1]} for row in original.tolist()
    ]


def test_aliases_are_written_and_unknown_objects_left_out(ramp, path):
    frame = ramp.Alias("j", "i").Define("p", "std::complex<double>(i, 0)")
    with raises_error("p", "drop_unsupported=True"):
        frame.Snapshot("t", path, "[jp]")
    with pytest.warns(UserWarning, match="left out.*: p$"):
        written = frame.Snapshot("t", path, "[jp]", drop_unsupported=True)
    assert written.AsNumpy()["j"].tolist() == list(range(400))
