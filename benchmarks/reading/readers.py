"""The readers that are compared, and the command that starts each one's worker."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from ..cases import Case, Query
from ..measure import Launch
from ..toolchain import compiled, root_environment, rust_example
from ..workspace import SOURCES
from .queries import BULK, SUM


@dataclass(frozen=True)
class Reader:
    """A way to read columns: a worker program, and the engine to choose in it."""

    title: str
    program: Callable[[], Launch]
    engine: str
    decodes: bool = True  # False for a lower bound on the others, with no answer to check.

    def launch(self, case: Case) -> Launch:
        job = [str(case.path), case.query.sample.table, *case.query.columns]
        command, environment = self.program()
        return Launch([*command, self.engine, *job], environment)


def _python() -> Launch:
    return Launch([sys.executable, "-m", "benchmarks.reading.worker"])


def _rust() -> Launch:
    example = rust_example("skirret-scan", "sum_floats")
    return Launch([sys.executable, "-m", "benchmarks.reading.rust_worker", str(example)])


def _root() -> Launch:
    program = compiled("root_readers", SOURCES / "reading" / "root_readers.cpp")
    return Launch([str(program)], root_environment())


GET_ENTRY = Reader("`TBranch::GetEntry`", _root, "get-entry")
GET_BULK_ENTRIES = Reader("`GetBulkEntries`", _root, "get-bulk-entries")
READ_BULK = Reader("Skirret's `read_bulk`", _python, "read-bulk")
PLAIN_READ = Reader("Plain `read`", _python, "plain-read", decodes=False)

TREE_READER = Reader("`TTreeReader`", _root, "tree-reader")
COMPILED_RDF = Reader("Compiled RDF", _root, "rdataframe")
EVENT_READER = Reader("Skirret's event reader", _rust, "events")
FRAME = Reader("Skirret's frame", _python, "frame")
BARE_SCAN = Reader("Skirret's bare scan", _rust, "batches")

UPROOT = Reader("uproot", _python, "uproot")
SKIRRET = Reader("Skirret", _python, "skirret")
FLOOR = Reader("Floor", _python, "floor", decodes=False)


def readers_of(query: Query) -> list[Reader]:
    """Returns the readers that run `query`. The first is a peer, whose answer is the reference."""
    if query == BULK:
        return [GET_ENTRY, GET_BULK_ENTRIES, READ_BULK, PLAIN_READ]
    if query == SUM:
        return [TREE_READER, COMPILED_RDF, EVENT_READER, FRAME, BARE_SCAN]
    return [UPROOT, SKIRRET, FLOOR]
