"""`skirret serve` as a web server: what it gives, to whom, and within which limits."""

import base64
import email
import os
import signal
import socket
import struct
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import IncompleteRead
from pathlib import Path

import cramjam
import pytest
import skirret
import trustme
import uproot
from remote_fixtures import ENTRIES, QUICK, total
from support import commands, servers, slim
from support.checks import raises_error
from support.paths import fixture

SMALL = fixture("pages-ttree")
CONTENT = Path(SMALL).read_bytes()
COUNT = {"node": 0, "kind": "count", "columns": []}


@pytest.fixture(autouse=True, scope="module")
def _small(storage):
    storage.publish(SMALL, "f.root")


@pytest.fixture
def start(tmp_path):
    """Starts a server of its own, with `f.root`."""

    def started(*options):
        running = stack.enter_context(servers.storage(tmp_path, *options))
        running.publish(SMALL, "f.root")
        return running

    with ExitStack() as stack:
        yield started


def run_of(*steps, actions=None, **more):
    nodes = [{"parent": idx, "step": step} for idx, step in enumerate(steps)]
    plan = {"version": 1, "ignore_bounds": False, "stored_types": {}, "nodes": nodes}
    plan["actions"] = actions or [COUNT | {"node": len(steps)}]
    whole = {"file_name": "f", "table": "t", "plan": plan, "entries": {"start": 0, "end": 400}}
    return whole | more


def where(expression):
    return {"kind": "filter", "expression": expression}


def histogram(*axes, columns=("x",)):
    return [{"node": 0, "kind": "histogram", "axes": axes, "columns": columns}]


# It needs little memory, and minutes.
ENDLESS = run_of(
    *(where(f"Sum(Sort(sin(Range(1000000 + i) * {idx}.5))) != 7") for idx in range(50))
)


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_ranges(storage):
    size = len(CONTENT)
    for asked, part in {
        "5-9": slice(5, 10),
        "-7": slice(-7, None),
        f"100-{2 * size}": slice(100, None),
    }.items():
        assert storage.request("/f.root", Range=f"bytes={asked}")[:2] == (206, CONTENT[part])
    status, _, headers = storage.request("/f.root", Range=f"bytes={size}-")
    assert (status, headers["Content-Range"]) == (416, f"bytes */{size}")
    assert storage.request("/f.root", Range="lines=1-2")[:2] == (200, CONTENT)

    _, body, headers = storage.request("/f.root", Range="bytes=20-29, 0-3")
    message = email.message_from_bytes(
        f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode() + body
    )
    assert [
        (part["Content-Range"], part.get_payload(decode=True)) for part in message.get_payload()
    ] == [
        (f"bytes 20-29/{size}", CONTENT[20:30]),
        (f"bytes 0-3/{size}", b"root"),
    ]


def test_conditions_and_head(storage):
    status, body, headers = storage.request("/f.root", method="HEAD")
    assert (status, body, int(headers["Content-Length"])) == (200, b"", len(CONTENT))
    tag = headers["ETag"]
    assert storage.request("/f.root", If_None_Match=tag)[0] == 304
    assert storage.request("/f.root", If_Range=tag, Range="bytes=0-3")[0] == 206
    assert storage.request("/f.root", If_Range='"old"', Range="bytes=0-3")[0] == 200
    assert storage.request("/f.root?run=1", run_of(), If_Match=tag)[0] == 200
    assert storage.request("/f.root?run=1", run_of(), If_Match='"old"')[0] == 412


def test_root_uproot_and_curl_read_from_it(storage, large, call_in_root):
    url = storage.publish(large["ttree"], "a folder/große.root")
    with uproot.open(url) as file:
        assert file["t"]["a"].array(library="np").sum() == total("a")
    assert subprocess.check_output(["curl", "-sf", "-r", "0-3", url]) == b"root"
    for form, path in large.items():
        assert call_in_root(
            "support.root_reader", "sum_of", storage.publish(path, f"{form}.root"), "t", "a"
        ) == total("a")


