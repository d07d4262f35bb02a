"""Time Skirret against ROOT and uproot, check that their answers agree, and print Markdown."""

import argparse
import math
import os
import shlex
import subprocess
from collections.abc import Collection

from . import machine, planner
from .analyses import plot as analysis_plot
from .analyses import queries as analysis_queries
from .analyses import report as analysis_report
from .analyses import results as analysis_results
from .analyses import storage
from .analyses.contestants import CONTESTANTS
from .cases import Case, make_cases
from .daos import suite as daos
from .declared import suite as declared
from .distributed import suite as distributed
from .files import suite as files
from .jobs import suite as jobs
from .objects import suite as objects
from .reading import queries as reading_queries
from .reading import report as reading_report
from .reading import results as reading_results
from .remote import suite as remote
from .samples import FORMATS
from .scaling import suite as scaling
from .serving import drive
from .serving import suite as serving
from .toolchain import require_root
from .trees import suite as trees
from .workspace import BUILT
from .writing import codecs, conversion

_SUITES = {"analysis": analysis_queries.QUERIES, "reading": reading_queries.QUERIES}
_OF_ONE_PIECE = {
    "jobs": jobs.run,
    "storage": storage.run,
    "remote": remote.run,
    "daos": daos.run,
    "scaling": scaling.run,
    "declared": declared.run,
    "objects": objects.run,
    "trees": trees.run,
    "files": files.run,
    "distributed": distributed.run,
    "serving": serving.run,
    "drive": drive.run,
    "planner": planner.run,
}


def main() -> None:
    options = _parse_arguments()
    require_root()
    # An installed package has its bytecode, so no contestant is to compile its source each time.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    BUILT.mkdir(parents=True, exist_ok=True)
    print(f"Machine: {machine.hardware()}.\n\nSoftware: {machine.software()}.", flush=True)

    comparisons = []
    if cases := _chosen("analysis", options):
        contestants = [who for name, who in CONTESTANTS.items() if name in options.contestants]
        analysis = analysis_results.collect(cases, contestants, options.scale)
        print(f"\n## Analysis\n\n{analysis_report.markdown(analysis)}", flush=True)
        analysis_plot.draw(analysis, BUILT / "benchmark.png")
        comparisons += analysis.comparisons()
    if cases := _chosen("reading", options):
        reading = reading_results.collect(cases, options.scale)
        print(f"\n## Reading\n\n{reading_report.markdown(reading)}")
        comparisons += reading.comparisons()
    if "writing" in options.suites:
        converted = conversion.collect(options.scale)
        print(f"\n## Writing\n\n{conversion.markdown(converted)}", flush=True)
        comparisons += converted.comparisons
    if "codecs" in options.suites:
        print(f"\n## Codecs\n\n{codecs.markdown(options.scale)}")
    for name, suite in _OF_ONE_PIECE.items():
        if name in options.suites:
            report, compared = suite(options.scale)
            print(f"\n## {name.title()}\n\n{report}", flush=True)
            comparisons += compared
    if not all(comparison.agrees for comparison in comparisons):
        raise SystemExit("The answers disagree.")


def _chosen(suite: str, options: argparse.Namespace) -> list[Case]:
    if suite not in options.suites:
        return []
    queries = [query for name, query in _SUITES[suite].items() if name in options.queries]
    return make_cases(queries, options.formats, options.scale)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)

    def add_subset(option: str, names: Collection[str], scope: str = "") -> None:
        help_ = f"{scope}any of {', '.join(names)} (default: all)"
        parser.add_argument(
            option, nargs="+", choices=names, default=names, metavar="NAME", help=help_
        )

    add_subset("--suites", [*_SUITES, "writing", "codecs", *_OF_ONE_PIECE])
    add_subset(
        "--queries",
        [name for queries in _SUITES.values() for name in queries],
        "for analysis and reading, ",
    )
    add_subset("--contestants", CONTESTANTS, "for the analysis suite, ")
    add_subset("--formats", FORMATS)
    parser.add_argument("--scale", type=float, default=1.0, help="the data's size (default: 1)")
    options = parser.parse_args()
    if not 0 < options.scale < math.inf:
        parser.error("--scale must be a positive number")
    return options


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        raise SystemExit(
            f"Failed with status {error.returncode}: {shlex.join(map(str, error.cmd))}"
        ) from None
