"""Frames and commands against `skirret serve`: the same results, from fewer bytes."""

import re
import struct
import threading

import numpy as np
import pytest
import skirret
from remote_fixtures import ENTRIES, QUICK, contents, total
from skirret import ROOT
from support import commands
from support.checks import raises_error
from support.paths import fixture

COLUMN_BYTES = 8 * ENTRIES
RARE = "a < 1e10"
IS_RARE = contents()["a"] < 1e10


@pytest.fixture
def url(storage, large, form):
    return storage.publish(large[form], f"large-{form}.root")


def plain(value):
    if hasattr(value, "GetNbinsX"):
        return value.values(flow=True).tolist(), value.GetXaxis().GetXmax(), value.GetMean()
    if isinstance(value, dict):
        return {name: [np.asarray(row).tolist() for row in rows] for name, rows in value.items()}
    if hasattr(value, "At"):
        return [(cut.GetName(), cut.GetAll(), cut.GetPass()) for cut in value]
    return value


def outcome(book, files, table="t", **options):
    frame = skirret.RDataFrame(table, files, **options)
    return [plain(result.GetValue()) for result in book(frame)], frame.RunStats()


def whole_graph(frame):
    rare = frame.Filter("v.size() > 0", "some").Define("r", "sqrt(b / c)").Filter(RARE, "rare")
    return [
        rare.Histo1D(("", "", 50, 0, 5), "r", "c"),
        rare.StdDev("v"),
        frame.Sum("b"),
        frame.Report(),
    ]


@pytest.mark.parametrize("threads", [1, 3])
def test_a_whole_graph_runs_there_and_gives_the_same_bits(url, large, form, use_threads, threads):
    use_threads(threads)
    found, stats = outcome(whole_graph, [url, url])
    by_ranges, other = outcome(whole_graph, [url, url], pushdown=False)
    assert found == by_ranges == outcome(whole_graph, [large[form]] * 2)[0]
    assert (stats.events, stats.events_run_at_server) == (2 * ENTRIES, 2 * ENTRIES)
    assert stats.origin_bytes < 0.02 * other.origin_bytes
    assert stats.origin_bytes + stats.saved_bytes == pytest.approx(other.origin_bytes, rel=0.15)
    assert (other.events_run_at_server, other.saved_bytes) == (0, 0)


def test_a_webdav_url_is_pushed_down_too(url):
    _, stats = outcome(whole_graph, [url.replace("http://", "dav://")])
    assert stats.events_run_at_server > 0


def with_own_code(frame):
    ROOT.gInterpreter.Declare("double pushed_half(double x) { return x / 2; }")
    rare = frame.Redefine("b", "b + 1").Filter(RARE, "rare")
    own = rare.Define("half", "pushed_half(b)").Filter(lambda half: half < 2**38, "low")
    rows = own.AsNumpy(["rdfentry_", "half", "v"], lazy=True)
    return [rows, own.Histo1D("half"), frame.Max("c"), frame.Report()]


def test_own_code_runs_here_on_what_the_server_selects(url, large, form):
    (rows, histogram, *others), stats = outcome(with_own_code, [url, large[form], url])
    (expected, local_histogram, *local), _ = outcome(with_own_code, [large[form]] * 3)
    assert (rows, others, histogram[:2]) == (expected, local, local_histogram[:2])
    assert rows["rdfentry_"][-1] > 2 * ENTRIES
    assert (stats.events, stats.events_selected_at_server) == (3 * ENTRIES, 2 * ENTRIES)
    assert stats.origin_bytes < 0.2 * COLUMN_BYTES


def test_a_varied_filter_is_left_to_the_client(url, large, form):
    def varied(location):
        frame = skirret.RDataFrame("t", location).Filter(RARE)
        frame = frame.Vary("b", "ROOT::RVecD{b / 2, b * 2}", 2, "scale").Filter("b < 3e11")
        counts = ROOT.RDF.Experimental.VariationsFor(frame.Filter(lambda c: c > 1e11).Count())
        return dict(counts), frame.RunStats().events_selected_at_server

    assert varied(url) == (varied(large[form])[0], ENTRIES)


@pytest.mark.parametrize("expression", ["v[1]", "pushed_item(v)"])
def test_an_error_names_the_file_and_its_entry(url, expression):
    ROOT.gInterpreter.Declare("float pushed_item(const ROOT::RVecF& v) { return v.at(1); }")
    entry = next(idx for idx in np.flatnonzero(IS_RARE) if idx % 3 < 2)
    for pushdown in (None, True):
        frame = skirret.RDataFrame("t", url, pushdown=pushdown).Filter(
            f"{RARE} && rdfentry_ <= {entry}"
        )
        with raises_error(f"{url}, entry {entry}"):
            frame.Define("y", expression).Sum("y").GetValue()