def test_slim_gives_the_pages_of_the_columns_untouched(storage, large):
    data = large["ttree"].read_bytes()
    storage.publish(large["ttree"], "slim.root")
    with uproot.open(large["ttree"]) as file:
        branches = [file["t"][name] for name in ("a", "c")]
        keys = [branch.basket_key(idx) for branch in branches for idx in range(branch.num_baskets)]
    expected = {key.fSeekKey: data[key.fSeekKey : key.fSeekKey + key.fNbytes] for key in keys}
    assert slim.pages(storage, "slim.root", "t", ["a", "c"]) == expected
    last = slim.chunks(storage, "slim.root", "t", ["a", "c"])[-1]
    assert slim.chunks(storage, "slim.root", "t", ["a", "c"], only=[last[0][0]]) == [last]


def test_nothing_outside_the_folder_can_be_reached(tmp_path):
    (served := tmp_path / "served" / "sub").mkdir(parents=True)
    for path in (tmp_path / "secret.root", served / "f.root", served / ".hidden"):
        path.write_bytes(CONTENT)
    links = {
        "out": "../../secret.root",
        "absolute": tmp_path / "secret.root",
        "up": "../..",
        "loop": "loop",
    }
    for name, target in (links | {"inside": "../sub/f.root"}).items():
        (served / name).symlink_to(target)
    os.mkfifo(served / "pipe")
    paths = [
        "/../secret.root",
        "/sub/../../secret.root",
        "/%2e%2e/secret.root",
        "/..%2fsecret.root",
    ]
    paths += [
        "/sub%2F..%2F..%2Fsecret.root",
        "/%252e%252e/secret.root",
        "/..\\secret.root",
        "/",
        "/sub",
    ]
    paths += [f"/{tmp_path}/secret.root", "/sub/up/secret.root", "/sub/f.root%00", "/" + "a" * 5000]
    paths += [f"/sub/{name}" for name in (*links, "pipe", ".hidden")]
    with servers.storage(served.parent) as running:
        for path in paths:
            assert (
                running.request(path)[0] == running.request(f"{path}?run=1", run_of())[0] == 404
            ), path
        assert running.request("/sub/inside")[:2] == (200, CONTENT)
        for method in ("PUT", "DELETE", "POST"):
            assert running.request("/sub/f.root", b"new", method)[0] == 405
        assert running.request("/sub/f.root", Host="evil.example")[0] == 403
    assert (served / "f.root").read_bytes() == CONTENT


def test_a_token_and_tls(start, tmp_path_factory, monkeypatch):
    authority, keys = trustme.CA(), tmp_path_factory.mktemp("keys")
    authority.cert_pem.write_to_path(keys / "ca")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(keys / "own")
    (keys / "token").write_bytes(b"\xef\xbb\xbfsesame\r\n")
    running = start("--token-file", keys / "token", "--cert", keys / "own")

    def total_with(token):
        options = QUICK | {"ca": keys / "ca", "token": token}
        url = f"{running.url}f.root?authz=secret"
        return (
            skirret.RDataFrame("t", url, storage_options=options, pushdown=True).Sum("i").GetValue()
        )

    assert running.url.startswith("https://")
    assert total_with("sesame") == sum(range(400))
    for token in (None, "sesam", "sesame2"):
        with raises_error("401"):
            total_with(token)
    assert "sesam" not in running.log()
    assert "secret" not in running.log()

    monkeypatch.setenv("SKIRRET_SERVER_TOKEN", "sesame")
    plain = start()
    assert [plain.request(path)[0] for path in ("/health", "/metrics", "/missing")] == [
        200,
        401,
        401,
    ]
    assert plain.request("/f.root?run=1", run_of())[0] == 401
    assert plain.request("/metrics", Authorization="bearer sesame")[0] == 200


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--host", "0.0.0.0"], "others could read the files"),
        (["--token-file", "/dev/null"], "holds no token"),
        (["--token-file", "missing"], "cannot read the token in missing"),
        (["--cert", SMALL], "pages-ttree.root"),
        (["--key", SMALL], "needs --cert"),
        (["--job-memory", "1 MB"], "at least 200 MB"),
        (["--job-seconds", "nan"], "above 0"),
    ],
)
def test_bad_settings_are_refused_before_it_listens(tmp_path, options, cause):
    with pytest.raises(commands.Failure, match=cause):
        commands.run("serve", tmp_path, "--port", 0, *options)


