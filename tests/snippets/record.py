"""`python -m snippets.record` has ROOT answer the snippets that lack an answer; with `--all`, all.

It also writes the recorded set of random programs anew.
"""

import sys

from snippets import cases, programs, runner


def record(path, setup, snippets, wanted):
    for snippet, outcome in zip(wanted, runner.run("ROOT", setup, wanted), strict=True):
        snippet.record(outcome)
    cases.write(path, setup, snippets)


def main():
    renews = "--all" in sys.argv
    for path in cases.WRITTEN:
        setup, snippets = cases.read(path)
        if wanted := [each for each in snippets if renews or "root" not in each.notes]:
            record(path, setup, snippets, wanted)
    for family in programs.FAMILIES:
        snippets = family.programs(range(programs.NUM_RECORDED))
        record(family.recorded, family.setup, snippets, snippets)


if __name__ == "__main__":
    main()
