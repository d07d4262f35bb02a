"""How to start each worker of these suites, and what they work on."""

import sys
from pathlib import Path
from typing import NamedTuple

import uproot

from ..jobs.layouts import counter_of
from ..measure import Launch
from ..samples import Sample
from ..toolchain import ROOT_PYTHON, root_environment
from ..workspace import CORPUS, build_once, fingerprint

_REAL_FILES = {
    "NanoAOD": ("nanoAOD_2015_CMS_Open_Data_ttbar.root", "Events"),
    "HZZ": ("uproot-HZZ.root", "events"),
    "Zmumu": ("uproot-Zmumu.root", "events"),
}


class Tree(NamedTuple):
    """A TTree to convert, with its title in reports."""

    title: str
    path: Path
    table: str


def generated(sample: Sample, scale: float) -> Tree:
    """Returns a sample's TTree, and writes it if it is missing."""
    return Tree(sample.name, sample.files(scale)["ttree"], sample.table)


def with_signed_counters(tree: Tree) -> Tree:
    """Returns a copy of a tree with zlib and `int` counters, as uproot and newer NanoAOD have."""
    path = tree.path.with_stem(f"{tree.path.stem}-signed")

    def write() -> None:
        events = uproot.open(tree.path)[tree.table].arrays(filter_name="/^[^n]/", how=dict)
        with uproot.recreate(path) as file:
            types = {name: values.type.content for name, values in events.items()}
            file.mktree(tree.table, types, counter_name=counter_of).extend(events)

    build_once([path], fingerprint([tree.path.with_suffix(".stamp")]), write)
    return Tree(f"{tree.title}, signed counters", path, tree.table)


def real() -> list[Tree]:
    """Returns the trees of those real files that the corpus has."""
    trees = (Tree(title, CORPUS / name, table) for title, (name, table) in _REAL_FILES.items())
    return [tree for tree in trees if tree.path.exists()]


def skirret(*arguments: object) -> Launch:
    """Returns how to start a worker that runs the `skirret` command with `arguments`."""
    return Launch([sys.executable, "-m", "benchmarks.writing.worker", *map(str, arguments)])


def importer(tree: Tree, output: Path, setting: int) -> Launch:
    """Returns how to start a worker that converts `tree` with ROOT's importer."""
    arguments = [str(tree.path), tree.table, str(output), str(setting)]
    return Launch(
        [str(ROOT_PYTHON), "-m", "benchmarks.writing.importer", *arguments], root_environment()
    )
