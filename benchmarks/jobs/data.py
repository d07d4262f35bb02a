"""The jobs' files, which ROOT writes: the same events in each layout."""

import subprocess
from pathlib import Path

from ..toolchain import compiled, root_environment
from ..workspace import BUILT, CORPUS, SOURCES, build_once, fingerprint
from .layouts import Layout

# The folder of the jobs, and of the generator of their NanoAOD.
CASES = CORPUS.parent / "cases" / "jobs"
_REAL_EVENTS = "nanoAOD_2015_CMS_Open_Data_ttbar.root"


def file_of(layout: Layout, events: int) -> Path:
    """Writes the file, and those that it is made from, unless they are there."""
    path = BUILT / "jobs" / f"{layout.name}-{events}.root"
    arguments: list[object]
    if layout.is_rntuple:
        source = SOURCES / "jobs" / "importer.cpp"
        tree = file_of(layout._replace(is_rntuple=False), events)
        inputs, arguments = [tree.with_suffix(".stamp")], [tree, layout.table, path]
    elif layout.is_physlite:
        source = SOURCES / "jobs" / "physlite.cpp"
        nanoaod = file_of(layout._replace(is_physlite=False), events)
        inputs, arguments = [nanoaod.with_suffix(".stamp")], [nanoaod, path]
    else:
        source = CASES / "make_nano.cxx"
        inputs, arguments = [], [next(CORPUS.rglob(_REAL_EVENTS)), path, events]

    def write() -> None:
        command = [compiled(source.stem, source), *arguments]
        subprocess.run(list(map(str, command)), env=root_environment(), check=True)

    build_once([path], fingerprint([source, *inputs], events), write)
    return path


def hard_links(path: str | Path, count: int, folder: Path) -> list[str]:
    """New names for a file, which to every reader and cache are as many files."""
    folder.mkdir()
    links = [folder / f"{idx}.root" for idx in range(count)]
    for link in links:
        link.hardlink_to(path)
    return [str(link) for link in links]
