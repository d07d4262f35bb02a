"""Caches. The tests that take `store` are what every kind of store must pass."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import uuid
import warnings
import zlib
from base64 import b64encode
from functools import partial
from hashlib import md5, sha256

import numpy as np
import pytest
import skirret
from fixtures import cache as cached_fixture
from remote_fixtures import ENTRIES, QUICK, contents, s3_files, total, write_interleaved
from skirret._remote.access import Access
from support import commands, servers
from support.paths import TESTS, fixture
from support.stores import Store, directory
from support.values import all_values

FIXTURES = TESTS / "fixtures"
COLUMN_BYTES = 8 * ENTRIES


@pytest.fixture
def url(server, large):
    return server.publish("f.root", large["ttree"])


def test_a_warm_run_makes_one_small_request_or_none(store, server, large, form):
    url = server.publish("f.root", large[form])
    assert store.read_pages(url, "v")[0] == total("v")
    for revalidate, requests in ((True, 1), (False, 0)):
        server.forget_traffic()
        answer, stats = store.read_pages(url, "v", revalidate=revalidate)
        assert (answer, len(server.seen), stats.requests) == (total("v"), requests, requests)
        assert server.bytes_sent <= 1024
        assert stats.cache_bytes > ENTRIES * 3


def test_only_what_is_read_is_kept_and_only_what_is_missing_is_fetched(store, server, url):
    with skirret.open(url, cache=store.url, storage_options=store.options) as file:
        file["t"]["a"].array(0, 10)
    (first,) = store.objects("/chunks/").values()
    assert 2**20 <= first < 1.1 * 2**20
    server.forget_traffic()
    store.run(url, "a")
    of_a = sum(store.objects("/chunks/").values())
    assert server.bytes_sent == pytest.approx(of_a - first, rel=0.02)
    assert of_a <= 1.01 * COLUMN_BYTES


def test_signed_urls_share_chunks(store, url):
    store.read_pages(f"{url}?X-Amz-Signature=s3cret&authz=s3cret")
    assert store.read_pages(f"{url}?X-Amz-Signature=other")[1].requests == 1
    assert not [path for path in store.objects() if b"s3cret" in store.read(path)]


DIGESTS = {
    "none": lambda content: {},
    "adler32": lambda content: {"Digest": f"adler32={zlib.adler32(content):08x}"},
    "md5": lambda content: {"Digest": f"MD5={b64encode(md5(content).digest()).decode()}"},
    "sha-256": lambda content: {
        "Repr-Digest": f"sha-256=:{b64encode(sha256(content).digest()).decode()}:"
    },
}


@pytest.mark.parametrize("digest", DIGESTS)
def test_replicas_share_chunks_only_on_proof(tmp_path, start_server, large, twins, digest):
    store, (first, second) = directory(tmp_path / "cache"), (start_server(), start_server())
    for each, content in zip((first, second), with_a_value_changed(twins), strict=True):
        each.describe, each.files["twin.root"] = DIGESTS[digest], content
        assert store.run(each.publish("f.root", large["ttree"]))[0] == total("a")
    assert (second.bytes_sent < 200_000) == (digest in ("md5", "sha-256"))
    assert [store.run(f"{each.address}/twin.root")[0] for each in (first, second)] == [3, 7]


def test_objects_in_s3_share_chunks_if_their_etags_do(tmp_path, minio, large, twins):
    files, bucket = s3_files(minio), f"cache/{uuid.uuid4().hex}"
    store = Store(str(tmp_path / "cache"), minio, None, "")
    contents = [*[large["ttree"].read_bytes()] * 2, *with_a_value_changed(twins)]
    for idx, content in enumerate(contents):
        with files.open_output_stream(f"{bucket}/{idx}.root") as file:
            file.write(content)
    runs = [store.run(f"s3://{bucket}/{idx}.root") for idx in range(4)]
    assert [answer for answer, _ in runs] == [total("a"), total("a"), 3, 7]
    assert runs[1][1].origin_bytes < 200_000 < runs[0][1].origin_bytes


def test_copies_that_each_got_another_table_share_nothing(tmp_path, form):
    skirret.write(tmp_path / "base.root", {"Events": {"x": np.arange(1000.0)}})
    store = directory(tmp_path / "cache")
    for weight in range(1, 9):
        copy = shutil.copy(tmp_path / "base.root", tmp_path / f"{weight}.root")
        with skirret.update(copy, format=form, compression="none") as file:
            file["t"] = {"a": np.full(10, weight, np.float32)}
        assert store.run(copy)[0] == 10 * weight


def test_a_local_file_that_keeps_its_size_and_time_is_read_anew(tmp_path, twins):
    store, path = directory(tmp_path / "cache"), tmp_path / "twin.root"
    for content, expected in zip(with_a_value_changed(twins), (3, 7), strict=True):
        path.write_bytes(content)
        os.utime(path, (1, 1))
        assert store.run(path)[0] == expected


@pytest.mark.parametrize("name", ["file", "token", "tokenset", "policy", "signature", "authzone"])
def test_a_query_may_say_which_file_is_meant(tmp_path, server, name):
    server.publish("get", fixture("pages-ttree"))
    store = directory(tmp_path)
    store.run(f"{server.address}/get?{name}=1", "i")
    skirret.write(tmp_path / "other.root", {"t": {"i": [7]}})
    server.publish("get", tmp_path / "other.root")
    assert store.run(f"{server.address}/get?{name}=2", "i", revalidate=False)[0] == 7


def with_a_value_changed(content, uuid=None):
    """Uncompressed, so that neither the size nor the table's record changes."""
    changed = content.replace(np.array(1.0, ">f8").tobytes(), np.array(5.0, ">f8").tobytes(), 1)
    return [each[:47] + uuid + each[63:] if uuid else each for each in (content, changed)]


