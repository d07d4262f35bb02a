"""Time Skirret against ROOT and uproot, check that their answers agree, and print Markdown."""

import argparse
import math
import os
import shlex
import subprocess
from collections.abc import Collection

from . import machine
from .analyses.contestants import CONTESTANTS
from .jobs.layouts import LAYOUTS
from .options import Options
from .samples import FORMATS
from .suites import HEADLINE, QUERIES, SUITES
from .toolchain import require_root
from .workspace import BUILT


def main() -> None:
    """Runs the chosen suites and prints their reports. Fails if any answers disagree."""
    names, options = _parse_arguments()
    require_root()
    # An installed package has its bytecode, so no contestant should recompile in each run.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    BUILT.mkdir(parents=True, exist_ok=True)
    print(f"Machine: {machine.hardware()}.\n\nSoftware: {machine.software()}.", flush=True)
    comparisons = []
    for name in names:
        markdown, compared = SUITES[name](options)
        print(f"\n## {name.capitalize()}\n\n{markdown}", flush=True)
        comparisons += compared
    if not all(comparison.agrees for comparison in comparisons):
        raise SystemExit("The answers disagree.")


def _parse_arguments() -> tuple[list[str], Options]:
    """Returns the names of the chosen suites, and the options for them."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--suites",
        nargs="+",
        choices=[*SUITES, "all"],
        default=[HEADLINE],
        metavar="NAME",
        help=f"any of {', '.join(SUITES)}, or all (default: {HEADLINE})",
    )

    def add_subset(option: str, names: Collection[str], scope: str) -> None:
        help_ = f"for {scope}, any of {', '.join(names)} (default: all)"
        parser.add_argument(
            option, nargs="+", choices=names, default=names, metavar="NAME", help=help_
        )

    add_subset("--queries", QUERIES, "the jobs, analysis and reading")
    add_subset("--layouts", LAYOUTS, "the jobs")
    add_subset("--formats", FORMATS, "analysis and reading")
    add_subset("--contestants", CONTESTANTS, "analysis")
    parser.add_argument("--scale", type=float, default=1.0, help="the data's size (default: 1)")
    chosen = vars(parser.parse_args())
    if not 0 < chosen["scale"] < math.inf:
        parser.error("--scale must be a positive number")
    names = chosen.pop("suites")
    return list(SUITES) if "all" in names else names, Options(**chosen)


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        raise SystemExit(
            f"Failed with status {error.returncode}: {shlex.join(map(str, error.cmd))}"
        ) from None
