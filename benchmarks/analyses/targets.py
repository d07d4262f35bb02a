"""The analysis suite's targets, and whether a run reached them."""

from collections.abc import Collection, Iterator
from statistics import geometric_mean

from ..cases import Case, speedups
from ..samples import FORMATS
from ..verdicts import Verdict, flat_memory, mean_at_least, worst_at_least
from .contestants import (
    COMPILED_RDF,
    FLOOR,
    LOOPS,
    PEERS,
    PYTHON_RDF,
    SKIRRET,
    SKIRRET_TWO_THREADS,
    UPROOT,
    Contestant,
)
from .results import Results

_SIMPLE = ["adl1", "adl2", "adl3", "adl4"]
_COMBINATORIAL = ["adl5", "adl6", "adl7", "adl8"]
_ALL = [*_SIMPLE, *_COMBINATORIAL, "lhcb"]


def verdicts(results: Results) -> Iterator[Verdict]:
    """Yields a verdict on each target for speed, start-up and memory."""

    def lead_over(other: Contestant, queries: list[str], *formats: str) -> dict[str, float]:
        return _pick(speedups(results.timings, of=SKIRRET, over=other), queries, formats or FORMATS)

    for goal, peer in ((6, COMPILED_RDF), (10, PYTHON_RDF), (3, UPROOT)):
        subject = f"ADL 1-8 and LHCb against {peer.title}, geometric mean"
        yield mean_at_least(goal, subject, [*lead_over(peer, _ALL).values()])
    yield worst_at_least(
        3.5, "Each against Compiled RDF: at least 3.5x", lead_over(COMPILED_RDF, _ALL)
    )
    yield _never_slower(results)
    yield _near_the_floor(
        1.5, "TTree: ADL 1-4 and LHCb", lead_over(FLOOR, [*_SIMPLE, "lhcb"], "ttree")
    )
    yield _near_the_floor(2.5, "ADL 5-8", lead_over(FLOOR, _COMBINATORIAL))
    yield _near_the_floor(2.5, "Floats", lead_over(FLOOR, ["floats"]))
    for format_, title in FORMATS.items():
        for goal, subject, peer, queries in (
            (3, "ADL 1-4 against Compiled RDF, geometric mean", COMPILED_RDF, _SIMPLE),
            (3, "ADL 6 against the ROOT loop", LOOPS, ["adl6"]),
            (10, "floats against Compiled RDF", COMPILED_RDF, ["floats"]),
        ):
            yield mean_at_least(
                goal, f"{title}: {subject}", [*lead_over(peer, queries, format_).values()]
            )
    scaling = _pick(speedups(results.timings, of=SKIRRET_TWO_THREADS, over=SKIRRET), _ALL, FORMATS)
    yield mean_at_least(1.9, "Two threads against one, geometric mean", [*scaling.values()])
    yield _quick_to_start(results)
    yield _linear_time(results)
    yield _little_memory(results)
    yield flat_memory(
        "Peak memory on ten times the input",
        {
            str(case): tenfold.peak_megabytes / once.peak_megabytes
            for case, (once, tenfold) in results.growth.items()
        },
    )


def _pick(
    ratios: dict[Case, float], queries: list[str], formats: Collection[str]
) -> dict[str, float]:
    """Returns the ratios of `queries` in `formats`. Empty unless all of them ran."""
    picked = {
        str(case): ratio
        for case, ratio in ratios.items()
        if case.query.name in queries and case.format in formats
    }
    return picked if len(picked) == len(queries) * len(formats) else {}


def _near_the_floor(goal: float, subject: str, shares: dict[str, float]) -> Verdict:
    target = f"{subject} within {goal}x of the floor"
    if not shares:
        return Verdict(target)
    ratio, where = max((1 / share, where) for where, share in shares.items())
    return Verdict(target, f"{ratio:.2f}x at worst ({where})", ratio <= goal)


def _linear_time(results: Results) -> Verdict:
    goal = 11
    target = f"Time on ten times the input, geometric mean: at most {goal}x"
    if not results.growth:
        return Verdict(target)
    mean = geometric_mean(
        tenfold.seconds / once.seconds for once, tenfold in results.growth.values()
    )
    return Verdict(target, f"{mean:.1f}x", mean <= goal)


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
    if not results.growth:
        return Verdict(target)
    peak, where = max(
        (cost.peak_megabytes, str(case)) for case, costs in results.growth.items() for cost in costs
    )
    return Verdict(target, f"{peak:.0f} MB at worst ({where})", peak < goal)
