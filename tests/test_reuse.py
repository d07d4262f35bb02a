"""A second run costs what the edit touched. `test_edits.py` has random sequences of edits."""

import ctypes
import platform
import signal
import subprocess
import sys
from functools import reduce

import numpy as np
import pytest
import skirret
from skirret import ROOT
from skirret._cpp import interpreter
from skirret._frame import advice
from support import commands
from support.edits import bits, events, write_events, write_friend
from support.stores import directory

ENTRIES = 40_000
MODEL = ("", "", 10, 0, 200)
SELECTION = "x > 1.5"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("events")
    return [write_events(folder / f"{seed}.root", seed, ENTRIES) for seed in range(3)]


def run(book, files, cache, **options):
    """Compares the results of `book` with those without a cache, and gives the statistics."""
    frames = [skirret.RDataFrame("t", files, cache=each, **options) for each in (False, cache)]
    expected, found = ([bits(it.GetValue()) for it in book(frame)] for frame in frames)
    assert found == expected
    return frames[1].RunStats()


def selected(*columns, late="true"):
    return lambda frame: [frame.Filter(SELECTION).Filter(late).Sum(each) for each in columns]


def prune(cache, *layers):
    for layer in layers:
        commands.run("cache", "prune", cache, "--layer", layer, "--max-size", 0)


def test_each_kind_of_store_has_results_and_skims(store, files):
    def again(book):
        return run(book, files[:2], store.url, storage_options=store.options)

    first = again(selected("pt", "eta"))
    assert (first.results_reused, first.results_stored) == (0, 4)
    same = again(selected("pt", "eta"))
    assert (same.results_reused, same.events_from_results) == (4, 2 * ENTRIES)
    assert same.cache_bytes < first.cache_bytes_written / 20
    edited = again(selected("pt", late="pt.size() > 1"))
    assert (edited.results_reused, edited.events_from_skims) == (0, 2 * ENTRIES)
    assert edited.cache_bytes < first.cache_bytes_written / 5


def test_a_new_result_computes_only_itself_and_a_new_file_only_that_file(files, tmp_path):
    def book(*columns):
        return lambda frame: [frame.Histo1D(MODEL, each, "w") for each in columns]

    run(book("pt", "eta"), files[:2], tmp_path)
    added = run(book("y", "pt", "eta"), files[:2], tmp_path)
    assert (added.results_reused, added.results_stored) == (4, 2)
    longer = run(book("eta", "y"), files[::-1], tmp_path)
    assert (longer.results_stored, longer.events_from_results) == (2, 2 * ENTRIES)


def test_a_large_histogram_leaves_the_others_remembered(files, tmp_path):
    run(lambda frame: [frame.Histo1D(MODEL, "pt", "w")], files[0], tmp_path)
    large = ("", "", 90, 0, 1, 90, 0, 1)
    stats = run(
        lambda frame: [frame.Histo2D(large, "x", "y"), frame.Histo1D(MODEL, "pt", "w")],
        files[0],
        tmp_path,
    )
    assert stats.results_reused == 1


@pytest.mark.parametrize("batch_entries", [7, 1000])
def test_the_bits_of_a_result_depend_on_neither_batches_nor_other_results(
    files, monkeypatch, batch_entries
):
    def results(frame):
        varied = frame.Define("zero", "x > 0 ? 0. : -0.")
        booked = [
            frame.Histo1D(MODEL, "pt", "w"),
            frame.Profile2D(("", "", 3, -1, 1, 3, 0, 2), "x", "y", "w", "w"),
            *(each("pt") for each in (frame.Sum, frame.StdDev)),
            *(each("zero") for each in (varied.Min, varied.Max)),
        ]
        return [bits(each.GetValue()) for each in booked]

    alone = results(skirret.RDataFrame("t", files))
    monkeypatch.setattr(skirret._common.config, "batch_entries", batch_entries)
    frame = skirret.RDataFrame("t", files)
    other = frame.Histo1D(("", "", 3000, 0, 1), "eta")
    assert results(frame) == alone
    assert other.IsReady()


