"""What Skirret sets out to reach, and whether a run reached it."""

from collections.abc import Iterator

from ..cases import Case, speedups
from ..samples import FORMATS
from ..verdicts import Verdict, flat_memory, mean_at_least, worst_at_least
from .contestants import COMPILED_RDF, PEERS, PYTHON_RDF, SKIRRET, SKIRRET_TWO_THREADS
from .queries import QUERIES
from .results import Results


def verdicts(results: Results) -> Iterator[Verdict]:
    over_rdf = speedups(results.timings, of=SKIRRET, over=COMPILED_RDF)
    scaling = speedups(results.timings, of=SKIRRET_TWO_THREADS, over=SKIRRET)
    for format_, title in FORMATS.items():
        yield mean_at_least(
            3,
            f"{title}: ADL 1-4 against compiled RDataFrame, geometric mean",
            _pick(over_rdf, format_, ["adl1", "adl2", "adl3", "adl4"]),
        )
        yield mean_at_least(
            10,
            f"{title}: floats against compiled RDataFrame",
            _pick(over_rdf, format_, ["floats"]),
        )
        yield mean_at_least(
            1.7,
            f"{title}: two threads against one, geometric mean",
            _pick(scaling, format_, list(QUERIES)),
        )
    yield _never_slower(results)
    yield _quick_to_start(results)
    yield _little_memory(results)
    yield flat_memory(
        "Peak memory on ten times the input",
        {str(case): peaks.tenfold / peaks.once for case, peaks in results.memory.items()},
    )


def _pick(ratios: dict[Case, float], format_: str, queries: list[str]) -> list[float]:
    """The ratios of these queries, or none unless all of them ran."""
    by_query = {case.query.name: ratio for case, ratio in ratios.items() if case.format == format_}
    return [by_query[query] for query in queries] if by_query.keys() >= set(queries) else []


def _never_slower(results: Results) -> Verdict:
    ratios = {
        f"{peer.title}; {case}": ratio
        for peer in PEERS
        for case, ratio in speedups(results.timings, of=SKIRRET, over=peer).items()
    }
    return worst_at_least(1, "No query slower than any peer that ran it", ratios)


def _quick_to_start(results: Results) -> Verdict:
    both_ran = {SKIRRET, PYTHON_RDF} <= results.startup.keys()
    ratios = (
        [results.startup[PYTHON_RDF].median / results.startup[SKIRRET].median] if both_ran else []
    )
    return mean_at_least(10, "Process start to first result, against Python RDataFrame", ratios)


def _little_memory(results: Results) -> Verdict:
    goal = 300
    target = f"Peak memory on two threads: under {goal} MB"
    if not results.memory:
        return Verdict(target)
    peak, where = max((max(peaks), str(case)) for case, peaks in results.memory.items())
    return Verdict(target, f"{peak:.0f} MB at worst ({where})", peak < goal)
