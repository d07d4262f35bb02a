"""List the columns of the corpus that do not read as they do in uproot, grouped by kind."""

import argparse
from pathlib import Path

from support.paths import CORPUS

from corpus import report
from corpus.survey import ENTRIES_AT_EACH_END, Verdict, distinct_files, survey


def main():
    parser = argparse.ArgumentParser(prog="python -m corpus", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="*.root", help="a glob of file names")
    parser.add_argument("--folder", type=Path, default=CORPUS)
    parser.add_argument("--entries", type=int, default=ENTRIES_AT_EACH_END, help="at each end")
    parser.add_argument("--examples", type=int, help="for each kind; the default is all")
    parser.add_argument("--all", action="store_true", help="also what uproot cannot read")
    options = parser.parse_args()

    paths = distinct_files(options.folder, options.pattern)
    outcomes = survey(paths, options.entries)
    for verdict in Verdict:
        is_wanted = options.all or verdict in report.READ_BY_UPROOT
        chosen = [outcome for outcome in outcomes if outcome.verdict is verdict]
        if chosen and is_wanted and verdict is not Verdict.EQUAL:
            print(f"\n{verdict.value.upper()}")
            print(*report.by_kind(chosen, options.examples), sep="\n")
    print(f"\n{report.counts(outcomes)}")


if __name__ == "__main__":
    main()
