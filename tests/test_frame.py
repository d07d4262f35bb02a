"""Booking, running and taking results."""

import math
import re
import subprocess
import sys

import numpy as np
import pytest
import skirret
from fixtures import contents
from skirret import ROOT, RDataFrame
from support.checks import assert_column, raises_error
from support.paths import fixture

pytestmark = pytest.mark.usefixtures("_each_mode")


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


def test_as_numpy_of_megabytes_keeps_the_order():
    frame = skirret.RDataFrame(3_000_000).Define("i", "rdfentry_").Define("low", "char(i % 100)")
    arrays = frame.Filter("i < 1000000 || i % 50 == 0 || i > 2500000").AsNumpy(["i", "low"])
    entries = np.arange(3_000_000)
    entries = entries[(entries < 1_000_000) | (entries % 50 == 0) | (entries > 2_500_000)]
    assert np.array_equal(arrays["i"], entries)
    assert np.array_equal(arrays["low"], entries % 100)


def test_arrays_outlive_later_passes(ramp):
    first = ramp.AsNumpy(["i"])["i"]
    ramp.Define("other", "-i").AsNumpy(["other"])
    assert_column(first, "int32", list(range(400)))


def test_import_loads_no_array_library():
    script = "import sys, skirret; from skirret import ROOT; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "skirret" in modules
    assert not {"numpy", "awkward", "matplotlib"} & set(modules)


def test_a_long_chain_does_not_overflow_the_stack():
    frame = skirret.RDataFrame(3).Define("x0", "0.").Vary("x0", "RVecD{1}", 1)
    for idx in range(10_000):
        frame = frame.Define(f"x{idx + 1}", f"x{idx} + 1").Filter("rdfentry_ < 2")
    varied = ROOT.RDF.Experimental.VariationsFor(frame.Sum("x10000"))
    assert dict(varied) == {"nominal": 20_000, "x0:0": 20_002}


def test_a_spread_keeps_its_digits_far_from_zero():
    values = 1e9 + np.random.default_rng(0).random(50_000)
    assert skirret.RDataFrame({"x": values}).StdDev("x").GetValue() == pytest.approx(
        values.std(ddof=1), rel=1e-8
    )


def test_a_sum_is_a_double_unless_it_is_typed():
    frame = skirret.RDataFrame({"x": [2**53, 1], "y": [0.5, 1]})
    assert (frame.Sum("x").GetValue(), frame.Sum["long"]("x").GetValue()) == (2**53, 2**53 + 1)
    with raises_error('"y"', "cannot be read as int"):
        frame.Sum["int"]("y")


def test_describe_lists_the_files_and_the_columns(ramp):
    text = ramp.Define("y", "floats * 2.").Describe().AsString()
    assert re.match(r"Dataframe from TChain t in file \S+pages-\w+.root\n\nProperty", text)
    assert re.search(r"\ny +ROOT::VecOps::RVec<double> +Define$", text)


@pytest.mark.parametrize(
    ("step", "problem"),
    [
        (lambda frame: frame.Define("i", "1"), "already exists"),
        (lambda frame: frame.Define("rdfentry_", "1"), "already exists"),
        (lambda frame: frame.Define("a.b", "1"), "not a valid"),
        (lambda frame: frame.Redefine("ii", "1"), 'did you mean "i"'),
        (lambda frame: frame.Alias("j", "ii"), "unknown column"),
        (lambda frame: frame.Alias("j", "i").Redefine("j", "1"), "alias"),
        (lambda frame: frame.Range(5, 2), "before its begin"),
        (lambda frame: frame.Range(0, 2, 0), "stride"),
        (lambda frame: frame.Range(-1), "cannot go"),
        (lambda frame: frame.Define("s", '"a"').Sum("s"), "not a number"),
        (lambda frame: frame.Filter('"a"'), "truth value"),
        (lambda frame: frame.Define("p", "ROOT::Math::XYZTVector()").Sum("p"), "members"),
        (lambda frame: frame.Histo2D(("h", "", 2, 0, 1, 2), "i", "x"), "two limits"),
        (lambda frame: frame.Histo2D(("h", "", 2**20, 0, 1, 2**20, 0, 1), "i", "x"), "more than"),
        (lambda frame: frame.Profile1D(("h", "", 2, 0, 1), "i"), "2 columns"),
    ],
)
def test_a_mistake_shows_when_it_is_booked(ramp, step, problem):
    with raises_error(problem):
        step(ramp)
