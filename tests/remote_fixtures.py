"""What the tests of remote files and of caches share."""

import os

import awkward as ak
import numpy as np
import pytest
import skirret
import skirret.ROOT
from pyarrow import fs
from support import daos, servers, web
from support.paths import FORMATS, fixture

ENTRIES = 400_000
QUICK = {"retries": 1, "timeout": 5}


def contents(seed=0):
    """Several chunks for each column, whose values do not compress."""
    random, lengths = np.random.default_rng(seed), np.arange(ENTRIES) % 3
    columns = {name: random.integers(0, 2**40, ENTRIES).astype(np.float64) for name in "abc"}
    return columns | {
        "v": ak.unflatten(random.integers(0, 2**20, lengths.sum()).astype(np.float32), lengths)
    }


def total(column, seed=0):
    return pytest.approx(ak.sum(ak.values_astype(contents(seed)[column], np.float64)), rel=1e-12)


def write_interleaved(path, form, seed=0):
    """The pages of each column lie apart, as they do in ROOT's files."""
    plain = path.with_name(f"plain-{path.name}")
    skirret.write(plain, {"t": contents(seed)}, compression="none")
    options = skirret.ROOT.RDF.RSnapshotOptions(fAutoFlush=10_000, fMaxUnzippedClusterSize=300_000)
    options.fOutputFormat = 1 if form == "ttree" else 2
    options.fCompressionAlgorithm, options.fCompressionLevel = skirret.ROOT.kLZ4, 1
    skirret.RDataFrame("t", plain).Snapshot("t", path, "", options)
    return path


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    return {form: write_interleaved(folder / f"{form}.root", form) for form in FORMATS}


@pytest.fixture
def start_server():
    started = []
    yield lambda **options: started.append(web.Server(**options)) or started[-1]
    for each in started:
        each.stop()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture(scope="session")
def minio(tmp_path_factory, require_peer):
    require_peer(servers.MINIO)
    with servers.minio(tmp_path_factory.mktemp("minio")) as options:
        yield options


@pytest.fixture
def daos_cache():
    """The URL of a real container, which is emptied, and another client of it."""
    if not (url := os.environ.get("SKIRRET_TEST_DAOS")):
        pytest.skip("SKIRRET_TEST_DAOS names no container")
    skirret.RDataFrame("t", fixture("pages-ttree"), cache=url).Sum("i").GetValue()
    with daos.client(url) as call:
        call("empty")
        yield url, call


def s3_files(options, region="us-east-1"):
    """Another client for the same server."""
    keys = {name: options[name] for name in ("access_key", "secret_key")}
    return fs.S3FileSystem(**keys, endpoint_override=options["endpoint"], region=region)
