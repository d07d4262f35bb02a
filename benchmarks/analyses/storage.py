"""Whether the gains hold for files with other codecs, and with small baskets."""

from dataclasses import replace

from ..agreement import Comparison, agreement_section
from ..cases import make_cases
from ..samples import FORMATS, Sample, data_section
from ..tables import joined, section
from .contestants import COMPILED_RDF, FLOOR, LOOPS, SKIRRET, UPROOT, Contestant
from .queries import QUERIES
from .report import ratios
from .results import compare_answers, time_all

# Each sample, and the formats in which it differs from the usual one.
_VARIANTS = {
    "zlib": (Sample("events-zlib", "Events", 1_000_000), tuple(FORMATS)),
    "LZMA": (Sample("events-lzma", "Events", 400_000), tuple(FORMATS)),
    "small baskets": (Sample("events-small-baskets", "Events", 1_000_000), ("ttree",)),
}


def run(scale: float) -> tuple[str, list[Comparison]]:
    """Times three queries on each kind of storage, and reports Skirret's ratios to its peers."""
    queries = [
        replace(query, title=f"{query.title}, {variant}", sample=sample, formats=formats)
        for variant, (sample, formats) in _VARIANTS.items()
        for query in (QUERIES["adl1"], QUERIES["adl3"], QUERIES["adl7"])
    ]
    cases = make_cases(queries, FORMATS, scale)
    contestants: list[Contestant] = [FLOOR, SKIRRET, COMPILED_RDF, LOOPS, UPROOT]
    timings = {case: time_all(contestants, case) for case in cases}
    rows = [
        {
            "Query": str(case),
            "Seconds": f"{case_timings[SKIRRET].median:.3f}",
            **ratios(case_timings),
        }
        for case, case_timings in timings.items()
    ]
    comparisons = compare_answers(timings, scale)
    report = joined(
        data_section([(case.query.sample, case.format) for case in cases], scale),
        section("Ratios", rows, "Skirret's seconds on one thread, and each peer's time over that."),
        agreement_section(comparisons, "As for the analysis."),
    )
    return report, comparisons