def test_a_new_column_joins_a_skim(files, tmp_path):
    run(selected("pt"), files[:2], tmp_path)
    assert run(selected("eta"), files[:2], tmp_path).events_from_skims == 2 * ENTRIES
    prune(tmp_path, "pages", "results")
    stats = run(selected("eta", "pt"), files[:2], tmp_path)
    assert (stats.events_from_skims, stats.requests) == (2 * ENTRIES, 2)
    assert not directory(tmp_path).objects("/chunks/")


def test_one_skim_serves_all_variations_a_snapshot_and_a_later_report(files, tmp_path):
    def cut(cache):
        frame = skirret.RDataFrame("t", files[0], cache=cache)
        frame = frame.Vary("x", "RVecD{x - 0.1, x + 0.1}", 2).Filter("y > 0.1", "loose")
        return frame.Filter(SELECTION, "tight")

    def outcomes(frame, late):
        sums = ROOT.RDF.Experimental.VariationsFor(frame.Filter(late).Sum("pt"))
        report = frame.Report()
        options = ROOT.RDF.RSnapshotOptions(fIncludeVariations=True)
        frame.Snapshot("t", tmp_path / "out.root", ["x", "pt"], options)
        rows = skirret.open(tmp_path / "out.root")["t"].arrays().tolist()
        return [sums[key] for key in sums.GetKeys()], [each.GetPass() for each in report], rows

    first = cut(tmp_path / "cache")
    assert ROOT.RDF.Experimental.VariationsFor(first.Sum("pt"))["nominal"] > 0
    prune(tmp_path / "cache", "pages")
    later = cut(tmp_path / "cache")
    assert outcomes(later, "pt.size() > 2") == outcomes(cut(False), "pt.size() > 2")
    assert (later.RunStats().events_from_skims, later.RunStats().requests) == (ENTRIES, 1)


def test_a_loose_cut_gets_no_skim(files, tmp_path):
    run(lambda frame: [frame.Filter("x > -1").Sum("pt")], files, tmp_path)
    assert directory(tmp_path).objects("/skims/") == {}


def test_a_replaced_friend_costs_only_the_results_that_use_it(files, tmp_path):
    def stats(seed):
        (tmp_path / "u.root").unlink(missing_ok=True)
        main, friend = ROOT.TChain("t"), ROOT.TChain("u")
        main.Add(str(files[0]))
        friend.Add(str(write_friend(tmp_path / "u.root", seed, ENTRIES)))
        main.AddFriend(friend)
        frame = skirret.RDataFrame(main, cache=tmp_path / "cache")
        own, friends = frame.Sum("x"), frame.Sum("score")
        assert own.GetValue() == pytest.approx(events(0, ENTRIES)["x"].sum())
        assert friends.GetValue() == pytest.approx(
            np.random.default_rng(seed).random(ENTRIES).sum()
        )
        return frame.RunStats()

    assert [stats(seed).results_reused for seed in (0, 1)] == [0, 1]


def test_a_join_is_remembered_until_its_friend_changes(files, tmp_path):
    def total():
        main, friend = ROOT.TChain("t"), ROOT.TChain("u")
        main.Add(str(files[0]))
        friend.Add(str(tmp_path / "u*.root"))
        friend.BuildIndex("event")
        main.AddFriend(friend)
        frame = skirret.RDataFrame(main, cache=tmp_path / "cache")
        return frame.FilterAvailable("z").Sum("z").GetValue(), frame.RunStats().results_reused

    skirret.write(tmp_path / "u0.root", {"u": {"event": [5, 3], "z": [1.0, 2.0]}})
    assert [total(), total()] == [(3, 0), (3, 1)]
    skirret.write(tmp_path / "u1.root", {"u": {"event": [9], "z": [4.0]}})
    assert total() == (7, 0)


def test_entry_numbers_count_only_where_they_are_used(files, tmp_path):
    def book(frame):
        return [frame.Filter(SELECTION).Sum(each) for each in ("x", "rdfentry_")]

    run(book, files[:2], tmp_path)
    assert run(book, files[1::-1], tmp_path).results_reused == 2