def test_ranges_and_samples_go_on_from_file_to_file(url):
    frame = skirret.RDataFrame("t", [url] * 3).DefinePerSample("id", "rdfsampleinfo_.AsString()")
    some = frame.Filter(RARE).Range(3000, 5000, 7).AsNumpy(["rdfentry_", "id"])
    expected = np.flatnonzero(np.tile(IS_RARE, 3))[3000:5000:7]
    assert (some["rdfentry_"].tolist(), set(some["id"])) == (expected.tolist(), {f"{url}/t"})
    assert ENTRIES < frame.RunStats().events_run_at_server < 2 * ENTRIES


def test_a_long_file_is_asked_for_in_several_tasks(storage):
    numbers = np.arange(9_000_000, dtype=np.float64)
    skirret.write(storage.folder / "long.root", {"t": {"x": numbers}}, compression="none")
    frame = skirret.RDataFrame("t", f"{storage.url}long.root").Filter("long(x) % 1000 == 1")
    np.testing.assert_array_equal(
        frame.Define("y", lambda x: -x).AsNumpy(["y"])["y"], -numbers[1::1000]
    )
    assert frame.RunStats().requests >= 2 + 4
    assert frame.RunStats().events_selected_at_server == len(numbers)


@pytest.mark.parametrize("cut", ["true", "a > 1e10"])
def test_rows_that_would_outweigh_their_pages_come_by_ranges(url, cut):
    frame = skirret.RDataFrame("t", url)
    found = frame.Filter(cut).AsNumpy(["a"])["a"]
    np.testing.assert_array_equal(found, contents()["a"][~IS_RARE | (cut == "true")])
    assert frame.RunStats().events_run_at_server == 0
    assert frame.RunStats().origin_bytes < 1.1 * COLUMN_BYTES


@pytest.mark.parametrize("has_own_code", [False, True])
def test_a_snapshot_gets_only_its_rows(url, large, form, tmp_path, has_own_code):
    def written(location, name):
        frame = skirret.RDataFrame("t", location).Filter(RARE).Define("d", "b - c")
        frame = frame.Filter(lambda d: d > 0) if has_own_code else frame
        frame.Snapshot("t", tmp_path / name, ["v", "d", "c"])
        return skirret.open(tmp_path / name)["t"].arrays().tolist(), frame.RunStats()

    found, stats = written([url, url], "far.root")
    assert found == written([large[form]] * 2, "near.root")[0] != []
    assert stats.origin_bytes < 0.25 * COLUMN_BYTES


@pytest.mark.parametrize(
    "stem", ["containers-rntuple", "objects-rntuple", "objects-ttree", "arrays-ttree"]
)
def test_a_skim_carries_any_type(storage, tmp_path, stem):
    def skimmed(location, *options):
        arguments = ["--filter", "rdfentry_ % 2 == 1", "--format", "rntuple", "--force", *options]
        commands.run("convert", location, tmp_path / "out.root", *arguments, "--drop-unsupported")
        with skirret.open(tmp_path / "out.root") as file:
            arrays = file[file.tables()[0]].arrays()
        return str(arrays.type), str(arrays.tolist())

    assert skimmed(storage.publish(fixture(stem)), "--pushdown") == skimmed(fixture(stem))


def test_the_commands_notice_the_server(storage, url, large, form, tmp_path):
    def bytes_by_ranges(*arguments):
        name = 'skirret_sent_bytes_total{kind="ranges",status="206"}'
        before = storage.metrics().get(name, 0)
        return commands.run_json(*arguments), storage.metrics()[name] - before

    options = ["--expr", "b", "--filter", RARE]
    found, moved = bytes_by_ranges("hist", url, *options)
    expected, more = bytes_by_ranges("hist", url, *options, "--no-pushdown")
    assert (found, moved < 0.1 * more) == (expected, True)
    report, moved = bytes_by_ranges("convert", url, tmp_path / "out.root", "--filter", RARE)
    assert (report["tables"][0]["entries"], moved < 0.1 * more) == (IS_RARE.sum(), True)


@pytest.mark.parametrize("recode", [None, "fast"])
def test_with_a_cache_slim_brings_what_it_lacks(url, tmp_path, recode):
    def run(*columns, **options):
        cache = skirret.Cache(tmp_path, recode=recode)
        found, stats = outcome(
            lambda frame: list(map(frame.Sum, columns)), url, cache=cache, **options
        )
        assert found == list(map(total, columns))
        return stats

    first = run("a", "v")
    assert (first.events_run_at_server, first.requests <= 4) == (0, True)
    assert first.slim_bytes > 0.9 * first.origin_bytes
    assert run("a", "v").origin_bytes <= 1024
    assert run("a", "b").slim_bytes == pytest.approx(run("c", pushdown=False).origin_bytes, rel=0.1)
    assert run("a", "b", "c", "v").origin_bytes <= 1024


def test_on_dask(dask_client, url, large, form, tmp_path):
    def rows(frame):
        own = frame.Filter(RARE, "rare").Filter(lambda b: b < 2**39)
        return [own.AsNumpy(["rdfentry_", "v"], lazy=True), frame.Report()]

    options = {"executor": dask_client, "npartitions": 5}
    found, stats = outcome(rows, [url, url], **options)
    assert found == outcome(rows, [large[form]] * 2)[0]
    assert stats.events_selected_at_server == 2 * ENTRIES
    found, stats = outcome(lambda frame: [frame.Sum("a")], url, cache=tmp_path, **options)
    assert (found, stats.slim_bytes > 0) == ([total("a")], True)


