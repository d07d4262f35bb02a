"""Outcomes as text."""

import re
from collections import Counter, defaultdict

from corpus.survey import Verdict

READ_BY_UPROOT = {Verdict.EQUAL, Verdict.DIFFERENT, Verdict.REFUSED, Verdict.CRASHED}


def share_equal(outcomes):
    """Of the columns that uproot reads."""
    verdicts = [each.verdict for each in outcomes if each.verdict in READ_BY_UPROOT]
    return verdicts.count(Verdict.EQUAL) / max(len(verdicts), 1)


def counts(outcomes):
    tally = Counter(each.verdict for each in outcomes)
    parts = ", ".join(f"{tally[verdict]} {verdict.value}" for verdict in Verdict if tally[verdict])
    return f"Columns: {parts}. Equal: {share_equal(outcomes):.2%} of those that uproot reads."


def by_kind(outcomes, examples):
    """The lines of a listing of like outcomes, the commonest first."""
    kinds = defaultdict(list)
    for outcome in outcomes:
        kinds[_kind(outcome)].append(outcome)
    for kind, members in sorted(kinds.items(), key=lambda item: -len(item[1])):
        files = {member.file for member in members}
        yield f"{len(members):5} columns in {len(files)} files: {kind}"
        for member in members[:examples]:
            yield f"        {member} ({member.typename}): {member.detail}"


def _kind(outcome):
    if outcome.verdict in (Verdict.DIFFERENT, Verdict.ONLY_OURS):
        return outcome.typename
    # Messages end with the cause, after the names of the file and the column.
    cause = outcome.detail.rpartition(": ")[2]
    return re.sub(r"\b\d+\b", "N", cause.replace(f'"{outcome.column}"', "COLUMN"))