def test_options_and_builds_share_no_results(files, tmp_path, monkeypatch):
    def book(frame):
        return [frame.Define("first", "pt[0]").Sum("first")]

    run(book, files[0], tmp_path, ignore_bounds=True)
    with pytest.raises(skirret.Error, match="out of"):
        book(skirret.RDataFrame("t", files[0], cache=tmp_path))[0].GetValue()
    monkeypatch.setattr(skirret._core, "build", "another")
    stats = run(book, files[0], tmp_path, ignore_bounds=True)
    assert (stats.results_reused, stats.origin_bytes < 10_000) == (0, True)


def test_a_python_function_always_runs_but_only_on_the_skim(files, tmp_path):
    seen = []

    def doubled(y: np.ndarray) -> np.ndarray:
        seen.append(len(y))
        return 2 * y

    def book(frame):
        return [frame.Filter(SELECTION).Define("z", doubled, ["y"]).Sum("z"), frame.Sum("w")]

    run(book, files[0], tmp_path)
    calls, seen[:] = sum(seen), []
    stats = run(book, files[0], tmp_path)
    assert (sum(seen), stats.results_reused, stats.events_from_skims) == (calls, 1, ENTRIES)


@pytest.fixture
def declared(files, tmp_path, monkeypatch):
    """Declares code as a new process would. Gives the means of `f` and `g`, and the reuses."""

    def num_reused(code):
        monkeypatch.setattr(interpreter, "current", interpreter.Interpreter())
        assert ROOT.gInterpreter.Declare(code)
        frame = skirret.RDataFrame("t", files[0], cache=tmp_path / "cache")
        sums = [frame.Define("z", f"{name}(run)").Sum("z") for name in "fg"]
        return [each.GetValue() / ENTRIES for each in sums], frame.RunStats().results_reused

    return num_reused


def test_an_edit_to_one_function_leaves_the_results_of_another(declared):
    code = """
        const std::vector<double> table{{2.5, 3.5}};
        double f(unsigned run) {{ return table.at(run / 9); }}
        double g(unsigned run) {{
            try {{ try {{ return std::vector<double>().at(run); }}
                   catch (const {}&) {{ return 0.25; }} }}
            catch (...) {{ return 0.75; }}
        }}"""
    assert declared(code.format("std::out_of_range")) == ([2.5, 0.25], 0)
    assert declared(code.format("std::out_of_range")) == ([2.5, 0.25], 2)
    assert declared(code.format("std::length_error")) == ([2.5, 0.75], 1)
    assert declared(code.format("std::length_error").replace("2.5", "4.5")) == ([4.5, 0.75], 1)


def test_a_constant_counts_by_its_contents_and_state_always_runs(declared, monkeypatch):
    code = """
        const std::map<std::string, std::vector<double>> table{{"a", {atof(getenv("SETTING"))}}};
        int calls = atoi(getenv("SETTING"));
        double f(unsigned) { return table.at("a")[0]; }
        double g(unsigned) { return calls; }"""
    for value, num_reused in [(1, 0), (2, 0), (1, 1)]:
        monkeypatch.setenv("SETTING", str(value))
        assert declared(code) == ([value, value], num_reused)


def test_constants_of_one_type_are_told_apart(declared):
    code = """
        const std::vector<double> a{{1}}, b{{3}};
        struct Scaled : std::vector<double> {{ double factor = atof("{}"); }};
        const Scaled scaled;
        double f(unsigned) {{ return {}[0] - {}[0]; }}
        double g(unsigned) {{ return scaled.factor; }}"""
    assert declared(code.format(1, "a", "b")) == ([-2, 1], 0)
    assert declared(code.format(2, "b", "a")) == ([2, 2], 0)


