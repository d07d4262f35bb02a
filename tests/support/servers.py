"""The real MinIO, XRootD, Dask and Spark, and `skirret serve`, on loopback."""

import http.client
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from support.paths import PEERS, TESTS

MINIO, XROOTD = PEERS / "bin" / "minio", PEERS / "bin" / "xrootd"
# Prefetching would go on after a benchmark's run, and slow the next contestant.
_XCACHE = """
ofs.osslib libXrdPss.so
pss.cachelib libXrdPfc.so
pss.origin 127.0.0.1:{port}
pfc.prefetch 0
pfc.ram 2g
pfc.diskusage 0.98 0.99
"""
_QUICK_CLUSTER = """
cms.delay startup 1 servers 1 lookup 1 qdl 1
cms.space min 1k 2k
xrd.network nodnr
"""
_NEEDED_BY = {
    "libXrdPss": ["libXrdPosix"],
    "libXrdPfc": ["libXrdPosix"],
    "libXrdAccSciTokens": ["libSciTokens"],
    "libXrdCryptossl": [],
    "libXrdHttp": ["libXrdHttpUtils", "libXrdCrypto"],
}


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def _running(command, is_ready, **options):
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdout=log, stderr=log, **options) as process,
    ):
        try:
            deadline = time.monotonic() + 60
            while is_ready and not _holds(is_ready):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{command[0]} did not start:\n{log.read().decode()}")
                time.sleep(0.1)
            yield process
        finally:
            process.kill()


def _holds(condition):
    try:
        condition().close()
    except OSError:
        return False
    return True


@contextmanager
def minio(folder, region=""):
    """Gives the `storage_options` for it. It has the buckets `data` and `cache`."""
    endpoint, keys = (
        f"http://127.0.0.1:{free_port()}",
        {"access_key": "skirret", "secret_key": "test-secret"},
    )
    for bucket in ("data", "cache"):
        (folder / bucket).mkdir()
    environment = {
        "MINIO_ROOT_USER": keys["access_key"],
        "MINIO_ROOT_PASSWORD": keys["secret_key"],
        "MINIO_SITE_REGION": region,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "HOME": str(folder.parent),
        "PATH": os.environ["PATH"],
    }
    command = [MINIO, "server", "--quiet", "--address", endpoint.removeprefix("http://"), folder]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with _running(
        command, lambda: opener.open(f"{endpoint}/minio/health/cluster"), env=environment
    ):
        yield {"endpoint": endpoint, **keys}


@contextmanager
def _xrootd_node(port, config, programs=("xrootd",)):
    """Gives the folder that it serves, and its processes."""
    # It will not run as root, so another user must be able to get at all of this.
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        folder = Path(name)
        for each in (folder, folder / "data", folder / "admin"):
            each.mkdir(exist_ok=True)
            each.chmod(0o755 if each == folder else 0o777)
        shim = folder / "loopback.so"
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-o", shim, TESTS / "support" / "loopback.c"], check=True
        )
        paths = (
            f"oss.localroot {folder}/data\nall.adminpath {folder}/admin\nall.pidpath {folder}/admin"
        )
        (folder / "config").write_text(f"xrd.port {port} if exec xrootd\n{paths}\n{config}\n")
        # It loads plug-ins as that other user, who may not be able to reach them or what they need.
        preloaded = {shim: None}
        for name in re.findall(r"libXrd\w+", config) + ["libXrdCryptossl"] * ("xrd.tls" in config):
            shutil.copy(next((PEERS / "lib").glob(f"{name}-*.so")), folder)
            preloaded |= {PEERS / "lib" / f"{each}.so": None for each in _NEEDED_BY[name]}
        environment = {
            "LD_PRELOAD": " ".join(map(str, preloaded)),
            "LD_LIBRARY_PATH": str(folder),
            "PATH": os.environ["PATH"],
            "XDG_CACHE_HOME": str(folder / "admin"),
            "XRDNET_IDENTITY": "localhost",
        }
        user = ["-R", "nobody"] if os.geteuid() == 0 else []
        options = {"env": environment, "cwd": folder / "admin"}
        processes = []
        for program in programs:
            command = [XROOTD.with_name(program), "-I", "v4", "-c", folder / "config", *user]
            address = ("127.0.0.1", port)
            is_ready = partial(socket.create_connection, address) if program == "xrootd" else None
            processes.append(stack.enter_context(_running(command, is_ready, **options)))
        yield folder / "data", processes


