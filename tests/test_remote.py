"""Files on servers, good and bad."""

import itertools
import json
import multiprocessing
import ssl
import subprocess
import sys
import time
from urllib.parse import urlsplit

import numpy as np
import pytest
import skirret
import trustme
from remote_fixtures import ENTRIES, QUICK, contents, s3_files, total
from support import commands, servers
from support.checks import raises_error
from support.paths import fixture

SMALL = fixture("pages-ttree")


def count(url, **options):
    return skirret.RDataFrame("t", url, storage_options=QUICK | options).Count().GetValue()


def test_only_the_columns_in_use_are_moved_in_few_requests(server, large, form):
    frame = skirret.RDataFrame("t", server.publish("f.root", large[form]))
    assert frame.Sum("a").GetValue() == total("a")
    stats = frame.RunStats()
    assert (stats.events, stats.requests, stats.origin_bytes) == (
        ENTRIES,
        len(server.seen),
        server.bytes_sent,
    )
    assert server.bytes_sent < 1.1 * 8 * ENTRIES
    assert stats.requests <= 7
    assert {seen.headers["accept-encoding"] for seen in server.seen} == {"identity"}


def test_the_columns_of_a_small_file_share_a_request(server, form, path):
    random = np.random.default_rng(0)
    columns = {f"c{idx}": random.random(500) for idx in range(120)}
    skirret.write(path, {"t": columns}, format=form)
    used, num_files = list(columns)[::4], 12
    frame = skirret.RDataFrame(
        "t", [server.publish(f"{idx}.root", path) for idx in range(num_files)]
    )
    found = frame.AsNumpy(used)
    for name in used:
        np.testing.assert_array_equal(found[name], np.tile(columns[name], num_files))
    # A reader that is ahead of the fetching asks for its column by itself.
    assert len(server.seen) < num_files * len(used) / 2


@pytest.mark.parametrize("choice", [[], ["--rewrite"], ["--filter", "a >= 0"]])
def test_convert_moves_only_the_columns_that_it_keeps(server, large, form, path, choice):
    url = server.publish("f.root", large[form])
    commands.run("convert", url, url, path, "--columns", "a", *choice)
    assert skirret.open(path)["t"].keys() == ["a"]
    np.testing.assert_array_equal(skirret.open(path)["t"]["a"].array(), np.tile(contents()["a"], 2))
    assert server.bytes_sent < 2 * 1.4 * 8 * ENTRIES * (2 if "--filter" in choice else 1)
    # An RNTuple is copied cluster by cluster, and this one has many.
    assert len(server.seen) < (80 if form == "ttree" else 150)


def test_convert_names_a_url_without_its_secrets(server, path):
    urls = [server.publish(f"{n}.root", fixture(f"{n}-ttree")) for n in ("pages", "types")]
    with pytest.raises(commands.Failure, match=r"types\.root: .*pages\.root") as caught:
        commands.run("convert", *(f"{url}?authz=secret" for url in urls), path)
    assert "secret" not in str(caught.value)


def test_a_few_entries_cost_one_chunk(server, large, form):
    column = skirret.open(server.publish("f.root", large[form]))["t"]["b"]
    np.testing.assert_array_equal(column.array(200_000, 200_010), contents()["b"][200_000:200_010])
    assert server.bytes_sent < 1.3 * 2**20


@pytest.mark.parametrize(
    "stem",
    ["embedded-ttree", "objects-ttree", "deferred-rntuple", "small-keys-rntuple", "killed-ttree"],
)
@pytest.mark.filterwarnings("ignore:.*not closed by its writer")
def test_unusual_files_read_as_they_do_from_a_disk(server, stem):
    remote, local = (
        skirret.open(each)["t"] for each in (server.publish("f", fixture(stem)), fixture(stem))
    )
    assert repr(remote.arrays().tolist()) == repr(local.arrays().tolist())


def test_many_files_keep_their_order(server, use_threads):
    use_threads(3)
    urls = [
        server.publish(f"{idx}.root", fixture(f"pages-{form}"))
        for idx, form in enumerate(["ttree", "rntuple"] * 6)
    ]
    assert (
        skirret.RDataFrame("t", [*urls, SMALL]).AsNumpy(["i"])["i"].tolist()
        == list(range(400)) * 13
    )