def test_a_header_that_is_edited_after_its_declaration_spoils_no_later_run(
    files, tmp_path, monkeypatch
):
    def save(value):
        (tmp_path / "factors.h").write_text(f"const std::vector<double> factors{{{value}}};")

    def start():
        monkeypatch.setattr(interpreter, "current", interpreter.Interpreter())
        ROOT.gInterpreter.AddIncludePath(str(tmp_path))
        assert ROOT.gInterpreter.Declare("#include <factors.h>")

    def mean():
        frame = skirret.RDataFrame("t", files[0], cache=tmp_path / "cache")
        return frame.Define("z", "factors[run / 9]").Mean("z").GetValue()

    save(1)
    start()
    save(2)
    assert mean() == 1
    start()
    assert mean() == 2


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the constant is x86's")
def test_another_mode_of_rounding_shares_no_results(files, tmp_path):
    upward, maths = 0x800, ctypes.CDLL("libm.so.6")
    run(selected("w"), files[0], tmp_path)
    maths.fesetround(upward)
    try:
        assert run(selected("w"), files[0], tmp_path).results_reused == 0
    finally:
        maths.fesetround(0)


def test_a_long_chain_of_filters_has_a_skim(files, tmp_path):
    def book(column):
        def chain(frame):
            cuts = [SELECTION, *(f"x > -{idx}" for idx in range(3000))]
            return [reduce(lambda node, cut: node.Filter(cut), cuts, frame).Sum(column)]

        return chain

    run(book("pt"), files[0], tmp_path)
    assert run(book("eta"), files[0], tmp_path).events_from_skims == ENTRIES


def test_a_remembered_run_needs_neither_pages_nor_metadata(files, tmp_path):
    first = run(selected("pt", "eta"), files, tmp_path)
    prune(tmp_path, "pages", "metadata")
    assert run(selected("pt", "eta"), files, tmp_path).origin_bytes < first.origin_bytes / 5
    assert not directory(tmp_path).objects("/chunks/")


def test_results_that_a_cache_does_not_take_are_not_counted(files, tmp_path):
    (tmp_path / "skirret-v1").write_text("in the way")
    with pytest.warns(UserWarning, match="cannot be written"):
        assert run(selected("pt"), files[0], tmp_path).results_stored == 0


KILLED = """
import os, signal, sys, time, numpy, skirret
skirret._common.config.cached_range_entries, skirret._common.config.batch_entries = 5000, 300
def watch(event: numpy.ndarray) -> numpy.ndarray:
    if event.max() >= 30_000:
        time.sleep(0.5)
        os.kill(os.getpid(), signal.SIGKILL)
    return event
frame = skirret.RDataFrame("t", sys.argv[1], cache=sys.argv[2])
total = frame.Sum("pt")
frame.Define("e", watch, ["event"]).Max("e").GetValue()
"""


def test_a_killed_run_goes_on_in_the_middle_of_its_file(files, tmp_path, monkeypatch):
    killed = subprocess.run([sys.executable, "-c", KILLED, files[1], tmp_path], check=False)
    assert killed.returncode == -signal.SIGKILL
    monkeypatch.setattr(skirret._common.config, "cached_range_entries", 5000)
    monkeypatch.setattr(skirret._common.config, "batch_entries", 300)

    def unharmed(event: np.ndarray) -> np.ndarray:
        return event

    def book(frame):
        return [frame.Sum("pt"), frame.Define("e", unharmed, ["event"]).Max("e")]

    resumed = run(book, files[1], tmp_path)
    assert resumed.results_reused > 0 < resumed.results_stored


def test_frames_that_run_together_are_each_remembered(files, tmp_path):
    def sums(cuts, cache):
        frames = [skirret.RDataFrame("t", files, cache=cache) for _ in cuts]
        results = [frame.Filter(cut).Sum("pt") for frame, cut in zip(frames, cuts, strict=True)]
        ROOT.RDF.RunGraphs(results)
        return [each.GetValue() for each in results], frames[0].RunStats().results_reused

    sums(["x > 1", "y > 2"], tmp_path)
    assert sums(["y > 2", "y > 3"], tmp_path) == (sums(["y > 2", "y > 3"], False)[0], 3)


