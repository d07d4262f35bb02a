import multiprocessing
import os
import re
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partialmethod
from pathlib import Path
from types import SimpleNamespace

import pytest

pytest.register_assert_rewrite("support.checks", "support.tables")

import skirret  # noqa: E402
from remote_fixtures import daos_cache, large, minio, server, start_server  # noqa: E402, F401
from skirret._cpp import interpreter  # noqa: E402
from skirret._frame import sources  # noqa: E402
from support import paths, peers, servers  # noqa: E402
from support.stores import store  # noqa: E402, F401


def pytest_addoption(parser):
    parser.addoption("--exhaustive", action="store_true", help="Also what takes minutes.")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("exhaustive"):
        config.hook.pytest_deselected(
            items=[item for item in items if "exhaustive" in item.keywords]
        )
        items[:] = [item for item in items if "exhaustive" not in item.keywords]


@pytest.fixture(scope="session")
def stride(request):
    """Tests that take minutes for the whole corpus take every so many files."""
    return 1 if request.config.getoption("exhaustive") else 7


def require(path, remedy):
    if path.exists():
        return
    reason = f"{path} is missing: {remedy}"
    if os.environ.get("SKIRRET_REQUIRE_PEERS") == "1":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def corpus():
    """The folder of real ROOT files."""
    require(paths.CORPUS, "it holds the files of scikit-hep-testdata")
    return paths.CORPUS


@pytest.fixture(scope="session")
def call_in_root():
    require(peers.PYTHON, "`make peers` installs ROOT")
    with peers.root() as call:
        yield call


@pytest.fixture(scope="session")
def require_peer():
    return lambda program: require(program, "`make peers` installs it")


@pytest.fixture(scope="session", autouse=True)
def _no_outside_settings(tmp_path_factory):
    """Nothing of the user's is used or sent: no cache, credentials or proxy."""
    empty = tmp_path_factory.mktemp("empty")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if re.fullmatch(
                r"SKIRRET_(CACHE|TOKEN_HOSTS)|(AWS|X509|BEARER|SKIRRET_SERVER)_.*|.*_PROXY",
                name,
                re.IGNORECASE,
            ):
                patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("XDG_RUNTIME_DIR", str(empty))
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        for name in ("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "X509_USER_PROXY"):
            patch.setenv(name, str(empty / "none"))
        yield


@pytest.fixture(params=paths.FORMATS)
def form(request):
    """Each format in turn, as it is spelt in the fixtures' names."""
    return request.param


@pytest.fixture(params=["normal-batches", "tiny-batches"])
def _each_batch_size(request, monkeypatch):
    """Tiny batches put a boundary between almost any two entries."""
    if request.param == "tiny-batches":
        monkeypatch.setattr(skirret._common.config, "batch_entries", 2)


@pytest.fixture(scope="session")
def dask_client(_no_outside_settings):
    with servers.dask(2) as client:
        yield client


@pytest.fixture(scope="module")
def spark_context(_no_outside_settings):
    with servers.spark(2) as context:
        yield context


@pytest.fixture(
    scope="module",
    params=["dask", "threads", "processes", pytest.param("spark", marks=pytest.mark.exhaustive)],
)
def executor(request):
    """Each kind of cluster in turn."""
    if fixture := {"dask": "dask_client", "spark": "spark_context"}.get(request.param):
        yield request.getfixturevalue(fixture)
        return
    spawn = multiprocessing.get_context("spawn")
    is_threads = request.param == "threads"
    with ThreadPoolExecutor(2) if is_threads else ProcessPoolExecutor(2, spawn) as pool:
        yield pool


@pytest.fixture
def _own_declarations(monkeypatch):
    """C++ that a test declares is forgotten after it."""
    monkeypatch.setattr(interpreter, "current", interpreter.Interpreter())


@pytest.fixture(scope="session")
def storage(_no_outside_settings, tmp_path_factory):
    with servers.storage(tmp_path_factory.mktemp("served")) as running:
        yield running


def _joining(snapshot):
    """A `Snapshot` that also joins the tasks' files into the one that a test expects."""

    def joined(frame, table, path, *more):
        parts = snapshot(frame, table, path, *more)
        files = str(path).removesuffix(".root") + "_?.root"
        snapshot(skirret.RDataFrame(table, files, executor=None), table, path)
        return parts

    return joined


def _pushing_down(storage, start):
    """A frame's `__init__` that moves its files to the server, under the same paths."""

    def moved(member):
        url = storage.publish(member.location, f"-{member.location.absolute()}")
        return member._replace(location=url)

    def pushing(frame, table, files=None, **options):
        source = sources.source_of(table, files, None, None)
        members = source.chain._files
        is_there = [isinstance(each, Path) and each.is_file() for each, *_ in members]
        if members and all(is_there) and not source.friends:
            source.chain._files, options["pushdown"] = list(map(moved, members)), True
        start(frame, SimpleNamespace(_source=lambda: source), **options)

    return pushing


def pytest_generate_tests(metafunc):
    if "_each_mode" in metafunc.fixturenames:
        is_local = metafunc.definition.get_closest_marker("here_only")
        modes = ["here"] if is_local else ["here", "on-dask", "at-server"]
        metafunc.parametrize("_each_mode", modes, indirect=True)


@pytest.fixture
def _each_mode(request, monkeypatch):
    """On Dask, every frame is cut into three tasks. At the server, it runs what it can there."""
    if request.param == "at-server":
        start = _pushing_down(request.getfixturevalue("storage"), skirret.RDataFrame.__init__)
        monkeypatch.setattr(skirret.RDataFrame, "__init__", start)
    if request.param == "on-dask":
        client = request.getfixturevalue("dask_client")
        start = partialmethod(skirret.RDataFrame.__init__, executor=client, npartitions=3)
        monkeypatch.setattr(skirret.RDataFrame, "__init__", start)
        monkeypatch.setattr(skirret.RDataFrame, "Snapshot", _joining(skirret.RDataFrame.Snapshot))


@pytest.fixture
def path(tmp_path_factory):
    # `tmp_path` is named after the test, whose words would then be in every message.
    return tmp_path_factory.mktemp("files") / "input.root"


@pytest.fixture(autouse=True)
def use_threads(monkeypatch):
    """`EnableImplicitMT`. However it is called, it lasts only for the test."""
    for name in ("_threads", "_are_wanted", "_are_disabled"):
        monkeypatch.setattr(skirret._common.config, name, getattr(skirret._common.config, name))
    return skirret.EnableImplicitMT


@pytest.fixture
def operands():
    return skirret.RDataFrame("t", paths.fixture("operands-ttree"))


@pytest.fixture
def ramp(form):
    """A frame of `fixtures.contents.ramp(400)`, whose column `i` is the entry number."""
    return skirret.RDataFrame("t", paths.fixture(f"pages-{form}"))