@pytest.fixture
def twins(tmp_path):
    columns = {"padding": np.zeros((2, 200)), "a": [1.0, 2.0]}
    skirret.write(tmp_path / "f.root", {"t": columns}, format="ttree", compression="none")
    return (tmp_path / "f.root").read_bytes()


def test_pages_that_were_changed_in_place_are_read_anew(store, server, twins):
    for content, expected in zip(with_a_value_changed(twins), (3, 7), strict=True):
        server.files["f.root"] = content
        assert [store.run(f"{server.address}/f.root")[0] for _ in range(2)] == [expected] * 2


def test_files_with_the_reproducible_uuid_share_nothing(store, server, twins):
    server.files = dict(zip("xy", with_a_value_changed(twins, bytes(16)), strict=True))
    assert [store.run(f"{server.address}/{name}")[0] for name in "xyxy"] == [3, 7, 3, 7]


@pytest.mark.parametrize("quirk", ["", "no validator"])
def test_a_file_that_was_updated_is_read_anew(store, server, path, quirk):
    server.quirks = {quirk}
    for values in ([1.0], [2.0, 3.0]):
        with skirret.update(path) as file:
            file["t"] = {"a": values}
        assert store.run(server.publish("f.root", path))[0] == sum(values)


def test_a_change_that_shows_only_on_a_miss_is_an_error_once(store, server, url, path):
    store.run(url, "a")
    server.publish("f.root", write_interleaved(path, "ttree", seed=1))
    with pytest.raises(skirret.Error, match="changed after it was cached"):
        store.run(url, "b", revalidate=False)
    assert store.run(url, "a", revalidate=False)[0] == total("a", seed=1)


@pytest.mark.parametrize("kind", ["/chunks/", "/metadata/", "/tables/", "/files/"])
def test_damaged_objects_are_fetched_again_and_repaired(store, url, kind):
    store.read_pages(url)
    harms = [
        lambda old: old[:50] + bytes([old[50] ^ 1]) + old[51:],
        lambda old: old[:-1],
        lambda old: bytes(len(old)),
        None,
    ]
    for harm in harms:
        path = min(store.objects(kind))
        sound = store.read(path)
        store.write(path, harm(sound)) if harm else store.delete(path)
        # Or else the file's own metadata would not be needed.
        for parsed in store.objects("/tables/") if kind == "/metadata/" else ():
            store.delete(parsed)
        assert store.read_pages(url)[0] == total("a")
        assert store.read(path) == sound


