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
    """Returns the file of `events` events in `layout`. Writes it and its sources if missing."""
    path = BUILT / "jobs" / f"{layout.name}-{events}.root"
    arguments: list[object]
    if layout.is_rntuple:
        source = SOURCES / "jobs" / "importer.cpp"
        tree = file_of(layout._replace(is_rntuple=False), events)
        inputs = [tree.with_suffix(".stamp")]
        arguments = [tree, layout.table, path]
    elif layout.is_physlite:
        source = SOURCES / "jobs" / "physlite.cpp"
        nanoaod = file_of(layout._replace(is_physlite=False), events)
        inputs = [nanoaod.with_suffix(".stamp")]
        arguments = [nanoaod, path]
    else:
        source = CASES / "make_nano.cxx"
        inputs = []
        arguments = [next(CORPUS.rglob(_REAL_EVENTS)), path, events]

    def write() -> None:
        command = [compiled(source.stem, source), *arguments]
        subprocess.run(list(map(str, command)), env=root_environment(), check=True)

    build_once([path], fingerprint([source, *inputs], events), write)
    return path


def hard_links(path: str | Path, count: int, folder: Path) -> list[str]:
    """Makes `count` hard links to a file, which readers and caches take for distinct files."""
    folder.mkdir()
    links = [folder / f"{idx}.root" for idx in range(count)]
    for link in links:
        link.hardlink_to(path)
    return [str(link) for link in links]
