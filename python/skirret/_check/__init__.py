"""`skirret check`: finds the ROOT names that scripts use and Skirret lacks, by static analysis.

It runs and compiles nothing. Read `uses.py` first: it walks the scripts that `scripts.py` has
parsed. `variables.py` and `values.py` infer what each expression is, and `declared.py` collects the
names that the scripts define themselves.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skirret._check import scripts
from skirret._check.declared import Declared
from skirret._check.uses import MissingName, missing_names_in


@dataclass
class Report:
    """What `check` has found in some scripts."""

    num_scripts: int
    lacks: list[MissingName]
    # Why a file could not be checked, by its path.
    unreadable: dict[Path, str]
    # The C++ files and libraries that the scripts load, but whose names could not be read.
    unseen: list[str]


def check(paths: Sequence[Path]) -> Report:
    """Checks scripts, notebooks and folders of them, with the local modules that they import."""
    parsed, unreadable = scripts.gather(paths)
    declared = Declared(parsed)
    lacks = [missing for script in parsed for missing in missing_names_in(script, declared)]
    return Report(len(parsed), lacks, unreadable, sorted(declared.unseen))
