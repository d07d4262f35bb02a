"""The suites by name. `docs/benchmarks.md` says how to add one."""

from collections.abc import Callable
from functools import partial

from . import coordinator, marginal, planner
from .analyses import plot as analysis_plot
from .analyses import queries as analysis_queries
from .analyses import report as analysis_report
from .analyses import results as analysis_results
from .analyses import storage
from .analyses.contestants import CONTESTANTS
from .cases import Case, Query, make_cases
from .daos import suite as daos
from .declared import suite as declared
from .distributed import suite as distributed
from .files import suite as files
from .jobs import edits
from .jobs import suite as jobs
from .objects import suite as objects
from .options import Options, Report
from .reading import queries as reading_queries
from .reading import report as reading_report
from .reading import results as reading_results
from .remote import suite as remote
from .scaling import suite as scaling
from .serving import drive
from .serving import suite as serving
from .trees import suite as trees
from .workspace import BUILT
from .writing import codecs, conversion

Suite = Callable[[Options], Report]

HEADLINE = "jobs"
QUERIES = [*jobs.JOBS, "challenge", *analysis_queries.QUERIES, *reading_queries.QUERIES]


def _cases(queries: dict[str, Query], options: Options) -> list[Case]:
    chosen = [query for name, query in queries.items() if name in options.queries]
    return make_cases(chosen, options.formats, options.scale)


def _analysis(options: Options) -> Report:
    if not (cases := _cases(analysis_queries.QUERIES, options)):
        return "", []
    contestants = [who for name, who in CONTESTANTS.items() if name in options.contestants]
    results = analysis_results.collect(cases, contestants, options.scale)
    analysis_plot.draw(results, BUILT / "benchmark.png")
    return analysis_report.markdown(results), results.comparisons()


def _reading(options: Options) -> Report:
    if not (cases := _cases(reading_queries.QUERIES, options)):
        return "", []
    results = reading_results.collect(cases, options.scale)
    return reading_report.markdown(results), results.comparisons()


def _writing(options: Options) -> Report:
    results = conversion.collect(options.scale)
    return conversion.markdown(results), results.comparisons


def _by_scale(run: Callable[[float], Report]) -> Suite:
    return lambda options: run(options.scale)


SUITES: dict[str, Suite] = {
    HEADLINE: jobs.one_file,
    "remote-jobs": partial(jobs.one_file, is_remote=True),
    "challenge": jobs.many_files,
    "remote-challenge": partial(jobs.many_files, is_remote=True),
    "edits": _by_scale(edits.run),
    "analysis": _analysis,
    "reading": _reading,
    "writing": _writing,
    "codecs": lambda options: (codecs.markdown(options.scale), []),
    "storage": _by_scale(storage.run),
    "remote": _by_scale(remote.run),
    "daos": _by_scale(daos.run),
    "scaling": _by_scale(scaling.run),
    "marginal": _by_scale(marginal.run),
    "declared": _by_scale(declared.run),
    "objects": _by_scale(objects.run),
    "trees": _by_scale(trees.run),
    "files": _by_scale(files.run),
    "distributed": _by_scale(distributed.run),
    "coordinator": lambda _: coordinator.run(),
    "serving": _by_scale(serving.run),
    "drive": _by_scale(drive.run),
    "planner": _by_scale(planner.run),
}
