"""The reading suite's targets, and whether a run reached them."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from ..cases import Query, speedups
from ..samples import FORMATS
from ..verdicts import Verdict, flat_memory, mean_at_least, worst_at_least
from . import readers
from .queries import FLAT_AND_LISTS, OBJECTS, OPENING
from .readers import FLOOR, SKIRRET, UPROOT, Reader
from .results import FEW_FILES, MANY_FILES, Results

_ON_FLOATS = [
    (readers.READ_BULK, readers.GET_ENTRY, 10),
    (readers.EVENT_READER, readers.TREE_READER, 10),
    (readers.FRAME, readers.COMPILED_RDF, 10),
    (readers.BARE_SCAN, readers.COMPILED_RDF, 10),
    (readers.READ_BULK, readers.GET_BULK_ENTRIES, 1),
    (readers.READ_BULK, readers.PLAIN_READ, 0.5),
]
_ON_FLAT_AND_LISTS = {"ttree": 1, "rntuple": 2}


def verdicts(results: Results) -> Iterator[Verdict]:
    """Yields a verdict on each target for speed and memory."""
    for reader, peer, goal in _ON_FLOATS:
        ratios = list(speedups(results.timings, of=reader, over=peer).values())
        yield mean_at_least(goal, f"{reader.title} against {peer.title}", ratios)
    for format_ in FORMATS:
        yield _flat_and_lists(results, format_)
        yield from (_unless_the_floor_forbids(results, query, format_) for query in OBJECTS)
        yield _tenfold(results, OPENING, format_)
    yield flat_memory(
        f"Resident memory after {MANY_FILES:,} files, against {FEW_FILES:,}",
        {
            FORMATS[case.format]: memory.megabytes[MANY_FILES] / memory.megabytes[FEW_FILES]
            for case, memory in results.memory.items()
        },
    )


def _over_uproot(
    results: Results, reader: Reader, queries: Collection[Query], format_: str
) -> dict[str, float]:
    """Returns `reader`'s speed-ups over uproot, by query title. Empty unless all `queries` ran."""
    ratios = {
        case.query.title: ratio
        for case, ratio in speedups(results.timings, of=reader, over=UPROOT).items()
        if case.query in queries and case.format == format_
    }
    return ratios if len(ratios) == len(queries) else {}


def _flat_and_lists(results: Results, format_: str) -> Verdict:
    goal = _ON_FLAT_AND_LISTS[format_]
    target = f"Flat and list columns, {FORMATS[format_]}, against uproot: at least {goal}x"
    return worst_at_least(goal, target, _over_uproot(results, SKIRRET, FLAT_AND_LISTS, format_))


def _tenfold(results: Results, query: Query, format_: str, reader: Reader = SKIRRET) -> Verdict:
    ratios = list(_over_uproot(results, reader, [query], format_).values())
    return mean_at_least(10, f"{query.title}, {FORMATS[format_]}, against uproot", ratios)


def _unless_the_floor_forbids(results: Results, query: Query, format_: str) -> Verdict:
    """Judges the tenfold target, and waives it if even the floor misses it."""
    verdict, floor = (_tenfold(results, query, format_, reader) for reader in (SKIRRET, FLOOR))
    return replace(
        verdict,
        target=f"{verdict.target}, unless the floor forbids",
        measured=verdict.measured and f"{verdict.measured} (the floor: {floor.measured})",
        waived=not floor.met,
    )
