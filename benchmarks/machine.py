"""The hardware and software that a run measured."""

import os
import platform
import subprocess
from importlib import metadata
from pathlib import Path

from .toolchain import COMPILER, root_config


def hardware() -> str:
    """Describes the processor, usable cores, memory and operating system in one line."""
    cores = len(os.sched_getaffinity(0))
    gibibytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cpu = _cpu_info()
    vectors = [name for name in ("avx2", "avx512f") if name in cpu.get("flags", "").split()]
    model = cpu.get("model name", "Unknown CPU")
    features = ", ".join([platform.machine(), *vectors])
    return f"{model} ({features}), {cores} cores, {gibibytes:.0f} GiB, {platform.system()}"


def software() -> str:
    """Lists the versions of Skirret, its peers, Python and the C++ compiler in one line."""
    compiler = subprocess.check_output([COMPILER, "--version"], text=True).splitlines()[0]
    packages = [f"{name} {_version(name)}" for name in ("skirret", "uproot", "awkward", "numpy")]
    root = f"ROOT {root_config('--version')}"
    return ", ".join([*packages, f"Python {platform.python_version()}", root, compiler])


def _cpu_info() -> dict[str, str]:
    lines = (line.partition(":") for line in Path("/proc/cpuinfo").read_text().splitlines())
    return {key.strip(): value.strip() for key, _, value in lines}


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "absent"