@contextmanager
def xrootd(origin_port=None):
    """Gives the folder that it serves, and its URL. Given an origin, it is an XCache."""
    port, more_config = free_port(), _XCACHE.format(port=origin_port) if origin_port else ""
    with _xrootd_node(port, f"all.export / r/o\n{more_config}") as (folder, _):
        yield folder, f"root://127.0.0.1:{port}/"


@contextmanager
def storage_element(config=""):
    """An XRootD that can be written to, has checksums, and also speaks HTTP on its port."""
    port = free_port()
    own = f"all.export /\nxrootd.chksum adler32\nxrd.protocol http:{port} libXrdHttp.so\n"
    with _xrootd_node(port, own + config) as (folder, processes):
        yield SimpleNamespace(folder=folder, host=f"127.0.0.1:{port}", process=processes[0])


@contextmanager
def federation(num_servers):
    """Gives a redirector's URL, and each data server's folder and processes."""
    port, manager = free_port(), free_port()
    common = f"all.export /\nall.manager localhost:{manager}\n{_QUICK_CLUSTER}"
    with ExitStack() as stack:
        role = f"all.role manager\nxrd.port {manager} if exec cmsd"
        stack.enter_context(_xrootd_node(port, common + role, ("cmsd", "xrootd")))
        nodes = [
            stack.enter_context(
                _xrootd_node(free_port(), f"{common}all.role server", ("cmsd", "xrootd"))
            )
            for _ in range(num_servers)
        ]
        yield f"root://127.0.0.1:{port}/", nodes


@contextmanager
def dask(num_workers, threads=1):
    """A client of a real scheduler and of worker processes."""
    import distributed

    with (
        distributed.LocalCluster(
            n_workers=num_workers,
            threads_per_worker=threads,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            worker_dashboard_address="127.0.0.1:0",
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@contextmanager
def spark(num_cores):
    """The context of a real Spark, whose tasks run in Python processes of their own."""
    import pyspark

    settings = {
        "spark.master": f"local[{num_cores}]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    variables = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    with mock.patch.dict(os.environ, variables, PYTHONPATH=str(TESTS)):
        context = pyspark.SparkContext(conf=pyspark.SparkConf().setAll(settings.items()))
    with context:
        context.setLogLevel("OFF")
        yield context


class Storage:
    """A `skirret serve` that is running."""

    def __init__(self, folder, process, log):
        self.folder, self.process, self._log = folder, process, log
        self.url = process.stdout.readline().strip()
        assert self.url, self.log()
        self.port = urllib.parse.urlsplit(self.url).port

    def publish(self, path, name=None):
        place = self.folder / (name or Path(path).name)
        place.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, place)
        return self.url + urllib.parse.quote(str(place.relative_to(self.folder)))

    def log(self):
        return Path(self._log.name).read_text()

    def start_request(self, path, body=None, method=None, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        sent = json.dumps(body) if isinstance(body, dict) else body
        connection.request(method or ("GET" if body is None else "POST"), path, sent, headers)
        return connection

    def request(self, *arguments, **headers):
        """Gives the status, the body and the headers. The path goes as it is."""
        with closing(self.start_request(*arguments, **headers)) as connection:
            response = connection.getresponse()
            return response.status, response.read(), response.headers

    def metrics(self):
        lines = self.request("/metrics")[1].decode().splitlines()
        return {
            name: float(value) for name, value in (line.split() for line in lines if line[0] != "#")
        }

    def workers(self):
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(pid) for each in lists for pid in each.read_text().split()]


@contextmanager
def storage(folder, *options):
    command = [sys.executable, "-m", "skirret", "serve", folder, "--port", "0", *map(str, options)]
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            yield Storage(Path(folder), process, log)
        finally:
            process.terminate()
