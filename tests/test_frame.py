"""Booking, running and taking results."""

import math
import subprocess
import sys

import pytest
from fixtures import contents
from skirret import RDataFrame
from support.checks import assert_column, raises_error
from support.paths import fixture


def test_nothing_runs_until_a_result_is_asked_for(ramp):
    count = ramp.Define("twice", "2 * i").Filter("twice < 100").Count()
    assert (count.IsReady(), ramp.GetNRuns()) == (False, 0)

    assert count.GetValue() == 50
    assert (count.IsReady(), ramp.GetNRuns()) == (True, 1)


def test_one_pass_fills_every_booked_result(ramp):
    low, high = ramp.Filter("i < 100", "low"), ramp.Filter("i >= 100", "high")
    count, total, smallest = low.Count(), low.Sum("i"), high.Min("x")
    histogram = high.Histo1D(("h", "", 4, 0, 400), "i")
    report = ramp.Report()
    arrays = low.AsNumpy(["i"], lazy=True)
    assert ramp.GetNRuns() == 0

    assert count.GetValue() == 100

    assert all(result.IsReady() for result in (total, smallest, histogram, report))
    assert (total.GetValue(), smallest.GetValue(), histogram.GetEntries()) == (4950, 25, 300)
    assert report.At("high").GetPass() == 300
    assert_column(arrays.GetValue()["i"], "int32", list(range(100)))
    assert ramp.GetNRuns() == low.GetNRuns() == 1


def test_result_booked_later_takes_another_pass(ramp):
    first = ramp.Count()
    assert first.GetValue() == 400

    second = ramp.Max("i")
    assert not second.IsReady()
    assert (second.GetValue(), first.GetValue(), ramp.GetNRuns()) == (399, 400, 2)


def test_cut_flow_starts_afresh_in_each_pass(ramp):
    selected = ramp.Filter("third", "third")
    assert selected.Count().GetValue() == 134

    cut = ramp.Report().At("third")
    assert (cut.GetName(), cut.GetPass(), cut.GetAll()) == ("third", 134, 400)
    assert cut.GetEff() == pytest.approx(33.5)


def test_report_omits_a_filter_that_was_thrown_away(ramp):
    ramp.Filter("i < 100", "thrown away")
    _kept = ramp.Filter("third", "kept")
    assert [(cut.GetName(), cut.GetPass()) for cut in ramp.Report()] == [("kept", 134)]


def test_report_refuses_an_unknown_cut(ramp):
    report = ramp.Filter("third", "third").Report()
    with raises_error("fourth"):
        report.At("fourth")


def test_frames_on_one_file_run_apart(form):
    one, other = (RDataFrame("t", fixture(f"pages-{form}")).Count() for _ in range(2))
    assert one.GetValue() == 400
    assert not other.IsReady()


def test_branches_may_define_one_name_differently(ramp):
    start = ramp.Filter("i < 4")
    doubled = start.Define("y", "i * 2").Define("z", "y + 1").Sum("z")
    halved = start.Define("y", "i * 0.5").Define("z", "y + 1").Sum("z")
    assert (doubled.GetValue(), halved.GetValue()) == (16, 7)


@pytest.mark.usefixtures("_each_batch_size")
def test_one_define_serves_several_selections(ramp):
    frame = ramp.Define("total", "Sum(shorts * 1)")
    totals = [sum(row) for row in contents.ramp(400)["shorts"].values()]
    sums = [frame.Filter(f"i % 3 == {rest}").Sum("total") for rest in range(3)]
    everything = frame.Sum("total")

    assert [each.GetValue() for each in sums] == [sum(totals[rest::3]) for rest in range(3)]
    assert everything.GetValue() == sum(totals)


def test_define_leaves_its_parent_unchanged(ramp):
    child = ramp.Define("a", "i + 1")
    stored = sorted(contents.ramp(0))
    assert list(ramp.GetColumnNames()) == stored
    assert list(child.GetColumnNames()) == ["a", *stored]


def test_column_named_like_a_literals_suffix(operands):
    frame = operands.Define("f", "i").Define("y2", "f * 2.f + 1e1f")
    assert_column(frame.AsNumpy(["y2"])["y2"], "float32", [24, -4, 10, 14, 210])


@pytest.mark.parametrize(("name", "left_out"), [("j", 2), ("x", 2), ("special", 2), ("u8", -7)])
def test_filter_takes_any_number_but_zero_as_true(operands, name, left_out):
    passing = operands.Filter(name).AsNumpy(["i"])["i"]
    assert set(passing) == {7, -7, 0, 2, 100} - {left_out}


def test_min_and_max_ignore_nan(operands):
    finite = operands.Filter("n != 2")
    assert (finite.Min("gaps").GetValue(), finite.Max("gaps").GetValue()) == (1, 2)
    assert operands.Min("special").GetValue() == -math.inf
    assert operands.Max("special").GetValue() == math.inf


def test_as_numpy_chooses_columns(ramp):
    frame = ramp.Define("a", "i + 1")
    assert list(frame.AsNumpy(["x", "a", "i"])) == ["x", "a", "i"]
    assert set(frame.AsNumpy()) == {"a", *contents.ramp(0)}
    assert set(frame.AsNumpy(exclude=["odd", "a"])) == set(contents.ramp(0)) - {"odd"}
    assert list(frame.AsNumpy(["x", "i"], exclude=["x"])) == ["i"]


def test_as_numpy_of_no_events_keeps_the_type(ramp):
    assert_column(ramp.Filter("i < 0").AsNumpy(["third"])["third"], "bool", [])


def test_arrays_outlive_later_passes(ramp):
    first = ramp.AsNumpy(["i"])["i"]
    ramp.Define("other", "-i").AsNumpy(["other"])
    assert_column(first, "int32", list(range(400)))


def test_import_loads_no_array_library():
    script = "import sys, skirret; from skirret import ROOT; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "skirret" in modules
    assert not {"numpy", "awkward", "matplotlib"} & set(modules)
