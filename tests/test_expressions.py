"""The cases in `expressions/*.txt`."""

import pytest
import skirret
from expressions import cases, generator
from support.checks import assert_column, raises_error
from support.paths import fixture

CASES = cases.read_all()
UNANSWERED = [case for case in CASES if case.answer is None]
REJECTED = [case for case in CASES if case.answer == cases.REJECTED]
RUNNING = [case for case in CASES if case.answer not in (None, cases.REJECTED)]
FAILING = [case for case in RUNNING if case.failure and not case.needs_compiler]
VALUED = [case for case in RUNNING if not case.failure and not case.needs_compiler]


def book(case, form):
    frame = skirret.RDataFrame("t", fixture(f"operands-{form}"))
    if "where" in case.directives:
        frame = frame.Filter(case.where)
    return frame.Define("answer", case.expression)


@pytest.mark.usefixtures("_each_batch_size")
@pytest.mark.parametrize("case", VALUED, ids=str)
def test_value(case, form):
    frame = book(case, form)
    count = frame.Count()
    actual = frame.AsNumpy(["answer"])["answer"]

    assert count.GetValue() > 0
    assert_column(actual, case.type, case.values(count.GetValue()), case.tolerance)


@pytest.mark.usefixtures("_each_batch_size")
@pytest.mark.parametrize("case", FAILING, ids=str)
def test_failure_when_run(case, form):
    entry, cause = case.failure
    frame = book(case, form)
    with raises_error(cause, f"entry {entry}", f"operands-{form}.root", case.expression):
        frame.AsNumpy(["answer"])


@pytest.mark.parametrize("case", REJECTED, ids=str)
def test_rejection_when_booked(case, monkeypatch):
    monkeypatch.setenv("CXX", "no compiler")
    with raises_error(case.expression) as caught:
        book(case, "ttree")
    assert "^" in str(caught.value) or "needs a C++ compiler" in str(caught.value)


@pytest.fixture(scope="module")
def in_cpp():
    """A frame for each case, inside a lambda. They share a graph, and so one compilation."""
    source, frames = skirret.RDataFrame("t", fixture("operands-ttree")), {}
    for case in (case for case in RUNNING if "built-in" not in case.directives):
        body = case.expression if "return" in case.expression else f"return {case.expression}"
        frames[str(case)] = source.Filter(case.where).Define("answer", f"[&] {{ {body}; }}()")
    # Optimising so many takes minutes. The other tests of C++ have the usual flags.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SKIRRET_CXXFLAGS", "-O0")
        next(iter(frames.values())).GetColumnType("answer")
    return frames


@pytest.mark.usefixtures("_each_batch_size")
@pytest.mark.parametrize(
    "case", [case for case in RUNNING if "built-in" not in case.directives], ids=str
)
def test_the_compiler_agrees(case, in_cpp):
    if case.failure:
        entry, cause = case.failure
        with raises_error(cause.replace("empty", "out of range"), f"entry {entry}"):
            in_cpp[str(case)].AsNumpy(["answer"])
    else:
        actual = in_cpp[str(case)].AsNumpy(["answer"])["answer"]
        assert len(actual) > 0
        assert_column(actual, case.type, case.values(len(actual)), case.tolerance)


def test_every_case_has_an_answer():
    assert [str(case) for case in UNANSWERED] == []


@pytest.mark.exhaustive
def test_recorded_answers_are_still_roots(call_in_root):
    live = call_in_root("expressions.record", "answers")

    recorded = [case for case in CASES if not case.is_ours]
    assert live.keys() == {str(case) for case in recorded}
    changed = [case for case in recorded if not case.agrees_with(live[str(case)])]
    assert {str(case): live[str(case)] for case in changed} == {}


def test_generated_expressions_have_roots_types_and_values(call_in_root, operands):
    texts = generator.expressions(seed=1, count=150)
    live = call_in_root("expressions.record", "answers", texts)
    for case in cases.of(texts):
        case.answer = live[str(case)]
        assert case.answer != cases.REJECTED, case.expression
        actual = operands.Define("answer", case.expression).AsNumpy(["answer"])["answer"]
        try:
            assert_column(actual, case.type, case.values(len(actual)), 0)
        except AssertionError as error:
            raise AssertionError(case.expression) from error
