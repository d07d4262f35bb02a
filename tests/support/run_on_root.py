"""Runs a script that imports Skirret's ROOT on the real one. This runs in ROOT's Python."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import ROOT
from analyses.summary import output_of


def outputs(commands):
    """What each prints."""
    sys.modules["skirret"] = SimpleNamespace(ROOT=ROOT)
    printed = []
    for sys.argv in commands:
        sys.path.append(str(Path(sys.argv[0]).parent))
        printed.append(output_of(lambda: runpy.run_path(sys.argv[0], run_name="__main__")))
    return printed
