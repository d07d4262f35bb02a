"""Finds the ROOT names in some scripts that we lack. It runs nothing and compiles nothing."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skirret._check import scripts
from skirret._check.declared import Declared
from skirret._check.uses import Lack, lacks_in


@dataclass
class Report:
    num_scripts: int
    lacks: list[Lack]
    # Why each of some files could not be checked.
    unreadable: dict[Path, str]
    # The files of C++ and the libraries that the scripts load, and whose names are not known.
    unseen: list[str]


def check(paths: Sequence[Path]) -> Report:
    found, unreadable = scripts.gather(paths)
    declared = Declared(found)
    lacks = [lack for script in found for lack in lacks_in(script, declared)]
    return Report(len(found), lacks, unreadable, sorted(declared.unseen))
