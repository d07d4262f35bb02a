"""Writing to a real XRootD, over its own protocol and WebDAV, and to MinIO; and patterns there."""

import itertools
import re
import subprocess
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import skirret
from pyarrow import fs
from remote_fixtures import s3_files
from skirret import ROOT
from skirret._remote.storages import base, s3, storage_of
from support import commands, servers
from support.checks import raises_error
from support.paths import fixture

SMALL = fixture("pages-ttree")


@pytest.fixture(scope="module")
def element(require_peer):
    require_peer(servers.XROOTD)
    with servers.storage_element() as started:
        yield started


@pytest.fixture(params=["root", "dav", "s3"])
def place(request, monkeypatch):
    """An empty folder's `url`, and `files`, which reaches it without Skirret."""
    name = uuid.uuid4().hex
    if request.param == "s3":
        options = request.getfixturevalue("minio")
        monkeypatch.setenv("AWS_ENDPOINT_URL", options["endpoint"])
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", options["access_key"])
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", options["secret_key"])
        url, files = f"s3://data/{name}", fs.SubTreeFileSystem(f"data/{name}", s3_files(options))
    else:
        element = request.getfixturevalue("element")
        url = f"{request.param}://{element.host}{'/' * (request.param == 'root')}/{name}"
        files = fs.SubTreeFileSystem(str(element.folder / name), fs.LocalFileSystem())

    def names():
        found = files.get_file_info(fs.FileSelector("", allow_not_found=True, recursive=True))
        return sorted(each.path for each in found if each.is_file)

    return SimpleNamespace(url=url, files=files, names=names)


def remove_what_was_kept(error):
    kept = Path(re.search("kept as (.*)", str(error))[1])
    skirret.open(kept).close()
    kept.unlink()
    kept.parent.rmdir()


def test_every_writer_takes_a_url(place, tmp_path):
    skirret.write(f"{place.url}/a.root", {"t": {"i": [1, 2]}})
    skirret.write(f"{place.url}/a.root", {"t": {"i": [3]}})
    skim = ROOT.RDataFrame("t", SMALL).Filter("i < 5").Snapshot("t", f"{place.url}/new/b.root")
    with ROOT.TFile(f"{place.url}/c.root", "RECREATE"):
        skim.Histo1D(("h", "", 5, 0, 5), "i").Write()
    report = commands.run_json("convert", f"{place.url}/a.root", f"{place.url}/d.root")
    assert place.names() == ["a.root", "c.root", "d.root", "new/b.root"]
    (tmp_path / "d.root").write_bytes(place.files.open_input_stream("d.root").read())
    assert report["output_bytes"] == (tmp_path / "d.root").stat().st_size
    assert skirret.open(tmp_path / "d.root")["t"]["i"].array().tolist() == [3]
    assert ROOT.TFile(f"{place.url}/c.root").Get("h").GetEntries() == 5


def test_what_is_there_stays_unless_it_is_to_be_replaced(place):
    skirret.write(url := f"{place.url}/a.root", {"t": {"i": [1]}})
    with raises_error("a.root", "exists"):
        ROOT.TFile(url, "CREATE")
    with raises_error("a.root", "only local files can be updated"):
        skirret.update(url)
    with pytest.raises(commands.Failure, match="--force"):
        commands.run("convert", SMALL, url)
    with raises_error("is an input"):
        ROOT.RDataFrame("t", url).Snapshot("t", url)
    with raises_error("division by zero"):
        ROOT.RDataFrame("t", SMALL).Define("z", "1 / (i - 300)").Snapshot("t", url, ["z"])
    with raises_error("folder" if url.startswith("s3") else "directory"):
        skirret.write(place.url + "/" * url.startswith("s3"), {})
    assert (place.names(), skirret.open(url)["t"].num_entries) == (["a.root"], 1)


def test_a_file_that_arrives_damaged_does_not_appear_and_is_kept(place, monkeypatch):
    if place.url.startswith("s3"):
        md5 = s3.hashlib.md5
        monkeypatch.setattr(s3, "hashlib", SimpleNamespace(md5=lambda *_, **__: md5(b"other")))
    else:
        monkeypatch.setattr(base, "zlib", SimpleNamespace(adler32=lambda *_: 7))
    with pytest.raises(skirret.Error, match=r"Adler-32|BadDigest") as caught:
        skirret.write(f"{place.url}/a.root", {"t": {"i": [1]}})
    assert place.names() == []
    remove_what_was_kept(caught.value)


def test_a_large_file_goes_in_parts(place, monkeypatch):
    monkeypatch.setattr(s3, "_PART_BYTES", 5 << 20)
    values = np.random.default_rng(0).random(1_500_000)
    skirret.write(url := f"{place.url}/a.root", {"t": {"x": values}}, compression="none")
    np.testing.assert_array_equal(skirret.open(url)["t"]["x"].array(), values)


def test_patterns(place):
    names = [
        "a/1.root",
        "a/2.root",
        "a/2.txt",
        "a/.3.root",
        "b/1.root",
        "b/c/1.root",
        "a/[12].root",
    ]
    for idx, name in enumerate(names):
        skirret.write(f"{place.url}/{name}", {"t": {"i": [idx]}})

    def matches(pattern):
        return list(ROOT.RDataFrame("t", f"{place.url}/{pattern}").Take("i").GetValue())

    assert matches("a/[0-9].root") == [0, 1]
    assert sorted(matches("a/*.root")) == [0, 1, 6]
    assert matches("*/1.root") == [0, 4]
    assert matches("**/1.root") == [0, 4, 5]
    assert matches("a/[12].root") == [6]
    with pytest.raises(FileNotFoundError, match="no file matches"):
        matches("none/*.root")


