"""Seeded random programs. Each is a snippet that looks at its objects after every step.

A family's module has a `SETUP`, a `generate(rng)` that yields the lines, and `REFUSALS`: the causes
for which Skirret may end one of its programs early. A feature is added to its family's steps.
"""

import random
from dataclasses import dataclass
from types import ModuleType

from snippets.cases import FOLDER, Snippet
from snippets.programs import files, frames, histograms

NUM_RECORDED = 30


@dataclass(frozen=True)
class Family:
    module: ModuleType

    def __str__(self):
        return self.module.__name__.rpartition(".")[2]

    @property
    def recorded(self):
        """The file that has its first programs, with ROOT's answers."""
        return FOLDER / "programs" / f"{self}.txt"

    @property
    def setup(self):
        return self.module.SETUP.strip()

    def programs(self, seeds):
        lines = (self.module.generate(random.Random(seed)) for seed in seeds)
        return [
            Snippet(f"seed {seed}", "\n".join(own)) for seed, own in zip(seeds, lines, strict=True)
        ]


FAMILIES = [Family(frames), Family(histograms), Family(files)]
