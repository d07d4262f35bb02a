"""Certificates, tokens and keys as the grid and AWS have them."""

import base64
import json
import os
import shutil
import ssl
import tempfile
import time
from pathlib import Path

import pytest
import skirret
from remote_fixtures import QUICK, s3_files
from skirret._remote.access import Access
from support import pki, servers
from support.checks import raises_error
from support.paths import fixture

SMALL = fixture("pages-ttree")
ANY_HOST = "https://wlcg.cern.ch/jwt/v1/any"


def count(url, **options):
    return skirret.RDataFrame("t", url, storage_options=QUICK | options).Count().GetValue()


@pytest.fixture(scope="module")
def keys(require_peer):
    """XRootD runs as another user, who must be able to read them."""
    require_peer(pki.OPENSSL)
    with tempfile.TemporaryDirectory() as name:
        pki.make(folder := Path(name))
        folder.chmod(0o755)
        if os.geteuid() == 0:
            shutil.chown(folder / "host.key", "nobody")
        yield folder


@pytest.fixture(scope="module")
def guarded(keys, require_peer):
    """The URL of an XRootD over HTTPS. Anyone may read `public`, and only the user `own`."""
    require_peer(servers.XROOTD)
    (keys / "users").write_text('"/O=Test/CN=User" physicist\n')
    (keys / "rights").write_text("u * /public rl\nu physicist /own a\n")
    config = f"""
xrd.tls {keys}/host.pem {keys}/host.key
xrd.tlsca certfile {keys}/ca.pem proxies
http.gridmap {keys}/users
ofs.authorize
acc.authdb {keys}/rights
"""
    with servers.storage_element(config) as element:
        for name in ("public", "own"):
            Path(shutil.copy(SMALL, element.folder / name)).chmod(0o644)
        yield f"davs://{element.host}"


def test_a_grid_proxy_authenticates_with_its_chain(guarded, keys, monkeypatch):
    monkeypatch.setenv("X509_CERT_DIR", str(keys))
    assert count(f"{guarded}/public") == 400
    with raises_error("403"):
        count(f"{guarded}/own")
    monkeypatch.setenv("X509_USER_PROXY", str(keys / "x509up"))
    assert count(f"{guarded}/own") == 400


@pytest.mark.parametrize(
    ("key", "cause"),
    [("host.key", "does not fit"), ("locked.key", "passphrase"), ("absent", "cannot read")],
)
def test_a_bad_key_matters_only_where_a_certificate_is_needed(guarded, keys, key, cause):
    options = {"ca": keys / "ca.pem", "cert": keys / "user.pem", "key": keys / key}
    assert count(f"{guarded}/public", **options) == 400
    with raises_error("403", "asks for a certificate", key, cause):
        count(f"{guarded}/own", **options)


@pytest.fixture
def asking(start_server, keys):
    """Starts a server over TLS that wants the token which its `valid` has."""

    def start():
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        tls.load_cert_chain(keys / "host.pem", keys / "host.key")
        server = start_server(tls=tls)
        server.valid, server.url = "one", server.publish("f.root", SMALL)
        server.intercept = lambda handler: (
            server.valid
            and handler.headers["Authorization"] != f"Bearer {server.valid}"
            and handler.answer(401)
        )
        return server

    return start


def tokens_seen_by(server):
    return [seen.headers.get("authorization") for seen in server.seen]


def jwt(audience):
    claims = base64.urlsafe_b64encode(json.dumps({"aud": audience}).encode()).rstrip(b"=")
    return f"e30.{claims.decode()}.c2ln"


def test_tokens_are_discovered_in_the_wlcgs_order(asking, keys, tmp_path, monkeypatch):
    server = asking()
    (tmp_path / f"bt_u{os.geteuid()}").write_text("usual\n")
    (tmp_path / "named").write_text("\ufeff named\r\n")
    for variable, value, token in [
        ("XDG_RUNTIME_DIR", tmp_path, "usual"),
        ("BEARER_TOKEN_FILE", tmp_path / "named", "named"),
        ("BEARER_TOKEN", " direct ", "direct"),
    ]:
        monkeypatch.setenv(variable, str(value))
        server.valid = token
        assert count(server.url, ca=keys / "ca.pem") == 400


def test_a_token_goes_only_to_who_asks_over_tls(asking, server, keys, monkeypatch):
    monkeypatch.setenv("BEARER_TOKEN", "one")
    monkeypatch.setenv("SKIRRET_TOKEN_HOSTS", "127.0.0.1")
    (public := asking()).valid = None
    assert count(public.url, ca=keys / "ca.pem") == 400
    signed = asking()
    with raises_error("401"):
        count(f"{signed.url}?X-Amz-Signature=old", ca=keys / "ca.pem")
    server.intercept = lambda handler: handler.answer(401)
    with raises_error("127.0.0.1 gets no token without TLS"):
        count(f"{server.address}/f.root")
    assert {*tokens_seen_by(public), *tokens_seen_by(signed), *tokens_seen_by(server)} == {None}