def test_a_listing_of_many_pages_with_given_keys(minio):
    files, folder = s3_files(minio), f"data/{uuid.uuid4().hex}"

    def put(name, content=b""):
        with files.open_output_stream(f"{folder}/{name}") as file:
            file.write(content)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(put, map(str, range(1001))))
    put("z a+b.root", Path(SMALL).read_bytes())
    pattern = f"s3://{folder}/?*.root"
    assert ROOT.RDataFrame("t", pattern, storage_options=minio).Count().GetValue() == 400
    spec = {"samples": {"s": {"trees": "t", "files": pattern}}}
    assert ROOT.RDF.Experimental.FromSpec(spec, storage_options=minio).Count().GetValue() == 400


def test_workers_send_their_parts_themselves(place, dask_client, request):
    options = request.getfixturevalue("minio") if place.url.startswith("s3") else None

    def frame(count):
        return ROOT.RDataFrame(
            900, executor=dask_client, npartitions=count, storage_options=options
        )

    for count in (3, 2):
        written = frame(count).Define("i", "int(rdfentry_)").Snapshot("t", f"{place.url}/o.root")
        assert place.names() == [f"o_{idx}.root" for idx in range(count)]
        assert written.AsNumpy()["i"].tolist() == list(range(900))
    with ThreadPoolExecutor(1) as pool, raises_error("division by zero"):
        failing = ROOT.RDataFrame(900, executor=pool, npartitions=3)
        failing.Define("i", "1 / (899 - rdfentry_)").Snapshot("t", f"{place.url}/o.root")
    assert place.names() == ["o_0.root", "o_1.root"]
    skirret.write(f"{place.url}/o_7.root", {"t": {"i": [1]}})
    with raises_error("o_7.root", "in the way"):
        frame(2).Define("i", "1").Snapshot("t", f"{place.url}/o.root")


def test_a_file_that_appears_meanwhile_is_not_overwritten_by_create(place):
    file = ROOT.TFile(url := f"{place.url}/a.root", "CREATE")
    skirret.write(url, {"t": {"i": [1]}})
    with raises_error("exists already") as caught:
        file.Close()
    remove_what_was_kept(caught.value)
    assert (place.names(), skirret.open(url)["t"].num_entries) == (["a.root"], 1)


@pytest.mark.parametrize("place", ["root", "dav"], indirect=True)
@pytest.mark.parametrize("failure", [PermissionError, KeyboardInterrupt])
def test_the_old_file_is_put_back_if_the_new_one_cannot_be_moved(place, monkeypatch, failure):
    skirret.write(url := f"{place.url}/a.root", {"t": {"i": [1]}})
    kind, numbers = type(storage_of(url, None)), itertools.count()
    move = kind._move

    def second_fails(*arguments):
        if next(numbers) == 1:
            raise failure
        move(*arguments)

    monkeypatch.setattr(kind, "_move", second_fails)
    with pytest.raises((skirret.Error, KeyboardInterrupt)) as caught:
        skirret.write(url, {"t": {"i": [2, 3]}})
    if failure is PermissionError:
        remove_what_was_kept(caught.value)
    assert (place.names(), skirret.open(url)["t"].num_entries) == (["a.root"], 1)


def test_other_spellings_do_not_get_at_other_files(element):
    skirret.write(url := f"root://{element.host}//spelt", {"t": {"i": [1]}})
    with raises_error("is an input"):
        ROOT.RDataFrame("t", url).Snapshot("t", f"dav://{element.host}/spelt")
    with raises_error("cannot have a #"):
        skirret.write(f"dav://{element.host}/spelt#1.root", {})


def test_a_tfile_that_is_left_open_is_sent_at_exit(place, path):
    script = (
        "import sys; from skirret import ROOT; ROOT.TFile(sys.argv[1], 'RECREATE').Close();"
        "file = ROOT.TFile(sys.argv[2], 'RECREATE'); ROOT.TH1D('h', '', 1, 0, 1).Write()"
    )
    subprocess.run(
        [sys.executable, "-c", script, path, f"{place.url}/a.root"], check=True, timeout=60
    )
    assert skirret.open(f"{place.url}/a.root").keys() == ["h"]


@pytest.mark.parametrize("name", ["year=2018/a+b (1).root", "my data/a b.root", "ä/ö.root"])
def test_odd_names(place, name):
    if place.url.startswith("dav") and not name.isascii():
        with raises_error("not ASCII") as caught:
            skirret.write(f"{place.url}/{name}", {})
        remove_what_was_kept(caught.value)
        assert place.names() == []
        return
    for value in (1, 2):
        skirret.write(f"{place.url}/{name}", {"t": {"i": [value]}})
    assert place.names() == [name]
    assert ROOT.RDataFrame("t", f"{place.url}/*/*.root").Sum("i").GetValue() == 2


def test_snapshots_with_other_tokens_share_a_file(element):
    url, frame = f"root://{element.host}//shared.root", ROOT.RDataFrame("t", SMALL)
    lazy = ROOT.RDF.RSnapshotOptions(fLazy=True)
    ROOT.RDF.RunGraphs([frame.Snapshot(name, f"{url}?authz={name}", "i", lazy) for name in "ab"])
    assert skirret.open(url).tables() == ["a", "b"]
