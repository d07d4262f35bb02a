"""A Dask cluster on loopback, whose workers can run both ROOT and Skirret."""

import itertools
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from importlib.metadata import version
from pathlib import Path

from ..measure import Launch, started
from ..servers import start
from ..toolchain import ROOT_PYTHON, root_environment
from ..workspace import BUILT, build_once

_PACKAGES = BUILT / "dask"


def in_roots_python(module: str, *arguments: object) -> Launch:
    """Only that Python has ROOT. Skirret's extension loads in any, so it is the one that moves."""
    wanted = f"distributed=={version('distributed')}"
    options = ["--quiet", "--upgrade", f"--target={_PACKAGES}"]
    install = [str(ROOT_PYTHON), "-m", "pip", "install", *options, wanted]
    build_once([_PACKAGES], wanted, lambda: subprocess.run(install, check=True))
    folders = (_PACKAGES, _skirret_alone())
    environment = root_environment() | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    return Launch([str(ROOT_PYTHON), "-m", module, *map(str, arguments)], environment)


def _skirret_alone() -> Path:
    """A folder with the installed package, but not its neighbours, which are for this Python."""
    link, package = BUILT / "engine" / "skirret", Path(str(resources.files("skirret")))
    if link.resolve() != package.resolve():
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(package)
    return link.parent


@contextmanager
def running(num_workers: int) -> Iterator[str]:
    """Gives the scheduler's address. Each worker is a process with a core of its own."""
    with started(in_roots_python(__name__, num_workers)) as cluster:
        assert cluster.process.stdout is not None
        if not (address := cluster.process.stdout.readline().decode().strip()):
            raise SystemExit("The Dask cluster did not start.")
        yield address


def _pin(core: int) -> None:
    """Or the threads that fetch for a lone worker would use the idle cores."""
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), {core})


if __name__ == "__main__":
    with start.dask(int(sys.argv[1])) as client:
        for worker, core in zip(client.nthreads(), itertools.cycle(os.sched_getaffinity(0))):
            client.run(_pin, core, workers=[worker])
        print(client.scheduler.address, flush=True)
        sys.stdin.read()
