"""A value that cannot be computed is an error only where it is used.

The list `v` of the operands is empty in entry 1, and `j` is zero in entry 3.
"""

import awkward as ak
import pytest
import uproot
from skirret import RDataFrame
from support.checks import assert_column, raises_error
from support.paths import fixture

pytestmark = pytest.mark.usefixtures("_each_mode")

pytestmark = pytest.mark.usefixtures("_each_batch_size")

USES = {
    "Filter": lambda frame: frame.Filter("first > 1").Count().GetValue(),
    "Define": lambda frame: frame.Define("more", "first + 1").Sum("more").GetValue(),
    "Sum": lambda frame: frame.Sum("first").GetValue(),
    "Mean": lambda frame: frame.Mean("first").GetValue(),
    "Min": lambda frame: frame.Min("first").GetValue(),
    "Max": lambda frame: frame.Max("first").GetValue(),
    "Histo1D": lambda frame: frame.Histo1D(("h", "", 2, 0, 1), "first").GetValue(),
    "automatic range": lambda frame: frame.Histo1D("first").GetValue(),
    "weight": lambda frame: frame.Histo1D(("h", "", 2, 0, 1), "x", "first").GetValue(),
    "Report": lambda frame: frame.Filter("first > 1", "cut").Report().GetValue(),
    "AsNumpy": lambda frame: frame.AsNumpy(["first"]),
}


@pytest.fixture
def short_lists(path):
    """Only `w` is empty in entry 1."""
    columns = {
        "v": ak.Array([[1], [2], [3]]),
        "w": ak.Array([[5], [], [7]]),
        "idx": ak.Array([[0, -1], [-1, 0], [0, -1, 0]]),
    }
    with uproot.recreate(path) as file:
        file.mktree("t", dict.fromkeys(columns, "var * int32")).extend(columns)
    return RDataFrame("t", path)


@pytest.mark.parametrize("use", USES)
def test_used_fault_names_expression_file_and_entry(operands, use):
    frame = operands.Define("first", "v[0]")
    with raises_error("out of range", "v[0]", "operands-ttree.root", "entry 1"):
        USES[use](frame)


def test_unused_define_never_fails(operands):
    assert operands.Define("first", "v[0]").Define("ratio", "i / j").Count().GetValue() == 5


def test_define_may_come_before_its_guard(operands):
    frame = operands.Define("first", "v.at(0)").Define("ratio", "i / j").Filter("n > 0 && j != 0")
    arrays = frame.AsNumpy(["first", "ratio"])
    assert_column(arrays["first"], "float32", [1.5, 2.4, 0])
    assert_column(arrays["ratio"], "int32", [3, 0, 14])


@pytest.mark.parametrize("faulty", ["v[0]", "Max(v)"])
def test_defined_fault_may_be_discarded(operands, faulty):
    frame = operands.Define("value", faulty).Define("twice", "value * 2")
    by_ternary = frame.Define("safe", "n == 1 ? twice : 0.f").AsNumpy(["safe"])["safe"]
    assert_column(by_ternary, "float32", [0, 0, 4.8, 0, 0])
    assert frame.Filter("n > 0 && twice > 1").Count().GetValue() == 3


def test_guard_in_one_branch_does_not_excuse_another(operands):
    frame = operands.Define("first", "v[0]")
    _guarded, unguarded = frame.Filter("n > 0").Sum("first"), frame.Sum("first")
    with raises_error("entry 1"):
        unguarded.GetValue()


def test_fault_inside_a_list_spoils_only_its_own_entry(short_lists):
    frame = short_lists.Define("x", "w.at(0)").Define("y", "Concatenate(v * x, v)")
    sums = [frame.Filter(guard).Sum("y") for guard in ("nw > 0", "nw == 1")]
    assert [each.GetValue() for each in sums] == [30, 30]
    with raises_error("out of range", "entry 1"):
        frame.Sum("y").GetValue()


@pytest.mark.parametrize("mask", ["idx >= 0 && taken > 1", "taken > 1 && idx >= 0"])
def test_guard_on_items_works_in_either_order(short_lists, mask):
    frame = short_lists.Define("taken", "Take(v, idx)").Define("kept", f"taken[{mask}]")
    assert_column(frame.AsNumpy(["kept"])["kept"], "list<int32>", [[], [2], [3, 3]])


def test_discarded_constant_fault_beside_faulty_items(short_lists):
    # `v > 9` is the index 0, which the empty `w` lacks.
    frame = short_lists.Define("y", "Take(w, v > 9) > 0 && (1 || 1 / 0)")
    assert_column(frame.Filter("nw > 0").AsNumpy(["y"])["y"], "list<int32>", [[1], [1]])
    with raises_error("out of range", "entry 1"):
        frame.AsNumpy(["y"])


def test_size_does_not_hide_inner_lists_of_different_lengths(short_lists):
    frame = short_lists.Define("y", "(Combinations(v, v) + Combinations(v, w)).size()")
    with raises_error("different lengths", "entry 1"):
        frame.Sum("y").GetValue()


def test_entry_counts_within_its_own_file(form):
    # The first file has no entry with `i == 103`. In the second it is the fourth.
    files = [fixture(f"unsupported-{form}"), fixture(f"cycles-{form}")]
    frame = RDataFrame("t", files).Define("y", "1 / (i - 103)")
    with raises_error("division by zero", f"cycles-{form}.root", "entry 3"):
        frame.Sum("y").GetValue()


def test_weights_must_pair_up_with_values(operands):
    with raises_error("different lengths", "entry 0"):
        operands.Histo1D(("h", "", 2, 0, 1), "v", "w").GetValue()


@pytest.mark.parametrize(
    ("expression", "kind", "values"),
    [
        ("v[1]", "float32", [-2, 0, 0, 7, 0]),
        ("vi[-1] + 1", "int32", [1, 1, 1, 1, 1]),
        ("Max(vi)", "int32", [7, 0, 2, 5, 9]),
        ("Min(vi)", "int32", [-7, 0, 2, -3, 4]),
        ("Take(vi, idx + 1)", "list<int32>", [[0, -7, 0], [], [0], [0, 5], []]),
    ],
)
def test_ignore_bounds_gives_zero(expression, kind, values):
    frame = RDataFrame("t", fixture("operands-ttree"), ignore_bounds=True)
    assert_column(frame.Define("answer", expression).AsNumpy(["answer"])["answer"], kind, values)


@pytest.mark.parametrize(
    ("expression", "cause"), [("i / j", "division by zero"), ("v + w", "different lengths")]
)
def test_ignore_bounds_hides_nothing_else(expression, cause):
    frame = RDataFrame("t", fixture("operands-ttree"), ignore_bounds=True)
    with raises_error(cause):
        frame.Define("answer", expression).AsNumpy(["answer"])


def test_failed_result_fails_each_time_it_is_asked_for(operands):
    total = operands.Define("first", "v[0]").Sum("first")
    for _ in range(2):
        with raises_error("out of range"):
            total.GetValue()


def test_failed_run_leaves_other_graphs_usable(operands):
    other = RDataFrame("t", fixture("operands-ttree")).Sum("i")
    earlier = operands.Count()
    assert earlier.GetValue() == 5

    with raises_error("out of range"):
        operands.Define("first", "v[0]").Sum("first").GetValue()

    assert (other.GetValue(), earlier.GetValue()) == (102, 5)


def test_rejected_expression_leaves_its_graph_usable(operands):
    count = operands.Count()
    with raises_error():
        operands.Filter("i >")
    assert (count.GetValue(), operands.Filter("i > 0").Count().GetValue()) == (5, 3)
