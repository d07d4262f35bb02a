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
    """Returns how to run `module` in ROOT's Python, with Dask and Skirret on its path.

    Only that Python can load ROOT, whereas Skirret's extension loads in any.
    """
    requirement = f"distributed=={version('distributed')}"
    options = ["--quiet", "--upgrade", f"--target={_PACKAGES}"]
    install = [str(ROOT_PYTHON), "-m", "pip", "install", *options, requirement]
    build_once([_PACKAGES], requirement, lambda: subprocess.run(install, check=True))
    folders = (_PACKAGES, _skirret_alone())
    environment = root_environment() | {"PYTHONPATH": os.pathsep.join(map(str, folders))}
    return Launch([str(ROOT_PYTHON), "-m", module, *map(str, arguments)], environment)


def _skirret_alone() -> Path:
    """Returns a folder with only Skirret in it, since our other packages suit only this Python."""
    link = BUILT / "engine" / "skirret"
    package = Path(str(resources.files("skirret")))
    if link.resolve() != package.resolve():
        link.parent.mkdir(exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(package)
    return link.parent


@contextmanager
def running(num_workers: int) -> Iterator[str]:
    """Starts a cluster and yields its scheduler's address. Each worker has a core of its own."""
    with started(in_roots_python(__name__, num_workers)) as cluster:
        assert cluster.process.stdout is not None
        if not (address := cluster.process.stdout.readline().decode().strip()):
            raise SystemExit("The Dask cluster did not start.")
        yield address


def _pin(core: int) -> None:
    """Pins this process to a core, or a lone worker's I/O threads would use the idle cores."""
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), {core})


if __name__ == "__main__":
    with start.dask(int(sys.argv[1])) as client:
        for worker, core in zip(client.nthreads(), itertools.cycle(os.sched_getaffinity(0))):
            client.run(_pin, core, workers=[worker])
        print(client.scheduler.address, flush=True)
        sys.stdin.read()
