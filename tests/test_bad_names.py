"""Mistakes in names and expressions are explained at once."""

import pytest
import skirret
from skirret import ROOT, RDataFrame
from support.checks import raises_error
from support.paths import fixture

MODEL = ("h", "", 10, 0, 1)
BOOKINGS = {
    "Define": lambda frame, name: frame.Define("y", f"{name} * 2"),
    "Filter": lambda frame, name: frame.Filter(f"{name} > 2"),
    "Sum": lambda frame, name: frame.Sum(name),
    "Mean": lambda frame, name: frame.Mean(name),
    "Min": lambda frame, name: frame.Min(name),
    "Max": lambda frame, name: frame.Max(name),
    "Histo1D": lambda frame, name: frame.Histo1D(MODEL, name),
    "weight": lambda frame, name: frame.Histo1D(MODEL, "MET_phi", name),
    "AsNumpy": lambda frame, name: frame.AsNumpy([name], lazy=True),
}


@pytest.fixture
def events(form):
    return RDataFrame("Events", fixture(f"events-{form}"))


@pytest.mark.parametrize("typo", ["events", "Event", "Evnets"])
def test_unknown_table_suggests_the_nearest(form, typo):
    with raises_error(typo, "did you mean", f"events-{form}.root") as caught:
        RDataFrame(typo, fixture(f"events-{form}"))
    assert "Events" in str(caught.value)


@pytest.mark.parametrize("name", ["outer", "outer/t", "outer/inner/t/i", "nowhere/t"])
def test_path_that_leads_to_no_table(form, name):
    with raises_error(name, f"nested-{form}.root"):
        RDataFrame(name, fixture(f"nested-{form}"))


def test_object_that_is_not_a_table():
    with raises_error("note", "TNamed"):
        RDataFrame("note", fixture("mixed"))


def test_table_missing_from_a_later_file():
    with raises_error("Events", "types-ttree.root"):
        RDataFrame("Events", [fixture("events-ttree"), fixture("types-ttree")]).Count().GetValue()


@pytest.mark.parametrize("booking", BOOKINGS)
def test_unknown_column_suggests_the_nearest(events, booking):
    with raises_error("MET_ptt", "did you mean", "MET_pt"):
        BOOKINGS[booking](events, "MET_ptt")


def test_defined_columns_are_suggested_too(events):
    with raises_error("did you mean", "leading_pt"):
        events.Define("leading_pt", "Max(Jet_pt)").Filter("leadingpt > 30")


def test_column_missing_from_a_later_file(form):
    frame = RDataFrame("t", [fixture(f"pages-{form}"), fixture(f"float-{form}")])
    assert frame.Max("x").GetValue() == 99.75
    with raises_error("shorts", f"float-{form}.root"):
        frame.Sum("shorts").GetValue()


def test_unknown_function_suggests_the_nearest(operands):
    with raises_error("did you mean", "InvariantMass"):
        operands.Define("m", "InvarianMass(pt, eta, phi, mass)")


@pytest.mark.parametrize("name", ["x", "defined", "a.b", "2x", "a b"])
def test_define_needs_a_new_and_plain_name(operands, name):
    frame = operands.Define("defined", "1")
    with raises_error(name):
        frame.Define(name, "2")


@pytest.mark.parametrize(
    ("expression", "place"),
    [
        ("i + nothing * 2", "nothing"),
        ("sqrt(x) + nothing(x)", "nothing"),
        ("v.size() + v.nothing()", "nothing"),
        ("i + * j", "*"),
        ("(i + 1) $ 2", "$"),
        ("i + 1) * 2", ")"),
        ("x > 1 && 09 < i", "09"),
        ("i + 1 + (x % 2)", "x % 2"),
    ],
)
def test_caret_points_at_the_mistake(operands, expression, place):
    with raises_error() as caught:
        operands.Define("answer", expression)

    lines = str(caught.value).splitlines()
    marked = next(index for index, line in enumerate(lines) if "^" in line)
    column = lines[marked].index("^") - lines[marked - 1].index(expression)
    assert column in range(expression.index(place), expression.index(place) + len(place))


@pytest.mark.parametrize("expression", ["", "   ", "v", "v > 1", "Combinations(v, w)"])
def test_filter_needs_one_truth_value(operands, expression):
    with raises_error():
        operands.Filter(expression)


@pytest.mark.parametrize(
    "expression",
    ["(" * 50_000 + "i", "!" * 50_000, "v[" * 50_000, "i + " * 50_000],
    ids=["parentheses", "negations", "indices", "sums"],
)
def test_endless_nesting_does_not_overflow_the_stack(operands, expression):
    with raises_error():
        operands.Define("answer", expression)


@pytest.mark.parametrize("name", ["TBrowser", "RooFit"])
def test_root_name_that_we_lack(name):
    with raises_error(name) as caught:
        getattr(ROOT, name)
    assert isinstance(caught.value, AttributeError)


def test_root_module_offers_the_same_frame():
    assert ROOT.RDataFrame is ROOT.ROOT.RDataFrame is skirret.RDataFrame
