"""The benchmark's data, which ROOT writes from fixed seeds."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

from .tables import section
from .toolchain import compiled, root_environment, with_headers
from .workspace import BUILT, REPOSITORY, SOURCES, build_once, fingerprint

FORMATS = {"ttree": "TTree", "rntuple": "RNTuple"}


def folder_at(scale: float) -> Path:
    """Returns the folder for data of `scale` times the full size."""
    return BUILT if scale == 1 else BUILT / f"scale-{scale:g}"


@dataclass(frozen=True)
class Sample:
    """A data set, with its number of entries at full size and the folder of its generator."""

    name: str
    table: str
    entries: int
    generator: str = "generator"
    preset: str = ""  # The generator's name for the sample, where that differs.

    @property
    def source(self) -> Path:
        return SOURCES / self.generator / "main.cpp"

    def entries_at(self, scale: float) -> int:
        return max(1, round(self.entries * scale))

    def write(self, entries: int, paths: list[Path]) -> None:
        """Writes the sample as a TTree and, given a second path beside it, as an RNTuple."""
        generator = compiled(self.generator, self.source)
        preset = self.preset or self.name
        # A ROOT file records the name it was created under, so leave the folder out of it.
        command = [str(generator), preset, str(entries), *(path.name for path in paths)]
        subprocess.run(command, cwd=paths[0].parent, env=root_environment(), check=True)

    def files(self, scale: float) -> dict[str, Path]:
        """Returns the sample's file in each format. Writes them if missing or out of date."""
        files = {format_: folder_at(scale) / f"{self.name}-{format_}.root" for format_ in FORMATS}
        entries = self.entries_at(scale)
        paths = list(files.values())
        inputs = fingerprint(with_headers(self.source), entries)
        build_once(paths, inputs, lambda: self.write(entries, paths))
        return files


def data_section(used: list[tuple[Sample, str]], scale: float) -> str:
    """Formats a table of entries and sizes, with a row for each distinct sample and format."""
    rows = [
        {
            "Sample": f"{sample.name}, {FORMATS[format_]}",
            "Entries": f"{sample.entries_at(scale):,}",
            "MB": f"{sample.files(scale)[format_].stat().st_size / 1e6:.0f}",
        }
        for sample, format_ in dict.fromkeys(used)
    ]
    return section("Data", rows)


EVENTS = Sample("events", "Events", 4_000_000)
LHCB = Sample("lhcb", "DecayTree", 3_000_000)
FLOATS = Sample("floats", "Floats", 100_000_000)
FEW_EVENTS = Sample("few-events", "Events", 4_000, preset="events")
NESTED = Sample("nested", "Events", 1_000_000, generator="shapes")
WIDE = Sample("wide", "Events", 5_000, generator="shapes")

DIMUON = Sample("dimuon", "Events", 13_000)
DIMUON_FILE = REPOSITORY / "examples" / "data" / "dimuon.root"
