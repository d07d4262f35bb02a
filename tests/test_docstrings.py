"""The source explains itself, and the examples in its docstrings run as they are printed."""

import doctest
import subprocess
import sys
from pathlib import Path

import pytest
from support import interface, style
from support.paths import CHECKOUT

# ROOT's state is global, so the examples of each package get a process of their own.
PACKAGES = sorted(
    {
        ".".join(module.__name__.split(".")[:2])
        for module in interface.MODULES
        if ">>> " in Path(module.__file__).read_text("utf-8")
    }
)
# Doctest looks for a class such as `RDataFrame` in the module that it names as its own.
PACKAGES.append("skirret")


def test_each_module_type_and_public_function_opens_with_a_sentence():
    assert style.findings() == []


@pytest.mark.parametrize("package", PACKAGES)
def test_the_examples_run(package, tmp_path):
    # Some examples write files, which must not land in the checkout.
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    command = [sys.executable, __file__, package]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert process.returncode == 0, process.stdout + process.stderr


def run_examples(package):
    """Gives the number that failed. Each may use `skirret`, `ROOT` and `np` without an import."""
    import numpy as np
    import skirret
    from skirret import ROOT

    names = {"skirret": skirret, "ROOT": ROOT, "np": np}
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    modules = [each for each in interface.MODULES if f"{each.__name__}.".startswith(f"{package}.")]
    modules = [skirret] if package == "skirret" else modules
    return sum(doctest.testmod(each, globs=names, optionflags=flags).failed for each in modules)


if __name__ == "__main__":
    sys.exit(run_examples(sys.argv[1]) > 0)