@pytest.mark.parametrize(
    "quirk",
    [
        *("ignores ranges", "gzips", "ignores several", "refuses several", "merges", "reorders"),
        *("limits", "total too low", "total too high", "no total", "no validator"),
    ],
)
def test_a_server_with_a_quirk_still_gives_the_right_values(server, large, quirk):
    server.quirks = {quirk}
    arrays = skirret.open(server.publish("f.root", large["ttree"]))["t"].arrays(["a", "v"])
    np.testing.assert_array_equal(arrays.a, contents()["a"])
    assert np.sum(np.asarray(arrays.v.layout.content.data), dtype=float) == total("v")
    if quirk in ("ignores ranges", "gzips"):
        assert len([seen for seen in server.seen if not seen.ranges]) == 1


def test_credentials_do_not_follow_a_redirect_to_another_server(server, start_server):
    other = start_server()
    target = other.publish("f.root", SMALL)
    server.intercept = lambda handler: handler.answer(
        302, headers={"Location": "/moved" if handler.path == "/f" else target}
    )
    assert count(f"{server.address}/f", token="s3cret") == 400
    assert [seen.headers["authorization"] for seen in server.seen] == ["Bearer s3cret"] * 2
    assert not [seen for seen in other.seen if "authorization" in seen.headers]


def test_a_circle_of_redirects_ends(server):
    server.intercept = lambda handler: handler.answer(307, headers={"Location": "/f"})
    with pytest.raises(skirret.Error, match="more than 10 redirects"):
        count(f"{server.address}/f")


@pytest.mark.parametrize(
    "fault",
    [
        lambda handler: handler.answer(503),
        lambda handler: handler.answer(429),
        lambda handler: handler.answer(507),
        lambda handler: handler.answer(522),
        lambda handler: handler.hang_up(),
        lambda handler: handler.serve(cut_at=100),
        lambda handler: handler.serve(cut_at=100, stall=3),
    ],
    ids=["503", "429", "507", "522", "reset", "cut", "stall"],
)
def test_a_passing_fault_is_outlasted_and_a_lasting_one_is_named(server, fault):
    url, numbers = server.publish("f.root", SMALL), itertools.count()
    server.intercept = lambda handler: next(numbers) == 0 and fault(handler)
    assert count(url, timeout=1) == 400
    server.intercept = fault
    server.forget_traffic()
    with pytest.raises(skirret.Error, match=f"^{url}: .*on try 2"):
        count(url, timeout=0.3)
    assert len(server.seen) == 2


def test_s3s_redirect_to_another_region_is_followed(server):
    server.publish("bucket/f.root", SMALL)
    headers = {"x-amz-bucket-region": "eu-west-1"}
    server.intercept = lambda it: "eu-west-1" not in it.path and it.answer(301, headers=headers)
    assert (
        count("s3://bucket/f.root", endpoint=server.address, access_key="k", secret_key="s") == 400
    )


@pytest.fixture
def squid(start_server):
    """A proxy with Squid's usual rule: it forwards plain requests, and denies a tunnel."""
    proxy = start_server()
    proxy.publish("f.root", SMALL)

    def forward(handler):
        handler.path = urlsplit(handler.path).path
        return handler.command == "CONNECT" and handler.answer(403)

    proxy.intercept = forward
    return proxy


def test_a_proxy_forwards_plain_requests(squid, monkeypatch):
    monkeypatch.setenv("http_proxy", squid.address.replace("http://", "me:p%40ss@"))
    url = f"http://127.0.0.1:{servers.free_port()}/f.root"
    assert [count(url), count(url)] == [400, 400]
    assert {(it.path, it.headers["proxy-authorization"]) for it in squid.seen} == {
        (url, "Basic bWU6cEBzcw==")
    }


