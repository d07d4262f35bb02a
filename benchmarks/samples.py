"""The benchmark's data, which ROOT writes from fixed seeds."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from .toolchain import compiled, root_environment
from .workspace import BUILT, REPOSITORY, SOURCES, build_once, fingerprint

FORMATS = {"ttree": "TTree", "rntuple": "RNTuple"}

_GENERATOR = SOURCES / "generator"


@dataclass(frozen=True)
class Sample:
    name: str
    table: str
    entries: int

    def entries_at(self, scale: float) -> int:
        return max(1, round(self.entries * scale))

    def write(self, entries: int, paths: list[Path]) -> None:
        """Write the sample as a TTree and, given a second path beside it, as an RNTuple."""
        generator = compiled("generator", _GENERATOR / "main.cpp")
        # A ROOT file records the name it was created under, so leave the folder out of it.
        command = [str(generator), self.name, str(entries), *(path.name for path in paths)]
        subprocess.run(command, cwd=paths[0].parent, env=root_environment(), check=True)

    def files(self, scale: float) -> dict[str, Path]:
        """The sample in each format, written anew only if the generator has changed."""
        folder = BUILT if scale == 1 else BUILT / f"scale-{scale:g}"
        files = {format_: folder / f"{self.name}-{format_}.root" for format_ in FORMATS}
        entries, paths = self.entries_at(scale), list(files.values())
        inputs = fingerprint(_GENERATOR.glob("*.?pp"), entries)
        build_once(paths, inputs, lambda: self.write(entries, paths))
        return files


EVENTS = Sample("events", "Events", 4_000_000)
LHCB = Sample("lhcb", "DecayTree", 3_000_000)
FLOATS = Sample("floats", "Floats", 100_000_000)

DIMUON = Sample("dimuon", "Events", 13_000)
DIMUON_FILE = REPOSITORY / "examples" / "data" / "dimuon.root"