def test_bytes_that_do_not_decode_do_not_stay(store, server, large):
    server.quirks, url = {"no validator"}, server.publish("f.root", large["rntuple"])
    sound = server.files["f.root"]
    server.files["f.root"] = sound[:5000] + bytes(len(sound) // 2) + sound[5000 + len(sound) // 2 :]
    with pytest.raises(skirret.Error, match="wrong checksum"):
        store.read_pages(url)
    server.files["f.root"] = sound
    assert store.read_pages(url)[0] == total("a")
    assert store.read_pages(url)[1].requests == 1


def test_only_an_unreachable_origin_lets_the_cache_stand_in(store, server, url):
    store.read_pages(url)
    for status in (401, 403, 404):
        server.intercept = lambda handler, status=status: handler.answer(status)
        with pytest.raises(skirret.Error, match=f"{status}|does not exist"):
            store.read_pages(url)
    server.stop()
    with pytest.warns(UserWarning, match="cannot be reached, so the cache stands in"):
        assert store.read_pages(url)[0] == total("a")
    with pytest.warns(UserWarning, match="stands in"), pytest.raises(skirret.Error, match=url):
        store.read_pages(url, "b")


@pytest.mark.parametrize("trouble", ["a file in its place", "unreachable", "refusing", "full"])
def test_a_cache_in_trouble_gives_one_warning(url, tmp_path, start_server, trouble):
    (tmp_path / "file").touch()
    bucket = start_server()
    bucket.intercept = lambda handler: (
        handler.hang_up()
        and handler.answer(
            404 if handler.command == "GET" else 403 if trouble == "refusing" else 507
        )
    )
    endpoint = (
        f"http://127.0.0.1:{servers.free_port()}" if trouble == "unreachable" else bucket.address
    )
    store = (
        directory(tmp_path / "file")
        if "file" in trouble
        else Store("s3://cache", {"endpoint": endpoint}, None, "")
    )
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert store.run(url)[0] == total("a")
    assert ["is read from the origin" in str(each.message) for each in caught] == [True]


def test_what_was_used_longest_ago_is_evicted(store, url):
    limit = int(2.3 * COLUMN_BYTES)
    for column in "abac":
        store.read_pages(url, column, max_size=limit)
    assert sum(store.objects().values()) <= limit
    assert [store.read_pages(url, column)[1].requests for column in "ac"] == [1, 1]
    assert store.read_pages(url, "b")[1].requests > 1


def test_the_logs_of_many_runs_are_joined_and_still_say_what_is_in_use(tmp_path, url):
    store = directory(tmp_path / "cache")
    for column in "ab" + "a" * 40:
        store.read_pages(url, column)
    assert len(store.objects("/uses/")) <= 32
    commands.run("cache", "prune", store.url, "--max-size", int(1.3 * COLUMN_BYTES))
    assert [store.read_pages(url, column)[1].requests > 1 for column in "ab"] == [False, True]


def _fill(store, url, answers):
    answers.put([store.read_pages(url, column, max_size=COLUMN_BYTES)[0] for column in "abab"])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_processes_that_fill_and_evict_at_once_and_are_killed(store, url):
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    processes = [
        context.Process(target=_fill, args=(store, url, each))
        for each in (context.Queue(), answers, answers)
    ]
    for process in processes:
        process.start()
    processes[0].join(0.1)
    processes[0].kill()
    assert [answers.get(timeout=120) for _ in range(2)] == [[total("a"), total("b")] * 2] * 2
    for process in processes:
        process.join()
    assert commands.run_json("cache", "verify", store.url)["objects"] == 0


def test_the_commands(store, server, url):
    fetched = commands.run_json("cache", "warm", store.url, url, "--columns", "a,v")
    assert fetched["cache_bytes_written"] > COLUMN_BYTES
    assert [store.read_pages(url, column, revalidate=False)[1].requests for column in "av"] == [
        0,
        0,
    ]
    chunks = store.objects("/chunks/")
    listed = {
        "url": url,
        "size": len(server.files["f.root"]),
        "chunks": len(chunks),
        "cached_bytes": sum(chunks.values()),
    }
    (found,) = commands.run_json("cache", "ls", store.url)["files"]
    assert found == listed | {"layers": found["layers"]}
    assert commands.run_json("cache", "stats", store.url)["bytes"] == sum(store.objects().values())
    assert url in commands.run("cache", "ls", store.url)[0]

    store.write(min(chunks), b"damaged")
    assert commands.run("cache", "verify", store.url)[0].startswith("removed 1 damaged objects")
    for name in ("notes.txt", "skirret-v1/files/notes.txt", f"{min(chunks)}.bak"):
        store.write(name, b"not the cache's")
    commands.run("cache", "prune", store.url, "--max-size", "0")
    assert [store.read(path) for path in store.objects()] == [b"not the cache's"] * 3


def test_what_a_stream_read_is_cached_by_the_time_that_python_ends(tmp_path, url):
    script = (
        "import sys, numpy, skirret;"
        "column = skirret.open(sys.argv[1], cache=sys.argv[2])['t']['a'];"
        "column.read_bulk(0, numpy.empty(1 << 20))"
    )
    subprocess.run([sys.executable, "-c", script, url, tmp_path / "cache"], check=True)
    assert len(directory(tmp_path / "cache").objects("/chunks/")) == 1


def test_the_variable_and_the_option_name_a_cache_for_local_files_too(tmp_path, monkeypatch):
    monkeypatch.setenv("SKIRRET_CACHE", str(tmp_path / "variable"))
    skirret.open(fixture("pages-ttree"), cache=False)["t"].arrays()
    commands.run("hist", fixture("pages-ttree"), "--expr", "i", "--cache", tmp_path / "option")
    assert [each.name for each in tmp_path.iterdir()] == ["option"]
    assert skirret.open(fixture("pages-ttree"))["t"]["i"].array().tolist() == list(range(400))
    assert len(directory(tmp_path / "variable").objects("/chunks/")) == 1


def test_a_folder_that_the_cache_makes_is_private(tmp_path, url):
    directory(top := tmp_path / "new" / "cache").run(url)
    assert {each.stat().st_mode & 0o777 for each in [top, *top.rglob("*")]} == {0o700, 0o600}


def test_verify_compares_with_the_origin(store, server, twins, url):
    server.quirks, twin = {"no validator"}, f"{server.address}/twin.root?version=2"
    # The change lies beyond the first kilobyte, which is all that a run would look at.
    before, after = with_a_value_changed(twins)
    assert before[:1024] == after[:1024]
    server.files["twin.root"] = before
    store.run(url), store.run(twin)
    server.files["twin.root"] = after
    assert store.run(twin)[0] == 3

    with pytest.raises(commands.Failure, match="root: give its URL with the query"):
        commands.run("cache", "verify", store.url, "--origin")
    assert commands.run_json("cache", "verify", store.url, "--origin", url, twin)["objects"] > 0
    assert (store.run(twin)[0], store.run(url)[1].requests) == (7, 1)


def test_a_group_that_may_write_to_the_directory_may_use_all_of_it(tmp_path, url):
    tmp_path.chmod(0o2770)
    umask = os.umask(0o077)
    try:
        directory(tmp_path).run(url)
    finally:
        os.umask(umask)
    assert {(each.is_dir(), each.stat().st_mode & 0o7777) for each in tmp_path.rglob("*")} == {
        (True, 0o2770),
        (False, 0o660),
    }


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: skirret.Cache("x", max_size="lots"), "a size is a number of bytes"),
        (lambda: skirret.Cache("x", max_size=-1), "a size is a number of bytes"),
        (lambda: skirret.open(fixture("mixed"), cache=True), "does not say where"),
        (
            lambda: skirret.open(fixture("mixed"), cache="http://127.0.0.1:1/c"),
            "a directory or an s3",
        ),
        (lambda: skirret.RDataFrame("t", fixture("pages-ttree")).RunStats(), "has not run yet"),
    ],
)
def test_mistakes(make, message):
    with pytest.raises(skirret.Error, match=message):
        make()