@pytest.mark.parametrize(
    ("token", "listed", "is_trusted"),
    [
        ("opaque", "", False),
        (jwt(ANY_HOST), "*.example.org", False),
        (jwt(["https://storage.example.org", "127.0.0.11"]), "", False),
        (jwt(["other", "https://127.0.0.1:1094"]), "", True),
        ("opaque", "storage.example.org, 127.0.*", True),
    ],
)
@pytest.mark.parametrize("is_redirected", [False, True])
def test_a_host_of_the_open_web_needs_to_be_named(
    asking, keys, monkeypatch, token, listed, is_trusted, is_redirected
):
    # These authorities stand for the system's.
    monkeypatch.setenv("AWS_CA_BUNDLE", str(keys / "ca.pem"))
    monkeypatch.setenv("X509_CERT_DIR", str(keys / "none"))
    monkeypatch.setenv("BEARER_TOKEN", token)
    monkeypatch.setenv("SKIRRET_TOKEN_HOSTS", listed)
    head, pool = asking(), asking()
    pool.valid = token
    head.intercept = lambda handler: handler.answer(302, headers={"Location": pool.url})
    url = head.url if is_redirected else pool.url
    if is_trusted:
        assert count(url) == 400
    else:
        with raises_error("401", "127.0.0.1 is not trusted", "SKIRRET_TOKEN_HOSTS"):
            count(url)
        assert set(tokens_seen_by(pool)) == {None}


def test_a_pool_gets_the_token_that_was_given_for_its_head_node(asking, keys):
    head, pool = asking(), asking()
    head.intercept = lambda handler: handler.answer(302, headers={"Location": pool.url})
    assert count(head.url, ca=keys / "ca.pem", token="one") == 400
    assert tokens_seen_by(pool)[:2] == [None, "Bearer one"]


def test_a_token_that_is_renewed_in_a_run_is_read_again(asking, keys, tmp_path, monkeypatch):
    (file := tmp_path / "token").write_text("one")
    monkeypatch.setenv("BEARER_TOKEN_FILE", str(file))
    server = asking()
    urls = [server.publish(f"{idx}.root", SMALL) for idx in range(8)]
    frame = skirret.RDataFrame("t", urls, storage_options={"ca": keys / "ca.pem"})
    server.valid = "two"
    with raises_error("401", "may have expired"):
        frame.Count().GetValue()
    file.write_text("two")
    assert frame.Count().GetValue() == 8 * 400


def test_a_real_server_gets_a_renewed_token(asking, keys, require_peer, tmp_path, monkeypatch):
    require_peer(servers.XROOTD)
    (issuer := asking()).valid = None
    issuer.files = {
        ".well-known/openid-configuration": json.dumps(
            {"jwks_uri": f"{issuer.address}/keys"}
        ).encode(),
        "keys": pki.public_keys(keys),
    }
    (keys / "issuers").write_text(
        f"[Global]\naudience = {ANY_HOST}\n[Issuer own]\nissuer = {issuer.address}\nbase_path = /\n"
    )
    (keys / "no_rights").touch()
    config = f"""
xrd.tls {keys}/host.pem {keys}/host.key
xrd.tlsca certfile {keys}/ca.pem
http.header2cgi Authorization authz
ofs.authorize
acc.authdb {keys}/no_rights
ofs.authlib ++ libXrdAccSciTokens.so config={keys}/issuers
"""

    def save_token(seconds_left):
        now, scope = int(time.time()), "storage.read:/ storage.modify:/"
        times = {"iat": now - 3600, "nbf": now - 3600, "exp": now + seconds_left}
        claims = {"wlcg.ver": "1.0", "iss": issuer.address, "aud": ANY_HOST, "sub": "user"}
        (tmp_path / "token").write_text(pki.token(keys, scope=scope, **times, **claims))

    monkeypatch.setenv("BEARER_TOKEN_FILE", str(tmp_path / "token"))
    monkeypatch.setenv("X509_CERT_DIR", str(keys))
    with servers.storage_element(config) as element:
        save_token(600)
        skirret.write(url := f"davs://{element.host}/f.root", {"t": {"i": [1, 2]}})
        save_token(-600)
        access = Access([url])
        with raises_error("403"):
            skirret._core.File(url, access.core)
        save_token(900)
        assert skirret._core.File(url, access.core).table("t").num_entries == 2


@pytest.fixture(scope="module")
def regional(tmp_path_factory, require_peer):
    require_peer(servers.MINIO)
    with servers.minio(tmp_path_factory.mktemp("minio"), region="eu-west-1") as options:
        with s3_files(options, "eu-west-1").open_output_stream("data/f.root") as file:
            file.write(Path(SMALL).read_bytes())
        yield options


def test_s3s_region_is_followed_and_its_errors_are_named(regional):
    assert count("s3://data/f.root", **regional) == 400
    with raises_error("403", "SignatureDoesNotMatch") as caught:
        count("s3://data/f.root", **regional | {"secret_key": "wrong"})
    assert "X-Amz" not in str(caught.value)
    with raises_error("InvalidTokenId"):
        count("s3://data/f.root", **regional | {"session_token": "expired"})


def test_s3s_keys_are_read_again_from_aws_own_files(regional, tmp_path, monkeypatch):
    def save(secret):
        keys = f"aws_access_key_id = {regional['access_key']}\naws_secret_access_key = {secret}"
        (tmp_path / "credentials").write_text(f"[work]\n{keys}\n")

    settings = f"region = eu-west-1\nendpoint_url = {regional['endpoint']}"
    (tmp_path / "config").write_text(f"[profile work]\n{settings}\n")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "credentials"))
    monkeypatch.setenv("AWS_PROFILE", "work")
    save("old")
    access = Access(["s3://data/f.root"])
    with raises_error("SignatureDoesNotMatch"):
        skirret._core.File("s3://data/f.root", access.core)
    assert access.totals()["requests"] == 1
    save(regional["secret_key"])
    assert skirret._core.File("s3://data/f.root", access.core).table("t").num_entries == 400
    monkeypatch.setenv("AWS_PROFILE", "other")
    with raises_error("other", "could not be found"):
        count("s3://data/f.root", endpoint=regional["endpoint"])
