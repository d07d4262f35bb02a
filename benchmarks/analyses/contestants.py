"""The contestants that run the queries, and the command that starts each one's worker."""

import sys
from dataclasses import dataclass

from ..cases import Case
from ..measure import Launch
from ..toolchain import ROOT_PYTHON, compiled, root_environment
from ..workspace import SOURCES


@dataclass(frozen=True)
class PythonContestant:
    """A contestant that runs as one of the `ENGINES` of `worker.py`."""

    title: str
    engine: str
    threads: int = 1
    needs_root: bool = False

    def launch(self, case: Case, copies: int = 1) -> Launch:
        """Returns how to start its worker on a chain of `copies` copies of the case's file."""
        python = str(ROOT_PYTHON) if self.needs_root else sys.executable
        query = case.query
        job = [str(self.threads), query.name, query.sample.table, ",".join(query.columns)]
        command = [python, "-m", "benchmarks.analyses.worker", self.engine, *job]
        paths = [str(case.path)] * copies
        return Launch([*command, *paths], root_environment() if self.needs_root else None)


@dataclass(frozen=True)
class CompiledContestant:
    """A contestant that is a C++ program in this folder, compiled against ROOT."""

    title: str
    program: str

    def launch(self, case: Case) -> Launch:
        program = compiled(self.program, SOURCES / "analyses" / f"{self.program}.cpp")
        job = [case.query.name, case.format, case.query.sample.table, str(case.path)]
        return Launch([str(program), *job], root_environment())


Contestant = PythonContestant | CompiledContestant

FLOOR = PythonContestant("Floor", "floor")
SKIRRET = PythonContestant("Skirret", "skirret")
SKIRRET_TWO_THREADS = PythonContestant("Skirret, 2 threads", "skirret", threads=2)
COMPILED_RDF = CompiledContestant("Compiled RDF", "rdataframe")
LOOPS = CompiledContestant("ROOT loop", "loops")
UPROOT = PythonContestant("uproot", "uproot")
PYTHON_RDF = PythonContestant("Python RDF", "root", needs_root=True)

PEERS: list[Contestant] = [COMPILED_RDF, LOOPS, UPROOT, PYTHON_RDF]

CONTESTANTS: dict[str, Contestant] = {
    "floor": FLOOR,
    "skirret": SKIRRET,
    "skirret-2": SKIRRET_TWO_THREADS,
    "compiled-rdf": COMPILED_RDF,
    "loops": LOOPS,
    "uproot": UPROOT,
    "python-rdf": PYTHON_RDF,
}