def test_a_missing_folder_and_a_taken_port(storage, tmp_path):
    with pytest.raises(commands.Failure, match="nowhere: No such file"):
        commands.run("serve", tmp_path / "nowhere", "--port", 0)
    with pytest.raises(commands.Failure, match=f"cannot listen on 127.0.0.1:{storage.port}"):
        commands.run("serve", tmp_path, "--port", storage.port)


def looking_up(edges, contents):
    lookup = {"kind": "bins", "edges": edges, "contents": contents}
    return where({"lookup": lookup, "columns": ["x"]})


ONE = base64.b64encode(struct.pack("<d", 1)).decode()
REFUSED = {
    "no JSON": (b"\xff{", 400, "line 1"),
    "deep JSON": (b'{"sample":{"metadata":{"a":' + b"[" * 100_000, 400, "recursion limit"),
    "a large request": (b" " * (2**20 + 1), 413, "1048576 bytes"),
    "C++": (run_of(where({"cpp": "system(0)", "columns": []})), 400, "no C++ or Python"),
    "Python": (run_of(where({"function": 0, "title": "", "columns": []})), 400, "no C++ or Python"),
    "an unknown function": (run_of(where('system("ls")')), 422, "system"),
    "a deep expression": (run_of(where("(" * 5000 + "1" + ")" * 5000)), 422, "deep"),
    "too few contents": (run_of(looking_up([ONE], ONE)), 422, "1 contents for 2 bins"),
    "too many edges": (run_of(looking_up([ONE, ONE], ONE)), 422, "number of columns"),
    "no Base64": (run_of(looking_up(["?"], ONE)), 422, "bad table"),
    "many bins": (run_of(actions=histogram({"bins": 2**22, "low": 0, "high": 1})), 507, "4194304"),
    "no axis": (run_of(actions=histogram()), 400, "dimensions"),
    "no step": (run_of(actions=[COUNT | {"node": 1}]), 400, "no step"),
    "too many entries": (run_of(entries={"start": 0, "end": 401}), 400, "outside the table"),
    "no table": (run_of(table="u"), 422, 'f: there is no table "u"'),
    "many rows": (
        run_of(
            {"kind": "define", "name": "v", "expression": "Range(100000 + i)"},
            actions=[
                {
                    "node": 1,
                    "kind": "take",
                    "columns": ["v"],
                    "wanted": {"kind": "Number", "dtype": "U64", "depth": 1},
                }
            ],
        ),
        507,
        "rows take more",
    ),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_request_is_refused_with_its_cause(storage, case):
    request, status, cause = REFUSED[case]
    found, message, _ = storage.request("/f.root?run=1", request)
    assert (found, cause in message.decode()) == (status, True), message[:300]


def test_an_answer_is_as_the_manual_says(storage):
    actions = [
        {"node": 1, "kind": "count", "columns": []},
        {"node": 1, "kind": "entries", "columns": [], "stored": ["third"]},
        {"node": 1, "kind": "total", "columns": ["x"]},
        *histogram({"bins": 1, "low": 0, "high": 8}, columns=["i"]),
        {
            "node": 1,
            "kind": "take",
            "columns": ["i"],
            "wanted": {"kind": "Number", "dtype": "I16", "depth": 0},
        },
    ]
    request = run_of(where("i > 1"), actions=actions, entries={"start": 1, "end": 4})
    answer = bytes(cramjam.zstd.decompress(storage.request("/f.root?run=1", request)[1]))

    def doubles(*numbers):
        return struct.pack(f"<{len(numbers)}d", *numbers)

    moments = doubles(6, 14, *[0] * 7)
    assert answer == b"".join(
        [
            b"\3\0\5",
            b"\0\2",
            b"\1\1\2\4",
            b"\2\2" + doubles(1.25),
            b"\6\1\1" + doubles(0, 8) + b"\0\3\3" + doubles(0, 3, 0) + b"\0" + moments + b"\0",
            b"\x08\1i\0\3\0\0\1\4\2\0\3\0",
            b"\5\0\1\2\1\2\0\1\0\0\0",
        ]
    )


def test_another_version_of_the_protocol(storage):
    status, message, headers = storage.request("/f.root?run=2", run_of())
    assert (status, headers["Skirret-Protocol"]) == (400, "1")
    assert b"only version 1" in message


def test_a_job_is_held_to_its_memory_and_time(start):
    running = start("--job-memory", "300 MB", "--job-seconds", 6, "--jobs", 1)
    triples = run_of(where("Sum(Combinations(Range(800 + i), 3)[0]) > 0"))
    for request, cause in ((triples, b"300000000 bytes"), (ENDLESS, b"limit of 6s")):
        status, message, _ = running.request("/f.root?run=1", request)
        assert (status, cause in message) == (507, True), message
        assert running.request("/f.root?run=1", run_of())[0] == 200


def test_work_stops_when_the_client_leaves(start):
    running = start("--job-seconds", 1000)
    (worker,) = running.workers()
    with closing(running.start_request("/f.root?run=1", ENDLESS)):
        until(lambda: running.metrics()["skirret_jobs_running"] == 1)
    until(lambda: not Path(f"/proc/{worker}/fd/0").exists())
    until(lambda: '"POST /f.root" run 499 0' in running.log())
    assert running.metrics()["skirret_jobs_admitted"] == 0


def test_a_busy_server_says_so_and_is_read_by_ranges(start, large):
    running = start("--jobs", 1, "--job-seconds", 1000)
    url = running.publish(large["rntuple"])
    with ExitStack() as stack:
        for _ in range(8):
            stack.enter_context(closing(running.start_request("/f.root?run=1", ENDLESS)))
        until(lambda: running.metrics()["skirret_jobs_admitted"] == 8)
        status, _, headers = running.request("/f.root?run=1", run_of())
        assert (status, headers["Retry-After"]) == (503, "1")
        with raises_error("pushdown is required", "busy"):
            options = {"timeout": 0.5}
            skirret.RDataFrame("t", url, pushdown=True, storage_options=options).Sum("a").GetValue()
        frame = skirret.RDataFrame("t", url)
        assert (frame.Sum("a").GetValue(), frame.RunStats().events_run_at_server) == (total("a"), 0)
    until(lambda: running.metrics()["skirret_jobs_admitted"] == 0)
    assert (frame.Sum("a").GetValue(), frame.RunStats().events_run_at_server) == (
        total("a"),
        ENTRIES,
    )


def test_200_clients_get_the_right_answer_or_busy(storage):
    expected = storage.request("/f.root?run=1", request := run_of(where("i % 3 == 0")))[:2]
    with ThreadPoolExecutor(200) as pool:
        answers = set(pool.map(lambda _: storage.request("/f.root?run=1", request)[:2], range(400)))
    assert expected in answers
    assert answers <= {expected, (503, b"the server is busy\n")}


def test_a_file_that_changes_cuts_its_answer_short(storage):
    (path := storage.folder / "changing").write_bytes(bytes(50 << 20))
    with closing(storage.start_request("/changing")) as connection:
        response = connection.getresponse()
        os.utime(path, (1, 1))
        with pytest.raises(IncompleteRead):
            response.read()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_it_finishes_what_it_has_begun_and_stops(start, number):
    running = start()
    (running.folder / "long").write_bytes(content := bytes(30 << 20))
    workers = running.workers()
    with (
        closing(running.start_request("/long")) as connection,
        socket.create_connection(("127.0.0.1", running.port)),
    ):
        response = connection.getresponse()
        running.process.send_signal(number)
        assert response.read() == content
        assert running.process.wait(30) == 0
    until(lambda: not any(Path(f"/proc/{pid}/fd/0").exists() for pid in workers))
    assert running.log().splitlines()[-1].split()[1:7] == [
        "127.0.0.1",
        '"GET',
        '/long"',
        "ranges",
        "200",
        str(len(content)),
    ]


def test_metrics_add_up(start):
    running, labels = start(), '{kind="ranges",status="206"}'
    for _ in range(3):
        running.request("/f.root", Range="bytes=0-9")
    until(lambda: running.metrics().get(f"skirret_requests_total{labels}") == 3)
    assert running.metrics()[f"skirret_sent_bytes_total{labels}"] == 30
