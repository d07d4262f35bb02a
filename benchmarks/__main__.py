"""Time Skirret against ROOT and uproot, check that their answers agree, and print Markdown."""

import argparse
import math
import shlex
import subprocess
from collections.abc import Collection

from .agreement import compare
from .contestants import CONTESTANTS
from .queries import QUERIES, Case
from .report import markdown
from .results import collect
from .samples import FORMATS
from .toolchain import require_root


def main() -> None:
    options = _parse_arguments()
    require_root()
    cases = [
        Case(query, format_, query.sample.files(options.scale)[format_])
        for format_ in FORMATS
        for query in QUERIES.values()
        if format_ in options.formats and query.name in options.queries
    ]
    contestants = [who for name, who in CONTESTANTS.items() if name in options.contestants]

    results = collect(cases, contestants)
    comparisons = compare(results, options.scale)
    print(markdown(results, comparisons, options.scale))
    if not all(comparison.agrees for comparison in comparisons):
        raise SystemExit("The answers disagree.")


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)

    def add_subset(option: str, names: Collection[str]) -> None:
        help_ = f"any of {', '.join(names)} (default: all)"
        parser.add_argument(
            option, nargs="+", choices=names, default=names, metavar="NAME", help=help_
        )

    add_subset("--queries", QUERIES)
    add_subset("--contestants", CONTESTANTS)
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