@pytest.mark.parametrize("recode", ["fast", "small"])
def test_a_recoding_cache_serves_a_warm_run(store, server, large, form, recode):
    url = server.publish("f.root", large[form])
    answers = [store.read_pages(url, "v", recode=recode, revalidate=False) for _ in range(2)]
    assert [answer for answer, _ in answers] == [total("v")] * 2
    assert answers[1][1].requests == 0
    recoded = store.objects("/chunks/")
    assert store.read_pages(url, "v")[1].requests == 1
    assert store.read_pages(url, "v", recode=False)[1].requests > 1
    assert recode == "fast" or sum(recoded.values()) < sum(store.objects("/chunks/").values()) / 2


@pytest.fixture
def packed(tmp_path, server, form):
    """Publishes a file with this compression."""

    def publish(compression):
        columns = {name: values[:60_000] for name, values in contents().items()}
        with skirret.create(tmp_path / "packed.root", format=form, compression=compression) as out:
            for start in range(0, 60_000, 20_000):
                out.extend("t", {name: it[start : start + 20_000] for name, it in columns.items()})
        return server.publish("packed.root", tmp_path / "packed.root")

    return publish


def is_decompressed(read):
    before = skirret._core.seconds_in_lzma()
    read()
    return skirret._core.seconds_in_lzma() > before


