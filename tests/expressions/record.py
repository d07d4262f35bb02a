"""Ask ROOT for the answers. This runs in ROOT's Python."""

from itertools import groupby
from pathlib import Path

import ROOT
from support.paths import fixture

from expressions import cases

ROOT.gInterpreter.Declare(Path(__file__).with_name("describe.hxx").read_text())

# Words in ROOT's exceptions, and the words that Skirret uses for the same cause.
CAUSES = {
    "different size": "different lengths",
    "Cannot index": "different lengths",
    "out-of-bounds": "out of range",
    "called on an empty RVec": "out of range",
    "elements requested from Take": "out of range",
}


def answers(expressions=None):
    """ROOT's answer to these, or else to every case that is not our own, by its description."""
    theirs = (
        cases.of(expressions)
        if expressions
        else [case for case in cases.read_all() if not case.is_ours]
    )

    # An event loop is slow to start, and a throw ends it. So only suspects get one of their own.
    # An error can spoil the interpreter for later expressions, so those that give one come last.
    def company(case):
        return (
            case.answer == cases.REJECTED,
            case.where,
            str(case) if case.answer and case.failure else "",
        )

    found = {}
    for _, group in groupby(sorted(theirs, key=company), company):
        found |= _answers_in_one_loop(list(group))
    return found


def _answers_in_one_loop(group):
    frame = ROOT.RDataFrame("t", fixture("operands-ttree"))
    frame = frame.Filter("expressions::Enter(rdfentry_)").Filter(group[0].where)

    found, booked = {}, {}
    for case in group:
        try:
            value = (
                f"[&] {{ {case.expression} }}()" if "return" in case.expression else case.expression
            )
            defined = frame.Define("answer", f"return expressions::Describe(({value}));")
        except ROOT.std.runtime_error:
            found[str(case)] = cases.REJECTED
        else:
            booked[str(case)] = defined.Take["std::string"]("answer")

    try:
        return found | {name: _join(result.GetValue()) for name, result in booked.items()}
    except ROOT.std.exception as error:
        if len(group) == 1:
            entry = ROOT.expressions.currentEntry
            return {str(group[0]): f"fails at entry {entry}: {_cause(error)}"}
    middle = len(group) // 2
    return _answers_in_one_loop(group[:middle]) | _answers_in_one_loop(group[middle:])


def _cause(error):
    message = str(error).splitlines()[-1].strip()
    return next((ours for theirs, ours in CAUSES.items() if theirs in message), message)


def _join(descriptions):
    types, values = zip(*(str(text).split(": ") for text in descriptions), strict=True)
    if len(values) > 1 and len(set(values)) == 1:
        return f"{types[0]}: always {values[0]}"
    return f"{types[0]}: {', '.join(values)}"


def main():
    found = answers()
    for path in cases.FILES:
        theirs = [case for case in cases.read(path) if not case.is_ours]
        cases.rewrite(path, {case.line_number: found[str(case)] for case in theirs})


if __name__ == "__main__":
    main()