def test_workers_remember(executor, files, tmp_path):
    def again(book):
        return run(book, files, tmp_path, executor=executor, npartitions=4)

    again(selected("pt"))
    assert again(selected("pt")).events_from_results == 3 * ENTRIES
    assert again(selected("pt", late="pt.size() > 1")).events_from_skims == 3 * ENTRIES


def test_a_known_file_opens_without_its_own_metadata(files, tmp_path):
    run(selected("pt"), files[:2], tmp_path)
    for path in tmp_path.glob("*/metadata/*"):
        path.unlink()
    prune(tmp_path, "skims", "results")
    assert run(selected("pt"), files[:2], tmp_path).requests == 2
    assert run(selected("eta"), files[:2], tmp_path).requests > 2


def schemas(cache):
    return [path for path in cache.glob("*/tables/*/*") if path.name == path.parent.name]


def test_files_share_one_schema_and_outlive_it(files, tmp_path):
    trees = files[::2]
    run(selected("pt"), trees, tmp_path)
    (schema,) = schemas(tmp_path)
    contents = schema.read_bytes()
    schema.unlink()
    assert run(selected("pt"), trees, tmp_path).events_from_results == 2 * ENTRIES
    assert schema.read_bytes() == contents


def test_a_schema_is_evicted_last_and_stored_again(files, tmp_path):
    frame = skirret.RDataFrame("t", files[::2], cache=tmp_path)
    frame.Sum("pt").GetValue()
    (schema,) = schemas(tmp_path)
    room = schema.stat().st_size + 50
    commands.run("cache", "prune", tmp_path, "--layer", "metadata", "--max-size", room)
    assert list(tmp_path.glob("*/tables/*/*")) == [schema]
    prune(tmp_path, "metadata")
    frame.Sum("eta").GetValue()
    assert schema.exists()


def test_eviction_takes_pages_before_the_results_that_they_gave(files, tmp_path):
    run(selected("pt"), files[0], tmp_path)
    run(selected("eta", "w", "y"), files[1:], skirret.Cache(tmp_path, max_size=100_000))
    assert sum(directory(tmp_path).objects().values()) <= 100_000
    assert run(selected("pt"), files[0], tmp_path).events_from_results == ENTRIES


def test_the_commands_show_and_prune_each_layer(files, tmp_path):
    def layers():
        (listed,) = commands.run_json("cache", "ls", tmp_path)["files"]
        # A schema belongs to no one file.
        for schema in schemas(tmp_path):
            listed["layers"]["metadata"]["objects"] += 1
            listed["layers"]["metadata"]["bytes"] += schema.stat().st_size
        assert listed["layers"] == commands.run_json("cache", "stats", tmp_path)["layers"]
        return {name: amount["bytes"] for name, amount in listed["layers"].items()}

    run(selected("pt"), files[0], tmp_path)
    expected = layers()
    assert expected["skims"] == sum(directory(tmp_path).objects("/skims/").values())
    assert commands.run("cache", "ls", tmp_path)[0].split()[2:6] == [*expected]
    for name in expected:
        assert expected[name] > 0
        prune(tmp_path, name)
        expected[name] = 0
        assert layers() == expected
    with pytest.raises(commands.Failure, match="skims"):
        prune(tmp_path, "histograms")


@pytest.mark.parametrize(("compression", "has_advice"), [("lzma:1", True), ("lz4", False)])
def test_a_long_run_without_a_cache_is_told_of_one(
    tmp_path, monkeypatch, capsys, compression, has_advice
):
    skirret.write(tmp_path / "f.root", {"t": events(0, 100_000)}, compression=compression)
    monkeypatch.setattr(advice, "is_terminal", lambda: True)
    for name, value in {"_MIN_SECONDS": 0, "_MIN_SHARE": 1e-6, "_has_advised": False}.items():
        monkeypatch.setattr(advice, name, value)
    for cache in (tmp_path / "cache", False, False):
        skirret.RDataFrame("t", tmp_path / "f.root", cache=cache).Sum("w").GetValue()
        said = capsys.readouterr().err
        assert ("went to LZMA; with SKIRRET_CACHE" in said) == (has_advice and not cache)
        has_advice &= bool(cache)
