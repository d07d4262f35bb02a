"""What Skirret sets out to reach, and whether a run reached it."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import geometric_mean

from .contestants import COMPILED_RDF, PEERS, PYTHON_RDF, SKIRRET, SKIRRET_TWO_THREADS
from .queries import QUERIES, Case
from .results import Results
from .samples import FORMATS

# Resident memory varies a little between identical runs, with the order in which threads allocate.
_MEMORY_NOISE = 0.05


@dataclass(frozen=True)
class Verdict:
    target: str
    measured: str = ""
    met: bool | None = None  # None if the run left out something that the target needs.


def verdicts(results: Results) -> Iterator[Verdict]:
    over_rdf = results.speedups(of=SKIRRET, over=COMPILED_RDF)
    scaling = results.speedups(of=SKIRRET_TWO_THREADS, over=SKIRRET)
    for format_, title in FORMATS.items():
        yield _mean_at_least(
            3,
            f"{title}: ADL 1-4 against compiled RDataFrame, geometric mean",
            _pick(over_rdf, format_, ["adl1", "adl2", "adl3", "adl4"]),
        )
        yield _mean_at_least(
            10,
            f"{title}: floats against compiled RDataFrame",
            _pick(over_rdf, format_, ["floats"]),
        )
        yield _mean_at_least(
            1.7,
            f"{title}: two threads against one, geometric mean",
            _pick(scaling, format_, list(QUERIES)),
        )
    yield _never_slower(results)
    yield _quick_to_start(results)
    yield _little_memory(results)
    yield _flat_memory(results)


def _pick(ratios: dict[Case, float], format_: str, queries: list[str]) -> list[float]:
    """The ratios of these queries, or none unless all of them ran."""
    by_query = {case.query.name: ratio for case, ratio in ratios.items() if case.format == format_}
    return [by_query[query] for query in queries] if by_query.keys() >= set(queries) else []


def _mean_at_least(goal: float, subject: str, ratios: list[float]) -> Verdict:
    target = f"{subject}: at least {goal}x"
    if not ratios:
        return Verdict(target)
    mean = geometric_mean(ratios)
    spread = f" ({min(ratios):.2f}x to {max(ratios):.2f}x)" if len(ratios) > 1 else ""
    return Verdict(target, f"{mean:.2f}x{spread}", mean >= goal)


def _never_slower(results: Results) -> Verdict:
    target = "No query slower than any peer that ran it"
    contests = [
        (ratio, f"{peer.title}; {case}")
        for peer in PEERS
        for case, ratio in results.speedups(of=SKIRRET, over=peer).items()
    ]
    if not contests:
        return Verdict(target)
    ratio, where = min(contests)
    return Verdict(target, f"{ratio:.2f}x at worst ({where})", ratio >= 1)


def _quick_to_start(results: Results) -> Verdict:
    both_ran = {SKIRRET, PYTHON_RDF} <= results.startup.keys()
    ratios = (
        [results.startup[PYTHON_RDF].median / results.startup[SKIRRET].median] if both_ran else []
    )
    return _mean_at_least(10, "Process start to first result, against Python RDataFrame", ratios)


def _little_memory(results: Results) -> Verdict:
    goal = 300
    target = f"Peak memory on two threads: under {goal} MB"
    if not results.memory:
        return Verdict(target)
    peak, where = max((max(peaks), str(case)) for case, peaks in results.memory.items())
    return Verdict(target, f"{peak:.0f} MB at worst ({where})", peak < goal)


def _flat_memory(results: Results) -> Verdict:
    target = f"Peak memory on ten times the input: no higher, within {_MEMORY_NOISE:.0%}"
    if not results.memory:
        return Verdict(target)
    growth, where = max(
        (peaks.tenfold / peaks.once - 1, str(case)) for case, peaks in results.memory.items()
    )
    return Verdict(target, f"{growth:+.1%} at worst ({where})", growth <= _MEMORY_NOISE)