@pytest.mark.parametrize("compression", ["lzma:1", "zlib:1", "zstd:1"])
def test_pages_are_recoded_where_that_pays_for_the_store(store, packed, compression):
    url = packed(compression)
    answer, _ = store.read_pages(url, "v")
    assert store.read_pages(url, "v", revalidate=False)[1].requests == 0
    pays = compression == "lzma:1" or (compression == "zlib:1" and not store.url.startswith("s3"))
    unrecoded, stats = store.read_pages(url, "v", recode=False)
    assert (unrecoded, stats.requests > 1) == (answer, pays)


def test_cached_pages_are_recoded_without_the_origin(store, server, packed):
    url = packed("lzma:1")
    answer, _ = store.read_pages(url, "v", recode=False)
    server.stop()
    runs = [
        partial(store.read_pages, url, "v", revalidate=False, recode=it)
        for it in (False, None, None)
    ]
    assert [is_decompressed(run) for run in runs] == [True, True, False]
    assert runs[-1]()[0] == answer


def test_warming_recodes_and_what_it_keeps_agrees_with_the_origin(tmp_path, packed):
    store, url = directory(tmp_path / "cache"), packed("lzma:1")
    commands.run("cache", "warm", store.url, url, "--columns", "a")
    store.read_pages(url, "v")
    chunks = store.objects("/chunks/")
    commands.run("cache", "verify", store.url, "--origin")
    assert store.objects("/chunks/") == chunks

    def read_both():
        return [store.read_pages(url, column) for column in "av"]

    # This parses the metadata again, which is under LZMA too.
    read_both()
    assert store.objects("/chunks/") == chunks
    assert not is_decompressed(read_both)


def test_short_pages_that_are_alike_share_a_dictionary(tmp_path):
    random = np.random.default_rng(0)
    phrases = random.integers(0, 256, (8, 50), np.uint8)
    numbers = phrases[random.integers(0, 8, 8000)].ravel()
    with skirret.create(tmp_path / "f.root", format="ttree", basket_size=400) as out:
        out.extend("t", {"a": numbers})
    store = directory(tmp_path / "cache")
    for _ in ("filling", "warm"):
        cached = skirret.open(tmp_path / "f.root", cache=skirret.Cache(store.url, recode="small"))
        np.testing.assert_array_equal(cached["t"]["a"].array(library="np"), numbers)
    # By itself, each page would have to spell out five phrases of its eight.
    assert sum(store.objects("/chunks/").values()) < len(numbers) / 4


@pytest.mark.filterwarnings("ignore:.*not closed by its writer")
@pytest.mark.parametrize("recode", [None, False, "fast", "small"])
def test_every_kind_of_column_comes_back_from_a_cache(tmp_path, recode):
    cache = skirret.Cache(tmp_path, recode=recode, revalidate=False)
    for source in sorted(FIXTURES.glob("*.root")):
        if "killed-early" not in source.name:
            expected = all_values(source)
            for _ in ("filling", "warm"):
                access = Access([source], cache)
                assert all_values(source, access.core) == expected, source.name
                access.flush()
            assert access.totals()["cache_bytes_written"] < 20_000, source.name


@pytest.mark.parametrize("recode", [None, "fast", "small"])
@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_cache_is_read(tmp_path, form, recode, version):
    """It was filled by `python -m fixtures.cache`, from a server that is gone."""
    shutil.copytree(FIXTURES / f"cache-v{version}", tmp_path / "cache")
    cache = skirret.Cache(tmp_path / "cache", recode=recode, revalidate=False)
    cached = skirret.open(cached_fixture.url(form), cache=cache, storage_options=QUICK)["t"]
    expected = skirret.open(fixture(f"types-{form}"))["t"].arrays(cached_fixture.COLUMNS)
    assert repr(cached.arrays(cached_fixture.COLUMNS).tolist()) == repr(expected.tolist())


def test_chunks_that_copies_shared_in_version_1_are_not_served(tmp_path, start_server):
    """The released version filled it from the two `twins`, and gave 3 for both."""
    shutil.copytree(FIXTURES / "cache-v1-twins", tmp_path / "cache")
    store, server = directory(tmp_path / "cache"), start_server(port=cached_fixture.PORT)
    contents = with_a_value_changed((FIXTURES / "twin-ttree.root").read_bytes())
    server.files = dict(zip("xy", contents, strict=True))
    assert [store.run(f"{server.address}/{name}")[0] for name in "yxyx"] == [7, 3, 7, 3]