@pytest.mark.parametrize(
    ("variables", "is_used"),
    [
        ({"https_proxy": ""}, True),
        ({"ALL_PROXY": ""}, True),
        ({"http_proxy": ""}, False),
        ({"HTTPS_PROXY": "", "no_proxy": "localhost, 127.0.0.1"}, False),
        ({"https_proxy": "", "NO_PROXY": "127.0.0.0/8"}, False),
    ],
)
def test_the_proxy_of_https_is_named(squid, secure, tmp_path, monkeypatch, variables, is_used):
    url = secure().publish("f.root", SMALL)
    for name, value in variables.items():
        monkeypatch.setenv(name, value or squid.address)
    if is_used:
        with raises_error("403", *variables, squid.address.removeprefix("http://")):
            count(url, ca=tmp_path / "ca")
    else:
        assert count(url, ca=tmp_path / "ca") == 400


def test_https_goes_through_a_tunnel(start_server, secure, tmp_path, monkeypatch):
    origin, proxy = secure(), start_server()
    proxy.intercept = lambda handler: handler.tunnel(origin.server_address)
    monkeypatch.setenv("https_proxy", proxy.address)
    assert count(origin.publish("f.root", SMALL), ca=tmp_path / "ca") == 400
    assert {seen.path for seen in proxy.seen} == {origin.address.removeprefix("https://")}


def test_retry_after_is_honoured(server):
    url, start = server.publish("f.root", SMALL), time.monotonic()
    server.intercept = lambda handler: (
        time.monotonic() < start + 0.9 and handler.answer(429, headers={"Retry-After": 1})
    )
    assert count(url) == 400


@pytest.mark.parametrize("quirk", ["", "no validator"])
def test_a_file_that_is_replaced_during_a_read_is_an_error(server, large, quirk):
    server.quirks = {quirk}
    table = skirret.open(server.publish("f.root", large["ttree"]))["t"]
    server.publish("f.root", large["rntuple"])
    with pytest.raises(skirret.Error, match="changed while it was being read"):
        table["a"].array()


@pytest.mark.parametrize(
    ("status", "content", "message"),
    [
        (404, b"", "does not exist"),
        (403, b"", "answers 403 Forbidden"),
        (200, b"<html>Log in</html>", "an HTML page"),
        (200, b"", "it is empty"),
    ],
)
def test_errors_name_the_url_without_its_secrets(server, status, content, message):
    server.intercept = lambda handler: handler.answer(status, content)
    url = server.address.replace("//", "//me:s3cret@") + "/f.root?authz=s3cret"
    with pytest.raises(skirret.Error, match=f"^{server.address}/f.root: .*{message}") as caught:
        count(url, token="s3cret")
    assert "s3cret" not in str(caught.value)


def test_a_truncated_file(server):
    url = server.publish("f.root", SMALL)
    server.files["f.root"] = server.files["f.root"][:5000]
    with pytest.raises(skirret.Error, match="truncated: it has 5000 of its"):
        count(url)


@pytest.fixture
def secure(start_server, tmp_path):
    """Starts a server with a certificate of a new authority, which is in the folder `ca`."""
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.configure_trust(tls)
    (tmp_path / "ca").mkdir()
    authority.cert_pem.write_to_path(tmp_path / "ca" / "a1b2c3.0")
    (tmp_path / "ca" / "a1b2c3.signing_policy").write_text("access_id_CA X509")
    authority.issue_cert("user").private_key_and_cert_chain_pem.write_to_path(tmp_path / "proxy")

    def start(verify_mode=ssl.CERT_NONE):
        tls.verify_mode = verify_mode
        return start_server(tls=tls)

    return start


def test_authorities_and_client_certificates(secure, tmp_path, monkeypatch):
    url = secure(ssl.CERT_REQUIRED).publish("f.root", SMALL)
    with pytest.raises(skirret.Error, match="TLS failed"):
        count(url)
    monkeypatch.setenv("X509_CERT_DIR", str(tmp_path / "ca"))
    with pytest.raises(skirret.Error, match=url):
        count(url, cert=None)
    assert count(url, cert=tmp_path / "proxy") == 400
    monkeypatch.setenv("X509_USER_PROXY", str(tmp_path / "proxy"))
    assert count(url) == 400