def test_a_bad_file_is_skipped_there_too(storage, url, large, form):
    data = bytearray(large[form].read_bytes())
    data[len(data) // 2 : len(data) // 2 + 400_000] = bytes(400_000)
    (storage.folder / "bad.root").write_bytes(data)
    for pushdown in (None, True):
        frame = skirret.RDataFrame(
            "t", [url, f"{storage.url}bad.root", url], on_error="skip", pushdown=pushdown
        )
        with pytest.warns(match="bad.root"):
            assert frame.Sum("a").GetValue() / 2 == total("a")
        assert frame.RunStats().events == 2 * ENTRIES


def test_insisting_says_what_stands_in_the_way(url, server, large):
    chain = ROOT.TChain("t")
    chain.Add(url)
    chain.AddFriend("other=t", url)
    elsewhere = server.publish("f.root", large["ttree"])
    for source, cause in [
        ((chain,), "friends"),
        (("t", elsewhere), elsewhere),
        (("t", large["ttree"]), "skirret serve"),
    ]:
        assert skirret.RDataFrame(*source).Sum("a").GetValue() == total("a")
        with raises_error("pushdown is required", cause):
            skirret.RDataFrame(*source, pushdown=True).Sum("a").GetValue()
    with raises_error("pushdown", "'yes'"):
        skirret.RDataFrame("t", url, pushdown="yes")


@pytest.fixture
def tampering(server, storage, large):
    """Gives the URL of a proxy that has a function answer each POST, given the real answer."""
    storage.publish(large["ttree"], "f.root")

    def proxy(answer, version="1"):
        def intercept(handler):
            if handler.command == "POST":
                request = handler.rfile.read(int(handler.headers["Content-Length"]))
                answer(handler, storage.request(handler.path, request)[1])
                return True
            status, body, headers = storage.request(handler.path, Range=handler.headers["Range"])
            kept = {name: headers[name] for name in ("Content-Range", "ETag") if name in headers}
            return handler.answer(status, body, kept | {"Skirret-Protocol": version})

        server.intercept = intercept
        return f"{server.address}/f.root"

    return proxy


FAULTS = {
    "it breaks off": lambda handler, body: handler.answer(200, body, cut_at=len(body) * 2 // 3),
    "it is short, and says so": lambda handler, body: handler.answer(
        200, body[: len(body) * 2 // 3]
    ),
    "it is empty": lambda handler, body: handler.answer(200),
    "it is something else": lambda handler, body: handler.answer(
        200, struct.pack("<Q", 2**62) + body
    ),
    "a proxy refuses": lambda handler, body: handler.answer(403, b"no"),
}


@pytest.mark.parametrize("has_cache", [False, True])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_answer_is_never_taken(tampering, tmp_path, fault, has_cache):
    options = {"storage_options": QUICK, "cache": has_cache and tmp_path}
    found, stats = outcome(lambda frame: [frame.Sum("a")], tampering(FAULTS[fault]), **options)
    assert (found, stats.events_run_at_server) == ([total("a")], 0)


def test_every_flipped_byte_of_an_answer_is_noticed(tampering):
    def flip(handler, body):
        damaged = bytearray(body)
        damaged[position % len(body)] ^= 0x10
        handler.answer(200, damaged)

    options = {"storage_options": {"retries": 0}, "pushdown": True}
    for position in range(6, 36):  # noqa: B007
        with raises_error("pushdown is required"):
            skirret.RDataFrame("t", tampering(flip), **options).Sum("a").GetValue()


def test_a_server_of_another_version_is_only_asked_for_ranges(tampering, server):
    def forward(handler, body):
        handler.answer(200, body)

    for versions, num_run in (("0", 0), ("2, 1", ENTRIES)):
        found, stats = outcome(lambda frame: [frame.Sum("a")], tampering(forward, versions))
        assert (found, stats.events_run_at_server) == ([total("a")], num_run)


def test_a_client_on_a_fast_link_helps_a_slow_server(tampering, server, storage, use_threads):
    def answer_once_helped(handler, body):
        is_helped.wait(20)
        handler.answer(200, body)

    def note_ranges(handler):
        start = re.match(r"bytes=(\d+)-", handler.headers["Range"] or "")
        if start and 0.4 < int(start[1]) / path.stat().st_size < 0.8:
            is_helped.set()
        return forward(handler)

    def spread(frame):
        return [frame.StdDev("x")]

    path, is_helped = storage.folder / "slow.root", threading.Event()
    numbers = np.random.default_rng(1).normal(size=9_000_000)
    skirret.write(path, {"t": {"x": numbers}}, compression="none")
    url = tampering(answer_once_helped).replace("f.root", path.name)
    forward, server.intercept = server.intercept, note_ranges
    use_threads(2)
    found, stats = outcome(spread, url)
    assert found == outcome(spread, path)[0]
    assert 0 < stats.events_run_at_server < stats.events == len(numbers)