def test_s3(minio, large, form, monkeypatch, tmp_path):
    with s3_files(minio).open_output_stream(f"data/a b+ü/{form}.root") as file:
        file.write(large[form].read_bytes())
    url = f"s3://data/a b+ü/{form}.root"
    assert skirret.RDataFrame("t", url, storage_options=minio).Sum("v").GetValue() == total("v")
    with pytest.raises(FileNotFoundError, match="s3://data/other"):
        count("s3://data/other", **minio)

    monkeypatch.setenv("AWS_ENDPOINT_URL", minio["endpoint"])
    (tmp_path / "keys").write_text(
        "[work]\naws_access_key_id = skirret\naws_secret_access_key=test-secret\n"
    )
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "keys"))
    monkeypatch.setenv("AWS_PROFILE", "work")
    assert count(url) == ENTRIES
    monkeypatch.setenv("AWS_PROFILE", "none")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", minio["access_key"])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", minio["secret_key"])
    assert commands.run_json("ls", url)["objects"][0]["entries"] == ENTRIES


def test_instance_metadata_is_asked_only_on_request(server, start_server, monkeypatch, tmp_path):
    service = start_server()
    keys = {"AccessKeyId": "FROMROLE", "SecretAccessKey": "s", "Token": "t"}
    keys["Expiration"] = "2999-01-01T00:00:00Z"
    monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
    roles = "latest/meta-data/iam/security-credentials/"
    service.files = {
        "latest/api/token": b"session",
        roles: b"role",
        f"{roles}role": json.dumps(keys).encode(),
    }
    monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", service.address)
    server.publish("bucket/f.root", SMALL)
    (tmp_path / "config").write_text("[default]\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    assert count("s3://bucket/f.root", endpoint=server.address) == 400
    assert not service.seen
    assert count("s3://bucket/f.root", endpoint=server.address, instance_metadata=True) == 400
    assert "FROMROLE" in server.seen[-1].path


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_goes_on_reading(server, large):
    table = skirret.open(server.publish("f.root", large["rntuple"]))["t"]
    table["a"].array()
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    child = context.Process(
        target=lambda: answers.put(float(np.sum(table["b"].array(library="np"))))
    )
    child.start()
    assert np.sum(table["c"].array(library="np")) == total("c")
    assert answers.get(timeout=60) == total("b")
    child.join()


@pytest.mark.parametrize(
    ("url", "options", "message"),
    [
        ("ftp://127.0.0.1/f", {}, "ftp:// URLs are not supported"),
        ("http://", {}, "bad URL"),
        ("s3://bucket", {"endpoint": "http://127.0.0.1:1"}, "no file in it"),
        ("s3://bucket/f", {"endpoint": "127.0.0.1"}, "endpoint is no http"),
        ("s3://bucket/f", {"access_key": "k"}, "both an access key and its secret"),
        ("http://127.0.0.1:1/f", {"tokn": "x"}, "has no 'tokn'"),
        ("http://127.0.0.1:1/f", {"token": "a\r\nHost: b"}, "no bearer token has"),
        ("http://127.0.0.1:1/f", {"timeout": 0}, "a positive number"),
    ],
)
def test_mistakes(url, options, message):
    with pytest.raises(skirret.Error, match=message):
        count(url, **options)


def test_nobody_listens():
    with pytest.raises(skirret.Error, match=r"refused.*on try 2"):
        count(f"http://127.0.0.1:{servers.free_port()}/f.root")


def test_a_declared_variable_reads_a_file_while_its_library_is_loaded(server, path):
    skirret.write(path, {"h": np.histogram([0.5] * 3, 1)})
    script = """
import sys
from skirret import ROOT
for idx, name in enumerate(sys.argv[1:]):
    ROOT.gInterpreter.Declare(f'auto h{idx} = (TH1*)TFile::Open("{name}")->Get("h");')
print(ROOT.RDataFrame(1).Define("x", "h0->GetBinContent(1) + h1->GetBinContent(1)").Sum("x").GetValue())
"""  # noqa: E501
    command = [sys.executable, "-c", script, server.publish("f.root", path), path]
    assert subprocess.check_output(command, text=True, timeout=120) == "6.0\n"
